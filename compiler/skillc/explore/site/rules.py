"""What the site shows differently from its source."""

from skillc.base.diagnostics import rule

NOT_DRAWN = rule(
    "W_DIAGRAM_NOT_DRAWN",
    "A skill's `diagram.mmd` is not a flowchart that skillc can read, so the site shows its text.",
    "Correct the diagram.",
)
REDACTED = rule(
    "W_SITE_REDACTED",
    "A skill holds a likely secret, which the site leaves out.",
    "Remove it from the source and revoke it; `skillc lint` finds each one.",
)
KEPT_BACK = rule(
    "W_SITE_KEPT_BACK",
    "A symlink in a skill leads into a skill that is internal or excluded, so the site leaves the file out.",
    "Move the file into the published skill if it may be shown, or else remove the symlink.",
)
