"""Finds the plugins and marketplaces that a repository's own manifests describe."""

import re
from collections.abc import Iterable, Iterator

from skillc.base.paths import CONFIG, ENTRY, MANIFEST, basename, is_junk, join, parent
from skillc.base.versions import parse_version, version_order
from skillc.core.source import rules
from skillc.core.source.components import path_in, read_object, stated_paths
from skillc.core.source.generated import is_generated
from skillc.core.source.model import Marketplace, Plugin, Record, Settings, Stated
from skillc.core.source.records import YamlLoader
from skillc.core.trees.tree import FOLDER, Tree

PLUGINS = "plugins"
# By host, the one that speaks for a plugin first.
MANIFESTS = {
    "claude-code": ".claude-plugin/plugin.json",
    "agent-plugin": "plugin.json",
    "codex": ".codex-plugin/plugin.json",
    "cursor": ".cursor-plugin/plugin.json",
    "copilot": ".github/plugin/plugin.json",
    "gemini-cli": "gemini-extension.json",
}
MARKETPLACES = {
    "claude-code": ".claude-plugin/marketplace.json",
    "codex": ".agents/plugins/marketplace.json",
    "cursor": ".cursor-plugin/marketplace.json",
    "copilot": ".github/plugin/marketplace.json",
}
VERSION_LINE = (
    r"""(?m)^(?:(?:__version__|version|VERSION)[ \t]*[:=][ \t]*["']?|(?=v?[0-9][\w.+-]*\s*\Z))"""
    r"v?([0-9][\w.+-]*)"
)


def read_plugins(records: YamlLoader, settings: Settings) -> tuple[list[Plugin], list[Marketplace]]:
    tree = records.tree

    def read(path: str) -> Record | None:
        records.note_excluded(tree.not_fetched(path))
        if not tree.kind(path) or is_generated(tree, path) or not (real := records.real_path(path)):
            return None
        data: Record | None = records.parse(tree.file(real), read_object)
        return data

    records.note_excluded(tree.not_fetched(MANIFEST))  # which says whose the other manifests are
    markets = [_marketplace(path, data) for path in MARKETPLACES.values() if (data := read(path)) is not None]
    entries: dict[str, list[Stated]] = {}
    for market in markets:
        for number, folder in enumerate(market.folders):
            if folder is not None:
                entry = Stated(market.path, (PLUGINS, number), market.data[PLUGINS][number])
                entries.setdefault(folder, []).append(entry)
    plugins: dict[str, Plugin] = {}
    for folder in _candidates(records, entries, settings):
        paths = [*(join(folder, name) for name in MANIFESTS.values()), *_other_hosts(tree, folder)]
        own = [Stated(p, (), data) for p in dict.fromkeys(paths) if (data := read(p)) is not None]
        own = [one for one in own if "name" in one.data or basename(parent(one.path)).startswith(".")]
        for plugin in _plugins_in(tree, folder, own, entries.get(folder, [])):
            if (other := plugins.setdefault(plugin.name, plugin)) is not plugin:
                message = f'"{plugin.name}" is also the name of the plugin in {other.folder or "this folder"}'
                records.add(rules.DUPLICATE_ID.at(plugin.manifests[0].path, message))
    return list(plugins.values()), markets


def _marketplace(path: str, data: Record) -> Marketplace:
    entries = data[PLUGINS] if isinstance(data.get(PLUGINS), list) else []
    root = data["metadata"].get("pluginRoot") if isinstance(data.get("metadata"), dict) else None

    def folder(entry: object) -> str | None:
        source = entry.get("source") if isinstance(entry, dict) else None
        if isinstance(source, dict):
            is_here = source.get("source") == "local" or str(source.get("url")).startswith(".")
            source = source.get("path") or source.get("url") if is_here else None
        if not isinstance(source, str) or ":" in source:
            return None
        return path_in("" if source.startswith(".") else path_in("", root) or "", source)

    return Marketplace(path, data, tuple(map(folder, entries)))


def _candidates(records: YamlLoader, listed: Iterable[str], settings: Settings) -> list[str]:
    """The top, what a marketplace lists, and the folders beside those."""
    tree, folders = records.tree, {"", *listed}
    holders = {parent(folder) for folder in folders if folder} | {PLUGINS}
    holders |= {one.partition("/*/")[0] for one in settings.data.get("sources", ()) if "/*/" in one}
    for holder in sorted(holders):
        if tree.kind(holder) == FOLDER or holder != PLUGINS or settings.in_place:
            records.note_excluded(excluded := tree.exclusions(holder))
            inner = (
                join(holder, name) for name in tree.entries(holder) if not is_junk(name) and name[0] != "."
            )
            folders.update(path for path in inner if path not in excluded)
    found = [
        folder
        for folder in sorted(folders)
        if tree.find(folder, FOLDER) is not None and tree.is_source(folder)
    ]
    if len(found) > 1:
        for holder in sorted(holders - {""}):
            tree.look_below(holder)
    for folder in found[1:]:
        records.note_excluded(tree.exclusions(folder))
    for folder in sorted({*listed} - {*found}):
        records.note_excluded({} if tree.kind(folder) else tree.exclusions(folder))
    return [folder for folder in found if tree.has_source(folder)]


