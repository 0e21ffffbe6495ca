"""Runs under `.skillc/runs/`: the plan (run.json), each trace, and at the end their digests (seal.json)."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from skillc.base.canonical_json import canonical
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import STATE
from skillc.base.state import locked, state_folder, write_atomically
from skillc.base.text import did_you_mean
from skillc.core.source.model import Record
from skillc.core.trees.tree import digest_of
from skillc.evaluate.harness.trace import Trace, read_record, read_trace

RUN_VERSION = 1
RUNS = f"{STATE}/runs"


def digest_of_data(data: Any) -> str:
    return digest_of(canonical(data, spaced=True))


class Contents(NamedTuple):
    traces: dict[str, Trace]  # by file name
    problems: list[str]  # how it differs from its seal


class Run:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.id = folder.name
        self.plan = read_record((folder / "run.json").read_bytes(), "run", f"{RUNS}/{self.id}/run.json")

    @classmethod
    def create(cls, root: str, batch: str, plan: Record) -> Run:
        folder = Path(state_folder(root, "runs"), f"{batch}-{plan['kind']}-{plan['arm']}")
        (folder / "traces").mkdir(parents=True)
        _write_once(folder / "run.json", {"runVersion": RUN_VERSION, "batch": batch, **plan})
        return cls(folder)

    @property
    def finished(self) -> bool:
        return (self.folder / "seal.json").exists()

    def done(self) -> dict[tuple[str, int], str]:
        """For each case and repeat that has really run, the file of its trace."""
        found = {}
        for path in sorted(self.folder.glob("traces/*.json")):
            with suppress(Refusal):
                trace = read_trace(path.read_bytes())
                if trace["outcome"] != "blocked":
                    found[trace["case"], trace["repeat"]] = path.name
        return found

    def record(self, trace: Trace) -> str:
        """Write a trace, beside any earlier attempt at that trial, and return its file's name."""
        stem = f"{re.sub(r'[^a-z0-9]+', '-', trace['case'].lower())[:100].strip('-')}.{trace['repeat']}"
        name, attempt = stem, 1
        while True:
            with suppress(FileExistsError):
                _write_once(self.folder / "traces" / f"{name}.json", trace | {"id": f"{self.id}/{name}"})
                return f"{name}.json"
            attempt += 1
            name = f"{stem}-{attempt}"

    def seal(self, names: list[str]) -> None:
        paths = ["run.json", *(f"traces/{name}" for name in names)]
        files = {path: digest_of((self.folder / path).read_bytes()) for path in paths}
        with suppress(FileExistsError):
            _write_once(self.folder / "seal.json", {"runVersion": RUN_VERSION, "files": files})

    @cached_property
    def digest(self) -> str:
        """Of a finished run. It covers the plan and every trace."""
        return digest_of((self.folder / "seal.json").read_bytes())

    @cached_property
    def contents(self) -> Contents:
        """Of a finished run."""
        try:
            seal = read_record((self.folder / "seal.json").read_bytes(), "run-seal", "")
        except Refusal:
            return Contents({}, ["seal.json is unreadable"])
        found = Contents({}, [])
        for path, digest in seal["files"].items():
            try:
                content = (self.folder / path).read_bytes()
                if path != "run.json":
                    found.traces[path] = read_trace(content)
            except OSError, Refusal:
                found.problems.append(f"{path} is missing or unreadable")
            else:
                if digest_of(content) != digest:
                    found.problems.append(f"{path} was edited")
        planned = self.plan["repeats"] * len(self.plan["cases"])
        if not found.problems and (len(found.traces) != planned or "run.json" not in seal["files"]):
            found.problems.append(f"its seal lists {len(found.traces)} of {planned} trials")
        return found

    @property
    def traces(self) -> list[Trace]:
        return list(self.contents.traces.values())

    @cached_property
    def by_case(self) -> dict[str, list[Trace]]:
        grouped: dict[str, list[Trace]] = {}
        for trace in self.traces:
            grouped.setdefault(trace["case"], []).append(trace)
        return grouped


def all_runs(root: str) -> Iterator[Run]:
    """Newest first. A folder that is not a run is passed over."""
    for path in sorted(Path(root, RUNS).glob("*/run.json"), reverse=True):
        with suppress(Refusal):
            yield Run(path.parent)


def find_run(root: str, given: str) -> Run:
    """A run by its id, or by the path of its folder."""
    for folder in (Path(root, RUNS, given), Path(given)):
        if (folder / "run.json").is_file():
            return Run(folder.resolve())
    known = [run.id for run in all_runs(root)]
    raise UsageError(f'there is no run "{given}"{did_you_mean(given, known)}; `eval tasks` prints their ids')


def start(root: str, plans: list[Record], resume: bool = True) -> list[Run]:
    """A run for each arm's plan: those that an interrupted command left for the same plans, or new ones."""
    key = digest_of_data(plans)
    with locked(root):
        earlier = [run for run in all_runs(root) if resume and run.plan["key"] == key]
        latest = {run.plan["arm"]: run for run in earlier if run.plan["batch"] == earlier[0].plan["batch"]}
        if len(latest) == len(plans) and not all(run.finished for run in latest.values()):
            return [latest[plan["arm"]] for plan in plans]
        batch = datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")
        return [Run.create(root, batch, plan | {"key": key}) for plan in plans]


def _write_once(path: Path, data: Record) -> None:
    """The file appears whole or not at all, and is never replaced. Raises `FileExistsError`."""
    draft = f"{path}.{os.urandom(4).hex()}.draft"
    write_atomically(draft, json.dumps(data, indent=1).encode() + b"\n")
    try:
        os.link(draft, path)
    finally:
        os.unlink(draft)
    path.chmod(0o444)
