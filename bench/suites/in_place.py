"""A repository whose skills stay where they are. --library may name one that has no skill-src/."""

import shutil

from bench.harness import SKILLC, Bench, Step, show_table
from bench.suites.build import edit


def run(bench: Bench) -> None:
    folder = bench.repository("library")
    if bench.library and not (bench.library / "skill-src").exists():
        shutil.copytree(bench.library, folder, symlinks=True, dirs_exist_ok=True)
    else:
        bench.sources(folder / "skills")
    init = bench.run([SKILLC, "init"], folder)
    entries = sorted(folder.glob("**/skills/*/SKILL.md"))
    entry, build, cache = entries[len(entries) // 2], [SKILLC, "build"], folder / ".skillc"
    rows = [["init", init.seconds]]
    for name, step in {
        "cold build": Step(build, folder, lambda: bench.set_aside(cache, folder / "build")),
        "nothing changed": Step(build, folder),
        "one body edited": Step(build, folder, lambda: edit(entry)),
        "check, no cache": Step([SKILLC, "check"], folder, lambda: bench.set_aside(cache)),
        "lint, no cache": Step([SKILLC, "lint"], folder, lambda: bench.set_aside(cache), (0, 1)),
    }.items():
        rows.append([name, bench.median(*step).seconds])
    show_table(
        f"Seconds in place on {len(entries):,} skills, median of {bench.runs}", ["Step", "skillc"], rows
    )
