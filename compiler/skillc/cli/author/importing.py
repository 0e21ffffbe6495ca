"""`import`."""

from typing import TYPE_CHECKING, Any

import click

from skillc.base.text import count
from skillc.cli.consent import remote_consent
from skillc.cli.options import common_options, dry_run_option, verbose_option
from skillc.cli.output import FEW, diagnostics_json, finish, say, say_json, show_diagnostics
from skillc.cli.picker import pick

if TYPE_CHECKING:
    from skillc.author.editing.importing.importer import Imported
    from skillc.author.editing.importing.placement import Item


@click.command("import")
@click.argument("source", type=click.Path())
@click.option("--ref", metavar="REV", help="The branch, tag or commit of a Git source.")
@click.option(
    "--skill", "only", metavar="NAME", multiple=True, help="Only this name, folder or glob. Repeatable."
)
@click.option("--as", "name", metavar="NAME", help="Give the one imported skill this name.")
@click.option("--yes", is_flag=True, help="Fetch the source's submodules without asking.")
@dry_run_option
@verbose_option
@common_options
def import_skills(
    source: str,
    ref: str | None,
    only: tuple[str, ...],
    name: str | None,
    yes: bool,
    dry_run: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Copy the skills of SOURCE into skill-src/, starting a library here if there is none.

    SOURCE is a folder (`.` takes this repository's own skills), a Git URL, OWNER/REPO, the page of a
    folder on GitHub or GitLab, a zip or tar archive, a service manifest or a registry file of them, or
    `catalog:ENTRY`. Identical copies become one skill, and plain mistakes are repaired.
    Importing again merges the upstream's changes with yours. SOURCE itself is never changed.

    Exits 1 if anything was skipped. The rest is imported all the same.
    """
    from skillc.author.editing.importing.importer import import_from
    from skillc.author.editing.importing.sources import open_source
    from skillc.core.engine.workspace import open_sources

    work = open_sources(".", dry_run=dry_run, create=True)
    with open_source(work, source, ref, remote_consent(yes, as_json)) as opened:
        choose = None if as_json or yes or opened.in_place else pick
        result = import_from(work, opened, only=only, name=name, dry_run=dry_run, choose=choose)
    numbers = {
        s: sum(item.status == s for item in result.skills)
        for s in ("imported", "updated", "present", "skipped")
    }
    if as_json:
        say_json(
            {
                "ok": result.ok,
                "dryRun": dry_run,
                "found": len(result.skills),
                **numbers,
                "skills": [_as_json(item) for item in result.skills],
                "files": [_as_json(item) for item in result.files],
                "originals": result.originals,
                "extended": result.extended,
                "diagnostics": diagnostics_json(result.diagnostics),
            }
        )
    else:
        show_diagnostics(result.diagnostics, verbose=verbose)
        _show_items(result, verbose)
        _show_summary(result, numbers, dry_run)
    finish(result.ok)


def _as_json(item: Item) -> dict[str, Any]:
    kept = item.status != "skipped"
    record: dict[str, Any] = {
        "origin": item.origin or ".",
        "status": item.status,
        "destination": item.destination if kept else None,
        "reason": item.reason or None,
    }
    if item.found or item.name:
        copies = item.found.copies if item.found else ()
        record = {"name": item.name, **record, "copies": copies, "mended": item.fixes if kept else []}
    return record


def _show_items(result: Imported, verbose: bool) -> None:
    imported = [item for item in (*result.skills, *result.files) if item.status == "imported"]
    fixes = [item for item in imported if item.fixes]
    # A new name matters more than a repair, so those are the ones that a short list shows.
    fixes.sort(key=lambda item: not item.found or item.found.name == item.name)
    for lines in (
        [f"imported {item.origin or '.'} -> {item.destination}" for item in imported],
        [f"fixed    {item.destination}: {'; '.join(item.fixes)}" for item in fixes],
    ):
        shown = lines if verbose or len(lines) <= 2 * FEW + 1 else lines[: 2 * FEW]
        more = [f"  ... and {len(lines) - len(shown):,} more (--verbose lists them)"] * (shown is not lines)
        if lines:
            say("\n".join(shown + more))
    for item in (item for item in result.skills if item.status == "updated"):
        say(f"updated  {item.destination}: {'; '.join(item.fixes)}")
    for item in (item for item in (*result.skills, *result.files) if item.status == "skipped"):
        say(f"skipped  {item.origin or '.'}: {item.reason}", "yellow")
    for path in result.extended:
        say(f"extended {path}, which would have hidden files that belong in Git")


def _show_summary(result: Imported, numbers: dict[str, int], dry_run: bool) -> None:
    copies = sum(len(item.found.copies) for item in result.skills if item.found)
    found = count(len(result.skills), "skill") + f" (and {count(copies, 'copy', 'copies')})" * bool(copies)
    parts = [f"imported {numbers['imported']:,}", f"skipped {numbers['skipped']:,}"]
    parts += [f"updated {numbers['updated']:,}"] * bool(numbers["updated"])
    parts += [f"{numbers['present']:,} already in the library"] * bool(numbers["present"])
    for status in ("imported", "skipped"):
        if others := sum(item.status == status for item in result.files):
            parts.append(f"{count(others, 'other file')} {status}")
    say(f"Found {found}: {', '.join(parts)}.", "green" if result.ok else "yellow")
    if dry_run:
        say("This was a dry run: nothing was written.")
    elif result.originals:
        originals = count(result.originals, "original file")
        say(f"Next: `skillc build`. It takes over {originals} in its folders, and saves any that it changes.")
    elif any(item.status in ("imported", "updated") for item in (*result.skills, *result.files)):
        say("Next: `skillc build`. From now on, edit the skills in skill-src/.")
