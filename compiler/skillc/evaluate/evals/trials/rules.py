"""What can be wrong with a task or script case."""

from skillc.base.diagnostics import rule

CASE = rule(
    "E_CASE",
    "A task or script case cannot be run or graded as it is written.",
    "Correct the case; docs/evaluation.md has examples.",
)
FIXTURE = rule(
    "E_FIXTURE",
    "A case names an input file that is missing, or that an agent must not see.",
    "Keep input files in the skill's evals/files/ folder, and name them from the skill's folder.",
)
