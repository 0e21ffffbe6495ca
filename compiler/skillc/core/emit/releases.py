"""Which plugins a change reaches. Hosts update a plugin only when its version rises."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from skillc.base.paths import BUILD, EVALS, KNOWLEDGE, PACKS, SOURCE, ancestors, is_public, is_within, join
from skillc.base.versions import version_order
from skillc.core.emit.manifest_edits import with_version
from skillc.core.emit.plugins import plugin_targets
from skillc.core.source.generated import is_generated
from skillc.core.source.identity import changed_paths
from skillc.core.source.model import Library, Plugin
from skillc.core.source.plugins import stated_versions
from skillc.core.source.selectors import selected

# At a repository's top, these are about the repository.
_REPOSITORY = (
    BUILD,
    SOURCE,
    PACKS,
    KNOWLEDGE,
    EVALS,
    "docs",
    "doc",
    "test",
    "tests",
    "plugins",
    "site",
    "dist",
)
_USUAL = ("hooks", "scripts", "bin")


class Release(NamedTuple):
    """A plugin whose shipped content has changed."""

    name: str
    before: str
    after: str

    @property
    def unbumped(self) -> bool:
        return bool(self.before) and version_order(self.after) <= version_order(self.before)


def skills_of(library: Library, plugin: Plugin) -> set[str]:
    outputs = library.settings.data.get("outputs", ())  # their skills know their plugins
    targets = [
        t for t in library.settings.targets if t.path in plugin.skill_folders and t.path not in outputs
    ]
    targets += [] if library.settings.in_place else filter(None, [plugin_targets(library).get(plugin.name)])
    own = {name for name, skill in library.skills.items() if plugin.name in skill.plugins}
    return own.union(*(selected(library, target) for target in targets))


def ships(library: Library, plugin: Plugin) -> Callable[[str], bool]:
    """Says whether a source that is in none of a plugin's skills is one of that plugin's files."""
    skills = [skill for skill in library.skills.values() if plugin.name in skill.plugins]
    named = {one.path for one in plugin.components} | {one.path for one in plugin.manifests if not one.keys}
    named.update(path for skill in skills for path in skill.content.uses)
    if any("contextFileName" in one.data or one.path == "gemini-extension.json" for one in plugin.manifests):
        named.update(
            join(plugin.folder, str(one.data.get("contextFileName", "GEMINI.md"))) for one in plugin.manifests
        )
    others = {one.folder for one in library.plugins.values() if one.folder != plugin.folder} - {""}
    others.update(
        library.found.skills, (target.path for target in library.settings.targets), plugin.skill_folders
    )
    is_alone = sum(one.folder == plugin.folder for one in library.plugins.values()) == 1
    # What skillc.yaml makes of a library is its skills; the rest of that repository is seldom meant.
    takes_all = is_alone and bool(plugin.manifests and (plugin.components or skills or plugin.folder))

    def is_shipped(path: str) -> bool:
        steps = (path, *ancestors(path))
        if not named.isdisjoint(steps):
            return True
        if not is_within(path, plugin.folder) or not others.isdisjoint(steps) or not is_public(path):
            return False
        top, is_deeper, _ = path[len(plugin.folder) :].lstrip("/").partition("/")
        if top in ("commands", "agents") or not takes_all:
            return is_alone and (top in ("commands", "agents") or (top in _USUAL and bool(plugin.components)))
        return bool(plugin.folder) or (bool(is_deeper) and top not in _REPOSITORY and top[0] != ".")

    return is_shipped


def releases(
    before: Library, after: Library, paths: Collection[str], only: Collection[str] | None = None
) -> list[Release]:
    """`paths` are the files that differ."""
    found = []
    for name, plugin in after.plugins.items():
        if (old := before.plugins.get(name)) and (only is None or name in only):
            sides = (ships(before, old), ships(after, plugin))
            files = (p for p in paths if any(side(p) for side in sides) and not is_generated(after.tree, p))
            if _skills_differ(before, old, after, plugin) or any(
                _differs(before, after, plugin, p) for p in files
            ):
                found.append(Release(name, old.version, plugin.version))
    return found


def _skills_differ(before: Library, old: Plugin, after: Library, new: Plugin) -> bool:
    names = skills_of(after, new)
    if names != skills_of(before, old):
        return True
    groups = any(name not in after.skills for name in names)
    if groups and (before.packs, before.categories) != (after.packs, after.categories):
        unversioned = [
            {k: v.data | {"version": ""} for k, v in side.packs.items() if v.skill_name in names}
            for side in (before, after)
        ]
        nodes = [
            {k: v for k, v in side.categories.items() if v.skill_name in names} for side in (before, after)
        ]
        if unversioned[0] != unversioned[1] or nodes[0] != nodes[1]:
            return True
    return any(changed_paths(before.skills.get(name), after.skills.get(name)) for name in names)


def _differs(before: Library, after: Library, plugin: Plugin, path: str) -> bool:
    """In more than the version."""
    place = next((one for one, _ in stated_versions(plugin) if one.path == path), None)
    if place is None or not before.tree.kind(path) or not after.tree.kind(path):
        return True
    try:
        return len({with_version(side.tree.read(path), place, "0") for side in (before, after)}) > 1
    except ValueError, IndexError:
        return True
