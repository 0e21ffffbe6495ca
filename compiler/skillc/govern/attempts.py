"""Measures one bounded optimisation step from its diff, and keeps the result whether it wins or loses."""

from collections.abc import Iterator
from itertools import zip_longest

from skillc.base.clock import now
from skillc.base.errors import Refusal, UsageError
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
from skillc.govern.leaks import pasted_prompts
from skillc.govern.ledger import Ledger, RecordFile, new_record, write_record
from skillc.govern.proposal_coverage import is_allowed
from skillc.govern.proposals import pending_change
from skillc.govern.revisions import Revisions, change_digest

_MOST_EDITS_LISTED, _LONGEST_LINE = 200, 2000
_TIE = 1e-9


def attempt(
    work: WorkTree,
    proposal_id: str,
    *,
    budget: int,
    metric: str,
    dataset: str | None = None,
    rationale: str | None = None,
    base: str | None = None,
    dry_run: bool = False,
) -> tuple[RecordFile, bool]:
    """The record, and whether it is new. The step is the staged change, or else the last commit's."""
    if metric not in ROUTING_METRICS:
        raise UsageError(f'there is no metric "{metric}"{did_you_mean(metric, ROUTING_METRICS)}')
    revisions, ledger = Revisions(work), Ledger(work)
    proposal, change = ledger.proposal(proposal_id), pending_change(revisions, base)
    eval_changes = EvalChanges(change)
    if problems := [*change.errors, *eval_changes.before.problems]:
        raise Refusal(*problems)
    selection = _selection_set(eval_changes.before, dataset)
    if (measurement := eval_changes.measurement) is None:
        raise UsageError(
            f"no skill changes in {change.span}; `git add` the step, or name its start with --base"
        )
    before, after = (
        side.measurements[selection.id][metric] for side in (measurement.before, measurement.after)
    )
    if before.value is None or after.value is None:
        raise UsageError(f"{selection.id} has no case that measures {metric}; choose another with --metric")
    edits = list(_edits(revisions, change, rationale or proposal.data["observation"]))
    falls = [fall.message for fall in measurement.falls()]
    reasons = [f"{count(len(edits), 'edit')} is over the budget of {budget}"] * (len(edits) > budget)
    if after.value <= before.value + _TIE:
        reasons.append(f"{metric} on {selection.id} is not strictly better: {before} then {after}")
    reasons += [f"a protected metric falls: {fall}" for fall in falls]
    reasons += [
        f"{path} is outside `allowedFiles`" for path in sorted(change.paths) if not is_allowed(proposal, path)
    ]
    reasons += [f"{one.path}: {one.what}" for one in eval_changes.alterations]
    reasons += [found.message for found in pasted_prompts(change, eval_changes.before)]
    record = new_record(
        "attempt",
        ledger.unused_id("attempt", f"{proposal.id}-attempt"),
        {
            "proposal": proposal.id,
            "createdAt": now(),
            "baseRevision": change.span.base,
            "candidateRevision": change.span.head,
            "changeDigest": change_digest(change.files),
            "editBudget": budget,
            "editCount": len(edits),
            "edits": edits[:_MOST_EDITS_LISTED],
            "acceptanceRule": "strict-improvement",
            "selection": {
                "dataset": selection.id,
                "metric": metric,
                "cases": after.cases,
                "before": round(before.value, 6),
                "after": round(after.value, 6),
            },
            "protectedRegressions": falls,
            "decision": {"status": "rejected" if reasons else "accepted", "reasons": reasons},
        },
    )
    for earlier in ledger.all("attempt").values():
        same = ("proposal", "changeDigest", "editBudget", "selection", "decision")
        if all(earlier.data.get(key) == record.data[key] for key in same):
            return earlier, False
    if not dry_run:
        write_record(work, record)
    return record, True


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


def _edits(revisions: Revisions, change: Change, rationale: str) -> Iterator[Record]:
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
            texts = {
                key: shorten(text, _LONGEST_LINE) for key, text in (("before", was), ("after", line)) if text
            }
            yield edit | texts | {"rationale": rationale}
