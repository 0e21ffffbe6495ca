"""What can stop `distill`."""

from skillc.base.diagnostics import rule

TRAJECTORY = rule(
    "E_TRAJECTORY",
    "A trace cannot be read, or two different ones have one id.",
    "Use a format in docs/distilling.md, such as lines of JSON with `trace_id`, `task_family` and `steps`.",
)
GATE = rule(
    "E_DISTILL_GATE",
    "A distilled candidate has not passed every gate, so it cannot be approved.",
    "Add the evidence that the gate asks for, and run `skillc distill` again.",
)
UNREVIEWED = rule(
    "E_DISTILL_UNREVIEWED",
    "The candidate in knowledge/distill/ is not the one that these traces give.",
    "Run `skillc distill` on the same traces without --approve, read the candidate, then approve it.",
)
NOT_OURS = rule(
    "E_DISTILL_CONFLICT",
    "Distilling would replace a file that it did not write, or one that was edited since.",
    "Choose another name with --family and --name, or use --force, which saves a copy first.",
)
AUDIT = rule(
    "E_DISTILL_AUDIT",
    "The audit log has a line that `distill` did not write.",
    "Restore the file from Git. In a merge conflict, keep the lines of both sides.",
)
