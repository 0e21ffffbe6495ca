"""`route`."""

import json
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import click

from skillc.base.errors import UsageError
from skillc.cli.options import common_options, limit_option
from skillc.cli.output import say, say_json
from skillc.core.engine.workspace import open_library
from skillc.explore.routing.explanation import Record, explain
from skillc.explore.routing.query import LONGEST_REQUEST
from skillc.explore.routing.router import Router
from skillc.explore.routing.store import open_router

_TERMS_SHOWN = 6


def semantic_options[F: Callable[..., Any]](function: F) -> F:
    model: Callable[[F], F] = click.option(
        "--model", metavar="NAME|DIR", help="The embedding model: a hub repository or a folder."
    )
    semantic = click.option(
        "--semantic", is_flag=True, help="Also rank by meaning; needs the extra `semantic`."
    )
    return semantic(model(function))


def with_options(router: Router, root: str, semantic: bool, model: str | None) -> Router:
    if not semantic and not model:
        return router
    from skillc.explore.routing.semantic import Meaning

    return Meaning(model, root).added_to(router)


def request_of(words: tuple[str, ...], where: str = "the request") -> str:
    request = " ".join(words)
    if len(request) > LONGEST_REQUEST:
        raise UsageError(f"{where} is past the limit of {LONGEST_REQUEST:,} characters")
    # An argument that is not UTF-8 arrives with surrogates in it.
    return request.encode(errors="replace").decode()


@click.command()
@click.argument("words", metavar="[REQUEST]", nargs=-1)
@click.option(
    "--batch",
    type=click.File("rb"),
    metavar="FILE",
    help="Read JSON lines with `query` (- for standard input), and write one for each.",
)
@limit_option(5)
@semantic_options
@common_options
def route(
    words: tuple[str, ...],
    batch: BinaryIO | None,
    limit: int,
    semantic: bool,
    model: str | None,
    as_json: bool,
) -> None:
    """Rank the categories and skills for a request, and say why, or say that none fits.

    This is skillc's own router. For what a real host loads, use `skillc eval triggers`.
    """
    if bool(words) == bool(batch):
        raise click.UsageError("Give either a request or --batch FILE.")
    with open_library(".") as work:
        router = with_options(open_router(work), work.root, semantic, model)
    if batch:
        for given, request in list(_requests(batch)):
            say_json(given | explain(router, router.route(request), limit), one_line=True)
    elif as_json:
        say_json(explain(router, router.route(request_of(words)), limit))
    else:
        show_routing(explain(router, router.route(request_of(words)), limit))


def _requests(stream: BinaryIO) -> Iterator[tuple[Record, str]]:
    """Each line's query, with the `id` to repeat in its answer."""
    for number, line in enumerate(stream, 1):
        if not (text := line.decode("utf-8-sig", errors="surrogateescape").strip()):
            continue
        try:
            data = json.loads(text.encode())
        except ValueError, RecursionError:
            raise UsageError(f"line {number} of the batch is not JSON in UTF-8") from None
        if not isinstance(data, dict) or not isinstance(data.get("query"), str):
            raise UsageError(f'line {number} of the batch needs a "query" that is text')
        given = {"id": data["id"]} if "id" in data else {}
        yield given, request_of((data["query"],), f"line {number} of the batch")


def show_routing(found: Record, indent: str = "") -> None:
    if found["abstain"]:
        why = f"the best match scores {found['evidence']:.2f}, and needs {found['evidenceNeeded']:.2f}"
        say(f"{indent}No skill fits: {why}.", "yellow", bold=True)
    else:
        say(f"{indent}Selected: {found['selected']}", "green", bold=True)
    for clause in found["refusedClauses"]:
        say(f"{indent}Ruled out by the request: {clause}")
    if found["categories"]:
        say(f"{indent}Categories: " + ", ".join(f"{c['name']} {c['score']:.2f}" for c in found["categories"]))
    for place, result in enumerate((one for one in found["results"] if one["score"]), 1):
        notes = ["meta"] * (result["kind"] == "meta") + ["manual-only"] * result["manualOnly"]
        say(f"{indent}{place}. {result['name']}  {result['score']:.2f}  {', '.join(notes)}".rstrip())
        say(f"{indent}   {'; '.join(_reasons(result))}")
        for penalty in result["penalties"]:
            say(f"{indent}   x{penalty['factor']:.2f} {penalty['kind']}: {penalty['detail']}", "yellow")
    if (rival := found["rival"]) and not found["abstain"]:
        terms = [f"{side} on {', '.join(rival[side])}" for side in ("loses", "wins") if rival[side]]
        title = "Close rival" if rival["close"] else "Nearest rival"
        say(f"{indent}{title}: " + "; ".join([f"{rival['name']}, {rival['margin']:.2f} behind", *terms]))


def _reasons(result: dict[str, Any]) -> Iterator[str]:
    if "named" in result:
        yield "called by name"
    if "meaning" in result:
        yield f"meaning {result['meaning']['cosine']:.2f}"
    for match in result["matches"][:_TERMS_SHOWN]:
        through = f" as {match['through']}" if "through" in match else ""
        yield f"{match['term']}{through} ({', '.join(match['fields'])})"
