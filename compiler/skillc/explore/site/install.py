"""The commands that install a skill, a pack or a plugin: skillc's, and each host's own."""

import json
import os
import re
import shlex
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from skillc.base.errors import Refusal
from skillc.base.paths import is_within
from skillc.core.emit.plan import Plan
from skillc.core.git.command import git
from skillc.core.git.remote import without_credentials
from skillc.core.hosts.table import Host, host_table
from skillc.core.source.model import Library, Pack, Plugin, Record, Skill, flat_name
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES
from skillc.core.source.references import BUNDLED
from skillc.core.trees.work import WorkTree
from skillc.explore.site.catalog import Catalog
from skillc.ship.bundler import Bundler
from skillc.ship.carrying import HostFolder
from skillc.ship.rules import NEEDS_PLUGIN, NOT_CARRIED

UNKNOWN_ADDRESS = "path/to/this/library"


class Way(NamedTuple):
    installer: str
    command: str
    note: str = ""


class _Needs(NamedTuple):
    plugin: bool = False  # it works only as part of its plugin
    other_files: bool = False  # from outside its folder


def address_of(library: Library, given: str | None = None) -> str | None:
    """Where other people get the library: its `repository`, Git's `origin`, or what its manifest says."""
    tree, origin = library.tree, ""
    if isinstance(tree, WorkTree) and tree.checkout:
        origin = os.fsdecode(git(tree.root, "config", "--get", "remote.origin.url", ok=(0, 1))).strip()
    manifests = (
        one.data for plugin in library.plugins.values() if not plugin.folder for one in plugin.manifests
    )
    stated = [one.get("repository") for one in manifests]
    for address in (given, library.settings.data.get("repository"), origin, *stated):
        if isinstance(address, str) and address and not address.startswith("-"):
            return without_credentials(address)
    return None


