"""`bump`: raises the version of each skill that builds to something else than it did."""

from collections.abc import Collection
from typing import NamedTuple

from skillc.author.editing import rules
from skillc.author.editing.names import skill_named
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY
from skillc.base.versions import parse_version
from skillc.core.engine.compile import valid_library
from skillc.core.engine.edit_set import EditSet
from skillc.core.formats.yaml import Keys
from skillc.core.source.identity import changed_paths
from skillc.core.source.loader import load
from skillc.core.source.model import Skill
from skillc.core.trees.git_tree import GitTree
from skillc.core.trees.work import WorkTree


class Bump(NamedTuple):
    name: str
    before: str
    after: str


def bump(work: WorkTree, base: str, part: str, only: Collection[str]) -> tuple[EditSet, list[Bump]]:
    """The new version is counted from the base's, so a second run changes nothing."""
    earlier = load(GitTree.at(work, base))
    library, edit_set, bumps = valid_library(work), EditSet(work), []
    chosen = [skill_named(library, name) for name in dict.fromkeys(only)] or list(library.skills.values())
    for skill in chosen:
        if not (old := earlier.skills.get(skill.name)) or not changed_paths(old, skill):
            continue
        current, was = skill.version or library.settings.version, old.version or earlier.settings.version
        if (now := parse_version(current)) is None:
            line = skill.lines.get("metadata") or skill.lines.get("version", 1)
            raise Refusal(rules.CANNOT_BUMP.at(skill.entry, f'"{current}" is not a semantic version', line))
        # A prerelease of the wanted size becomes its own release, as 2.0.0-rc.1 becomes 2.0.0.
        wanted = (parse_version(was) or now).replace(build=None).next_version(part)
        if now.finalize_version() < wanted or current == was:
            version = "v" * (current[0] == "v") + str(wanted)
            _state(edit_set, skill, version)
            bumps.append(Bump(skill.name, current, version))
    if bumps:
        edit_set.verified()
    return edit_set, bumps


def _state(edit_set: EditSet, skill: Skill, version: str) -> None:
    """Write it wherever the skill states a version; failing that, in its contract or its metadata."""
    frontmatter, places = skill.frontmatter, list[Keys]()
    metadata = frontmatter.get("metadata") or {}
    if ENTRY in skill.sources:
        places += [("version",)] if "version" in frontmatter else []
        if "version" in metadata or not (places or skill.contract or "value" in metadata):
            places.append(("metadata", "version"))
        edit_set.edit(skill.entry, dict.fromkeys(places, version))
    # A template's head is not YAML until it is rendered; it can show the contract's as `skill.version`.
    if "version" in skill.contract or not places:
        edit_set.edit(skill.contract_path, {("version",): version.removeprefix("v")})
