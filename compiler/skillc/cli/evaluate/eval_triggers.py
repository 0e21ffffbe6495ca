"""`eval triggers`."""

import click

from skillc.base.text import count, shorten
from skillc.cli.evaluate import eval_options as shared
from skillc.cli.options import common_options, verbose_option
from skillc.cli.output import FEW, progress, say, say_json, say_table
from skillc.core.engine.compile import valid_library
from skillc.core.engine.workspace import open_library
from skillc.core.source.model import Record
from skillc.evaluate.evals.trials.plans import chosen_skills
from skillc.evaluate.evals.trials.results import blocking, ran
from skillc.evaluate.evals.trials.triggers import Predictions, cases_of, predictions, run_triggers, tallies
from skillc.evaluate.harness.registry import choose


@click.command()
@shared.skills_argument
@shared.host_options
@verbose_option
@common_options
def triggers(
    skills: tuple[str, ...],
    harness_name: str | None,
    model: str | None,
    repeats: int,
    timeout: int | None,
    jobs: int,
    fresh: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Send each trigger case to a host several times, and see whether it loads the skill.

    This runs an agent with the skills installed, which may execute skill code. Its tools are held to
    reading. Cases come from each skill's eval_queries.json.
    """
    with open_library(".") as tree:
        library = valid_library(tree)
        cases = cases_of(library, chosen_skills(library, skills))
    shared.require_cases(cases, "trigger", "a skill's eval_queries.json")
    harness = choose(library, tree.root, harness_name, model=model, timeout=timeout)
    with shared.stop_blocked(as_json), shared.resumable():
        outcome = shared.completed(
            run_triggers(library, harness, cases, repeats, jobs, progress, not fresh), harness
        )
    [run] = outcome.runs
    results, by_skill = predictions(cases, run), dict[str, list[Predictions]]()
    for result in results:
        by_skill.setdefault(result.case.skills[0], []).append(result)
    overall, blocked = tallies(results), blocking(run.traces)
    if as_json:
        say_json(
            {"ok": True, **shared.outcome_json(outcome), "run": run.id, **overall["all"].as_json()}
            | {
                "blockedRate": blocked.as_json(),
                "byType": {kind: tally.as_json() for kind, tally in overall.items()},
                "skills": {name: tallies(own)["all"].as_json() for name, own in by_skill.items()},
                "cases": list(map(_case_json, results)),
            }
        )
        return
    _show_cases(results, verbose)
    rows = [(name, tallies(own)["all"]) for name, own in by_skill.items()] + [("all", overall["all"])] * (
        len(by_skill) > 1
    )
    say_table(
        ("skill", "precision", "recall"), [(name, tally.precision, tally.recall) for name, tally in rows]
    )
    shared.show_problems([trace for trace in run.traces if not ran(trace)], verbose)
    say(
        f"{count(len(cases), 'case')}, {count(repeats, 'trial')} each, in {harness.name}; blocked: {blocked}."
    )
    shared.show_footer(outcome)


def _case_json(result: Predictions) -> Record:
    case = result.case
    return {
        "id": case.id,
        "skill": case.skills[0],
        "query": case.data["prompt"],
        "shouldTrigger": case.data["shouldTrigger"],
        "type": case.data["type"],
        "predictions": result.fired,
        "triggerRate": result.rate.as_json(),
        "passed": result.passed,
    }


def _show_cases(results: list[Predictions], verbose: bool) -> None:
    shown = (
        results
        if verbose or len(results) <= 6 * FEW
        else [one for one in results if not one.passed][: 6 * FEW]
    )
    verdicts = {True: "ok", False: "WRONG", None: "blocked"}
    say_table(
        ("case", "should load", "loaded", "", "query"),
        [
            (
                c.id,
                "yes" if c.data["shouldTrigger"] else "no",
                one.rate,
                verdicts[one.passed],
                shorten(c.data["prompt"], 80),
            )
            for one in shown
            for c in [one.case]
        ],
    )
    say(
        f"... and {len(results) - len(shown):,} more (--verbose lists them)\n"
        if len(shown) < len(results)
        else ""
    )
