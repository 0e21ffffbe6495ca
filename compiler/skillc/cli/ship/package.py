"""`package` and `verify`."""

from typing import NoReturn

import click

from skillc.base.text import count
from skillc.cli.core.build import report_json, show_backup
from skillc.cli.options import (
    common_options,
    dry_run_option,
    exclude_option,
    force_option,
    strict_option,
    verbose_option,
)
from skillc.cli.output import FEW, diagnostics_json, finish, say, say_json, show_diagnostics, tally
from skillc.core.engine.workspace import open_library


@click.command()
@click.argument("skills", metavar="[SKILL]...", nargs=-1)
@click.option("--out", required=True, metavar="DIR", help="Where to write the bundles.")
@click.option(
    "--format",
    "forms",
    multiple=True,
    type=click.Choice(["folder", "zip", "well-known"]),
    help="Make only this format. By default, a skill gets all three.",
)
@click.option("--host", "hosts", metavar="HOST", multiple=True, help="Compile plugins for this host instead.")
@exclude_option
@dry_run_option
@force_option
@strict_option
@verbose_option
@common_options
def package(
    skills: tuple[str, ...],
    out: str,
    forms: tuple[str, ...],
    hosts: tuple[str, ...],
    excluded: tuple[str, ...],
    dry_run: bool,
    force: bool,
    strict: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Package skills as self-contained bundles, which are identical on every machine.

    Each skill becomes a folder, a zip for claude.ai and the Skills API, and an entry of a static
    .well-known/agent-skills/ index. A SKILL is a name, a glob or `pack:ID`. It stops if it finds a
    likely secret.

    With --host, the arguments name plugins, and each is compiled for that host into DIR/HOST/PLUGIN.
    """
    if hosts and forms:
        raise click.UsageError("--format is for bundles of skills, and --host for plugins.")
    if hosts:
        _package_plugins(out, hosts, skills, excluded, dry_run, force, strict, verbose, as_json)
    from skillc.core.engine.compile import valid_library
    from skillc.ship.package import package as make

    with open_library(".", save=not dry_run) as work:
        packaged, report = make(
            valid_library(work),
            out,
            skills,
            excluded,
            forms=forms,
            dry_run=dry_run,
            force=force,
            strict=strict,
        )
    ok = not report.failed(strict)
    if as_json:
        bundles = [
            {"name": bundle.name, "version": bundle.version, "digest": bundle.digest}
            | {"paths": paths, "movedToMetadata": moved}
            for bundle, paths, moved, *_ in packaged
        ]
        say_json(report_json(report, ok) | {"dryRun": dry_run, "skills": len(bundles), "bundles": bundles})
        finish(ok)
    show_diagnostics(report.diagnostics, verbose=verbose)
    if not ok:
        say(f"Nothing was written: {tally(report.diagnostics)}.", "red")
        finish(False)
    altered = [one for one in packaged if one.moved]
    for one in altered if verbose else altered[:FEW]:
        say(f"{one.paths['zip']}: moved into metadata: {', '.join(one.moved)}")
    if len(altered) > FEW and not verbose:
        say(f"... and so in {count(len(altered) - FEW, 'more zip')} (--verbose or --json lists them)")
    show_backup(report)
    verb = "Would package" if dry_run else "Packaged"
    say(
        f"{verb} {count(len(packaged), 'skill')} in {out}: {count(len(report.changes), 'file')} changed.",
        "green",
    )


def _package_plugins(
    out: str,
    names: tuple[str, ...],
    plugins: tuple[str, ...],
    excluded: tuple[str, ...],
    dry_run: bool,
    force: bool,
    strict: bool,
    verbose: bool,
    as_json: bool,
) -> NoReturn:
    from skillc.core.engine.compile import valid_library
    from skillc.core.hosts.table import choose_hosts, host_table
    from skillc.ship.host_packages import package_for_hosts

    with open_library(".", save=not dry_run) as work:
        library = valid_library(work)
        hosts = choose_hosts(host_table(library.settings.data), names)
        translated, report = package_for_hosts(
            library, out, hosts, plugins, excluded, dry_run=dry_run, force=force, strict=strict
        )
    ok = not report.failed(strict)
    if as_json:
        made = [
            {
                "name": one.plugin,
                "host": one.host,
                "components": [status.as_record() for status in one.statuses],
            }
            for one in translated
        ]
        say_json(report_json(report, ok) | {"dryRun": dry_run, "plugins": made})
        finish(ok)
    show_diagnostics(report.diagnostics, verbose=verbose)
    if ok:
        show_backup(report)
        what = f"{count(len(translated) // len(hosts), 'plugin')} for {count(len(hosts), 'host')}"
        verb = "Would package" if dry_run else "Packaged"
        say(f"{verb} {what} in {out}: {count(len(report.changes), 'file')} changed.", "green")
    else:
        say(f"Nothing was written: {tally(report.diagnostics)}.", "red")
    finish(ok)


@click.command()
@click.argument("path")
@verbose_option
@common_options
def verify(path: str, verbose: bool, as_json: bool) -> None:
    """Check a bundle, a zip or an installed skill, or a folder of them, against its manifest."""
    from skillc.ship.audit import verify as check

    verdicts, unchecked = check(path)
    diagnostics = [*unchecked, *(found for verdict in verdicts for found in verdict.diagnostics)]
    sound = sum(verdict.ok for verdict in verdicts)
    ok = sound == len(verdicts)
    if as_json:
        bundles = [
            {"path": one.path, "name": one.name, "version": one.version, "files": one.files, "ok": one.ok}
            for one in verdicts
        ]
        say_json({"ok": ok, "bundles": bundles, "diagnostics": diagnostics_json(diagnostics)})
        finish(ok)
    show_diagnostics(diagnostics, verbose=verbose)
    files = count(sum(verdict.files for verdict in verdicts), "file")
    if ok:
        say(f"Verified {count(sound, 'bundle')}, {files}.", "green")
    else:
        say(f"{len(verdicts) - sound:,} of {count(len(verdicts), 'bundle')} failed verification.", "red")
    finish(ok)
