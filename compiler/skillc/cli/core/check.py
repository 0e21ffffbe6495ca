"""`check`."""

from collections import Counter

import click

from skillc.base.text import count
from skillc.cli.options import common_options, strict_option, verbose_option
from skillc.cli.output import FEW, diagnostics_json, finish, say, say_json, show_diagnostics, tally
from skillc.core.engine import build as engine
from skillc.core.engine.drift import Drift, describe
from skillc.core.engine.report import Report
from skillc.core.engine.workspace import open_library
from skillc.core.trees.tree import Tree

_MOST_DIFFS = 200


@click.command()
@click.option("--staged", is_flag=True, help="Check the Git index, as the next commit would have it.")
@click.option("--rev", metavar="REV", help="Check a commit, with no checkout.")
@strict_option
@verbose_option
@common_options
def check(staged: bool, rev: str | None, strict: bool, verbose: bool, as_json: bool) -> None:
    """Fail if a skill or plugin is broken, or the outputs are out of date. It changes nothing."""
    if staged and rev:
        raise click.UsageError("--staged and --rev cannot be used together")
    with open_library(".", save=False) as work:
        tree: Tree = work
        if staged:
            tree, report = engine.check_staged(work)
        else:
            if rev is not None:
                from skillc.core.trees.git_tree import GitTree

                tree = GitTree.at(work, rev)
            report = engine.check(tree)
    most = len(report.changes) if verbose else _MOST_DIFFS if as_json else FEW
    # A reader wants the skills' diffs before those of the indexes that follow from them.
    changes = sorted(report.changes, key=lambda change: change.path.startswith("build/"))
    drift = [describe(tree, change, with_diff=number < most) for number, change in enumerate(changes)]
    ok = not drift and not report.failed(strict)
    if as_json:
        counts = {"ok": ok, "skills": report.skills, "files": report.files}
        say_json(
            counts
            | {"drift": [one._asdict() for one in drift], "diagnostics": diagnostics_json(report.diagnostics)}
        )
    else:
        _show(report, drift, ok, verbose)
    finish(ok)


def _show(report: Report, drift: list[Drift], ok: bool, verbose: bool) -> None:
    show_diagnostics(report.diagnostics, verbose=verbose)
    by_repair: dict[str, list[Drift]] = {}
    for one in drift if verbose else drift[: 10 * FEW]:
        by_repair.setdefault(one.repair, []).append(one)
    for repair, group in by_repair.items():
        for one in group:
            say(f"{one.status:<12} {one.path}", bold=True)
            for line in one.diff.splitlines():
                say(f"    {line}", {"-": "red", "+": "green"}.get(line[:1]))
        say(f"  fix: {repair}")
    if not verbose and len(drift) > 10 * FEW:
        say(f"... and {len(drift) - 10 * FEW:,} more (--verbose lists them)")
    problems = tally(report.diagnostics)
    if drift:
        kinds = ", ".join(f"{n:,} {status}" for status, n in Counter(one.status for one in drift).items())
        say(f"Drift: {kinds}{'; ' + problems if problems else ''}.", "red")
    elif ok:
        counts = f"{count(report.skills, 'skill')}, {count(report.files, 'file')}"
        say(f"{counts}: no drift{'; ' + problems if problems else ''}.", "green")
    else:
        say(f"Failed: {problems}{' with --strict' if not report.failed() else ''}.", "red")
