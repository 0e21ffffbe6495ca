"""What a plugin has besides its components: which skills, and the files that all of them use."""

import re
from functools import cache, cached_property

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import DEFAULT_PATHS, ancestors, basename, is_within, join, parent
from skillc.core.emit.projection import Projection, project
from skillc.core.emit.releases import ships, skills_of
from skillc.core.hosts import rules
from skillc.core.hosts.plugin_checks import ROOTED
from skillc.core.hosts.translation.model import ROOT
from skillc.core.queries.query import query
from skillc.core.source.generated import is_generated
from skillc.core.source.model import Library, Plugin, Skill, Target
from skillc.core.source.plugins import MANIFESTS
from skillc.core.source.selectors import selected
from skillc.core.source.walk import holds_key
from skillc.core.trees.tree import FOLDER, File, Tree

# One host or another loads these by itself, so a copy would run beside its translation.
_LOADED = (".mcp.json", "mcp.json", "hooks/hooks.json", *MANIFESTS.values())
# A package manager's login, and a person's own settings in a tool's folder, such as `.claude/kit.local.md`.
_PERSONAL = r"(?i)(?:^|/)(?:\.npmrc|\.yarnrc(?:\.yml)?|\.[^/]+/[^/]+\.local\.\w+)$"


@query
def folder_references(tree: Tree, _: str, file: File) -> list[str] | None:
    """The paths that a file names in the plugin's folder; None if it never names that folder.

    A query of its own, so that another edit to a skill still costs only that skill's copies.
    """
    text = tree.content(file).decode(errors="replace")
    return sorted(set(re.findall(ROOTED, text))) if re.search(ROOT, text) else None


class Contents:
    """Worked out once for a plugin, however many hosts it goes to."""

    def __init__(self, library: Library, plugin: Plugin) -> None:
        self.library, self.tree, self.plugin = library, library.tree, plugin
        self.read = cache(self.tree.read)
        self._projections: dict[tuple[bool, tuple[str, ...]], Projection] = {}

    @cached_property
    def skill_names(self) -> list[str]:
        library, plugin = self.library, self.plugin
        names = skills_of(library, plugin)
        has_target = any(target.name == "plugin" for target in library.settings.targets)
        if not (names or has_target or plugin.folder or library.settings.in_place):
            names = selected(library, Target("plugin", DEFAULT_PATHS["plugin"]))
        return sorted(n for n in names if n not in library.skills or not library.skills[n].internal)

    @cached_property
    def skills(self) -> list[Skill]:
        """Without those that a category or pack generates."""
        return [self.library.skills[name] for name in self.skill_names if name in self.library.skills]

    def projection(self, namespaced: bool, left_out: tuple[str, ...]) -> Projection:
        """Where a host keeps each plugin's names apart, `plugin:init` is `init` again."""
        names = [name for name in self.skill_names if name not in left_out]
        renamed = {name: name.rpartition(":")[2] for name in names if ":" in name}
        for target in self.library.settings.targets:
            renamed |= dict(target.renamed) if target.path in self.plugin.skill_folders else {}
        namespaced = namespaced and bool(renamed)
        if (namespaced, left_out) not in self._projections:
            target = Target(
                "plugin", self.plugin.name, tuple(names), renamed=tuple(renamed.items()) * namespaced
            )
            found = project(self.library, target) if names else Projection(target, {}, {}, [])
            self._projections[namespaced, left_out] = found
        return self._projections[namespaced, left_out]

    @cached_property
    def references(self) -> dict[str, list[str]]:
        """By source: the skills' Markdown files that name the plugin's folder, with the paths in it."""
        files = {
            join(skill.folder, path): file
            for skill in self.skills
            for path, file in skill.content_for("plugin").files.items()
            if path.endswith(".md")
        }
        found = folder_references.each(self.tree, list(files.items()))
        return {path: paths for path, paths in zip(files, found, strict=True) if paths is not None}

    @cached_property
    def component_references(self) -> dict[str, list[str]]:
        """The same for the files that hold its components."""
        paths = dict.fromkeys(one.path for one in self.plugin.components)
        texts = ((path, self.read(path)) for path in paths)
        return {
            path: re.findall(ROOTED, text.decode(errors="replace").replace('\\"', '"'))
            for path, text in texts
            if b"PLUGIN_ROOT" in text or b"extensionPath" in text
        }

    @cached_property
    def linked(self) -> list[str]:
        """The plugin's own files that its skills use."""
        return [path for skill in self.skills for path in skill.content.uses]

    @cached_property
    def own_files(self) -> tuple[dict[str, File], list[Diagnostic]]:
        """By path in the plugin: scripts, templates and the like. Also, why any is left out."""
        library, tree, plugin = self.library, self.tree, self.plugin
        apart = {*library.found.skills, *(target.path for target in library.settings.targets)}
        apart |= {one.folder for one in library.plugins.values() if not is_within(plugin.folder, one.folder)}
        apart |= {join(plugin.folder, path) for path in _LOADED} | {one.path for one in plugin.components}
        apart |= {
            parent(one.path) for one in plugin.manifests if basename(parent(one.path)).endswith("-plugin")
        }
        apart -= {plugin.folder}
        paths: list[str] = []
        for top in self._tops():
            if tree.is_source(top):
                paths += self._files_at(top, apart, ())
        start = len(plugin.folder) + bool(plugin.folder)
        reals, left_out = dict[str, str](), list[Diagnostic]()
        for path in paths:
            if re.fullmatch(r"(commands|agents)/.*\.md", path[start:]):
                continue
            if (real := tree.find(path)) is None:
                message = "this leads to no file in the repository, so it is not copied"
                left_out.append(rules.PLUGIN_FILE_LEFT_OUT.at(path, message))
            elif self._is_private(real):
                left_out.append(rules.PLUGIN_FILE_LEFT_OUT.at(path, "this is private, so it is not copied"))
            elif not is_generated(tree, real):
                reals[path[start:]] = real
        files = tree.files(reals.values())
        return {path: files[real] for path, real in reals.items()}, left_out

    def _is_private(self, real: str) -> bool:
        is_personal = re.search(_PERSONAL, real) is not None
        return is_personal or not self.tree.is_source(real) or holds_key(self.tree, real)

    def _files_at(self, path: str, apart: set[str], above: tuple[str, ...]) -> list[str]:
        """Symlinks are followed, as Claude Code does when it installs a plugin."""
        if not apart.isdisjoint((path, *ancestors(path))):
            return []
        real = self.tree.find(path, FOLDER)
        if real is None:
            return [path]
        if any(is_within(one, real) for one in above) or not self.tree.is_source(real):
            return []
        inside = (path + one[len(real) :] for one in self.tree.sources_in(real))
        return [found for one in inside for found in self._files_at(one, apart, (*above, real))]

    def _tops(self) -> list[str]:
        """A plugin that is a whole repository takes only what it ships or names."""
        plugin, tree = self.plugin, self.tree
        named = [path for paths in self.references.values() for path in paths]
        named += [
            path[len(plugin.folder) :].lstrip("/") for path in self.linked if is_within(path, plugin.folder)
        ]
        if not plugin.folder:
            named += [path for paths in self.component_references.values() for path in paths]
        wanted, is_shipped = {path.partition("/")[0] for path in named}, ships(self.library, plugin)
        tops = []
        for name, kind in tree.entries(plugin.folder).items():
            path = join(plugin.folder, name)
            is_notice = name.upper().startswith(("LICENSE", "NOTICE")) and kind != FOLDER
            if name in wanted or is_notice or is_shipped(f"{path}/any" if kind == FOLDER else path):
                tops.append(path)
        return tops
