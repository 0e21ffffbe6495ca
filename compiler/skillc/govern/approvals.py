"""Records a person's approval in a proposal."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from skillc.base.clock import now
from skillc.base.errors import Refusal
from skillc.core.engine.transaction import write_source
from skillc.core.formats.editing import REMOVE, edit_yaml
from skillc.core.formats.yaml import Keys
from skillc.core.source.model import Record
from skillc.core.trees.work import WorkTree
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.check import judge_proposal, policy_for
from skillc.govern.ledger import Ledger, RecordFile, new_record, proposal_digest
from skillc.govern.locate import find_current, not_found
from skillc.govern.policy import Policy, Signer, authorship_of, same_name
from skillc.govern.proposal_coverage import approval_problems
from skillc.govern.required_approvals import PROMOTION, RequiredApproval, needed
from skillc.govern.revisions import RevisionRange, Revisions


class Approved(NamedTuple):
    proposal: RecordFile
    added: list[Record]  # empty if they were all there already
    required_approvals: list[RequiredApproval]  # what they allow
    policy: Policy


def approve(
    work: WorkTree,
    proposal_id: str,
    *,
    by: str,
    reason: str | None = None,
    kinds: Sequence[str] = (),
    key: str | None = None,
    base: str | None = None,
    span: RevisionRange | None = None,
) -> Approved:
    """With no `kinds`, every approval that the change calls for, or else `promotion`. The `span` is found."""
    revisions, ledger = Revisions(work), Ledger(work)
    proposal = ledger.proposal(proposal_id)
    span = span or find_current(revisions, proposal, base)
    if span is None:
        raise not_found(revisions, proposal)
    change, policy = Change(span), policy_for(span, revisions.tree(revisions.head))
    earlier = proposal.data.get("approvals", [])
    given = {
        one["type"]
        for number, one in enumerate(earlier)
        if same_name(one["approvedBy"], by) and not approval_problems(ledger, policy, proposal, number, span)
    }
    wanted = [kind for kind in dict.fromkeys(kinds or needed(change) or [PROMOTION]) if kind not in given]
    if not wanted:
        return Approved(proposal, [], [], policy)
    if ledger.decisions(proposal_id):
        raise Refusal(rules.DECISION.at(proposal.path, f"this is already {ledger.state(proposal_id)}"))
    verdict = judge_proposal(change, ledger, policy, proposal).without(rules.APPROVAL_NEEDED)
    if void := [found for found in verdict.diagnostics if found.code == rules.PROPOSAL_STALE.code]:
        raise Refusal(*void)
    allowed = [required for required in verdict.required_approvals if required.approval in wanted]
    answered = set(verdict.answered_by(allowed))
    if span.head is None:  # it may be built after this, before it is committed
        answered.update(found for found in verdict.diagnostics if found.code == rules.NOT_COMPILED.code)
    remaining = verdict._replace(
        diagnostics=[found for found in verdict.diagnostics if found not in answered]
    )
    common: Record = {
        "approvedBy": by,
        "approvedAt": now(),
        "proposalDigest": proposal_digest(proposal),
    }
    common |= {key: value for key, value in (("reason", reason), ("rollbackRevision", span.base)) if value}
    authorship = authorship_of(policy, proposal.data, span)
    if span.head and authorship["inGit"]:
        common["commitAuthors"] = authorship["inGit"]
    unsigned = [{"type": kind, **common, "evaluation": remaining.evaluation()} for kind in wanted]
    added = [
        Signer(by, key).endorse(one, policy, authorship, work.root, proposal.path)
        for one in new_record("proposal", proposal_id, proposal.data | {"approvals": unsigned}).data[
            "approvals"
        ]
    ]
    _append(work, proposal, added)
    return Approved(proposal, added, allowed, policy)


def _append(work: WorkTree, proposal: RecordFile, approvals: list[Record]) -> None:
    """Every other byte of the file stays."""
    content, earlier = work.raw(work.file(proposal.path)), proposal.data.get("approvals")
    if earlier == []:  # or the new ones would go on one line, inside its brackets
        content = edit_yaml(content, {("approvals",): REMOVE}, proposal.path)
    edits: dict[Keys, Any] = {("approvals",): approvals}
    if earlier:
        edits = {("approvals", number): one for number, one in enumerate(approvals, len(earlier))}
    write_source(work, proposal.path, edit_yaml(content, edits, proposal.path), "proposal approve")
