"""`proposal check`: every violation in a range of commits."""

import posixpath
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.paths import join
from skillc.core.git.history import tree_replacing
from skillc.core.trees.tree import Tree
from skillc.govern import rules
from skillc.govern.audit import Audit, rewritten, unreadable
from skillc.govern.change import Change
from skillc.govern.eval_changes import EvalChanges
from skillc.govern.judge import ChangeVerdict, judge, work_tree_drift
from skillc.govern.ledger import REJECTED, ROLLED_BACK, Ledger, RecordFile, is_historical
from skillc.govern.locate import describes, find_landed
from skillc.govern.policy import Policy, policy_in
from skillc.govern.proposal_coverage import approval_problems, new_approvals, uncovered_changes
from skillc.govern.required_approvals import needed
from skillc.govern.revisions import RevisionRange, Revisions


class CheckReport(NamedTuple):
    change: Change
    policy: Policy
    verdict: ChangeVerdict
    proposals: list[RecordFile]  # those that the range adds or edits
    diagnostics: list[Diagnostic]

    @property
    def ok(self) -> bool:
        return not errors(self.diagnostics)


def check_branch(revisions: Revisions, span: RevisionRange) -> CheckReport:
    """The last commit, or the index. On a branch, what came before it must not be hidden by it."""
    report, start = check(revisions, span), revisions.branch_start
    if start is None or start == span.base:
        return report
    whole = check(revisions, revisions.between(start, span.head, span.after))
    is_merge = bool(span.head and len(revisions.git.parents(span.head)) > 1)
    if whole.ok and (whole.proposals or is_merge):
        # The branch's proposals describe all of it, and a merge brings work that was judged elsewhere.
        return report._replace(proposals=whole.proposals, diagnostics=whole.diagnostics)
    binding = (rules.PROPOSAL_STALE.code, rules.FILE_NOT_ALLOWED.code)
    earlier = [
        found._replace(message=f"{found.message} (on this branch, since {start[:12]})")
        for found in errors(whole.diagnostics)
        if found.code not in binding and found not in report.diagnostics
    ]
    return report._replace(diagnostics=sorted([*report.diagnostics, *earlier]))


def check_since(revisions: Revisions, span: RevisionRange) -> CheckReport:
    """A branch as a whole. Harmless commits need not be in its proposal."""
    whole = check(revisions, span)
    if whole.ok or not (excused := _without_harmless_files(revisions, whole)).ok:
        return whole
    return excused if _check_in_runs(revisions, span, whole).ok else whole


def check_landed(revisions: Revisions, span: RevisionRange) -> CheckReport:
    """One push can bring several changes. It passes as a whole, or as runs of commits that each pass."""
    whole = check(revisions, span)
    # A squash puts a branch's harmless commits in one with its proposal.
    excused = whole if whole.ok else _without_harmless_files(revisions, whole)
    return excused if excused.ok else _check_in_runs(revisions, span, whole)


def _without_harmless_files(revisions: Revisions, report: CheckReport) -> CheckReport:
    """Lets files be outside every proposal if, as a change that follows the others, they would need none."""
    change, span = report.change, report.change.span
    excused = set(uncovered_changes(change, report.verdict.claims))
    if not span.head or not excused.issuperset(errors(report.diagnostics)):
        return report
    paths = {one.path for one in excused}
    undone = {
        posixpath.normpath(join(revisions.prefix, file.path)): file.old
        for file in change.files
        if file.path in paths
    }
    without = revisions.tree(tree_replacing(revisions.checkout.top, span.head, undone))
    rest = Change(span._replace(before=without))
    is_governed = report.policy.require_proposal and (rest.touches_skills or EvalChanges(rest).alterations)
    if is_governed or rest.starts_library or needed(rest):
        return report
    return report._replace(diagnostics=[one for one in report.diagnostics if one not in excused])


