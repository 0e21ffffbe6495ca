"""`list`."""

import click

from skillc.base.errors import UsageError
from skillc.base.text import did_you_mean
from skillc.cli.options import common_options, user_option
from skillc.cli.output import say_json, say_table
from skillc.core.engine.views import index_of, members_of
from skillc.core.engine.workspace import open_library

_KINDS = ("atom", "meta", "category", "pack", "plugin", "command", "subagent", "hook", "mcp-server")


@click.command("list")
@click.option("--plugin", metavar="NAME", help="Only what this plugin has.")
@click.option("--kind", type=click.Choice(_KINDS), help="Only skills, plugins or components of this kind.")
@click.option("--category", metavar="ID", help="Only this category's skills, and those of narrower ones.")
@click.option("--pack", metavar="ID", help="Only this pack's skills.")
@click.option("--installed", is_flag=True, help="The skills that `install` has put in this project.")
@click.option("--remote", metavar="SOURCE", help="The versions that a registry or other source offers.")
@user_option
@common_options
def list_skills(
    plugin: str | None,
    kind: str | None,
    category: str | None,
    pack: str | None,
    installed: bool,
    remote: str | None,
    user: bool,
    as_json: bool,
) -> None:
    """List the library's skills, plugins and components; or the skills that are installed or on offer."""
    if installed or remote or user:
        from skillc.cli.ship.listing_installs import list_installed, list_remote

        if kind or category or pack or plugin:
            raise click.UsageError(
                "--kind, --category, --pack and --plugin are for the library's own skills."
            )
        if remote:
            list_remote(remote, user, as_json)
        else:
            list_installed(user, as_json)
        return
    groups = {noun: group for noun, group in (("category", category), ("pack", pack)) if group is not None}
    with open_library(".") as tree:
        records, names = index_of(tree, "")
        members = {noun: {*members_of(tree, f"{noun}:{group}")} for noun, group in groups.items()}
    if plugin is not None and plugin not in names:
        raise UsageError(f'there is no plugin "{plugin}"{did_you_mean(plugin, names)}')
    skills = [
        s for s in records["skills"] if kind in (None, s["kind"]) and plugin in (None, *s.get("plugins", ()))
    ]
    is_whole = category is None and pack is None
    plugins = [
        p for p in records.get("plugins", ()) if kind in (None, "plugin") and plugin in (None, p["name"])
    ]
    parts = [
        c
        for c in records.get("components", ())
        if kind in (None, c["kind"]) and plugin in (None, c["plugin"])
    ]
    for noun, group in groups.items():
        if not members[noun]:
            known = (one["id"] for one in records["packs" if noun == "pack" else "categories"])
            raise UsageError(f'there is no {noun} "{group}"{did_you_mean(group, known)}')
        skills = [skill for skill in skills if skill["name"] in members[noun]]
    if as_json:
        say_json(
            {"skills": skills}
            | ({"plugins": plugins, "components": parts} if is_whole and "plugins" in records else {})
        )
    elif "plugins" not in records or not is_whole:
        rows = ((s["name"], s["kind"], s.get("categories", ["-"])[0], s["description"]) for s in skills)
        say_table(("NAME", "KIND", "CATEGORY", "DESCRIPTION"), rows)
    else:
        table = [(p["name"], "plugin", p["name"], p["description"]) for p in plugins]
        for one in (*skills, *parts):
            owner = (
                "(internal)" if "internal" in one else one.get("plugin") or ", ".join(one.get("plugins", "-"))
            )
            table.append((one["name"], one["kind"], owner, one["description"]))
        say_table(("NAME", "KIND", "PLUGIN", "DESCRIPTION"), sorted(table, key=lambda row: row[2]))
