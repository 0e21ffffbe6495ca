"""The `.skillc/` folder: this clone's cache, lock, journal, runs and backups."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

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
    """Replace one of skillc's own records, so that a reader sees the old one or the new."""
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "xb") as stream:
            stream.write(content)
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


@contextmanager
def locked(root: str) -> Iterator[None]:
    """Wait until no other skillc is writing here. The system frees the lock if we are killed."""
    with open(f"{state_folder(root)}/lock", "ab") as stream:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(stream.fileno(), msvcrt.LK_LOCK, 1)
        else:
            import fcntl

            fcntl.flock(stream, fcntl.LOCK_EX)
        yield