def _other_hosts(tree: Tree, folder: str) -> list[str]:
    """Such as `.kimi-plugin/plugin.json`."""
    if not folder and not any(tree.kind(path) for path in MANIFESTS.values()):
        return []  # or any new file at the top would be a reason to build again
    names = (name for name in tree.entries(folder) if name.startswith(".") and name.endswith("-plugin"))
    return [join(folder, f"{name}/plugin.json") for name in names]


def _plugins_in(tree: Tree, folder: str, own: list[Stated], entries: list[Stated]) -> Iterator[Plugin]:
    """One marketplace can make several plugins of one folder, each with some of its skills."""
    is_shared = len({one.path for one in entries}) < len(entries)
    groups = {"": [*own, *entries]} if not is_shared else {}
    for entry in entries if is_shared else ():
        name = str(entry.data.get("name"))
        groups.setdefault(name, [one for one in own if one.data.get("name") == name]).append(entry)
    for manifests in filter(None, groups.values()):
        name = next((str(one.data["name"]) for one in manifests if one.data.get("name")), basename(folder))
        about = next((str(one.data["description"]) for one in manifests if one.data.get("description")), "")
        skills = stated_paths(folder, manifests, "skills")
        if not stated_paths(folder, (one for one in manifests if one.keys), "skills"):
            usual = join(folder, "skills")
            skills.append(folder if tree.kind(join(folder, ENTRY)) and not tree.kind(usual) else usual)
        yield Plugin(name or "plugin", folder, "", about, tuple(manifests), (), tuple(dict.fromkeys(skills)))


def with_version_of(
    records: YamlLoader, settings: Settings, plugin: Plugin, plugins: dict[str, Plugin]
) -> Plugin:
    files: list[Stated] = []
    main = min(plugins.values(), key=lambda one: one.folder).name
    for number, entry in enumerate(settings.data.get("versionFiles", ())):
        given = {"path": entry} if isinstance(entry, str) else entry
        if plugin.name == main and "plugin" in given:
            records.known(CONFIG, ("versionFiles", number), given["plugin"], plugins, "plugin")
        inside = (
            one.name for one in plugins.values() if one.folder and given["path"].startswith(one.folder + "/")
        )
        if plugin.name == (given.get("plugin") or next(inside, main)):
            files += filter(None, [read_version_file(records, given, ("versionFiles", number))])
    plugin = plugin._replace(version_files=tuple(files))
    versions = [version for _, version in stated_versions(plugin)] + [plugin.version] * bool(plugin.version)
    versions += [settings.version] * ("version" in settings.data and plugin.name == settings.data.get("name"))
    return plugin._replace(
        version=versions[0] if len({*versions}) == 1 else max(versions, key=version_order, default="")
    )


def read_version_file(records: YamlLoader, given: Record, place: tuple[str, int] | None) -> Stated | None:
    """In JSON the version is at `key`; elsewhere on the first line that sets one."""
    path = path_in("", given["path"])
    real = records.tree.find(path) if path else None
    keys = tuple(int(key) if key.isdigit() else key for key in given.get("key", "version").split("."))
    value: object = None
    if real and real.endswith(".json"):
        value = records.parse(records.tree.file(real), read_object)
        for key in keys:
            has = (
                key in value
                if isinstance(value, dict)
                else isinstance(value, list) and key in range(len(value))
            )
            value = value[key] if has else None  # type: ignore[index]
    elif real and (found := re.search(VERSION_LINE, records.tree.read(real).decode("utf-8-sig", "replace"))):
        value = found[1]
    if real and isinstance(value, str):
        return Stated(real, keys[:-1], {keys[-1]: value})  # type: ignore[dict-item]
    if place:
        message = f'"{given["path"]}" {"states no version" if real else "is not a file in the library"}'
        records.report(rules.MISSING_FILE, CONFIG, place, message)
    return None


def stated_versions(plugin: Plugin) -> Iterator[tuple[Stated, str]]:
    """Each place that states the plugin's version, by the version's own keys. `latest` is none."""
    places = [(one, "version") for one in plugin.manifests]
    for one, key in (*places, *((one, next(iter(one.data))) for one in plugin.version_files)):
        version = one.data.get(key)
        if isinstance(version, str) and (re.fullmatch(r"\d+\.\d+\.\d+", version) or parse_version(version)):
            yield one._replace(keys=(*one.keys, key)), version
