"""The committed record of what the router scored, and selected, on each dataset."""

from collections.abc import Mapping
from typing import NamedTuple

from skillc import __version__
from skillc.base.paths import EVALS
from skillc.core.engine.transaction import write_source
from skillc.core.source.model import Record
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.datasets import Dataset, load_gates, read_optional
from skillc.evaluate.evals.gates import Failure, values_of
from skillc.evaluate.evals.routing import Case, Evaluation, metrics_of

BASELINE = f"{EVALS}/baselines/routing.yaml"
RECORD = "skillc eval routing --record"


class Move(NamedTuple):
    dataset: str
    case: Case
    was: str | None  # the skill that was selected before


def load_baseline(tree: Tree) -> dict[str, Record]:
    """Each dataset's entry (`sourceDigest`, `metrics`, `selected`) by id; empty if there is no file."""
    data = read_optional(tree, BASELINE, "baseline")
    return {entry["id"]: entry for entry in data["datasets"]} if data else {}


def gates_in_force(tree: Tree) -> Record | None:
    """`evals/gates.yaml`. Without one, a recorded baseline is a gate by itself."""
    gates = load_gates(tree)
    return {} if gates is None and load_baseline(tree) else gates


def holds_for(entry: Record, dataset: Dataset) -> bool:
    return entry["sourceDigest"] in (dataset.digest, dataset.file_digest)


def stale_entries(baseline: Mapping[str, Record], datasets: Mapping[str, Dataset]) -> list[Failure]:
    """A dataset that was edited or removed would otherwise escape its baseline."""
    failures = []
    for dataset_id, entry in baseline.items():
        if dataset_id not in datasets or not holds_for(entry, datasets[dataset_id]):
            what = "has changed" if dataset_id in datasets else "is gone"
            message = f"{dataset_id}: the dataset {what} since its baseline; if that is meant, run `{RECORD}`"
            failures.append(Failure("stale-baseline", dataset_id, "", None, None, message))
    return failures


def entries_for(evaluations: Mapping[str, Evaluation]) -> dict[str, Record]:
    values = values_of(metrics_of(evaluations))
    return {
        dataset_id: {
            "id": dataset_id,
            "sourceDigest": evaluation.dataset.digest,
            "metrics": {metric: round(value, 6) for metric, value in values[dataset_id].items()},
            "selected": {case.id: case.selected for case in evaluation.cases},
        }
        for dataset_id, evaluation in evaluations.items()
        if evaluation.cases
    }


def record(work: WorkTree, entries: Mapping[str, Record]) -> None:
    """The file has no date, so recording the same results again changes nothing."""
    from skillc.core.formats.yaml import dump_yaml

    data = {
        "schemaVersion": 1,
        "harness": {"name": "skillc-router", "version": __version__},
        "datasets": [entries[dataset_id] for dataset_id in sorted(entries)],
    }
    write_source(work, BASELINE, f"# Written by `{RECORD}`.\n{dump_yaml(data)}", "eval routing --record")


def moves(before: Mapping[str, Record], evaluations: Mapping[str, Evaluation]) -> list[Move]:
    """The requests that now go somewhere else. A case that is new has not moved."""
    return [
        Move(dataset_id, case, was[case.id])
        for dataset_id, evaluation in evaluations.items()
        if (was := before.get(dataset_id, {}).get("selected"))
        for case in evaluation.cases
        if was.get(case.id, case.selected) != case.selected
    ]
