"""`eval tasks` and `eval effect`."""

import click

from skillc.base.text import count
from skillc.cli.evaluate import eval_options as shared
from skillc.cli.options import common_options, verbose_option
from skillc.cli.output import FEW, finish, progress, say, say_json, say_table
from skillc.core.engine.compile import valid_library
from skillc.core.engine.workspace import open_library
from skillc.core.source.model import Record
from skillc.evaluate.evals.thresholds import load_thresholds
from skillc.evaluate.evals.trials import results
from skillc.evaluate.evals.trials.cases import task_cases
from skillc.evaluate.evals.trials.effect import Effect, measure_effect
from skillc.evaluate.evals.trials.plans import chosen_skills
from skillc.evaluate.evals.trials.tasks import EARLIER, WITH, WITHOUT, Design, earlier_revision, run_tasks
from skillc.evaluate.harness.protocol import TOOL_LEVELS
from skillc.evaluate.harness.registry import choose
from skillc.evaluate.harness.runs import Run, find_run


@click.command()
@shared.skills_argument
@shared.host_options
@click.option(
    "--arm", type=click.Choice([WITH, WITHOUT]), help="Run only with the skill, or only without it."
)
@click.option(
    "--against", metavar="REV", help="Compare with the skill at this revision, not with its absence."
)
@click.option(
    "--tools", type=click.Choice(TOOL_LEVELS), help="What the agent may do; by default, write files."
)
@click.option(
    "--judge", "judge_name", metavar="NAME", help="The harness that grades rubrics; by default, the same."
)
@verbose_option
@common_options
def tasks(
    skills: tuple[str, ...],
    harness_name: str | None,
    model: str | None,
    repeats: int,
    timeout: int | None,
    jobs: int,
    fresh: bool,
    arm: str | None,
    against: str | None,
    tools: str | None,
    judge_name: str | None,
    verbose: bool,
    as_json: bool,
) -> None:
    """Run and grade each task several times, without the skill and with it.

    This executes skill code: an agent works with the skills installed, and each case's `setup` and
    `check` commands run, all as you. Cases come from a skill's evals/tasks.yaml and evals/evals.json,
    and from evals/datasets/.
    """
    if arm == WITH and against:
        raise click.UsageError("--against chooses the other arm, so it cannot go with `--arm with`.")
    with open_library(".") as tree:
        library = valid_library(tree)
        cases, thresholds = (
            task_cases(library, chosen_skills(library, skills)),
            load_thresholds(tree)["effect"],
        )
    shared.require_cases(cases, "task", "a skill's evals/tasks.yaml or evals/evals.json")
    harness = choose(library, tree.root, harness_name, model=model, timeout=timeout, tools=tools)
    judge = choose(library, tree.root, judge_name) if judge_name else harness
    baseline = EARLIER if against else WITHOUT
    arms = {None: (baseline, WITH), WITH: (WITH,), WITHOUT: (baseline,)}[arm]
    design = Design(harness, judge, arms, repeats, earlier_revision(tree, against) if against else None)
    with shared.stop_blocked(as_json), shared.resumable():
        outcome = shared.completed(run_tasks(library, design, cases, jobs, progress, not fresh), harness)
    measured = None if arm else measure_effect(outcome.runs[0], outcome.runs[1], thresholds)
    if as_json:
        runs = {run.plan["arm"]: _run_json(run) for run in outcome.runs}
        say_json(
            {
                "ok": True,
                **shared.outcome_json(outcome),
                "arms": runs,
                "effect": measured and measured.as_json(),
            }
        )
        return
    _show_tasks(list(outcome.runs), verbose)
    shared.show_problems(outcome.runs[-1].traces, verbose)
    if measured:
        say()
        _show_effect(measured)
    shared.show_footer(outcome)


@click.command()
@click.argument("without")
@click.argument("with_skill", metavar="WITH")
@common_options
def effect(without: str, with_skill: str, as_json: bool) -> None:
    """Compare two runs of `eval tasks`, each given by id or folder, and say whether the skill helped.

    Nothing is run. The exit status is 1 unless the lift is certified: the runs must be real and alike
    in all but the skill, and meet `effect` in evals/gates.yaml.
    """
    with open_library(".") as tree:
        measured = measure_effect(
            find_run(tree.root, without), find_run(tree.root, with_skill), load_thresholds(tree)["effect"]
        )
    if as_json:
        say_json({"ok": not measured.reasons, **measured.as_json()})
    else:
        _show_effect(measured)
    finish(not measured.reasons)


def _run_json(run: Run) -> Record:
    cases = [
        {
            "id": case,
            "completion": results.completion(traces).as_json(),
            "trials": [
                {key: t[key] for key in ("id", "outcome", "blocked", "criteria", "control")} for t in traces
            ],
        }
        for case, traces in run.by_case.items()
    ]
    rates = {name: rate.as_json() for name, rate in results.task_rates(run.traces).items()}
    return {
        "run": run.id,
        "revision": run.plan["revision"] or None,
        **rates,
        **results.spending(run.traces),
        "cases": cases,
    }


def _show_tasks(runs: list[Run], verbose: bool) -> None:
    cases = list(runs[-1].by_case)
    shown = cases if verbose else cases[: 6 * FEW]
    rows: list[tuple[object, ...]] = [
        (case, *(results.completion(run.by_case[case]) for run in runs), _held(runs[-1], case))
        for case in shown
    ]
    if len(shown) < len(cases):
        rows.append((f"... and {len(cases) - len(shown):,} more", *("" for _ in runs), ""))
    rates = [results.task_rates(run.traces) for run in runs]
    labels = (
        "all: completed",
        "all: criteria met",
        "all: model-judged ones",
        "all: blocked",
        "all: skill loaded",
    )
    rows += [(label, *(arm[name] for arm in rates), "") for label, name in zip(labels, rates[0], strict=True)]
    say_table(("task", *(run.plan["arm"] for run in runs), ""), rows)


def _held(run: Run, case: str) -> str:
    traces = run.by_case[case]
    held = results.controls(traces) + ["unverified"] * any(map(results.is_unverified, traces))
    return ", ".join(dict.fromkeys(held))


def _show_effect(measured: Effect) -> None:
    def figure(value: float | None, form: str) -> str:
        return "n/a" if value is None else format(value, form)

    lifts = {"completion": measured.completion, "rubric": measured.rubric}
    rows = [
        (name, figure(lift.before, ".1%"), figure(lift.after, ".1%"), str(lift))
        for name, lift in lifts.items()
    ]
    rows.append(
        (
            "blocked",
            str(measured.blocked[0]),
            str(measured.blocked[1]),
            f"{measured.blocked_change * 100:+.1f} points",
        )
    )
    rows += measured.spending_rows()
    paired = count(sum(pair.scored for pair in measured.pairs), "paired task")
    say_table((paired, measured.baseline.plan["arm"], measured.treated.plan["arm"], "change"), rows)
    for pair in (pair for pair in measured.pairs if pair.worse):
        say(f"Worse: {pair.case}: {pair.why_worse}", "yellow")
    for reason in measured.reasons:
        say(f"Not certified: {reason.message}.", "red")
    if not measured.reasons and (worse := sum(pair.worse for pair in measured.pairs)):
        say(
            f"The average lift is certified, but {count(worse, 'task')} got worse. "
            "That blocks a release, unless `release.maximumWorseTasks` allows it.",
            "yellow",
        )
    elif not measured.reasons:
        sure = any(lift.interval and lift.interval[0] > 0 for lift in lifts.values())
        say(
            "Certified." if sure else "Certified, though no interval lies above zero: more tasks would tell.",
            "green",
        )
