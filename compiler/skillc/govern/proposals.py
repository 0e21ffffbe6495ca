"""Drafts a proposal from a change."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from skillc.base.clock import now
from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal, UsageError
from skillc.base.text import did_you_mean, some
from skillc.base.words import normalise
from skillc.core.source.model import Library, Record
from skillc.core.trees.work import WorkTree
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.check import is_evidence, judge_proposal
from skillc.govern.eval_changes import EvalChanges
from skillc.govern.eval_config import EvalConfig
from skillc.govern.ledger import Ledger, RecordFile, is_historical, new_record, proposal_digest, write_record
from skillc.govern.locate import describes
from skillc.govern.policy import policy_in
from skillc.govern.proposal_coverage import citation_problems, is_allowed
from skillc.govern.required_approvals import PROMOTION, needed
from skillc.govern.revisions import Revisions, change_digest

_LONGEST_ID = 100  # decisions and attempts add to it
_WORDS_IN_ID = 6


class Authorship(NamedTuple):
    mode: str
    author: str
    generator: str | None = None


class Draft(NamedTuple):
    id: str
    path: str
    data: Record
    needs: tuple[str, ...]  # the types of approval that the change calls for
    change: Change


def pending_change(revisions: Revisions, base: str | None = None) -> Change:
    """The staged change, or else the last commit's. With `base`, everything since then."""
    staged = Change(revisions.staged())
    if staged.everything and staged.files:
        return Change(revisions.staged(base)) if base else staged
    return Change(revisions.committed(base))


def proposed_change(revisions: Revisions, base: str | None = None) -> Change:
    """What is staged, or else edited, or else the last commit. On a branch, all of it, as CI has it."""
    base, dirty = base or revisions.branch_start, revisions.uncommitted
    unstaged = {path for path, status in dirty.items() if status[1] != " "}
    if unstaged and revisions.head:
        staged = Change(revisions.staged())
        if staged.everything and staged.files:
            if both := sorted(unstaged & staged.paths):
                raise UsageError(
                    f"only some of the edits to {some(both)} are staged; `git add` the rest first"
                )
        else:
            edited = Change(revisions.between(revisions.head, None, revisions.on_disk(list(dirty))))
            if edited.errors or edited.touches_skills or EvalChanges(edited).alterations or needed(edited):
                start = revisions.staged(base).base
                return Change(revisions.between(start, None, edited.span.after)) if base else edited
    return pending_change(revisions, base)


def draft_proposal(
    work: WorkTree,
    proposal_id: str | None,
    *,
    target: str | None = None,
    observation: str,
    authorship: Authorship,
    patterns: Sequence[str] = (),
    generation_datasets: Sequence[str] = (),
    allowed: Sequence[str] = (),
    base: str | None = None,
    paths: Sequence[str] = (),
    force: bool = False,
    dry_run: bool = False,
) -> Draft:
    """With `paths`, the change is how those differ on disk from HEAD. A missing id or target is inferred."""
    if (authorship.mode == "human") == bool(authorship.generator):
        raise UsageError("--generator names the model: give it for every authorship but `human`")
    if len(proposal_id or "") > _LONGEST_ID or not observation.strip():
        raise UsageError(f"a proposal needs an observation, and an id of at most {_LONGEST_ID} characters")
    revisions, ledger = Revisions(work), Ledger(work)
    if paths:
        change = Change(revisions.between(revisions.head, None, revisions.on_disk(list(paths))))
    else:
        change = proposed_change(revisions, base)
    if not change.files:
        raise UsageError(
            f"nothing but generated files and records changes in {change.span}; "
            "make the change first, or name where it starts with --base"
        )
    if problems := change.errors:
        raise Refusal(*problems)
    pending = _pending(change, ledger)
    sound = [one for one in pending if one.id != proposal_id and describes(one, change.span)]
    taken = {path for one in sound for path in one.data["changedFiles"]}
    files = [file for file in change.files if file.path not in taken] or change.files
    config, changed = EvalConfig(change.span.before), [file.path for file in files]
    if target:
        _check_target(change, target)
    target = target or _main_target(change, changed)
    if proposal_id is None:
        earlier = next((one for one in pending if {*changed} & {*one.data["changedFiles"]}), None)
        # Its approvals are void already if the change has moved on.
        force = force or bool(earlier and not (earlier in sound and earlier.data.get("approvals")))
        is_alone = len(changed) == 1 or any(
            one.skill.name == target and {*one.causes} >= {*changed} for one in change.skills
        )
        subject = target.rpartition("/")[2] if is_alone else ""
        words = re.findall("[a-z0-9]{1,14}", normalise(f"{subject} {observation}"))
        wanted = "-".join(words[:_WORDS_IN_ID]) or "change"
        proposal_id = earlier.id if earlier else ledger.unused_id("proposal", wanted)
    was = next((old for old, new in change.renamed.items() if new == target), target)
    proposal = new_record(
        "proposal",
        proposal_id,
        {
            "createdAt": now(),
            "targetSkill": target,
            "observation": observation,
            "authorship": {key: value for key, value in authorship._asdict().items() if value is not None},
            "knowledgePatterns": list(patterns),
            "baseRevision": change.span.base,
            "candidateRevision": change.span.head,
            "rollbackRevision": change.span.base,
            "changeDigest": change_digest(files),
            "allowedFiles": list(allowed) or changed,
            "changedFiles": changed,
            "generationDatasets": list(generation_datasets),
            "evaluationDatasets": list(config.held_out),
            "permissionBefore": _permissions(change.before, was),
            "permissionAfter": _permissions(change.after, change.renamed.get(target, target)),
            "approvals": [],
        },
    )
    problems = list(citation_problems(change, config, ledger, proposal))
    outside = (path for path in changed if allowed and not is_allowed(proposal, path))
    problems += (rules.FILE_NOT_ALLOWED.at(path, "--allow leaves this file out") for path in outside)
    if problems:
        raise Refusal(*problems)
    existing = ledger.all("proposal").get(proposal_id)
    if existing and _says_the_same(existing, proposal):
        proposal = existing
    elif existing and ledger.decisions(proposal_id):
        raise Refusal(
            rules.DECISION.at(
                existing.path, f"this is already {ledger.state(proposal_id)}", fix="Use a new id."
            )
        )
    elif existing and not force:
        raise UsageError(f"{existing.path} exists; --force drafts it again, and drops its approvals")
    elif not dry_run:
        proposal = proposal._replace(path=(existing or proposal).path)
        write_record(work, proposal, replace=force)
    policy = policy_in(change.span.before)
    needs = needed(change, changed) or (PROMOTION,) * (policy.require_proposal and policy.is_team)
    return Draft(*proposal, needs, change)


