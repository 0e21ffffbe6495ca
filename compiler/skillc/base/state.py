"""The `.skillc/` folder: this clone's cache, lock, journal, runs and backups."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from skillc.base.errors import UsageError
from skillc.base.paths import STATE


def state_folder(root: str, name: str = "") -> str:
    """Create `.skillc/<name>` and return its absolute path."""
    state = os.path.join(root, STATE)
    folder = os.path.join(state, name) if name else state
    for path in (state, folder, f"{state}/.gitignore", f"{state}/lock"):
        if os.path.islink(path):
            raise UsageError(f"{os.path.relpath(path, root)} is a symlink; remove it and run again")
    os.makedirs(folder, exist_ok=True)
    marker = f"{state}/.gitignore"
    if not os.path.exists(marker) or not os.path.getsize(marker):
        with open(marker, "wb") as stream:
            stream.write(b"*\n")
    return folder


def write_atomically(path: str, content: bytes) -> None:
    """Replace a record, so that a reader sees the old one or the new. It keeps its mode."""
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(temporary, os.stat(path).st_mode)
            stream.write(content)
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


@contextmanager
def locked(root: str, *, tidy: bool = False) -> Iterator[None]:
    """Wait until no other skillc is writing here. The system frees the lock if we are killed.

    With `tidy`, a `.skillc/` that is left with nothing to keep is removed.
    """
    while True:
        # The holder before us may have removed the folder, and the file that we were waiting on.
        with ExitStack() as stack:
            try:
                stream = stack.enter_context(open(f"{state_folder(root)}/lock", "ab"))
                _wait_for(stream.fileno())
                if not os.path.samestat(os.fstat(stream.fileno()), os.stat(stream.name)):
                    continue
            except FileNotFoundError:
                if os.path.isdir(root):
                    continue
                raise
            if tidy:
                stack.callback(_remove_if_idle, os.path.join(root, STATE))
            yield
            return


def _wait_for(descriptor: int) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(descriptor, msvcrt.LK_LOCK, 1)
    else:
        import fcntl

        fcntl.flock(descriptor, fcntl.LOCK_EX)


def _remove_if_idle(state: str) -> None:
    with suppress(OSError):
        for name in os.listdir(state):
            with suppress(OSError):
                os.rmdir(f"{state}/{name}")
        if sorted(os.listdir(state)) == [".gitignore", "lock"]:
            os.unlink(f"{state}/.gitignore")
            os.unlink(f"{state}/lock")
            os.rmdir(state)
