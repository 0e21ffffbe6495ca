"""`adopt`, `rename` and `bump`."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from skillc.base.diagnostics import Diagnostic
from skillc.base.text import count
from skillc.cli.options import common_options, dry_run_option, verbose_option
from skillc.cli.output import diagnostics_json, say, say_json, show_diagnostics

if TYPE_CHECKING:
    from skillc.core.engine.edit_set import EditSet


def skill_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    """For shell completion."""
    from skillc.core.engine.workspace import find_root
    from skillc.core.source.loader import load
    from skillc.core.trees.work import WorkTree

    root = find_root(".")
    return [name for name in load(WorkTree(root)).skills if name.startswith(typed)] if root else []


def conclude(
    edit_set: EditSet,
    command: str,
    lines: Sequence[str],
    data: dict[str, Any],
    *,
    dry_run: bool,
    as_json: bool,
    warnings: Sequence[Diagnostic] = (),
    verbose: bool = False,
) -> None:
    """Make the edits, unless this is a dry run, and say what they are."""
    from skillc.core.engine.transaction import commit

    if not dry_run:
        commit(edit_set, command)
    files = sorted((*edit_set.written, *edit_set.symlinks))
    if as_json:
        say_json(
            {"ok": True, "dryRun": dry_run, **data, "files": files, "diagnostics": diagnostics_json(warnings)}
        )
        return
    show_diagnostics(warnings, verbose=verbose)
    say("\n".join(lines))
    if dry_run:
        say("This was a dry run: nothing was written.")
    elif files or edit_set.move:
        say("Run `skillc build` to update the outputs.", "green")


def written_lines(edit_set: EditSet) -> list[str]:
    paths = sorted((*edit_set.written, *edit_set.symlinks))
    return [f"{'update' if edit_set.work.kind(edit_set.before(path)) else 'create'} {path}" for path in paths]


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())
@dry_run_option
@common_options
def adopt(paths: tuple[str, ...], dry_run: bool, as_json: bool) -> None:
    """Carry hand edits in generated files back to their sources.

    PATH is a generated file or a folder of them; with none, every hand edit is adopted. If skillc
    cannot tell where an edit belongs in the sources, it says why and changes nothing.
    """
    from skillc.author.editing import adoption
    from skillc.core.engine.workspace import open_sources

    edit_set, adopted = adoption.adopt(open_sources(".", dry_run=dry_run), paths)
    lines = [f"{one.path} -> {one.source}" for one in adopted] or ["There is no hand edit to adopt."]
    data = {"adopted": [one._asdict() for one in adopted]}
    conclude(edit_set, "adopt", lines, data, dry_run=dry_run, as_json=as_json)
    if not dry_run:
        adoption.hand_back(edit_set.work, adopted)


@click.command()
@click.argument("old", shell_complete=skill_names)
@click.argument("new")
@dry_run_option
@verbose_option
@common_options
def rename(old: str, new: str, dry_run: bool, verbose: bool, as_json: bool) -> None:
    """Rename a skill, command or subagent, and change every link, record and manifest that refers to it.

    Comments and layout stay as they are. Prose and scripts are not rewritten: each file of the
    repository that still has the old name gets a warning.
    """
    from skillc.author.editing import renaming
    from skillc.core.engine.workspace import open_sources

    command = f"rename {old} {new}"
    edit_set, warnings = renaming.rename(open_sources(".", dry_run=dry_run), old, new)
    lines = [f"move   {edit_set.move[0]} -> {edit_set.move[1]}"] if edit_set.move else []
    lines += written_lines(edit_set)
    data = {"old": old, "new": new, "moved": edit_set.move}
    conclude(
        edit_set, command, lines, data, dry_run=dry_run, as_json=as_json, warnings=warnings, verbose=verbose
    )


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL|PLUGIN]...", shell_complete=skill_names)
@click.option(
    "--base",
    metavar="REV",
    help="The revision to compare with; by default, the commit that set each version.",
)
@click.option(
    "--part",
    type=click.Choice(["major", "minor", "patch"]),
    default="patch",
    show_default=True,
    help="The number to raise.",
)
@dry_run_option
@common_options
def bump(skills: tuple[str, ...], base: str | None, part: str, dry_run: bool, as_json: bool) -> None:
    """Raise the version of each plugin and skill whose shipped content changed, wherever it is written.

    A change that comes through a shared file or a template counts. A version that is already
    high enough is left alone, so running this twice changes nothing more.
    """
    from skillc.author.editing import versions
    from skillc.core.engine.workspace import open_sources

    edit_set, bumps = versions.bump(open_sources(".", dry_run=dry_run), base, part, skills)
    raised = [one for one in bumps if one.after]
    lines = [
        f"{'plugin ' * (one.kind == 'plugin')}{one.name}: "
        + (f"{one.before} -> {one.after}" if one.after else "changed, and it states no version to raise")
        for one in bumps
    ]
    numbers = " and ".join(count(n, kind) for kind, n in Counter(one.kind for one in raised).items())
    verb = "Would raise" if dry_run else "Raised"
    lines.append(f"{verb} the version of {numbers}." if raised else "No version needs raising.")
    conclude(
        edit_set,
        "bump",
        lines,
        {"bumped": [one._asdict() for one in raised]},
        dry_run=dry_run,
        as_json=as_json,
    )
