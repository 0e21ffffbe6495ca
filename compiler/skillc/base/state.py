"""The `.skillc/` folder: this clone's cache, lock, journal, runs and backups."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import locket  # type: ignore[import-untyped]

from skillc.base.errors import UsageError
from skillc.base.paths import STATE

_holders: set[tuple[str, int]] = set()  # so that a source edit can build while it holds the lock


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


def write_atomically(path: str, *pieces: bytes) -> None:
    """Replace a record, so that a reader sees the old one or the new. It keeps its mode."""
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(temporary, "xb") as stream:
            with suppress(FileNotFoundError):
                os.chmod(temporary, os.stat(path).st_mode)
            stream.writelines(pieces)
        os.replace(temporary, path)
    finally:
        if os.path.exists(temporary):
            os.unlink(temporary)


@contextmanager
def locked(root: str, *, tidy: bool = False) -> Iterator[None]:
    """Wait until no other skillc is writing here. The system frees the lock if we are killed.

    With `tidy`, a `.skillc/` that is left with nothing to keep is removed.
    """
    holder = (root, threading.get_ident())
    with ExitStack() as stack:
        while holder not in _holders:
            # The holder before us may have removed the folder, and the file that we were waiting on.
            try:
                with open(path := f"{state_folder(root)}/lock", "ab") as stream:
                    opened = os.fstat(stream.fileno())
                stack.enter_context(locket.lock_file(path))
                if os.path.samestat(opened, os.stat(path)):
                    _holders.add(holder)
                    stack.callback(_holders.remove, holder)
                    break
            except FileNotFoundError:
                if not os.path.isdir(root):
                    raise
            stack.close()
        if tidy:
            stack.callback(_remove_if_idle, os.path.join(root, STATE))
        yield


def _remove_if_idle(state: str) -> None:
    with suppress(OSError):
        for name in os.listdir(state):
            with suppress(OSError):
                os.rmdir(f"{state}/{name}")
        if sorted(os.listdir(state)) == [".gitignore", "lock"]:
            os.unlink(f"{state}/.gitignore")
            os.unlink(f"{state}/lock")
            os.rmdir(state)
