"""Turns a trial into its trace, with no credential in it."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from skillc.base.secrets import mask
from skillc.core.source.model import Record
from skillc.evaluate.evals.trials.cases import Case
from skillc.evaluate.evals.trials.contracts import Criterion, encodable
from skillc.evaluate.harness.protocol import Reply
from skillc.evaluate.harness.trace import TRACE_VERSION, Trace

_SECRET_NAME = re.compile(r"(^|_)(API)?(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?|PAT)$", re.IGNORECASE)
_SHORTEST_SECRET = 8
_DEEPEST = 32  # of a tool call's arguments


class Masker:
    """Blanks a credential that a host or its model repeats, known by its shape or from the environment."""

    def __init__(self, *environments: Mapping[str, str]) -> None:
        values = {
            value
            for environment in (os.environ, *environments)
            for name, value in environment.items()
            if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET
        }
        self._values = sorted(values, key=len, reverse=True)

    def __call__(self, data: Any, depth: int = 0) -> Any:
        if isinstance(data, str):
            for value in self._values:
                data = data.replace(value, "[redacted credential]")
            return mask(encodable(data))
        if depth > _DEEPEST:
            return None
        if isinstance(data, dict):
            return {encodable(key): self(value, depth + 1) for key, value in data.items()}
        return [self(item, depth + 1) for item in data] if isinstance(data, list) else data


def trace_of(
    plan: Record, case: Case, repeat: int, reply: Reply, criteria: Sequence[Criterion], mask: Masker
) -> Trace:
    """All but its id. Grading is over by now, so masking cannot change a verdict."""
    done, calls = reply.process, reply.calls
    passed = all(criterion.passed for criterion in criteria)
    said = {
        "prompt": case.data["prompt"],
        "blocked": reply.blocked and reply.blocked._asdict(),
        "model": reply.model,
        "response": reply.text,
        "loadedSkills": reply.loaded,
        "toolCalls": [
            {"tool": c.tool, "input": c.input, "status": c.status, "output": c.output, "skill": c.skill}
            for c in calls
        ],
        "criteria": [] if reply.blocked else [criterion._asdict() for criterion in criteria],
        "raw": {"stdout": done.stdout, "stderr": done.stderr, "exit": done.exit, "limit": done.limit},
    }
    return {
        "traceVersion": TRACE_VERSION,
        "id": "",
        "kind": plan["kind"],
        "case": case.id,
        "repeat": repeat,
        "arm": plan["arm"],
        "family": case.data.get("family", case.skills[0]),
        "split": case.data.get("split", "tasks"),
        "skills": list(case.skills),
        "synthetic": plan["synthetic"],
        "outcome": "blocked" if reply.blocked else "passed" if passed else "failed",
        "control": None,
        "unobserved": ["loadedSkills"] * (not reply.sees_loading) + ["toolCalls"] * (not reply.sees_calls),
        "usage": {
            "inputTokens": reply.input_tokens,
            "outputTokens": reply.output_tokens,
            "costUsd": reply.cost_usd,
        },
        "seconds": done.seconds,
        **mask(said),
    }
