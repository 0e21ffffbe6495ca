"""`knowledge list|search|show`."""

from collections.abc import Iterable

import click

from skillc.base.errors import UsageError
from skillc.base.text import did_you_mean
from skillc.cli.options import common_options, directory_option, limit_option
from skillc.cli.output import say, say_json, say_table
from skillc.core.engine.views import without_skills
from skillc.core.engine.workspace import open_library
from skillc.core.source.model import Pattern, Record

_all_option = click.option("--all", "retired", is_flag=True, help="Include superseded and archived patterns.")


@click.group()
@directory_option
def knowledge() -> None:
    """Search the lessons in knowledge/patterns/. Patterns are for maintainers: no agent is routed to one."""


@knowledge.command("list")
@click.option("--skill", metavar="NAME", help="Only patterns whose scope names this skill.")
@_all_option
@common_options
def list_patterns(skill: str | None, retired: bool, as_json: bool) -> None:
    """List the active patterns."""
    patterns = _patterns(retired).values()
    scoped = (one for one in patterns if not skill or skill in one.data.get("scope", {}).get("skills", ()))
    _show(map(_record, scoped), as_json)


@knowledge.command()
@click.argument("words", nargs=-1, required=True)
@limit_option(10)
@_all_option
@common_options
def search(words: tuple[str, ...], limit: int, retired: bool, as_json: bool) -> None:
    """Find the active patterns about WORDS, best first."""
    from skillc.cli.explore.route import request_of
    from skillc.explore.routing.patterns import search_patterns

    patterns = _patterns(retired)
    scores = list(search_patterns([*patterns.values()], request_of(words)).items())[:limit]
    _show(
        (_record(patterns[pattern_id]) | {"score": round(score, 4)} for pattern_id, score in scores), as_json
    )


@knowledge.command()
@click.argument("pattern_id", metavar="ID")
@common_options
def show(pattern_id: str, as_json: bool) -> None:
    """Print one pattern."""
    from skillc.core.formats.yaml import dump_yaml

    patterns = _patterns(retired=True)
    if pattern_id not in patterns:
        raise UsageError(f'there is no pattern "{pattern_id}"{did_you_mean(pattern_id, patterns)}')
    record = _record(patterns[pattern_id])
    if newer := [one.id for one in patterns.values() if pattern_id in one.data.get("supersedes", ())]:
        record["supersededBy"] = newer
    if as_json:
        say_json(record)
    else:
        say(dump_yaml(record).rstrip())


def _patterns(retired: bool) -> dict[str, Pattern]:
    with open_library(".") as work:
        patterns = without_skills(work).patterns
    return {pattern_id: one for pattern_id, one in patterns.items() if retired or one.status == "active"}


def _record(pattern: Pattern) -> Record:
    return {"id": pattern.id, "path": pattern.path, "status": pattern.status} | pattern.data


def _show(found: Iterable[Record], as_json: bool) -> None:
    records = list(found)
    if as_json:
        say_json({"patterns": records})
    elif records:
        rows = ((one["id"], one["status"], one.get("confidence", "-"), one["summary"]) for one in records)
        say_table(("ID", "STATUS", "CONFIDENCE", "SUMMARY"), rows)
    else:
        say("No pattern was found.")
