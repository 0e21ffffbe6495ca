"""Makes a skill work away from its repository: what it names comes along, and its paths follow."""

import os
import posixpath
import re
from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, ancestors, basename, is_within, join, parent
from skillc.core.emit.layout import NESTED_ENTRY
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.formats.named_paths import HOST, PLUGIN, SKILL
from skillc.core.hosts.table import host_table
from skillc.core.source.outside import OUTSIDE_SOURCE, is_private, why_out_of_reach
from skillc.core.source.published import Manifests
from skillc.core.source.references import (
    BUNDLED,
    SKILL_FOLDER,
    Located,
    Reference,
    Resolved,
    Resolver,
    anchor_of,
    body_start,
    references_in,
    rewritten,
    spelt,
)
from skillc.core.source.scripts import reached_by
from skillc.core.trees.tree import FILE, FOLDER, File, Tree
from skillc.ship import rules

MOST_FILES = 500  # that one skill may bring from outside its folder
# These are about the repository, and link to all of it.
_ABOUT = re.compile(r"(?i)(?:readme|changelog|contributing|agents|claude)(?:\.[\w-]+)?\.md")


class HostFolder(NamedTuple):
    """Where a skill is going. A bundle is for no folder in particular."""

    folder: str = ""  # as the lock file has it
    written: str = ""  # as a command names it
    hosts: tuple[str, ...] = ()  # the ids of those that it is for
    expands: bool = False  # one of them replaces ${CLAUDE_SKILL_DIR} in a SKILL.md


class Carried(NamedTuple):
    files: dict[str, File]
    needs: list[str]  # the skills that must lie beside it
    warnings: list[Diagnostic]
    is_portable: bool  # it is the same for every host folder


class Carrier:
    def __init__(
        self,
        tree: Tree,
        skills: Mapping[str, Located],
        location: str,
        internal: Collection[str],
        off_limits: Collection[str] = (),
    ) -> None:
        """A skill's key is its name; for a second build of it, `name@anything`.

        `location` is the source's address. Nothing is brought from the folders that are `off_limits`, and
        from those of `internal` skills only into another such skill.
        """
        self.tree, self.resolver = tree, Resolver(tree, skills)
        self.location, self.internal, self.off_limits = location, set(internal), off_limits

    @cached_property
    def manifests(self) -> Manifests:
        return Manifests(self.tree)

    def carry(self, key: str, files: Mapping[str, File], to: HostFolder) -> Carried:
        return _Job(self, key, files, to).run()

    def plugin_command(self, folder: str) -> str:
        """How to install the plugin that has a skill; nothing if none has."""
        if not (plugin := self.manifests.plugin_of(folder)):
            return ""
        source, hosts = self.location or "SOURCE", host_table({})
        if market := self.manifests.marketplace_of(plugin):
            host = hosts["claude-code" if market.path.startswith(".claude") else "codex"]
            names = {"plugin": plugin.name, "marketplace": str(market.data.get("name"))}
            return f"`{' && '.join(host.install_commands('marketplace', source=source, **names))}`"
        [command] = hosts["claude-code"].install_commands("plugin-folder", folder=plugin.folder or ".")
        return f"`{command}`, in a copy of {source}"


