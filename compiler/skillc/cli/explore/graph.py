"""`graph`."""

import click

from skillc.base.errors import UsageError
from skillc.base.text import did_you_mean
from skillc.cli.options import common_options
from skillc.cli.output import say, say_json, say_table
from skillc.core.emit.graph import EDGE_TYPES
from skillc.core.engine.views import graph_of
from skillc.core.engine.workspace import open_library


@click.command()
@click.argument("names", metavar="[SKILL]...", nargs=-1)
@click.option("--type", "types", multiple=True, type=click.Choice(EDGE_TYPES), help="Only these relations.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "mermaid", "json"]),
    default="text",
    help="Text by default.",
)
@common_options
def graph(names: tuple[str, ...], types: tuple[str, ...], style: str, as_json: bool) -> None:
    """Show how skills relate through links, categories and packs: all of them, or only each SKILL."""
    with open_library(".") as tree:
        whole = graph_of(tree, "")
    for name in names:
        if name not in whole.nodes:
            raise UsageError(f'there is no skill "{name}"{did_you_mean(name, whole.nodes)}')
    part = whole.around(set(names), types or EDGE_TYPES)
    if as_json or style == "json":
        say_json(part.records())
    elif style == "mermaid":
        say(part.mermaid().rstrip())
    elif part.edges:
        say_table(
            ("FROM", "RELATION", "TO", "STATED IN"),
            ((a, t, b, ", ".join(e)) for (a, b, t), e in part.edges.items()),
        )
    else:
        say("No relations. Links, categories, packs and `confusableWith` make them.")
