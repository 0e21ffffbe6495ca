"""`list`."""

import click

from skillc.base.errors import UsageError
from skillc.base.text import did_you_mean
from skillc.cli.options import common_options, user_option
from skillc.cli.output import say_json, say_table
from skillc.core.engine.workspace import open_library


@click.command("list")
@click.option(
    "--kind", type=click.Choice(["atom", "meta", "category", "pack"]), help="Only skills of this kind."
)
@click.option("--category", metavar="ID", help="Only this category's skills, and those of narrower ones.")
@click.option("--pack", metavar="ID", help="Only this pack's skills.")
@click.option("--installed", is_flag=True, help="The skills that `install` has put in this project.")
@click.option("--remote", metavar="SOURCE", help="The versions that a registry or other source offers.")
@user_option
@common_options
def list_skills(
    kind: str | None,
    category: str | None,
    pack: str | None,
    installed: bool,
    remote: str | None,
    user: bool,
    as_json: bool,
) -> None:
    """List the library's skills, those that are installed, or those that a source offers."""
    if installed or remote or user:
        from skillc.cli.ship.listing_installs import list_installed, list_remote

        if kind or category or pack:
            raise click.UsageError("--kind, --category and --pack are for the library's own skills.")
        if remote:
            list_remote(remote, user, as_json)
        else:
            list_installed(user, as_json)
        return
    from skillc.core.emit.indexes import index_records
    from skillc.core.emit.layout import matching
    from skillc.core.engine.compile import valid_library

    with open_library(".") as tree:
        library = valid_library(tree)
    skills = [skill for skill in index_records(library)["skills"] if kind in (None, skill["kind"])]
    for noun, category_id, known in (
        ("category", category, library.categories),
        ("pack", pack, library.packs),
    ):
        if category_id is not None:
            if not (names := matching(library, f"{noun}:{category_id}")):
                raise UsageError(f'there is no {noun} "{category_id}"{did_you_mean(category_id, known)}')
            skills = [skill for skill in skills if skill["name"] in names]
    if as_json:
        say_json({"skills": skills})
    else:
        rows = ((s["name"], s["kind"], s.get("categories", ["-"])[0], s["description"]) for s in skills)
        say_table(("NAME", "KIND", "CATEGORY", "DESCRIPTION"), rows)
