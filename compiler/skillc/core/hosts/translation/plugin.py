"""One plugin for one host: its files, and how each component fares."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG, is_within, join
from skillc.core.emit.plugins import plugin_facts
from skillc.core.hosts import rules
from skillc.core.hosts.table import NATIVE, Host
from skillc.core.hosts.translation.commands import translate_commands
from skillc.core.hosts.translation.contents import Contents
from skillc.core.hosts.translation.documents import as_json
from skillc.core.hosts.translation.hooks import translate_hooks
from skillc.core.hosts.translation.model import ALLOW_WIDER, PACKAGE, SKILL, Job, Translation
from skillc.core.hosts.translation.servers import translate_servers
from skillc.core.hosts.translation.skills import add_skills, judge_skills, report_skill_limits
from skillc.core.hosts.translation.subagents import translate_subagents
from skillc.core.source.components import COMMAND, HOOK, PLACES, SERVER, SUBAGENT, stated_paths
from skillc.core.source.model import Library, Plugin, Record, Stated
from skillc.core.source.plugins import MANIFESTS
from skillc.core.source.settings import host_targets
from skillc.core.trees.tree import File

INSTALLED = "skillc"  # in a host's folder: the own files of each plugin that is no package there

_PATH_KEYS = ("skills", "commands", "agents", "hooks", "mcpServers")


class Translator:
    """Translates the plugins of one library. It reads through the library's tree, and writes nothing."""

    def __init__(self, library: Library) -> None:
        self.library = library
        self._contents: dict[str, Contents] = {}
        self._names = Counter(
            name
            for plugin in library.plugins.values()
            for name in {(c.kind, c.name) for c in plugin.components}
        )

    def contents(self, plugin: Plugin) -> Contents:
        if plugin.name not in self._contents:
            self._contents[plugin.name] = Contents(self.library, plugin)
        return self._contents[plugin.name]

    def translate(self, plugin: Plugin, host: Host, *, allow_wider: bool = False) -> Translation:
        """The folder that the host installs, with paths from its top."""
        job, contents = self._job(plugin, host, PACKAGE, allow_wider), self.contents(plugin)
        if not job.is_plugin:
            _lay_out_project(job, contents)
        skills_differ = add_skills(job, contents, judge_skills(job, contents))
        _translate_components(job)
        if job.is_plugin:
            _add_manifest(job)
        files = _own_files(job, contents) if job.is_plugin or job.uses_root or contents.linked else {}
        files |= job.files | {path: File.of(text, CONFIG) for path, text in _settings(job).items()}
        job.diagnostics += _lost_paths(job, contents, files)
        as_is = job.is_plugin and not skills_differ and _loads_as_is(job, contents)
        return Translation(
            plugin.name, host.id, files, {}, job.skill_folders, job.statuses, job.diagnostics, as_is
        )

    def translate_loose(
        self, plugin: Plugin, host: Host, scope: str, folder: str, top: str = ""
    ) -> Translation:
        """The components as files for the host's `folder` in a project, or in the home whose path is `top`.

        Skills are the caller's to install. Hooks and servers come as `settings`.
        """
        job = self._job(plugin, host, scope, allows_wider(self.library, host))
        contents = self.contents(plugin)
        job.home = folder
        job.own_folder, job.skills_folder = join(folder, f"{INSTALLED}/{job.name}"), join(folder, "skills")
        job.root = join(top, job.own_folder)
        for name in contents.skill_names:
            job.take(SKILL, name.rpartition(":")[2])
        report_skill_limits(job, contents)
        _translate_components(job)
        if job.uses_root:  # a script may read any file of its plugin, skills included
            job.skills_folder = f"{job.own_folder}/skills"
            add_skills(job, contents, {})
        files = (_own_files(job, contents) if job.uses_root else {}) | job.files
        return Translation(
            plugin.name, host.id, files, _settings(job), [], job.statuses, job.diagnostics, False
        )

    def _job(self, plugin: Plugin, host: Host, scope: str, allow_wider: bool) -> Job:
        job = Job(self.library, plugin, host, scope, allow_wider)
        job.shared_names, job.read = self._names, self.contents(plugin).read
        return job


def allows_wider(library: Library, host: Host) -> bool:
    return bool(host_targets(library.settings.data).get(host.id, {}).get(ALLOW_WIDER))


def _translate_components(job: Job) -> None:
    # Subagents first, since a command may fork to one.
    for translate in (translate_subagents, translate_commands, translate_hooks, translate_servers):
        translate(job)
    job.statuses.sort(key=lambda status: status.kind != COMMAND)


