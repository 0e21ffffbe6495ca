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
    "skillc cannot tell where in the sources an edit to a generated file belongs.",
    "Make the edit in the source, then run `skillc build --force`, which saves a copy first.",
)
CANNOT_RENAME = rule(
    "E_CANNOT_RENAME",
    "A skill cannot be renamed, because something that skillc cannot update depends on its name or folder.",
    "Deal with that first, then rename the skill.",
)
CANNOT_BUMP = rule(
    "E_CANNOT_BUMP",
    "A version cannot be raised, because it is not a semantic version.",
    "Write it as three numbers, such as 1.2.0, or give `skillc bump` the names of the other skills.",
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
    "Prose or code still has a skill's old name. It might mean something else there, so it was not changed.",
    "Change it if it means the skill.",
)
LEFT_BEHIND = rule(
    "W_LEFT_BEHIND",
    "An imported skill's original is in a folder that the build does not write, so it will go stale.",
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
