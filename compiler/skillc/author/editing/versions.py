"""`bump`: raises the version of each skill and plugin that ships something else than it did."""

from collections.abc import Collection
from typing import NamedTuple

from skillc.author.editing import rules
from skillc.base.errors import Refusal
from skillc.base.paths import CONFIG, ENTRY, ancestors
from skillc.base.versions import parse_version
from skillc.core.emit.manifest_edits import with_version
from skillc.core.emit.releases import releases, skills_of
from skillc.core.engine.compile import valid_library
from skillc.core.engine.edit_set import EditSet
from skillc.core.formats.yaml import Keys
from skillc.core.git.history import changed_since, last_edits
from skillc.core.source.identity import changed_paths
from skillc.core.source.loader import load, with_settings_of
from skillc.core.source.model import Library, Plugin, Skill
from skillc.core.source.plugins import stated_versions
from skillc.core.trees.git_tree import GitTree
from skillc.core.trees.work import WorkTree

_STATES_VERSION = r'(^|[ {,])"?version"?[ ]*:|^name:'


class Bump(NamedTuple):
    name: str
    before: str  # empty for a plugin that has changed, and states no version to raise
    after: str
    kind: str = "skill"


def bump(work: WorkTree, base: str | None, part: str, only: Collection[str]) -> tuple[EditSet, list[Bump]]:
    """The new version is counted from the base's, so a second run changes nothing."""
    library, edit_set, bumps = valid_library(work), EditSet(work), []
    skills, plugins = _chosen(library, only)
    for commit, (some_skills, some_plugins) in _by_base(work, library, base, skills, plugins).items():
        paths = changed_since(work.root, commit)
        steps = paths.union(*map(ancestors, paths), [""] * bool(paths))
        folders = [one.folder for one in some_skills] + [one.folder for one in some_plugins]
        if library.settings.in_place and steps.isdisjoint(folders):
            continue
        earlier = load(with_settings_of(GitTree.at(work, commit), library))
        for skill in some_skills:
            if (old := earlier.skills.get(skill.name)) and changed_paths(old, skill):
                current, was = library.version_of(skill), earlier.version_of(old)
                if version := _raised(current, was, part, skill.entry):
                    _state(edit_set, skill, version)
                    bumps.append(Bump(skill.name, current, version))
        for name, was, current in releases(earlier, library, paths, [one.name for one in some_plugins]):
            version = _raised(current, was, part, CONFIG) if was and current else ""
            if version or not current:
                bumps.append(Bump(name, current, version, "plugin"))
            if version:
                _release(edit_set, library, library.plugins[name], version)
    if edit_set.written:
        edit_set.verified()
    return edit_set, sorted(bumps, key=lambda one: (one.kind == "plugin", one.name))


def _chosen(library: Library, only: Collection[str]) -> tuple[list[Skill], list[Plugin]]:
    skills = [
        library.require_skill(n)
        for n in dict.fromkeys(only)
        if n not in library.plugins or n in library.skills
    ]
    names = {skill.name for skill in skills}
    plugins = [
        p for p in library.plugins.values() if not only or p.name in only or names & skills_of(library, p)
    ]
    # A skill that ships from its source and states no version goes by its plugin's.
    chosen = skills if only else library.skills.values()
    return [one for one in chosen if one.version or not (one.plugins or one.internal)], plugins


def _by_base(
    work: WorkTree, library: Library, base: str | None, skills: list[Skill], plugins: list[Plugin]
) -> dict[str, tuple[list[Skill], list[Plugin]]]:
    """With no `base`, each is compared with the commit that gave it its version."""
    head = GitTree.at(work, base or "HEAD").repository.commit(base or "HEAD")
    of_skills = [[one.entry, one.contract_path, *[CONFIG] * (not one.version)] for one in skills]
    of_plugins = [
        [place.path for place, _ in stated_versions(one) if len(place.keys) == 1][:1]
        or [*(place.path for place in one.manifests), *_settings_for(library, one)]
        for one in plugins
    ]
    paths = sorted({path for some in (*of_skills, *of_plugins) for path in some})
    edits = {} if base or not paths else last_edits(work.root, paths, _STATES_VERSION)
    groups: dict[str, tuple[list[Skill], list[Plugin]]] = {}
    versioned: list[Skill | Plugin] = [*skills, *plugins]
    for one, files in zip(versioned, (*of_skills, *of_plugins), strict=True):
        _, commit = min((edits[path] for path in files if path in edits), default=(0, head))
        group = groups.setdefault(commit, ([], []))
        group[0].append(one) if isinstance(one, Skill) else group[1].append(one)
    return groups


def _settings_for(library: Library, plugin: Plugin) -> list[str]:
    """The file of skillc's own that has a plugin's version, if one has."""
    data = library.settings.data
    if plugin.manifests:
        return [CONFIG] * ("version" in data and data.get("name") == plugin.name)
    return [library.packs[plugin.name].path if plugin.folder and data.get("plugins") == "packs" else CONFIG]


def _raised(current: str, was: str, part: str, path: str) -> str:
    """Empty if it is high enough already."""
    if (now := parse_version(current)) is None:
        raise Refusal(rules.CANNOT_BUMP.at(path, f'"{current}" is not a semantic version'))
    # A prerelease of the wanted size becomes its own release, as 2.0.0-rc.1 becomes 2.0.0.
    wanted = (parse_version(was) or now).replace(build=None).next_version(part)
    return (
        "v" * (current[0] == "v") + str(wanted) if now.finalize_version() < wanted or current == was else ""
    )


def _release(edit_set: EditSet, library: Library, plugin: Plugin, version: str) -> None:
    for place, _ in stated_versions(plugin):
        edit_set.write(place.path, with_version(edit_set.bytes_at(place.path), place, version))
    for path in _settings_for(library, plugin):
        edit_set.edit(path, {("version",): version.removeprefix("v")})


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
