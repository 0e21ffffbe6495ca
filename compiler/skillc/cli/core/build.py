"""`build` and `clean`."""

import time
from typing import Any

import click

from skillc.base.text import count
from skillc.cli.options import common_options, dry_run_option, force_option, strict_option, verbose_option
from skillc.cli.output import FEW, diagnostics_json, finish, say, say_json, show_diagnostics, tally
from skillc.core.engine import build as engine
from skillc.core.engine.report import Change, Report
from skillc.core.engine.workspace import open_library


@click.command()
@dry_run_option
@force_option
@strict_option
@click.option("--explain", is_flag=True, help="Say why each file is written or removed.")
@verbose_option
@common_options
def build(dry_run: bool, force: bool, strict: bool, explain: bool, verbose: bool, as_json: bool) -> None:
    """Generate the outputs from the sources.

    After an error nothing is written. Only what skillc wrote, and nobody has edited since, is
    replaced or removed.
    """
    started = time.perf_counter()
    with open_library(".", save=not dry_run, look=dry_run) as tree:
        report = engine.build(tree, dry_run=dry_run, force=force, strict=strict, explain=explain or as_json)
    if as_json:
        say_json(report_json(report, not report.failed(strict)) | {"dryRun": dry_run})
    else:
        # An edit to a manifest that someone wrote always has its reason, and is always shown.
        shown = [one for one in report.changes if dry_run or verbose or one.reason]
        show_changes(shown, verbose or explain)
        show_build(report, time.perf_counter() - started, dry_run=dry_run, strict=strict, verbose=verbose)
    finish(not report.failed(strict))


@click.command()
@dry_run_option
@force_option
@verbose_option
@common_options
def clean(dry_run: bool, force: bool, verbose: bool, as_json: bool) -> None:
    """Remove what was generated, and the cache. Sources, runs, backups and other people's skills stay."""
    from skillc.core.engine.clean import clean as clean_outputs

    with open_library(".", save=False, look=dry_run) as tree:
        report = clean_outputs(tree, dry_run=dry_run, force=force)
    if as_json:
        say_json(report_json(report, not report.failed()) | {"dryRun": dry_run})
    else:
        show_diagnostics(report.diagnostics, verbose=verbose)
        show_changes(report.changes if dry_run or verbose else [], verbose)
        show_backup(report)
        say(f"{'Would remove' if dry_run else 'Removed'} {count(len(report.changes), 'file')}.")
    finish(not report.failed())


def report_json(report: Report, ok: bool) -> dict[str, Any]:
    return {
        "ok": ok,
        "skills": report.skills,
        "files": report.files,
        "changes": [
            {"path": c.path, "action": _action(c), "status": c.status, "reason": c.reason}
            for c in report.changes
        ],
        "backup": report.backup or None,
        "diagnostics": diagnostics_json(report.diagnostics),
    }


def show_changes(changes: list[Change], everything: bool) -> None:
    shown = changes if everything else changes[: 10 * FEW]
    lines = [f"{_action(c):<6} {c.path}" + (f": {c.reason}" if c.reason else "") for c in shown]
    if len(changes) > len(shown):
        lines.append(f"... and {len(changes) - len(shown):,} more (--verbose lists them)")
    if lines:
        say("\n".join(lines))


def show_build(
    report: Report, seconds: float, *, dry_run: bool = False, strict: bool = False, verbose: bool = False
) -> None:
    show_diagnostics(report.diagnostics, verbose=verbose)
    problems = tally(report.diagnostics)
    if report.failed(strict):
        say(f"Nothing was written: {problems}{' with --strict' if not report.failed() else ''}.", "red")
        return
    show_backup(report)
    written = sum(change.planned is not None for change in report.changes)
    done = [
        f"{n:,} {verb}" for n, verb in ((written, "written"), (len(report.changes) - written, "removed")) if n
    ]
    summary = (" and ".join(done) + (" in a real run" if dry_run else "")) if done else "up to date"
    counts = f"{count(report.skills, 'skill')}, {count(report.files, 'file')}"
    say(f"{counts}: {summary}{'; ' + problems if problems else ''} ({seconds:.2f} s)", "green")


def _action(change: Change) -> str:
    return "remove" if change.planned is None else "create" if change.status == "missing" else "update"


def show_backup(report: Report) -> None:
    if report.backup:
        say(f"Saved a copy of what was replaced in {report.backup}/", "yellow")
