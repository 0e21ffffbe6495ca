"""Reads a plugin's commands, subagents, hooks and MCP servers. Nothing here is judged; `lint` does that."""

import json
import posixpath
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, freeze, thaw
from skillc.base.errors import Refusal
from skillc.base.paths import basename, is_canonical, join
from skillc.base.secrets import mask
from skillc.core.formats.frontmatter import read_frontmatter, split
from skillc.core.formats.json_edit import Keys
from skillc.core.formats.rules import NO_DESCRIPTION, NO_FRONTMATTER
from skillc.core.formats.text import decode
from skillc.core.queries.query import query
from skillc.core.source import rules
from skillc.core.source.model import Component, Plugin, Record, Stated
from skillc.core.source.walk import is_skill
from skillc.core.trees.tree import FOLDER, Tree

COMMAND, SUBAGENT, HOOK, SERVER = KINDS = ("command", "subagent", "hook", "mcp-server")

# Each kind's key in a manifest, and where hosts look with no such key.
PLACES = {
    COMMAND: ("commands", "commands"),
    SUBAGENT: ("agents", "agents"),
    HOOK: ("hooks", "hooks/hooks.json"),
    SERVER: ("mcpServers", ".mcp.json"),
}
_JSON_SLIPS = {
    ("//", "/*", "#"): "JSON has no comments",
    ("```", "~~~"): "it is wrapped in a Markdown code fence",
    ("<<<<<<<",): "it has an unresolved merge conflict",
    ("'", "“", "‘"): 'text needs straight double quotes, as in "text"',
    ("\xa0",): "a no-break space (U+00A0) stands where JSON needs a plain one",
}


def read_object(content: bytes) -> tuple[Any, list[tuple[object, ...]]]:
    """A JSON file's object, or None and why."""
    try:
        data = json.loads(decode(content))
    except Refusal as refusal:
        return None, freeze(refusal.diagnostics)
    except json.JSONDecodeError as error:
        return None, freeze(
            [rules.MANIFEST.at("", f"this is not JSON: {_cause(error)}", error.lineno, error.colno)]
        )
    except ValueError, RecursionError:
        data = None
    return (
        (data, [])
        if isinstance(data, dict)
        else (None, freeze([rules.MANIFEST.at("", "this is no JSON object")]))
    )


def _cause(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :]
    causes = (cause for start, cause in _JSON_SLIPS.items() if rest.startswith(start))
    return next(causes, error.msg) if error.doc.strip() else "the file is empty"


def read_head(content: bytes) -> tuple[Record, bool, list[tuple[object, ...]]]:
    """A command's or subagent's frontmatter, whether it needs a repair, and its problems."""
    try:
        data, _, repaired = read_frontmatter(content)
    except Refusal as refusal:
        lacks_description = all(one.code == NO_DESCRIPTION.code for one in refusal.diagnostics)
        return _other_keys(content) if lacks_description else {}, False, freeze(refusal.diagnostics)
    return data, repaired is not None, []


def _other_keys(content: bytes) -> Record:
    """A command needs no description, and its other keys count all the same."""
    start, end, _ = split(content)
    others = re.sub(r"(?m)^description:.*\n(?:[ \t-].*\n)*", "", content[start:end].decode())
    try:
        data = read_frontmatter(f"---\ndescription: none\n{others}---\n".encode()).data
    except Refusal:
        return {}
    return {key: value for key, value in data.items() if key != "description"}


class Page(NamedTuple):
    """A command or subagent."""

    frontmatter: Record
    needs_repair: bool
    problems: list[Diagnostic]
    is_bare: bool  # it has no frontmatter


@query
def read_page(tree: Tree, path: str) -> Page:
    if (file := tree.file(path)).size > limits.MARKDOWN_BYTES:
        return Page({}, False, [], False)
    data, needs_repair, problems = tree.parsed(file, read_head)
    is_bare = any(one.code == NO_FRONTMATTER.code for one in thaw(problems, path)) and not tree.content(
        file
    ).lstrip(b"\xef\xbb\xbf \r\n").startswith(b"---")
    return Page(data, needs_repair, thaw(problems, path), is_bare)


def path_in(folder: str, written: object) -> str | None:
    """Where a path in a manifest leads, if it is one and stays in the library."""
    if not isinstance(written, str) or written.startswith(("/", "~")):
        return None
    path = posixpath.normpath(join(folder, written.replace("${CLAUDE_PLUGIN_ROOT}", ".")) or ".")
    return "" if path == "." else path if is_canonical(path) else None


def stated_paths(folder: str, manifests: Iterable[Stated], key: str) -> list[str]:
    values = (one.data.get(key) for one in manifests)
    paths = (
        path_in(folder, each) for value in values for each in (value if isinstance(value, list) else [value])
    )
    return list(dict.fromkeys(path for path in paths if path is not None))


