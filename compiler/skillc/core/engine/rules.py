"""What can be wrong with the outputs on disk."""

from skillc.base.diagnostics import rule

HAND_EDIT = rule(
    "E_HAND_EDIT",
    "A generated file was edited by hand, and building would lose the edit.",
    "Keep the edit with `skillc adopt PATH`, or drop it with `skillc build --force`, which saves a copy.",
)
COLLISION = rule(
    "E_COLLISION",
    "A path that skillc would generate holds something that skillc did not write.",
    "Rename your skill, or move the other one away.",
)
NEWER_MANIFEST = rule(
    "E_NEWER_MANIFEST", "The manifest was written by a later version of skillc.", "Upgrade skillc."
)
EXTRA_FILE = rule(
    "W_EXTRA_FILE",
    "A generated skill folder holds a file that has no source. It is left there, and `check` fails on it.",
    "Move it into the skill's source folder, or build with --force, which saves a copy and removes it.",
)
MANIFEST_ENTRY = rule(
    "W_MANIFEST_ENTRY",
    "The manifest lists a path that skillc could not have generated. The path is left alone.",
    "Check who changed the manifest. If the path is an old output, delete it yourself.",
)
IGNORED_OUTPUT = rule(
    "W_IGNORED_OUTPUT",
    "Git ignores generated files, so `skillc check` in CI will report them missing.",
    "Add an exception for these files below that rule, or `git add --force` them.",
)
MODE_NOT_STORED = rule(
    "W_MODE_NOT_STORED",
    "With core.fileMode off, Git will store a generated file with the wrong mode, and CI will report it.",
    "Run `git add --chmod=+x` (or `--chmod=-x`) on the file.",
)
CASE_NOT_STORED = rule(
    "W_CASE_NOT_STORED",
    "A name changed only in letter case. Git on macOS and Windows misses that, so CI would see the old name.",
    "Run `git rm -r --cached` on the old name, then `git add` on the new one.",
)
INTERRUPTED_EDIT = rule(
    "E_INTERRUPTED_EDIT",
    "A command was killed while it changed the sources, and a file that it wrote has been edited since.",
    "Finish or undo the change yourself (`git status` shows it), then delete `.skillc/edit`.",
)
