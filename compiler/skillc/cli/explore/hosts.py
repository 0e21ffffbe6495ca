"""`hosts` and `hosts verify`."""

from typing import TYPE_CHECKING, Any

import click

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.text import count, some
from skillc.cli.options import common_options, strict_option, verbose_option
from skillc.cli.output import (
    FEW,
    diagnostics_json,
    finish,
    progress,
    say,
    say_json,
    say_table,
    show_diagnostics,
)
from skillc.core.engine.workspace import open_library
from skillc.core.queries.query import query
from skillc.core.trees.tree import Tree

if TYPE_CHECKING:
    from skillc.core.hosts.table import Host
    from skillc.core.hosts.verify import SkillVerdict
    from skillc.core.hosts.verify_components import ComponentVerdict
    from skillc.core.source.model import Library, Record

_host_option = click.option(
    "--host",
    "names",
    metavar="ID",
    multiple=True,
    help="Only this host; repeatable. By default the declared ones, or all.",
)


@click.group(invoke_without_command=True)
@click.option(
    "--skill", "skills", metavar="NAME", multiple=True, help="Show this skill in detail; repeatable."
)
@_host_option
@strict_option
@verbose_option
@common_options
@click.pass_context
def hosts(
    context: click.Context,
    skills: tuple[str, ...],
    names: tuple[str, ...],
    strict: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Show how well each agent host supports each skill and component, and if its list of skills fits.

    For each capability that a skill uses, a host is native, adapted (skillc bridges the gap), degraded
    (it works, with a fallback) or unsupported. Exit 1 if a declared host lacks a required capability.
    """
    if context.invoked_subcommand:
        context.default_map = {
            "verify": {"names": names, "strict": strict, "verbose": verbose, "as_json": as_json}
        }
        return
    with open_library(".") as tree:
        report, diagnostics = _report(tree, "", names, skills)
    ok = not (diagnostics if strict else errors(diagnostics))
    if as_json:
        say_json({"ok": ok, **report, "diagnostics": diagnostics_json(diagnostics)})
        finish(ok)
    from skillc.cli.explore.hosts_text import show_report

    show_report(report, detail=bool(skills), verbose=verbose)
    if diagnostics:
        say()
        show_diagnostics(diagnostics, verbose=verbose)
    finish(ok)


@hosts.command()
@_host_option
@click.option("--strict", is_flag=True, help="Fail if any host is unverified.")
@verbose_option
@common_options
def verify(names: tuple[str, ...], strict: bool, verbose: bool, as_json: bool) -> None:
    """Ask the installed hosts which skills and components they load, and report any that are missing.

    Each host runs in a throw-away project and home, with no credentials and no model. A host that is
    not installed is unverified. Exit 1 if a host disagrees, if one named by --host is unverified, or if
    none could be asked.
    """
    from skillc.core.engine.compile import valid_plan
    from skillc.core.hosts.verify import FAILED, UNVERIFIED, VERIFIED, plan_checks, run_checks
    from skillc.core.hosts.verify_components import component_verdicts

    with open_library(".") as tree:
        library, plan = valid_plan(tree)
        chosen = _chosen(library, names)
        checks, verdicts = plan_checks(library, plan, chosen)
        with progress("Asking the hosts", len(checks)) as step:
            for verdict in run_checks(library, plan, checks):
                verdicts.append(verdict)
                step()
        components = list(component_verdicts(library, chosen))
    verdicts.sort(key=lambda verdict: chosen.index(verdict.host))
    order = (FAILED, UNVERIFIED, VERIFIED)
    answers = [(v.host.id, v.status) for v in verdicts] + [(v.host.id, v.status) for v in components]
    statuses = {
        host.id: min(
            (status for name, status in answers if name == host.id), key=order.index, default=UNVERIFIED
        )
        for host in chosen
    }
    found = list(statuses.values())
    ok = VERIFIED in found and FAILED not in found and not ((strict or names) and UNVERIFIED in found)
    if as_json:
        checked = {
            "checks": list(map(_verdict_json, verdicts)),
            "components": list(map(_loaded_json, components)),
        }
        say_json({"ok": ok, "hosts": statuses, **checked})
    else:
        _show_verdicts(verdicts, verbose)
        _show_loaded(components, verbose)
        tally = ", ".join(f"{found.count(status)} {status}" for status in reversed(order) if status in found)
        say(f"\n{count(len(found), 'host')}: {tally}", "green" if ok else "red")
    finish(ok)


def _chosen(library: Library, names: tuple[str, ...]) -> list[Host]:
    from skillc.core.hosts.table import choose_hosts, host_table
    from skillc.core.hosts.views import supported_hosts

    return choose_hosts(host_table(library.settings.data), names) or supported_hosts(library)


def _method(verdict: SkillVerdict) -> str | None:
    from skillc.core.hosts.probes import PROBES

    return PROBES[verdict.host.id].method if verdict.version else None


def _verdict_json(verdict: SkillVerdict) -> Record:
    return verdict._asdict() | {"host": verdict.host.id, "method": _method(verdict)}


def _show_verdicts(verdicts: list[SkillVerdict], verbose: bool) -> None:
    rows: list[tuple[Any, ...]] = []
    for v in verdicts:
        seen = f"{v.expected - len(v.missing):,} of {count(v.expected, 'skill')}, in its {_method(v)}"
        rows.append((v.host.label, v.version or "-", ", ".join(v.paths) or "-", v.status, v.reason or seen))
    say_table(("HOST", "VERSION", "TARGET", "STATUS", "SEEN"), rows)
    for v in verdicts:
        findings = (
            *(f"{name} is missing" for name in v.missing),
            *(f"{name} is loaded, and should not be" for name in v.unexpected),
            *(f"{name} has another description" for name in v.misread),
        )
        findings = (*v.problems, *findings)
        shown = findings if verbose else findings[: 2 * FEW]
        if findings:
            say(f"\n{v.host.label}, {', '.join(v.paths)}:", "red")
            say("\n".join(f"  {line}" for line in shown))
        if len(findings) > len(shown):
            say(f"  ... and {len(findings) - len(shown):,} more (--verbose lists them)")


def _loaded_json(verdict: ComponentVerdict) -> Record:
    kinds = {
        k: {"expected": t.expected, "loaded": t.loaded, "leftOut": t.left_out}
        for k, t in verdict.kinds.items()
    }
    return verdict._asdict() | {"host": verdict.host.id, "kinds": kinds}


def _show_loaded(verdicts: list[ComponentVerdict], verbose: bool) -> None:
    rows = []
    for verdict in verdicts:
        seen = [
            f"{'?' if tally.loaded is None else tally.loaded} of {count(tally.expected, kind)}"
            + f" ({tally.left_out:,} left out)" * bool(tally.left_out)
            for kind, tally in verdict.kinds.items()
        ]
        rows.append(
            (verdict.host.label, verdict.version or "-", verdict.status, verdict.reason or ", ".join(seen))
        )
    if rows:
        say()
        say_table(("HOST", "VERSION", "STATUS", "COMPONENTS LOADED (?: NOT LISTED BY THE HOST)"), rows)
    for verdict in (one for one in verdicts if one.missing):
        names = some(verdict.missing, len(verdict.missing) if verbose else 2 * FEW)
        say(f"\n{verdict.host.label} did not load {names}", "red")


@query
def _report(
    tree: Tree, _: str, names: tuple[str, ...], skills: tuple[str, ...]
) -> tuple[Record, list[Diagnostic]]:
    from skillc.core.engine.compile import valid_plan
    from skillc.core.hosts.checks import host_diagnostics
    from skillc.core.hosts.report import host_report

    library, plan = valid_plan(tree, check_hosts=False)
    skills = tuple(library.require_skill(name).name for name in skills)
    return host_report(library, plan, _chosen(library, names), skills), host_diagnostics(library, plan)
