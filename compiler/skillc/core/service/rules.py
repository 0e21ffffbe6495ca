"""What can be wrong with a service tree."""

from skillc.base.diagnostics import rule

SERVICE = rule(
    "E_SERVICE",
    "A service tree has a command that could not be run, or whose meaning is not clear.",
    "Correct the manifest; docs/services.md describes it.",
)
UNRESOLVED_TABLE = rule(
    "E_UNRESOLVED_TABLE",
    "A service command names a table whose dataset code is not known.",
    "Give the resource a `datasetCode`, or list the table under `service.tables` in skillc.yaml.",
)
UNCONFIRMED = rule(
    "E_UNCONFIRMED",
    "A high-risk service command was not confirmed, so it was not run.",
    "See the call with --dry-run, then run it again with --yes.",
)
