"""Drafts a proposal from a change."""

from collections.abc import Sequence
from typing import NamedTuple

from skillc.base.clock import now
from skillc.base.errors import Refusal, UsageError
from skillc.base.text import did_you_mean
from skillc.core.source.model import Library, Record
from skillc.core.trees.work import WorkTree
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.eval_config import EvalConfig
from skillc.govern.ledger import Ledger, RecordFile, new_record, proposal_digest, write_record
from skillc.govern.proposal_coverage import citation_problems, is_allowed
from skillc.govern.required_approvals import needed
from skillc.govern.revisions import Revisions, change_digest

_LONGEST_ID = 100  # decisions and attempts add to it


class Authorship(NamedTuple):
    mode: str
    author: str
    generator: str | None = None


class Draft(NamedTuple):
    id: str
    path: str
    data: Record
    needs: tuple[str, ...]  # the types of approval that the change calls for
    span: str


def pending_change(revisions: Revisions, base: str | None = None) -> Change:
    """The staged change, or else the last commit's. With `base`, everything since then."""
    staged = Change(revisions.staged())
    if staged.everything and staged.files:
        return Change(revisions.staged(base)) if base else staged
    return Change(revisions.committed(base))


def draft_proposal(
    work: WorkTree,
    proposal_id: str,
    *,
    target: str,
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
    """With `paths`, the change is how those differ on disk from HEAD."""
    if (authorship.mode == "human") == bool(authorship.generator):
        raise UsageError("--generator names the model: give it for every authorship but `human`")
    if len(proposal_id) > _LONGEST_ID or not observation.strip():
        raise UsageError(f"a proposal needs an observation, and an id of at most {_LONGEST_ID} characters")
    revisions, ledger = Revisions(work), Ledger(work)
    if paths:
        change = Change(revisions.between(revisions.head, None, revisions.on_disk(list(paths))))
    else:
        change = pending_change(revisions, base)
    if not change.files:
        raise UsageError(
            f"nothing but generated files and records changes in {change.span}; "
            "`git add` the change, or name where it starts with --base"
        )
    if problems := change.errors:
        raise Refusal(*problems)
    _check_target(change, target)
    config, changed = EvalConfig(change.span.before), [file.path for file in change.files]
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
            "changeDigest": change_digest(change.files),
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
    return Draft(*proposal, needed(change), str(change.span))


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
