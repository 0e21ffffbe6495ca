"""`improve`."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from skillc.cli.options import common_options
from skillc.cli.output import finish, progress, say, say_json, say_table

if TYPE_CHECKING:
    from skillc.author.improve.measures import Hosts
    from skillc.author.improve.session import Improvement
    from skillc.core.source.model import Library

_BAR = 20  # characters


def measuring_options[F: Callable[..., Any]](function: F) -> F:
    """Those that `improve` and `proposal attempt` share."""
    options = (
        click.option(
            "--measure",
            type=click.Choice(["routing", "triggers", "tasks"]),
            help="What must get better; by default, routing.",
        ),
        click.option(
            "--budget",
            type=click.IntRange(1),
            default=8,
            metavar="N",
            help="Lines that one edit may change (8).",
        ),
        click.option("--harness", metavar="NAME", help="By default, the only one in skillc.yaml."),
        click.option("--model", help="The model, as the host names it."),
        click.option(
            "--judge", metavar="NAME", help="The harness that grades rubrics; by default, the same."
        ),
        click.option(
            "--repeats", type=click.IntRange(2, 1000), default=3, metavar="N", help="Trials of each case (3)."
        ),
        click.option(
            "--timeout",
            type=click.IntRange(1, 86400),
            metavar="SECONDS",
            help="For one run of the host (300).",
        ),
        click.option(
            "-j",
            "--jobs",
            type=click.IntRange(1, 64),
            default=4,
            metavar="N",
            help="Trials to run at once (4).",
        ),
    )
    for option in reversed(options):
        function = option(function)
    return function


def hosts_of(library: Library, root: str, options: dict[str, Any]) -> Hosts:
    from skillc.author.improve.journal import Journal
    from skillc.author.improve.measures import Hosts
    from skillc.evaluate.harness.registry import choose

    harness = choose(library, root, options["harness"], model=options["model"], timeout=options["timeout"])
    judge = choose(library, root, options["judge"]) if options["judge"] else harness
    return Hosts(harness, judge, options["repeats"], options["jobs"], progress, Journal(root))


@click.command()
@click.argument("name", metavar="SKILL")
@measuring_options
@click.option(
    "--rounds", type=click.IntRange(1, 100), default=5, metavar="N", help="Stop after N rounds (5)."
)
@click.option(
    "--patience",
    type=click.IntRange(1),
    default=3,
    metavar="N",
    help="Stop after N rounds in a row with no gain (3).",
)
@click.option(
    "--max-cost",
    type=click.FloatRange(0, min_open=True),
    metavar="USD",
    help="Start no round past this cost.",
)
@click.option(
    "--max-tokens", type=click.IntRange(1), metavar="N", help="Start no round past this many tokens."
)
@click.option("--brief", is_flag=True, help="Print the brief, and change nothing.")
@click.option("--fresh", is_flag=True, help="Start again, instead of resuming an interrupted run.")
@common_options
def improve(name: str, as_json: bool, **options: Any) -> None:
    """Have an agent edit a skill, and keep only what measures better.

    Each round, the agent gets the failing training cases and a scratch copy of the skill. The best edit
    is left in the working tree, with a proposal that nobody has approved. With no gain, the sources are
    untouched, and the exit status is 1.
    """
    from skillc.author.improve import session
    from skillc.author.improve.loop import Limits
    from skillc.cli.evaluate.eval_options import resumable, stop_blocked
    from skillc.core.engine.compile import valid_library
    from skillc.core.engine.workspace import open_library

    measure = options["measure"] or "routing"
    with open_library(".") as work, stop_blocked(as_json), resumable():
        library = valid_library(work)
        skill = library.require_skill(name)
        if options["brief"]:
            hosts = None if measure == "routing" else hosts_of(library, work.root, options)
            text = session.brief_alone(work, library, skill, measure, hosts, options["budget"])
            say_json({"ok": True, "brief": text}) if as_json else say(text.rstrip())
            return
        limits = Limits(*(options[key] for key in ("budget", "rounds", "patience", "max_cost", "max_tokens")))
        hosts = hosts_of(library, work.root, options)
        result = session.improve(
            work, skill, measure, hosts, limits, options["fresh"], lambda line: say(line, err=True)
        )
    ok = bool(result.files) and not result.fell
    if as_json:
        figures = {label: comparison.as_json() for label, comparison in result.figures.items()}
        say_json({"ok": ok, "skill": skill.name, "measure": measure, **result._asdict(), "figures": figures})
    else:
        _show(result)
    finish(ok)


def _show(result: Improvement) -> None:
    start = result.figures["selection"].before

    def bar(passed: float | None) -> str:
        if passed is None:
            return "not run"
        filled = round(_BAR * passed / start.cases)
        return f"{'#' * filled}{'.' * (_BAR - filled)} {round(passed, 2):g}/{start.cases}"

    say(f"Stopped: {result.stopped}.\n")
    rounds = [(one["round"], bar(one["passed"]), one["status"]) for one in result.rounds]
    say_table(("round", "selection cases that pass", ""), [("start", bar(start.passed), ""), *rounds])
    say()
    say_table(("cases", "before", "after"), [(label, *one) for label, one in result.figures.items()])
    cost, tokens = result.spent["costUsd"], result.spent["tokens"]
    spent = [
        f"${cost:.2f}" if cost is not None else "",
        f"{tokens:,.0f} tokens" if tokens is not None else "",
    ]
    say(f"\nSpent: {', '.join(filter(None, spent)) or 'not reported'}. Plot: {result.plot}")
    if result.synthetic:
        say("Synthetic: a mock or a script stood in for a model, so this certifies nothing.", "yellow")
    if not result.files:
        say("No gain. The sources are untouched, and the held-out cases were not run.", "yellow")
        return
    if result.fell:
        say("The held-out cases got worse, so the edit may fit only the cases that chose it.", "red")
    say(f"Edited: {', '.join(result.files)}\nProposed, and not approved: {result.proposal}")
    say("Read the edit with `git diff`. To keep it, run `skillc build` and commit.")
