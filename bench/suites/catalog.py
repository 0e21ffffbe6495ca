"""`catalog collect`, `search` and `duplicates` on generated repositories with planted copies."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.harness import SKILLC, Bench, offline, show_table
from bench.libraries import Prose

PER_SOURCE = 10_000
BODY_BYTES = 4000
ORIGINAL_EVERY = 20  # one skill in this many gets a copy, under another name
CHANGED_WORDS = (0.0, 0.01, 0.02, 0.05, 0.10, 0.15)


def reworded(prose: Prose, text: str, share: float) -> str:
    """Words are replaced at scattered places, which breaks the most runs of words."""
    words = text.split(" ")
    for at in prose.random.sample(range(len(words)), round(share * len(text.split()))):
        words[at] = prose.random.choice(prose.words)
    return " ".join(words)


def generate(total: int, planted: dict[str, tuple[str, float]]) -> Iterator[tuple[str, str]]:
    """Names and texts, the copies last. A fifth of the skills share a quarter of their text."""
    prose, originals = Prose(4), []
    boilerplate = prose.page(BODY_BYTES // 4)
    for number in range(total - total // ORIGINAL_EVERY):
        body = prose.page(BODY_BYTES) if number % 5 else boilerplate + prose.page(BODY_BYTES * 3 // 4)
        description = prose.sentence(25)
        if number % (ORIGINAL_EVERY - 1) == 0:
            originals.append((f"skill-{number}", description, body))
        yield f"skill-{number}", f"description: {description}\nlicense: MIT\n---\n{body}"
    for number, (original, description, body) in enumerate(originals[: total // ORIGINAL_EVERY]):
        share = CHANGED_WORDS[number % len(CHANGED_WORDS)]
        planted[f"copy-{number}"] = original, share
        yield f"copy-{number}", f"description: {description}\n---\n{reworded(prose, body, share)}"


def make_repository(bench: Bench, name: str, skills: Iterator[tuple[str, str]]) -> Path:
    folder, stream = bench.repository(name), [b"commit refs/heads/skills\ncommitter b <b> 0 +0000\ndata 0\n"]
    for _, (skill, text) in zip(range(PER_SOURCE), skills, strict=False):
        content = f"---\nname: {skill}\n{text}".encode()
        path = f"skills/{skill[-2:]}/{skill}/SKILL.md".encode()
        stream.append(b"M 644 inline %s\ndata %d\n%s\n" % (path, len(content), content))
    command = ["git", "fast-import", "--quiet", "--depth=0"]
    subprocess.run(command, input=b"".join(stream), cwd=folder, env=bench.environment(), check=True)
    return folder


def run(bench: Bench) -> None:
    total, planted = bench.skills or 10_000, dict[str, tuple[str, float]]()
    skills, library = generate(total, planted), bench.repository("library")
    sources = [
        {"id": f"s{n}", "repository": str(make_repository(bench, f"s{n}", skills)), "revision": "skills"}
        for n in range(-(-total // PER_SOURCE))
    ]
    (library / "skill-src").mkdir()
    (library / "knowledge/catalog").mkdir(parents=True)
    (library / "knowledge/catalog/sources.yaml").write_text(json.dumps({"sources": sources}))
    catalog, query = [SKILLC, "catalog"], Prose(4).sentence(6)
    timings = {
        "collect": bench.run([*catalog, "collect"], library),
        "stats": bench.median([*catalog, "stats"], library),
        "search, first": bench.run([*catalog, "search", query], library),
        "search, again": bench.median([*catalog, "search", query], library),
        "duplicates": bench.median([*catalog, "duplicates", "--json"], library),
    }
    rows = [(step, timing.seconds, round(timing.peak_mib)) for step, timing in timings.items()]
    show_table(f"Catalog of {total:,} skills", ("Step", "Seconds", "Peak MiB"), rows)
    command = [*offline(), *catalog, "duplicates", "--json"]
    report = json.loads(subprocess.check_output(command, cwd=library, env=bench.environment()))
    show_recall([[member["name"] for member in one["members"]] for one in report["clusters"]], planted)


def show_recall(clusters: list[list[str]], planted: dict[str, tuple[str, float]]) -> None:
    cluster_of = {name: cluster for cluster in clusters for name in cluster}
    rows = []
    for share in CHANGED_WORDS:
        found = [
            original in cluster_of.get(copy, ()) for copy, (original, its) in planted.items() if its == share
        ]
        rows.append((f"{share:.0%}", len(found), sum(found), sum(found) / len(found) if found else "n/a"))
    show_table("Recall on renamed copies", ("Words replaced", "Planted", "Found", "Recall"), rows)
    mixed = sum(len({planted.get(name, (name,))[0] for name in cluster}) > 1 for cluster in clusters)
    print(f"\n{mixed} of {len(clusters):,} clusters join skills that are not copies of one original.")
