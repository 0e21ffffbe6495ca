"""`new`."""

import click

from skillc.base.text import count
from skillc.cli.author.editing import conclude, skill_names, written_lines
from skillc.cli.options import common_options, dry_run_option
from skillc.cli.output import say

_TYPES = ("read", "write", "meta", "plugin", "command", "subagent", "category", "pack", "pattern")


@click.command()
@click.argument("name")
@click.option(
    "--type",
    "its_type",
    type=click.Choice(_TYPES),
    help="What to scaffold; `read` by default. A `write` skill previews, confirms, executes, reads back "
    "and recovers.",
)
@click.option("--description", metavar="TEXT", help="What it does and when to use it.")
@click.option("--category", metavar="ID", help="A skill's category, or a category's parent.")
@click.option(
    "--skill",
    "skills",
    metavar="NAME",
    multiple=True,
    shell_complete=skill_names,
    help="A member of the pack (in order) or category, or a skill that the pattern is about. Repeatable.",
)
@click.option("--plugin", metavar="NAME", help="The plugin that it goes in, if there are several.")
@dry_run_option
@common_options
def new(
    name: str,
    its_type: str | None,
    description: str | None,
    category: str | None,
    skills: tuple[str, ...],
    plugin: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Scaffold a skill, plugin, command, subagent, category, pack or pattern called NAME.

    `skillc new taxonomy` drafts taxonomy.yaml instead: from the plugins and source folders or, where
    those are flat, from the descriptions. With --dry-run it prints the draft.
    """
    from skillc.author.editing.boilerplate import install_schemas
    from skillc.author.editing.scaffold import ScaffoldOptions, scaffold
    from skillc.core.engine.workspace import open_sources

    drafting = name == "taxonomy" and its_type is None
    work = open_sources(".", dry_run=dry_run)
    if drafting:
        from skillc.author.editing.taxonomy.drafting import draft_taxonomy

        if description or category or skills:
            raise click.UsageError("`new taxonomy` takes no --description, --category or --skill")
        edit_set, text, nodes = draft_taxonomy(work, preview=dry_run)
        if dry_run and not as_json:
            say(text.rstrip("\n"))
            return
        tops = sum("parent" not in node for node in nodes)
        lines = [
            *written_lines(edit_set),
            f"Drafted {count(len(nodes), 'category', 'categories')}, {tops:,} of them at the top.",
            "Reword the ids and descriptions, which hosts route on. With `listing: categories` on a target",
            "in skillc.yaml, hosts list only the top ones.",
        ]
        conclude(edit_set, "new taxonomy", lines, {"nodes": nodes}, dry_run=dry_run, as_json=as_json)
    else:
        edit_set = scaffold(
            work, ScaffoldOptions(name, its_type or "read", description, category, skills, plugin)
        )
        data = {"name": name, "type": its_type or "read"}
        conclude(edit_set, f"new {name}", written_lines(edit_set), data, dry_run=dry_run, as_json=as_json)
    if not dry_run:
        install_schemas(work.root)