def _check_in_runs(revisions: Revisions, span: RevisionRange, whole: CheckReport) -> CheckReport:
    if not (span.base and span.head):
        return whole
    start, proposals = span.base, []
    for commit in revisions.git.commits_since(span.base, span.head):
        part = check(revisions, revisions.between(start, commit), is_past=commit != span.head)
        if part.ok:
            start = commit
            proposals += part.proposals
    return (
        whole._replace(proposals=proposals, diagnostics=part.diagnostics)
        if start == span.head != span.base
        else whole
    )


def check(revisions: Revisions, span: RevisionRange, *, is_past: bool = False) -> CheckReport:
    """Records come from the working tree, so that one can be tried before it is committed."""
    change, policy = Change(span), policy_in(span.before)
    old, new = Ledger(span.before), Ledger(span.after if is_past else revisions.work)
    audit = Audit(revisions, change, old, new, policy)
    found = [
        *unreadable(old, new),
        *rewritten(old, new),
        *rewritten(old, Ledger(span.after)),
        *audit.diagnostics,
    ]
    undone = {path for claim in audit.rollbacks for path in claim.paths}
    brought, covering = [], []
    for proposal in new.all("proposal").values():
        was = old.all("proposal").get(proposal.id)
        if was and was.data == proposal.data:
            continue
        if is_historical(proposal):
            if span.base and proposal.data.get("baseRevision") == span.base:
                found.append(rules.PROPOSAL_STALE.at(proposal.path, "this has no `changeDigest` to bind it"))
            continue
        brought.append(proposal)
        for number, _ in new_approvals(proposal, old):
            found += approval_problems(new, policy, proposal, number, span)
        if describes(proposal, span):
            covering.append(proposal)
        elif is_evidence(new, proposal):
            continue
        elif (change.paths - undone).isdisjoint(proposal.data["changedFiles"]) and (
            earlier := find_landed(revisions, proposal, span.base)
        ):
            # It was committed after its change, which is judged now.
            its_policy = policy_for(earlier, span.before)
            found += judge_proposal(Change(earlier), new, its_policy, proposal).diagnostics
        else:
            covering.append(proposal)
    standing = {
        path for one in covering if new.state(one.id) != REJECTED for path in one.data["changedFiles"]
    }
    for proposal in new.all("proposal").values():
        is_rejected = new.state(proposal.id) == REJECTED and not is_historical(proposal)
        if (
            is_rejected
            and describes(proposal, span)
            and not standing.issuperset(proposal.data["changedFiles"])
        ):
            found.append(rules.DECISION.at(proposal.path, f"this was rejected, and its change is in {span}"))
    verdict = judge(change, new, policy, covering, audit.rollbacks)
    found += verdict.diagnostics
    found += () if is_past else work_tree_drift(revisions, change)
    return CheckReport(change, policy, verdict, brought, sorted(set(found)))


def is_evidence(ledger: Ledger, proposal: RecordFile) -> bool:
    """A proposal whose change was given up stays, to show what was tried."""
    return ledger.state(proposal.id) in (REJECTED, ROLLED_BACK) or any(
        attempt.data["proposal"] == proposal.id
        and attempt.data.get("changeDigest") == proposal.data["changeDigest"]
        and attempt.data["decision"]["status"] == "rejected"
        for attempt in ledger.all("attempt").values()
    )


def policy_for(span: RevisionRange, latest: Tree) -> Policy:
    """The base's, unless a later change has replaced the policy that the candidate had."""
    policy = policy_in(latest)
    return policy_in(span.before) if span.head is None or policy == policy_in(span.after) else policy


def judge_proposal(change: Change, ledger: Ledger, policy: Policy, proposal: RecordFile) -> ChangeVerdict:
    """Judge a proposal's change, with any other proposals that came in the same commits."""
    known = Ledger(change.span.before).all("proposal")
    companions = [
        other
        for other in ledger.all("proposal").values()
        if other.id not in known
        and not is_historical(other)
        and {*other.data["changedFiles"]}.isdisjoint(proposal.data["changedFiles"])
        and describes(other, change.span)
    ]
    return judge(change, ledger, policy, [proposal, *companions])
