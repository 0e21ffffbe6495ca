"""`init`."""

import click

from skillc.cli.options import common_options, dry_run_option
from skillc.cli.output import say, say_json


@click.command()
@click.option("--name", metavar="NAME", help="Name the library, which turns its plugin manifests on.")
@click.option("--github", is_flag=True, help="Add a GitHub Actions workflow that checks every push.")
@click.option(
    "--install-from",
    metavar="URL",
    help="Where that workflow gets skillc, as pip takes it. By default, the commit that this skillc was "
    "installed from, or else a wheel of it that is put in .github/skillc/.",
)
@click.option("--hook", is_flag=True, help="Add a Git hook that refuses a commit with drift.")
@dry_run_option
@common_options
def init(
    name: str | None, github: bool, install_from: str | None, hook: bool, dry_run: bool, as_json: bool
) -> None:
    """Start a library here: skillc.yaml, a Makefile, .gitattributes and schemas for editors.

    Nothing is overwritten, so it is safe to run again. Missing lines are added to the end of
    .gitattributes, and of a .gitignore that would hide build/.
    """
    from skillc.author.editing.init import InitOptions, start
    from skillc.core.engine.workspace import open_sources

    work = open_sources(".", dry_run=dry_run, create=True)
    outcomes = start(work, InitOptions(name, github, install_from, hook), dry_run=dry_run)
    if as_json:
        say_json({"ok": True, "dryRun": dry_run, "files": [outcome._asdict() for outcome in outcomes]})
        return
    for path, action, note in outcomes:
        say(f"{action:<8} {path}{': ' + note if note else ''}")
    if dry_run:
        say("This was a dry run: nothing was written.")
    else:
        say("Next: `skillc new NAME` or `skillc import SOURCE`, then `skillc build`.", "green")
