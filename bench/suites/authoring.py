"""Import, the first build, new taxonomy, rename, bump and adopt, and what the draft taxonomy saves."""

import shutil
from pathlib import Path

from bench.harness import SKILLC, Bench, show_table
from skillc.core.engine.compile import valid_plan
from skillc.core.hosts.budgets import catalogs
from skillc.core.hosts.table import host_table
from skillc.core.hosts.views import views
from skillc.core.trees.work import WorkTree


def codex_characters(folder: Path) -> int:
    library, plan = valid_plan(WorkTree(str(folder)))
    return catalogs(views(library, plan, [host_table()["codex"]]))[0].characters


def run(bench: Bench) -> None:
    origin, folder = bench.scratch / "origin", bench.repository("library")
    skills = bench.sources(origin / "skills")
    name = min(entry.parent.name for entry in origin.glob("skills/*/SKILL.md"))
    output, timings = folder / ".agents/skills" / name / "SKILL.md", {}

    def empty() -> None:
        shutil.rmtree(folder / "skill-src", ignore_errors=True)

    def edit_output() -> None:
        bench.run([SKILLC, "build"], folder)
        output.write_bytes(output.read_bytes() + b"\nBy hand.\n")

    timings["import"] = bench.median([SKILLC, "import", origin], folder, empty)
    timings["first build"] = bench.run([SKILLC, "build"], folder)
    bench.run(["git", "add", "skill-src"], folder)
    bench.run(["git", "-c", "gc.auto=0", "commit", "-qm", "Import"], folder)
    timings["adopt"] = bench.median([SKILLC, "adopt", output], folder, edit_output)
    timings["bump --dry-run"] = bench.median([SKILLC, "bump", "--dry-run"], folder)
    timings["rename --dry-run"] = bench.median([SKILLC, "rename", name, "renamed", "--dry-run"], folder)
    flat, taxonomy = codex_characters(folder), folder / "skill-src/taxonomy.yaml"
    timings["new taxonomy"] = bench.median([SKILLC, "new", "taxonomy"], folder, lambda: taxonomy.unlink(True))
    rows = [(step, timing.seconds, round(timing.peak_mib)) for step, timing in timings.items()]
    show_table(f"Authoring, {skills:,} skills", ["Step", "Seconds", "Peak MiB"], rows)
    (folder / "skillc.yaml").write_text("targets: {agents: {listing: categories}}\n")
    nested = codex_characters(folder)
    header = ["Flat", "By drafted category", "Ratio (target 25)"]
    show_table(
        "Codex's catalog in characters (budget 8,000)", header, [(flat, nested, f"{flat / nested:.0f}x")]
    )
