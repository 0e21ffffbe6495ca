"""Moves a candidate into skill-src/, through a proposal that a named person approves."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from skillc.author.distill import rules
from skillc.author.distill.audit import Audit, mark, marks
from skillc.author.distill.candidates import Candidate
from skillc.author.distill.drafting import CANDIDATES, back_up, pattern_path, put, refuse_unless_forced
from skillc.author.editing.names import home_of
from skillc.base.errors import Refusal, SkillcError
from skillc.base.paths import ENTRY, join, parent
from skillc.core.engine.compile import valid_library
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.transaction import commit
from skillc.core.trees.git_tree import require_checkout
from skillc.core.trees.work import WorkTree
from skillc.govern import rules as governance_rules
from skillc.govern.approvals import approve
from skillc.govern.ledger import FOLDERS, Ledger
from skillc.govern.policy import Signer, approver_problem, policy_of
from skillc.govern.proposals import Authorship, draft_proposal
from skillc.govern.required_approvals import PROMOTION


class ApprovalOptions(NamedTuple):
    signer: Signer
    reason: str
    force: bool
    dry_run: bool


class Approval(NamedTuple):
    version: int
    proposal: str
    repeated: bool  # it had been approved already, and nothing changed


def approve_candidate(
    work: WorkTree, candidate: Candidate, patterns: Sequence[str], request: ApprovalOptions
) -> Approval:
    """`candidate` has just been worked out from the traces again, so no stored verdict is trusted.

    `patterns` are the drafts from the same traces. They go into the proposal, as they will into its commit.
    """
    audit = Audit(work)
    try:
        return _approve(work, audit, candidate, patterns, request)
    except Refusal as refusal:
        codes = sorted({found.code for found in refusal.diagnostics})
        audit.note("refused", candidate.name, by=request.signer.name, codes=codes)
        raise
    finally:
        if not request.dry_run:
            work.refresh()
            audit.save(edit_set := EditSet(work))
            commit(edit_set, "distill")


def _approve(
    work: WorkTree, audit: Audit, candidate: Candidate, patterns: Sequence[str], request: ApprovalOptions
) -> Approval:
    name, by = candidate.name, request.signer.name
    if failed := [gate for gate in candidate.gates if not gate.passed]:
        raise Refusal(*(rules.GATE.at("", f"{name}: {gate.name}: {gate.detail}") for gate in failed))
    if earlier := audit.approval_of(candidate):
        return Approval(earlier["version"], earlier["proposal"], True)
    require_checkout(work)
    version, edit_set, library = audit.version_of(candidate), EditSet(work), valid_library(work)
    files = candidate.files(version)
    for file, content in files.items():
        if mark(edit_set.bytes_at(path := f"{CANDIDATES}/{name}/{file}")) != mark(content):
            raise Refusal(rules.UNREVIEWED.at(path, "this is missing, or is not what these traces give"))
    if problem := approver_problem(policy_of(library.settings), _authorship(candidate)._asdict(), by):
        raise Refusal(governance_rules.APPROVER.at("", problem))
    folder = library.skills[name].folder if name in library.skills else join(home_of(library, None), name)
    edited = put(edit_set, audit, "approved", name, folder, files)
    if name in library.skills and library.skills[name].entry != f"{folder}/{ENTRY}":
        raise Refusal(
            rules.NOT_OURS.at(library.skills[name].entry, "a skill of this name is generated from this")
        )
    refuse_unless_forced(edited, request.force)
    edit_set.verified()
    proposal_id = Ledger(work).unused_id("proposal", f"distill-{name}-v{version}")
    if not request.dry_run:
        back_up(work, edited)
        before = {
            path: EditSet(work).bytes_at(path)
            for path in (*edit_set.written, f"{FOLDERS['proposal']}/{proposal_id}.yaml")
        }
        commit(edit_set, "distill")
        try:
            drafts = [pattern for pattern in patterns if pattern in library.patterns]
            _propose(work, proposal_id, candidate, folder, drafts, request)
        except SkillcError, KeyboardInterrupt:
            _restore(work, before)
            raise
        facts = {
            "version": version,
            "proposal": proposal_id,
            "sources": candidate.sources,
            "files": marks(files),
        }
        audit.note("approved", name, by=by, reason=request.reason, heldOut=candidate.held_out, **facts)
    return Approval(version, proposal_id, False)


def _authorship(candidate: Candidate) -> Authorship:
    return Authorship("model-generated", "skillc distill", candidate.model or "skillc distill")


def _propose(
    work: WorkTree,
    proposal_id: str,
    candidate: Candidate,
    folder: str,
    patterns: list[str],
    request: ApprovalOptions,
) -> None:
    work.refresh()
    proposal = draft_proposal(
        work,
        proposal_id,
        target=candidate.name,
        observation="Distilled: " + "; ".join(gate.detail for gate in candidate.gates) + ".",
        authorship=_authorship(candidate),
        patterns=[pattern for pattern in patterns if pattern in candidate.patterns],
        paths=[folder, *map(pattern_path, patterns)],
    )
    name, key = request.signer
    approve(work, proposal_id, by=name, reason=request.reason, kinds=(PROMOTION, *proposal.needs), key=key)


def _restore(work: WorkTree, before: dict[str, bytes]) -> None:
    """Nothing stays in skill-src/ without its approval."""
    work.refresh()
    edit_set = EditSet(work)
    for path, content in before.items():
        if content:
            edit_set.write(path, content)
        elif real := work.find(path):
            os.unlink(f"{work.root}/{real}")  # an edit set would take an emptied skill-src/ with it
            with suppress(OSError):
                os.rmdir(f"{work.root}/{parent(real)}")
    commit(edit_set, "distill")
