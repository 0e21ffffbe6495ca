"""Every command, on a library with contracts, categories, packs and templates throughout.

With no --skills and no --library it takes 20, 1,000 and 10,000 skills. The cache is warm unless a step
says otherwise, and the `mock` harness stands in for a host, so that only skillc is timed.
"""

import dataclasses
import json
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.harness import SKILLC, Bench, Timing, show_table
from bench.libraries import enrich
from bench.suites.build import edit, edited_entry

SIZES = (20, 1000, 10_000)
EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
FINDINGS = (0, 1)  # a command that finds something has still done its work
WHO = "--by reviewer --reason Timed"

Step = tuple[str, Timing]


def run(bench: Bench) -> None:
    columns = {}
    for size in [bench.skills] if bench.skills or bench.library else SIZES:
        (scratch := bench.scratch / str(size)).mkdir()
        runs = bench.runs if (size or 0) < 5000 else 1
        session = Session(dataclasses.replace(bench, scratch=scratch, skills=size, runs=runs, peers=False))
        steps = (session.compile, session.explore, session.evaluate, session.govern, session.ship)
        column = columns[f"{session.size:,} skills"] = {}
        for name, timing in (step for part in steps for step in part()):
            print(f"{session.size:,} skills, {name}: {timing.seconds:.2f} s", file=sys.stderr)
            column[name] = timing
        shutil.rmtree(scratch)
    rows = [
        [f"`{name}`", *(f"{c[name].seconds:.2f} s, {c[name].peak_mib:.0f} MiB" for c in columns.values())]
        for name in next(iter(columns.values()))
    ]
    show_table(f"Every command: median of {bench.runs}, or one run from 5,000 skills", ["", *columns], rows)


