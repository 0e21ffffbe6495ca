"""All printing. Results go to standard output, diagnostics to standard error, colour to terminals alone."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NoReturn

import click

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal, SkillcError
from skillc.base.secrets import mask
from skillc.base.text import count, for_terminal, shorten

FEW = 5  # of one kind, so that a thousand alike do not bury the rest

_COLOURS = {"error": "red", "warning": "yellow"}


def say(text: str = "", colour: str | None = None, *, err: bool = False, bold: bool = False) -> None:
    """Print a line. Control characters in it are shown, not obeyed, and tokens are masked."""
    text = for_terminal(mask(text, likely_only=True))
    if (colour or bold) and not os.environ.get("NO_COLOR"):
        text = click.style(text, fg=colour, bold=bold or None)
    click.echo(text, err=err)


def say_json(data: Any, *, verbatim: bool = False, one_line: bool = False) -> None:
    """`verbatim` is for data that only passes through skillc, such as a backend's answer."""
    import json

    indent = 2 if sys.stdout.isatty() and not one_line else None
    text = json.dumps(data, indent=indent)
    # One search of the whole is quicker than one of each value. An escape would hide where a token starts.
    spaced = "" if verbatim else re.sub(r"\\(?:u....|.)", " ", text)
    if mask(spaced, likely_only=True) != spaced:
        text = json.dumps(_masked(data), indent=indent)
    click.echo(text)


def _masked(data: Any) -> Any:
    if isinstance(data, dict):
        return {_masked(key): _masked(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_masked(item) for item in data]
    return mask(data, likely_only=True) if isinstance(data, str) else data


def say_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. On a terminal the last one is cut to fit."""
    import shutil

    cells = [list(header), *([for_terminal(" ".join(str(cell).split())) for cell in row] for row in rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header) - 1)]
    room = max(shutil.get_terminal_size().columns - sum(widths) - 2 * len(widths), 20)
    lines = [
        "  ".join(
            [
                *map(str.ljust, row, widths, strict=False),
                shorten(row[-1], room) if sys.stdout.isatty() else row[-1],
            ]
        ).rstrip()
        for row in cells
    ]
    say(lines[0], bold=True)
    if lines[1:]:
        say("\n".join(lines[1:]))


def show_diagnostics(diagnostics: Iterable[Diagnostic], *, verbose: bool = False) -> None:
    """Grouped by code, with errors last, where the eye lands."""
    groups: dict[tuple[bool, str], list[Diagnostic]] = {}
    for found in diagnostics:
        groups.setdefault((found.severity == "error", found.code), []).append(found)
    for (is_error, code), group in sorted(groups.items()):
        shown = group if verbose else group[: 4 * FEW if is_error else FEW]
        for found, following in zip(shown, [*shown[1:], None], strict=True):
            place = f"{found.path}:{found.line}:{found.column}: " if found.path else ""
            say(f"{place}{found.severity} {code}: {found.message}", _COLOURS.get(found.severity), err=True)
            if following is None and len(group) > len(shown):
                say(
                    f"  ... and {len(group) - len(shown):,} more {code} (--verbose or --json lists them)",
                    err=True,
                )
            if following is None or following.fix != found.fix:
                say(f"  fix: {found.fix}", err=True)


def tally(diagnostics: Sequence[Diagnostic]) -> str:
    """`1 error, 2 warnings`, or nothing."""
    numbers = {severity: sum(found.severity == severity for found in diagnostics) for severity in _COLOURS}
    return ", ".join(count(number, severity) for severity, number in numbers.items() if number)


def diagnostics_json(diagnostics: Iterable[Diagnostic]) -> list[dict[str, Any]]:
    return [found._asdict() for found in diagnostics]


def show_failure(error: Exception, *, as_json: bool) -> None:
    if isinstance(error, Refusal):
        if as_json:
            say_json({"ok": False, "diagnostics": diagnostics_json(error.diagnostics)})
        else:
            show_diagnostics(error.diagnostics)
        return
    if isinstance(error, SkillcError):
        message = str(error)
    elif isinstance(error, OSError):
        message = f"{error.filename}: {error.strerror}" if error.filename and error.strerror else str(error)
    else:
        message = f"this is a bug in skillc ({type(error).__name__}: {error}); SKILLC_DEBUG=1 shows where"
    message = mask(message)
    say(f"error: {message}", "red", err=True)
    if as_json:
        say_json({"ok": False, "error": message})


def finish(ok: bool) -> NoReturn:
    """End the command: exit 0, or 1 for a finding."""
    raise click.exceptions.Exit(0 if ok else 1)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """A bar on a terminal and nothing elsewhere. Call what it yields after each step."""
    if not sys.stderr.isatty():
        yield lambda: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda: bar.advance(task)
