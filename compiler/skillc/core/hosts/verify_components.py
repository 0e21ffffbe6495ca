"""Compares the components that installed hosts load with those that were compiled for them."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillc.base.paths import CONFIG, is_within
from skillc.core.hosts.component_probes import COMPONENT_PROBES, Loaded
from skillc.core.hosts.probes import PROBES, ProbeFailed, Session, bare_environment, version_of
from skillc.core.hosts.table import Host
from skillc.core.hosts.translation.model import Status, slug
from skillc.core.hosts.translation.plugin import Translator
from skillc.core.hosts.translation.targets import as_written, host_folder, plugins_of, translations
from skillc.core.hosts.verify import FAILED, UNVERIFIED, VERIFIED, copy_files
from skillc.core.source.components import KINDS
from skillc.core.source.model import Library, Plugin
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES
from skillc.core.source.settings import host_targets
from skillc.core.trees.tree import File

_SOURCE_HOST = "claude-code"

Expected = list[tuple[str, Status]]  # each with its plugin's name


class Tally(NamedTuple):
    expected: int
    loaded: int | None  # None: the host does not list this kind
    left_out: int


class ComponentVerdict(NamedTuple):
    host: Host
    status: str
    reason: str = ""
    version: str = ""
    kinds: dict[str, Tally] = {}  # noqa: RUF012
    missing: tuple[str, ...] = ()


def component_verdicts(library: Library, hosts: list[Host]) -> Iterator[ComponentVerdict]:
    """One for Claude Code, which reads the sources, and one for each host that is a target."""
    if not any(plugin.components for plugin in plugins_of(library)):
        return
    translator, targets = Translator(library), host_targets(library.settings.data)
    for host in (host for host in hosts if host.id == _SOURCE_HOST or host.id in targets):
        if host.id not in COMPONENT_PROBES:
            yield ComponentVerdict(host, UNVERIFIED, "it has no offline way to list components")
        elif not (program := shutil.which(PROBES[host.id].command)):
            yield ComponentVerdict(host, UNVERIFIED, f"`{PROBES[host.id].command}` is not on PATH")
        else:
            yield _ask(translator, host, os.path.abspath(program))


def _ask(translator: Translator, host: Host, program: str) -> ComponentVerdict:
    files, expected = _sources(translator) if host.id == _SOURCE_HOST else _compiled(translator, host)
    with tempfile.TemporaryDirectory(prefix="skillc-verify-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch).resolve()
        for folder in ("home", "project/.git", "plugins"):
            (root / folder).mkdir(parents=True)
        copy_files(translator.library, files, root / "plugins")
        session = Session(program, root / "project", bare_environment(root / "home"))
        try:
            verdict = ComponentVerdict(host, UNVERIFIED, version=version_of(session))
        except (ProbeFailed, OSError) as error:
            return ComponentVerdict(host, UNVERIFIED, f"it does not start: {error}")
        try:
            return _compared(verdict, expected, COMPONENT_PROBES[host.id](session, root / "plugins"))
        except ProbeFailed as error:
            return verdict._replace(status=FAILED, reason=str(error))
        except ValueError, LookupError, TypeError, AttributeError:
            return verdict._replace(
                reason=f"its answer is not in the form that {host.label} {host.version} gave"
            )


def _compiled(translator: Translator, host: Host) -> tuple[dict[str, File], Expected]:
    translated = [one for one in translations(translator, host) if one.statuses]
    files, _ = host_folder(translator.library, host, translated)
    return files, [(slug(one.plugin), status) for one in translated for status in one.statuses]


def _sources(translator: Translator) -> tuple[dict[str, File], Expected]:
    files, expected, tree = dict[str, File](), Expected(), translator.library.tree
    for plugin in (one for one in plugins_of(translator.library) if one.components):
        name, start = slug(plugin.name), len(plugin.folder) + bool(plugin.folder)
        own = as_written(translator.library, plugin).statuses
        inside = {one.path[start:]: tree.file(one.path) for one in own if is_within(one.path, plugin.folder)}
        inside |= translator.contents(plugin).own_files[0] | {
            MANIFESTS[_SOURCE_HOST]: _claude_manifest(plugin)
        }
        files |= {f"{name}/{path}": file for path, file in inside.items()}
        expected += [(name, status) for status in own]
    return files, expected


def _claude_manifest(plugin: Plugin) -> File:
    """With its marketplace entry, which may name the components."""
    ours = (MANIFESTS[_SOURCE_HOST], MARKETPLACES[_SOURCE_HOST])
    stated = {k: v for one in plugin.manifests if one.path.endswith(ours) for k, v in one.data.items()}
    kept = {key: stated[key] for key in ("commands", "agents", "hooks", "mcpServers") if key in stated}
    return File.of(json.dumps({"name": slug(plugin.name)} | kept), CONFIG)


def _compared(verdict: ComponentVerdict, expected: Expected, loaded: Loaded) -> ComponentVerdict:
    kinds, missing = {}, list[str]()
    for kind in KINDS:
        every = [(plugin, one) for plugin, one in expected if one.kind == kind]
        compiled = [(plugin, one) for plugin, one in every if one.path]
        absent = [
            f"the {kind} {plugin}:{one.name}"
            for plugin, one in compiled
            if kind in loaded and loaded[kind].isdisjoint((one.known_as, f"{plugin}:{one.known_as}"))
        ]
        if every:
            seen = len(compiled) - len(absent) if kind in loaded or not compiled else None
            kinds[kind] = Tally(len(compiled), seen, len(every) - len(compiled))
        missing += absent
    verdict = verdict._replace(kinds=kinds, missing=tuple(missing))
    if not missing and kinds and all(tally.loaded is None for tally in kinds.values()):
        return verdict._replace(reason="it does not list these kinds of component")
    return verdict._replace(status=FAILED if missing else VERIFIED)
