"""Finds the library that a command is run in."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

from skillc.base.errors import UsageError
from skillc.base.paths import CONFIG, EDIT_STEPS, SOURCE
from skillc.core.trees.work import WorkTree


def find_root(start: str) -> str | None:
    """The nearest folder at or above `start` with skillc.yaml or skill-src/, within one repository."""
    folder = os.path.abspath(start)
    while not (os.path.lexists(f"{folder}/{CONFIG}") or os.path.lexists(f"{folder}/{SOURCE}")):
        if os.path.lexists(f"{folder}/.git") or folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)
    return folder


def require_root(start: str) -> str:
    if root := find_root(start):
        return root
    if folder := library_below(start):
        raise wrong_folder(folder)
    raise UsageError(
        f"there is no {SOURCE}/ or {CONFIG} here or above; "
        "run `skillc init`, which sets up the skills that are here or starts a library"
    )


def library_below(start: str) -> str:
    """From a repository's top, the folder of a library that is a level or two down."""
    from glob import iglob

    patterns = (steps + name for steps in ("*/", "*/*/") for name in (CONFIG, SOURCE))
    for pattern in patterns if os.path.lexists(f"{start}/.git") else ():
        if found := min(iglob(pattern, root_dir=start), default=None):
            return os.path.dirname(found).replace(os.sep, "/")
    return ""


def wrong_folder(folder: str) -> UsageError:
    return UsageError(f"the library is in {folder}; run the command there, or add `-C {shlex.quote(folder)}`")


def recover(root: str, *, may_write: bool = True) -> None:
    """No command reads sources that a killed edit left half changed."""
    if os.path.lexists(f"{root}/{EDIT_STEPS}"):
        from skillc.base.state import locked
        from skillc.core.engine.transaction import roll_back

        with locked(root := os.path.realpath(root)):
            if may_write:
                roll_back(root)
            elif os.path.lexists(f"{root}/{EDIT_STEPS}"):
                raise UsageError(
                    "a command was killed while it changed the sources; `skillc build` undoes it"
                )


@contextmanager
def open_library(start: str, *, save: bool = True, look: bool = True) -> Iterator[WorkTree]:
    """The working tree, with its cache; what was learnt is kept for the next command unless `save` is off."""
    recover(root := require_root(start), may_write=save or not look)
    tree = WorkTree(root, writable=save, look=look)
    yield tree
    tree.save()


def open_sources(start: str, *, dry_run: bool, create: bool = False) -> WorkTree:
    """The library at or above `start`, to be edited; with `create`, a new one there if there is none."""
    root = (find_root(start) or start) if create else require_root(start)
    recover(root, may_write=not dry_run)
    return WorkTree(root)
