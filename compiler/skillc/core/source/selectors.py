"""Which skills a target's `include` and `exclude` stand for."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from skillc.base.paths import is_within
from skillc.core.source.model import Library, Target


def matching(library: Library, selector: str) -> set[str]:
    """The skills that a name, glob, `category:<id>` or `pack:<id>` stands for, generated ones too."""
    kind, _, group_id = selector.rpartition(":")
    if kind == "folder":
        return {
            name for name, skill in library.skills.items() if is_within(skill.folder, group_id.rstrip("/"))
        }
    if kind == "plugin" and group_id in library.plugins:
        return {name for name, skill in library.skills.items() if group_id in skill.plugins}
    if kind not in ("", "category", "pack"):
        return {skill.name} if (skill := library.skill_named(selector)) else set()
    found: set[str] = set()
    if kind in ("", "category") and (kind or group_id not in library.skills):
        for category in library.categories.values():
            if group_id in library.lineage(category.id):
                found |= {category.skill_name, *category.members}
    if kind in ("", "pack") and (kind or group_id not in library.skills) and group_id in library.packs:
        found |= {library.packs[group_id].skill_name, *library.packs[group_id].members}
    if not kind and group_id in library.skills:
        found.add(group_id)
    elif not kind:
        found.update(name for name in _every_name(library) if fnmatchcase(name, group_id))
    return found


def selected(library: Library, target: Target) -> set[str]:
    """The names of the skills that a target gets."""
    excluded = matching_any(library, target.exclude)
    if (
        target.name == "plugin"
        and target.path
        and target.path not in library.settings.data.get("outputs", ())
    ):
        excluded |= {name for name, skill in library.skills.items() if skill.internal} - {*target.include}
    if not (target.include or excluded or target.within):
        return _every_name(library)
    choices = [matching_any(library, given) for given in (target.include, target.within.split()) if given]
    wanted = (set.intersection(*choices) if choices else _every_name(library)) - excluded
    asked = wanted if choices else set()
    categories = {category.skill_name for category in library.categories.values()}
    names = wanted - categories
    for pack in library.packs.values():
        if pack.skill_name in names and pack.skill_name not in asked and not names.issuperset(pack.members):
            names.remove(pack.skill_name)
    # A category stays while it has members, or something of its own to say.
    kept = {name.removeprefix("category-") for name in asked & categories if name in library.skills}
    for name in names & library.skills.keys():
        its = [c for c in library.skills[name].categories if f"category-{c}" not in excluded]
        # A flat subset gets only the categories that it asks for; a nested skill needs one to sit beneath.
        kept.update([c for c in its if f"category-{c}" in wanted] or its[: target.listing != "flat"])
    lineages = {f"category-{above}" for group_id in kept for above in library.lineage(group_id)}
    return names | (lineages & wanted if target.listing == "flat" else lineages - excluded)


def matching_any(library: Library, selectors: Iterable[str]) -> set[str]:
    return {name for selector in selectors for name in matching(library, selector)}


def _every_name(library: Library) -> set[str]:
    categories = (category.skill_name for category in library.categories.values())
    return {*library.skills, *categories, *(pack.skill_name for pack in library.packs.values())}
