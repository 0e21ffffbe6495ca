"""`install`, `update` and `uninstall`."""

import sys
from collections import Counter
from typing import NoReturn

import click

from skillc.base.text import count
from skillc.cli.authority import authority_text
from skillc.cli.core.build import report_json, show_backup
from skillc.cli.options import (
    common_options,
    dry_run_option,
    exclude_option,
    force_option,
    user_option,
    verbose_option,
)
from skillc.cli.output import FEW, finish, say, say_json, show_diagnostics, tally
from skillc.core.source.model import Record
from skillc.ship.installing.destination import Destination
from skillc.ship.installing.installer import Installer, InstallResult
from skillc.ship.installing.steps import ADDED, UNCHANGED, UPDATED, Step

_yes_option = click.option("--yes", is_flag=True, help="Agree to wider authority or another source, unasked.")
_skills = click.argument("skills", metavar="[SKILL]...", nargs=-1)
_MOST_LISTED = 4 * FEW


@click.command()
@click.argument("source", required=False)
@_skills
@click.option("--skill", "more", metavar="SKILL", multiple=True, help="The same as naming it after SOURCE.")
@click.option("--pack", "packs", metavar="ID", multiple=True, help="A pack, with its members.")
@exclude_option
@click.option("--ref", metavar="REV", help="The branch, tag or commit of a Git source.")
@click.option("--host", "hosts", metavar="HOST", multiple=True, help="Only for this host; all by default.")
@click.option("--frozen", is_flag=True, help="Restore exactly what the lock file pins.")
@user_option
@_yes_option
@dry_run_option
@force_option
@verbose_option
@common_options
def install(
    source: str | None,
    skills: tuple[str, ...],
    more: tuple[str, ...],
    packs: tuple[str, ...],
    excluded: tuple[str, ...],
    ref: str | None,
    hosts: tuple[str, ...],
    frozen: bool,
    user: bool,
    yes: bool,
    dry_run: bool,
    force: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Install skills from a library, a bundle, a Git repository of skills or a registry.

    SOURCE is a folder, an archive or a Git URL. A SKILL is a name, NAME@VERSION or a glob; with none,
    all are installed. Nothing from the source is run. With --frozen, a SOURCE stands in for the
    one in the lock file.
    """
    selectors = [*skills, *more, *(f"pack:{pack}" for pack in packs)]
    if frozen and (selectors or excluded or ref or hosts):
        raise click.UsageError("--frozen takes its skills, revisions and hosts from the lock file.")
    if not frozen and not source:
        raise click.UsageError("Name a SOURCE, or restore the lock file's skills with --frozen.")
    installer = _installer(user, yes, dry_run, force, as_json)
    if source and not frozen:
        _show(installer, installer.install(source, ref, selectors, excluded, hosts), verbose, as_json)
    _show(installer, installer.restore(source), verbose, as_json)


@click.command()
@_skills
@user_option
@_yes_option
@dry_run_option
@force_option
@verbose_option
@common_options
def update(
    skills: tuple[str, ...], user: bool, yes: bool, dry_run: bool, force: bool, verbose: bool, as_json: bool
) -> None:
    """Bring installed skills, or all of them, up to date with their sources.

    It asks before a skill's authority widens. A file that you edited is kept.
    """
    installer = _installer(user, yes, dry_run, force, as_json)
    _show(installer, installer.update(skills), verbose, as_json)


@click.command()
@_skills
@click.option("--all", "everything", is_flag=True, help="Every skill that skillc installed here.")
@user_option
@dry_run_option
@force_option
@verbose_option
@common_options
def uninstall(
    skills: tuple[str, ...],
    everything: bool,
    user: bool,
    dry_run: bool,
    force: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Remove what `install` wrote. A file that you edited stops it, and one that you added stays."""
    if bool(skills) == everything:
        raise click.UsageError("Either name the skills to remove, or give --all.")
    installer = _installer(user, False, dry_run, force, as_json)
    _show(installer, installer.uninstall(skills), verbose, as_json)


def _installer(user: bool, yes: bool, dry_run: bool, force: bool, as_json: bool) -> Installer:
    def agrees(steps: list[Step]) -> bool:
        if yes or as_json or not sys.stdin.isatty():
            return yes
        for step in steps:
            say("\n".join(f"{step.name}: {question}" for question in step.questions), "yellow", err=True)
        return click.confirm("Go on?", err=True)

    return Installer(Destination.find(user=user), agrees, dry_run=dry_run, force=force)


def _show(installer: Installer, outcome: InstallResult, verbose: bool, as_json: bool) -> NoReturn:
    steps, report = outcome
    ok, root = not report.failed(), installer.destination.root
    if as_json:
        about = {"root": root, "dryRun": installer.dry_run, "skills": list(map(_step_json, steps))}
        say_json(report_json(report, ok) | about)
        finish(ok)
    # Skills that ask for something come first, so that a long list does not hide them.
    news = [step for step in steps if step.action != UNCHANGED] if ok else []
    news.sort(
        key=lambda step: (
            not step.questions,
            (step.after or {}).get("authority", {}).keys() <= {"invocation"},
        )
    )
    for step in news if verbose else news[:_MOST_LISTED]:
        _show_step(step)
    if len(news) > _MOST_LISTED and not verbose:
        say(f"... and {len(news) - _MOST_LISTED:,} more (--verbose lists them)")
    show_diagnostics(report.diagnostics, verbose=verbose)
    if not ok:
        say(f"Nothing was changed: {tally(report.diagnostics)}.", "red")
        finish(False)
    show_backup(report)
    actions = Counter(step.action for step in steps)
    done = [f"{count(number, 'skill')} {action}" for action, number in sorted(actions.items())]
    done += [f"{count(len(report.changes), 'file')} restored"] * bool(report.changes and not news)
    folders = sorted({f for step in steps for f in (step.after or step.before or {})["folders"]})
    where = f" in {', '.join(folders)} of {root}" if folders else ""
    say(f"{', '.join(done) or 'Nothing to change'}{where}{', in a real run' * installer.dry_run}.", "green")
    finish(True)


def _show_step(step: Step) -> None:
    versions = dict.fromkeys(entry["version"] for entry in (step.before, step.after) if entry)
    scope = f" ({step.after['scope']})" if step.after and "scope" in step.after else ""
    asks = f"; permissions: {authority_text(step.after['authority'])}" if step.after else ""
    say(f"{step.action} {step.name} {' -> '.join(versions)}{scope}{asks * (step.action == ADDED)}")
    for change, paths in step.files.items() if step.action == UPDATED else ():
        if paths:
            say(f"  {change}: {', '.join(paths)}")
    for question in step.questions:
        say(f"  ! {question}", "yellow")


def _step_json(step: Step) -> Record:
    entry = step.after or step.before or {}
    about = {key: entry.get(key) for key in ("version", "scope", "source", "commit", "digest", "authority")}
    earlier = step.before["version"] if step.before else None
    changes = {"previousVersion": earlier, "files": step.files, "widenings": step.questions}
    return {"name": step.name, "action": step.action, **about, **changes}
