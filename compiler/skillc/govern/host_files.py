"""Finds the commands, subagents, hooks, servers and settings that a host would load from a tree."""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase, translate
from typing import Any, NamedTuple

from skillc.base import limits
from skillc.base.paths import CONFIG, basename, join, parent
from skillc.base.secrets import mask
from skillc.base.text import shorten
from skillc.core.hosts.table import host_table
from skillc.core.source.authority import can_block
from skillc.core.source.components import (
    COMMAND,
    HOOK,
    PLACES,
    SERVER,
    SUBAGENT,
    command_line,
    handlers,
    read_page,
    stated_paths,
    with_components,
)
from skillc.core.source.model import Library, Plugin, Record, Stated
from skillc.core.trees.tree import FOLDER, Tree, digest_of
from skillc.govern.recipes import INSTALL_SCRIPTS, PACKAGE, running_part, table_at
from skillc.govern.revisions import text_at

SETTING, RESTRICTION, EXTENSION = "setting", "restriction", "extension"

# In a host's own folder, such as `.claude`.
_PAGE_FOLDERS = {
    COMMAND: ("commands", "command", "prompts"),
    SUBAGENT: ("agents", "agent", "chatmodes", "modes"),
}
_CODE_FOLDERS = ("plugins", "plugin", "extensions", "tools", "tool")
_SETTINGS = (
    "settings*.json",
    "hooks.json",
    "*mcp*.json",
    "lsp.json",
    "cli.json",
    "environment.json",
    "worktrees.json",
    "sandbox.json",
    "permissions.json",
    "config.toml",
    "opencode.json*",
)
_SETTINGS_BELOW = {"hooks": "*.json", "rules": "*.rules", "policies": "*.toml", "copilot": "settings*.json"}
# At the top of a project, and of a plugin.
PROJECT_SETTINGS = (".mcp.json", "opencode.json", "opencode.jsonc", ".vscode/mcp.json")
_PLUGIN_SETTINGS = ("mcp.json", ".lsp.json", "settings.json", "monitors/monitors.json")

# In a plugin's manifest, besides its components.
_MANIFEST_SETTINGS = ("lspServers", "monitors", "experimental", "settings", "channels", "excludeTools")
_SERVER_KEYS = ("mcpServers", "mcp_servers", "mcp", "servers", "lspServers")
_RESTRICTING_KEYS = ("deny", "ask", "exclude", "excludeTools", "disabledMcpjsonServers")
# Any other setting may run a program or lift a limit, as `env`, `statusLine` and `sandbox` do.
_HARMLESS_KEYS = frozenset(
    (
        "$schema",
        "version",
        "description",
        "model",
        "model_reasoning_effort",
        "small_model",
        "theme",
        "ui",
        "language",
        "outputStyle",
        "attribution",
        "includeCoAuthoredBy",
        "cleanupPeriodDays",
        "keybinds",
        "instructions",
        "context",
    )
)


class Page(NamedTuple):
    """A command or subagent."""

    kind: str
    name: str
    path: str  # with symlinks followed


class Rule(NamedTuple):
    """A hook, a server, or another part of a host's settings."""

    kind: str
    path: str  # with symlinks followed
    name: str
    value: str  # as JSON, so that it changes with anything in it
    shown: str = ""  # with no credential

    @property
    def restricts(self) -> bool:
        """Whether an agent may do more without it."""
        return self.kind in (RESTRICTION, SETTING) or (self.kind == HOOK and can_block(self.name))


