"""Compiling a marketplace's plugins for other hosts, beside rulesync and the marketplace's own generator.

`--library` is a marketplace with `plugins/*/`. Its `tools/generate.py` runs too, if it has one.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from bench.harness import SKILLC, Bench, Step, show_table
from bench.tools import npm_package

HOSTS = {"codex": "codexcli", "opencode": "opencode", "copilot": "copilotcli"}  # with rulesync's names


def run(bench: Bench) -> None:
    if not bench.library or not (bench.library / "plugins").is_dir():
        print("\nplugins: skipped, since --library is no marketplace with plugins/")
        return
    ours = _copy(bench, "skillc")
    subprocess.run([SKILLC, "init"], cwd=ours, check=True, capture_output=True)
    with (ours / "skillc.yaml").open("a") as settings:
        settings.write(f"targets: {json.dumps(list(HOSTS))}\n")
    outputs = [ours / name for name in ("out", "build", ".skillc")]
    tools = {"skillc": Step([SKILLC, "build"], ours, lambda: bench.set_aside(*outputs))}
    if bench.peers and (bench.library / "tools/generate.py").exists():
        theirs = _copy(bench, "generator")
        line = "; ".join(f"{sys.executable} tools/generate.py --harness {host} --all" for host in HOSTS)
        made = [theirs / name for name in (".codex", ".opencode", ".copilot")]
        tools["its own generator"] = Step(["/bin/sh", "-ec", line], theirs, lambda: bench.set_aside(*made))
    if bench.peers:
        tools["rulesync"] = _rulesync(bench, bench.library)
    cold = bench.interleaved(tools)
    idle = bench.interleaved({name: Step(step.command, step.folder) for name, step in tools.items()})
    rows = [
        [name, cold[name].seconds, idle[name].seconds]
        + [f"{times[name].seconds / times['skillc'].seconds:.1f}x" for times in (cold, idle)]
        for name in tools
    ]
    header = ["Tool", "Cold", "Nothing changed", "Cold ratio (target 3)", "Unchanged ratio"]
    show_table(f"Compiling plugins for {', '.join(HOSTS)}, seconds, median of {bench.runs}", header, rows)


def _copy(bench: Bench, name: str) -> Path:
    assert bench.library
    folder = bench.repository(name)
    shutil.copytree(bench.library, folder, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".git"))
    return folder


def _rulesync(bench: Bench, library: Path) -> Step:
    """It knows no plugins, so it imports them all as one project's files, which is not timed."""
    project, program = bench.repository("rulesync"), npm_package("rulesync", "17.0.0") / ".bin/rulesync"
    for kind in ("commands", "agents"):
        (project / ".claude" / kind).mkdir(parents=True)
        for page in library.glob(f"plugins/*/{kind}/*.md"):
            shutil.copyfile(page, project / ".claude" / kind / f"{page.parts[-3]}-{page.name}")
    for skill in library.glob("plugins/*/skills/*"):
        shutil.copytree(skill, project / ".claude/skills" / skill.name, dirs_exist_ok=True)
    features = ["--features", "commands,subagents,skills"]
    bench.median([program, "import", "--targets", "claudecode", *features], project, lambda: None)
    made = [project / name for name in (".codex", ".agents", ".opencode", ".github")]
    command = [program, "generate", "--targets", ",".join(HOSTS.values()), *features]
    return Step(command, project, lambda: bench.set_aside(*made))
