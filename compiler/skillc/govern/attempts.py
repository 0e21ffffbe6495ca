"""The record of one bounded step, which is kept whether the step wins or loses."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import zip_longest

from skillc.base.clock import now
from skillc.base.errors import Refusal, UsageError
from skillc.base.secrets import mask
from skillc.base.text import count, did_you_mean, shorten
from skillc.core.git.history import changed_lines
from skillc.core.source.model import Record
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.datasets import Dataset
from skillc.evaluate.evals.metrics import ROUTING_METRICS
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.eval_changes import EvalChanges
from skillc.govern.eval_config import EvalConfig
from skillc.govern.ledger import Ledger, RecordFile, new_record, write_record
from skillc.govern.revisions import Revisions, change_digest

_MOST_EDITS_LISTED, _LONGEST_LINE = 200, 2000
_LINE = 1100  # characters; room for the longest description, but not for a page on one line
_TIE = 1e-9


class Step:
    """A change, and the most lines that it may add, delete or replace."""

    def __init__(self, revisions: Revisions, change: Change, budget: int) -> None:
        self.revisions, self.change, self.budget = revisions, change, budget

    @cached_property
    def edits(self) -> list[Record]:
        return list(_edits(self.revisions, self.change))

    @property
    def size(self) -> int:
        growth = (len(edit.get("after", "")) - len(edit.get("before", "")) for edit in self.edits)
        return sum(1 + max(characters, 0) // _LINE for characters in growth)

    def over_budget(self) -> list[str]:
        message = f"an edit of {count(self.size, 'line')} is over the budget of {self.budget}"
        return [message] if self.size > self.budget else []


def record_attempt(
    work: WorkTree,
    proposal_id: str,
    step: Step,
    rationale: str,
    reasons: Sequence[str],
    measured: Record,
    dry_run: bool = False,
) -> tuple[RecordFile, bool]:
    """The record, and whether it is new. `reasons` are those to reject the step."""
    ledger, span = Ledger(work), step.change.span
    # A step may be rejected for the very secret that it holds.
    edits = [
        {
            key: shorten(mask(text), _LONGEST_LINE)
            for key, text in (edit | {"rationale": rationale}).items()
            if text
        }
        for edit in step.edits[:_MOST_EDITS_LISTED]
    ]
    record = new_record(
        "attempt",
        ledger.unused_id("attempt", f"{proposal_id}-attempt"),
        {
            "proposal": proposal_id,
            "createdAt": now(),
            "baseRevision": span.base,
            "candidateRevision": span.head,
            "changeDigest": change_digest(step.change.files),
            "editBudget": step.budget,
            "editCount": step.size,
            "edits": edits,
            "acceptanceRule": "strict-improvement",
            **measured,
            "decision": {
                "status": "rejected" if reasons else "accepted",
                "reasons": list(map(mask, reasons)),
            },
        },
    )
    for earlier in ledger.all("attempt").values():
        same = ("proposal", "changeDigest", "editBudget", "measure", "selection", "decision")
        if all(earlier.data.get(key) == record.data.get(key) for key in same):
            return earlier, False
    if not dry_run:
        write_record(work, record)
    return record, True


def rejection_of(ledger: Ledger, change: Change) -> RecordFile | None:
    """An attempt that rejected this very change, under any proposal, unless another accepted it."""
    digest = change_digest(change.files)
    same = [one for one in ledger.all("attempt").values() if one.data.get("changeDigest") == digest]
    return same[-1] if {one.data["decision"]["status"] for one in same} == {"rejected"} else None


def on_dataset(change: Change, dataset: str | None, metric: str) -> tuple[list[str], Record]:
    """Selects on one metric of a whole dataset. Returns the reasons to reject, and what was measured."""
    if metric not in ROUTING_METRICS:
        raise UsageError(f'there is no metric "{metric}"{did_you_mean(metric, ROUTING_METRICS)}')
    eval_changes = EvalChanges(change)
    selection, measurement = _selection_set(eval_changes.before, dataset), eval_changes.measurement
    assert measurement
    before, after = (
        side.measurements[selection.id][metric] for side in (measurement.before, measurement.after)
    )
    if before.value is None or after.value is None:
        raise UsageError(f"{selection.id} has no case that measures {metric}; choose another with --metric")
    falls = [fall.message for fall in measurement.falls()]
    reasons = [f"a protected metric falls: {fall}" for fall in falls]
    if after.value <= before.value + _TIE:
        reasons.insert(0, f"{metric} on {selection.id} is not strictly better: {before} then {after}")
    values = {"before": round(before.value, 6), "after": round(after.value, 6)}
    return reasons, {
        "selection": {"dataset": selection.id, "metric": metric, "cases": after.cases, **values},
        "protectedRegressions": falls,
    }


def _selection_set(base: EvalConfig, dataset_id: str | None) -> Dataset:
    if dataset_id is None:
        choices = [one.id for one in base.datasets.values() if one.split == "dev"]
        if len(choices) != 1:
            raise UsageError(
                f"the base has {count(len(choices), 'dev set')}; name the selection set with --dataset"
            )
        dataset_id = choices[0]
    if dataset_id not in base.datasets:
        raise UsageError(f'the base has no dataset "{dataset_id}"{did_you_mean(dataset_id, base.datasets)}')
    if (dataset := base.datasets[dataset_id]).held_out:
        message = f"{dataset_id} is held out, and cannot select a step"
        raise Refusal(rules.HELD_OUT_USED.at(dataset.path, message, fix="Select on a dev or train set."))
    return dataset


def _edits(revisions: Revisions, change: Change) -> Iterator[Record]:
    """One for each line that is not blank, so that a whole rewrite cannot pass as one edit."""
    for path, old, new in change.files:
        lines = [
            pair
            for hunk in changed_lines(revisions.git, old, new)
            for pair in zip_longest(*([line for line in side if line.strip()] for side in hunk))
        ]
        if not lines:  # a binary file, a mode or white space
            yield {"operation": "replace" if old and new else "add" if new else "delete", "path": path}
        for was, line in lines:
            edit = {"operation": "replace" if was and line else "add" if line else "delete", "path": path}
            yield edit | {key: text for key, text in (("before", was), ("after", line)) if text}
