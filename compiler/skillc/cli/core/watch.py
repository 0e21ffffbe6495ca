"""`watch`."""

import signal

import click

from skillc.cli.core.build import report_json, show_build
from skillc.cli.options import common_options, strict_option
from skillc.cli.output import say, say_json, show_failure
from skillc.core.engine.report import Report
from skillc.core.engine.workspace import open_library


@click.command()
@click.option("--serve", is_flag=True, help="Also serve the catalog site on loopback, and reload it.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8642,
    metavar="N",
    help="The port for --serve (8642); 0 takes a free one.",
)
@strict_option
@common_options
def watch(serve: bool, port: int, strict: bool, as_json: bool) -> None:
    """Build now, and again on every save, until Ctrl-C. With --json, each build is one line."""
    from skillc.core.engine.watch import watch as builds

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    known = preview = None
    with open_library(".", look=False) as tree:
        if serve:
            from skillc.explore.site.preview import Outcome, Preview
            from skillc.explore.site.server import Server

            preview = Preview(tree.root)
            say(f"Serving the site at {Server(preview, port).url}", err=True)
        try:
            for result, seconds in builds(tree, strict=strict):
                if preview:
                    preview.show(Outcome.of(result, strict))
                if not isinstance(result, Report):
                    show_failure(result, as_json=as_json)
                elif as_json:
                    say_json(report_json(result, not result.failed(strict)))
                else:
                    # Warnings that were there before this save have been shown already.
                    news = [d for d in result.diagnostics if result.failed(strict) or d not in (known or ())]
                    show_build(result._replace(diagnostics=news), seconds, strict=strict)
                    if known is None:
                        say("Watching for changes; Ctrl-C stops.", err=True)
                    known = set(result.diagnostics)
        except KeyboardInterrupt:
            raise click.exceptions.Exit(0) from None
        finally:
            if preview:
                preview.close()
