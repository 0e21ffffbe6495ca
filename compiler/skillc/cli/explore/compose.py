"""`compose`."""

import click

from skillc.cli.authority import authority_text
from skillc.cli.explore.route import request_of, semantic_options, with_options
from skillc.cli.options import common_options, limit_option
from skillc.cli.output import say, say_json
from skillc.core.engine.compile import valid_library
from skillc.core.engine.workspace import open_library
from skillc.core.source.model import Record
from skillc.explore.routing import composition
from skillc.explore.routing.store import router_of


@click.command()
@click.argument("words", metavar="REQUEST", nargs=-1, required=True)
@limit_option(3)
@semantic_options
@common_options
def compose(words: tuple[str, ...], limit: int, semantic: bool, model: str | None, as_json: bool) -> None:
    """Recommend one of the library's packs for a request that takes several skills."""
    with open_library(".") as work:
        library = valid_library(work)
        router = with_options(router_of(work), work.root, semantic, model)
        found, asked = composition.compose(library, router, request_of(words))
        results = [composition.describe(library, one) for one in found[:limit]]
    if as_json:
        say_json({"abstain": not results, "results": results, "skills": asked})
    elif not results:
        say("No pack fits." + (f" The request goes to: {', '.join(asked)}." if asked else ""), "yellow")
    for result in () if as_json else results:
        _show(result)


def _show(result: Record) -> None:
    say(f"{result['pack']}  {result['score']:.2f}", "green", bold=True)
    state = result["runtimeState"]
    lines = {
        "matched": ", ".join(result["matched"]),
        "missing from the request": ", ".join(result["missing"]),
        "asked for, not in the pack": ", ".join(result["outside"]),
        **{f"stage {number}": ", ".join(stage) for number, stage in enumerate(result["stages"], 1)},
        "permissions": authority_text(result["authority"]),
        "no permissions declared": ", ".join(result["undeclared"]),
        "optional MCP servers": ", ".join(result["optionalMcps"]),
        "acceptance tests": ", ".join(result["acceptanceTests"]),
        "state": state and f"{state['stateSchema']}; start with `skillc state init {result['pack']}`",
    }
    for label, text in lines.items():
        if text:
            say(f"  {label}: {text}")
