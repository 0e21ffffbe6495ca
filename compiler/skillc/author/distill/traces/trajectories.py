"""Traces that state their own family, split and outcome: trajectories, and those of `eval tasks`."""

import json
from typing import Any

from skillc.author.distill import rules
from skillc.author.distill.traces.model import (
    MOST_STEPS,
    SUCCESS,
    UNUSED,
    Call,
    Transcript,
    digest_of_trace,
    split_named,
)
from skillc.core.formats.schema import validated
from skillc.core.formats.yaml import Document
from skillc.evaluate.harness.trace import read_trace

_ALIASES = {"taskFamily": "task_family", "family": "task_family", "traceId": "trace_id"}
_STEP_FIELDS = ("tool", "intent", "status", "outcome", "type")
_OUT_OF_ORDER = rules.TRAJECTORY.at(
    "",
    "this step comes before its `trajectory` line, so the order of the steps is in doubt",
    fix="Put the `trajectory` line first, and then the steps in the order that they were taken.",
)


def is_trajectory(data: Any) -> bool:
    return isinstance(data, dict) and ("steps" in data or not data.keys().isdisjoint({*_ALIASES, "trace_id"}))


def with_their_steps(values: list[tuple[int, Any]]) -> list[tuple[int, Any]]:
    """Joins each line of the type `trajectory` with the `step` lines that follow it, or that name it."""
    heads: dict[int, dict[str, Any]] = {
        at: data | {"steps": []}
        for at, (_, data) in enumerate(values)
        if isinstance(data, dict) and data.get("type") == "trajectory" and "steps" not in data
    }
    by_id = {str(head.get("trace_id")): head for head in heads.values()}
    current = next(iter(heads.values()), None)
    first, joined = min(heads, default=0), list[tuple[int, Any]]()
    for at, (line, data) in enumerate(values):
        if current and isinstance(data, dict) and data.get("type") == "step":
            if at < first and not data.keys() & {"trace_id", "timestamp"}:
                joined.append((line, _OUT_OF_ORDER))
            by_id.get(str(data.get("trace_id", "")), current)["steps"].append(data)
        else:
            current = heads.get(at, current)
            joined.append((line, heads.get(at, data)))
    for steps in (head["steps"] for head in heads.values()):
        if {type(step.get("timestamp")) for step in steps} in ({str}, {int}, {float}, {int, float}):
            steps.sort(key=lambda step: step["timestamp"])
    return joined


def from_trajectory(data: Any) -> Transcript:
    digest = digest_of_trace(data)
    if isinstance(data, dict):
        data = {key: data[alias] for alias, key in _ALIASES.items() if alias in data} | data
        for key in ("split", "outcome"):
            if isinstance(data.get(key), str):
                data[key] = data[key].strip().lower().replace("_", "-")
    data = validated(Document(data, {}), "trajectory")
    calls = []
    for step in data["steps"]:
        said = str(step.get("status", step.get("outcome", "ok"))).lower()
        ok = said in SUCCESS and False not in (step.get("ok"), step.get("success"))
        raw = {key: value for key, value in step.items() if key not in _STEP_FIELDS}
        calls.append(Call(step["tool"], raw, ok, intent=step["intent"]))
    return Transcript(
        digest,
        calls,
        id=str(data["trace_id"]),
        request=data["task"] if isinstance(data.get("task"), str) else "",
        family=data["task_family"],
        split=UNUSED if data.get("outcome") == "blocked" else split_named(data.get("split", "")),
        succeeded=data["outcome"] in SUCCESS if "outcome" in data else None,
        synthetic=data.get("synthetic", False),
    )


def from_trial(data: Any) -> Transcript:
    trace = read_trace(json.dumps(data).encode())
    calls = [
        Call(call["tool"], call.get("input"), call.get("status", "ok") == "ok", call.get("output", ""))
        for call in trace.get("toolCalls", ())
        if not call.get("skill")
    ]
    usable = trace["kind"] == "tasks" and trace["outcome"] != "blocked" and len(calls) <= MOST_STEPS
    return Transcript(
        digest_of_trace(trace),
        calls,
        id=trace["id"],
        request=trace["prompt"],
        family=trace["family"],
        split=split_named(trace["split"]) if usable and trace["family"] else UNUSED,
        succeeded=trace["outcome"] == "passed",
        synthetic=trace["synthetic"],
    )
