"""Checks the records themselves: the old ones are untouched, and each new decision is sound and followed."""

from collections.abc import Iterator
from functools import cache, cached_property

from skillc.base.diagnostics import Diagnostic, Rule
from skillc.base.errors import Refusal
from skillc.base.paths import PATTERNS, is_within
from skillc.core.git.objects import Entry
from skillc.core.source.model import Record
from skillc.core.trees.tree import FOLDER
from skillc.govern import rules
from skillc.govern.canary import canary_files, canary_folder, holds
from skillc.govern.change import Change
from skillc.govern.ledger import (
    CANARY,
    DISTILL,
    KINDS,
    OPEN,
    PROMOTED,
    REJECTED,
    ROLLED_BACK,
    Ledger,
    RecordFile,
    is_historical,
    proposal_digest,
    state_after,
)
from skillc.govern.locate import describes, find_landed, not_found
from skillc.govern.policy import Policy, authorship_of, signer_problems
from skillc.govern.proposal_coverage import Coverage
from skillc.govern.required_approvals import APPROVALS, DESTRUCTION, needed
from skillc.govern.revisions import FileChange, RevisionRange, Revisions, file_entry

# The states from which each decision may be taken.
ALLOWED_FROM = {
    CANARY: (OPEN, CANARY),
    PROMOTED: (OPEN, CANARY),
    REJECTED: (OPEN,),
    ROLLED_BACK: (OPEN, CANARY, PROMOTED, REJECTED),
}


def rewritten(old: Ledger, new: Ledger) -> Iterator[Diagnostic]:
    """By bytes, so that a record that cannot be read is protected too."""
    proposals = old.all("proposal")
    decided = {proposal.path for proposal in proposals.values() if old.decisions(proposal.id)}
    for kind in ("decision", "attempt", "proposal"):
        found = new.digests(kind)
        for path, digest in old.digests(kind).items():
            if found.get(path) != digest and (kind != "proposal" or path in decided):
                noun = "decided proposal" if kind == "proposal" else kind
                what = f"{noun} was {'edited' if path in found else 'removed'}"
                yield rules.HISTORY_REWRITTEN.at(path, f"this {what}")
    log = f"{DISTILL}/audit.jsonl"
    was, is_now = (tree.read(real) if (real := tree.find(log)) else b"" for tree in (old.tree, new.tree))
    if not is_now.startswith(was):
        yield rules.HISTORY_REWRITTEN.at(log, "earlier lines of this log were edited or removed")
    for proposal in proposals.values():
        now = new.all("proposal").get(proposal.id)
        kept = now.data.get("approvals", ()) if now else ()
        if proposal.path not in decided and any(
            one not in kept for one in proposal.data.get("approvals", ())
        ):
            yield rules.HISTORY_REWRITTEN.at(proposal.path, "an approval was edited or removed")


def unreadable(old: Ledger, new: Ledger) -> Iterator[Diagnostic]:
    """One that the base already has is let be, since it may not be edited."""
    for kind in KINDS:
        new.all(kind)
    if problems := list(new.records.diagnostics):
        for kind in KINDS:
            old.all(kind)
        yield from set(problems) - set(old.records.diagnostics)


def undoing(span: RevisionRange, proposal: RecordFile) -> list[FileChange]:
    """What a rollback changes. A pattern that the change added stays: it was learned all the same."""
    files = span.among(proposal.data["changedFiles"])
    return [file.reversed() for file in files if file.old or not is_within(file.path, PATTERNS)]


def independent_of(policy: Policy, proposal: RecordFile, action: str, change: Change | None) -> Record | None:
    """The authorship that a decision's reviewer must be independent of, if any.

    Anyone may stop a change, unless undoing it gives back authority or weakens policy.
    """
    regains = action == "rollback" and change and set(needed(Change(change.span.reversed()))) - {DESTRUCTION}
    if action == "promote" or regains:
        return authorship_of(policy, proposal.data, change.span if change else None)
    return None


