"""Plugin and marketplace manifests, all from the one name and version in `skillc.yaml`."""

import json
from typing import NamedTuple

from skillc.base.paths import CONFIG, join
from skillc.base.versions import three_parts
from skillc.core.emit import categories, packs
from skillc.core.emit.layout import selected
from skillc.core.source.model import Library, Record, Target
from skillc.core.trees.tree import File

PLUGINS = "plugins"
CLAUDE, CODEX, GEMINI, AGENT_PLUGIN = (
    ".claude-plugin/plugin.json",
    ".codex-plugin/plugin.json",
    "gemini-extension.json",
    "plugin.json",
)
PLUGIN_FILES = (CLAUDE, CODEX, GEMINI, AGENT_PLUGIN)
MARKETPLACES = (".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json")


class Plugin(NamedTuple):
    name: str
    folder: str
    version: str
    description: str
    target: Target


def plugins_of(library: Library) -> list[Plugin]:
    data, version = library.settings.data, library.settings.version
    target = next((t for t in library.settings.targets if t.name == "plugin"), None)
    if target is None or "name" not in data:
        return []
    parts: list[tuple[str, str, str, str]] = []
    if data.get("plugins") == "packs":
        parts = [
            ("pack", p.id, p.data.get("version", version), packs.describe(library, p))
            for p in library.packs.values()
        ]
    elif data.get("plugins") == "categories":
        tops = (category for category in library.categories.values() if not category.parent)
        parts = [("category", top.id, version, categories.describe(library, top)) for top in tops]
    if not parts:
        return [
            Plugin(data["name"], "", version, data.get("description", f"The {data['name']} skills."), target)
        ]
    plugins = []
    for kind, group_id, its_version, description in parts:
        folder = f"{PLUGINS}/{group_id}"
        part = target._replace(path=f"{folder}/skills", within=f"{kind}:{group_id}", also=())
        if selected(library, part):  # an empty category, or one that `exclude` empties, is nothing to install
            plugins.append(Plugin(group_id, folder, its_version, description, part))
    return plugins


def plugin_files(library: Library, plugins: list[Plugin]) -> dict[str, File]:
    if not plugins:
        return {}
    data = library.settings.data
    stated: str | Record = data.get("author") or data["name"]
    author = {"name": stated} if isinstance(stated, str) else stated
    common = {key: data[key] for key in ("homepage", "repository", "license", "keywords") if key in data}
    records: dict[str, Record] = {}
    claude, codex = [], []
    for plugin in plugins:
        version = three_parts(plugin.version)
        short = {"name": plugin.name, "version": version, "description": plugin.description}
        full = short | {"author": author} | common
        skills = plugin.target.path.removeprefix(f"{plugin.folder}/") if plugin.folder else plugin.target.path
        own: dict[str, Record] = {
            CLAUDE: full | ({} if skills == "skills" else {"skills": f"./{skills}/"}),
            CODEX: full | {"skills": f"./{skills}/"},
        }
        if skills == "skills":  # the only folder that Gemini looks in
            own[GEMINI] = short
        if data.get("agentPlugin"):
            own[AGENT_PLUGIN] = {
                "$schema": "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json",
                **full,
            }
        records |= {join(plugin.folder, path): record for path, record in own.items()}
        source = f"./{plugin.folder}"
        claude.append(short | {"source": source})
        codex.append({"name": plugin.name, "source": {"source": "local", "path": source}})
    about = data.get("description", f"The {data['name']} skills.")
    records[MARKETPLACES[0]] = {
        "name": data["name"],
        "description": about,
        "owner": {k: v for k, v in author.items() if k != "url"},
        "plugins": claude,
    }
    records[MARKETPLACES[1]] = {"name": data["name"], "plugins": codex}
    return {
        path: File.of(json.dumps(r, indent=2, ensure_ascii=False) + "\n", CONFIG)
        for path, r in records.items()
    }
