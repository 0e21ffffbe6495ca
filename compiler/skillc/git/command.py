"""Runs the `git` program, for questions about a working tree and for remotes."""

import os
from collections.abc import Mapping

from skillc.base.errors import UsageError

# A hook inherits these. They describe the repository that ran the hook, relative to its own folder.
_INHERITED = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_INDEX_FILE")


class GitError(UsageError):
    """Git refused; the message is Git's own."""


def git(
    folder: str,
    *arguments: str,
    stdin: bytes = b"",
    ok: tuple[int, ...] = (0,),
    env: Mapping[str, str] | None = None,
) -> bytes:
    import subprocess

    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    environment |= {"GIT_OPTIONAL_LOCKS": "0", **(env or {})}
    command = ["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment, check=False)
    except FileNotFoundError:
        raise UsageError("this needs the git program, which is not on PATH") from None
    if done.returncode not in ok:
        raise GitError(f"git: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def fields(output: bytes) -> list[str]:
    """The items of `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def as_stdin(paths: list[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))
