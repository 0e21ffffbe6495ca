"""What can go wrong between a valid library and its outputs."""

from skillc.base.diagnostics import rule

EMPTY_SELECTOR = rule(
    "E_EMPTY_SELECTOR",
    "An entry of a target's `include`, `exclude` or `pinned` names nothing.",
    "Use a skill's name, a glob, `category:<id>` or `pack:<id>`.",
)
OUTPUT_CLASH = rule(
    "E_OUTPUT_CLASH", "Two things would be generated at one path.", "Rename or move one of the sources."
)
REGION = rule(
    "E_REGION",
    "A README's skill table markers do not pair up.",
    "Put `<!-- skillc:skills -->` and `<!-- /skillc:skills -->` on their own lines, in that order.",
)
LEFT_OUT = rule(
    "W_LEFT_OUT",
    "A link or pack needs a skill that a target or plugin leaves out.",
    "Include that skill too, or drop the reference to it.",
)
REPLACED_FILE = rule(
    "W_REPLACED_FILE",
    "A source file has the path of a generated index, which is used instead.",
    "Delete the file, or give it another name.",
)
VERSIONS_DIFFER = rule(
    "W_VERSIONS_DIFFER",
    "A plugin's manifests, marketplace entries and `versionFiles` state different versions.",
    "Write the highest everywhere. `skillc build` does, unless this is a known issue.",
)
MARKETPLACE_MEMBERS = rule(
    "W_MARKETPLACE_MEMBERS",
    "A marketplace lists a plugin that is not there, or does not list one that is.",
    "Add or remove the entry. `skillc build` does, unless this is a known issue.",
)
