"""Records what a query reads. Trees call `note`; nobody lists a query's inputs by hand.

A read is named by text: a file's path for its content, or a path with one of the suffixes below.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

KIND, LISTING, BELOW = "?", "/", "/**"  # what is at a path; a folder's entries; anything in a folder
QUERY = "\0"  # starts the name of a query's result, and no path
OUTLINE = "\0outline"  # ends it, where only the result's outline was used

current: ContextVar[list[str] | None] = ContextVar("reads", default=None)


def note(read: str) -> None:
    if (reads := current.get()) is not None:
        reads.append(read)


def note_all(some: Iterable[str]) -> None:
    if (reads := current.get()) is not None:
        reads += some


def is_recording() -> bool:
    return current.get() is not None


@contextmanager
def recording() -> Iterator[list[str]]:
    """Collect the block's reads, which do not count for any query around it."""
    reads: list[str] = []
    token = current.set(reads)
    try:
        yield reads
    finally:
        current.reset(token)


@contextmanager
def unrecorded() -> Iterator[None]:
    token = current.set(None)
    try:
        yield
    finally:
        current.reset(token)