class Session:
    def __init__(self, bench: Bench) -> None:
        self.bench, self.folder = bench, bench.repository("library")
        self.size = bench.sources(self.folder / "skill-src")
        enrich(self.folder)
        self.entry = edited_entry(self.folder / "skill-src")
        self.skill = self.entry.parent.name
        self.request = self.skill.replace("-", " ") + " for the report"
        self._add_cases()

    def _add_cases(self) -> None:
        names = sorted(path.parent.name for path in self.folder.glob("skill-src/*/SKILL.md*"))[:200]
        own, state = (
            f"skill-src/{self.skill}",
            {"stateSchema": "packs/s/s.json", "initialState": "packs/s/s.json"},
        )
        files = {
            "evals/gates.yaml": {"minimum": {"atomHit3": 0.1}},
            "evals/datasets/dev.yaml": {"examples": [{"prompt": n, "expectedAtoms": [n]} for n in names]},
            "packs/kept.yaml": {"atoms": [self.skill], "runtimeState": state},
            "packs/s/s.json": {},
            f"{own}/eval_queries.json": [{"query": self.request, "should_trigger": True}],
            f"{own}/evals/tasks.yaml": {"cases": [{"id": "a", "prompt": self.request, "check": "true"}]},
            f"{own}/evals/scripts.yaml": {"cases": [{"id": "a", "script": "scripts/run.sh"}]},
            f"{own}/scripts/run.sh": True,
        }
        for path, data in files.items():
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / path).write_text(json.dumps(data))
        shutil.copytree(EXAMPLES / "service/skill-src/shop", self.folder / "skill-src/shop")
        shutil.copy(EXAMPLES / "service/skillc.yaml", self.folder)

    def timed(
        self,
        line: str,
        before: Callable[[], object] = lambda: None,
        note: str = "",
        where: Path | None = None,
    ) -> Step:
        """`line` is a command, with the part that is not worth showing after a bar."""
        shown, _, rest = line.partition(" | ")
        timing = self.bench.median(
            [SKILLC, *shlex.split(f"{shown} {rest}")], where or self.folder, before, FINDINGS
        )
        return shown + note, timing

    def once(self, line: str, note: str = "", where: Path | None = None, ok: tuple[int, ...] = (0,)) -> Step:
        shown, _, rest = line.partition(" | ")
        return shown + note, self.bench.run(
            [SKILLC, *shlex.split(f"{shown} {rest}")], where or self.folder, ok
        )

    def commit(self) -> None:
        self.once("build")
        self.bench.run(["git", "add", "--all"], self.folder)
        self.bench.run(["git", "-c", "gc.auto=0", "commit", "-qm", "Step"], self.folder)

    def compile(self) -> Iterator[Step]:
        folder, cache = self.folder, self.folder / ".skillc"
        outputs = [folder / name for name in ("skills", ".agents", ".claude", "build", ".skillc")]
        yield self.timed("--help")
        yield self.timed("explain | E_SECRET")
        yield self.timed("init")
        yield self.timed("build", lambda: self.bench.set_aside(*outputs), " (cold)")
        yield self.once("clean")
        self.commit()
        yield self.timed("check", lambda: self.bench.set_aside(cache), " (no cache)")
        yield self.timed("lint", lambda: self.bench.set_aside(cache), " (no cache)")
        self.once("build")
        yield self.timed("build", note=" (no change)")
        yield self.timed("check --rev HEAD")
        yield self.timed("build", lambda: edit(self.entry), " (one edit)")
        yield self.timed("lint", lambda: edit(self.entry), " (one edit)")
        yield self.timed("new | fresh --dry-run")
        yield self.timed(f"rename | {self.skill} renamed --dry-run")
        yield self.timed("bump | --dry-run")
        self.commit()
        yield self.timed("adopt | --dry-run")
        yield self.timed(f"distill | {EXAMPLES / 'distill/traces.jsonl'} --dry-run")
        other = self.bench.repository("other")
        yield self.timed(
            "import | ../library/skills", lambda: self.bench.set_aside(other / "skill-src"), where=other
        )

    def explore(self) -> Iterator[Step]:
        yield self.once(f"route | '{self.request}'", " (first)")
        yield self.timed(f"route | '{self.request}'")
        lines = [
            "list",
            "graph",
            "hosts",
            f"compose | '{self.request}'",
            "knowledge list",
            "state init | kept",
        ]
        yield from map(self.timed, [*lines, "service list", "catalog duplicates"])
        yield self.timed("site | --out ../site", lambda: self.bench.set_aside(self.bench.scratch / "site"))

    def evaluate(self) -> Iterator[Step]:
        trial = f"{self.skill} --harness mock --repeats 1"
        lines = [
            "eval routing",
            "gate",
            "harness status | mock",
            f"eval triggers | {trial}",
            f"eval tasks | {trial}",
        ]
        yield from map(self.timed, [*lines, f"eval scripts | {self.skill}"])
        arms = (max(self.folder.glob(f".skillc/runs/*-tasks-{arm}")) for arm in ("without", "with"))
        yield self.timed("eval effect | " + " ".join(run.name for run in arms))
        yield self.timed(f"gate --release | {self.skill} --fixture")

    def govern(self) -> Iterator[Step]:
        edit(self.entry)
        self.commit()
        yield self.timed("diff")
        about = f"--target {self.skill} --observation Timed --author bench --authorship human --force"
        yield self.timed(f"proposal new | step {about}")
        yield self.timed("proposal check")
        yield self.once(f"proposal approve | step {WHO}")
        self.bench.run(["git", "add", "--all"], self.folder)
        self.bench.run(["git", "-c", "gc.auto=0", "commit", "-q", "--amend", "--no-edit"], self.folder)
        yield self.once(f"proposal promote | step {WHO}")
        self.commit()
        yield self.timed(f"proposal log | {self.skill}")
        yield self.once(f"proposal rollback | step {WHO}")
        yield self.once(f"security new | {self.skill} --reviewer bench")
        yield self.timed("security check")
        self.commit()

    def ship(self) -> Iterator[Step]:
        scratch, project = self.bench.scratch, self.bench.repository("project")
        self.bench.run(["git", "init", "-q", "--bare", "registry.git"], scratch)
        self.bench.run(["git", "config", "--global", "user.email", "bench@example.invalid"], scratch)
        yield self.timed("package | --out ../dist", lambda: self.bench.set_aside(scratch / "dist"))
        yield self.timed("verify | ../dist")
        yield self.once("publish | ../registry.git --confirm-warnings", ok=FINDINGS)
        yield self.timed("list --remote | ../library", where=project)
        yield self.once("install | ../library", where=project)
        yield self.timed("list --installed", where=project)
        yield self.timed("update", where=project)
        yield self.once("uninstall --all", where=project)
