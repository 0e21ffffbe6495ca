"""Finds the library that a command is run in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from skillc.base.errors import UsageError
from skillc.base.paths import CONFIG, SOURCE
from skillc.trees.work import WorkTree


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
    raise UsageError(
        f"there is no {SOURCE}/ or {CONFIG} here or above; "
        "run `skillc init` to start a library, or `skillc import .` to adopt the skills that are here"
    )


@contextmanager
def open_library(start: str, *, save: bool = True, look: bool = True) -> Iterator[WorkTree]:
    """The working tree, with its cache; what was learnt is kept for the next command unless `save` is off."""
    tree = WorkTree(require_root(start), writable=save, look=look)
    yield tree
    tree.save()
