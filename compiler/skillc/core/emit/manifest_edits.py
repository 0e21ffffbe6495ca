"""Keeps two facts in step in the manifests that people wrote: versions, and each marketplace's members."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import parent
from skillc.core.emit import rules
from skillc.core.emit.plugins import marketplace_entry
from skillc.core.formats import json_edit
from skillc.core.source.loader import as_configured
from skillc.core.source.model import Library, Marketplace, Plugin, Stated
from skillc.core.source.plugins import PLUGINS, VERSION_LINE, stated_versions
from skillc.core.trees.tree import File

_DRIFT = (rules.VERSIONS_DIFFER.code, rules.MARKETPLACE_MEMBERS.code)


class ManifestEdit(NamedTuple):
    file: File  # the whole of it, as it should be
    reasons: list[Diagnostic]
    removes: bool  # what someone wrote, so a copy is saved


def with_version(content: bytes, place: Stated, version: str) -> bytes:
    text = content.decode(errors="surrogateescape")
    if place.path.endswith(".json"):
        start, _ = json_edit.span_of(text, place.keys)
        text = json_edit.replaced(
            text, place.keys, "v" * (text[start + 1] == "v") + version.removeprefix("v")
        )
    elif found := re.search(VERSION_LINE, text.replace("\ufeff", "\n")):
        text = text[: found.start(1)] + version.removeprefix("v") + text[found.end(1) :]
    return text.encode(errors="surrogateescape")


def manifest_edits(library: Library, problems: list[Diagnostic]) -> dict[str, ManifestEdit]:
    """A disagreement that is a known issue, or whose rule is off, is left as it is."""
    tree, edits = library.tree, dict[str, ManifestEdit]()

    def content(path: str) -> bytes:
        return edits[path].file.content or b"" if path in edits else tree.raw(tree.file(path))

    def is_due(found: Diagnostic) -> bool:
        configured = as_configured(library.settings, [found])
        problems.extend(one for one in configured if one.code not in _DRIFT)
        return configured == [found]

    def record(path: str, new: bytes, reason: Diagnostic, removes: bool = False) -> None:
        _, reasons, removed = edits.get(path, (None, [], False))
        edits[path] = ManifestEdit(
            File.of(new, path, tree.file(path).executable), [*reasons, reason], removed or removes
        )

    for plugin in library.plugins.values():
        for place, version in stated_versions(plugin):
            if version.removeprefix("v") != plugin.version.removeprefix("v"):
                path = tree.find(place.path) or place.path
                line = (
                    json_edit.line_of(tree.read(path).decode(), place.keys) if path.endswith(".json") else 1
                )
                message = f"{plugin.name} is {version} here, and its highest version is {plugin.version}"
                if is_due(found := rules.VERSIONS_DIFFER.at(place.path, message, line)):
                    record(path, with_version(content(path), place, plugin.version), found)
    for market in library.marketplaces:
        path = tree.find(market.path) or market.path
        names = [str(one.get("name")) if isinstance(one, dict) else "" for one in _entries(market)]
        unlisted = dict(_unlisted(library, market))
        for number, found in reversed(list(_gone(library, market, names))):
            if names[number] in unlisted:
                del unlisted[names[number]]
                moved = library.plugins[names[number]]
                found = found._replace(message=f'"{moved.name}" is in {moved.folder}')
                if is_due(found):
                    record(path, _with_source(content(path), market, number, moved), found)
            elif is_due(found):
                text = json_edit.without_item(content(path).decode(), (PLUGINS,), number)
                record(path, text.encode(), found, removes=True)
                del names[number]
        for name, found in unlisted.items():
            if is_due(found):
                # In its place if the list is sorted, so that two branches' new plugins merge.
                number = sum(other < name for other in names) if names == sorted(names) else len(names)
                entry = _like_the_others(
                    marketplace_entry(library, library.plugins[name], market.path), market
                )
                record(
                    path,
                    json_edit.with_item(content(path).decode(), (PLUGINS,), number, entry).encode(),
                    found,
                )
                names.insert(number, name)
    return edits


def _with_source(content: bytes, market: Marketplace, number: int, plugin: Plugin) -> bytes:
    """The entry of a plugin that has moved keeps all that its author wrote."""
    entry, keys = market.data[PLUGINS][number], (PLUGINS, number)
    inner = ("path" if "path" in entry["source"] else "url",) if isinstance(entry["source"], dict) else ()
    text = json_edit.replaced(content.decode(), (*keys, "source", *inner), f"./{plugin.folder}")
    if plugin.version and isinstance(entry.get("version"), str):
        text = json_edit.replaced(text, (*keys, "version"), plugin.version)
    return text.encode()


def _entries(market: Marketplace) -> list[object]:
    return list(market.data[PLUGINS]) if market.folders else []


def _gone(library: Library, market: Marketplace, names: list[str]) -> Iterator[tuple[int, Diagnostic]]:
    for number, folder in enumerate(market.folders):
        if folder is not None and not library.tree.has_source(folder):
            line = json_edit.line_of(
                library.tree.read(library.tree.find(market.path) or "").decode(), (PLUGINS, number)
            )
            message = f'this lists "{names[number]}", and there is no plugin in {folder}'
            yield number, rules.MARKETPLACE_MEMBERS.at(market.path, message, line)


def _unlisted(library: Library, market: Marketplace) -> Iterator[tuple[str, Diagnostic]]:
    holders = {parent(folder) for folder in market.folders if folder} | {PLUGINS}
    for plugin in library.plugins.values() if isinstance(market.data.get(PLUGINS), list) else ():
        is_member = plugin.folder and plugin.manifests and parent(plugin.folder) in holders
        if is_member and plugin.folder not in market.folders:
            message = f'this does not list "{plugin.name}", which is in {plugin.folder}'
            yield plugin.name, rules.MARKETPLACE_MEMBERS.at(market.path, message)


def _like_the_others(entry: dict[str, object], market: Marketplace) -> dict[str, object]:
    """With the policy that the other entries all have, and with no version if none has one."""
    others = [one for one in _entries(market) if isinstance(one, dict)]
    if others and not any("version" in one for one in others):
        entry.pop("version", None)
    for key in ("policy", "category") if others else ():
        if all(key in one and one[key] == others[0][key] for one in others):
            entry[key] = others[0][key]
    return entry
