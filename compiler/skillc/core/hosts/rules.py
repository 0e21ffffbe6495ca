"""What a host would lose, cut or ignore without a word."""

from skillc.base.diagnostics import rule

CAPABILITY = rule(
    "E_CAPABILITY",
    "A declared host lacks a capability that a skill's contract requires.",
    "Mark the capability optional, exclude the skill from that host's target, or drop the host from `hosts`.",
)
UNDECLARED_CAPABILITY = rule(
    "W_CAPABILITY",
    "A host that reads a target lacks a capability that a skill's contract requires; no hosts are declared.",
    "List the hosts that you support under `hosts` in skillc.yaml, or mark the capability optional.",
)
CATALOG_BUDGET = rule(
    "W_CATALOG_BUDGET",
    "A host would cut its list of skills, so that the model never learns of some.",
    "Shorten the descriptions or, for a host's own folder, set `listing: categories`.",
)
SCAN_LIMIT = rule(
    "W_SCAN_LIMIT",
    "A target lists more skills than a host scans folders, so it never loads the last ones.",
    "Set `listing: categories` on the target, or give it a subset with `include`.",
)
COPIES_DIFFER = rule(
    "W_COPIES_DIFFER",
    "A host reads two targets whose copies of a skill differ, and may take either.",
    "Give both targets the same options and text, or leave that host out of `hosts` in skillc.yaml.",
)
BODY_CUT = rule(
    "W_BODY_CUT",
    "With `agentPlugin`, a host cuts a skill that is past its limit.",
    "Move detail into linked files, or turn `agentPlugin` off.",
)
INDEX_UNREACHED = rule(
    "W_INDEX_UNREACHED",
    "A hand-written category skill does not lead to its index, so its skills cannot sit beneath it.",
    "Link to `references/index.md` from it.",
)
