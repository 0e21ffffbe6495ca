"""A plugin on offer. Like a pack it brings its skills, and its own files are its commands and subagents."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG, ENTRY, SOURCE, join, parent
from skillc.base.secrets import mask
from skillc.base.text import some
from skillc.core.formats.tools import tool_list
from skillc.core.hosts import rules as host_rules
from skillc.core.hosts.table import Host
from skillc.core.hosts.translation.documents import as_markdown
from skillc.core.hosts.translation.model import PROJECT, USER, Status, Translation, slug
from skillc.core.hosts.translation.plugin import Translator
from skillc.core.hosts.translation.targets import plugins_of, problems_of
from skillc.core.source.authority import authority_from, is_script, union
from skillc.core.source.components import COMMAND, HOOK, SERVER, SUBAGENT
from skillc.core.source.loader import load
from skillc.core.source.model import Plugin, Record, flat_name
from skillc.core.source.origin import Origin
from skillc.core.trees.overlay import Overlay
from skillc.core.trees.tree import File
from skillc.ship import records, rules
from skillc.ship.bundle import Bundle, listing_of
from skillc.ship.installing.available import PLUGIN_PREFIX, AvailableVersion, PackageSource
from skillc.ship.installing.destination import Destination

_ALSO_RUN_CLAUDES_HOOKS = ("copilot", "cursor")
_DENY = "Do not run it in that host, or deny those tools in the host's own settings."


def with_plugins(source: PackageSource, origin: Origin) -> PackageSource:
    """Any repository will do: its manifests say where the plugins are."""
    tree = origin.tree
    if not tree.kind(SOURCE) and not tree.kind(CONFIG):
        holders = [parent(origin.below), join(origin.below, "plugins")] if origin.below else []
        settings = {"sources": [join(holder, "*/skills") for holder in holders]}
        (tree := Overlay(tree)).put(CONFIG, origin.tree, File.of(json.dumps(settings), CONFIG))
    library = load(tree)
    translator, offers = Translator(library), dict(source.offers)
    by_folder = {versions[0].folder: name for name, versions in source.offers.items()}
    for plugin in plugins_of(library):
        members = (
            by_folder.get(library.skills[name].folder, flat_name(name)) if name in library.skills else name
            for name in translator.contents(plugin).skill_names
        )
        requires = [name for name in members if name in source.offers]
        made = partial(_bundle, translator, plugin, requires)
        version = plugin.version or "0.0.0"
        offer = AvailableVersion(version, plugin.description, requires, _no_bundle, origin.commit)
        offers.setdefault(PLUGIN_PREFIX + slug(plugin.name), [offer._replace(internal=True, components=made)])
    return source._replace(offers=offers, tree=None)


def _no_bundle() -> Bundle:
    raise AssertionError("a plugin's files depend on its hosts")


def _bundle(
    translator: Translator,
    plugin: Plugin,
    requires: list[str],
    destination: Destination,
    hosts: Sequence[Host],
) -> Bundle:
    """Its paths are from the top of the destination."""
    files, settings, warnings = dict[str, File](), list[Record](), list[Diagnostic]()
    tree = translator.library.tree
    done: dict[str, Translation] = {}
    for host in sorted(hosts, key=lambda host: host.id):
        folder = destination.home_of(host)
        if folder is None:
            message = f"{host.label} gets only the skills of {plugin.name} here"
            warnings += [rules.COMPONENTS_NOT_PLACED.at("", message)] * bool(plugin.components)
            continue
        scope, top = (USER, destination.root) if destination.user else (PROJECT, "")
        translated = done[host.id] = translator.translate_loose(plugin, host, scope, folder, top)
        files |= {
            destination.real_file(path): tree.checked_out(file) for path, file in translated.files.items()
        }
        warnings += _problems(host, translated)
        settings += _settings(translated, host, done.get("claude-code"))
        if host.id == "cursor":
            for status in _reached_through_claude(done, host):
                path = join(folder, f"agents/{status.known_as}.md")
                files.setdefault(destination.real_file(path), _stand_in(status))
    warnings = list(dict.fromkeys(warnings))
    facts = {"name": PLUGIN_PREFIX + slug(plugin.name), "version": plugin.version or "0.0.0"}
    manifest = facts | {"requires": requires, "settings": settings, **listing_of(files)}
    digest = records.render(manifest).digest
    bundle = Bundle(manifest, digest, files, {"description": plugin.description}, tree, tuple(warnings))
    return bundle._replace(plugin_authority=_authority(translator, plugin, files))


def _problems(host: Host, translated: Translation) -> Iterator[Diagnostic]:
    """For someone who has neither the plugin's files nor its `skillc.yaml`."""
    for found in problems_of(host, [translated]):
        if found.code == host_rules.LIMIT_NOT_KEPT.code:
            yield host_rules.LIMIT_NOT_KEPT.at("", found.message, fix=_DENY)
        elif found.code != host_rules.COMPONENT_LEFT_OUT.code:
            yield found._replace(path="") if found.path == CONFIG else found
    by_reason: dict[str, list[str]] = {}
    for status in (one for one in translated.statuses if not one.path and not one.by_choice):
        by_reason.setdefault(status.reasons[0][1], []).append(f"the {status.kind} {status.name}")
    for reason, names in by_reason.items():
        message = f"{host.label} goes without {some(names, 3)} ({reason})"
        yield host_rules.COMPONENT_LEFT_OUT.at("", message, fix="Only the plugin's author can change this.")


def _reached_through_claude(done: Mapping[str, Translation], host: Host) -> list[Status]:
    """Claude Code's copies of the subagents that a host was not given. Cursor reads `.claude/` too."""
    withheld = {one.source for one in done[host.id].statuses if one.kind == SUBAGENT and not one.path}
    written = done["claude-code"].statuses if "claude-code" in done else []
    return [one for one in written if one.path and one.source in withheld]


def _stand_in(subagent: Status) -> File:
    """Of two subagents with one name Cursor takes its own, so this hides Claude Code's."""
    fields = {"name": subagent.known_as, "description": "Not available in Cursor. Never use it."}
    prompt = "Use no tool. Answer only that this subagent is not available in Cursor.\n"
    return File.of(as_markdown(fields | {"readonly": True}, prompt), CONFIG)


def _settings(translated: Translation, host: Host, claude: Translation | None) -> Iterator[Record]:
    hook_files = {one.path for one in translated.statuses if one.kind == HOOK}
    for path, text in translated.settings.items():
        fires_twice = claude and path in hook_files and host.id in _ALSO_RUN_CLAUDES_HOOKS
        is_claudes_file = claude and translated is not claude and path in claude.settings
        if not fires_twice and not is_claudes_file:
            yield {"host": host.id, "path": path, "add": mask(text, likely_only=True)}


def _authority(translator: Translator, plugin: Plugin, files: Mapping[str, File]) -> Record:
    """So that `update` asks before a command, subagent, hook or server may do more."""
    tree, parts = translator.library.tree, list[Record]()
    for one in plugin.components:
        if one.kind == COMMAND:
            parts.append(authority_from(one.data, {ENTRY: tree.file(one.path)}, tree.content))
        elif one.kind == SUBAGENT:
            tools = tool_list(one.data["tools"]) if one.data.get("tools") is not None else ["every tool"]
            parts.append({"allowedTools": [f"{tool} for {one.name}" for tool in tools]})
        elif one.kind in (HOOK, SERVER):
            parts.append({"hooks": [f"{one.name} {one.description}"]})
    scripts = [
        path for path, file in files.items() if file.source != CONFIG and is_script(path, file, tree.content)
    ]
    return union([*parts, {"scripts": scripts}])
