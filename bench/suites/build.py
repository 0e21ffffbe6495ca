"""Build, check and watch, beside ruler and agentmeld, each writing two targets."""

import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from bench.harness import SKILLC, Bench, Step, Timing, offline, show_table
from bench.libraries import share
from bench.tools import npm_package, python_package

TARGETS = {
    (COLD := "cold build"): "3x",
    (IDLE := "nothing changed"): "12x",
    (EDIT := "one body edited"): "1.5 idle",
    (CHECK := "check, fresh clone"): "3x",
    (WATCH := "watch"): "40x",
}
TEMPLATED = "skillc, a fifth templated"


@dataclass
class Tool:
    source: str
    settings: dict[str, str]
    build: list[str | Path]
    check: list[str | Path] | None
    folder: Path = field(init=False)


def peers() -> dict[str, Tool]:
    ruler = npm_package("@intellectronica/ruler", "0.3.44") / ".bin" / "ruler"
    agentmeld = python_package("agentmeld", "0.2.1") / "agentmeld"
    meld = ["--mode", "copy", "--include-unverified", "--targets", "claude", "cursor"]
    return {
        "ruler": Tool(
            ".ruler/skills",
            {".ruler/AGENTS.md": "# Rules\n", ".ruler/ruler.toml": 'default_agents = ["claude","codex"]\n'},
            [ruler, "apply", "--no-mcp", "--no-gitignore", "--no-backup", "--local-only"],
            None,
        ),
        "agentmeld": Tool(
            ".ai/skills",
            {"AGENTS.md": "# Rules\n"},
            [agentmeld, "sync", *meld],
            [agentmeld, "sync", "--check", *meld],
        ),
    }


def run(bench: Bench) -> None:
    settings = {"skillc.yaml": "targets: [agents, claude]\n"}
    ours = {
        name: Tool("skill-src", settings, [SKILLC, "build"], [SKILLC, "check"])
        for name in ("skillc", TEMPLATED)
    }
    others = peers() if bench.peers else {}
    steps = {}
    for number, (name, tool) in enumerate((ours | others).items()):
        tool.folder = bench.repository(f"tool-{number}")
        skills = bench.sources(tool.folder / tool.source)
        if name == TEMPLATED:
            share(tool.folder, max(skills // 5, 1))
        steps[name] = steps_of(bench, tool)
    timings = {}
    for step in (COLD, IDLE, EDIT, CHECK):
        timings[step] = bench.interleaved({name: some[step] for name, some in steps.items() if step in some})
    for tool in (ours | others).values():
        if edit_missing(edited_entry(tool.folder / tool.source), tool.folder):
            raise SystemExit(f"{tool.build[0]} did not carry the edit to its output")
    # No peer watches, so a save is compared with a peer's rebuild.
    timings[WATCH] = timings[EDIT] | {name: save_to_output(bench, tool.folder) for name, tool in ours.items()}
    rows = []
    for step, found in timings.items():
        best = min((found[name].seconds for name in others if name in found), default=0)
        ratios = [f"{best / found[name].seconds:.1f}x" * bool(best) for name in ours]
        if step == EDIT:
            idle = (found[name].seconds / timings[IDLE][name].seconds for name in ours)
            ratios = [f"{ratio} {number:.2f} idle" for ratio, number in zip(ratios, idle, strict=True)]
        seconds = (found[name].seconds if name in found else "none" for name in steps)
        rows.append([step, *seconds, *ratios, TARGETS[step]])
    header = ["Step", *steps, "Ratio", "Ratio, templated", "Target at 1,000"]
    show_table(f"Seconds on {skills:,} skills, median of {bench.runs}", header, rows)
    peaks = (f"{n} {max(t[n].peak_mib for t in timings.values() if n in t):.0f}" for n in steps)
    print(f"\nPeak MiB of the largest process: {'; '.join(peaks)}")


def steps_of(bench: Bench, tool: Tool) -> dict[str, Step]:
    folder, clone = tool.folder, tool.folder.with_name(f"{tool.folder.name}-clone")
    for path, text in tool.settings.items():
        (folder / path).write_text(text)
    inputs, entry = {path.name for path in folder.iterdir()}, edited_entry(folder / tool.source)

    def start_over() -> None:
        bench.set_aside(*(path for path in folder.iterdir() if path.name not in inputs))
        bench.set_aside(*folder.glob(".git/skillc-*"))

    def clone_once() -> None:
        """`check` saves no cache, so the clone stays fresh."""
        if not clone.exists():
            for command in (
                ["add", "-Af" if tool.source[0] == "." else "-A"],
                ["commit", "-qm", "Build"],
                ["clone", "-q", ".", clone],
            ):
                bench.run(["git", *command], folder)

    found = {
        COLD: Step(tool.build, folder, start_over),
        IDLE: Step(tool.build, folder),
        EDIT: Step(tool.build, folder, lambda: edit(entry)),
    }
    return found | ({CHECK: Step(tool.check, clone, clone_once)} if tool.check else {})


def edited_entry(source: Path) -> Path:
    entries = sorted(source.glob("*/SKILL.md.j2")) or sorted(source.glob("*/SKILL.md"))
    return entries[len(entries) // 2]


def edit(entry: Path) -> None:
    with entry.open("a") as stream:
        stream.write(f"\nEdited at {time.time_ns()}.\n")


def edit_missing(entry: Path, folder: Path) -> bool:
    output = folder / ".claude" / "skills" / entry.parent.name / "SKILL.md"
    return entry.read_text().split()[-1] not in output.read_text()


def save_to_output(bench: Bench, folder: Path) -> Timing:
    entry, delays = edited_entry(folder / "skill-src"), []
    command = [*offline(), SKILLC, "watch", "--json"]
    with subprocess.Popen(command, cwd=folder, env=bench.environment(), stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(5)  # it saves its cache, and starts to watch
            for _ in range(bench.runs):
                time.sleep(1.5)
                started = time.perf_counter()
                edit(entry)
                while edit_missing(entry, folder):
                    if time.perf_counter() - started > 60:
                        raise SystemExit("watch did not carry the edit to its output")
                    time.sleep(0.001)
                delays.append(time.perf_counter() - started)
                process.stdout.readline()
        finally:
            process.terminate()
    return Timing(statistics.median(delays), 0)
