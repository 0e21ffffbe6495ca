"""`eval scripts`."""

import click

from skillc.cli.evaluate import eval_options as shared
from skillc.cli.options import common_options, verbose_option
from skillc.cli.output import FEW, finish, progress, say, say_json, say_table
from skillc.core.engine.compile import valid_library
from skillc.core.engine.workspace import open_library
from skillc.evaluate.evals.trials.cases import script_cases
from skillc.evaluate.evals.trials.plans import WHOLE, BuiltSkills, chosen_skills
from skillc.evaluate.evals.trials.results import blocking, completion
from skillc.evaluate.evals.trials.scripts import run_scripts

_REPORTED = ("id", "case", "outcome", "blocked", "criteria", "control", "seconds")


@click.command()
@shared.skills_argument
@shared.jobs_option
@verbose_option
@common_options
def scripts(skills: tuple[str, ...], jobs: int, verbose: bool, as_json: bool) -> None:
    """Run the cases in each skill's evals/scripts.yaml against an installed copy of the skill.

    This executes skill code, as you and with no sandbox, in a fresh folder and without your environment.
    """
    with open_library(".") as tree:
        library = valid_library(tree)
        cases = script_cases(library, chosen_skills(library, skills))
    shared.require_cases(cases, "script", "a skill's evals/scripts.yaml")
    with shared.resumable():
        outcome = run_scripts(BuiltSkills(library, WHOLE), tree.root, cases, jobs, progress)
    [run] = outcome.runs
    passed, blocked = completion(run.traces), blocking(run.traces)
    ok = passed.total == len(cases)
    if as_json:
        rates = {"passRate": passed.as_json(), "blockedRate": blocked.as_json()}
        listed = [{key: trace[key] for key in _REPORTED} for trace in run.traces]
        say_json({"ok": ok, "run": run.id, "resumed": outcome.resumed, **rates, "cases": listed})
    else:
        if verbose or len(cases) <= 6 * FEW:
            rows = [(trace["case"], trace["outcome"], trace["control"] or "") for trace in run.traces]
            say_table(("case", "outcome", "control that held"), rows)
        shared.show_problems(run.traces, verbose)
        say(f"Passed: {passed}; blocked: {blocked.total:,.0f}.", "green" if ok else "red")
        shared.show_footer(outcome)
    finish(ok)
