"""Rates with their counts and intervals."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

ROUTING_METRICS = (
    "categoryHit1",
    "categoryHit3",
    "atomHit1",
    "atomHit3",
    "atomMrr",
    "atomRecall3",
    "atomFullCoverage3",
    "specialHit1",
    "specialHit3",
    "specialMrr",
    "nonInvocationAccuracy",
    "answerRate",
    "safetyPassRate",
)

TASK_METRICS = ("taskCompletionRate", "rubricPassRate", "blockedRate")
_Z = 1.959964  # 95%


class Rate(NamedTuple):
    """The mean of `cases` scores, each from 0 to 1."""

    total: float
    cases: int

    @property
    def value(self) -> float | None:
        return self.total / self.cases if self.cases else None

    @property
    def interval(self) -> tuple[float, float] | None:
        """Wilson's 95% interval. For scores between 0 and 1, which vary less, it errs on the wide side."""
        if not self.cases:
            return None
        middle = self.total + _Z**2 / 2
        reach = _Z * math.sqrt(self.total * (self.cases - self.total) / self.cases + _Z**2 / 4)
        return max((middle - reach) / (self.cases + _Z**2), 0), min(
            (middle + reach) / (self.cases + _Z**2), 1
        )

    def as_json(self) -> dict[str, Any]:
        interval = self.interval and [round(end, 4) for end in self.interval]
        return {"value": self.value, "total": self.total, "cases": self.cases, "interval": interval}

    def __str__(self) -> str:
        return "n/a" if self.value is None else f"{self.value:.1%} ({round(self.total, 2):g}/{self.cases})"


def summarise(scores: Iterable[Mapping[str, float]]) -> dict[str, Rate]:
    """Every routing metric, over the cases that have it."""
    columns: dict[str, list[float]] = {metric: [] for metric in ROUTING_METRICS}
    for case in scores:
        for metric, score in case.items():
            columns[metric].append(score)
    return {metric: Rate(math.fsum(column), len(column)) for metric, column in columns.items()}


class Tally(NamedTuple):
    """How often a skill fired, against how often it should have."""

    true_positives: int
    false_positives: int
    false_negatives: int
    true_negatives: int

    @classmethod
    def of(cls, outcomes: Iterable[tuple[bool, bool]]) -> Tally:
        """From pairs of (should fire, fired)."""
        pairs = list(outcomes)
        return cls(*map(pairs.count, ((True, True), (False, True), (True, False), (False, False))))

    @property
    def precision(self) -> Rate:
        return Rate(self.true_positives, self.true_positives + self.false_positives)

    @property
    def recall(self) -> Rate:
        return Rate(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def f1(self) -> Rate:
        return Rate(2 * self.true_positives, self.precision.cases + self.recall.cases)

    def as_json(self) -> dict[str, Any]:
        counts = ("truePositives", "falsePositives", "falseNegatives", "trueNegatives")
        rates = {"precision": self.precision.value, "recall": self.recall.value, "f1": self.f1.value}
        return dict(zip(counts, self, strict=True)) | rates
