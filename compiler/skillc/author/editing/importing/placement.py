"""Gives each skill that was found a name and a folder in `skill-src/`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import takewhile

from skillc.author.editing.importing.sources import Source
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, SOURCE, ancestors, basename, is_within, join
from skillc.core.source.discovery import Found
from skillc.core.source.outside import unlink_internal
from skillc.core.source.published import Manifests, candidates_among, telling_parts
from skillc.core.trees.tree import FOLDER, Tree

IMPORTED, UPDATED, PRESENT, SKIPPED = "imported", "updated", "present", "skipped"


@dataclass
class Item:
    """A skill, or one of a library's other files, on its way in."""

    origin: str
    destination: str = ""
    name: str = ""
    found: Found | None = None
    status: str = IMPORTED
    reason: str = ""
    fixes: list[str] = field(default_factory=list)
    warnings: list[Diagnostic] = field(default_factory=list)
    withheld: str = ""  # why it is imported only if it is named

    def skip(self, reason: str) -> None:
        self.status, self.reason = SKIPPED, reason

    def refuse(self, problem: Diagnostic) -> None:
        self.skip(
            f"{basename(problem.path)}:{problem.line}: {problem.message} ({problem.code}). {problem.fix}"
        )


def named(source: Source, skills: list[Found], manifests: Manifests | None) -> list[Item]:
    """Every skill under the name that it will have. Of several with one name, all but one are skipped."""

    def is_source(found: Found) -> bool:
        return source.in_place and is_within(found.folder, SOURCE)

    items, candidates = [], candidates_among(skills, source.below, source.name, manifests, is_source)
    unlink_internal(candidates)
    for one in candidates:
        found, first = one.found, one.taken_instead
        items.append(item := Item(found.folder, name=one.name, found=found, withheld=one.withheld))
        if found.problems:
            item.refuse(found.problems[0])
        elif not item.name:
            item.skip(f'no legal name can be made of "{found.name}"; give one with --as')
        # Whether one of them is the library's own shows only once they are fixed.
        elif first and not is_source(first.found):
            item.skip(
                f'it differs from {first.found.folder}, which is also named "{one.name}" and was taken. '
                f"To have this one too, import again with --skill {found.folder} --as NAME"
            )
    return items


def is_own(source: Source, item: Item) -> bool:
    return source.in_place and is_within(item.origin, SOURCE)


def place(source: Source, items: list[Item], library: Tree, existing: Mapping[str, Found], home: str) -> None:
    """Plugin and category folders are kept, so that `new taxonomy` can start from them."""
    skill_folders = {item.origin for item in items}
    groups = {item.origin: telling_parts(item.origin, source.below, skill_folders) for item in items}
    # A folder that holds every skill tells none from another.
    common = len(list(takewhile(lambda parts: len(set(parts)) == 1, zip(*groups.values(), strict=False))))
    sizes = Counter(group[:depth] for group in groups.values() for depth in range(1, len(group) + 1))
    taken = {found.folder for found in existing.values()}
    their_sources = join(source.below, SOURCE)
    for item in items:
        group = groups[item.origin]
        if not is_within(item.origin, their_sources):  # whose folders can name categories
            alone = group[-1:] == (item.name,) and sizes[group] == 1
            group = group[common : len(group) - alone]
        folder = home
        for part in group if home == SOURCE else ():
            if f"{folder}/{part}" in taken or library.kind(f"{folder}/{part}") not in (None, FOLDER):
                break
            folder = f"{folder}/{part}"
        item.destination = existing[item.name].folder if item.name in existing else join(folder, item.name)
    holders = {up for item in items for up in ancestors(item.destination)}
    for item in (item for item in items if item.name not in existing):
        if library.kind(f"{item.destination}/{ENTRY}"):
            item.skip(f"{item.destination} holds another skill")
        # A skill cannot share a folder with a group, since the group's skills would be inside it.
        while item.destination in holders or library.entries(item.destination):
            item.destination += f"/{item.name}"
