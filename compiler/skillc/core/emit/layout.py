"""Which skills a target gets, and where each one goes."""

from collections.abc import Iterable
from typing import NamedTuple

from skillc.base.paths import ENTRY, ancestors, is_within, join, parent
from skillc.core.formats.markdown import as_destination
from skillc.core.source.model import Library, Pack, Skill, Target, flat_name
from skillc.core.source.selectors import matching_any, selected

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
    pinned = matching_any(library, target.pinned) | {target.within.replace(":", "-")}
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
