"""What a host would silently drop, cut or ignore."""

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
COMPONENT = rule(
    "E_COMPONENT",
    "A command, subagent, hook or MCP server is written so that hosts drop it.",
    "Correct it; docs/plugins.md says what each needs.",
)
COMPONENT_FRONTMATTER = rule(
    "W_COMPONENT_FRONTMATTER",
    "A command's or subagent's frontmatter is not valid YAML, so some hosts drop it.",
    "Run `skillc lint --fix`, which repairs it.",
)
HOOK_EVENT = rule(
    "W_HOOK_EVENT", "A hook is for an event that no host has, so it never runs.", "Correct the name."
)
HOOK_MATCHER = rule(
    "E_HOOK_MATCHER",
    "A hook's matcher is not a valid regular expression, or names a tool in the wrong case.",
    "Write it as `Bash`, `Edit|Write` or `mcp__.*`.",
)
PLUGIN_PATH = rule(
    "E_PLUGIN_PATH",
    "A manifest, hook or server names a file that the plugin lacks, or runs one that is not executable.",
    "Add the file, or correct the path.",
)
RESERVED = rule("E_RESERVED", "A host refuses this name for a marketplace or plugin.", "Choose another name.")
SHIPS_OWN_SETTINGS = rule(
    "W_SHIPS_OWN_SETTINGS",
    "A plugin at a repository's top gives its users that repository's own `.mcp.json` or `GEMINI.md`.",
    "If it is for users, name it in the manifest. If not, move it, as to `.claude/` or `.gemini/` settings.",
)
UNLISTED_SKILL = rule(
    "W_UNLISTED_SKILL",
    "A skill lies beside those that plugins list, and none lists it, so nobody gets it.",
    "Give its plugin a manifest, add it to a plugin's `skills`, or mark it `metadata: {internal: true}`.",
)
BROKEN_PLUGIN = rule(
    "W_BROKEN_PLUGIN",
    "A plugin has an error that stops a host from loading part of it. `check` fails.",
    "Run `skillc lint` for the error, and correct it.",
)
HOST_BLOCK = rule(
    "E_HOST_BLOCK",
    "A component's `hosts` block names no host, is not a mapping, or has a value that cannot be used.",
    "Write it as `hosts: {opencode: {model: provider/id}, pi: false}`.",
)
COMPONENT_LEFT_OUT = rule(
    "W_COMPONENT_LEFT_OUT",
    "A host lacks a kind of component, or cannot enforce a limit, so the component or skill is left out.",
    "Run `skillc hosts` for each reason. To accept this, add `hosts: {HOST: false}` to the component.",
)
LIMIT_NOT_KEPT = rule(
    "W_LIMIT_NOT_KEPT",
    "An installed skill has a limit, such as `disallowed-tools`, that only Claude Code keeps.",
    "Use it in Claude Code alone, or deny those tools in the other host's own settings.",
)
PLUGIN_FILE_LEFT_OUT = rule(
    "W_PLUGIN_FILE_LEFT_OUT",
    "A plugin's file is private, or a symlink that cannot be followed, so no host's folder has it.",
    "If users need it, put a public copy in the plugin under another name. If not, have Git ignore it.",
)
NAMED_FILE_LOST = rule(
    "W_NAMED_FILE_LOST",
    "A command or subagent names a file of its plugin that a host's folder renames or leaves out.",
    "Put the text that it needs in a file outside commands/ and agents/, and name that file.",
)
LOADS_AS_IS = rule(
    "W_LOADS_AS_IS",
    "A host loads a plugin correctly from its source, so skillc generates only its manifest.",
    "Nothing is wrong: install it from its own folder. For a copy, run `skillc package --host HOST`.",
    note=True,
)
ENCRYPTED_COMPONENT = rule(
    "E_ENCRYPTED_COMPONENT",
    "Git stores a plugin's file through a filter such as git-crypt, and a host's target would copy it.",
    "Move the file out of the plugin, or use `skillc package --host` in place of the target.",
)
PLUGIN_FIELD = rule(
    "W_PLUGIN_FIELD",
    "A plugin's version is not a version number, or its marketplace entry and manifest differ in name.",
    "Correct the field.",
)
