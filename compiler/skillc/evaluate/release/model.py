"""Checks, and how they add up to layers."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from skillc.core.source.model import Record
from skillc.evaluate.evals.metrics import Rate
from skillc.evaluate.harness.runs import Run

LAYERS = ("structure", "routing", "behaviour", "scripts", "safety", "packaging")

# From worst to best.
FAILED, ALTERED, STALE, MISSING, PASSED, NOT_APPLICABLE = STATUSES = (
    "failed",
    "altered",
    "stale",
    "missing",
    "passed",
    "not-applicable",
)
GOOD = (PASSED, NOT_APPLICABLE)


class Check(NamedTuple):
    name: str
    status: str
    detail: str
    runs: tuple[Run, ...] = ()  # what it rests on

    @property
    def synthetic(self) -> bool:
        return any(run.plan["synthetic"] for run in self.runs)

    def as_json(self) -> Record:
        said = {"name": self.name, "status": self.status, "detail": self.detail}
        return said | {"synthetic": self.synthetic, "runs": [run.id for run in self.runs]}


def verdict(name: str, problems: Sequence[str], otherwise: str, *runs: Run) -> Check:
    more = f"; and {len(problems) - 5:,} more" * (len(problems) > 5)
    return Check(name, FAILED if problems else PASSED, "; ".join(problems[:5]) + more or otherwise, runs)


def at_least(name: str, rate: Rate, floor: float, *runs: Run) -> Check:
    """An empty set meets no floor."""
    met = rate.value is not None and rate.value >= floor
    return Check(name, PASSED if met else FAILED, f"{rate}; the floor is {floor:.0%}", runs)


def worst(checks: Iterable[Check]) -> str:
    return min((check.status for check in checks), key=STATUSES.index, default=MISSING)