class HostFiles:
    """`projects` are where a host may be started. What is `generated` is judged at its source."""

    def __init__(self, library: Library, projects: Iterable[str], generated: Collection[str]) -> None:
        self.library, self.tree, self.generated = library, library.tree, generated
        self.pages: dict[tuple[str, str], Page] = {}  # by kind and the path that a host knows
        self.rules: set[Rule] = set()
        self._read_plugins()
        for folder in {"", *(plugin.folder for plugin in library.plugins.values())}:
            self._read_package(folder)
        for project in projects:
            for name in PROJECT_SETTINGS:
                self._read_settings(join(project, name))
            for folder in host_folders(library):
                self._read_host_folder(join(project, folder))

    def _read_plugins(self) -> None:
        plugins, stated = [*self.library.plugins.values()], self.library.settings.data.get("manifests", {})
        # These keys go into the manifests that are generated, where a host reads them like any others.
        if more := tuple(Stated(CONFIG, (host,), keys) for host, keys in stated.items() if keys):
            plugins += with_components(self.tree, [plugin._replace(manifests=more) for plugin in plugins])
        for plugin in plugins:
            for one in plugin.components:
                if one.kind == HOOK:
                    self.rules.update(_hooks(one.path, one.name, one.data["groups"]))
                elif one.kind == SERVER:
                    self.rules.add(_server(one.path, one.name, one.data))
                else:
                    self.pages[one.kind, one.path] = Page(one.kind, f"{plugin.name}:{one.name}", one.path)
            for name in _PLUGIN_SETTINGS:
                self._read_settings(join(plugin.folder, name))
            # These go on the shell's PATH, where one may stand in for any pre-approved command.
            for path, real in self._files(programs := join(plugin.folder, "bin")):
                if parent(path) == programs and (file := self.tree.file(real)).executable:
                    self.rules.add(Rule("program on PATH", path, basename(path), file.digest))
            self._read_manifests(plugin)
        for market in self.library.marketplaces:
            for number, folder in enumerate(market.folders):
                if folder is None and isinstance(entry := market.data["plugins"][number], dict):
                    runs = {key: entry.get(key) for key in ("source", "hooks", "mcpServers")}
                    self.rules.add(Rule("remote plugin", market.path, str(entry.get("name")), _json(runs)))

    def _read_manifests(self, plugin: Plugin) -> None:
        for key in ("lspServers", "monitors"):
            for path in stated_paths(plugin.folder, plugin.manifests, key):
                self._read_settings(path)
        for path, _, data in plugin.manifests:
            self.rules.update(_manifest_rules(path, data))

    def _read_package(self, folder: str) -> None:
        """Pi and OpenCode install a plugin as an npm package, and load the code that it names."""
        real = self.tree.find(join(folder, PACKAGE))
        if real is None or (data := _parsed(self.tree, real, is_toml=False)) is None:
            return
        is_for_opencode = "opencode" in _json([data.get(key) for key in ("name", "main", "keywords")])
        is_plugin = any(plugin.folder == folder for plugin in self.library.plugins.values())
        if not (is_plugin or is_for_opencode or "pi" in data):
            return  # an application's own
        pi, scripts = table_at(data, "pi"), table_at(data, "scripts")
        for name in scripts.keys() & INSTALL_SCRIPTS:
            self.rules.add(
                Rule("install script", real, name, _json(scripts[name]), _shown(str(scripts[name])))
            )
        stated: list[tuple[str, Any]] = [(key, data[key]) for key in ("main", "exports") if key in data]
        for key in ("extensions", "skills", "prompts"):
            stated += [(f"pi.{key}", one) for one in (pi[key] if isinstance(pi.get(key), list) else ())]
        is_for_opencode = is_for_opencode or bool(self.tree.kind(join(folder, ".opencode")))
        for key, value in stated:
            if key == "pi.extensions":
                runs = _json(
                    ["node", value, f"{value}/*" if self.tree.find(join(folder, str(value)), FOLDER) else ""]
                )
            elif is_for_opencode and not key.startswith("pi."):
                runs = _json(["node", value])
            else:
                runs = digest_of(_json(value).encode(errors="replace"))  # no host is known to run its files
            self.rules.add(Rule("entry point", real, key, runs, _shown(str(value))))

    def _read_host_folder(self, folder: str) -> None:
        if (real := self.tree.find(folder, FOLDER)) is None:
            return
        for name in self.tree.entries(real):
            if any(fnmatchcase(name, pattern) for pattern in _SETTINGS):
                self._read_settings(join(folder, name))
        if folder.endswith(".opencode") and (package := self.tree.find(join(folder, PACKAGE))):
            self._read_dependencies(package)  # OpenCode installs them when it starts
        for below, pattern in _SETTINGS_BELOW.items():
            for path, _ in self._files(join(folder, below)):
                if fnmatchcase(basename(path), pattern):
                    self._read_settings(path)
        for kind, names in _PAGE_FOLDERS.items():
            for path, file in (found for name in names for found in self._files(join(folder, name))):
                if path.endswith((".md", ".toml")) and basename(path).lower() != "readme.md":
                    self.pages[kind, path] = Page(kind, basename(path).partition(".")[0], file)
        for path, file in (found for name in _CODE_FOLDERS for found in self._files(join(folder, name))):
            if basename(path) == PACKAGE:
                self._read_dependencies(file)
            elif path.endswith((".js", ".mjs", ".cjs", ".ts")):
                self.rules.add(
                    Rule(EXTENSION, file, basename(path), _json([path, self.tree.file(file).digest]))
                )

    def _read_dependencies(self, package: str) -> None:
        runs = running_part(PACKAGE, text_at(self.tree, package))
        self.rules.add(Rule(EXTENSION, package, PACKAGE, _json(runs)))

    def _files(self, folder: str, above: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
        """Each file's path below a folder, and its real one."""
        real = self.tree.find(folder, FOLDER)
        if real is None or real in above:
            return
        for name in self.tree.entries(real):
            if (file := self.tree.find(path := join(folder, name))) is None:
                yield from self._files(path, (*above, real))
            elif path not in self.generated:
                yield path, file

    def _read_settings(self, path: str) -> None:
        if path in self.generated or (real := self.tree.find(path)) is None:
            return
        data = _parsed(self.tree, real, is_toml=path.endswith(".toml"))
        if data is None:
            self.rules.add(
                Rule(SETTING, real, "in a file that skillc cannot read", self.tree.file(real).digest)
            )
        elif path.endswith("mcp.json") and data.keys().isdisjoint(_SERVER_KEYS):
            self.rules.update(_rules(real, {"mcpServers": data}))
        else:
            self.rules.update(_rules(real, data))


def skill_roots(library: Library) -> set[str]:
    """The folders of a project in which some host looks for skills."""
    return {folder for host in host_table(library.settings.data).values() for folder in host.project_folders}


def host_folders(library: Library) -> set[str]:
    return {parent(root) for root in skill_roots(library)} - {""}


def in_another_case(library: Library, paths: Iterable[str]) -> list[str]:
    """The paths that a host loads only where names ignore case, such as `.claude/Settings.json`."""

    def any_of(globs: Iterable[str]) -> str:
        return f"(?:{'|'.join(translate(glob)[:-2].replace('.*', '[^/]*') for glob in globs)})"

    pages = (name for names in _PAGE_FOLDERS.values() for name in names)
    inside = any_of((*_SETTINGS, *_SETTINGS_BELOW, *_CODE_FOLDERS, *pages, "skills"))
    forms = [f"(?:.*/)?(?:{any_of(host_folders(library))}/{inside}|{any_of(PROJECT_SETTINGS)})"]
    if plugins := [re.escape(join(plugin.folder, "")) for plugin in library.plugins.values()]:
        places = any_of((*_PLUGIN_SETTINGS, *(usual for _, usual in PLACES.values()), "bin", "skills"))
        forms.append(f"(?:{'|'.join(plugins)}){places}")
    loaded = f"(?:{'|'.join(forms)})(?:/|$)"
    return [path for path in paths if re.match(loaded, path, re.IGNORECASE) and not re.match(loaded, path)]


def fields_of(tree: Tree, page: Page) -> Record | None:
    """Its frontmatter, or its TOML. None if that cannot be read."""
    if page.path.endswith(".toml"):
        return _parsed(tree, page.path, is_toml=True)
    read = read_page(tree, page.path)
    is_unread = (read.problems and not read.is_bare) or tree.file(page.path).size > limits.MARKDOWN_BYTES
    return None if is_unread else read.frontmatter


def _parsed(tree: Tree, path: str, *, is_toml: bool) -> Record | None:
    if tree.file(path).size > limits.YAML_BYTES:
        return None
    try:
        text = tree.read(path).decode("utf-8-sig")
        data = tomllib.loads(text) if is_toml else json.loads(text)
    except ValueError, RecursionError:
        return None
    return data if isinstance(data, dict) else None


def _rules(path: str, data: Record) -> Iterator[Rule]:
    for key, value in data.items():
        if key == "hooks" and isinstance(value, dict):
            for event, groups in value.items():
                yield from _hooks(path, event, groups)
        elif key in _SERVER_KEYS and isinstance(value, dict):
            yield from (_server(path, name, one) for name, one in value.items())
        elif key in ("permissions", "tools") and isinstance(value, dict):
            for name, items in value.items():
                yield from _permissions(path, f"{key}.{name}", items)
        elif key in _RESTRICTING_KEYS:
            yield from _permissions(path, key, value)
        elif key not in _HARMLESS_KEYS:
            yield Rule(SETTING, path, key, _json(value))


def _manifest_rules(path: str, data: Record) -> Iterator[Rule]:
    """What a manifest states that is not read as one of its plugin's components."""
    yield from _rules(path, {key: data[key] for key in _MANIFEST_SETTINGS if key in data})
    for key, value in data.items():
        for one in value if isinstance(value, list) else [value]:
            is_bundle = isinstance(one, str) and ("://" in one or one.endswith((".mcpb", ".dxt")))
            if key == "dependencies" or (key == "mcpServers" and is_bundle):
                yield Rule("dependency", path, key, _json(one), _shown(str(one)))
            elif key == "commands" and isinstance(one, dict):
                yield from (Rule(COMMAND, path, name, _json(command)) for name, command in one.items())
            elif key in ("hooks", "mcpServers") and isinstance(one, dict) and one is not value:
                yield from _rules(path, {key: one.get(key, one)})


def _permissions(path: str, name: str, items: Any) -> Iterator[Rule]:
    key = name.rpartition(".")[2]
    if not isinstance(items, list) or key not in (*_RESTRICTING_KEYS, "allow", "allowed"):
        yield Rule(SETTING, path, name, _json(items))
        return
    for item in items:
        kind = RESTRICTION if key in _RESTRICTING_KEYS else "permission"
        yield Rule(kind, path, name, _json(item), _shown(str(item)))


def _hooks(path: str, event: str, groups: Any) -> Iterator[Rule]:
    for group in groups if isinstance(groups, list) else [groups]:
        runs = "; ".join(command_line(one) for _, one in handlers([group]))
        matcher = f" (for {group['matcher']})" if isinstance(group, dict) and group.get("matcher") else ""
        yield Rule(HOOK, path, event, _json(group), _shown(runs + matcher))


def _server(path: str, name: str, data: Any) -> Rule:
    return Rule(SERVER, path, name, _json(data), _shown(command_line(data)) if isinstance(data, dict) else "")


def _json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=str, ensure_ascii=False)


def _shown(text: str) -> str:
    return shorten(mask(text), 200)
