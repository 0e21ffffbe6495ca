"""Hit@1 and abstention on labelled sets: `python -m bench.routing_quality FOLDER... [--semantic]`.

Each folder has skills.jsonl (`name`, `description`, `body`) and queries.jsonl (`query`, and `expect`,
which is empty where the router should abstain), or the same compressed as .xz.
"""

import argparse
import json
import lzma
import subprocess
import tempfile
from pathlib import Path

from bench.harness import SKILLC, show_table


def rows(folder: Path, name: str) -> list[dict]:
    plain = folder / f"{name}.jsonl"
    content = plain.read_bytes() if plain.exists() else lzma.decompress(Path(f"{plain}.xz").read_bytes())
    return [json.loads(line) for line in content.splitlines()]


def share(outcomes: list[bool]) -> str:
    return (
        f"{100 * sum(outcomes) / len(outcomes):.1f} ({sum(outcomes)}/{len(outcomes)})" if outcomes else "n/a"
    )


def measure(folder: Path, options: list[str]) -> list[str]:
    queries = rows(folder, "queries")
    with tempfile.TemporaryDirectory() as library:
        for skill in rows(folder, "skills"):
            (place := Path(library, "skill-src", skill["name"])).mkdir(parents=True)
            head = json.dumps(
                {key: skill[key] for key in ("name", "description")}, indent=0, ensure_ascii=False
            )
            fields = "\n".join(line.rstrip(",") for line in head.splitlines()[1:-1])
            (place / "SKILL.md").write_text(f"---\n{fields}\n---\n{skill['body']}")
        batch = "".join(json.dumps({"query": one["query"]}) + "\n" for one in queries)
        command = [SKILLC, "-C", library, "route", "--batch", "-", "--limit", "1", *options]
        output = subprocess.run(command, input=batch, stdout=subprocess.PIPE, text=True, check=True).stdout
    pairs = list(zip(queries, map(json.loads, output.splitlines()), strict=True))
    answerable = [(query, answer) for query, answer in pairs if query["expect"]]
    return [
        folder.name,
        share([answer["results"][0]["name"] in query["expect"] for query, answer in answerable]),
        share([not answer["abstain"] for _, answer in answerable]),
        share([answer["abstain"] for query, answer in pairs if not query["expect"]]),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    given, options = parser.parse_known_args()
    header = ["Set", "Hit@1", "Answers what it should", "Refuses what it should"]
    show_table("Percent", header, [measure(folder, options) for folder in given.folders])
