"""What can be wrong with a single file."""

from skillc.base.diagnostics import rule

ENCODING = rule("E_ENCODING", "A file that skillc must read is not UTF-8.", "Save the file as UTF-8.")
LIMIT = rule(
    "E_LIMIT",
    "Input is past a limit on size, nesting or YAML aliases.",
    "Split the input, or move it out of the library.",
)
YAML = rule(
    "E_YAML",
    "YAML or JSON does not parse, and skillc cannot be sure what was meant.",
    "Correct the syntax. Indent with spaces, and quote text that holds `: ` or ` #`.",
)
DUPLICATE_KEY = rule(
    "E_DUPLICATE_KEY",
    "A key is given twice. Some hosts take the last value; the others drop the skill.",
    "Keep one of the two.",
)
SCHEMA = rule(
    "E_SCHEMA",
    "A field is unknown, missing or of the wrong kind.",
    "Correct the field; docs/reference/formats.md lists them all.",
)
NO_FRONTMATTER = rule(
    "E_NO_FRONTMATTER",
    "SKILL.md does not start with a frontmatter block, so no host loads it.",
    "Start the file with `---`, `name: ...`, `description: ...` and `---`, each on its own line.",
)
COMMENT_CUTS_TEXT = rule(
    "E_COMMENT_CUTS_TEXT",
    "In unquoted YAML, ` #` starts a comment, so hosts would lose the rest of the text.",
    "Quote the whole value or, if it is a comment, move it to its own line.",
)
NO_DESCRIPTION = rule(
    "E_NO_DESCRIPTION",
    "A skill has no description, so hosts drop it or hide it from the model.",
    "Add `description:`, saying what the skill does and when to use it.",
)