class Audit:
    """The decisions that a change brings."""

    def __init__(
        self, revisions: Revisions, change: Change, old: Ledger, new: Ledger, policy: Policy
    ) -> None:
        self.revisions, self.change, self.old, self.new, self.policy = revisions, change, old, new, policy
        self.diagnostics: list[Diagnostic] = []
        self.rollbacks: list[Coverage] = []
        self.landed = cache(self._landed)
        added = [
            one for record_id, one in new.all("decision").items() if record_id not in old.all("decision")
        ]
        self.undone = [one.data["proposal"] for one in added if one.data["action"] == "rollback"]
        for decision in added:
            self.check_decision(decision)
        canaries = canary_folder(change.span.after, "")
        touched = (
            file.path.removeprefix(canaries) for file in change.everything if file.path.startswith(canaries)
        )
        for record_id in {
            *(path.partition("/")[0] for path in touched),
            *(d.data["proposal"] for d in added),
        }:
            self.check_canary(record_id)

    def _landed(self, record_id: str) -> Change | None:
        proposal, span = self.new.all("proposal")[record_id], self.change.span
        if describes(proposal, span):
            return self.change
        found = find_landed(self.revisions, proposal, span.head or self.revisions.head)
        return Change(found) if found else None

    @cached_property
    def _restorations(self) -> dict[str, list[FileChange]]:
        """By path, what each of the change's rollbacks does to it."""
        found: dict[str, list[FileChange]] = {}
        for proposal in filter(None, map(self.new.all("proposal").get, self.undone)):
            if not is_historical(proposal) and (change := self.landed(proposal.id)):
                for file in undoing(change.span, proposal):
                    found.setdefault(file.path, []).append(file)
        return found

    def _leads_to(self, path: str, start: Entry | None, end: Entry | None) -> bool:
        """Whether a file gets from one state to another by rollbacks alone. A branch may hold several."""
        states = [start]
        for state in states:
            steps = self._restorations.get(path, ())
            states += {step.new for step in steps if step.old == state}.difference(states)
        return end in states

    def check_decision(self, decision: RecordFile) -> None:
        data, before = decision.data, len(self.diagnostics)

        def report(rule: Rule, key: str, message: str) -> None:
            self.diagnostics.append(self.new.problem(rule, decision, (key,), message))

        proposal = self.new.all("proposal").get(data["proposal"])
        if proposal is None:
            return report(rules.UNKNOWN_CITATION, "proposal", f'there is no proposal "{data["proposal"]}"')
        if is_historical(proposal):
            return None
        if data.get("proposalDigest") != proposal_digest(proposal):
            report(
                rules.OTHER_DIGEST, "proposalDigest", f"this was not decided for {proposal.id} as it is now"
            )
        if (state := self.old.state(proposal.id)) not in ALLOWED_FROM[state_after(decision)]:
            report(rules.DECISION, "action", f"{proposal.id} is already {state}")
        undone = self.landed(proposal.id) if data["action"] == "rollback" else None
        promoted = self.landed(proposal.id) if data["action"] == "promote" and self.policy.is_team else None
        authorship = independent_of(self.policy, proposal, data["action"], undone or promoted)
        for rule, message in signer_problems(self.policy, data, data["reviewedBy"], authorship):
            report(rule, "reviewedBy", message)
        if data["action"] == "promote":
            if data.get("rollbackRevision") in (None, data.get("candidateRevision")):
                report(
                    rules.DECISION, "rollbackRevision", "a promotion needs a distinct revision to go back to"
                )
            if not data.get("evaluation", {}).get("passed"):
                report(rules.DECISION, "evaluation", "a promotion needs an evaluation that passed")
            self.check_reviews(proposal)
        elif undone:
            files, (_, _, was, now) = undoing(undone.span, proposal), self.change.span
            if left := [
                path for path, _, new in files if not self._leads_to(path, new, file_entry(now, path))
            ]:
                report(rules.DECISION, "action", f"this records a rollback, and {left[0]} is not restored")
            # Only the exact reverse is the rollback's; what else a file lost meanwhile is not.
            exact = self.change.paths & {
                path for path, old, _ in files if self._leads_to(path, file_entry(was, path), old)
            }
            if exact and len(self.diagnostics) == before:
                self.rollbacks.append(Coverage(decision, frozenset(exact), frozenset(APPROVALS)))
        return None

    def check_reviews(self, proposal: RecordFile) -> None:
        if not self.policy.require_review:
            return
        from skillc.govern.reviews import reviews_for_promotion

        if change := self.landed(proposal.id):
            self.diagnostics += reviews_for_promotion(change, self.new, self.policy, proposal)[1]
        elif self.new.state(proposal.id) != ROLLED_BACK:
            self.diagnostics += not_found(self.revisions, proposal).diagnostics

    def check_canary(self, record_id: str) -> None:
        """Targets are built from this folder, which is outside every digest, so it is made again."""
        tree, proposal, expected = self.change.span.after, self.new.all("proposal").get(record_id), {}
        folder = canary_folder(tree, record_id)
        if proposal and not is_historical(proposal) and self.new.state(record_id) == CANARY:
            try:
                if (change := self.landed(record_id)) is None:
                    raise not_found(self.revisions, proposal)
                expected = canary_files(change, proposal, self.new.decisions(record_id)[-1].data["canary"])
            except Refusal as refusal:
                self.diagnostics += refusal.diagnostics
                return
        if not holds(tree, folder, expected) or tree.kind(folder) not in (None, FOLDER):
            message = (
                "this is not what the canary's decision keeps"
                if expected
                else "no canary is in force for this"
            )
            self.diagnostics.append(rules.CANARY.at(folder, message))
