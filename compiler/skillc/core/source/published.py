"""Which of the skills in someone's repository it publishes, and the name that each has outside it.

`import` and `install` both go by this, so they take the same skills.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field

from skillc.base.paths import SOURCE, ancestors, basename, is_skill_name, is_within, join, parent
from skillc.base.words import normalise
from skillc.core.source.discovery import Found
from skillc.core.source.model import Marketplace, Plugin, Settings, is_marked_internal
from skillc.core.source.plugins import PLUGINS, read_plugins
from skillc.core.source.records import YamlLoader
from skillc.core.source.scan import NOT_SHIPPED
from skillc.core.trees.tree import Tree

# These say that skills are inside, and nothing about which.
_CONTAINERS = frozenset(("skills", "skill", "plugins", SOURCE))
_ABOUT_THE_REPOSITORY = ("docs", "doc", "vendor", "third_party", "dist", "build")


@dataclass
class Candidate:
    found: Found
    name: str  # empty if no legal one can be made
    withheld: str = ""  # why it comes only to those who name it
    taken_instead: Candidate | None = None  # the other one of its name
    others: list[Candidate] = field(default_factory=list)  # those that it was taken instead of


class Manifests:
    """What a repository's plugins and marketplaces say that it publishes."""

    def __init__(self, tree: Tree) -> None:
        self.plugins, self.marketplaces = read_plugins(YamlLoader(tree), Settings({"sources": []}, ()))
        folders = (tree.resolve(folder) for one in self.plugins for folder in one.skill_folders)
        self.folders = {real for real in folders if real is not None and tree.kind(real)}

    def lists(self, found: Found) -> bool:
        places = (found.folder, *found.copies)
        return any(place in self.folders or parent(place) in self.folders - {""} for place in places)

    def plugin_of(self, folder: str) -> Plugin | None:
        holding = (one for one in self.plugins if is_within(folder, one.folder))
        return max(holding, key=lambda one: len(one.folder), default=None)

    def marketplace_of(self, plugin: Plugin) -> Marketplace | None:
        return next((one for one in self.marketplaces if plugin.folder in one.folders), None)

    def elsewhere(self) -> Iterator[tuple[str, str, str, str]]:
        """Each marketplace plugin that is in another repository: the file, its name, address and folder."""
        seen = set()
        for market in self.marketplaces:
            for number, folder in enumerate(market.folders):
                entry = market.data[PLUGINS][number]
                if (
                    folder is None
                    and isinstance(entry, dict)
                    and (name := str(entry.get("name"))) not in seen
                ):
                    seen.add(name)
                    source = entry.get("source")
                    inside = str(source.get("path") or "") if isinstance(source, dict) else ""
                    yield market.path, name, _address_of(source), inside


def _address_of(source: object) -> str:
    if not isinstance(source, dict):
        return source if isinstance(source, str) else ""
    place, ref = source.get("repo") or source.get("url"), source.get("sha") or source.get("ref")
    return f"{place}#{ref}" if place and ref else str(place or "")


def slug(text: str, longest: int = 64) -> str:
    """Empty if the text has no Latin letter or digit."""
    return "-".join(re.findall(r"[a-z0-9]+", normalise(text)))[:longest].rstrip("-")


def is_hidden(path: str) -> bool:
    return any(part.startswith(".") for part in path.split("/"))


def telling_parts(path: str, below: str, leave_out: Collection[str] = ()) -> tuple[str, ...]:
    """The folders between `below` and a path that name a plugin or a category."""
    above = (
        up for up in ancestors(path)[::-1] if up != below and is_within(up, below) and up not in leave_out
    )
    return tuple(name for name in map(basename, above) if name not in _CONTAINERS and name[0] not in "._")


def why_not_published(folder: str) -> str:
    """What a skill's place says against it, where no manifest lists it."""
    *above, name = folder.split("/")
    if not NOT_SHIPPED.isdisjoint(above) or (not above and name in NOT_SHIPPED) or name.startswith("_"):
        return "it is a fixture, template or example"
    return f"it is in {above[0]}/" if above and above[0] in _ABOUT_THE_REPOSITORY else ""


def candidates_among(
    skills: list[Found],
    below: str,
    own_name: str,
    manifests: Manifests | None,
    is_own: Callable[[Found], bool] = lambda _: False,
) -> list[Candidate]:
    """One for each skill, in order. Without `manifests`, none is withheld.

    `own_name` is for a skill that is the whole tree. One that `is_own` is the library's already.
    """
    everything = [Candidate(found, _legal_name(found, own_name)) for found in skills]
    if manifests:
        _withhold(everything, below, manifests)
    for rivals in _by_name(everything):
        visible = [one for one in rivals if not is_hidden(one.found.folder) and not is_own(one.found)]
        _qualify([one for one in visible if not one.withheld], below)

    def standing(one: Candidate) -> tuple[bool, ...]:
        folder = one.found.folder
        is_listed = bool(manifests and manifests.lists(one.found))
        return (
            not is_own(one.found),
            bool(one.withheld),
            not is_listed,
            is_hidden(folder),
            basename(folder) != one.name,
        )

    for rivals in _by_name(everything):
        first, *first_others = sorted(rivals, key=standing)
        first.others = first_others
        for other in first_others:
            other.taken_instead = first
    return everything


def _withhold(everything: list[Candidate], below: str, manifests: Manifests) -> None:
    listed = {one.name for one in everything if manifests.lists(one.found)}
    for one in everything:
        inside = one.found.folder[len(below) :].lstrip("/")
        if manifests.lists(one.found) or not inside or is_within(one.found.folder, join(below, SOURCE)):
            continue
        if one.name in listed:
            one.withheld = "the repository publishes another skill of this name"
        elif listed and is_hidden(inside):
            one.withheld = "it is for the repository's contributors: no plugin has it"
        else:
            places = (place[len(below) :].lstrip("/") for place in (one.found.folder, *one.found.copies))
            reasons = [why_not_published(place) for place in places]
            one.withheld = reasons[0] if all(reasons) else ""
    if all(one.withheld for one in everything):  # a repository of examples publishes those
        for one in everything:
            one.withheld = ""
    for one in everything:
        if is_marked_internal(one.found.frontmatter) and one.found.folder != below:
            one.withheld = "it is marked `metadata.internal`"


def _legal_name(found: Found, own_name: str) -> str:
    folder = basename(found.folder) or own_name
    if is_skill_name(found.name):
        return found.name
    return next(filter(is_skill_name, (folder, slug(found.name), slug(folder))), "")


def _by_name(everything: list[Candidate]) -> list[list[Candidate]]:
    groups: dict[str, list[Candidate]] = {}
    for one in everything:
        if one.name and not one.found.problems:
            groups.setdefault(one.name, []).append(one)
    return [rivals for rivals in groups.values() if len(rivals) > 1]


def _qualify(rivals: list[Candidate], below: str) -> None:
    """Hosts tell two plugins' `init` apart as `plugin:init`. In one flat folder, that is `plugin-init`."""
    groups = [telling_parts(one.found.folder, below) for one in rivals]
    if len(distinct := set(groups)) > 1:
        lasts = Counter(group[-1:] for group in distinct)
        for one, group in zip(rivals, groups, strict=True):
            prefix = group[-1:] if lasts[group[-1:]] == 1 else group
            if prefix != (one.name,):
                one.name = slug("-".join((*prefix, one.name)))
