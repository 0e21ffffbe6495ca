"""Which hooks and servers are Claude Code's, where a plugin also has some for other hosts."""

from skillc.base.diagnostics import thaw
from skillc.base.paths import basename, join
from skillc.core.hosts.translation.model import Job
from skillc.core.source.components import HOOK, PLACES, SERVER, json_files, read_object, stated_paths
from skillc.core.source.model import Component, Plugin
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES
from skillc.core.trees.tree import Tree


def _is_declared_by(tree: Tree, plugin: Plugin, host: str, component: Component) -> bool:
    """Whether one host's manifests hold a component, or name its file."""
    paths = (join(plugin.folder, MANIFESTS.get(host, "-")), MARKETPLACES.get(host))
    manifests = [one for one in plugin.manifests if one.path in paths]
    named = stated_paths(plugin.folder, manifests, PLACES[component.kind][0])
    return component.path in (*(one.path for one in manifests), *map(tree.find, named))


def is_for_claude(tree: Tree, plugin: Plugin, component: Component) -> bool:
    if component.kind not in (HOOK, SERVER):
        return True
    usual = tree.find(join(plugin.folder, PLACES[component.kind][1]))
    return component.path == usual or _is_declared_by(tree, plugin, "claude-code", component)


def chosen_components(job: Job, kind: str) -> list[Component]:
    """Those to translate. What the author wrote for this host replaces them, so that nothing runs twice."""
    for path in json_files(job.tree, job.plugin, kind):
        for problem in thaw(job.tree.parsed(job.tree.file(path), read_object)[1], path):
            notes = job.notes(Component(kind, basename(path), path, "", {}))
            notes.unsupported(f"{path}:{problem.line} cannot be read: {problem.message}")
            job.record(notes)
    components = job.components(kind)
    chosen = [one for one in components if is_for_claude(job.tree, job.plugin, one)]
    others = [one for one in components if one not in chosen and job.is_plugin]
    own = [one for one in others if _is_declared_by(job.tree, job.plugin, job.host.id, one)]
    if own:
        job.own_keys.add(PLACES[kind][0])
    for one in components:
        if one in own:
            job.record(job.notes(one), one.path[len(job.plugin.folder) :].lstrip("/"), one.name)
        elif own and one in chosen:
            notes = job.notes(one)
            notes.unsupported(f"{own[0].path}, which was written for this host, replaces it")
            notes.by_choice = True
            job.record(notes)
        elif one not in chosen and not chosen and not own:
            notes = job.notes(one)
            notes.unsupported("it is written for another host")
            job.record(notes)
    return [] if own else chosen
