"""Which skills a target gets, and where each one goes."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillc.base.paths import ENTRY, ancestors, is_within, join, parent
from skillc.core.formats.markdown import as_destination
from skillc.core.source.model import Library, Pack, Skill, Target, flat_name

# A skill inside another's folder is listed by no host, as long as its entry file has another name.
NESTED_ENTRY = "GUIDE.md"
NESTED_FOLDER = "skills"
# Codex gives up on a root with more folders than this, and does not look into hidden ones. Some tools
# do not copy hidden folders either, so only a library that needs it gets one.
SCANNED_FOLDERS = 2000
UNSCANNED_FOLDER = ".skills"

_EXPANDED_BY_HOST = frozenset(("skill-folder-variable", "inline-shell"))


class Place(NamedTuple):
    folder: str  # from the target's folder
    entry: str

    @property
    def listed(self) -> bool:
        return self.entry == ENTRY

    def path(self, inside: str = ENTRY) -> str:
        return join(self.folder, self.entry if inside == ENTRY else inside)


class Layout(dict[str, Place]):
    """By skill name, sorted."""

    def __init__(self, places: Iterable[tuple[str, Place]] = ()) -> None:
        super().__init__(places)
        self.packs: dict[str, list[Pack]] = {}  # the unlisted packs that each category's index leads to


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


def lay_out(library: Library, target: Target) -> Layout:
    names = selected(library, target)
    renamed = dict(target.renamed)
    layout = Layout((name, Place(renamed.get(name) or flat_name(name), ENTRY)) for name in sorted(names))
    if target.listing == "flat":
        return layout
    leading = {
        group_id
        for group_id in library.categories
        if f"category-{group_id}" in names and leads_on(library, group_id)
    }
    lineages = map(library.lineage, leading)
    tops = {lineage[0]: f"category-{lineage[-1]}" for lineage in lineages if leading.issuperset(lineage)}
    pinned = _union(library, target.pinned) | {target.within.replace(":", "-")}
    packs = {pack.skill_name: pack for pack in library.packs.values()}
    homes = {}
    for name in layout:
        if name in pinned or (name in library.skills and stays_listed(library.skills[name])):
            continue
        # A skill that no index would lead to stays listed.
        if home := next((group_id for group_id in _homes(library, name, packs) if group_id in tops), None):
            homes[name] = tops[home]
            if name in packs and name not in library.categories[home].members:
                layout.packs.setdefault(home, []).append(packs[name])
    folder = NESTED_FOLDER if _scanned_folders(library, target, names) < SCANNED_FOLDERS else UNSCANNED_FOLDER
    layout.update(
        (name, Place(f"{top}/{folder}/{flat_name(name)}", NESTED_ENTRY)) for name, top in homes.items()
    )
    return layout


def stays_listed(skill: Skill) -> bool:
    """Pinned, or in need of something that a host does only for a skill that it lists."""
    # At the top a host can hide a manual-only skill from the model, and the user can still call it.
    if skill.contract.get("pinned") or skill.manual_only:
        return True
    return any(
        content.frontmatter.get("hooks")
        or content.frontmatter.get("context") == "fork"
        or content.frontmatter.get("disable-model-invocation") is True
        or not _EXPANDED_BY_HOST.isdisjoint(content.features)
        for content in (skill.content, *skill.variants.values())
    )


def leads_on(library: Library, category: str) -> bool:
    """Whether a model can get from a category's skill to its index. A hand-written one may not say how."""
    written = library.skills.get(f"category-{category}")
    return written is None or (not written.manual_only and mentions_index(library, written))


def mentions_index(library: Library, skill: Skill) -> bool:
    return bool(library.tree.parsed(skill.content.files[ENTRY], _mentions_index))


def _mentions_index(content: bytes) -> bool:
    return b"references/index." in content


def _homes(library: Library, name: str, packs: dict[str, Pack]) -> tuple[str, ...]:
    """The categories that a skill could sit beneath, best first. A pack goes with its members."""
    if name.startswith("category-") and (category := library.categories.get(name.removeprefix("category-"))):
        return (category.parent,) if category.parent else ()
    names = (name, *packs[name].members) if name in packs else (name,)
    return tuple(
        group_id for one in names if one in library.skills for group_id in library.skills[one].categories
    )


def _scanned_folders(library: Library, target: Target, names: set[str]) -> int:
    """No fewer than the folders that the target will have."""
    if len(names) >= SCANNED_FOLDERS:
        return len(names)
    total = 1 + 2 * len(library.categories) + 2 * len(library.packs)  # the root, and what these generate
    for name in names:
        total += 1
        if skill := library.skills.get(name):
            inside = {parent(path) for path in skill.content_for(target.name).files if "/" in path}
            total += len(inside.union(*map(ancestors, inside))) + bool(skill.contract or skill.manual_only)
    return total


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


def selected(library: Library, target: Target) -> set[str]:
    """The names of the skills that a target gets."""
    excluded = _union(library, target.exclude)
    if target.name == "plugin" and target.path:
        excluded |= {name for name, skill in library.skills.items() if skill.internal} - {*target.include}
    if not (target.include or excluded or target.within):
        return _every_name(library)
    choices = [_union(library, given) for given in (target.include, target.within.split()) if given]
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
