"""`diff`."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import click

from skillc.base.text import count, for_markdown, one_line, shorten, some
from skillc.cli.options import common_options, verbose_option
from skillc.cli.output import FEW, say, say_json

_MOST_ITEMS = 10 * FEW  # in a section; a pull request's comment has a size limit too
_COLOURS = {"added": "green", "removed": "red"}


class Item(NamedTuple):
    text: str
    colour: str | None = None
    details: tuple[tuple[str, bool], ...] = ()  # each with whether a reviewer must not miss it


@click.command()
@click.argument("commits", metavar="[BASE..HEAD]", default="")
@click.option("--staged", is_flag=True, help="Compare the Git index with HEAD, or with BASE.")
@click.option(
    "--format",
    "layout",
    type=click.Choice(["text", "markdown", "json"]),
    default="text",
    help="Markdown suits a pull request.",
)
@verbose_option
@common_options
def diff(commits: str, staged: bool, layout: str, verbose: bool, as_json: bool) -> None:
    """Show which skills a commit or range changed: authority, catalog cost, flipped cases and versions.

    The default is HEAD^..HEAD. A range starts at its merge base, as a pull request does. It reads Git
    objects alone, and exits 0 whatever it finds; `proposal check` is the gate.
    """
    from skillc.core.engine.workspace import open_library
    from skillc.govern.reports import diff_report
    from skillc.govern.revisions import Revisions

    if staged and ".." in commits:
        raise click.UsageError("with --staged, name only the base")
    with open_library(".") as work:
        revisions = Revisions(work)
        span = revisions.staged(commits) if staged else revisions.named(commits)
        summary = diff_report(revisions, span)
    if as_json or layout == "json":
        say_json({"ok": True, **summary})
        return
    tally = Counter(skill["status"] for skill in summary["skills"])
    skills = ", ".join(f"{count(number, 'skill')} {status}" for status, number in sorted(tally.items()))
    headline = f"{span}: {skills or 'no skill changes'}"
    sections = {title: items for title, items in _sections(summary) if items}
    for title, items in sections.items():
        if not verbose and len(items) > _MOST_ITEMS:
            sections[title] = [
                *items[:_MOST_ITEMS],
                Item(f"and {len(items) - _MOST_ITEMS:,} more (--verbose lists them)"),
            ]
    (_show_markdown if layout == "markdown" else _show_text)(headline, sections)


def _show_text(headline: str, sections: dict[str, list[Item]]) -> None:
    say(headline, bold=True)
    for title, items in sections.items():
        say(f"\n{title}", bold=True)
        for item in items:
            say(f"  {one_line(item.text)}", item.colour)
            for text, matters in item.details:
                say(f"    {'!' if matters else ' '} {one_line(text)}", "yellow" if matters else None)


def _show_markdown(headline: str, sections: dict[str, list[Item]]) -> None:
    def inert(text: str) -> str:
        # On a pull request, @name would notify someone.
        return for_markdown(text).replace("@", "@<!-- -->")

    say(f"## {headline}")
    for title, items in sections.items():
        say(f"\n### {title}\n")
        for item in items:
            say(f"- {inert(item.text)}")
            for text, matters in item.details:
                say(f"  - **{inert(text)}**" if matters else f"  - {inert(text)}")


def _sections(summary: dict[str, Any]) -> Iterator[tuple[str, list[Item]]]:
    yield "Approvals needed", [Item(kind, "yellow") for kind in summary["approvalsNeeded"]]
    # What needs an approval comes first, so that a long list cannot bury it.
    skills = sorted(summary["skills"], key=lambda one: not (one["widenings"] or one["status"] == "removed"))
    yield "Skills", [_skill(skill) for skill in skills]
    yield (
        "Wider authority outside the skills' own files",
        [Item(f"{one['path']}: {one['message']}", "yellow") for one in summary["outsideSources"]],
    )
    yield "No longer shipped", [Item(name, "red") for name in summary["withdrawn"]]
    for key in ("components", "packs", "categories", "patterns"):
        yield (
            key.capitalize(),
            [Item(f"{one['status']} {one['id']}", _COLOURS.get(one["status"])) for one in summary[key]],
        )
    yield (
        "Gates and policy",
        [
            Item(
                f"{one['path']}: {one['what']}",
                None,
                tuple((f"weaker: {text}", True) for text in one["weakenings"]),
            )
            for one in summary["policy"]
        ],
    )
    yield (
        "Catalog cost, in characters, of the largest plugin or folder that each host loads",
        [_cost(one) for one in summary["catalog"] if one["before"] != one["after"]],
    )
    yield (
        "Cases that flipped, with the lexical router",
        [_flip(one) for one in sorted(summary["flips"], key=lambda one: one["passed"])],
    )
    yield "Records", [Item(f"{one['status']} {one['path']}") for one in summary["records"]]
    yield "Plugins", [_plugin(one) for one in summary["plugins"]]
    notes = []
    if left_out := summary["uncommitted"]:
        state = "uncommitted" if summary["head"] else "unstaged"
        advice = "to see them, stage them and run skillc diff --staged"
        notes.append(Item(f"This leaves out {state} changes to {some(left_out)}; {advice}.", "yellow"))
    if summary["baseErrors"]:
        notes.append(
            Item(f"The base has {count(summary['baseErrors'], 'error')}; what is broken counts as absent.")
        )
    yield "Notes", notes


def _plugin(plugin: dict[str, Any]) -> Item:
    if not plugin["unbumped"]:
        return Item(
            f"{plugin['name']}: {plugin['before'] or 'no version'} -> {plugin['after'] or 'no version'}"
        )
    advice = "its users get no update until you run skillc bump"
    return Item(f"{plugin['name']} changed, and its version stays {plugin['after']}: {advice}", "yellow")


def _skill(skill: dict[str, Any]) -> Item:
    was, now = skill["version"]["before"], skill["version"]["after"]
    name = f"{skill['was']} -> {skill['name']}" if skill["was"] else skill["name"]
    exists_on_both = skill["status"] in ("changed", "renamed")
    version = f" ({was or 'no version'} -> {now or 'no version'})" if exists_on_both and was != now else ""
    details = [(f"wider: {one['message']}", True) for one in skill["widenings"]]
    details += [(f"narrower: {text}", False) for text in skill["narrowings"]]
    details += [(f"script edited: {path}", True) for path in skill["editedScripts"]]
    if skill["unbumped"]:
        details.append((f"content changed without a version bump (was {was})", True))
    if skill["description"]:
        details += [
            (f"description {key}: {shorten(text, 300)}", False) for key, text in skill["description"].items()
        ]
    if skill["movedFrom"] and not skill["was"]:
        details.append((f"moved from {skill['movedFrom']} to {skill['folder']}", False))
    for label, paths in (("files", skill["files"]), ("through", skill["through"])):
        if paths and exists_on_both:
            more = f" and {len(paths) - FEW:,} more" if len(paths) > FEW else ""
            details.append((f"{label}: {', '.join(paths[:FEW])}{more}", False))
    return Item(f"{skill['status']} {name}{version}", _COLOURS.get(skill["status"]), tuple(details))


def _cost(one: dict[str, Any]) -> Item:
    over = one["budget"] and one["after"] > one["budget"]
    budget = f", over its budget of {one['budget']:,}" if over else ""
    change = f"{one['before']:,} -> {one['after']:,} ({one['after'] - one['before']:+,})"
    return Item(f"{one['host']}: {change}{budget}", "yellow" if over else None)


def _flip(one: dict[str, Any]) -> Item:
    route = f"{one['before'] or 'no skill'} -> {one['after'] or 'no skill'}"
    what = f'{one["dataset"]} {one["case"]}: "{shorten(one["prompt"], 80)}" ({route})'
    return Item(f"now {'passes' if one['passed'] else 'fails'}: {what}", "green" if one["passed"] else "red")
