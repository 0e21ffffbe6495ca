"""Promotes, rejects and rolls back. A decision is written once, after everything that it records."""

from collections.abc import Sequence
from typing import NamedTuple

from skillc.base.clock import now
from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal, UsageError
from skillc.core.source.canary import read_canaries
from skillc.core.source.model import Record
from skillc.core.source.records import YamlLoader
from skillc.core.trees.tree import File
from skillc.core.trees.work import WorkTree
from skillc.govern import rules
from skillc.govern.audit import ALLOWED_FROM, independent_of, rewritten, undoing
from skillc.govern.canary import canary_files, canary_folder
from skillc.govern.change import Change
from skillc.govern.check import judge_proposal, policy_for
from skillc.govern.judge import work_tree_drift
from skillc.govern.ledger import (
    CANARY,
    PROMOTED,
    REJECTED,
    ROLLED_BACK,
    Ledger,
    RecordFile,
    new_record,
    proposal_digest,
    write_record,
)
from skillc.govern.locate import find_current, find_landed, not_found
from skillc.govern.policy import Policy, Signer, policy_in
from skillc.govern.restore import Restoration, rebuild_with
from skillc.govern.reviews import reviews_for_promotion
from skillc.govern.revisions import FileChange, RevisionRange, Revisions

_NAMES = {CANARY: "canary", PROMOTED: "promotion", REJECTED: "rejection", ROLLED_BACK: "rollback"}
_ACTIONS = {CANARY: "promote", PROMOTED: "promote", REJECTED: "reject", ROLLED_BACK: "rollback"}


class Decided(NamedTuple):
    decision: RecordFile
    is_new: bool
    policy: Policy
    restored: Sequence[FileChange] = ()


