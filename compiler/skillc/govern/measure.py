"""Runs both libraries of a change through the router, on the base's data."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.core.queries.query import query
from skillc.core.source.loader import load
from skillc.core.source.model import Library, Record
from skillc.core.trees.tree import Tree
from skillc.evaluate.evals.datasets import GATES, Dataset
from skillc.evaluate.evals.gates import Failure, is_inherited, missed_floors, regressions, values_of
from skillc.evaluate.evals.metrics import TASK_METRICS
from skillc.evaluate.evals.routing_report import TRIGGER_CASES, Inputs, RoutingReport, measure
from skillc.evaluate.evals.trigger_cases import TriggerCase
from skillc.explore.routing.store import router_of
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.eval_config import EvalConfig, carried, is_about


class Flip(NamedTuple):
    dataset: str
    case: str
    prompt: str
    passed: bool  # now; before, it was the opposite
    before: str | None  # the skill that was selected
    after: str | None


class Measurement:
    """Nothing is routed until an answer depends on it. A deleted skill's cases count on neither side."""

    def __init__(self, change: Change, base: EvalConfig, triggers: list[TriggerCase]) -> None:
        self.change, self.datasets, self.triggers = change, base.datasets, triggers
        self.gates = base.gates or {}

    @cached_property
    def before(self) -> RoutingReport:
        return self._on(self.change.before, {})

    @cached_property
    def after(self) -> RoutingReport:
        return self._on(self.change.after, self.change.renamed) if self.change.may_reroute else self.before

    def _on(self, library: Library, renamed: Mapping[str, str]) -> RoutingReport:
        removed, datasets = self.change.removed, {}
        for dataset_id, dataset in self.datasets.items():
            kept = [carried(one, renamed, removed) for one in dataset.examples if not is_about(one, removed)]
            datasets[dataset_id] = dataset._replace(examples=kept)
        cases = [
            c._replace(skill=renamed.get(c.skill, c.skill)) for c in self.triggers if c.skill not in removed
        ]
        return routed(library.tree, "", datasets, cases) if datasets or cases else RoutingReport({}, [])

    def falls(self) -> list[Failure]:
        protected = [dataset_id for dataset_id, one in self.datasets.items() if one.protected]
        if not protected or not self.change.may_reroute:
            return []
        return regressions(
            self.gates, values_of(self.before.measurements), self.after.measurements, protected
        )

    def failures(self) -> list[Diagnostic]:
        # Floors on task runs need an agent, and are for `gate --release`.
        minimum = self.gates.get("minimum", {})
        floors = {m: floor for m, floor in minimum.items() if m not in TASK_METRICS}
        found = []
        if floors and self.change.may_reroute:
            was, now = (
                missed_floors({"minimum": floors}, side.measurements) for side in (self.before, self.after)
            )
            found = [failure for failure in now if not is_inherited(failure, was)]
        found += self.falls()
        paths = {dataset_id: one.path for dataset_id, one in self.datasets.items()}
        return [rules.GATE_MISSED.at(paths.get(failure.dataset, GATES), failure.message) for failure in found]

    def flips(self) -> Iterator[Flip]:
        if not self.change.may_reroute:
            return
        for dataset_id, evaluation in self.after.evaluations.items():
            earlier = {case.id: case for case in self.before.evaluations[dataset_id].cases}
            for now in evaluation.cases:
                if (was := earlier[now.id]).passed != now.passed:
                    yield Flip(dataset_id, now.id, now.prompt, now.passed, was.selected, now.selected)
        for (old, chose), (new, chooses) in zip(self.before.triggered, self.after.triggered, strict=True):
            if (chose == old.skill) != (fired := chooses == new.skill):
                place = f"{new.skill} {new.number + 1}"
                yield Flip(TRIGGER_CASES, place, new.query, fired == new.should_trigger, chose, chooses)

    def records(self) -> list[Record]:
        before, after = (values_of(report.measurements) for report in (self.before, self.after))
        return [
            {
                "dataset": dataset_id,
                "split": one.dataset.split,
                "protected": one.dataset.protected,
                "examples": len(one.cases),
                "before": {metric: round(value, 4) for metric, value in before[dataset_id].items()},
                "metrics": {metric: round(value, 4) for metric, value in after[dataset_id].items()},
            }
            for dataset_id, one in self.after.evaluations.items()
            if one.cases
        ]


@query
def routed(tree: Tree, _: str, datasets: dict[str, Dataset], cases: list[TriggerCase]) -> RoutingReport:
    return measure(Inputs(load(tree), datasets, cases, []), router_of(tree))
