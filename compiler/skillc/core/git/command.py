"""Runs the `git` program, which alone reads every kind of repository."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from skillc.base.errors import UsageError

if TYPE_CHECKING:
    from subprocess import Popen

Run = Callable[..., bytes]  # `git`, with its folder given
PLAIN = ("-c", f"core.hooksPath={os.devnull}", "--literal-pathspecs")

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
    process = start_git(folder, *arguments, env=env)
    output, complaint = process.communicate(stdin)
    if process.returncode not in ok:
        raise GitError(f"git: {complaint.decode(errors='replace').strip()}")
    return output


def start_git(folder: str, *arguments: str, env: Mapping[str, str] | None = None) -> Popen[bytes]:
    from subprocess import PIPE, Popen

    environment = {name: value for name, value in os.environ.items() if name not in _INHERITED}
    # A replacement ref could show a check other content than a commit has.
    environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", **(env or {})}
    command = ["git", "-C", folder, "-c", "core.fsmonitor=false", *arguments]
    try:
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=PIPE, env=environment)
    except FileNotFoundError:
        raise UsageError("this needs the git program, which is not on PATH") from None


@contextmanager
def scratch_index(run: Run, tree: str | None) -> Iterator[tuple[Run, str]]:
    """Git on an index of its own, so that what the user has staged is left alone; and a temporary folder."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="skillc-") as scratch:

        def on_index(*arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> bytes:
            env = {"GIT_INDEX_FILE": os.path.join(scratch, "index"), **(env or {})}
            return run(*PLAIN, "-c", "core.splitIndex=false", *arguments, stdin=stdin, env=env)

        on_index("read-tree", tree or "--empty")
        yield on_index, scratch


def fields(output: bytes) -> list[str]:
    """The items of `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def as_stdin(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))
