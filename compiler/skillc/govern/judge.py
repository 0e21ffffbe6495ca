"""Judges one change. Policy, splits and held-out data all come from its base."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.diagnostics import Diagnostic, Rule, errors
from skillc.base.paths import BUILD, CONFIG, EVALS, KNOWLEDGE, PACKS, SOURCE, is_public, is_within
from skillc.core.engine.report import CHANGED, EXTRA, MISSING, MODE_CHANGED, STALE
from skillc.core.source.model import Record
from skillc.govern import rules
from skillc.govern.attempts import rejection_of
from skillc.govern.change import Change
from skillc.govern.eval_changes import EvalChanges
from skillc.govern.leaks import pasted_prompts
from skillc.govern.ledger import CANARY, PROMOTED, Ledger, RecordFile, is_record
from skillc.govern.policy import Policy
from skillc.govern.proposal_coverage import Coverage, citation_problems, coverage_of, uncovered_changes
from skillc.govern.required_approvals import RequiredApproval, dependents, required_approvals
from skillc.govern.revisions import Revisions

if TYPE_CHECKING:
    from skillc.govern.measure import Measurement

_DRIFT = {
    MISSING: "the sources compile to this file, and it is missing",
    CHANGED: "this is not what the sources compile to",
    MODE_CHANGED: "its mode is not its source's",
    STALE: "nothing generates this any more",
    EXTRA: "this has no source",
}


class ChangeVerdict(NamedTuple):
    diagnostics: list[Diagnostic]
    claims: list[Coverage]
    required_approvals: list[RequiredApproval]
    measurement: Measurement | None

    def without(self, rule: Rule) -> ChangeVerdict:
        return self._replace(diagnostics=[found for found in self.diagnostics if found.code != rule.code])

    def answered_by(self, approvals: Iterable[RequiredApproval]) -> Iterator[Diagnostic]:
        return (_with_next_step(required, self.claims) for required in approvals)

    def evaluation(self) -> Record:
        """What a record keeps of it."""
        failures = [f"{found.code}: {found.message}" for found in errors(self.diagnostics)]
        routing = self.measurement.records() if self.measurement else []
        return {"passed": not failures, "failures": failures, "routing": routing}


def judge(
    change: Change,
    ledger: Ledger,
    policy: Policy,
    proposals: Iterable[RecordFile],
    rollbacks: Iterable[Coverage] = (),
) -> ChangeVerdict:
    eval_changes, claims = EvalChanges(change), list(rollbacks)
    found = [*change.errors, *_drift(change)]
    for proposal in proposals:
        claim, problems = coverage_of(change, ledger, policy, proposal)
        claims.append(claim)
        found += [*problems, *citation_problems(change, eval_changes.before, ledger, proposal)]
    found += uncovered_changes(change, claims)
    asked = required_approvals(change, eval_changes)
    if change.starts_library:
        if asked:
            first = asked[0].diagnostic.message
            more = f" (and {len(asked) - 1:,} more)" if len(asked) > 1 else ""
            message = (
                f"this change adopts skillc, so nobody has to approve what it starts with: {first}{more}"
            )
            found.append(
                rules.UNGOVERNED_START.at(CONFIG if change.span.after.kind(CONFIG) else SOURCE, message)
            )
        return ChangeVerdict(sorted(set(found)), claims, [], None)
    if broken := errors(change.before.diagnostics):
        found.append(rules.BASE_BROKEN.at(broken[0].path, f"at the base, {broken[0].message}"))
    found += (_with_next_step(required, claims) for required in asked if not _is_granted(required, claims))
    found += dependents(change, eval_changes, ledger)
    measurement = eval_changes.measurement
    undone = [claim.paths for claim in claims if claim.is_rollback]
    # Going back to an earlier state loses what the change gained, and must stay possible.
    if not undone or change.paths.difference(*undone):
        if policy.require_proposal and (change.touches_skills or eval_changes.alterations):
            if len(claims) == len(undone):
                found.append(rules.PROPOSAL_NEEDED.at(CONFIG, f"no proposal covers {change.span}"))
            found += _unapproved(ledger, claims) if policy.is_team else ()
        if change.touches_skills:
            if rejected := rejection_of(ledger, change):
                fix = "Undo the edit, or change it and run `skillc proposal attempt` again."
                found.append(
                    rules.DECISION.at(rejected.path, "this attempt rejected the same change", fix=fix)
                )
            found += (
                rules.SELF_GRADING.at(one.path, f"{one.what}, and skills change too")
                for one in eval_changes.alterations
                if not one.only_adds and eval_changes.alters_skills
            )
            found += pasted_prompts(change, eval_changes.before)
            found += measurement.failures() if measurement else ()
    return ChangeVerdict(sorted({*found, *eval_changes.problems()}), claims, asked, measurement)


def _unapproved(ledger: Ledger, claims: list[Coverage]) -> Iterator[Diagnostic]:
    """A promotion is a second person's word too."""
    for proposal in (claim.record for claim in claims if not claim.granted):
        if ledger.state(proposal.id) not in (CANARY, PROMOTED):
            fix = f"Have another maintainer run `skillc proposal approve {proposal.id}`."
            yield rules.APPROVAL_NEEDED.at(proposal.path, f"nobody has approved {proposal.id}", fix=fix)


def _with_next_step(required: RequiredApproval, claims: list[Coverage]) -> Diagnostic:
    """Where a proposal covers it already, only the approval is missing."""
    for claim in claims:
        if claim.is_current and claim.paths.issuperset(required.causes):
            fix = f"Have a maintainer run `skillc proposal approve {claim.record.id}`, and commit the result."
            return required.diagnostic._replace(fix=fix)
    return required.diagnostic


def _is_granted(required: RequiredApproval, claims: list[Coverage]) -> bool:
    """By every claim that has a hand in it, so that nothing rides on another's approval."""
    involved = [claim for claim in claims if not claim.paths.isdisjoint(required.causes)] or claims
    uncovered = set(required.causes).difference(*(claim.paths for claim in claims))
    return bool(involved) and not uncovered and all(required.approval in claim.granted for claim in involved)


def _drift(change: Change) -> Iterator[Diagnostic]:
    for one in change.report.changes:
        yield rules.NOT_COMPILED.at(one.path, _DRIFT[one.status])


def work_tree_drift(revisions: Revisions, change: Change) -> Iterator[Diagnostic]:
    """Against HEAD, or against the index for a change that is only staged. Unrelated files do not count."""
    inputs = (
        [*filter(None, change.after.settings.sources), *filter(None, change.after.found.skills)]
        if change.after.settings.in_place
        else [SOURCE]
    )
    inputs += [PACKS, EVALS, KNOWLEDGE, CONFIG]
    watched = [*inputs, *(change.plan.roots if change.plan else ()), BUILD]
    for path, status in revisions.uncommitted.items():
        is_input = any(is_within(path, place) for place in inputs)
        if (change.span.head is None and status[1] == " ") or not is_public(path):
            continue
        if is_record(path):
            yield rules.RECORD_UNCOMMITTED.at(
                path, f"this is not {'committed' if change.span.head else 'staged'}"
            )
        elif (
            is_input or path in change.paths or (status != "??" and any(is_within(path, w) for w in watched))
        ):
            what = "is untracked" if status == "??" else "has edits that are not part of the checked change"
            yield rules.WORK_TREE_DRIFT.at(path, f"this {what}")
