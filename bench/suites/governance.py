"""`diff` and `proposal check` of a one-skill change, which should each take less than a cold build."""

import shutil
import time

from bench.harness import SKILLC, Bench, show_table
from bench.suites.build import edit, edited_entry

COMMANDS = {"diff": ["diff"], "proposal check": ["proposal", "check"]}


def run(bench: Bench) -> None:
    folder = bench.repository("library")
    skills = bench.sources(folder / "skill-src")

    def start_over() -> None:
        bench.set_aside(*(path for path in folder.iterdir() if path.name not in (".git", "skill-src")))

    def stage() -> None:
        bench.run([SKILLC, "build"], folder)
        bench.run(["git", "add", "--all", "--force", ".", ":!.skillc"], folder)

    cold = bench.median([SKILLC, "build"], folder, start_over)
    stage()
    bench.run(["git", "-c", "gc.auto=0", "commit", "-qm", "Start"], folder)
    edit(entry := edited_entry(folder / "skill-src"))
    stage()
    about = ["--target", entry.parent.name, "--observation", "A benchmark."]
    bench.run(
        [SKILLC, "proposal", "new", "edit", *about, "--author", "bench", "--authorship", "human"], folder
    )
    stage()
    bench.run(["git", "-c", "gc.auto=0", "commit", "-qm", "Edit one skill"], folder)
    # As CI has it: packed objects, and no cache.
    clone = bench.scratch / "clone"
    bench.run(["git", "clone", "-q", "--no-local", folder, clone], folder)
    time.sleep(1.1)
    bench.run(["git", "status"], clone)
    rows = [["cold build", cold.seconds, "", f"{cold.peak_mib:.0f}"]]
    for name, command in COMMANDS.items():
        for place, where in (("after a build", folder), ("fresh clone", clone)):
            shutil.rmtree(clone / ".skillc", ignore_errors=True)
            timing = bench.median([SKILLC, *command], where)
            share = f"{timing.seconds / cold.seconds:.2f}"
            rows.append([f"{name}, {place}", timing.seconds, share, f"{timing.peak_mib:.0f}"])
    title = f"Seconds on {skills:,} skills with no evaluations, median of {bench.runs}"
    show_table(title, ["Step", "Seconds", "Of a cold build (target: below 1)", "Peak MiB"], rows)
