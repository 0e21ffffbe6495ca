"""What the commands that run hosts and skill code share."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from skillc.base.errors import UsageError
from skillc.base.text import count, shorten
from skillc.cli.output import FEW, say, say_json
from skillc.evaluate.evals.trials.plans import HarnessBlocked
from skillc.evaluate.harness.protocol import Harness
from skillc.evaluate.harness.runs import RUNS
from skillc.evaluate.harness.schedule import ScheduleResult
from skillc.evaluate.harness.trace import Trace

skills_argument = click.argument("skills", metavar="[SKILL]...", nargs=-1)
jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(1, 64), default=4, show_default=True, help="Trials to run at once."
)


def host_options[F: Callable[..., Any]](function: F) -> F:
    options = (
        click.option(
            "--harness", "harness_name", metavar="NAME", help="By default, the only one in skillc.yaml."
        ),
        click.option("--model", help="The model, as the host names it."),
        click.option(
            "--repeats",
            type=click.IntRange(1, 1000),
            default=3,
            show_default=True,
            help="Trials of each case.",
        ),
        click.option(
            "--timeout", type=click.IntRange(1, 86400), metavar="SECONDS", help="For one trial (300)."
        ),
        jobs_option,
        click.option("--fresh", is_flag=True, help="Start again, instead of resuming an interrupted run."),
    )
    for option in reversed(options):
        function = option(function)
    return function


@contextmanager
def stop_blocked(as_json: bool) -> Iterator[None]:
    """Report a blocked harness, with no score, and exit with 2."""
    try:
        yield
    except HarnessBlocked as error:
        if as_json:
            blocked = {"harness": error.harness, **error.blocked._asdict()}
            say_json({"ok": False, "status": "blocked", "blocked": blocked, "runs": list(error.runs)})
        else:
            say(str(error), "red", err=True)
            if error.runs:
                say(f"Nothing is scored. The same command resumes {RUNS}/{error.runs[-1]}.", err=True)
        raise click.exceptions.Exit(2) from None


@contextmanager
def resumable() -> Iterator[None]:
    """Treat a CI job's SIGTERM as Ctrl-C, so that no host outlives skillc."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt:
        say("Interrupted. Finished trials are kept, and the same command resumes.", "yellow", err=True)
        raise


def completed(outcome: ScheduleResult, harness: Harness) -> ScheduleResult:
    if outcome.blocked:
        raise HarnessBlocked(harness, outcome.blocked, [run.id for run in outcome.runs])
    return outcome


def require_cases(cases: Sequence[object], kind: str, where: str) -> None:
    if not cases:
        raise UsageError(f"there are no {kind} cases to run; put them in {where}")


def outcome_json(outcome: ScheduleResult) -> dict[str, Any]:
    plan = outcome.runs[-1].plan
    kept = {key: plan[key] for key in ("synthetic", "harness", "judge", "repeats", "datasetDigest")}
    return {"status": "complete", "resumed": outcome.resumed, **kept}


def show_problems(traces: Sequence[Trace], verbose: bool) -> None:
    """Why each case failed or was blocked, once for each cause."""
    lines = {}
    for trace in traces:
        if blocked := trace["blocked"]:
            lines[trace["case"], blocked["reason"]] = f"blocked ({blocked['reason']}): {blocked['detail']}"
        for one in (one for one in trace["criteria"] if not one["passed"]):
            judged = " (model-judged)" * (one["judge"] == "model")
            lines[trace["case"], one["text"]] = f"not met{judged}: {one['text']}; {one['evidence']}".rstrip(
                "; "
            )
    shown = list(lines.items())[: None if verbose else 4 * FEW]
    for (case, _), line in shown:
        say(f"  {case}: {line if verbose else shorten(line, 200)}", "yellow")
    if len(lines) > len(shown):
        say(f"  ... and {len(lines) - len(shown):,} more (--verbose lists them)")


def show_footer(outcome: ScheduleResult) -> None:
    if outcome.resumed:
        say(f"Resumed: {count(outcome.resumed, 'trial')} had already finished.")
    if outcome.runs[-1].plan["synthetic"]:
        say("Synthetic: a mock or a script stood in for a model, so this certifies nothing.", "yellow")
    for run in outcome.runs:
        say(f"Traces: {RUNS}/{run.id}")
