"""Finds the traces in the files and folders that were given, and tells their formats apart."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from skillc.author.distill import rules
from skillc.author.distill.traces.benchmarks import from_record, messages_in
from skillc.author.distill.traces.hosts import from_host
from skillc.author.distill.traces.messages import is_message
from skillc.author.distill.traces.model import MOST_STEPS, Transcript
from skillc.author.distill.traces.trajectories import (
    from_trajectory,
    from_trial,
    is_trajectory,
    with_their_steps,
)
from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import is_public
from skillc.core.formats.text import check_size, decode

_FILE_BYTES = 512 * limits.MIB
_MOST_PROBLEMS = 100
_SUFFIXES = (".jsonl", ".ndjson", ".json", ".traj")
_RUN_RECORDS = ("run.json", "seal.json")  # beside the traces of `eval tasks`
_HALF_CHARACTER = re.compile(r"\\ud[89a-f]", re.IGNORECASE)


class TraceReader:
    """A trace that is given twice counts once."""

    def __init__(self) -> None:
        self.transcripts: dict[str, Transcript] = {}
        self.skipped: list[str] = []  # what was passed over, and why
        self.problems: list[Diagnostic] = []
        self._digests: dict[str, str] = {}  # by the id that a record states

    def read(self, paths: Sequence[str], succeeded: bool | None) -> None:
        """`succeeded` is for traces that state no outcome. Raises `Refusal` with every problem."""
        for given in paths:
            for path in self._files_in(given) if os.path.isdir(given) else [given]:
                for one in self._read_file(path, named=path == given):
                    self._add(one._replace(succeeded=succeeded) if one.succeeded is None else one)
                if len(self.problems) >= _MOST_PROBLEMS:
                    break
        if self.problems:
            raise Refusal(*sorted(self.problems)[:_MOST_PROBLEMS])

    def _add(self, new: Transcript) -> None:
        """Of two copies of a session, the longer is the later. The first outcome that it is given stands."""
        old = self.transcripts.setdefault(new.id or new.digest, new)
        later = max(old, new, key=lambda one: (len(one.calls), one.request, one.digest))
        self.transcripts[new.id or new.digest] = later._replace(succeeded=old.succeeded)

    def _files_in(self, given: str) -> Iterator[str]:
        for folder, folders, names in os.walk(given):
            folders[:] = sorted(name for name in folders if name != ".git" and is_public(f"{name}/file"))
            for name in sorted((*folders, *names)):
                path = os.path.join(folder, name)
                if name in names and not (name.endswith(_SUFFIXES) and name not in _RUN_RECORDS):
                    continue
                if os.path.islink(path):
                    self.skipped.append(f"{path}: a symlink is read only if it is named")
                elif os.path.isfile(path) and is_public(name):
                    yield path

    def _read_file(self, path: str, named: bool) -> Iterator[Transcript]:
        try:
            check_size(os.path.getsize(path), _FILE_BYTES)
            with open(path, "rb") as stream:
                values = list(_values(decode(stream.read())))
        except Refusal as refusal:
            self.problems.append(refusal.diagnostics[0]._replace(path=path))
            return
        records = [data for _, data in values if isinstance(data, dict)]
        sessions = from_host(records)
        if sessions is None and any(map(is_message, records)):
            sessions = [from_record(records)]
        if sessions is not None:
            # A host that is still running, or was killed, leaves a line unfinished.
            unread = (line for line, data in values if not isinstance(data, dict))
            self.skipped += (f"line {line} of {path}: it is no JSON object" for line in unread)
            if not sessions:
                self.skipped.append(f"{path}: it holds only a subagent's turns")
            yield from self._within_limit(path, sessions)
        elif any(is_trajectory(data) or messages_in(data) for _, data in values):
            yield from self._within_limit(path, list(self._read_records(path, with_their_steps(values))))
        elif named:
            line, first = values[0] if values else (1, None)
            message = first.message if isinstance(first, Diagnostic) else "this is in no known trace format"
            self.problems.append(rules.TRAJECTORY.at(path, message, line))
        else:
            self.skipped.append(f"{path}: it is in no known trace format")

    def _within_limit(self, path: str, transcripts: list[Transcript]) -> Iterator[Transcript]:
        for one in transcripts:
            if len(one.calls) <= MOST_STEPS:
                yield one
            else:
                self.skipped.append(f"{path}: a run has more than {MOST_STEPS:,} steps")

    def _read_records(self, path: str, values: list[tuple[int, Any]]) -> Iterator[Transcript]:
        """Each is a whole run."""
        for line, data in values:
            try:
                if isinstance(data, Diagnostic):
                    raise Refusal(data)
                found = _from_value(data)
            except Refusal as refusal:
                self.problems += (one._replace(path=path, line=line) for one in refusal.diagnostics)
                continue
            if found.id and self._digests.setdefault(found.id, found.digest) != found.digest:
                message, fix = "another trace has the same id", "Give each trace an id of its own."
                self.problems.append(rules.TRAJECTORY.at(path, message, line, fix=fix))
            yield found


def _from_value(data: Any) -> Transcript:
    if isinstance(data, dict) and "traceVersion" in data:
        return from_trial(data)
    has_steps = isinstance(data, dict) and "steps" in data
    return from_record(data) if messages_in(data) and not has_steps else from_trajectory(data)


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """One JSON value after another: a line each, or spread over lines, or in a list."""
    decoder, at, line, counted = json.JSONDecoder(parse_constant=str), 0, 1, 0
    while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
        line, counted = line + text.count("\n", counted, at), at
        try:
            data, end = decoder.raw_decode(text, at)
            # Output that a host cut short can end in half a character, which nothing else can read.
            if _HALF_CHARACTER.search(text, at, end):
                data = json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
            at = end
        except (ValueError, RecursionError) as error:
            yield (
                line,
                rules.TRAJECTORY.at("", f"this is not JSON: {getattr(error, 'msg', 'it is too large')}"),
            )
            at = text.find("\n{", at) + 1 or len(text)
        else:
            is_many = isinstance(data, list) and not messages_in(data)
            yield from ((line, item) for item in (data if is_many else [data]))
