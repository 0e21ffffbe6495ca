"""`publish`, and what it shares with `diagram`."""

import click

from skillc.base.diagnostics import errors
from skillc.base.text import count
from skillc.cli.options import common_options, dry_run_option, exclude_option, verbose_option
from skillc.cli.output import FEW, diagnostics_json, finish, say, say_json, show_diagnostics, tally
from skillc.core.engine.workspace import open_library
from skillc.core.source.model import Record
from skillc.ship.registry import SCOPES
from skillc.ship.submission import Submission

confirm_option = click.option("--confirm-warnings", is_flag=True, help="Publish in spite of warnings.")


@click.command()
@click.argument("remote")
@click.argument("skills", metavar="[SKILL]...", nargs=-1)
@click.option(
    "--scope",
    type=click.Choice(SCOPES),
    default="personal",
    help="`personal`, the default, is available to you at once. `company` pushes a review branch, and is "
    "available to everyone once that is merged.",
)
@exclude_option
@confirm_option
@dry_run_option
@verbose_option
@common_options
def publish(
    remote: str,
    skills: tuple[str, ...],
    scope: str,
    excluded: tuple[str, ...],
    confirm_warnings: bool,
    dry_run: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Publish the versions that the Git remote REMOTE does not have, with your own Git credentials.

    REMOTE is a URL, a path or the name of a remote. The working tree must be clean, the outputs up to
    date, and `skillc gate` must pass if the library has one. A published version never changes.
    """
    from skillc.ship.publish import publish as submit

    with open_library(".", save=not dry_run) as work:
        candidates, diagnostics, submission = submit(
            work, remote, scope, skills, excluded, confirm_warnings=confirm_warnings, dry_run=dry_run
        )
    ok = not errors(diagnostics)
    if as_json:
        versions = [
            {"name": one.bundle.name, "version": one.bundle.version, "digest": one.digest}
            | {"new": not one.published, "diagram": one.diagram is not None}
            for one in candidates
        ]
        about = {"ok": ok, "dryRun": dry_run, "scope": scope, "skills": versions}
        say_json(about | submission_json(submission) | {"diagnostics": diagnostics_json(diagnostics)})
        finish(ok)
    show_diagnostics(diagnostics, verbose=verbose)
    if not ok:
        say(f"Nothing was published: {tally(diagnostics)}.", "red")
        finish(False)
    fresh = [one.bundle for one in candidates if not one.published]
    for bundle in fresh if verbose else fresh[: 4 * FEW]:
        say(f"{bundle.name} {bundle.version}")
    for one in (one for one in candidates if one.has_other_diagram):
        say(f"{one.bundle.name} keeps its published diagram; `skillc diagram set` replaces it.", "yellow")
    if submission:
        show_submission(submission, count(len(fresh), "version"))
    else:
        say(f"Nothing to publish: the {scope} scope has each of these versions.", "green")


def submission_json(submission: Submission | None) -> Record:
    if submission is None:
        return {"branch": None, "commit": None, "mergeInto": None, "inEffect": None}
    branch, commit, merge_into, _ = submission
    return {
        "branch": branch,
        "commit": commit,
        "mergeInto": merge_into,
        "inEffect": bool(commit and not merge_into),
    }


def show_submission(submission: Submission, what: str) -> None:
    branch, commit, merge_into, pushed_before = submission
    verb = "Already pushed" if pushed_before else "Pushed" if commit else "Would push"
    if merge_into:
        say(f"{verb} {what} to {branch}. Not yet in effect: that takes a merge into {merge_into}.", "yellow")
    else:
        say(f"{verb} {what} to {branch}: in effect for you at once.", "green")