def obstacles(work: WorkTree, draft: Draft) -> list[Diagnostic]:
    """What the check will refuse, whoever approves."""
    change, proposal = draft.change, RecordFile(draft.id, draft.path, draft.data)
    work.refresh()
    verdict = judge_proposal(change, Ledger(work), policy_in(change.span.before), proposal)
    answered = set(verdict.answered_by(verdict.required_approvals))
    found = errors(verdict.without(rules.APPROVAL_NEEDED).diagnostics)
    return [one for one in found if one not in answered]


def new_lint_errors(change: Change) -> list[Diagnostic]:
    """CI runs lint too, and correcting one of these later would void an approval."""
    from skillc.evaluate.lint.library import lint_library

    names = {one.after.name for one in change.skills if one.after}
    found = errors(lint_library(change.after, names).diagnostics) if names else []
    earlier = lint_library(change.before, names).diagnostics if found else []
    known = {(one.code, one.message) for one in earlier}
    return [one for one in found if (one.code, one.message) not in known]


def _pending(change: Change, ledger: Ledger) -> list[RecordFile]:
    """The undecided proposals that come with a change."""
    landed = Ledger(change.span.before).all("proposal")
    new = (one for one in ledger.all("proposal").values() if one.id not in landed)
    return [
        one for one in new if not (is_historical(one) or ledger.decisions(one.id) or is_evidence(ledger, one))
    ]


def _main_target(change: Change, paths: list[str]) -> str:
    """A skill that needs an approval before one that does not. With no skill, a file."""
    skills = [one for one in change.skills if not {*one.causes}.isdisjoint(paths)]
    skills.sort(key=lambda one: not (one.widenings or one.status == "removed"))
    names = [one.skill.name for one in skills] + [one.skill.name for one in change.shipping]
    return (names + paths)[0]


def _says_the_same(existing: RecordFile, draft: RecordFile) -> bool:
    """With approvals that still hold, if it has any."""
    digest = proposal_digest(draft._replace(data=draft.data | {"createdAt": existing.data.get("createdAt")}))
    bound = [one.get("proposalDigest") for one in existing.data.get("approvals", ())]
    return {proposal_digest(existing), *bound} == {digest}


def _check_target(change: Change, target: str) -> None:
    known: set[str] = set()
    for library in (change.before, change.after):
        known.update(library.skills, library.patterns)
        known.update(pack.skill_name for pack in library.packs.values())
        known.update(category.skill_name for category in library.categories.values())
    # A change to policy alone is about no one skill.
    if target not in known and change.touches_skills:
        raise UsageError(f'there is no skill "{target}" on either side{did_you_mean(target, known)}')


def _permissions(library: Library, name: str) -> Record:
    return dict(library.skills[name].contract.get("permissions", {})) if name in library.skills else {}
