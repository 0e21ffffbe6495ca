"""Stores content that is in no file yet."""

from skillc.core.git.command import git
from skillc.core.git.objects import Entry

_FILE, _EXECUTABLE = 0o100644, 0o100755


def store(folder: str, path: str, content: bytes, executable: bool) -> Entry:
    """As `git add` would store it at this path from the folder: filtered, and with Git's line ends."""
    blob = git(folder, "hash-object", "-w", "--stdin", f"--path={path}", stdin=content)
    return Entry(_EXECUTABLE if executable else _FILE, blob.decode().strip())