def with_components(tree: Tree, plugins: list[Plugin]) -> list[Plugin]:
    pages = [list(_pages(tree, plugin)) for plugin in plugins]
    paths = list({path: None for found in pages for _, _, path in found if path.endswith(".md")})
    read = read_page.each(
        tree, [(path,) for path in paths], prepare=lambda new: tree.files(new, dict.fromkeys(new, read_head))
    )
    heads, done = dict(zip(paths, read, strict=True)), []
    for plugin, found in zip(plugins, pages, strict=True):
        components = []
        for kind, name, path in found:
            data = heads[path].frontmatter if path in heads else {}
            name = str(data.get("name") or name) if kind == SUBAGENT else name
            components.append(Component(kind, name, path, str(data.get("description", "")).strip(), data))
        done.append(plugin._replace(components=(*components, *_hooks(tree, plugin), *_servers(tree, plugin))))
    return done


def places_of(plugin: Plugin, kind: str) -> list[str]:
    key, usual = PLACES[kind]
    stated = stated_paths(plugin.folder, plugin.manifests, key)
    # A marketplace entry that lists its own pages shares the folder with other plugins.
    is_listed = kind in (COMMAND, SUBAGENT) and stated and all(key in one.data for one in plugin.manifests)
    return stated if is_listed else list(dict.fromkeys([join(plugin.folder, usual), *stated]))


def _pages(tree: Tree, plugin: Plugin) -> Iterator[tuple[str, str, str]]:
    for kind, suffixes in ((COMMAND, (".md", ".toml")), (SUBAGENT, (".md",))):
        found: dict[str, str] = {}
        for place in places_of(plugin, kind):
            if (real := tree.find(place, FOLDER)) and not is_skill(tree, real) and tree.is_source(real):
                found |= {path: path[len(real) + 1 :] for path in tree.sources_in(real) if path not in found}
            elif tree.kind(place) and tree.is_source(place):
                found.setdefault(place, basename(place))
        for path, inside in found.items():
            if (
                inside.endswith(suffixes)
                and basename(inside).lower() != "readme.md"
                and (real := tree.find(path))
            ):
                name = inside.rpartition(".")[0].removesuffix(".agent")
                yield kind, name.replace("/", ":") if kind == COMMAND else basename(name), real


def json_files(tree: Tree, plugin: Plugin, kind: str) -> list[str]:
    reals = filter(None, map(tree.find, places_of(plugin, kind)))
    return [real for real in reals if tree.is_source(real)]


def _tables(tree: Tree, plugin: Plugin, kind: str) -> Iterator[tuple[str, Keys, Record]]:
    """Each mapping of events or servers, whether it has a file of its own or stands in a manifest."""
    key = PLACES[kind][0]
    found = [Stated(one.path, (*one.keys, key), one.data[key]) for one in plugin.manifests if key in one.data]
    found += [
        Stated(p, (), tree.parsed(tree.file(p), read_object)[0]) for p in json_files(tree, plugin, kind)
    ]
    for path, keys, data in found:
        if isinstance(data, dict) and isinstance(data.get(key), dict):
            yield path, (*keys, key), data[key]
        elif isinstance(data, dict):
            yield path, keys, {name: one for name, one in data.items() if isinstance(one, dict | list)}


def _hooks(tree: Tree, plugin: Plugin) -> Iterator[Component]:
    for path, keys, events in _tables(tree, plugin, HOOK):
        for event, groups in events.items():
            runs = [command_line(one) for _, one in handlers(groups)]
            yield Component(
                HOOK, event, path, mask("; ".join(filter(None, runs))), {"groups": groups}, (*keys, event)
            )


def handlers(groups: object) -> Iterator[tuple[Keys, Record]]:
    """What an event runs. Claude Code nests these in groups, and Cursor and Copilot do not."""
    for number, group in enumerate(groups if isinstance(groups, list) else ()):
        if isinstance(group, dict) and isinstance(inner := group.get("hooks"), list):
            yield from (((number, "hooks", n), one) for n, one in enumerate(inner) if isinstance(one, dict))
        elif isinstance(group, dict):
            yield (number,), group


def _servers(tree: Tree, plugin: Plugin) -> Iterator[Component]:
    for path, keys, servers in _tables(tree, plugin, SERVER):
        for name, data in servers.items():
            record = data if isinstance(data, dict) else {}
            yield Component(SERVER, name, path, mask(command_line(record)), record, (*keys, name))


def command_line(record: Record) -> str:
    arguments = record["args"] if isinstance(record.get("args"), list) else []
    program = record.get("command") or record.get("bash") or record.get("url") or record.get("httpUrl") or ""
    return " ".join(map(str, [program, *arguments])).strip()
