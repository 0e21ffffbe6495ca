"""What can be wrong with a release."""

from skillc.base.diagnostics import rule

ATTESTATION = rule(
    "E_ATTESTATION",
    "An attestation is missing, inside the library, a symlink, malformed, of another version or mismatched.",
    "Have whoever vouches for the release write one outside the library, for the gate's `evidenceRoot`.",
)
