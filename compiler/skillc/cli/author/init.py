"""`init`."""

from collections import Counter
from typing import TYPE_CHECKING, Any

import click

from skillc.base.paths import CONFIG
from skillc.base.text import count, some
from skillc.cli.options import common_options, dry_run_option
from skillc.cli.output import diagnostics_json, say, say_json

if TYPE_CHECKING:
    from skillc.author.editing.init import Adopted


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
    """Set up skillc for the skills and plugins that are here, or start an empty library.

    It writes skillc.yaml, a Makefile, .gitattributes and schemas for editors.
    Nothing is overwritten, so it is safe to run again. Missing lines are added to the end of
    .gitattributes, and of a .gitignore that would hide build/.
    """
    from skillc.author.editing.init import KEPT, InitOptions, start
    from skillc.core.engine.workspace import open_sources

    work = open_sources(".", dry_run=dry_run, create=True)
    outcomes, adopted = start(work, InitOptions(name, github, install_from, hook), dry_run=dry_run)
    found = _found(adopted) if adopted else None
    if as_json:
        files = [outcome._asdict() for outcome in outcomes]
        say_json({"ok": True, "dryRun": dry_run, "files": files, "found": found})
        return
    if adopted and found:
        numbers = ", ".join(count(number, kind) for kind, number in found["counts"].items() if number)
        places = f" in {', '.join(found['sources'])}" if found["sources"] else ""
        say(f"Found {numbers or 'no skill'}{places}.")
        if found["internal"]:
            say(f"Checked, and not shipped: {some(found['internal'])}.")
        for folder, why in adopted.passed_over.items():
            say(f"Passed over {folder}: {why}.")
        if adopted.known:
            issues = count(len(adopted.known), "known issue")
            say(f"Listed {issues} in skillc.yaml; `skillc check` shows them.")
    for path, action, note in outcomes:
        say(f"{action:<8} {path}{': ' + note if note else ''}")
    if dry_run:
        say("This was a dry run: nothing was written.")
    elif adopted:
        say("Next: `skillc build`, then `skillc lint`.", "green")
    elif any(path == CONFIG and action == KEPT for path, action, _ in outcomes):
        is_new = any(action != KEPT for _, action, _ in outcomes)
        say("Next: commit the new files." if is_new else "Everything was set up already.", "green")
    else:
        say("Next: `skillc new NAME` or `skillc import SOURCE`, then `skillc build`.", "green")


def _found(adopted: Adopted) -> dict[str, Any]:
    library = adopted.library
    kinds = Counter(one.kind for plugin in library.plugins.values() for one in plugin.components)
    return {
        "sources": library.settings.data["sources"],
        "counts": {"skill": len(library.skills), "plugin": len(library.plugins), **kinds},
        "internal": [name for name, skill in library.skills.items() if skill.internal],
        "passedOver": adopted.passed_over,
        "knownIssues": diagnostics_json(adopted.known),
    }
