"""`harness status` and `harness discover`."""

import os
from concurrent.futures import ThreadPoolExecutor

import click

from skillc.base.text import count
from skillc.cli.evaluate.eval_options import stop_blocked
from skillc.cli.options import common_options, directory_option
from skillc.cli.output import finish, say, say_json, say_table
from skillc.core.engine.compile import valid_library
from skillc.core.engine.views import without_skills
from skillc.core.engine.workspace import find_root, open_library
from skillc.core.source.model import Library
from skillc.evaluate.evals.trials.readiness import discovery, readiness
from skillc.evaluate.harness import registry


@click.group()
@directory_option
def harness() -> None:
    """See which agent hosts can run evaluations.

    A harness is an adapter (one for each host, `command` or `mock`), set up
    under `harnesses` in skillc.yaml where its defaults do not do. Credentials stay with the host.
    """


@harness.command()
@click.argument("names", metavar="[HARNESS]...", nargs=-1)
@click.option(
    "--probe", is_flag=True, help="Also send each one a short prompt, to see that its provider answers."
)
@common_options
def status(names: tuple[str, ...], probe: bool, as_json: bool) -> None:
    """Say which harnesses are installed, and their versions.

    A program that skillc.yaml chooses is started only if you name its harness. The exit status is 2
    if one that you name is blocked.
    """
    if probe and not names:
        raise click.UsageError("--probe calls a model, so name the harnesses to probe.")
    library, root = _library_here()
    chosen = [registry.choose(library, root, name) for name in names] or registry.harnesses(
        library, root
    ).values()
    with ThreadPoolExecutor() as pool:
        rows = list(pool.map(lambda one: readiness(one, named=bool(names), probe=probe), chosen))
    ok = not names or not any(row["blocked"] for row in rows)
    if as_json:
        say_json({"ok": ok, "harnesses": rows})
    else:
        say_table(
            ("harness", "status", "version", "adapter", "note"),
            [
                (
                    row["name"],
                    row["status"],
                    row["version"] or "-",
                    f"{row['adapter']} ({row['tested']})",
                    row["note"],
                )
                for row in rows
            ],
        )
    raise click.exceptions.Exit(0 if ok else 2)


@harness.command()
@click.argument("name", metavar="[HARNESS]", required=False)
@common_options
def discover(name: str | None, as_json: bool) -> None:
    """Ask a host which skills it finds in a fresh workspace, and compare with what was built.

    No model is called and no skill code is run.
    """
    with open_library(".") as tree:
        library = valid_library(tree)
    with stop_blocked(as_json):
        found = discovery(library, registry.choose(library, tree.root, name))
    ok = not found["missing"]
    if as_json:
        say_json({"ok": ok, **found})
    else:
        for skill in sorted({*found["skills"], *found["missing"]}):
            note = " (not found)" * (skill in found["missing"]) + " (not ours)" * (
                skill in found["unexpected"]
            )
            say(skill + note, "red" if skill in found["missing"] else None)
        seen = len(found["expected"]) - len(found["missing"])
        built = count(len(found["expected"]), "skill")
        say(f"{found['harness']} {found['version']} finds {seen:,} of {built}.", "green" if ok else "red")
    finish(ok)


def _library_here() -> tuple[Library | None, str]:
    if not find_root("."):
        return None, os.getcwd()
    with open_library(".") as tree:
        return without_skills(tree), tree.root