class _Job:
    def __init__(self, carrier: Carrier, key: str, files: Mapping[str, File], to: HostFolder) -> None:
        self.carrier, self.tree, self.resolver = carrier, carrier.tree, carrier.resolver
        self.key, self.name, self.to = key, key.partition("@")[0], to
        self.folder = self.resolver.skills[key].folders[0]
        self.files, self.own = dict(files), len(files)
        self.origins = {path: join(self.folder, path) for path in files}
        self.pending = list(files)
        self.needs, self.warnings, self.is_portable = set[str](), list[Diagnostic](), True

    def run(self) -> Carried:
        for path in self.pending:
            if path.endswith(MARKDOWN_SUFFIXES):
                self.follow_text(path)
            elif not path.startswith(("evals/", "tests/")):
                self.follow_script(path)
        self.check_plugin()
        return Carried(self.files, sorted(self.needs - {self.name}), self.warnings, self.is_portable)

    def follow_text(self, path: str) -> None:
        file, new = self.files[path], {}
        if self.resolver.is_self_contained(self.key, path, file):
            return
        for reference in references_in(self.tree, path, file):
            found = self.resolver.resolve(reference, self.key, self.origins[path], file.source)
            if found is None:
                self.check_beyond(reference, path)
            elif (there := self.place_of(found, reference, file)) is not None:
                new[reference] = self.respelt(reference, path, there, found.from_file)
        if new := {reference: text for reference, text in new.items() if text != reference.written}:
            content = rewritten(self.tree.content(self.tree.checked_out(file)), new)
            self.files[path] = File.of(content, file.source, file.executable)

    def place_of(self, found: Resolved, reference: Reference, file: File) -> str | None:
        """Where it will be, from the host's folder of skills."""
        if found.skill is not None:
            if self.is_internal(self.resolver.skills[found.skill].folders[0]):
                message = f'"{reference.written}" is in a skill that is not published'
                self.report(file, reference.line, message, False)
                return None
            self.needs.add(name := found.skill.partition("@")[0])
            return join(name, found.path)
        if why := self.why_not_bring(found.path):
            self.report(file, reference.line, f'"{reference.written}" {why}', reference.kind == PLUGIN)
            return None
        return f"{self.name}/{self.bring(found.path)}"

    def respelt(self, reference: Reference, path: str, there: str, from_file: bool) -> str:
        kind, anchor = reference.kind, anchor_of(reference)
        start = parent(f"{self.name}/{path}") if from_file else self.name
        is_right = posixpath.normpath(f"{start}/{reference.path}") == there
        if not anchor:
            return reference.written if is_right else spelt(reference, start, there)
        self.is_portable = False
        if kind == HOST and self.to.written:
            from_project = "PROJECT_DIR" in anchor and self.to.written.startswith(".")
            root = anchor[: anchor.index("/") + 1] if from_project else ""
            home = "$HOME" if self.to.written[0] == "~" and "HOME" in anchor else self.to.written[0]
            return spelt(reference, "", there, f"{root}{home}{self.to.written[1:]}/")
        if kind == SKILL and (not self.to.written or self.sets_variable(path)):
            return reference.written if is_right else spelt(reference, start, there, anchor)
        # A bundle's inline commands are run only by a host that expands the variable.
        is_run = not self.to.written and b"!`" in self.tree.content(self.files[path])
        expands = (self.to.expands or is_run) and path == ENTRY
        prefix = anchor if expands and "{CLAUDE_SKILL_DIR}" in anchor else SKILL_FOLDER * expands
        return spelt(reference, start, there, prefix)

    def sets_variable(self, path: str) -> bool:
        return b"SKILL_DIR=" in self.tree.content(self.files[path])

    def sources_at(self, real: str) -> list[str]:
        if self.tree.kind(real) != FOLDER:
            return [real]
        return [path for path, kind in self.tree.sources_in(real).items() if kind == FILE]

    def is_internal(self, real: str) -> bool:
        internal = self.carrier.internal
        if self.folder in internal or is_within(real, self.folder):
            return False
        return not internal.isdisjoint((real, *ancestors(real)))

    def is_private(self, real: str) -> bool:
        return self.is_internal(real) or is_private(self.tree, real, self.folder)

    def why_not_bring(self, real: str) -> str:
        if is_within(self.folder, real):
            return "is a folder that holds the skill itself"
        if any(is_within(real, folder) for folder in self.carrier.off_limits):
            return "belongs to the library, and not to its skills"
        if (
            not self.tree.is_source(real)
            or self.tree.kind(real) not in (FILE, FOLDER)
            or self.is_private(real)
        ):
            return "is private, or is not committed"
        if _ABOUT.fullmatch(basename(real)) and is_within(self.folder, parent(real)):
            return "is about the repository"
        if len(self.files) - self.own + len(paths := self.sources_at(real)) > MOST_FILES:
            return f"would take the skill past {MOST_FILES} files from outside its folder"
        if not paths or any(file.is_pointer for file in self.tree.files(paths).values()):
            return "has not been fetched"
        if any(self.origins.get(self.place_for(path), path) != path for path in paths):
            return f"would replace the skill's own {self.place_for(real)}"
        return ""

    def place_for(self, real: str) -> str:
        """Files keep their places relative to each other, so that a script finds what it imports."""
        root = next((parent(up) for up in ancestors(self.folder) if basename(up) == "skills"), "")
        place = join(BUNDLED, real[len(root) :].lstrip("/") if is_within(real, root) else real)
        # Hosts would list a second SKILL.md as a skill of its own.
        return join(parent(place), NESTED_ENTRY) if basename(place) == ENTRY else place

    def bring(self, real: str) -> str:
        for path, file in self.tree.files(self.sources_at(real)).items():
            if self.is_private(path):
                self.report(
                    file, 1, f"this is private, or is not committed, so {real} comes without it", False
                )
            elif (place := self.place_for(path)) not in self.files:
                self.files[place], self.origins[place] = file, path
                self.pending.append(place)
        return self.place_for(real)

    def follow_script(self, path: str) -> None:
        file, origin = self.files[path], self.origins[path]
        is_brought = not is_within(origin, self.folder)
        for real, line, relative in reached_by(self.tree, origin, file):
            if is_within(real, self.folder) and not is_brought:
                continue
            other = None if self.is_internal(real) else self.resolver.in_skill(real)
            step = posixpath.relpath(f"/{real}", f"/{parent(origin)}")
            arrives = posixpath.normpath(f"{self.name}/{parent(path)}/{step}")
            if other and relative and arrives == join(other[0].partition("@")[0], other[1]):
                self.needs.add(other[0].partition("@")[0])
            elif is_brought and real == parent(origin) and not self.why_not_bring(real):
                self.bring(real)
            elif is_brought and relative and arrives == f"{self.name}/{self.place_for(real)}":
                if why := self.why_not_bring(real):
                    self.report(file, line, f"this script uses {real or 'the repository'}, which {why}", True)
                else:
                    self.bring(real)
            else:
                message = (
                    f"this script uses {real or 'the top of the repository'}, which is outside the skill"
                )
                self.report(file, line, message, True)

    def check_beyond(self, reference: Reference, path: str) -> None:
        if why := why_out_of_reach(self.tree, reference, self.origins[path], self.folder):
            whole = "If it is in the same repository, install from all of that, and name the skill after it."
            fix, message = whole * (why == OUTSIDE_SOURCE), f'"{reference.written}" {why}'
            self.warnings.append(
                rules.NOT_CARRIED.at(self.files[path].source, message, reference.line, fix=fix)
            )

    def check_plugin(self) -> None:
        """What only a host that has installed the plugin provides: its root, its `bin/` and its servers."""
        entry = self.files[ENTRY]
        if entry.size > limits.MARKDOWN_BYTES:
            return
        content, signs = self.tree.content(entry), {}
        if b"PLUGIN_ROOT" in content and b"plugin.json" not in content:  # or it is about writing plugins
            signs[rb"\$\{?\w*PLUGIN_ROOT\b\}?"] = "is set only for a plugin"
        if b"hooks:" in content[: body_start(content)] and entry.content is not None:
            signs[rb"(?<=command:)[^\n]*?_shared/\S+"] = "is run by a hook, which starts in the project"
        if b"mcp__plugin_" in content:
            signs[rb"mcp__plugin_[\w-]+"] = "is a tool of a plugin's server"
        for root in (parent(up) for up in ancestors(self.folder) if basename(up) == "skills"):
            for program in self.tree.entries(join(root, "bin")):
                pattern = rb"(?m)(?:(?<=`)|^ *)%s(?= [\w-])" % re.escape(os.fsencode(program))
                signs[pattern] = "is a program in the plugin's bin/"
        for pattern, why in signs.items():
            if (found := re.search(pattern, content)) and self.carrier.plugin_command(self.folder):
                line = content.count(b"\n", 0, found.start()) + 1
                if all(one[:2] != (entry.source, line) for one in self.warnings):
                    self.report(entry, line, f"{found[0].decode(errors='replace').strip()} {why}", True)

    def report(self, file: File, line: int, message: str, plugin_has_it: bool) -> None:
        if command := plugin_has_it and self.carrier.plugin_command(self.folder):
            message = f"{self.name} works only as part of its plugin: {message}"
            fix = f"Install the plugin instead: {command}."
            self.warnings.append(rules.NEEDS_PLUGIN.at(file.source, message, line, fix=fix))
        else:
            self.warnings.append(rules.NOT_CARRIED.at(file.source, message, line))
