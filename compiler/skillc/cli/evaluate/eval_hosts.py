"""The evaluations that run hosts or skill code."""

from skillc.cli.evaluate.eval_scripts import scripts
from skillc.cli.evaluate.eval_tasks import effect, tasks
from skillc.cli.evaluate.eval_triggers import triggers

__all__ = ["effect", "scripts", "tasks", "triggers"]
