"""`mcp`."""

import os
import socket
import sys
from importlib.util import find_spec

import click

from skillc.base.errors import UsageError
from skillc.base.text import count
from skillc.cli.explore.route import semantic_options
from skillc.cli.options import common_options
from skillc.cli.output import FEW, say, say_json, show_diagnostics, show_failure
from skillc.core.engine.workspace import find_root
from skillc.explore.mcp.host_config import LOOPBACK, host_config, url_of
from skillc.explore.mcp.live import LiveLibrary

_NEEDED = ("mcp", "yaml", "numpy", *["inotify_simple"] * (sys.platform == "linux"))


@click.command()
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False))
@click.option("--rev", metavar="REV", help="Serve a commit, with no checkout.")
@click.option(
    "--port", type=click.IntRange(0, 65535), metavar="N", help="Serve HTTP on 127.0.0.1; 0 picks a port."
)
@click.option("--print-config", "host", metavar="HOST", help="Print a host's settings for this server.")
@semantic_options
@common_options
def mcp(
    folder: str,
    rev: str | None,
    port: int | None,
    host: str | None,
    semantic: bool,
    model: str | None,
    as_json: bool,
) -> None:
    """Let agents search and read the skills of a library, or of any FOLDER, over MCP.

    It uses standard input and output unless you give --port. It runs no script, and serves only the files
    that `skillc package` would ship.
    """
    if missing := [name for name in _NEEDED if not find_spec(name)]:
        raise UsageError(f"`skillc mcp` needs {missing[0]}; in skillc's clone, run `pip install '.[mcp]'`")
    if host is not None and port == 0:
        raise click.UsageError("--print-config needs a --port that stays the same, not 0.")
    config = None if host is None else host_config(host, _command(folder, rev, semantic, model), port)
    listener = None if config or port is None else _listen(port)
    # Also for --print-config: a host would hide why its entry does not start.
    library = LiveLibrary(folder, rev, _show_broken)
    if semantic or model:
        from skillc.explore.routing.semantic import Meaning

        library.meaning = Meaning(model, library.work.root if library.work.stat_cache.writable else None)
    if config:
        if as_json:
            say_json(config._asdict(), verbatim=True)
        else:
            say(f"Add this to {config.file} in your project:", err=True)
            click.echo(config.text)
        return
    from skillc.explore.mcp.server import serve_http, serve_stdio

    _show_start(library, url_of(listener.getsockname()[1]) if listener else "standard input and output")
    if listener:
        serve_http(library, listener)
    else:
        serve_stdio(library)


def _command(folder: str, rev: str | None, semantic: bool, model: str | None) -> list[str]:
    """With whole paths, since a host starts it in another folder and often with another PATH."""
    from sysconfig import get_path

    program = os.path.abspath(sys.argv[0])
    if os.path.basename(program) != "skillc":
        program = os.path.join(get_path("scripts"), "skillc")
    command = [program, "mcp", os.path.abspath(find_root(folder) or folder)]
    command += ["--rev", rev] if rev else []
    command += ["--semantic"] if semantic else []
    if model:
        command += ["--model", os.path.abspath(model) if os.path.isdir(model) else model]
    return command


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        why = os.strerror(error.errno or 0)
        raise UsageError(f"cannot listen on port {port} ({why}); choose another with --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits for an ACK
    return listener


def _show_start(library: LiveLibrary, where: str) -> None:
    show_diagnostics(library.summary.errors)
    for name, why in list(library.left_out.items())[: 4 * FEW]:
        say(f"{name} is not served: {why}", "yellow", err=True)
    if (more := len(library.left_out) - 4 * FEW) > 0:
        say(f"... nor are {more:,} more", "yellow", err=True)
    say(f"Serving {count(library.summary.skills, 'skill')} of {library.work.root} on {where}", err=True)


def _show_broken(error: Exception) -> None:
    show_failure(error, as_json=False)
    say("The last good version of the library is served until this is fixed.", "yellow", err=True)
