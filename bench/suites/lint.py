"""Lint, beside agnix and skills-ref; and whether `lint --spec` agrees with skills-ref."""

import json
import shutil
import subprocess
import time
from pathlib import Path

from bench.harness import SKILLC, Bench, Step, offline, show_table
from bench.suites.build import edit, edited_entry
from bench.tools import python_package

FINDINGS = (0, 1)  # a linter that finds something has still done its work

# skills-ref takes one folder a run; one process for all of them is the fairest way to time it.
VALIDATE_ALL = """
import json, pathlib, skills_ref
folders = sorted({entry.parent for entry in pathlib.Path().rglob("SKILL.md") if entry.is_file()})
print(json.dumps({str(folder): skills_ref.validate(folder) for folder in folders}))
"""


def run(bench: Bench) -> None:
    folder = bench.repository("library")
    skills = bench.sources(folder / "skill-src")
    entry, lint = edited_entry(folder / "skill-src"), [SKILLC, "lint"]
    steps = {
        "no cache": lambda: shutil.rmtree(folder / ".skillc", ignore_errors=True),
        "nothing changed": lambda: None,
        "one body edited": lambda: edit(entry),
        "one description edited": lambda: edit_description(entry),
    }
    commands = peers() if bench.peers else {}
    turns = {step: Step(lint, folder, before, FINDINGS) for step, before in steps.items()}
    turns |= {name: Step(command, folder, ok=FINDINGS) for name, command in commands.items()}
    timings = bench.interleaved(turns)
    ours, theirs = ({name: timings[name].seconds for name in names} for names in (steps, commands))
    check_that_an_edit_is_seen(bench, folder, entry)
    rows = [
        [step, seconds, *(f"{other:.3f} ({other / seconds:.1f}x)" for other in theirs.values())]
        for step, seconds in ours.items()
    ]
    show_table(
        f"Seconds to lint {skills:,} skills, median of {bench.runs}", ["Step", "skillc", *theirs], rows
    )
    print("\nTargets at 1,000: 1x agnix with no cache, and 3x after one edit. The peers keep no cache.")
    if bench.peers:
        show_agreement(bench, folder)


def peers() -> dict[str, list[str | Path]]:
    return {
        "agnix": [python_package("agnix", "0.59.3") / "agnix", "."],
        "skills-ref": [python_package("skills-ref", "0.1.1") / "python", "-c", VALIDATE_ALL],
    }


def edit_description(entry: Path) -> None:
    head, _, rest = entry.read_text().partition("\ndescription:")
    line, _, rest = rest.partition("\n")
    # Into the middle of the text, whether it is plain, quoted or a block on the next line.
    if len(line.split()) > 2:
        words = line.split(" ")
        line = " ".join([*words[:2], f"w{time.time_ns() % 10_000}", *words[2:]])
    else:
        rest = rest.replace(rest.split()[0], f"{rest.split()[0]} w{time.time_ns() % 10_000}", 1)
    entry.write_text(f"{head}\ndescription:{line}\n{rest}")


def output(bench: Bench, command: list[str | Path], folder: Path) -> dict:
    done = subprocess.run([*offline(), *command], cwd=folder, env=bench.environment(), capture_output=True)
    return json.loads(done.stdout)


def check_that_an_edit_is_seen(bench: Bench, folder: Path, entry: Path) -> None:
    original = entry.read_bytes()
    entry.write_bytes(original + "\nHidden\u202e text.\n".encode())
    found = output(bench, [SKILLC, "lint", "--json"], folder)["diagnostics"]
    entry.write_bytes(original)
    if not any(one["code"] == "E_HIDDEN_TEXT" and folder / one["path"] == entry for one in found):
        raise SystemExit("a warm lint missed an edit")


def show_agreement(bench: Bench, folder: Path) -> None:
    reference = output(bench, peers()["skills-ref"], folder)
    found = output(bench, [SKILLC, "lint", "--spec", "--json"], folder)["diagnostics"]
    failed = {str(Path(one["path"]).parent) for one in found}
    differing = [skill for skill, problems in reference.items() if bool(problems) != (skill in failed)]
    refused = sum(map(bool, reference.values()))
    print(
        f"\nskills-ref refuses {refused:,} of {len(reference):,}; `lint --spec` differs on {len(differing)}."
    )
    for skill in differing:
        print(f"  {skill}: {'; '.join(reference[skill]) or 'skills-ref accepts it'}")
