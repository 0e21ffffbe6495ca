"""Everything that `eval routing` and `gate` measure in a tree."""

from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.core.engine.compile import valid_library
from skillc.core.source.model import Library, Record
from skillc.core.trees.tree import Tree
from skillc.evaluate.evals.baselines import RECORD, holds_for, load_baseline, stale_entries
from skillc.evaluate.evals.datasets import Dataset, load_datasets, load_gates, unknown_ids
from skillc.evaluate.evals.gates import Failure, Measurements, is_inherited, missed_floors, regressions
from skillc.evaluate.evals.leaks import find_leaks
from skillc.evaluate.evals.metrics import Rate
from skillc.evaluate.evals.routing import Evaluation, evaluate, metrics_of
from skillc.evaluate.evals.trigger_cases import TriggerCase, tally_by_type, trigger_cases
from skillc.explore.routing.router import Router
from skillc.explore.routing.store import router_of

TRIGGER_CASES = "(trigger cases)"  # stands where a dataset's id would; no id can be spelt so


class Inputs(NamedTuple):
    library: Library
    datasets: dict[str, Dataset]
    trigger_cases: list[TriggerCase]
    leaks: list[Diagnostic]


class RoutingReport(NamedTuple):
    evaluations: dict[str, Evaluation]
    triggered: list[tuple[TriggerCase, str | None]]  # each case, with the skill that was selected

    @property
    def fired(self) -> list[tuple[TriggerCase, bool]]:
        return [(case, selected == case.skill) for case, selected in self.triggered]

    @property
    def measurements(self) -> dict[str, dict[str, Rate]]:
        tally = tally_by_type(self.fired)["all"]
        own = {"triggerPrecision": tally.precision, "triggerRecall": tally.recall, "triggerF1": tally.f1}
        return metrics_of(self.evaluations) | ({TRIGGER_CASES: own} if self.triggered else {})


class GateVerdict(NamedTuple):
    failures: list[Failure]
    measured: Measurements
    notes: list[str]
    leaks: list[Diagnostic]

    @property
    def passed(self) -> bool:
        return not self.failures


def read_inputs(work: Tree) -> Inputs:
    """Raises `Refusal` if the sources or the evaluation data have errors."""
    library = valid_library(work)
    datasets = load_datasets(work)
    if unknown := unknown_ids(library, datasets.values()):
        raise Refusal(*unknown)
    return Inputs(
        library, datasets, trigger_cases(library, with_tasks=True), find_leaks(library, datasets.values())
    )


def measure(inputs: Inputs, router: Router) -> RoutingReport:
    triggered = [(case, router.route(case.query).selected) for case in inputs.trigger_cases]
    return RoutingReport(evaluate(inputs.library, inputs.datasets.values(), router), triggered)


def check_gate(work: Tree, gates: Record) -> GateVerdict:
    """Apply the floors, and compare each protected dataset with its baseline."""
    inputs, baseline = read_inputs(work), load_baseline(work)
    datasets = inputs.datasets
    report = measure(inputs, router_of(work))
    measured = report.measurements
    before = {
        dataset_id: entry["metrics"]
        for dataset_id, entry in baseline.items()
        if dataset_id in datasets and holds_for(entry, datasets[dataset_id])
    }
    protected = [
        dataset_id
        for dataset_id, one in datasets.items()
        if one.protected and report.evaluations[dataset_id].cases
    ]
    failures = missed_floors(gates, measured) + regressions(gates, before, measured, protected)
    notes = [
        f"{dataset_id} has no baseline, so a fall in it is not caught; run `{RECORD}`"
        for dataset_id in protected
        if dataset_id not in baseline
    ]
    unprotected = regressions(gates, before, measured, datasets.keys() - protected)
    notes += [f"{fall.message} (not protected)" for fall in unprotected]
    return GateVerdict(failures + stale_entries(baseline, datasets), measured, notes, inputs.leaks)


def excusing(verdict: GateVerdict, base: Tree) -> GateVerdict:
    """A floor that a base missed already becomes a note, unless the change made it worse."""
    try:
        gates = load_gates(base)
        earlier = check_gate(base, gates).failures if gates else []
    except Refusal:
        return verdict  # a base that cannot be measured excuses nothing
    inherited = [failure for failure in verdict.failures if is_inherited(failure, earlier)]
    notes = [f"{failure.message} (and was no better at the base)" for failure in inherited]
    failures = [failure for failure in verdict.failures if failure not in inherited]
    return verdict._replace(failures=failures, notes=verdict.notes + notes)
