"""`diff` and `proposal check` of one skill with 200 routing cases, and the commands that only read."""

import json
import shlex

from bench.harness import SKILLC, Bench, Step, show_table
from bench.suites.build import edit, edited_entry

CHANGES = ("diff", "proposal check")
READERS = (
    *("list", "graph", "hosts", "route 'fill in a form'", "knowledge list", "state init kept"),
    *("harness status mock", "new fresh --dry-run"),
)


def run(bench: Bench) -> None:
    folder, clone = bench.repository("library"), bench.scratch / "clone"
    skills = bench.sources(folder / "skill-src")
    names = sorted(entry.parent.name for entry in folder.glob("skill-src/*/SKILL.md"))[:200]
    examples = [
        {"prompt": f"Help me with {name.replace('-', ' ')}", "expectedAtoms": [name]} for name in names
    ]
    state = {"stateSchema": "packs/s/s.json", "initialState": "packs/s/s.json"}
    for path, data in {
        "evals/datasets/dev.yaml": {"examples": examples},
        "packs/kept.yaml": {"atoms": names[:1], "runtimeState": state},
        "packs/s/s.json": {},
    }.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(json.dumps(data))
    for message in ("Start", "Edit one skill"):
        edit(edited_entry(folder / "skill-src"))
        bench.run([SKILLC, "build"], folder)
        bench.run(["git", "add", "--all", "--force", ".", ":!.skillc"], folder)
        bench.run(["git", "commit", "-qm", message], folder)
    bench.run(["git", "clone", "-q", "--no-local", "-c", "gc.auto=0", folder, clone], folder)

    def skillc(line: str) -> list[str]:
        return [SKILLC, *shlex.split(line)]

    warm = {line: Step(skillc(line), folder) for line in ("build", *CHANGES, *READERS)}
    for step in warm.values():
        bench.run(step.command, folder)
    fresh = {
        line: Step(skillc(line), clone, lambda: bench.set_aside(clone / ".skillc"))
        for line in ("check", *CHANGES)
    }
    for title, steps, unit in (("Warm", warm, "build"), ("In a fresh clone", fresh, "check")):
        timings = bench.interleaved(steps)
        rows = [
            [line, one.seconds, f"{one.seconds / timings[unit].seconds:.2f}"] for line, one in timings.items()
        ]
        show_table(
            f"{title}, on {skills:,} skills, median of {bench.runs}",
            ["Step", "Seconds", f"Times `{unit}`"],
            rows,
        )
    print("\nTargets: warm, 3 for a change and 1.5 for the others; in a fresh clone, 2.5.")
