"""Options that commands share, so that each is spelt one way."""

import os
from collections.abc import Callable
from typing import Any

import click


def _change_directory(context: click.Context, _: click.Parameter, folder: str | None) -> None:
    if folder and not context.resilient_parsing:
        os.chdir(folder)


directory_option = click.option(
    "-C",
    metavar="DIR",
    type=click.Path(exists=True, file_okay=False),
    is_eager=True,
    expose_value=False,
    callback=_change_directory,
    help="Run as if started in DIR.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print everything as JSON.")
dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
force_option = click.option("--force", is_flag=True, help="Replace hand edits, after saving a copy of each.")
strict_option = click.option("--strict", is_flag=True, help="Treat warnings as errors.")
verbose_option = click.option("-v", "--verbose", is_flag=True, help="Show every item, not the first few.")
exclude_option = click.option(
    "--exclude", "excluded", metavar="SKILL", multiple=True, help="Leave out a skill, a glob or `pack:ID`."
)
user_option = click.option("--user", is_flag=True, help="In your home folder, not in this project.")


def limit_option[F: Callable[..., Any]](default: int) -> Callable[[F], F]:
    return click.option(
        "--limit", type=click.IntRange(1), default=default, metavar="N", help=f"Show N results ({default})."
    )


def common_options[F: Callable[..., Any]](function: F) -> F:
    """`-C DIR` and `--json`, which every command takes."""
    return directory_option(json_option(function))
