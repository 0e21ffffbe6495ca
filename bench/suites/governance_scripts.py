"""`proposal check` where it has most to work out: an edited script, and a branch of several commits."""

from bench.harness import SKILLC, Bench, show_table
from bench.suites.build import edit, edited_entry

SKILL = "---\nname: timed\ndescription: Runs a script.\nallowed-tools: Bash(scripts/run.sh)\n---\nRun it.\n"


def run(bench: Bench) -> None:
    folder = bench.repository("library")
    skills = bench.sources(folder / "skill-src")
    entry, scripts, rows = edited_entry(folder / "skill-src"), folder / "skill-src/timed/scripts", []

    def commit() -> None:
        bench.run([SKILLC, "build"], folder)
        bench.run(["git", "add", "--all", "--force", ".", ":!.skillc"], folder)
        bench.run(["git", "-c", "gc.auto=0", "commit", "-qm", "Change"], folder)

    def measure(label: str) -> None:
        commit()
        timing = bench.median([SKILLC, "proposal", "check"], folder)
        rows.append([label, timing.seconds, f"{timing.peak_mib:.0f}"])

    scripts.mkdir(parents=True)
    (scripts.parent / "SKILL.md").write_text(SKILL)
    for name in ("run.sh", "other.sh"):
        (scripts / name).write_text("true\n")
    commit()
    bench.run(["git", "branch", "-M", "main"], folder)
    edit(entry)
    measure("a body edit")
    (scripts / "other.sh").write_text("false\n")
    measure("an edit to a script that asks first")
    bench.run(["git", "switch", "-qc", "topic"], folder)
    edit(entry)
    commit()
    edit(entry)
    measure("a body edit, second on a branch")
    title = f"Seconds for `proposal check` on {skills + 1:,} skills, median of {bench.runs}"
    show_table(title, ["Last commit", "Seconds", "Peak MiB"], rows)
