"""What a plugin brings besides components: its skills, and the files that all of them use."""

import posixpath
import re
from functools import cached_property

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import DEFAULT_PATHS, ancestors, basename, is_within, join, parent
from skillc.core.emit.projection import Built, Projection, project
from skillc.core.emit.releases import ships, skills_of
from skillc.core.formats.markdown import as_destination, find_links, split_destination
from skillc.core.hosts import rules
from skillc.core.hosts.plugin_checks import ROOTED
from skillc.core.hosts.translation.forks import forked_to, may_be_limited
from skillc.core.hosts.translation.model import ROOT, Job
from skillc.core.hosts.translation.prompts import with_root
from skillc.core.queries.query import query
from skillc.core.source.generated import is_generated
from skillc.core.source.model import Library, Plugin, Target
from skillc.core.source.plugins import MANIFESTS
from skillc.core.source.selectors import selected
from skillc.core.source.tracked import relinked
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
        self._projections: dict[bool, Projection] = {}

    @cached_property
    def skill_names(self) -> list[str]:
        library, plugin = self.library, self.plugin
        names = skills_of(library, plugin)
        has_target = any(target.name == "plugin" for target in library.settings.targets)
        if not (names or has_target or plugin.folder or library.settings.in_place):
            names = selected(library, Target("plugin", DEFAULT_PATHS["plugin"]))
        return sorted(n for n in names if n not in library.skills or not library.skills[n].internal)

    def projection(self, *, namespaced: bool) -> Projection:
        """Where a host keeps each plugin's names apart, `plugin:init` is `init` again."""
        names = self.skill_names
        renamed = {name: name.rpartition(":")[2] for name in names if ":" in name}
        for target in self.library.settings.targets:
            renamed |= dict(target.renamed) if target.path in self.plugin.skill_folders else {}
        namespaced = namespaced and bool(renamed)
        if namespaced not in self._projections:
            target = Target(
                "plugin", self.plugin.name, tuple(names), renamed=tuple(renamed.items()) * namespaced
            )
            found = project(self.library, target) if names else Projection(target, {}, {}, [])
            self._projections[namespaced] = found
        return self._projections[namespaced]

    @cached_property
    def references(self) -> dict[str, list[str]]:
        """By source: the skills' Markdown files that name the plugin's folder, with the paths in it."""
        skills = (self.library.skills[name] for name in self.skill_names if name in self.library.skills)
        files = {
            join(skill.folder, path): file
            for skill in skills
            for path, file in skill.content_for("plugin").files.items()
            if path.endswith(".md")
        }
        found = folder_references.each(self.tree, list(files.items()))
        return {path: paths for path, paths in zip(files, found, strict=True) if paths is not None}

    @cached_property
    def linked(self) -> list[str]:
        """The plugin's own files that its skills use."""
        skills = (self.library.skills[name] for name in self.skill_names if name in self.library.skills)
        return [path for skill in skills for path in skill.content.uses]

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
            if top not in apart and tree.is_source(top):
                paths += self._files_at(top, ())
        start = len(plugin.folder) + bool(plugin.folder)
        reals, left_out = dict[str, str](), list[Diagnostic]()
        for path in paths:
            is_page = re.fullmatch(r"(commands|agents)/.*\.md", path[start:])
            if is_page or not apart.isdisjoint((path, *ancestors(path))):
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

    def _files_at(self, path: str, above: tuple[str, ...]) -> list[str]:
        """Symlinks are followed, as Claude Code does when it installs a plugin."""
        real = self.tree.find(path, FOLDER)
        if real is None:
            return [path]
        if any(is_within(one, real) for one in above) or not self.tree.is_source(real):
            return []
        inside = (path + one[len(real) :] for one in self.tree.sources_in(real))
        return [found for one in inside for found in self._files_at(one, (*above, real))]

    def _tops(self) -> list[str]:
        """A plugin that is a whole repository takes only what it ships or names."""
        plugin, tree = self.plugin, self.tree
        named = [path for paths in self.references.values() for path in paths]
        named += [
            path[len(plugin.folder) :].lstrip("/") for path in self.linked if is_within(path, plugin.folder)
        ]
        for path in dict.fromkeys(one.path for one in plugin.components) if not plugin.folder else ():
            named += re.findall(ROOTED, tree.read(path).decode(errors="replace").replace('\\"', '"'))
        wanted, is_shipped = {path.partition("/")[0] for path in named}, ships(self.library, plugin)
        tops = []
        for name, kind in tree.entries(plugin.folder).items():
            path = join(plugin.folder, name)
            is_notice = name.upper().startswith(("LICENSE", "NOTICE")) and kind != FOLDER
            if name in wanted or is_notice or is_shipped(f"{path}/any" if kind == FOLDER else path):
                tops.append(path)
        return tops


