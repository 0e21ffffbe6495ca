"""`diagram show|set`."""

from typing import BinaryIO

import click

from skillc.base import limits
from skillc.cli.options import common_options, directory_option, dry_run_option
from skillc.cli.output import diagnostics_json, say, say_json, show_diagnostics
from skillc.cli.ship.publish import confirm_option, show_submission, submission_json
from skillc.core.source.model import Record
from skillc.ship.diagrams import Diagram, replace_diagram, show_diagram
from skillc.ship.registry import SCOPES, open_registry

_remote = click.argument("remote")
_skill = click.argument("skill", metavar="SKILL[@VERSION]")
_scope = click.option("--scope", type=click.Choice(SCOPES), help="By default, the one that `install` takes.")


@click.group()
@directory_option
def diagram() -> None:
    """Show or replace the diagram of a published version. The bundle and its digest stay as they are."""


@diagram.command()
@_remote
@_skill
@_scope
@common_options
def show(remote: str, skill: str, scope: str | None, as_json: bool) -> None:
    """Print the diagram and, on standard error, the revision that `diagram set` asks for."""
    with open_registry(remote) as opened:
        found = show_diagram(opened, skill, scope)
    if as_json:
        say_json(_record(found))
        return
    say(f"{found.name} {found.version} ({found.scope}), revision {found.revision}", err=True)
    if found.content is not None:
        say(found.content.decode(errors="replace").replace("\r\n", "\n").rstrip())


@diagram.command("set")
@_remote
@_skill
@click.argument("file", type=click.File("rb"))
@click.option("--revision", required=True, help="The one that `diagram show` printed; `none` for no diagram.")
@_scope
@confirm_option
@dry_run_option
@common_options
def set_diagram(
    remote: str,
    skill: str,
    file: BinaryIO,
    revision: str,
    scope: str | None,
    confirm_warnings: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Replace the diagram with the Mermaid flowchart in FILE, unless someone else has since."""
    content = file.read(limits.MARKDOWN_BYTES + 1)
    with open_registry(remote) as opened:
        now, submission, findings = replace_diagram(
            opened,
            skill,
            scope,
            content,
            str(file.name),
            revision,
            confirm_warnings=confirm_warnings,
            dry_run=dry_run,
        )
    if as_json:
        about = {"ok": True, "dryRun": dry_run, "diagnostics": diagnostics_json(findings)}
        say_json(about | _record(now) | submission_json(submission))
        return
    show_diagnostics(findings)
    if submission:
        show_submission(submission, f"the diagram of {now.name} {now.version}")
    else:
        say("The published diagram is the same.", "green")


def _record(found: Diagram) -> Record:
    return found._asdict() | {"content": found.content and found.content.decode(errors="replace")}