class Installers:
    def __init__(self, catalog: Catalog, plan: Plan, address: str) -> None:
        self.catalog, self.address = catalog, address
        library, tree = catalog.library, catalog.library.tree
        self.hosts = host_table(library.settings.data).values()
        # A host looks for manifests and folders from the top of a repository.
        self.is_whole = not isinstance(tree, WorkTree) or not tree.checkout or tree.checkout.top == tree.root
        written = {one.path: one.data for one in library.marketplaces}
        self.marketplaces: dict[str, Record] = {
            host: written.get(path) or json.loads(tree.content(plan.files[path]))
            for host, path in MARKETPLACES.items()
            if self.is_whole and (written.get(path) or path in plan.files)
        }
        extension = MANIFESTS["gemini-cli"]
        self.is_extension = self.is_whole and bool(extension in plan.files or tree.kind(extension))
        self.folders: dict[str, str] = {}  # where each skill that hosts list ships from
        for projection in plan.projections:
            for name, built in projection.skills.items():
                if built.skill and projection.target.in_place:
                    self.folders.setdefault(name, built.skill.folder)
                elif built.place.listed:
                    self.folders.setdefault(name, f"{projection.target.path}/{built.place.folder}")

    def of_library(self) -> list[Way]:
        has_manifests = any(plugin.manifests for plugin in self.catalog.plugins.values())
        note = "without their plugins; a skill's page says if it needs one" if has_manifests else ""
        return [Way("Install them all", self._skillc().command, note)] if self.catalog.skills else []

    def of_skill(self, skill: Skill) -> list[Way]:
        needs, plugins = self._needs(skill.name), self.catalog.plugins_of(skill.name)
        if needs.plugin and plugins:
            return self._only_as_plugin(plugins[0])
        ways = [self._skillc(skill.name)]
        if plugins:
            ways += self._as_plugin(plugins[0], f"with the rest of the plugin {plugins[0].name}")
        # These copy one folder, and nothing else that it needs.
        links = (ref for refs in skill.content.links.values() for ref in refs.values())
        if not any(needs) and not skill.content.uses and all(ref.skill == skill.name for ref in links):
            ways += self._as_skill(skill.name) + self._npx([skill.name])
        return ways

    def of_pack(self, pack: Pack) -> list[Way]:
        ways, names = [self._skillc("--pack", pack.id)], [pack.skill_name, *pack.members]
        needs = {name: self._needs(name) for name in pack.members}
        for name in (name for name in pack.members if needs[name].plugin):
            if plugins := self.catalog.plugins_of(pack.skill_name) or self.catalog.plugins_of(name):
                return self._only_as_plugin(plugins[0])
        for plugin in self.catalog.plugins_of(pack.skill_name)[:1]:
            is_alone = {*self.catalog.plugin_skills[plugin.name]} <= {*names}
            ways += self._as_plugin(plugin, "" if is_alone else f"with the rest of the plugin {plugin.name}")
        return ways if any(map(any, needs.values())) else ways + self._npx(names)

    def of_plugin(self, plugin: Plugin) -> list[Way]:
        ways, names = self._as_plugin(plugin), self.catalog.plugin_skills[plugin.name]
        if any(self._needs(name).plugin for name in names):
            return ways or self._only_as_plugin(plugin)
        if names:
            way = self._skillc(*([] if self.catalog.skills.keys() <= {*names} else names))
            ways.append(way._replace(note="its skills alone") if plugin.components else way)
        return ways

    def prepare(self) -> None:
        """Does once what each worker would otherwise repeat."""
        _ = self._bundler

    @cached_property
    def _bundler(self) -> Bundler | None:
        try:
            return Bundler(self.catalog.library)
        except Refusal:
            return None

    def _needs(self, name: str) -> _Needs:
        """Asked of the code behind `skillc install`, so that the two agree."""
        bundler, name = self._bundler, flat_name(name)
        if bundler is None or name not in bundler.built:
            return _Needs()
        try:
            [bundle] = bundler.fitted(name, [HostFolder()])
        except Refusal:
            return _Needs(other_files=True)
        codes = {one.code for one in bundle.warnings}
        brings_files = any(
            is_within(path, BUNDLED) for path in bundle.files.keys() - bundler.files[name].keys()
        )
        return _Needs(NEEDS_PLUGIN.code in codes, brings_files or NOT_CARRIED.code in codes)

    def _only_as_plugin(self, plugin: Plugin) -> list[Way]:
        note = f"works only with the whole plugin {plugin.name}"
        return self._as_plugin(plugin, note) or self._own_ways(
            self.hosts, "plugin-folder", f"{note}; run in a clone", folder=f"./{plugin.folder}"
        )

    def _skillc(self, *selection: str) -> Way:
        return Way("skillc", shlex.join(["skillc", "install", self.address, *selection]), "for every host")

    def _own_ways(self, hosts: Iterable[Host], way: str, note: str, **values: str) -> list[Way]:
        commands = {host.label: host.install_commands(way, source=self.address, **values) for host in hosts}
        return [Way(label, "\n".join(lines), note) for label, lines in commands.items() if lines]

    def _as_plugin(self, plugin: Plugin, note: str = "") -> list[Way]:
        ways = []
        for host in self.hosts:
            market = next(
                (self.marketplaces[one] for one in host.marketplaces if one in self.marketplaces), {}
            )
            entries = market.get("plugins") if isinstance(market.get("plugins"), list) else None
            is_listed = any(isinstance(one, dict) and one.get("name") == plugin.name for one in entries or ())
            if is_listed and market.get("name") and not plugin.name.startswith("-"):
                names = {"plugin": plugin.name, "marketplace": str(market["name"])}
                ways += self._own_ways([host], "marketplace", note, **names)
        if self.is_extension and not plugin.folder and len(self.catalog.plugins) == 1:
            ways += self._own_ways(self.hosts, "repository", note)
        return ways

    def _as_skill(self, name: str) -> list[Way]:
        if not self.is_whole or name not in self.folders:
            return []
        folder, note = self.folders[name] or ".", "this skill alone"
        if re.match(r"https?://|git@", self.address):
            return self._own_ways(self.hosts, "skill", note, folder=folder)
        if os.path.isabs(self.address) or self.address == UNKNOWN_ADDRESS:
            return self._own_ways(self.hosts, "skill-folder", note, folder=f"{self.address}/{folder}")
        return []  # Gemini CLI would take `owner/name` or `ssh://` for a folder

    def _npx(self, names: list[str]) -> list[Way]:
        """It cannot tell apart two plugins' skills of one name."""
        if not self.is_whole or any(":" in name or name not in self.folders for name in names):
            return []
        return [Way("npx skills", shlex.join(["npx", "skills", "add", self.address, "--skill", *names]))]
