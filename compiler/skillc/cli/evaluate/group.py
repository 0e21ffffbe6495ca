"""`eval`: the group alone. Each kind of evaluation is imported when it runs."""

import click

from skillc.cli.main import LazyGroup
from skillc.cli.options import directory_option

_KINDS = {
    "With skillc's own router": {
        "routing": ("evaluate.eval_routing:routing", "Measure which skills the datasets' requests reach."),
    },
    "By running hosts and skill code": {
        "triggers": ("evaluate.eval_hosts:triggers", "Measure which skills a real host loads."),
        "tasks": ("evaluate.eval_hosts:tasks", "Run and grade tasks, with and without a skill."),
        "effect": ("evaluate.eval_hosts:effect", "Compare two task runs, and give the lift."),
        "scripts": ("evaluate.eval_hosts:scripts", "Run a skill's script cases from an installed copy."),
    },
}


@click.group("eval", cls=LazyGroup, sections=_KINDS)
@directory_option
def evaluate() -> None:
    """Measure routing, triggers, tasks, effect or scripts.

    `triggers`, `tasks` and `scripts` execute code from the skills. `routing` and `effect` do not.
    """
