"""What can be wrong with a harness or with a recorded run."""

from skillc.base.diagnostics import rule

TRACE = rule(
    "E_RUN_RECORD",
    "A file under .skillc/runs/ is not a record that this skillc wrote.",
    "Run the evaluation again; records are not meant to be edited.",
)
HARNESS = rule(
    "E_HARNESS",
    "An entry of `harnesses` in skillc.yaml cannot be run as it stands.",
    "Name its `adapter`, or give it a `command`.",
)
