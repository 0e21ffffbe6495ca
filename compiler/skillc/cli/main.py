"""The entry point, and the one place where an exception becomes an exit code."""

import gc
import importlib
import io
import os
import sys
import warnings
from collections.abc import Mapping
from typing import Any, NoReturn

import click

from skillc import __version__
from skillc.base.errors import Refusal, SkillcError
from skillc.base.parallel import allow_forking
from skillc.cli.commands import COMMANDS
from skillc.cli.options import directory_option

FINDING, BROKEN, INTERRUPTED = 1, 2, 130


class LazyGroup(click.Group):
    """A group whose commands are imported when they run, so that help is instant."""

    def __init__(
        self, *args: Any, sections: Mapping[str, Mapping[str, tuple[str, str]]], **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.sections = sections
        self.places = {name: place for section in sections.values() for name, (place, _) in section.items()}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.places)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.places:
            if ctx.resilient_parsing:
                return None
            from skillc.base.text import did_you_mean

            ctx.fail(f'No such command "{cmd_name}"{did_you_mean(cmd_name, self.places)}.')
        module, _, function = self.places[cmd_name].partition(":")
        command: click.Command = getattr(importlib.import_module(f"skillc.cli.{module}"), function)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.places))
        for title, section in self.sections.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(width), summary) for name, (_, summary) in section.items()])


@click.group(
    "skillc", cls=LazyGroup, sections=COMMANDS, context_settings={"help_option_names": ["-h", "--help"]}
)
@directory_option
@click.version_option(__version__, message="skillc %(version)s")
def cli() -> None:
    """Check and compile a repository of Agent Skills, and keep its manifests and outputs in step.

    Exit 0 is success, 1 a finding or refusal, 2 wrong usage or a broken environment.
    """


def _show_notice(message: Warning | str, *_: object) -> None:
    from skillc.cli.output import say

    say(f"warning: {message}", "yellow", err=True)


def run(arguments: list[str]) -> int:
    allow_forking()
    warnings.showwarning = _show_notice  # type: ignore[assignment]
    try:
        status = cli.main(arguments, "skillc", standalone_mode=False)
        sys.stdout.flush()
        return status if isinstance(status, int) else 0
    except click.ClickException as error:
        error.show()
        return BROKEN
    except click.Abort, KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return 0
    except Exception as error:
        if os.environ.get("SKILLC_DEBUG") and not isinstance(error, SkillcError):
            raise
        from skillc.cli.output import show_failure

        show_failure(error, as_json="--json" in arguments)
        return FINDING if isinstance(error, Refusal) else BROKEN


def main() -> NoReturn:
    # A run makes many small objects and few cycles; collecting often would only cost time.
    gc.set_threshold(500_000)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    status = run(sys.argv[1:])
    try:
        sys.stdout.flush()
        sys.stderr.flush()
    finally:
        os._exit(status)  # freeing a large library object by object takes longer than a warm build
