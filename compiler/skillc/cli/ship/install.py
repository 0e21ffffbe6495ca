"""`install`, `update` and `uninstall`."""

import fnmatch
import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import click

from skillc.base.errors import Refusal, UsageError
from skillc.base.text import count, did_you_mean, some
from skillc.cli.authority import authority_text
from skillc.cli.consent import remote_consent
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
from skillc.cli.picker import pick
from skillc.core.engine.report import Report
from skillc.core.hosts.table import choose_hosts
from skillc.core.source.address import Address
from skillc.core.source.model import Record
from skillc.ship.installing.available import PLUGIN_PREFIX, PackageSource
from skillc.ship.installing.destination import Destination
from skillc.ship.installing.installer import Installer, InstallResult
from skillc.ship.installing.selection import select
from skillc.ship.installing.sources import address_of, open_package_source, remote_plugin
from skillc.ship.installing.steps import ADDED, REMOVED, UNCHANGED, UPDATED, Step
from skillc.ship.registry import SCOPES
from skillc.ship.rules import SKILL_SKIPPED

_skills = click.argument("skills", metavar="[SKILL]...", nargs=-1)
_MOST_LISTED = 4 * FEW
_WOULD = {ADDED: "would add", UPDATED: "would update", REMOVED: "would remove"}
_yes_option = click.option(
    "--yes",
    is_flag=True,
    help="Ask nothing: accept safety errors, new permissions, a changed source, and fetching from "
    "repositories that the source refers to.",
)


def _writing_options[F: Callable[..., Any]](function: F) -> F:
    for option in (common_options, verbose_option, force_option, dry_run_option, user_option):
        function = option(function)
    return function


