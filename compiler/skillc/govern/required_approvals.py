"""The approvals that a change calls for, and what still depends on what it removes."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import DEFAULT_PATHS, ancestors, basename, is_within
from skillc.base.text import shorten
from skillc.core.source.authority import Widening, authority_from, union, widenings
from skillc.core.source.components import HOOK, SERVER
from skillc.core.source.model import Record, Skill
from skillc.core.trees.tree import FOLDER, Tree
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.eval_changes import EvalChanges
from skillc.govern.ledger import Ledger, is_historical

EXPANSION, DESTRUCTION, POLICY, PROMOTION = APPROVALS = (
    "permission-expansion",
    "destructive-maintenance",
    "policy-change",
    "promotion",
)

# Where to point for each kind of widening.
_IN_CONTRACT = ("permission", "declaration", "side-effect")
_FRONTMATTER_KEYS = {"hook": "hooks", "invocation": "disable-model-invocation"}


class RequiredApproval(NamedTuple):
    approval: str
    causes: list[str]  # the changed files behind it
    diagnostic: Diagnostic


def required_approvals(change: Change, eval_changes: EvalChanges) -> list[RequiredApproval]:
    found = []
    for one in change.skills:
        for widening in one.widenings:
            found.append(RequiredApproval(EXPANSION, one.causes, _widened(one.skill, widening)))
        if one.after is None:
            deleted = rules.DELETED.at(one.skill.entry, f"the skill {one.skill.name} is deleted")
            found.append(RequiredApproval(DESTRUCTION, one.causes, deleted))
    for path, message in outside_sources(change):
        causes = [changed for changed in change.paths if is_within(changed, path)]
        found.append(RequiredApproval(EXPANSION, causes, rules.AUTHORITY_WIDENED.at(path, message)))
    for record_id in change.removed_patterns:
        path = change.before.patterns[record_id].path
        found.append(
            RequiredApproval(
                DESTRUCTION, [path], rules.DELETED.at(path, f"the pattern {record_id} is deleted")
            )
        )
    for path, _, messages in eval_changes.alterations:
        found += (
            RequiredApproval(POLICY, [*change.paths & {path}], rules.POLICY_WEAKENED.at(path, m))
            for m in messages
        )
    return found


def needed(change: Change) -> tuple[str, ...]:
    kinds = (
        set()
        if change.starts_library
        else {one.approval for one in required_approvals(change, EvalChanges(change))}
    )
    return tuple(kind for kind in APPROVALS if kind in kinds)


def _widened(skill: Skill, widening: Widening) -> Diagnostic:
    message = f"{skill.name}: {widening.message}"
    if widening.kind in _IN_CONTRACT:
        return rules.AUTHORITY_WIDENED.at(skill.contract_path, message)
    line = skill.lines.get(_FRONTMATTER_KEYS.get(widening.kind, widening.kind), 1)
    return rules.AUTHORITY_WIDENED.at(skill.entry, message, line)


def outside_sources(change: Change) -> Iterator[tuple[str, str]]:
    """Hosts also act on what is put straight beside the outputs, where the build leaves it alone."""
    roots = {*DEFAULT_PATHS.values(), *(change.plan.roots if change.plan else ())}
    folders, own = set(), set(change.after.found.skills)
    for plugin in change.after.plugins.values():
        earlier = change.before.plugins.get(plugin.name)
        for one in plugin.components:
            same = [old for old in (earlier.components if earlier else ()) if old[:2] == one[:2]]
            if one.kind in (HOOK, SERVER) and one.data not in [old.data for old in same]:
                yield (
                    one.path,
                    f"{plugin.name}: new or changed {one.kind} {one.name}: {shorten(one.description, 200)}",
                )
    for file in (file for file in change.files if file.new and own.isdisjoint(ancestors(file.path))):
        steps = (file.path, *ancestors(file.path))
        if folder := next((step for step, above in pairwise(steps) if above in roots), None):
            folders.add(folder)
    for folder in sorted(folders.difference(change.plan.folders if change.plan else ())):
        before, after = (_authority_in(tree, folder) for tree in (change.span.before, change.span.after))
        for widening in widenings(before, after) if after else ():
            yield folder, f"{basename(folder)}, which has no source: {widening.message}"


def _authority_in(tree: Tree, folder: str) -> Record:
    from skillc.core.source.discovery import discover

    real = tree.find(folder, FOLDER)
    found = discover(tree, real).skills if real else []
    return union(authority_from(one.frontmatter, one.files, tree.content) for one in found)


def dependents(change: Change, eval_changes: EvalChanges, ledger: Ledger) -> Iterator[Diagnostic]:
    """Packs, contracts and patterns that name something gone are errors in the sources; these are not."""
    gone = change.removed | change.renamed.keys()
    for skill in change.before.skills.values() if gone else ():
        now = change.after.skills.get(change.renamed.get(skill.name, skill.name))
        for path, refs in skill.content.links.items():
            file = now and now.content.files.get(path)
            for written, ref in refs.items() if now and file else ():
                still_leads = now and written in now.content.links.get(path, ())
                if ref.skill in gone and ref.skill != skill.name and file and not still_leads:
                    text = change.span.after.content(file)
                    if (offset := text.find(written.encode())) >= 0:
                        line = text.count(b"\n", 0, offset) + 1
                        yield rules.STILL_NEEDED.at(file.source, f"this still links to {ref.skill}", line)
    for path, message in eval_changes.still_expecting(gone):
        yield rules.STILL_NEEDED.at(path, message)
    for proposal in ledger.all("proposal").values() if change.removed_patterns else ():
        for record_id in proposal.data.get("knowledgePatterns", ()):
            if record_id in change.removed_patterns and not is_historical(proposal):
                message = f"this proposal cites the pattern {record_id}"
                yield ledger.problem(rules.STILL_NEEDED, proposal, ("knowledgePatterns",), message)
