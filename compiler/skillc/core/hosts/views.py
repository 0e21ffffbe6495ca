"""Which of a library's targets each host reads."""

import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from skillc.base.paths import DEFAULT_PATHS
from skillc.core.emit.plan import Plan
from skillc.core.emit.projection import Built, Projection
from skillc.core.hosts.table import Host, declared_hosts, host_table
from skillc.core.source.model import Library, Plugin, Target
from skillc.core.source.settings import declared_targets

PLUGIN = "plugin"


class View(NamedTuple):
    """What one host has after one way of getting the library: a checkout, or one installed plugin."""

    host: Host
    projections: dict[str, Projection]  # by the folder that the host knows, or under PLUGIN
    plugin: Plugin | None = None

    @property
    def is_plugin(self) -> bool:
        return PLUGIN in self.projections

    @property
    def paths(self) -> list[str]:
        return list(dict.fromkeys(projection.target.path for projection in self.projections.values()))

    def copies(self) -> dict[str, tuple[Built, str]]:
        """Each skill once, with its target's name. A listed copy wins, then the host's first folder."""
        found: dict[str, tuple[Built, str]] = {}
        for projection in self.distinct():
            for name, built in projection.skills.items():
                if name not in found or (built.place.listed and not found[name][0].place.listed):
                    found[name] = (built, projection.target.name)
        return found

    def distinct(self) -> list[Projection]:
        """Targets with the same content share it, so most of the work is done once."""
        found: dict[int, Projection] = {}
        for projection in self.projections.values():
            found.setdefault(id(projection.skills), projection)
        return list(found.values())


def supported_hosts(library: Library) -> list[Host]:
    """The declared hosts, or all of them."""
    return declared_hosts(library.settings.data) or list(host_table(library.settings.data).values())


def installs(host: Host, plugin: Target) -> bool:
    """Some hosts look for a plugin's skills in `skills/` alone."""
    return host.plugins and (host.plugin_paths or bool(plugin.within) or plugin.path == DEFAULT_PATHS[PLUGIN])


def _plugin_of(library: Library, target: Target) -> Plugin | None:
    if target.within:
        return library.plugins.get(target.within.partition(":")[2])
    return next((one for one in library.plugins.values() if not one.folder), None)


def views(library: Library, plan: Plan, hosts: Iterable[Host]) -> list[View]:
    """For each host, its view of a checkout and then of each plugin. One that reads no target has none."""
    known = {folder for host in host_table(library.settings.data).values() for folder in host.project_folders}
    options = declared_targets(library.settings.data)
    folders: dict[str, Projection] = {}
    plugins: list[Projection] = []
    split = any(projection.target.within for projection in plan.projections)
    for projection in plan.projections:
        target = projection.target
        if target.path in known:
            folders[target.path] = projection
        if target.in_place or target.name not in options:
            plugins += [projection] * (target.path not in known or bool(target.within))
            continue
        for name in (target.name, *target.also):
            written = posixpath.normpath(options[name].get("path", DEFAULT_PATHS[name]))
            if name != PLUGIN:
                # A folder that no host knows is taken to end up in its target's usual place.
                folders.setdefault(written if written in known else DEFAULT_PATHS[name], projection)
            elif target.within or not split:
                plugins.append(projection)
    found = []
    for host in hosts:
        if read := {folder: folders[folder] for folder in host.project_folders if folder in folders}:
            found.append(View(host, read))
        # With no other target, `skills/` is what installers copy to a host that has no plugins.
        found += [
            View(host, {PLUGIN: one}, _plugin_of(library, one.target))
            for one in plugins
            if installs(host, one.target) or not folders
        ]
    return found
