"""What can be wrong with a library's sources."""

from skillc.base.diagnostics import rule

NO_SOURCE = rule(
    "E_NO_SOURCE",
    "The library has no `skill-src/` folder, or Git ignores that folder or skillc.yaml.",
    "Run `skillc init`, or list the folders that hold skills under `sources` in skillc.yaml.",
)
ENTRY = rule(
    "E_ENTRY",
    "A SKILL.md is misnamed, missing or outside a skill folder, or a skill has two.",
    "Give each skill its own folder, with one SKILL.md spelt exactly so.",
)
NAME = rule(
    "E_NAME",
    "A skill's name is not legal, so some hosts would not load it.",
    "Use up to 64 lowercase letters, digits and single hyphens.",
)
DUPLICATE_ID = rule(
    "E_DUPLICATE_ID", "Two skills, categories, packs or patterns have one name.", "Rename or remove one."
)
UNKNOWN_ID = rule(
    "E_UNKNOWN_ID",
    "A source mentions a skill, category, pack or pattern that does not exist.",
    "Correct or remove it.",
)
CONTRADICTION = rule("E_CONTRADICTION", "Two settings or fields disagree.", "Correct one of them.")
CYCLE = rule(
    "E_CYCLE",
    "Categories contain each other, a pack's members each come first, or patterns supersede each other.",
    "Remove one link of the cycle.",
)
CASE_COLLISION = rule(
    "E_CASE_COLLISION",
    "Two paths differ only in case or Unicode form, so they are one file on macOS and Windows.",
    "Rename one of them.",
)
WINDOWS_NAME = rule(
    "W_WINDOWS_NAME",
    "Windows cannot have a file or folder of this name, so Git cannot check the library out there.",
    "Rename it.",
)
PATH = rule(
    "E_PATH",
    "A file cannot be copied: it is a device or pipe, or its name is not portable.",
    "Rename or remove it, or list it in .gitignore.",
)
SYMLINK = rule(
    "E_SYMLINK",
    "A source symlink dangles, loops, leaves the sources, or leads to a file that is private or ignored.",
    "Replace the symlink with a copy of what it should lead to, remove it, or list it in .gitignore.",
)
MISSING_FILE = rule(
    "E_MISSING_FILE",
    "A contract, pack or setting names a file that is not in the library.",
    "Add it, or correct the path.",
)
MERGE_CONFLICT = rule(
    "E_MERGE_CONFLICT", "A source still has a merge conflict.", "Resolve the conflict, then build again."
)
TEMPLATE = rule(
    "E_TEMPLATE", "A template does not render.", "Correct the template; docs/sharing.md lists its variables."
)
OUTPUT_PATH = rule(
    "E_OUTPUT_PATH",
    "An output folder leads into the sources, into another output or out of the library.",
    "Remove the symlink, or give the target another `path` in skillc.yaml.",
)
NAME_MISMATCH = rule(
    "W_NAME_MISMATCH",
    "A skill's `name` differs from its folder's. The output folder follows the `name`.",
    "Make the folder and `name` the same.",
)
LONG_DESCRIPTION = rule(
    "W_LONG_DESCRIPTION",
    "A description is past the specification's 1,024 characters; uploads refuse it and Codex cuts it.",
    "Shorten it, and move the detail into the body.",
)
NESTED_SKILL = rule(
    "W_NESTED_SKILL",
    "A skill sits inside another. It is built as a skill of its own, and links to it are rewritten.",
    "Move it out or, if it is only a sample, rename its SKILL.md.",
)
NOT_BUILT = rule(
    "W_NOT_BUILT",
    "Something that looks like a source is not built.",
    "Move it into a skill folder that has a SKILL.md, or out of skill-src/.",
)
BROKEN_LINK = rule(
    "W_BROKEN_LINK",
    "A Markdown link leads to no file in the built skill.",
    "Add the file, or correct the link.",
)
LINK_OUTSIDE = rule(
    "W_LINK_OUTSIDE",
    "A link or a named path leads outside every skill or its plugin, so it is dead once that is installed.",
    "Link to it by URL. If only this skill needs it, move it into the skill.",
)
UNKNOWN_DATASET = rule(
    "W_UNKNOWN_DATASET",
    "A contract or pack names a dataset that does not exist.",
    "Add it to evals/datasets/.",
)
CREDENTIAL_FILE = rule(
    "W_CREDENTIAL_FILE",
    "A file that holds passwords or keys is among the sources. It reaches no output, bundle or page.",
    "List it in .gitignore. If it is only a sample, take the secret out, and put `.example` in its name.",
    note=True,
)
SHIPPED_CREDENTIAL = rule(
    "W_SHIPPED_CREDENTIAL",
    "A file that holds passwords or keys is in a folder that ships as it is, so every user gets it.",
    "List it in .gitignore. If it is committed, `git rm --cached` it and replace its secrets.",
)
PERSONAL_IGNORE = rule(
    "W_PERSONAL_IGNORE",
    "A rule of this clone or this user, in `.git/info/exclude` or a global file, hides a source.",
    "Nothing is needed if it is private. To build it, `git add --force` it.",
    note=True,
)
UNFILTERED_OUTPUT = rule(
    "E_UNFILTERED_OUTPUT",
    "Git stores a source through a filter, as git-crypt does, and would store an output of it without.",
    "In .gitattributes, give the output the same `filter` as its source.",
)
MANIFEST = rule(
    "E_MANIFEST",
    "A plugin's manifest, marketplace, hooks or servers cannot be read, so no host loads them.",
    "Correct the JSON.",
)
NEEDS_REPAIR = rule(
    "W_NEEDS_REPAIR",
    "A skill ships from its source, and some hosts cannot read its frontmatter as written. `check` fails.",
    "Run `skillc lint --fix`.",
)
FOREIGN_SKILL = rule(
    "W_FOREIGN_SKILL",
    "A skill that skillc did not build ships with the plugin, and hosts cannot load it. `check` fails.",
    "Correct it, or move it into the sources with `skillc import`.",
)
KNOWN_ISSUE = rule(
    "W_KNOWN_ISSUE",
    "A problem that `init` found, and listed under `knownIssues` in skillc.yaml. A new one fails `check`.",
    "Repair it, and remove its entry from `knownIssues`.",
)
NOT_PUBLISHED = rule(
    "W_NOT_PUBLISHED",
    "A skill was left out because its repository does not publish it: a fixture, a copy or an internal one.",
    "Nothing is needed. To have it all the same, ask for it by its name or, for a copy, its folder.",
    note=True,
)
