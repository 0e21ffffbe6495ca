"""The approvals that a change calls for, and what still depends on what it removes."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG
from skillc.base.text import some
from skillc.core.source.authority import Widening
from skillc.core.source.model import Skill
from skillc.govern import rules
from skillc.govern.case_changes import cases_left_behind
from skillc.govern.change import Change
from skillc.govern.eval_changes import EvalChanges
from skillc.govern.host_changes import HostChanges, Wider
from skillc.govern.ledger import Ledger, is_historical
from skillc.govern.unattended import edited_scripts

EXPANSION, DESTRUCTION, POLICY, PROMOTION = APPROVALS = (
    "permission-expansion",
    "destructive-maintenance",
    "policy-change",
    "promotion",
)

_MOST_LISTED_APART = 3
# Where to point for each kind of widening.
_IN_CONTRACT = ("permission", "declaration", "side-effect")
_FRONTMATTER_KEYS = {"hook": "hooks", "invocation": "disable-model-invocation"}


class RequiredApproval(NamedTuple):
    approval: str
    causes: list[str]  # the changed files behind it
    diagnostic: Diagnostic


def required_approvals(
    change: Change, eval_changes: EvalChanges, outside: list[Wider] | None = None
) -> list[RequiredApproval]:
    """`outside` is the result of `outside_sources`, if the caller has it."""
    found = []
    for one in change.skills:
        for widening in one.widenings:
            found.append(RequiredApproval(EXPANSION, one.causes, _widened(one.skill, widening)))
        if one.after is None:
            deleted = rules.DELETED.at(one.skill.entry, f"the skill {one.skill.name} is deleted")
            found.append(RequiredApproval(DESTRUCTION, one.causes, deleted))
    for path, message, causes in outside_sources(change) if outside is None else outside:
        found.append(RequiredApproval(EXPANSION, causes, rules.AUTHORITY_WIDENED.at(path, message)))
    for skill in (one.skill for one in change.shipping if not one.gained):
        withdrawn = rules.DELETED.at(skill.entry, f"the skill {skill.name} no longer ships anywhere")
        found.append(RequiredApproval(DESTRUCTION, sorted(change.paths & {CONFIG}), withdrawn))
    for record_id in change.removed_patterns:
        path = change.before.patterns[record_id].path
        found.append(
            RequiredApproval(
                DESTRUCTION, [path], rules.DELETED.at(path, f"the pattern {record_id} is deleted")
            )
        )
    for path, _, messages, _ in eval_changes.alterations:
        found += (
            RequiredApproval(POLICY, [*change.paths & {path}], rules.POLICY_WEAKENED.at(path, m))
            for m in messages
        )
    return found


def needed(change: Change, paths: Collection[str] = ()) -> tuple[str, ...]:
    """The types of approval for a change, or for the part of it that is in `paths`."""
    asked = [] if change.starts_library else required_approvals(change, EvalChanges(change))
    kinds = {one.approval for one in asked if not (paths and one.causes) or {*one.causes} & {*paths}}
    return tuple(kind for kind in APPROVALS if kind in kinds)


def _widened(skill: Skill, widening: Widening) -> Diagnostic:
    message = f"{skill.name}: {widening.message}"
    if widening.kind in _IN_CONTRACT:
        return rules.AUTHORITY_WIDENED.at(skill.contract_path, message)
    line = skill.lines.get(_FRONTMATTER_KEYS.get(widening.kind, widening.kind), 1)
    return rules.AUTHORITY_WIDENED.at(skill.entry, message, line)


def outside_sources(change: Change) -> list[Wider]:
    """The widenings that no skill's own declarations show."""
    hosts = HostChanges(change)
    found = list(hosts.widenings())
    listed = {one.path for one in found}
    found += (one for one in edited_scripts(change, hosts) if one.path not in listed)
    by_places: dict[str, list[Skill]] = {}
    for skill, gained in change.shipping:
        if gained:
            by_places.setdefault(" and ".join(gained), []).append(skill)
    causes = sorted(change.paths & {CONFIG})
    for places, skills in by_places.items():
        if len(skills) > _MOST_LISTED_APART:
            names = some([skill.name for skill in skills])
            found.append(Wider(CONFIG, f"{len(skills):,} skills now ship in {places}: {names}", causes))
        else:
            found += (Wider(skill.entry, f"{skill.name} now ships in {places}", causes) for skill in skills)
    return found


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
    for path, name in cases_left_behind(change).items():
        fix = f"Move its folder with `git mv`, so that it is called {name} too."
        yield rules.STILL_NEEDED.at(
            path, f"these cases no longer run, since their skill is now {name}", fix=fix
        )
    for path, message in eval_changes.still_expecting(gone):
        yield rules.STILL_NEEDED.at(path, message)
    for proposal in ledger.all("proposal").values() if change.removed_patterns else ():
        for record_id in proposal.data.get("knowledgePatterns", ()):
            if record_id in change.removed_patterns and not is_historical(proposal):
                message = f"this proposal cites the pattern {record_id}"
                yield ledger.problem(rules.STILL_NEEDED, proposal, ("knowledgePatterns",), message)
