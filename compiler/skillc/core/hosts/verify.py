"""Compares what installed hosts see with the plan, each in a throw-away project and home."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from skillc.base.process import INTERRUPTED
from skillc.base.text import one_line
from skillc.core.emit.plan import Plan
from skillc.core.emit.plugins import plugin_files, plugin_targets
from skillc.core.hosts.probes import (
    PROBES,
    Bundle,
    Listing,
    ProbeFailed,
    Session,
    bare_environment,
    version_of,
)
from skillc.core.hosts.table import Host
from skillc.core.hosts.views import PLUGIN, View, installs, views
from skillc.core.source.model import Library, Plugin
from skillc.core.source.settings import host_targets
from skillc.core.trees.tree import File

VERIFIED, FAILED, UNVERIFIED = "verified", "failed", "unverified"

_MOST_AT_ONCE = 4


class SkillVerdict(NamedTuple):
    host: Host
    status: str
    reason: str = ""  # why it is unverified
    paths: tuple[str, ...] = ()
    version: str = ""  # of the program that answered
    expected: int = 0
    missing: tuple[str, ...] = ()
    unexpected: tuple[str, ...] = ()
    misread: tuple[str, ...] = ()  # the host has another description
    problems: tuple[str, ...] = ()


class Check(NamedTuple):
    view: View
    program: str
    plugin: Plugin | None  # None: the skills go in the project's folders


def plan_checks(library: Library, plan: Plan, hosts: list[Host]) -> tuple[list[Check], list[SkillVerdict]]:
    """What can be asked, and a verdict for each host that cannot be."""
    plugins = {target.path: library.plugins[name] for name, target in plugin_targets(library).items()}
    checks, unverified = list[Check](), list[SkillVerdict]()
    for host in hosts:
        probe, its = PROBES.get(host.id), views(library, plan, [host])
        if not its and host.id in host_targets(library.settings.data):
            continue  # only its components are compared
        if probe is None:
            unverified.append(SkillVerdict(host, UNVERIFIED, "it has no offline way to list skills"))
        elif not (program := shutil.which(probe.command)):
            unverified.append(SkillVerdict(host, UNVERIFIED, f"`{probe.command}` is not on PATH"))
        elif not its:
            unverified.append(SkillVerdict(host, UNVERIFIED, "it reads none of the targets"))
        else:
            asked: set[int] = set()
            for view in its:
                plugin = next((plugins[p] for p in view.paths if p in plugins), None)
                contents = {id(projection.skills) for projection in view.distinct()}
                is_installed = view.is_plugin and installs(host, view.projections[PLUGIN].target)
                if is_installed and plugin and probe.plugin:
                    checks.append(Check(view, os.path.abspath(program), plugin))
                elif not contents <= asked:
                    checks.append(Check(view, os.path.abspath(program), None))
                asked |= contents
    return checks, unverified


def run_checks(library: Library, plan: Plan, checks: list[Check]) -> Iterator[SkillVerdict]:
    """Hosts get copies of the planned files, so nothing else in the checkout is read or run."""
    with tempfile.TemporaryDirectory(prefix="skillc-verify-", ignore_cleanup_errors=True) as scratch:
        root = Path(scratch).resolve()
        for projection in plan.projections if any(check.plugin for check in checks) else ():
            if projection.target.within or PLUGIN in (projection.target.name, *projection.target.also):
                copy_files(library, projection.files, root / "market" / projection.target.path)
        copy_files(library, plugin_files(library, plugin_targets(library)), root / "market")
        for number, (view, _, plugin) in enumerate(checks):
            (root / f"{number}/home").mkdir(parents=True)
            (root / f"{number}/project/.git").mkdir(parents=True)  # where a search of parent folders ends
            for folder, projection in () if plugin else view.projections.items():
                known = view.host.project_folders[0] if folder == PLUGIN else folder
                copy_files(library, projection.files, root / f"{number}/project" / known)
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_AT_ONCE)) as pool:
            try:
                yield from pool.map(partial(_ask, library, root), range(len(checks)), checks)
            except BaseException:
                INTERRUPTED.set()  # or Ctrl-C would wait for the hosts that are running
                raise


def copy_files(library: Library, files: Mapping[str, File], folder: Path) -> None:
    for path, file in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        with (folder / path).open("wb") as stream:
            stream.writelines(library.tree.chunks(file))


def _ask(library: Library, root: Path, number: int, check: Check) -> SkillVerdict:
    view, program, plugin = check
    probe = PROBES[view.host.id]
    session = Session(program, root / f"{number}/project", bare_environment(root / f"{number}/home"))
    verdict = SkillVerdict(view.host, UNVERIFIED, paths=tuple(view.paths))
    try:
        verdict = verdict._replace(version=version_of(session))
    except (ProbeFailed, OSError) as error:
        return verdict._replace(reason=f"`{probe.command}` does not start: {error}")
    try:
        if plugin and probe.plugin:
            market, settings = root / "market", library.settings.data
            name = settings.get("marketplace") or settings["name"]
            bundle = Bundle(plugin.name, market / plugin.folder, name, market)
            return _compared(verdict, view, probe.plugin(session, bundle))
        return _compared(verdict, view, probe.listing(session))
    except ProbeFailed as error:
        return verdict._replace(status=FAILED, problems=(str(error),))
    except ValueError, LookupError, TypeError, AttributeError:
        reason = f"its answer is not in the form that {view.host.label} {view.host.version} gave"
        return verdict._replace(reason=reason)


def _compared(verdict: SkillVerdict, view: View, listing: Listing) -> SkillVerdict:
    planned: dict[str, set[str]] = {}  # where copies differ, the host may have either
    for projection in view.distinct():
        for name, built in projection.skills.items():
            if built.place.listed:
                planned.setdefault(name, set()).add(one_line(built.description))
    seen = listing.skills
    verdict = verdict._replace(
        expected=len(planned),
        missing=tuple(sorted(planned.keys() - seen.keys())),
        unexpected=tuple(sorted(seen.keys() - planned.keys())),
        misread=tuple(
            name
            for name, texts in planned.items()
            if (text := seen.get(name)) is not None and one_line(text) not in texts
        ),
        problems=tuple(listing.problems),
    )
    wrong = verdict.missing or verdict.unexpected or verdict.misread or verdict.problems
    return verdict._replace(status=FAILED if wrong else VERIFIED)
