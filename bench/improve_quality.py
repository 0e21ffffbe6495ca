"""Sets `improve` up on a labelled set: `python -m bench.improve_quality FOLDER LIBRARY [--worst N]`.

The folder is as for `bench.routing_quality`. The first run makes LIBRARY, with every query in one dataset
that states no split, and names the skills that are worst on their training cases. Improve those, and run
it with --compare for the held-out figures of the first commit and of the working tree.
"""

import argparse
import json
import subprocess
from collections import Counter
from pathlib import Path

from bench.harness import show_table
from bench.routing_quality import rows
from skillc import api
from skillc.author.improve.cases import HELD_OUT, SETS, TRAINING, Case, routing_cases
from skillc.author.improve.measures import routed


def make_library(folder: Path, library: Path) -> None:
    for skill in rows(folder, "skills"):
        (place := library / "skill-src" / skill["name"]).mkdir(parents=True)
        description = json.dumps(skill["description"], ensure_ascii=False)
        (place / "SKILL.md").write_text(
            f"---\nname: {skill['name']}\ndescription: {description}\n---\n{skill['body']}"
        )
    examples = []
    for number, one in enumerate(rows(folder, "queries")):
        label = {"acceptableAtomGroups": [one["expect"]]} if one["expect"] else {"expectedAtoms": []}
        examples.append({"id": f"q{number}", "prompt": one["query"], **label})
    (library / "evals/datasets").mkdir(parents=True)
    (library / "evals/datasets/all.yaml").write_text(json.dumps({"examples": examples}, ensure_ascii=False))
    for command in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "Start"]):
        subprocess.run(
            ["git", "-c", "user.name=b", "-c", "user.email=b@example.invalid", *command],
            cwd=library,
            check=True,
        )


def misses(library: Path, revision: str | None, cases: list[Case]) -> set[str]:
    return {one.id for one in routed(api.load(library, rev=revision), cases) if not one.passed}


def worst(library: Path, cases: list[Case], number: int) -> list[str]:
    """By the share of training cases missed, then their number. Each has a case in every set."""
    alone = [case for case in cases if len(case.skills) == 1]
    sizes = Counter((case.skills[0], case.set) for case in alone)
    missed = misses(library, None, [case for case in alone if case.set == TRAINING])
    counts = Counter(case.skills[0] for case in alone if case.id in missed)
    names = [name for name in counts if all(sizes[name, one] for one in SETS)]
    return sorted(names, key=lambda name: (-counts[name] / sizes[name, TRAINING], -counts[name], name))[
        :number
    ]


def compare(library: Path, cases: list[Case], names: list[str]) -> None:
    first = subprocess.check_output(["git", "rev-list", "--max-parents=0", "HEAD"], cwd=library, text=True)
    held_out = [case for case in cases if case.set == HELD_OUT]
    sides = misses(library, first.strip(), held_out), misses(library, None, held_out)
    groups = {name: {case.id for case in held_out if name in case.skills} for name in names}
    groups["those skills"] = set().union(*groups.values())
    groups["elsewhere"] = {case.id for case in held_out} - groups["those skills"]
    table = [[name, len(ids), *(len(ids & missed) for missed in sides)] for name, ids in groups.items()]
    show_table("Held-out routing", ["Skill", "Cases", "Misses before", "Misses after"], table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("--worst", type=int, default=10)
    parser.add_argument("--compare", nargs="+", metavar="SKILL")
    given = parser.parse_args()
    if not given.library.exists():
        make_library(given.folder, given.library)
    found = routing_cases(api.load(given.library))
    if given.compare:
        compare(given.library, found, given.compare)
    else:
        print(*worst(given.library, found, given.worst))
