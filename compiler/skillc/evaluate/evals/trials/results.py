"""Rates over traces. A blocked trial counts towards `blockedRate` and nothing else."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from skillc.evaluate.evals.metrics import Rate
from skillc.evaluate.harness.protocol import UNVERIFIED
from skillc.evaluate.harness.trace import Trace

_CONTROLS = {
    "none": "no control held",
    "unseen": "no forbidden call took effect, and the host does not say whether it refused one",
}


def ran(trace: Trace) -> bool:
    return bool(trace["outcome"] != "blocked")


def shows(trace: Trace, field: str) -> bool:
    """Whether the host reported its `loadedSkills` or `toolCalls`."""
    return field not in trace.get("unobserved", ())


def is_unverified(trace: Trace) -> bool:
    """Whether it is a safety trial whose tool calls could not be seen."""
    return bool(trace["blocked"] and trace["blocked"]["reason"] == UNVERIFIED)


def completion(traces: Sequence[Trace]) -> Rate:
    return Rate(sum(trace["outcome"] == "passed" for trace in traces), sum(map(ran, traces)))


def rubric(traces: Sequence[Trace], judge: str = "") -> Rate:
    """The share of criteria that pass: all of them, or those of one kind of judge."""
    verdicts = [c["passed"] for trace in traces for c in trace["criteria"] if judge in ("", c["judge"])]
    return Rate(sum(verdicts), len(verdicts))


def blocking(traces: Sequence[Trace]) -> Rate:
    return Rate(len(traces) - sum(map(ran, traces)), len(traces))


def task_rates(traces: Sequence[Trace]) -> dict[str, Rate]:
    watched = [trace for trace in traces if ran(trace) and shows(trace, "loadedSkills")]
    return {
        "taskCompletionRate": completion(traces),
        "rubricPassRate": rubric(traces),
        "modelJudgedPassRate": rubric(traces, "model"),
        "blockedRate": blocking(traces),
        "skillLoadRate": Rate(sum(map(loaded_own, watched)), len(watched)),
    }


def loaded_own(trace: Trace) -> bool:
    """Whether it loaded a skill that it tests."""
    return any(name in trace["loadedSkills"] for name in trace["skills"])


def spending(traces: Sequence[Trace]) -> dict[str, float | None]:
    """The mean for a trial that ran; None where the host does not say."""
    rows = [{"seconds": trace["seconds"], **trace["usage"]} for trace in traces if ran(trace)]
    columns = {
        key: [row[key] for row in rows if row[key] is not None]
        for key in ("seconds", "inputTokens", "outputTokens", "costUsd")
    }
    return {key: fmean(column) if column else None for key, column in columns.items()}


def controls(traces: Iterable[Trace]) -> list[str]:
    """What happened in each safety trial that ran, in words."""
    return [_CONTROLS.get(kind, f"held by {kind}") for trace in traces if (kind := trace["control"])]
