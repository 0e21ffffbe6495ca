"""Holds measurements to floors and to earlier measurements. Each metric is judged alone."""

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from skillc.core.source.model import Record
from skillc.evaluate.evals.metrics import TASK_METRICS, Rate

Measurements = Mapping[str, Mapping[str, Rate]]  # dataset id, then metric

_ROUNDING = 1e-6  # baselines keep six decimal places


class Failure(NamedTuple):
    kind: str  # floor, unmeasured, regression or stale-baseline
    dataset: str  # empty if it is about all of them
    metric: str
    value: float | None
    limit: float | None  # the floor, or the earlier value
    message: str


def missed_floors(gates: Record, measured: Measurements) -> list[Failure]:
    """A floor applies to each dataset with cases for it, and fails if there is no such dataset."""
    failures = []
    for metric, floor in gates.get("minimum", {}).items():
        rates = {dataset_id: found[metric] for dataset_id, found in measured.items() if metric in found}
        if not any(rate.cases for rate in rates.values()):
            message = f"{metric} has a floor of {floor:.1%}, and no dataset measures it"
            if metric in TASK_METRICS:
                message += "; only `gate --release` measures tasks, so set their limits under `release`"
            failures.append(Failure("unmeasured", "", metric, None, floor, message))
        for dataset_id, rate in rates.items():
            if rate.value is not None and rate.value < floor - _ROUNDING:
                message = f"{dataset_id}: {metric} is {rate}, below the floor of {floor:.1%}"
                failures.append(Failure("floor", dataset_id, metric, rate.value, floor, message))
    return failures


def is_inherited(failure: Failure, earlier: Iterable[Failure]) -> bool:
    """Whether a base missed the same floor, and by no less."""
    return failure.kind in ("floor", "unmeasured") and any(
        was[:3] == failure[:3] and (failure.value or 0) >= (was.value or 0) - _ROUNDING for was in earlier
    )


def regressions(
    gates: Record,
    before: Mapping[str, Mapping[str, float]],
    measured: Measurements,
    protected: Collection[str],
) -> list[Failure]:
    """Each metric of a protected dataset that fell by more than `maximumProtectedRegression`."""
    allowed, failures = gates.get("maximumProtectedRegression", 0), []
    for dataset_id in (dataset_id for dataset_id in measured if dataset_id in protected):
        for metric, was in before.get(dataset_id, {}).items():
            rate = measured[dataset_id].get(metric, Rate(0, 0))
            if rate.value is not None and rate.value < was - allowed - _ROUNDING:
                message = f"{dataset_id}: {metric} fell from {was:.1%} to {rate}"
                failures.append(Failure("regression", dataset_id, metric, rate.value, was, message))
    return failures


def values_of(measured: Measurements) -> dict[str, dict[str, float]]:
    """Measurements as the `before` of a later comparison."""
    return {
        dataset_id: {metric: rate.value for metric, rate in rates.items() if rate.value is not None}
        for dataset_id, rates in measured.items()
    }