class Decider:
    def __init__(
        self, work: WorkTree, proposal_id: str, signer: Signer, reason: str | None, dry_run: bool
    ) -> None:
        self.work, self.signer, self.reason, self.dry_run = work, signer, reason, dry_run
        self.revisions, self.ledger = Revisions(work), Ledger(work)
        self.proposal, self.state = self.ledger.proposal(proposal_id), self.ledger.state(proposal_id)
        self.head = self.revisions.tree(self.revisions.head)
        self.policy = policy_in(self.head)
        self.canary = canary_folder(work, proposal_id)

    def promote(self, canary: Sequence[str] = (), base: str | None = None) -> Decided:
        state, proposal = CANARY if canary else PROMOTED, self.proposal
        if repeated := self._repeated(state, sorted({*canary})):
            return repeated
        # Under a canary, later changes to the same files have each been checked by themselves.
        span = self._find(base, later_work=self.state == CANARY)
        if span is None:
            raise not_found(self.revisions, proposal)
        if span.head is None or span.base is None:
            why = "is not committed" if span.base else "has no commit before it"
            fix = (
                "Commit the change first, so that the decision can name it."
                if span.base
                else "Leave it undecided."
            )
            raise Refusal(rules.DECISION.at(proposal.path, f"the change {why}", fix=fix))
        change, self.policy = Change(span), policy_for(span, self.head)
        verdict = judge_proposal(change, self.ledger, self.policy, proposal)
        reviews, unreviewed = reviews_for_promotion(change, self.ledger, self.policy, proposal)
        verdict = verdict.without(rules.APPROVAL_NEEDED)  # the promotion is that approval
        problems = [*verdict.diagnostics, *unreviewed, *rewritten(Ledger(span.before), self.ledger)]
        if problems := errors([*problems, *work_tree_drift(self.revisions, change)]):
            raise Refusal(*problems)
        kept = self._canary_files(change, canary) if canary else {}
        fields = {"canary": sorted({*canary}) or None, "reviews": reviews or None}
        decision = self._record(state, span, fields | {"evaluation": verdict.evaluation()}, change)
        if (kept or self.work.kind(self.canary)) and not self.dry_run:
            rebuild_with(self.work, self.canary, kept)
        return self._write(decision)

    def reject(self, base: str | None = None) -> Decided:
        """A change that has been dropped already can still be rejected, with nothing to measure."""
        if repeated := self._repeated(REJECTED):
            return repeated
        evaluation = None
        if span := self._find(base, later_work=True):
            self.policy = policy_for(span, self.head)
            evaluation = judge_proposal(Change(span), self.ledger, self.policy, self.proposal).evaluation()
        return self._write(self._record(REJECTED, span, {"evaluation": evaluation}))

    def rollback(self) -> Decided:
        if repeated := self._repeated(ROLLED_BACK):
            return repeated
        span = find_landed(self.revisions, self.proposal, self.revisions.head)
        if span is None or span.base is None:
            message = "HEAD's history has no commit that makes this change to an earlier library"
            fix = "If it never landed, use `proposal reject`. In a shallow clone, `git fetch --unshallow`."
            raise Refusal(rules.DECISION.at(self.proposal.path, message, fix=fix))
        change = Change(span)
        restoration = Restoration(self.revisions, self.ledger, undoing(span, self.proposal), self.canary)
        decision = self._record(ROLLED_BACK, span, {"evaluation": restoration.evaluation()}, change)
        if not self.dry_run:
            rebuild_with(self.work, self.canary, {}, restoration)
        return self._write(decision)._replace(restored=restoration.files)

    def _find(self, base: str | None, *, later_work: bool) -> RevisionRange | None:
        found = find_current(self.revisions, self.proposal, base)
        return found or (
            find_landed(self.revisions, self.proposal, self.revisions.head) if later_work else None
        )

    def _repeated(self, state: str, canary: Sequence[str] = ()) -> Decided | None:
        """The decision in force, if it is this one. Raises `Refusal` if it rules this one out."""
        if state == self.state:
            latest = self.ledger.decisions(self.proposal.id)[-1]
            if sorted(latest.data.get("canary", ())) == list(canary):
                return Decided(latest, False, self.policy)
        if self.state not in ALLOWED_FROM[state]:
            fix = (
                "To undo it, use `skillc proposal rollback`."
                if state == REJECTED != self.state != ROLLED_BACK
                else ""
            )
            what = "under a canary" if self.state == CANARY else self.state
            raise Refusal(rules.DECISION.at(self.proposal.path, f"this is already {what}", fix=fix))
        return None

    def _canary_files(self, change: Change, chosen: Sequence[str]) -> dict[str, File]:
        folders = [{target.name, *target.also} for target in change.after.settings.targets]
        if unknown := set(chosen).difference(*folders):
            raise UsageError(f"this library does not build the target {min(unknown)}")
        if all(names <= {*chosen} for names in folders):
            raise UsageError("that is every target; promote without --canary")
        if shared := [names for names in folders if names & {*chosen} and names - {*chosen}]:
            raise UsageError(f"{' and '.join(sorted(shared[0]))} share one folder; choose both or neither")
        for other in read_canaries(YamlLoader(self.work), canary_folder(self.work, "").rstrip("/")):
            if other.proposal != self.proposal.id and (both := change.paths & other.previous.keys()):
                fix = f"Promote {other.proposal} in full, or roll it back, first."
                raise Refusal(
                    rules.CANARY.at(min(both), f"this is under the canary {other.proposal}", fix=fix)
                )
        return canary_files(change, self.proposal, chosen)

    def _record(
        self, state: str, span: RevisionRange | None, fields: Record, change: Change | None = None
    ) -> RecordFile:
        proposal, action = self.proposal, _ACTIONS[state]
        decision = new_record(
            "decision",
            self.ledger.unused_id("decision", f"{proposal.id}-{_NAMES[state]}"),
            {
                "proposal": proposal.id,
                "action": action,
                "reviewedBy": self.signer.name,
                "recordedAt": now(),
                "reason": self.reason,
                "proposalDigest": proposal_digest(proposal),
                "baseRevision": span and span.base,
                "candidateRevision": span and span.head,
                "rollbackRevision": span.base if span else self.revisions.head,
                "knowledgePatterns": proposal.data.get("knowledgePatterns", []),
                **fields,
            },
        )
        authorship = independent_of(self.policy, proposal, action, change)
        signed = self.signer.endorse(decision.data, self.policy, authorship, self.work.root, proposal.path)
        return decision._replace(data=signed)

    def _write(self, decision: RecordFile) -> Decided:
        if not self.dry_run:
            write_record(self.work, decision)
        return Decided(decision, True, self.policy)
