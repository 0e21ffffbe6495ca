"""Reads JSONL trajectories and harness traces into runs. Nothing raw gets past this module."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from skillc.author.distill import rules
from skillc.author.distill.intents import general_intent
from skillc.author.distill.tools import purpose, tool_name
from skillc.base import limits
from skillc.base.canonical_json import canonical
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import is_junk
from skillc.core.formats.schema import validated
from skillc.core.formats.text import check_size, decode
from skillc.core.formats.yaml import Document
from skillc.core.trees.tree import digest_of
from skillc.evaluate.harness.trace import read_trace

TRAIN, HELD_OUT, UNUSED = "train", "held-out", "unused"

_FILE_BYTES = 512 * limits.MIB
_MOST_STEPS, _MOST_PROBLEMS = 5000, 100
_SPLITS = {"train": TRAIN, "dev": UNUSED, "validation": UNUSED}
_SUCCESS = ("ok", "success", "succeeded", "passed")
_STEP_FIELDS = ("tool", "intent", "status", "outcome")


class Step(NamedTuple):
    tool: str
    intent: str
    ok: bool


class Run(NamedTuple):
    digest: str
    family: str
    split: str
    succeeded: bool
    synthetic: bool
    steps: list[Step]


def read_runs(paths: Sequence[str]) -> list[Run]:
    """In the order given. A trace that is given twice counts once. Raises `Refusal` with every problem."""
    runs: dict[str, Run] = {}
    problems: list[Diagnostic] = []
    for path in (file for given in paths for file in _files(given)):
        for line, found in _read_file(path):
            if isinstance(found, Diagnostic):
                problems.append(found._replace(path=path, line=max(line, found.line)))
            elif runs.setdefault(*found).digest != found[1].digest:
                message, fix = "another trace has the same id", "Give each trace an id of its own."
                problems.append(rules.TRAJECTORY.at(path, message, line, fix=fix))
            if len(problems) >= _MOST_PROBLEMS:
                raise Refusal(*problems)
    if problems:
        raise Refusal(*problems)
    if not runs:
        raise Refusal(rules.TRAJECTORY.at(paths[0], "there is no trace here"))
    return list(runs.values())


def _files(given: str) -> list[str]:
    """In a folder: JSONL files, and the JSON files of any `traces/` folder."""
    if not os.path.isdir(given):
        return [given]
    return sorted(
        os.path.join(folder, name)
        for folder, _, names in os.walk(given)
        for name in names
        if not is_junk(name)
        and name.endswith(
            (".jsonl", ".json") if os.path.basename(os.path.abspath(folder)) == "traces" else ".jsonl"
        )
    )


def _read_file(path: str) -> Iterator[tuple[int, tuple[str, Run] | Diagnostic]]:
    try:
        check_size(os.path.getsize(path), _FILE_BYTES)
        with open(path, "rb") as stream:
            text = decode(stream.read())
    except Refusal as refusal:
        yield 1, refusal.diagnostics[0]
        return
    for line, data in _values(text):
        try:
            if isinstance(data, Diagnostic):
                raise Refusal(data)
            # Output that a host cut short can end in half a character, which no validator can read.
            content = json.dumps(data, ensure_ascii=False).encode(errors="replace")
            is_raw = isinstance(data, dict) and "traceVersion" in data
            yield (
                line,
                _from_harness(read_trace(content)) if is_raw else _from_trajectory(json.loads(content)),
            )
        except Refusal as refusal:
            yield from ((line, found) for found in refusal.diagnostics)


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """One JSON value after another: a line each, or spread over lines, or in a list."""
    decoder, at, line, counted = json.JSONDecoder(), 0, 1, 0
    while (at := json.decoder.WHITESPACE.match(text, at).end()) < len(text):  # type: ignore[attr-defined]
        line, counted = line + text.count("\n", counted, at), at
        try:
            data, at = decoder.raw_decode(text, at)
        except (ValueError, RecursionError) as error:
            yield (
                line,
                rules.TRAJECTORY.at("", f"this is not JSON: {getattr(error, 'msg', 'it is too large')}"),
            )
            at = text.find("\n{", at) + 1 or len(text)
        else:
            yield from ((line, item) for item in (data if isinstance(data, list) else [data]))


def _from_trajectory(data: Any) -> tuple[str, Run]:
    digest = _digest(data)
    if isinstance(data, dict):
        for alias, key in (("taskFamily", "task_family"), ("family", "task_family"), ("traceId", "trace_id")):
            if alias in data:
                data.setdefault(key, data[alias])
        for key in ("split", "outcome"):
            if isinstance(data.get(key), str):
                data[key] = data[key].strip().lower().replace("_", "-")
    data = validated(Document(data, {}), "trajectory")
    steps = []
    for step in data["steps"]:
        tool, raw = tool_name(step["tool"]), _texts([v for key, v in step.items() if key not in _STEP_FIELDS])
        said = str(step.get("status", step.get("outcome", "ok"))).lower()
        ok = said in _SUCCESS and False not in (step.get("ok"), step.get("success"))
        steps.append(Step(tool, general_intent(tool, step["intent"], raw), ok))
    split = UNUSED if data["outcome"] == "blocked" else _SPLITS.get(data["split"], HELD_OUT)
    succeeded, synthetic = data["outcome"] in _SUCCESS, data.get("synthetic", False)
    return str(data["trace_id"]), Run(digest, data["task_family"], split, succeeded, synthetic, steps)


def _from_harness(trace: dict[str, Any]) -> tuple[str, Run]:
    calls = [call for call in trace.get("toolCalls", ()) if not call.get("skill")]
    steps = [
        Step(
            tool := tool_name(call["tool"]),
            purpose(tool, call.get("input")),
            call.get("status", "ok") == "ok",
        )
        for call in calls
    ]
    usable = trace["kind"] == "tasks" and trace["outcome"] != "blocked" and len(steps) <= _MOST_STEPS
    split = _SPLITS.get(trace["split"], HELD_OUT) if usable and trace["family"] else UNUSED
    passed = trace["outcome"] == "passed"
    return trace["id"], Run(_digest(trace), trace["family"], split, passed, trace["synthetic"], steps)


def _texts(value: Any) -> list[str]:
    found, pending = [], [value]
    while pending:
        if isinstance(item := pending.pop(), str):
            found.append(item)
        elif isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
    return found


def _digest(data: Any) -> str:
    """Of the data, so that spacing and line ends do not make new evidence."""
    return digest_of(canonical(data))
