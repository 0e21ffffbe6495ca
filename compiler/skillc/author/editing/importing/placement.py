"""Gives each skill that was found a name and a folder in `skill-src/`."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile

from skillc.author.editing.importing.sources import Source
from skillc.author.editing.names import slug
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, SOURCE, ancestors, basename, is_skill_name, is_within, join
from skillc.core.source.discovery import Found
from skillc.core.trees.tree import FOLDER, Tree

IMPORTED, PRESENT, SKIPPED = "imported", "present", "skipped"

# These say that skills are inside, and nothing about which.
_CONTAINERS = frozenset(("skills", "skill", "plugins", SOURCE))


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

    def skip(self, reason: str) -> None:
        self.status, self.reason = SKIPPED, reason

    def refuse(self, problem: Diagnostic) -> None:
        self.skip(
            f"{basename(problem.path)}:{problem.line}: {problem.message} ({problem.code}). {problem.fix}"
        )


def is_hidden(path: str) -> bool:
    return any(part.startswith(".") for part in path.split("/"))


def telling_parts(path: str, below: str, leave_out: Collection[str] = ()) -> tuple[str, ...]:
    """The folders between `below` and a path that name a plugin or a category."""
    above = (
        up for up in ancestors(path)[::-1] if up != below and is_within(up, below) and up not in leave_out
    )
    return tuple(name for name in map(basename, above) if name not in _CONTAINERS and name[0] not in "._")


def named(source: Source, skills: list[Found]) -> list[Item]:
    """Every skill under the name that it will have. Of several with one name, all but one are skipped."""
    items = [Item(found.folder, name=_legal_name(source, found), found=found) for found in skills]
    for item, found in zip(items, skills, strict=True):
        if found.problems:
            item.refuse(found.problems[0])
        elif not item.name:
            item.skip(f'no legal name can be made of "{found.name}"; give one with --as')
    for rivals in _by_name(items).values():
        _qualify(source, rivals)
    for name, rivals in _by_name(items).items():
        first, *others = sorted(rivals, key=partial(_standing, source))
        # Whether one of them is the library's own shows only once they are fixed.
        for other in () if is_own(source, first) else others:
            other.skip(f'it differs from {first.origin}, which is also named "{name}" and was taken')
    return items


def is_own(source: Source, item: Item) -> bool:
    return source.in_place and is_within(item.origin, SOURCE)


def _standing(source: Source, item: Item) -> tuple[bool, ...]:
    return not is_own(source, item), is_hidden(item.origin), basename(item.origin) != item.name


def _legal_name(source: Source, found: Found) -> str:
    folder = basename(found.folder) or source.name
    candidates = (found.name, folder, slug(found.name), slug(folder))
    return next(filter(is_skill_name, candidates), "")


def _by_name(items: list[Item]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = {}
    for item in items:
        if item.status != SKIPPED:
            groups.setdefault(item.name, []).append(item)
    return groups


def _qualify(source: Source, rivals: list[Item]) -> None:
    """Hosts tell two plugins' `init` apart as `plugin:init`. In one flat folder, that is `plugin-init`."""
    rivals = [item for item in rivals if not is_hidden(item.origin) and not is_own(source, item)]
    groups = [telling_parts(item.origin, source.below) for item in rivals]
    if len(distinct := set(groups)) > 1:
        lasts = Counter(group[-1:] for group in distinct)
        for item, group in zip(rivals, groups, strict=True):
            prefix = group[-1:] if lasts[group[-1:]] == 1 else group
            if prefix != (item.name,):
                item.name = slug("-".join((*prefix, item.name)))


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
