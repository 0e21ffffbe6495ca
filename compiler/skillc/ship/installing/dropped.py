"""Finds what is still installed here after a pull has taken it out of the lock file."""

from collections.abc import Iterator
from contextlib import suppress

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import basename
from skillc.core.git.command import git
from skillc.core.source.model import Record
from skillc.core.trees.tree import File
from skillc.ship import rules
from skillc.ship.installing.destination import Destination, Lock
from skillc.ship.installing.steps import Step

_MOST_REVISIONS = 30


def dropped(destination: Destination, lock: Lock) -> Iterator[Step | Diagnostic]:
    """A step that removes each copy which is just as an earlier lock file pinned it. Others are reported.

    The history is what tells such a copy from a bundle that someone put here by hand.
    """
    if not (left := set(destination.unlisted(lock))):
        return
    known = set(lock)
    for earlier in _earlier_locks(destination):
        for name in earlier.keys() - known:
            if entry := _as_installed(destination, name, earlier[name], lock):
                known.add(name)
                left -= {*destination.places(name, entry)}
                yield Step(name, entry, None)
        if not left:
            return
    for place in left:
        message = f"hosts load {basename(place)}, but it is not in the lock file"
        yield rules.NOT_LOCKED.at(place, message)


def _as_installed(destination: Destination, name: str, entry: Record, lock: Lock) -> Record | None:
    """The entry with only the copies that are here; None if one is edited, committed or another's."""
    tree = destination.tree
    folders = [folder for folder in entry["folders"] if tree.kind(f"{destination.real(folder)}/{name}")]
    entry = entry | {"folders": folders}
    paths = entry["files"] if entry.get("plugin") else destination.places(name, entry)
    taken = {path for other in lock.values() if other.get("plugin") for path in other["files"]}
    is_ours = paths and taken.isdisjoint(paths) and not any(map(tree.git.is_tracked, paths))
    return entry if is_ours and not destination.differing(name, entry) else None


def _earlier_locks(destination: Destination) -> Iterator[Lock]:
    """Newest first."""
    if not destination.tree.checkout:
        return
    root, path = destination.root, destination.lock_path
    query = ("log", "--full-history", "--diff-filter=AM", "--format=%H", f"-{_MOST_REVISIONS}")
    for commit in git(root, *query, "--", path, ok=(0, 128)).decode().split():
        content = git(root, "cat-file", "blob", f"{commit}:./{path}", ok=(0, 128))
        with suppress(Refusal):  # it was committed with a conflict, say
            yield destination.parse_lock(File.of(content, path))["skills"]
