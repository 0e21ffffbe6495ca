"""`package --host`: the folders of a host's target, in a folder that need not be committed."""

from collections.abc import Sequence

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import UsageError
from skillc.core.engine.report import Report
from skillc.core.engine.sync_directory import require_own_folder, sync_directory
from skillc.core.hosts.table import Host
from skillc.core.hosts.translation.model import Translation, slug
from skillc.core.hosts.translation.plugin import Translator, allows_wider
from skillc.core.hosts.translation.targets import host_folder, plugins_of, problems_of
from skillc.core.source.loader import as_configured
from skillc.core.source.model import Library
from skillc.core.source.settings import HOST_TARGETS
from skillc.core.trees.tree import File
from skillc.ship import rules
from skillc.ship.choice import choose
from skillc.ship.screening import screen


def package_for_hosts(
    library: Library,
    out: str,
    hosts: Sequence[Host],
    selectors: Sequence[str],
    excluded: Sequence[str],
    *,
    dry_run: bool,
    force: bool,
    strict: bool,
) -> tuple[list[Translation], Report]:
    """Even a plugin that loads as it is gets a folder, so that `out` stands alone."""
    require_own_folder(library, out)
    if others := [host.label for host in hosts if host.id not in HOST_TARGETS]:
        raise UsageError(f"plugins are not compiled for {others[0]}; use {', '.join(HOST_TARGETS)}")
    plugins = {slug(plugin.name): plugin for plugin in plugins_of(library)}
    patterns = ([one.removeprefix("plugin:") for one in some] for some in (selectors, excluded))
    chosen = choose(dict.fromkeys(plugins, ()), *patterns)
    translator, translated, problems = Translator(library), list[Translation](), list[Diagnostic]()
    files, folders = dict[str, File](), list[str]()
    for host in hosts:
        wider = allows_wider(library, host)
        own = [translator.translate(plugins[name], host, allow_wider=wider) for name in chosen]
        own = [one._replace(loads_as_is=False) for one in own]
        inside, skills = host_folder(library, host, own)
        files |= {f"{host.id}/{path}": file for path, file in inside.items()}
        folders += [f"{host.id}/{folder}" for folder in skills]
        problems += problems_of(host, own)
        translated += own
    sources = {file.source for file in files.values()} | {
        s.source for one in translated for s in one.statuses
    }
    for path in library.tree.encrypted(sources):
        problems.append(rules.DECRYPTED.at(path, "a host's folder holds this in the clear"))
    problems = as_configured(library.settings, sorted({*problems, *screen(library, [], files.values())}))
    if Report(problems, []).failed(strict):
        return translated, Report(problems, [])
    asked = {host.id for host in hosts}
    report = sync_directory(
        out,
        files,
        library.tree,
        "hosts",
        folders=folders,
        keep=lambda path: path.partition("/")[0] not in asked,
        dry_run=dry_run,
        force=force,
    )
    return translated, report._replace(diagnostics=problems + report.diagnostics)
