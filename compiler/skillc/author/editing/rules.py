"""What can stop a change to the sources, or needs saying after one."""

from skillc.base.diagnostics import rule

SOURCE_EXISTS = rule(
    "E_SOURCE_EXISTS",
    "A command would create a source that is already there. skillc never overwrites one.",
    "Choose another name, or move the existing one away.",
)
NOTHING_FOUND = rule(
    "E_NOTHING_FOUND",
    "The source of an import holds no skill.",
    "Name a folder, Git URL or archive that has folders with a SKILL.md in each.",
)
CANNOT_ADOPT = rule(
    "E_CANNOT_ADOPT",
    "An edit to a generated file has no single place in the sources.",
    "Make the edit in the source, then run `skillc build --force`, which saves a copy first.",
)
CANNOT_RENAME = rule(
    "E_CANNOT_RENAME",
    "A skill's name is tied to something that a rename cannot carry along.",
    "Deal with that first, then rename the skill.",
)
CANNOT_BUMP = rule(
    "E_CANNOT_BUMP",
    "A skill's version is not one that can be raised.",
    "Write it as 1.2.0, or name the other skills.",
)
NOT_IMPORTED = rule(
    "W_NOT_IMPORTED",
    "An import passed over a dangling symlink, or a file that is ignored, special or outside its source.",
    "If a skill needs it, copy it into skill-src/.",
)
IGNORED_SOURCE = rule(
    "W_IGNORED_SOURCE",
    "A .gitignore excludes a file that was just added to the sources, so it is not built.",
    "Add an exception to .gitignore, or delete the file if it is private.",
)
OLD_NAME = rule(
    "W_OLD_NAME",
    "Prose or code still has a skill's old name. It could be an ordinary word there, so it was left.",
    "Change it if it means the skill.",
)
LEFT_BEHIND = rule(
    "W_LEFT_BEHIND",
    "An imported skill's original is in a place that cannot be an output, so no build will update it.",
    "Delete the original.",
)
LICENSE = rule(
    "W_LICENSE",
    "An imported skill has no licence, or a proprietary or unclear one, so you may not be free to copy it.",
    "Read its terms, or ask its author, before you commit or share it.",
)
LEFT_DEAD = rule(
    "W_LEFT_DEAD",
    "An imported skill uses a file that did not come with it, so that path no longer works.",
    "Copy the file into the skill or skill-src/_shared/, and correct the path.",
)