@click.command()
@click.argument("source", required=False)
@_skills
@click.option("--skill", "more", metavar="SKILL", multiple=True, help="The same as naming it after SOURCE.")
@click.option("--pack", "packs", metavar="ID", multiple=True, help="Install a pack and its skills.")
@click.option("--plugin", "plugins", metavar="NAME", multiple=True, help="Install a whole plugin.")
@exclude_option
@click.option("--ref", metavar="REV", help="The branch, tag or commit of a Git source.")
@click.option("--host", "hosts", metavar="HOST", multiple=True, help="Install only for this host.")
@click.option("--scope", type=click.Choice(SCOPES), help="Use only this scope of a registry.")
@click.option("--frozen", is_flag=True, help="Restore exactly what the lock file pins.")
@_yes_option
@_writing_options
def install(
    source: str | None,
    skills: tuple[str, ...],
    more: tuple[str, ...],
    packs: tuple[str, ...],
    plugins: tuple[str, ...],
    excluded: tuple[str, ...],
    ref: str | None,
    hosts: tuple[str, ...],
    scope: str | None,
    frozen: bool,
    user: bool,
    yes: bool,
    dry_run: bool,
    force: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Install skills from a library, a bundle, a Git repository of skills or a registry.

    SOURCE is a folder, an archive, a Git URL, OWNER/REPO or the page of a folder on GitHub or GitLab;
    `#REV` names a revision. A SKILL is a name, NAME@VERSION or a glob; with none, all are installed.
    What a skill needs comes with it. Nothing from the source is run. With --frozen, a SOURCE replaces
    the one in the lock file.

    A plugin brings its skills, commands and subagents. For its hooks and MCP servers, the lines to add
    to each host's settings are printed.

    Exits 1 if a skill was skipped. The rest is installed all the same.
    """
    selectors = [*skills, *more, *(f"pack:{pack}" for pack in packs), *(f"plugin:{one}" for one in plugins)]
    if frozen and (selectors or excluded or ref or hosts or scope):
        raise click.UsageError("--frozen takes its skills, revisions and hosts from the lock file.")
    if not frozen and not source:
        raise click.UsageError("Name a SOURCE, or restore the lock file's skills with --frozen.")
    installer, main = _installer(yes, dry_run, force, as_json), Destination.find(user=user)
    address = address_of(source, ref) if source else None
    if frozen or not address:
        _show([installer(one).restore(address) for one in main.with_skills([])], dry_run, verbose, as_json)
    shares = main.shared_out(choose_hosts(main.hosts, hosts))
    wants_plugins = any(one.startswith(("plugin:", PLUGIN_PREFIX)) for one in selectors)
    consent, results = remote_consent(yes, as_json), list[InstallResult]()

    def take(provider: PackageSource, wanted: Sequence[str], unwanted: Sequence[str]) -> None:
        selection = select(provider, wanted, unwanted)
        results.extend(installer(one).install(provider, selection, its_hosts) for one, its_hosts in shares)

    only = () if excluded else selectors
    opened = open_package_source(address, scope=scope, plugins=wants_plugins, consent=consent, only=only)
    with opened as provider:
        selectors = _with_plugins_named(selectors, provider)
        if not (selectors or excluded or yes or as_json):
            public = {name: best for name, (best, *_) in provider.offers.items() if not best.internal}
            selectors = pick({name: offer.description for name, offer in public.items()})
        remotes = _remote_plugins(provider, selectors, excluded, consent)
        skipped = {name: why for name, why in provider.skipped.items() if name not in remotes}
        own = [one for one in selectors if one not in remotes]
        if not remotes or own or (not selectors and provider.offers):
            take(provider._replace(skipped=skipped), own, excluded)
    for name, remote in remotes.items():
        try:
            with open_package_source(remote, consent=consent) as other:
                take(other, [], [one for one in excluded if fnmatch.filter(other.offers, one)])
        except (Refusal, UsageError) as error:
            fix = f"To do without it, install with --exclude {name}."
            why = error.diagnostics[-1].message if isinstance(error, Refusal) else str(error)
            failure = SKILL_SKIPPED.at("", f'the plugin "{name}" is skipped: {why}', fix=fix)
            results.append(InstallResult(main.root, [], Report([failure], [])))
    _show(results, dry_run, verbose, as_json)


@click.command()
@_skills
@_yes_option
@_writing_options
def update(
    skills: tuple[str, ...], user: bool, yes: bool, dry_run: bool, force: bool, verbose: bool, as_json: bool
) -> None:
    """Bring installed skills, or all of them, up to date with their sources.

    It asks before a skill gains permissions, scripts or hooks. A file that you edited is kept.
    """
    installer = _installer(yes, dry_run, force, as_json)
    places = Destination.find(user=user).with_skills(skills)
    _show([installer(one).update(names) for one, names in places.items()], dry_run, verbose, as_json)


@click.command()
@_skills
@click.option("--all", "everything", is_flag=True, help="Remove every skill that skillc installed here.")
@_writing_options
def uninstall(
    skills: tuple[str, ...],
    everything: bool,
    user: bool,
    dry_run: bool,
    force: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Remove installed skills.

    If you edited one of their files, nothing is removed until you add --force. Files that you added stay.
    """
    if bool(skills) == everything:
        raise click.UsageError("Either name the skills to remove, or give --all.")
    installer = _installer(False, dry_run, force, as_json)
    places = Destination.find(user=user).with_skills(skills)
    _show([installer(one).uninstall(names) for one, names in places.items()], dry_run, verbose, as_json)


def _remote_plugins(
    provider: PackageSource, selectors: Sequence[str], excluded: Sequence[str], consent: Callable[[str], bool]
) -> dict[str, Address]:
    """Those of a marketplace's plugins in other repositories that are wanted, and may be fetched."""
    found = {}
    for name in provider.elsewhere:
        is_wanted = (name in selectors and name not in provider.offers) or not selectors
        if is_wanted and not any(fnmatch.fnmatch(name, one) for one in excluded):
            address = remote_plugin(provider, name)
            if address and consent(address.place):
                found[name] = address
    return found


def _with_plugins_named(selectors: list[str], provider: PackageSource) -> list[str]:
    """A plugin is installed only by its exact name, so a glob is spelt out here."""
    plugins = {
        n.removeprefix(PLUGIN_PREFIX): n for n, [best, *_] in provider.offers.items() if best.components
    }
    found = []
    for selector in selectors:
        kind, _, wanted = selector.partition(":")
        names = fnmatch.filter(plugins, wanted.lower()) if kind == "plugin" else []
        if kind == "plugin" and wanted and not names:
            raise click.UsageError(f'There is no plugin "{wanted}"{did_you_mean(wanted, plugins)}.')
        found += [plugins[name] for name in names] or [selector]
    return found


def _installer(yes: bool, dry_run: bool, force: bool, as_json: bool) -> Callable[[Destination], Installer]:
    def agrees(questions: list[str]) -> bool:
        if yes or as_json or not sys.stdin.isatty():
            return yes
        say("\n".join(questions), "yellow", err=True)
        return click.confirm("Go on?", err=True)

    return partial(
        Installer, agrees=agrees, dry_run=dry_run, force=force, consent=remote_consent(yes, as_json)
    )


def _show(results: list[InstallResult], dry_run: bool, verbose: bool, as_json: bool) -> NoReturn:
    """There is one result for each lock file: the user's home, and any folder that a variable has moved."""
    ok = all(result.ok for result in results)
    if as_json:
        first, *others = (_result_json(result, dry_run) for result in results)
        say_json(first | {"ok": ok} | ({"others": others} if others else {}))
    for result in () if as_json else results:
        _show_result(result, dry_run, verbose)
    finish(ok)


def _result_json(result: InstallResult, dry_run: bool) -> Record:
    needers = _needers(result.steps)
    skills = [_step_json(step) | {"neededBy": needers.get(step.name, [])} for step in result.steps]
    return report_json(result.report, result.ok) | {"root": result.root, "dryRun": dry_run, "skills": skills}


def _needers(steps: list[Step]) -> dict[str, list[str]]:
    """Each skill that comes only because others need it, to those others."""
    unnamed = {step.name for step in steps if step.after and not step.after.get("named")}
    found: dict[str, list[str]] = {}
    for step in steps:
        for name in unnamed.intersection((step.after or {}).get("needs", ())):
            found.setdefault(name, []).append(step.name)
    return found


def _show_result(result: InstallResult, dry_run: bool, verbose: bool) -> None:
    root, steps, report = result
    ok, needers = not report.failed(), _needers(steps)
    # Skills that ask for something come first, so that a long list does not hide them.
    news = [step for step in steps if step.action != UNCHANGED] if ok else []
    news.sort(
        key=lambda step: (
            not step.questions,
            (step.after or {}).get("authority", {}).keys() <= {"invocation"},
        )
    )
    for step in news if verbose else news[:_MOST_LISTED]:
        _show_step(step, needers.get(step.name, []), dry_run, verbose)
    if len(news) > _MOST_LISTED and not verbose:
        say(f"... and {len(news) - _MOST_LISTED:,} more (--verbose lists them)")
    show_diagnostics(report.diagnostics, verbose=verbose)
    if not ok:
        say(f"Nothing was changed: {tally(report.diagnostics)}.", "red")
        return
    show_backup(report)
    for step in steps:
        _show_settings(step, root)
    actions = Counter((step.action, "plugin" if step.is_plugin else "skill") for step in steps)
    would = "would be " * dry_run
    done = [f"{count(number, kind)} {would}{action}" for (action, kind), number in sorted(actions.items())]
    done += [f"{count(len(report.changes), 'file')} {would}restored"] * bool(report.changes and not news)
    folders = sorted({f for step in steps for f in (step.after or step.before or {})["folders"]})
    where = f" in {', '.join(folders)} of {root}" if folders else ""
    say(f"{', '.join(done) or 'Nothing to change'}{where}.", "green")
    if dry_run:
        say("This was a dry run: nothing was written.")
    if not result.ok:
        say("Not everything was installed: see W_SKILL_SKIPPED above.", "yellow")


def _show_step(step: Step, needers: list[str], dry_run: bool, verbose: bool) -> None:
    versions = dict.fromkeys(entry["version"] for entry in (step.before, step.after) if entry)
    scope = f" ({step.after['scope']})" if step.after and "scope" in step.after else ""
    scope += f" (needed by {some(needers, 3)})" if needers else ""
    asks = f"; permissions: {authority_text(step.after['authority'])}" if step.after else ""
    action = _WOULD[step.action] if dry_run else step.action
    say(f"{action} {step.name} {' -> '.join(versions)}{scope}{asks * (step.action == ADDED)}")
    for change, paths in step.files.items() if step.action == UPDATED else ():
        if paths:
            say(f"  {change}: {some(paths, len(paths) if verbose else FEW)}")
    for question in step.questions:
        say(f"  ! {question}", "yellow")


def _show_settings(step: Step, root: str) -> None:
    if (
        step.action == REMOVED
        and (step.before or {}).get("plugin")
        and "hooks" in (step.before or {})["authority"]
    ):
        say(f"Remove any hooks and servers that you added to a host's settings for {step.name}.", "yellow")
    before, after = step.before or {}, step.after or {}
    hooks = [entry.get("authority", {}).get("hooks") for entry in (before, after)]
    # An update that leaves them alone does not repeat them. Installing the plugin again does.
    is_known = step.action == UPDATED and hooks[0] == hooks[1] and before["hosts"] == after["hosts"]
    for setting in () if is_known else step.settings:
        place = os.path.normpath(os.path.join(root, setting["path"]))
        say(
            f"\nTo turn on the hooks or servers of {step.name} in {setting['host']}, add to {place}:",
            "yellow",
        )
        say(setting["add"])


def _step_json(step: Step) -> Record:
    entry = step.after or step.before or {}
    about = {key: entry.get(key) for key in ("version", "scope", "source", "commit", "digest", "authority")}
    earlier = step.before["version"] if step.before else None
    changes = {"previousVersion": earlier, "files": step.files, "widenings": step.questions}
    return {"name": step.name, "action": step.action, **about, **changes} | (
        {"settings": step.settings} if step.is_plugin else {}
    )
