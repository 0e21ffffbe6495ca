"""What a build, check or clean found and did."""

from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, fails
from skillc.core.trees.tree import File

MISSING, CHANGED, MODE_CHANGED, STALE, EXTRA = "missing", "changed", "mode-changed", "stale", "extra"

# Whose is what stands at a path now?
OURS = "ours"  # skillc wrote it, or nothing is there
SAVE_FIRST = "save-first"  # a merge conflict or an imported original: replaced, after a copy is saved
EDITED = "edited"  # a hand edit, which only --force replaces
FOREIGN = "foreign"  # someone else's skill, which nothing replaces


class Change(NamedTuple):
    path: str
    status: str
    planned: File | None
    found: File | None  # None also for a symlink, folder or extra file
    owner: str = OURS
    reason: str = ""
    fix: str = ""  # for a hand edit of a file that has a source


class Report(NamedTuple):
    diagnostics: list[Diagnostic]
    changes: list[Change]
    skills: int = 0
    files: int = 0
    backup: str = ""  # the folder that copies were saved in
    replayed: bool = False  # nothing has changed since the last build

    def failed(self, strict: bool = False) -> bool:
        return fails(self.diagnostics, strict)
