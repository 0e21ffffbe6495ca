"""A host as a target: a folder for each plugin, and a marketplace where the host installs from one."""

from collections.abc import Iterable

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG, join
from skillc.base.text import count, some
from skillc.core.emit import rules as emit_rules
from skillc.core.emit.plan import HostOutputs
from skillc.core.emit.plugins import marketplace_of, plugin_targets
from skillc.core.hosts import rules
from skillc.core.hosts.table import DEGRADED, NATIVE, Host, host_table
from skillc.core.hosts.translation.documents import as_json
from skillc.core.hosts.translation.model import Status, Translation, slug
from skillc.core.hosts.translation.plugin import Translator, allows_wider, manifest_of
from skillc.core.hosts.translation.sources import is_for_claude
from skillc.core.hosts.translation.tools import has_copilot_names
from skillc.core.queries.query import query
from skillc.core.source.components import SUBAGENT, with_components
from skillc.core.source.model import Library, Plugin
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES
from skillc.core.source.rules import CONTRADICTION
from skillc.core.source.settings import HOST_TARGETS
from skillc.core.trees.tree import File, Tree


def plugins_of(library: Library) -> list[Plugin]:
    """Those that people can install. A library with a name and no other plugin is one."""
    data, built = library.settings.data, plugin_targets(library)
    plugins = [p for p in library.plugins.values() if p.manifests or p.skill_folders or p.name in built]
    if any(plugin.folder for plugin in plugins):  # a manifest at the top may only describe the whole
        skills = {name for skill in library.skills.values() for name in skill.plugins}
        plugins = [p for p in plugins if p.folder or p.components or p.name in skills or p.name in built]
    if plugins or "name" not in data:
        return plugins
    about = data.get("description", f"The {data['name']} skills.")
    return with_components(library.tree, [Plugin(data["name"], "", library.settings.version, about)])


def translations(translator: Translator, host: Host) -> list[Translation]:
    wider = allows_wider(translator.library, host)
    return [
        translator.translate(plugin, host, allow_wider=wider) for plugin in plugins_of(translator.library)
    ]


def as_written(library: Library, plugin: Plugin) -> Translation:
    """For Claude Code, whose form is the source."""
    own = (
        one
        for one in plugin.components
        if not one.path.endswith(".toml") and is_for_claude(library.tree, plugin, one)
    )
    statuses = []
    for one in own:
        status = Status(one.kind, one.name, one.path, NATIVE, (), one.path, one.name)
        if one.kind == SUBAGENT and has_copilot_names(one.data):
            reason = "its `tools` has Copilot's names; Claude Code knows only its own, such as Read and Grep"
            status = status._replace(support=DEGRADED, reasons=((DEGRADED, reason),))
        statuses.append(status)
    return Translation(plugin.name, "claude-code", {}, {}, [], statuses, [], loads_as_is=True)


def host_folder(
    library: Library, host: Host, translated: list[Translation]
) -> tuple[dict[str, File], list[str]]:
    """The files below a target's path, and the skill folders among them."""
    files = {f"{slug(one.plugin)}/{path}": file for one in translated for path, file in one.files.items()}
    if translated and host.id in MARKETPLACES:
        folders = {one.plugin: slug(one.plugin) for one in translated}
        files[MARKETPLACES[host.id]] = _marketplace(library, host, folders)
    return files, [f"{slug(one.plugin)}/{folder}" for one in translated for folder in one.skill_folders]


def host_outputs(library: Library) -> HostOutputs:
    outputs, table = HostOutputs({}, [], []), host_table(library.settings.data)
    translators, sources = dict[int, Translator](), set[str]()
    for target in (one for one in library.settings.targets if one.name in HOST_TARGETS):
        host, source = table[target.name], library.held_back.get(target.name, library)
        translated = translations(translators.setdefault(id(source), Translator(source)), host)
        files, folders = host_folder(source, host, [one for one in translated if not one.loads_as_is])
        outputs.files.update({f"{target.path}/{path}": file for path, file in files.items()})
        outputs.files.update(_beside_sources(source, host, target.path, translated))
        outputs.folders.extend(f"{target.path}/{folder}" for folder in folders)
        outputs.diagnostics.extend(problems_of(host, translated))
        sources.update(status.source for one in translated for status in one.statuses if status.path)
    # A skill's copies are checked like those of any target. A translation cannot be kept encrypted.
    sources.update(file.source for file in outputs.files.values())
    sources -= {CONFIG, *(real for files in library.found.skills.values() for real in files.values())}
    for path in _encrypted(library.tree, "", sorted(sources)):
        outputs.diagnostics.append(
            rules.ENCRYPTED_COMPONENT.at(path, "a host's folder would hold this in the clear")
        )
    return outputs._replace(diagnostics=list(dict.fromkeys(outputs.diagnostics)))  # hosts share some


@query
def _encrypted(tree: Tree, _: str, paths: list[str]) -> list[str]:
    return list(tree.encrypted(path for path in paths if tree.kind(path)))


def _beside_sources(
    library: Library, host: Host, root: str, translated: list[Translation]
) -> dict[str, File]:
    """The manifests of the plugins that load as they are, and a marketplace that leads to each plugin."""
    plugins = {plugin.name: plugin for plugin in plugins_of(library)}
    files, folders = {}, {}
    for one in translated:
        plugin = plugins[one.plugin]
        folders[one.plugin] = plugin.folder if one.loads_as_is else f"{root}/{slug(one.plugin)}"
        if one.loads_as_is and host.id in MANIFESTS:
            files[join(plugin.folder, MANIFESTS[host.id])] = File.of(
                as_json(manifest_of(library, plugin, host.id)), CONFIG
            )
    if translated and host.id in MARKETPLACES:
        files[MARKETPLACES[host.id]] = _marketplace(library, host, folders)
    theirs = {one.path for plugin in plugins.values() for one in plugin.manifests}
    theirs.update(one.path for one in library.marketplaces)
    return {path: file for path, file in files.items() if path not in theirs}


def _marketplace(library: Library, host: Host, folders: dict[str, str]) -> File:
    plugins = [
        plugin._replace(
            name=slug(plugin.name),
            folder=folders[plugin.name],
            manifests=tuple(m._replace(keys=()) for m in plugin.manifests),
        )
        for plugin in plugins_of(library)
        if plugin.name in folders
    ]
    return File.of(as_json(marketplace_of(library, plugins, host.id)), CONFIG)


def problems_of(host: Host, translated: list[Translation]) -> Iterable[Diagnostic]:
    if not translated:
        fix = "Give the library a `name` in skillc.yaml, or add a plugin's manifest."
        yield CONTRADICTION.at(CONFIG, f"there is no plugin to compile for {host.label}", fix=fix)
    folders: dict[str, str] = {}
    for one in translated:
        yield from one.diagnostics
        if (other := folders.setdefault(slug(one.plugin), one.plugin)) != one.plugin:
            yield emit_rules.OUTPUT_CLASH.at(CONFIG, f'"{other}" and "{one.plugin}" would share a folder')
    if as_is := [one.plugin for one in translated if one.loads_as_is]:
        yield rules.LOADS_AS_IS.at(CONFIG, f"{host.label} needs no copy of {some(as_is, 3)}")
    if left := [s for one in translated for s in one.statuses if not s.path and not s.by_choice]:
        names = some([f"the {s.kind} {s.name}" for s in left], 2)
        message = f"{host.label} goes without {count(len(left), 'component')}: {names}"
        yield rules.COMPONENT_LEFT_OUT.at(CONFIG, message + f" ({left[0].reasons[0][1]})" * (len(left) == 1))
