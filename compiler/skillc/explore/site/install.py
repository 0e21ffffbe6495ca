"""The commands that install a skill, a pack or a plugin: skillc's, and each host's own."""

import json
import os
import re
import shlex
from typing import NamedTuple

from skillc.core.emit.plan import Plan
from skillc.core.git.command import git
from skillc.core.git.remote import without_credentials
from skillc.core.source.model import Library, Pack, Plugin, Record, Skill
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES
from skillc.core.trees.work import WorkTree
from skillc.explore.site.catalog import Catalog

UNKNOWN_ADDRESS = "path/to/this/library"

# Each host's label, the marketplaces that it reads in the order that it prefers them, and its two commands.
_PLUGIN_HOSTS = (
    ("Claude Code", ("claude-code",), "claude plugin marketplace add", "claude plugin install"),
    ("Codex", ("codex", "claude-code"), "codex plugin marketplace add", "codex plugin add"),
)


class Way(NamedTuple):
    installer: str
    command: str
    note: str = ""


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
        return [self._skillc()._replace(installer="Install them all", note="")] if self.catalog.skills else []

    def of_skill(self, skill: Skill) -> list[Way]:
        ways = [self._skillc(skill.name)]
        if plugins := self.catalog.plugins_of(skill.name):
            ways += self._as_plugin(plugins[0], f"with the rest of the plugin {plugins[0].name}")
        # These copy one folder, and nothing else that it needs.
        links = (ref for refs in skill.content.links.values() for ref in refs.values())
        if not skill.content.uses and all(ref.skill == skill.name for ref in links):
            ways += self._gemini(skill.name) + self._npx([skill.name])
        return ways

    def of_pack(self, pack: Pack) -> list[Way]:
        ways, names = [self._skillc("--pack", pack.id)], [pack.skill_name, *pack.members]
        for plugin in self.catalog.plugins_of(pack.skill_name)[:1]:
            is_alone = {*self.catalog.plugin_skills[plugin.name]} <= {*names}
            ways += self._as_plugin(plugin, "" if is_alone else f"with the rest of the plugin {plugin.name}")
        return ways + self._npx(names)

    def of_plugin(self, plugin: Plugin) -> list[Way]:
        ways, names = self._as_plugin(plugin), self.catalog.plugin_skills[plugin.name]
        if names:
            way = self._skillc(*([] if self.catalog.skills.keys() <= {*names} else names))
            ways.append(way._replace(note="its skills alone") if plugin.components else way)
        return ways

    def _skillc(self, *selection: str) -> Way:
        return Way("skillc", shlex.join(["skillc", "install", self.address, *selection]), "for every host")

    def _as_plugin(self, plugin: Plugin, note: str = "") -> list[Way]:
        ways, address = [], shlex.quote(self.address)
        for label, reads, add, install in _PLUGIN_HOSTS:
            market = next((self.marketplaces[host] for host in reads if host in self.marketplaces), {})
            entries = market.get("plugins") if isinstance(market.get("plugins"), list) else None
            is_listed = any(isinstance(one, dict) and one.get("name") == plugin.name for one in entries or ())
            if is_listed and market.get("name") and not plugin.name.startswith("-"):
                which = shlex.quote(f"{plugin.name}@{market['name']}")
                ways.append(Way(label, f"{add} {address}\n{install} {which}", note))
        if self.is_extension and not plugin.folder and len(self.catalog.plugins) == 1:
            ways.append(Way("Gemini CLI", f"gemini extensions install {address}", note))
        return ways

    def _gemini(self, name: str) -> list[Way]:
        if not self.is_whole or name not in self.folders:
            return []
        folder = self.folders[name] or "."
        if re.match(r"https?://|git@", self.address):
            place = [self.address, "--path", folder]
        elif os.path.isabs(self.address) or self.address == UNKNOWN_ADDRESS:
            place = [f"{self.address}/{folder}"]
        else:
            return []  # it would take `owner/name` or `ssh://` for a folder
        return [Way("Gemini CLI", shlex.join(["gemini", "skills", "install", *place]), "this skill alone")]

    def _npx(self, names: list[str]) -> list[Way]:
        """It cannot tell apart two plugins' skills of one name."""
        if not self.is_whole or any(":" in name or name not in self.folders for name in names):
            return []
        return [Way("npx skills", shlex.join(["npx", "skills", "add", self.address, "--skill", *names]))]
