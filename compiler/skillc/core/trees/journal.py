"""What this clone knows about its outputs, beyond the committed manifest. All of it is in `.skillc/`."""

import json
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from skillc.base.errors import TreeChanged
from skillc.base.paths import STATE, TEMP_PREFIX, ancestors, basename, is_canonical, join
from skillc.base.state import state_folder, write_atomically
from skillc.core.trees.tree import FOLDER
from skillc.core.trees.work import WorkTree

JOURNAL = "journal"


class Journal:
    """Written before the first output and dropped after the last, so a killed run's files stay ours."""

    def __init__(self, root: str, name: str = JOURNAL) -> None:
        """Each job that writes in a folder has its own, so that none takes another's files for stale."""
        self.root, self.name = root, name
        self.folder = f"{root}/{STATE}/{name}"

    def _entries(self) -> list[tuple[list[str], bytes]]:
        entries = []
        for name in self.names():
            with suppress(OSError, ValueError, TypeError), open(f"{self.folder}/{name}", "rb") as stream:
                entries.append(([path + "" for path in json.loads(stream.readline())], stream.read()))
        return entries

    def names(self) -> list[str]:
        return (
            os.listdir(self.folder) if os.path.isdir(self.folder) and not os.path.islink(self.folder) else []
        )

    def manifests(self) -> list[bytes]:
        """What each unfinished run meant to write."""
        return [manifest for _, manifest in self._entries()]

    def open(self, paths: list[str], manifest: bytes) -> None:
        """`paths` are the temporary files and those about to be removed."""
        path = f"{state_folder(self.root, self.name)}/{os.urandom(8).hex()}"
        write_atomically(path, json.dumps(paths).encode(), b"\n", manifest)

    def sweep(self) -> None:
        """Remove the temporary files that unfinished runs left, and the folders that they emptied."""
        for path in (path for paths, _ in self._entries() for path in paths if is_canonical(path)):
            absolute = f"{self.root}/{path}"
            if os.path.realpath(absolute) != os.path.normpath(absolute):
                continue
            if basename(path).startswith(TEMP_PREFIX) and os.path.lexists(absolute):
                import shutil

                (shutil.rmtree if os.path.isdir(absolute) else os.unlink)(absolute)
            for folder in ancestors(path):
                with suppress(OSError):
                    os.rmdir(f"{self.root}/{folder}")

    def close(self, names: list[str] | None = None) -> None:
        for name in self.names() if names is None else names:
            os.unlink(f"{self.folder}/{name}")


def sweep_unrecorded(tree: WorkTree, outputs: Iterable[str]) -> None:
    """Remove what a killed build left beside these outputs, where its journal has been deleted since."""
    left: list[str] = []
    for folder in {""}.union(*map(ancestors, outputs)):
        if not isinstance(names := tree.stat_cache.seen.get(folder), dict):
            names = os.listdir(f"{tree.root}/{folder}") if tree.kind(folder) == FOLDER else ()
        left += (
            join(folder, n) for n in names if n.startswith(TEMP_PREFIX) and n.rpartition(".")[2].isdigit()
        )
    if left:
        (journal := Journal(tree.root)).open(left, b"")
        journal.sweep()
        raise TreeChanged(left[0])


def known_roots(tree: WorkTree) -> list[str]:
    """The output folders that this clone has built into."""
    return [root for root in _read(tree, "roots.json") or () if isinstance(root, str)]


def remember_roots(tree: WorkTree, roots: Iterable[str]) -> None:
    known = known_roots(tree)
    if not set(roots) <= set(known):
        _write(tree, "roots.json", sorted({*known, *roots}))


def last_manifest(tree: WorkTree) -> bytes:
    """What this clone last built. `git restore` and `stash` take back the manifest, and not new files.

    It is the manifest, a NUL, and a manifest of the digests that the first leaves out.
    """
    with suppress(OSError), open(tree.last_manifest_file, "rb") as stream:
        return stream.read()
    return b""


def remember_manifest(tree: WorkTree, manifest: bytes) -> None:
    """Note a finished build, and close its journal."""
    journal = Journal(tree.root)
    try:
        write_atomically(tree.last_manifest_file, manifest)
        journal.close()
    except OSError:  # an agent's sandbox may keep Git's folder read-only, and then the journal must serve
        earlier = journal.names()
        journal.open([], manifest)
        journal.close(earlier)


def originals(tree: WorkTree) -> dict[str, str]:
    """Imported files that sit in output folders: path to digest, or to "" for a symlink."""
    found = _read(tree, "originals.json")
    return found if isinstance(found, dict) else {}


def record_originals(tree: WorkTree, digests: Mapping[str, str]) -> None:
    """Hand files over to the next build, which saves a copy of any that it replaces or removes."""
    _write(tree, "originals.json", originals(tree) | dict(digests))


def forget_originals(tree: WorkTree) -> None:
    if tree.stat_cache.watch(path := f"{tree.root}/{STATE}/originals.json"):
        os.unlink(path)
        tree.stat_cache.forget([path])
        tree.stat_cache.watch(path)


def _read(tree: WorkTree, name: str) -> Any:
    with suppress(OSError, ValueError):
        if tree.stat_cache.watch(path := f"{tree.root}/{STATE}/{name}"):
            with open(path, "rb") as stream:
                found = json.load(stream)
            return found if isinstance(found, list | dict) else None
    return None


def _write(tree: WorkTree, name: str, value: Any) -> None:
    path = f"{state_folder(tree.root)}/{name}"
    write_atomically(path, json.dumps(value).encode())
    tree.stat_cache.forget([path])
