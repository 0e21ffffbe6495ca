"""What `lint` looks for, beyond the build's own checks."""

from skillc.base.diagnostics import rule

# The specification
NO_NAME = rule(
    "W_NO_NAME",
    "The frontmatter has no `name`. The build adds the folder's; without it most hosts drop the skill.",
    "Add `name:` with the folder's name, or run `skillc lint --fix`.",
)
FRAGILE_FRONTMATTER = rule(
    "W_FRAGILE_FRONTMATTER",
    "Some hosts cannot read the frontmatter as it is written. The build repairs its own copy.",
    "Run `skillc lint --fix`, which makes the same repair in the source.",
)
UNKNOWN_KEY = rule(
    "W_UNKNOWN_KEY",
    "A frontmatter key is neither in the specification nor read by a host. A note, unless it looks misspelt.",
    "Correct it if it is misspelt. Uploads refuse such keys, so `package` moves them into `metadata`.",
)
HOST_KEY = rule(
    "W_HOST_KEY",
    "A frontmatter key is one host's extension of the specification. Uploads refuse it. A note by default.",
    "Keep it if you need that host's feature; list it under `lint.extensionKeys` to say so.",
    note=True,
)
COMPATIBILITY = rule(
    "W_COMPATIBILITY",
    "`compatibility` is not text, or is past the specification's 500 characters.",
    "Say in one or two sentences what the skill needs from its environment.",
)
FIELD_TYPE = rule(
    "W_FIELD_TYPE",
    "`metadata`, `license` or `allowed-tools` is not text, as the specification has it. A note by default.",
    "Write each value as text, and `allowed-tools` as one text with spaces between the tools.",
    note=True,
)
LISTING_FIELD = rule(
    "W_LISTING_FIELD",
    "`displayName`, `example` or `metadata.type`, by which a skill hub lists a skill, has a wrong value.",
    "Write `displayName` and `example` as one line each, and `metadata.type` as `read` or `write`.",
)
STRICT_YAML = rule(
    "W_STRICT_YAML",
    "The frontmatter has `[...]`, `{...}` or an alias, which hosts read and `skills-ref` refuses. "
    "A note by default.",
    "Write one item a line, or quote the value if it is text.",
    note=True,
)

# Files
DEAD_PATH = rule(
    "W_DEAD_PATH",
    "SKILL.md names a file of the skill, such as `references/api.md`, that the skill does not have.",
    "Add the file, or correct the path.",
)
ORPHAN = rule(
    "W_ORPHAN",
    "Nothing in the skill mentions this file or its folder, so an agent will not find it.",
    "Link to it from SKILL.md, or remove it.",
)
LINKED_FILE = rule(
    "W_LINKED_FILE",
    "A skill outside a library depends on a symlink. Codex skips a symlinked SKILL.md, "
    "and a copy or archive of the folder may lose what a link leads to.",
    "Replace the symlink with the file, or let `skillc import` and `skillc build` make real copies.",
)
CRLF_SHEBANG = rule(
    "W_CRLF_SHEBANG",
    "A script's `#!` line ends in CRLF, so Linux and macOS look for a program whose name ends in CR.",
    "Save it with LF line ends. To keep them, give its path `text eol=lf` in .gitattributes.",
)
INLINE_COMMAND = rule(
    "W_INLINE_COMMAND",
    "A code span ends in a space and `!`. Claude Code runs what follows, and the skill fails to load.",
    "Take the space or the `!` out of the code span. For a command that is meant, close the span before it.",
)
NOT_SCANNED = rule(
    "W_NOT_SCANNED",
    "A file is past 64 MiB, or a symlink leads out of what was named, so it was not searched.",
    "Check it by other means, or keep it out of the skill.",
)