def report_skill_limits(job: Job, contents: Contents) -> None:
    """A skill reaches every host as it is, and only Claude Code acts on its limits."""
    if job.allow_wider or job.host.id == "claude-code":
        return
    for skill in (job.library.skills[name] for name in contents.skill_names if name in job.library.skills):
        lost = [key for key in ("disallowed-tools", "hooks") if skill.frontmatter.get(key)]
        lost += ["agent"] if may_be_limited(job, forked_to(skill.frontmatter)) else []
        for key in lost:
            message = f"hosts other than Claude Code run the skill {skill.name} without its `{key}`"
            job.diagnostics.append(rules.LIMIT_NOT_KEPT.at(skill.entry, message, skill.lines.get(key, 1)))


def add_skills(job: Job, contents: Contents) -> bool:
    """Returns whether any file differs from what the plugin has in `skills/`."""
    projection = contents.projection(namespaced=job.is_plugin and bool(job.form.get("namespaces")))
    job.diagnostics += projection.diagnostics
    differs = False
    for built in projection.skills.values():
        folder = f"{job.skills_folder}/{built.place.folder}"
        job.take("skill", built.place.folder)
        job.skill_folders.append(folder)
        changed = _changed_files(job, contents, built, folder)
        job.files |= {f"{folder}/{path}": file for path, file in (built.files | changed).items()}
        if built.skill and job.library.settings.in_place:
            is_there = built.skill.folder == join(job.plugin.folder, f"skills/{built.place.folder}")
            differs |= not is_there or built.files is not built.skill.content.files
        differs |= bool(changed) or (job.library.settings.in_place and not built.skill)
    return differs


def _changed_files(job: Job, contents: Contents, built: Built, folder: str) -> dict[str, File]:
    changed, skill = {}, built.skill
    if skill is None:
        return {}
    is_moved = skill.content.uses and parent(skill.folder) != join(job.plugin.folder, "skills")
    is_moved = is_moved or (skill.content.uses and job.skills_folder != join(job.own_folder, "skills"))
    for path, file in built.files.items():
        source = join(skill.folder, path)
        if (
            is_moved
            and path.endswith(".md")
            and (links := _moved_links(job, file, source, f"{folder}/{path}", skill.content.uses))
        ):
            file = changed[path] = relinked(job.tree, file, links, path)
        if source in contents.references:
            file.mark_read()
            text = job.tree.content(file).decode(errors="surrogateescape")
            content = with_root(job, text, folder).encode(errors="surrogateescape")
            changed[path] = File.of(content, file.source, file.executable)
    return changed


def _moved_links(job: Job, file: File, source: str, path: str, uses: tuple[str, ...]) -> dict[str, str]:
    """The links to the plugin's own files, from where the skill now is."""
    links = {}
    for link in find_links(job.tree.content(file)):
        written, suffix = split_destination(link.destination)
        target = posixpath.normpath(join(parent(source), written))
        if written and target in uses:
            there = join(job.own_folder, target[len(job.plugin.folder) :].lstrip("/"))
            links[link.destination] = (
                as_destination(posixpath.relpath(f"/{there}", f"/{parent(path)}")) + suffix
            )
    return links
