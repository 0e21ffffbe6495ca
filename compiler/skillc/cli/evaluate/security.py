"""`security new` and `security check`."""

import os

import click

from skillc.base.text import count
from skillc.cli.options import common_options, directory_option, dry_run_option, verbose_option
from skillc.cli.output import diagnostics_json, finish, say, say_json, say_table, show_diagnostics, tally
from skillc.core.engine.workspace import open_library


@click.group()
@directory_option
def security() -> None:
    """Review a skill at six stages: authoring, storage, retrieval, selection, execution and evolution."""


@security.command()
@click.argument("skill")
@click.option("--reviewer", metavar="NAME", required=True, help="Who will do the review.")
@click.option(
    "--id", "review_id", metavar="ID", help="By default, the skill's name and the start of its digest."
)
@dry_run_option
@common_options
def new(skill: str, reviewer: str, review_id: str | None, dry_run: bool, as_json: bool) -> None:
    """Scaffold a review of a skill as it is now, with its lint findings and authority as evidence."""
    from skillc.core.engine.compile import valid_library
    from skillc.govern.reviews import scaffold

    with open_library(".", save=False) as work:
        review, is_new = scaffold(work, valid_library(work), skill, reviewer, review_id, dry_run)
    if as_json:
        say_json({"ok": True, "path": review.path, "changed": is_new and not dry_run, "review": review.data})
    elif is_new:
        say(f"{'Would write' if dry_run else 'Wrote'} {review.path}.", "green")
        say(f"Give each stage its `status` and `residualRisk`, then run `skillc security check {skill}`.")
    else:
        say(f"{review.path} is already this review; nothing changed.")


@security.command()
@click.argument("wanted", metavar="[SKILL|REVIEW]...", nargs=-1)
@verbose_option
@common_options
def check(wanted: tuple[str, ...], verbose: bool, as_json: bool) -> None:
    """Fail unless these skills have a complete, passing review of their present content.

    A review is named by its id or its path. By default, every skill that has been reviewed before.
    """
    from skillc.core.engine.compile import valid_library
    from skillc.govern.ledger import Ledger
    from skillc.govern.reviews import check_reviews

    with open_library(".", save=False) as work:
        ledger = Ledger(work)
        names = [
            os.path.relpath(os.path.realpath(one), work.root).replace(os.sep, "/")
            if os.path.isfile(one)
            else one
            for one in wanted
        ]
        found = check_reviews(valid_library(work), ledger, names)
    problems = sorted({*ledger.records.diagnostics, *(d for one in found for d in one.diagnostics)})
    if as_json:
        reviews = [{"subject": one.subject, "review": one.review, "status": one.status} for one in found]
        say_json({"ok": not problems, "reviews": reviews, "diagnostics": diagnostics_json(problems)})
        finish(not problems)
    show_diagnostics(problems, verbose=verbose)
    if found:
        say_table(
            ("SUBJECT", "STATUS", "REVIEW"), [(one.subject, one.status, one.review or "") for one in found]
        )
    if problems:
        say(f"Failed: {tally(problems)}.", "red")
    elif passed := sum(one.status == "pass" for one in found):
        say(f"{count(passed, 'review')} passed.", "green")
    else:
        say("No skill has a review; `skillc security new SKILL` starts one.")
    finish(not problems)
