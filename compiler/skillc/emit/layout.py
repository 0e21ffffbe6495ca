"""Which skills a target gets, and where each one goes."""

from __future__ import annotations

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillc.base.paths import ENTRY, is_within, join, parent
from skillc.formats.markdown import as_destination
from skillc.source.model import Library, Target

# A skill inside another's folder is listed by no host, as long as its entry file has another name.
NESTED_ENTRY = "GUIDE.md"
NESTED_FOLDER = "skills"


class Place(NamedTuple):
    folder: str  # from the target's folder
    entry: str

    @property
    def listed(self) -> bool:
        return self.entry == ENTRY

    def path(self, inside: str = ENTRY) -> str:
        return join(self.folder, self.entry if inside == ENTRY else inside)


Layout = dict[str, Place]


def matching(library: Library, selector: str) -> set[str]:
    """The skills that a name, glob, `category:<id>` or `pack:<id>` stands for, generated ones too."""
    kind, _, its_id = selector.rpartition(":")
    found: set[str] = set()
    if kind in ("", "category") and (kind or its_id not in library.skills):
        for category in library.categories.values():
            if its_id in library.lineage(category.id):
                found |= {category.skill_name, *category.members}
    if kind in ("", "pack") and (kind or its_id not in library.skills) and its_id in library.packs:
        found |= {library.packs[its_id].skill_name, *library.packs[its_id].members}
    if not kind and its_id in library.skills:
        found.add(its_id)
    elif not kind:
        found.update(name for name in _every_name(library) if fnmatchcase(name, its_id))
    return found


def lay_out(library: Library, target: Target) -> Layout:
    names = _selected(library, target)
    if target.listing == "flat":
        return {name: Place(name, ENTRY) for name in sorted(names)}
    pinned = _union(library, target.pinned)
    homes = {c.skill_name: c.parent for c in library.categories.values()}
    for skill in library.skills.values():
        # A manual-only skill stays at the top, where a host can hide it and a user can call it.
        if skill.contract.get("pinned") or skill.manual_only:
            pinned.add(skill.name)
        elif skill.categories:
            homes[skill.name] = skill.categories[0]
    layout = {}
    for name in sorted(names):
        lineage = (
            [f"category-{above}" for above in library.lineage(home)] if (home := homes.get(name)) else []
        )
        # A skill that its category's index would not lead to stays listed.
        if lineage and name not in pinned and names.issuperset(lineage):
            layout[name] = Place(f"{lineage[-1]}/{NESTED_FOLDER}/{name}", NESTED_ENTRY)
        else:
            layout[name] = Place(name, ENTRY)
    return layout


def relative_link(source: str, destination: str) -> str:
    """The destination of a link from one built file to another."""
    folder, climbed = parent(source), ""
    while not is_within(destination, folder):
        folder, climbed = parent(folder), climbed + "../"
    return as_destination((climbed + destination[len(folder) :].lstrip("/")).rstrip("/") or ".")


def _every_name(library: Library) -> set[str]:
    categories = (category.skill_name for category in library.categories.values())
    return {*library.skills, *categories, *(pack.skill_name for pack in library.packs.values())}


def _union(library: Library, selectors: Iterable[str]) -> set[str]:
    return {name for selector in selectors for name in matching(library, selector)}


def _selected(library: Library, target: Target) -> set[str]:
    if not (target.include or target.exclude or target.within):
        return _every_name(library)
    excluded = _union(library, target.exclude)
    names = (_union(library, target.include) if target.include else _every_name(library)) - excluded
    if target.within:
        names &= matching(library, target.within)
    asked = set(names) if target.include or target.within else set()
    # A category stays while it has members. A flat subset gets only the categories that it asks for.
    wanted = set(names)
    names -= {category.skill_name for category in library.categories.values()}
    for category in library.categories.values():
        if not names.isdisjoint(category.members) or (
            category.skill_name in asked and category.skill_name in library.skills
        ):
            lineage = (f"category-{above}" for above in library.lineage(category.id))
            names.update(name for name in lineage if name in wanted or target.listing != "flat")
    for pack in library.packs.values():
        if pack.skill_name not in asked and not names.issuperset(pack.members):
            names.discard(pack.skill_name)
    return names - excluded
