"""Generates the plugin and marketplace manifests that a repository does not have of its own."""

import json

from skillc.base.paths import CONFIG, join
from skillc.base.versions import three_parts
from skillc.core.emit import categories, packs
from skillc.core.source.loader import declared_plugins
from skillc.core.source.model import Library, Pack, Plugin, Record, Target
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES
from skillc.core.source.selectors import selected
from skillc.core.trees.tree import File

_USUAL_HOSTS = ("claude-code", "codex", "gemini-cli")
_ALIASES = {"claude": "claude-code", "gemini": "gemini-cli"}
_SHARED_KEYS = ("author", "homepage", "repository", "license", "keywords")


def plugin_targets(library: Library) -> dict[str, Target]:
    """Where the skills of each plugin that skillc.yaml makes are built."""
    target = next((one for one in library.settings.targets if one.name == "plugin"), None)
    kind = "pack" if library.settings.data.get("plugins") == "packs" else "category"
    found = {}
    for plugin in declared_plugins(library) if target else ():
        assert target
        part = target._replace(path=f"{plugin.folder}/skills", within=f"{kind}:{plugin.name}", also=())
        # An empty category, or one that `exclude` empties, is nothing to install.
        if not plugin.folder or selected(library, part):
            found[plugin.name] = part if plugin.folder else target
    return found


def plugin_files(library: Library, targets: dict[str, Target]) -> dict[str, File]:
    data = library.settings.data
    plugins = [p for p in library.plugins.values() if p.manifests or p.skill_folders or p.name in targets]
    stated = data.get("hosts", ())
    asked = [
        _ALIASES.get(one, one) for one in (stated.get("declared", ()) if isinstance(stated, dict) else stated)
    ]
    asked += [*data.get("manifests", ()), *["agent-plugin"] * bool(data.get("agentPlugin"))]
    is_ours = not library.marketplaces and not any(plugin.manifests for plugin in plugins)
    hosts = [host for host in MANIFESTS if host in asked or (is_ours and host in _USUAL_HOSTS)]
    theirs = {one.path for plugin in plugins for one in plugin.manifests} | {
        m.path for m in library.marketplaces
    }
    records: dict[str, Record] = {}
    for plugin in plugins:
        is_new = not plugin.manifests
        for host in dict.fromkeys([*hosts, *_USUAL_HOSTS * is_new]):
            if record := _manifest(library, plugin, targets.get(plugin.name), host):
                records[join(plugin.folder, MANIFESTS[host])] = record | (
                    data.get("manifests", {}).get(host) or {}
                )
    listed = plugins
    if any(plugin.folder for plugin in plugins):  # a manifest at the top then only describes the whole
        listed = [one for one in plugins if one.folder or any(each.keys for each in one.manifests)]
    for host in (host for host in hosts if host in MARKETPLACES and plugins):
        records[MARKETPLACES[host]] = marketplace_of(library, listed, host)
    return {
        path: File.of(json.dumps(record, indent=2, ensure_ascii=False) + "\n", CONFIG)
        for path, record in records.items()
        if path not in theirs
    }


def plugin_facts(library: Library, plugin: Plugin) -> Record:
    """What the plugin's own manifests say of it, or else its pack or category and skillc.yaml."""
    data = library.settings.data
    part = plugin.folder and (library.packs if data.get("plugins") == "packs" else library.categories).get(
        plugin.name
    )
    stated = [*(one.data for one in plugin.manifests), *([part.data] if part else []), data]
    found = {
        key: one[key]
        for key in _SHARED_KEYS
        for one in stated[::-1]
        if key in one and not (part and one is part.data and key != "author")
    }
    author = found.pop("author", None) or data.get("name") or plugin.name
    about = plugin.description
    if part and not plugin.manifests:
        about = (
            packs.describe(library, part) if isinstance(part, Pack) else categories.describe(library, part)
        )
    version = {"version": three_parts(plugin.version)} if plugin.version else {}
    author = {"name": author} if isinstance(author, str) else author
    return {"name": plugin.name, **version, "description": about, "author": author, **found}


def _short(facts: Record) -> Record:
    return {key: facts[key] for key in ("name", "version", "description") if key in facts}


def _manifest(library: Library, plugin: Plugin, target: Target | None, host: str) -> Record | None:
    facts = plugin_facts(library, plugin)
    folders = (
        [target.path] if target else [one for one in plugin.skill_folders if library.tree.has_source(one)]
    )
    paths = [f"./{join(one[len(plugin.folder) :].lstrip('/'), '')}/".replace("//", "/") for one in folders]
    skills, is_usual = (
        {"skills": paths[0] if len(paths) == 1 else paths} if paths else {},
        paths in ([], ["./skills/"]),
    )
    if host == "gemini-cli":  # which looks in that one folder
        return _short({"version": library.settings.version} | facts) if is_usual else None
    if host == "agent-plugin":
        return {"$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json", **facts}
    return facts if host == "claude-code" and is_usual else facts | skills


def marketplace_entry(library: Library, plugin: Plugin, path: str) -> Record:
    if path == MARKETPLACES["codex"]:
        return {"name": plugin.name, "source": {"source": "local", "path": f"./{plugin.folder}"}}
    listed = next((one.data["skills"] for one in plugin.manifests if one.keys and "skills" in one.data), None)
    return (
        _short(plugin_facts(library, plugin))
        | {"source": f"./{plugin.folder}"}
        | ({"skills": listed} if listed else {})
    )


def marketplace_of(library: Library, plugins: list[Plugin], host: str) -> Record:
    data, first = library.settings.data, library.marketplaces[0].data if library.marketplaces else {}
    name = data.get("marketplace") or first.get("name") or data.get("name") or plugins[0].name
    entries = [marketplace_entry(library, plugin, MARKETPLACES[host]) for plugin in plugins]
    if host == "codex":
        return {"name": name, "plugins": entries}
    author = (
        data.get("author")
        or first.get("owner")
        or data.get("name")
        or plugin_facts(library, plugins[0])["author"]
    )
    owner = {k: v for k, v in author.items() if k != "url"} if isinstance(author, dict) else {"name": author}
    about = data.get("description", f"The {data.get('name', name)} skills.")
    return {"name": name, "description": about, "owner": owner, "plugins": entries}
