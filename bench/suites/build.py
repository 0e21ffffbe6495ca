"""Build, check and watch, beside ruler, agentmeld and rulesync, each writing two targets."""

import shutil
import statistics
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path

from bench.harness import SKILLC, Bench, Timing, offline, show_table
from bench.libraries import share
from bench.tools import npm_package, python_package

STEPS = {"cold build": 2, "nothing changed": 10, "one body edited": 5, "check, no cache": 2, "watch": 10}
TEMPLATED = "skillc, a fifth templated"


@dataclass
class Tool:
    source: str
    settings: dict[str, str]
    build: list[str | Path]
    check: list[str | Path] | None
    timings: dict[str, Timing] = field(default_factory=dict)


def peers() -> dict[str, Tool]:
    ruler = npm_package("@intellectronica/ruler", "0.3.44") / ".bin" / "ruler"
    agentmeld = python_package("agentmeld", "0.2.1") / "agentmeld"
    rulesync = npm_package("rulesync", "17.0.0") / ".bin" / "rulesync"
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
        "rulesync": Tool(
            ".rulesync/skills",
            {"rulesync.jsonc": '{"targets":["claudecode","agentsskills"],"features":["skills"]}'},
            [rulesync, "generate"],
            [rulesync, "generate", "--check"],
        ),
    }


def run(bench: Bench) -> None:
    settings = {"skillc.yaml": "targets: [agents, claude]\n"}
    ours = {
        name: Tool("skill-src", settings, [SKILLC, "build"], [SKILLC, "check"])
        for name in ("skillc", TEMPLATED)
    }
    others = peers() if bench.peers else {}
    for number, (name, tool) in enumerate((ours | others).items()):
        folder = bench.repository(f"tool-{number}")
        skills = bench.sources(folder / tool.source)
        if name == TEMPLATED:
            share(folder, max(skills // 5, 1))
        measure(bench, tool, folder)
        if name in ours:
            tool.timings["watch"] = save_to_output(bench, folder)
    rows = []
    for step, target in STEPS.items():
        # No peer watches, so a save is compared with a peer's rebuild.
        theirs = [
            tool.timings.get("one body edited" if step == "watch" else step) for tool in others.values()
        ]
        best = min((timing.seconds for timing in theirs if timing), default=None)
        own = [tool.timings[step].seconds for tool in ours.values()]
        ratios = [f"{best / seconds:.1f}x" if best else "" for seconds in own]
        rows.append(
            [step, *own, *(timing.seconds if timing else "none" for timing in theirs), *ratios, f"{target}x"]
        )
    header = ["Step", *ours, *others, "Ratio", "Ratio, templated", "Target at 1,000"]
    show_table(f"Seconds on {skills:,} skills, median of {bench.runs}", header, rows)
    peaks = (
        f"{name} {max(t.peak_mib for t in tool.timings.values()):.0f}"
        for name, tool in (ours | others).items()
    )
    print(f"\nPeak MiB of the largest process: {'; '.join(peaks)}")


def measure(bench: Bench, tool: Tool, folder: Path) -> None:
    for path, text in tool.settings.items():
        (folder / path).write_text(text)
    inputs = {path.name for path in folder.iterdir()}

    def start_over() -> None:
        bench.set_aside(*(path for path in folder.iterdir() if path.name not in inputs))

    tool.timings["cold build"] = bench.median(tool.build, folder, start_over)
    tool.timings["nothing changed"] = bench.median(tool.build, folder)
    entry = edited_entry(folder / tool.source)
    tool.timings["one body edited"] = bench.median(tool.build, folder, lambda: edit(entry))
    if edit_missing(entry, folder):
        raise SystemExit(f"{tool.build[0]} did not carry the edit to its output")
    if tool.check:
        tool.timings["check, no cache"] = bench.median(
            tool.check, folder, lambda: shutil.rmtree(folder / ".skillc", ignore_errors=True)
        )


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
            for _ in range(bench.runs):
                time.sleep(1.5)
                started = time.perf_counter()
                edit(entry)
                while edit_missing(entry, folder):
                    if time.perf_counter() - started > 60:
                        raise SystemExit("watch did not carry the edit to its output")
                    time.sleep(0.002)
                delays.append(time.perf_counter() - started)
                process.stdout.readline()
        finally:
            process.terminate()
    return Timing(statistics.median(delays), 0)