# Safety
SECRET = rule(
    "E_SECRET",
    "A file holds a credential in a format that a service issues.",
    "Revoke it, since Git keeps history. Read it from the environment instead.",
)
PRIVATE_KEY = rule(
    "E_PRIVATE_KEY", "A file holds a private key.", "Replace the key, since Git keeps history, and remove it."
)
POSSIBLE_SECRET = rule(
    "W_POSSIBLE_SECRET",
    "A password, token or key is given a value that looks random.",
    "If it is real, revoke it. If it is an example, write an obvious one, such as `<your-token>`.",
)
HIDDEN_TEXT = rule(
    "E_HIDDEN_TEXT",
    "Unicode that no editor shows carries text for the model, or reorders what a reviewer sees.",
    "Find out who added it, then remove it; `skillc lint --fix` does.",
)
INVISIBLE = rule(
    "W_INVISIBLE",
    "There is an invisible or control character that no writing system or emoji needs.",
    "Remove it, or write it as an escape; `skillc lint --fix` removes it from Markdown prose.",
)
OVERRIDE = rule(
    "W_OVERRIDE",
    "An instruction tells the agent to set aside its user or its rules, or to hide what it does.",
    "Remove it. If it is an example of an attack, put it in quotation marks.",
)
PIPE_TO_SHELL = rule(
    "W_PIPE_TO_SHELL",
    "A command runs a download without checking it, so whoever controls that address controls the machine.",
    "Install from a package manager, or download a pinned version and check its digest first.",
)

# Wording
KEYWORD_STUFFING = rule(
    "W_KEYWORD_STUFFING",
    "A description repeats a word, is a heap of keywords, or claims every request.",
    "Say what the skill does and when to use it, in a few plain sentences.",
)
POSITIONAL = rule(
    "W_POSITIONAL",
    "Claude Code and OpenCode replace `$1` and its like in a body with the arguments of an explicit call.",
    "Reword it (`USD 1.50`), move the code into a companion file, or add `argument-hint` if it is meant.",
)
PLACEHOLDER = rule(
    "W_PLACEHOLDER", "Text from a scaffold or a draft was never filled in.", "Write that part, or remove it."
)
LOOKALIKE = rule(
    "W_LOOKALIKE",
    "Two skills are described so alike that the lexical router cannot tell them apart.",
    "Say in each description what sets it apart, merge them, or name one in `routing.confusableWith`.",
)

# Permissions
PERMISSION = rule(
    "E_PERMISSION",
    "A contract states a lower permission than one of its side effects, or `allowed-tools`, needs.",
    "Raise the permission if the skill needs it; otherwise remove the side effect or tool.",
)
SIDE_EFFECTS = rule(
    "W_SIDE_EFFECTS",
    "A contract's side effects, permissions and risk disagree.",
    "Make them agree: declare what the skill does, and permit no more than that.",
)

# House policy: each is off until skillc.yaml asks for it.
POLICY_SECTION = rule(
    "E_POLICY_SECTION", "A body lacks a section that `lint.requiredSections` asks for.", "Add the section."
)
POLICY_SIZE = rule(
    "E_POLICY_SIZE",
    "A body or file is past `lint.maxBodyLines`, `lint.maxBodyBytes` or `lint.maxFileBytes`.",
    "Split it, and move detail into files that are read on demand.",
)
POLICY_SUFFIX = rule(
    "E_POLICY_SUFFIX",
    "A file's suffix is not one that `lint.suffixes` allows in its folder.",
    "Move or convert the file.",
)
POLICY_KEY = rule(
    "E_POLICY_KEY",
    "A frontmatter key is outside the specification and `lint.extensionKeys`.",
    "Remove it, or move it under `metadata:`.",
)
POLICY_CONTRACT = rule(
    "E_POLICY_CONTRACT",
    "A skill lacks the contract, or a field of it, that `lint.requireContract` asks for.",
    "Add it to skill.contract.yaml, beside SKILL.md.",
)

# Lint's own settings
LINT_SETTING = rule(
    "E_LINT_SETTING",
    "A lint setting names a rule that does not exist, or would hide an error that stops the build.",
    "Correct or remove it; `skillc explain` lists the codes.",
)
UNUSED_SUPPRESSION = rule(
    "W_UNUSED_SUPPRESSION",
    "A `skillc-ignore` comment hides nothing.",
    "Remove the comment, or correct its code or place.",
)

# Plugins
