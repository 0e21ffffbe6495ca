"""`bump`: raises the version of each skill that builds to something else than it did."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

from skillc.authoring import rules
from skillc.authoring.names import skill_named
from skillc.authoring.pending import Pending
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY
from skillc.emit.projection import project
from skillc.engine.compile import valid_library
from skillc.formats.yaml import Keys
from skillc.source.loader import load
from skillc.source.model import Library, Skill, Target
from skillc.trees.stored import StoredTree
from skillc.trees.work import WorkTree

PARTS = ("major", "minor", "patch")

_VERSION = r"(v?)(\d{1,18})(?:\.(\d{1,18})(?:\.(\d{1,18}))?(-[0-9A-Za-z.-]+)?(?:\+[0-9A-Za-z.-]+)?)?"


class Bump(NamedTuple):
    name: str
    before: str
    after: str


def bump(work: WorkTree, base: str, part: str, only: Collection[str]) -> tuple[Pending, list[Bump]]:
    """The new version is counted from the base's, so a second run changes nothing."""
    earlier = load(StoredTree.at(work, base))
    library, pending, bumps = valid_library(work), Pending(work), []
    chosen = [skill_named(library, name) for name in dict.fromkeys(only)] or list(library.skills.values())
    changed = _changed(earlier, library)
    for skill in (skill for skill in chosen if skill.name in changed):
        current = skill.version or library.settings.version
        order = _order(current, skill)
        was = earlier.skills[skill.name].version or earlier.settings.version
        wanted = _raised(_order(was, skill) if re.fullmatch(_VERSION, was) else order, part)
        if order[:3] < wanted or (order[:3] == wanted and current == was):
            version = "v" * (current[0] == "v") + ".".join(map(str, wanted))
            _state(pending, skill, version)
            bumps.append(Bump(skill.name, current, version))
    if bumps:
        pending.verified()
    return pending, bumps


def _changed(earlier: Library, library: Library) -> set[str]:
    """The skills of both whose contract, or whose files in any target, differ."""
    both = earlier.skills.keys() & library.skills.keys()
    changed = {name for name in both if earlier.skills[name].contract != library.skills[name].contract}
    varied = {target for one in (earlier, library) for s in one.skills.values() for target in s.variants}
    for target in ("plugin", *varied):
        old, new = (project(one, Target(target, "")).skills for one in (earlier, library))
        for name in both - changed:
            stamps = [
                {p: (f.digest, f.executable) for p, f in side[name].files.items()} for side in (old, new)
            ]
            changed.update([name] if stamps[0] != stamps[1] else [])
    return changed


def _order(version: str, skill: Skill) -> tuple[int, ...]:
    """Its three numbers, then 0 for a prerelease and 1 for a release."""
    found = re.fullmatch(_VERSION, version)
    if not found:
        line = skill.lines.get("metadata") or skill.lines.get("version", 1)
        raise Refusal(rules.CANNOT_BUMP.at(skill.entry, f'"{version}" is not a semantic version', line))
    return (*(int(number or 0) for number in found.group(2, 3, 4)), int(not found[5]))


def _raised(order: tuple[int, ...], part: str) -> tuple[int, ...]:
    """A prerelease of the wanted size becomes its own release, as 2.0.0-rc.1 becomes 2.0.0."""
    at = PARTS.index(part)
    step = int(bool(order[3]) or any(order[at + 1 : 3]))
    return (*order[:at], order[at] + step, *[0] * (2 - at))


def _state(pending: Pending, skill: Skill, version: str) -> None:
    """Write it wherever the skill states a version; failing that, in its contract or its metadata."""
    frontmatter, places = skill.frontmatter, list[Keys]()
    metadata = frontmatter.get("metadata") or {}
    if ENTRY in skill.sources:
        places += [("version",)] if "version" in frontmatter else []
        if "version" in metadata or not (places or skill.contract or "value" in metadata):
            places.append(("metadata", "version"))
        pending.edit(skill.entry, dict.fromkeys(places, version))
    # A template's head is not YAML until it is rendered; it can show the contract's as `skill.version`.
    if "version" in skill.contract or not places:
        pending.edit(skill.contract_path, {("version",): version.removeprefix("v")})
