"""Questions for setting a library up: where hooks go, and what Git would ignore."""

import os
import tempfile

from skillc.git.checkout import Checkout
from skillc.git.command import as_stdin, fields, git


def hooks_folder(checkout: Checkout) -> str:
    answer = os.fsdecode(git(checkout.top, "rev-parse", "--git-path", "hooks")).rstrip("\n")
    return os.path.realpath(os.path.join(checkout.top, answer))


def would_ignore(checkout: Checkout | None, folder: str, paths: list[str]) -> list[str]:
    """Which of these paths Git would not add, now or after `git init`. They need not exist."""
    query = ("check-ignore", "-z", "--stdin", "--no-index")
    # 128: a path lies beyond a symlink, which the build reports in its own words.
    if checkout:
        return fields(git(folder, *query, stdin=as_stdin(paths), ok=(0, 1, 128)))
    with tempfile.TemporaryDirectory() as scratch:
        git(scratch, "init", "--quiet", "--bare", "--template=")
        options = (f"--git-dir={scratch}", "--work-tree=.")
        return fields(git(folder, *options, *query, stdin=as_stdin(paths), ok=(0, 1, 128)))