def _own_files(job: Job, contents: Contents) -> dict[str, File]:
    files, left_out = contents.own_files
    job.diagnostics += left_out
    if not job.is_plugin:  # the host loads nothing from here, so a prompt can have the page that it names
        named = {path for paths in contents.component_references.values() for path in paths}
        pages = {one.path for one in job.plugin.components if one.kind in (COMMAND, SUBAGENT)}
        sources = ((path, join(job.plugin.folder, path)) for path in sorted(named))
        files = files | {path: job.tree.file(source) for path, source in sources if source in pages}
    return {join(job.own_folder, path): file for path, file in files.items()}


def _lost_paths(job: Job, contents: Contents, files: dict[str, File]) -> Iterator[Diagnostic]:
    """Files of the plugin that a translated component names, and that the host's folder lacks."""
    kept = {status.source for status in job.statuses if status.path and status.kind in (COMMAND, SUBAGENT)}
    for source, paths in contents.component_references.items():
        for path in paths if source in kept else ():
            place = posixpath.normpath(join(job.own_folder, path))
            if job.tree.find(join(job.plugin.folder, path)) and place not in files:
                yield rules.NAMED_FILE_LOST.at(source, f"the folder for {job.host.label} has no {path}")


def _settings(job: Job) -> dict[str, str]:
    return {path: one if isinstance(one, str) else as_json(one) for path, one in job.settings.items()}


def _lay_out_project(job: Job, contents: Contents) -> None:
    """For a host that has no packages, where every plugin lies in the same folders of a project."""
    job.own_folder, job.skills_folder = f"{job.home}/{INSTALLED}/{job.name}", f"{job.home}/skills"
    is_used_by_scripts = any(one.kind in (HOOK, SERVER) for one in job.plugin.components)
    if is_used_by_scripts or contents.linked or contents.references or contents.component_references:
        # OpenCode finds skills at any depth, so the plugin can stay whole, with every path in it unchanged.
        job.own_folder = f"{job.home}/skills/{job.name}"
        job.skills_folder = f"{job.own_folder}/skills"
    job.root = job.own_folder


def manifest_of(library: Library, plugin: Plugin, host: str, keep: set[str] | None = None) -> Record:
    """What the author wrote for this host counts, but for the paths, which are the usual ones now."""
    facts = plugin_facts(library, plugin)
    if host == "gemini-cli":
        facts = {key: facts.get(key) or library.settings.version for key in ("name", "version")} | {
            "description": facts["description"]
        }
    path = join(plugin.folder, MANIFESTS[host])
    own = next((one.data for one in plugin.manifests if one.path == path), {})
    kept = {key: value for key, value in own.items() if key not in _PATH_KEYS or key in (keep or ())}
    version = {"version": facts["version"]} if "version" in facts else {}
    return facts | kept | version | (library.settings.data.get("manifests", {}).get(host) or {})


def _add_manifest(job: Job) -> None:
    if job.host.id not in MANIFESTS:
        return
    manifest = manifest_of(job.library, job.plugin, job.host.id, job.own_keys) | {"name": job.name}
    for path in (one for key in job.own_keys for one in stated_paths("", [Stated("", (), manifest)], key)):
        if (real := job.tree.find(join(job.plugin.folder, path))) and job.tree.is_source(real):
            job.files[path] = job.tree.file(real)
    servers = job.settings.get(MANIFESTS[job.host.id], {})
    assert isinstance(servers, dict)
    job.settings[MANIFESTS[job.host.id]] = manifest | servers


def _loads_as_is(job: Job, contents: Contents) -> bool:
    """Every component is native and in its usual place, and the folder is this plugin's alone."""
    library, plugin = job.library, job.plugin
    supports = [status.support for status in job.statuses if status.kind != SKILL]
    if supports != [NATIVE] * len(plugin.components):
        return False
    if not all(is_within(one.path, join(plugin.folder, PLACES[one.kind][1])) for one in plugin.components):
        return False
    if plugin.components and job.tree.kind(join(plugin.folder, MANIFESTS["agent-plugin"])):
        return False  # it takes over, and the usual places are no longer read
    skills = join(plugin.folder, "skills")
    if library.settings.in_place:
        there = {name for name, skill in library.skills.items() if is_within(skill.folder, skills)}
        has_skills = there == {*contents.skill_names}
    else:
        outputs = (target.path for target in library.settings.targets if target.name == "plugin")
        is_split = library.settings.data.get("plugins", "library") != "library"
        has_skills = not contents.skill_names or skills in outputs or is_split
    is_alone = sum(one.folder == plugin.folder for one in library.plugins.values()) == 1
    return has_skills and is_alone and plugin.name == job.name
