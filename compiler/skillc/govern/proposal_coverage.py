"""Holds what proposals say against the change itself, and works out what their approvals grant."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import reduce
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG, is_within
from skillc.base.text import did_you_mean
from skillc.core.emit.manifest_edits import with_version
from skillc.core.source.model import Record
from skillc.core.source.plugins import stated_versions
from skillc.core.trees.tree import FILE
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.eval_config import EvalConfig
from skillc.govern.ledger import Ledger, RecordFile, proposal_digest
from skillc.govern.locate import describes
from skillc.govern.policy import Policy, authorship_of, signer_problems
from skillc.govern.revisions import RevisionRange


class Coverage(NamedTuple):
    """A proposal or rollback that answers for some of a change's files."""

    record: RecordFile
    paths: frozenset[str]
    granted: frozenset[str]  # types of approval
    is_current: bool = (
        False  # whether it is a proposal that still describes the change, and so can be approved
    )

    @property
    def is_rollback(self) -> bool:
        return "action" in self.record.data


def is_allowed(proposal: RecordFile, path: str) -> bool:
    patterns = proposal.data["allowedFiles"]
    return path in patterns or any(
        is_within(path, p.rstrip("/") or p) or fnmatchcase(path, p) for p in patterns if p
    )


def new_approvals(proposal: RecordFile, earlier: Ledger) -> Iterator[tuple[int, Record]]:
    """An approval that the base already has was spent on the change that brought it."""
    was = earlier.all("proposal").get(proposal.id)
    spent = was.data.get("approvals", ()) if was else ()
    return ((n, one) for n, one in enumerate(proposal.data.get("approvals", ())) if one not in spent)


def approval_problems(
    ledger: Ledger, policy: Policy, proposal: RecordFile, number: int, span: RevisionRange
) -> list[Diagnostic]:
    approval = proposal.data["approvals"][number]
    problems = signer_problems(
        policy, approval, approval["approvedBy"], authorship_of(policy, proposal.data, span)
    )
    if approval.get("proposalDigest") != proposal_digest(proposal):
        problems.append(
            (rules.OTHER_DIGEST, f"this {approval['type']} approval was not given for this proposal")
        )
    return [ledger.problem(rule, proposal, ("approvals", number), message) for rule, message in problems]


def coverage_of(
    change: Change, ledger: Ledger, policy: Policy, proposal: RecordFile
) -> tuple[Coverage, list[Diagnostic]]:
    listed, problems, granted = frozenset(proposal.data["changedFiles"]), [], set()

    def stale(key: str, message: str) -> None:
        problems.append(ledger.problem(rules.PROPOSAL_STALE, proposal, (key,), message))

    for path in sorted(listed - change.paths):
        stale("changedFiles", f"{path} is listed, and is not in the diff of {change.span}")
    if not problems and not describes(proposal, change.span):
        stale("changeDigest", f"the change in {change.span} is not the one that this was drafted for")
    is_void = bool(problems)
    for number, approval in new_approvals(proposal, Ledger(change.span.before)):
        wrong = approval_problems(ledger, policy, proposal, number, change.span)
        problems += wrong
        if not wrong and not is_void:
            granted.add(approval["type"])
    allowed = set(proposal.data["allowedFiles"])
    for path in sorted((listed & change.paths) - allowed):
        if not is_allowed(proposal, path):
            problems.append(rules.FILE_NOT_ALLOWED.at(path, f"{proposal.id} does not allow this file"))
    return Coverage(proposal, listed, frozenset(granted), not is_void), problems


def uncovered_changes(change: Change, claims: list[Coverage]) -> Iterator[Diagnostic]:
    """Once a change has a proposal, no file may come along unmentioned, other than for a new version."""
    proposals = [claim.record for claim in claims if not claim.is_rollback]
    names = ", ".join(proposal.id for proposal in proposals)
    for path in sorted(change.paths.difference(*(claim.paths for claim in claims))) if proposals else ():
        if _only_bumps(change, path):
            continue
        yield rules.PROPOSAL_STALE.at(path, f"this is in the diff, and not in the `changedFiles` of {names}")
        if not any(is_allowed(proposal, path) for proposal in proposals):
            yield rules.FILE_NOT_ALLOWED.at(path, f"{names} does not allow this file")


def _only_bumps(change: Change, path: str) -> bool:
    """Whether a file differs in nothing but the versions of the library and its plugins."""
    if path == CONFIG:
        was, now = change.before.settings.data, change.after.settings.data
        return was != now and was | {"version": ""} == now | {"version": ""}
    plugins = change.after.plugins.values()
    places = [place for plugin in plugins for place, _ in stated_versions(plugin) if place.path == path]
    trees = change.span.before, change.span.after
    if not places or any(tree.kind(path) != FILE for tree in trees):
        return False
    try:
        old, new = (
            reduce(lambda text, at: with_version(text, at, "0"), places, tree.read(path)) for tree in trees
        )
    except ValueError, IndexError:
        return False
    return old == new


def citation_problems(
    change: Change, base: EvalConfig, ledger: Ledger, proposal: RecordFile
) -> Iterator[Diagnostic]:
    for number, record_id in enumerate(proposal.data.get("knowledgePatterns", ())):
        if record_id not in change.after.patterns:
            message = f'there is no pattern "{record_id}"{did_you_mean(record_id, change.after.patterns)}'
            yield ledger.problem(rules.UNKNOWN_CITATION, proposal, ("knowledgePatterns", number), message)
    for number, record_id in enumerate(proposal.data.get("generationDatasets", ())):
        keys = ("generationDatasets", number)
        if record_id in base.held_out:
            yield ledger.problem(rules.HELD_OUT_USED, proposal, keys, f"{record_id} is held out at the base")
        elif record_id not in base.datasets and record_id not in EvalConfig(change.span.after).datasets:
            message = f'there is no dataset "{record_id}"{did_you_mean(record_id, base.datasets)}'
            yield ledger.problem(rules.UNKNOWN_CITATION, proposal, keys, message)
    for attempt in ledger.all("attempt").values():
        record_id = attempt.data.get("selection", {}).get("dataset")
        if attempt.data["proposal"] == proposal.id and record_id in base.held_out:
            yield ledger.problem(
                rules.HELD_OUT_USED, attempt, ("selection",), f"{record_id} is held out at the base"
            )
