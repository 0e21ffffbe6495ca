"""What can be wrong with the catalog."""

from skillc.base.diagnostics import rule

SOURCE = rule(
    "E_CATALOG_SOURCE",
    "A catalog source could not be read. Its last snapshot is kept.",
    "Correct it in knowledge/catalog/sources.yaml, or run `skillc catalog collect` again later.",
)
SNAPSHOT = rule(
    "E_CATALOG_SNAPSHOT",
    "A snapshot file is not as `catalog collect` wrote it.",
    "Restore it from Git, or run `skillc catalog collect`. Reviews go in knowledge/catalog/trust.yaml.",
)
MAP = rule(
    "E_CATALOG_MAP",
    "The decomposition map is bound to another snapshot, or uses an entry that may not be copied.",
    "Review the map against the present entries.",
)
LICENSE = rule(
    "E_CATALOG_LICENSE",
    "A catalog entry's licence is unknown or conflicting, so only its metadata may be kept.",
    "Read its terms and state `license` in a review in knowledge/catalog/trust.yaml, or ask its author.",
)
ENTRY = rule(
    "E_CATALOG_ENTRY",
    "A catalog entry cannot be imported: it is rejected, is not a skill, or is not what was collected.",
    "Choose another entry; `skillc catalog search` finds them.",
)
SKIPPED = rule(
    "W_CATALOG_SKIPPED",
    "An upstream skill or server record is malformed or in a submodule, so the catalog leaves it out.",
    "Nothing in this library is wrong. Tell the author, or list the submodule's repository as a source.",
)
STALE = rule(
    "W_CATALOG_STALE",
    "A snapshot or a review no longer matches what it describes.",
    "Run `skillc catalog collect`.",
)
