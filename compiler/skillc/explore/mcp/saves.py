"""Brings a working tree up to date just before an answer, at next to no cost if nothing was saved.

`watchfiles` hands events over from a thread, so the answer to a request could overtake the save before it.
Linux queues an inotify event before the write returns, and that queue is read here. Elsewhere, every file's
`stat` is checked for each answer.
"""

import os
import sys
import time

from skillc.base.paths import STATE, parent
from skillc.core.trees.journal import known_roots
from skillc.core.trees.work import WorkTree

if sys.platform == "linux":
    from inotify_simple import INotify, flags, masks  # type: ignore[import-untyped]

_TRUSTED_S = 10  # a network or container mount may send no events, so they are relied on only this long


class Saves:
    def __init__(self, tree: WorkTree) -> None:
        self._tree = tree
        self._folders: dict[int, str] = {}  # absolute, by watch
        self._shape: object = None
        self._looked = 0.0
        try:
            self._queue = INotify() if sys.platform == "linux" else None
        except OSError:  # the user's limit is reached
            self._queue = None

    def refresh(self) -> None:
        saved = self._saved()
        if saved is None or time.monotonic() > self._looked + _TRUSTED_S:
            self._tree.refresh()
            self._looked = time.monotonic()
        elif saved:
            self._tree.refresh(saved)

    def follow(self) -> None:
        """Watch the folders that have been read. The next `refresh` catches what was saved before that."""
        cache = self._tree.stat_cache
        if self._queue is None or self._shape == (shape := (len(cache.stamps), cache.changes)):
            return
        self._shape = shape
        changes = masks.ALL_EVENTS & ~(flags.ACCESS | flags.OPEN | flags.CLOSE_NOWRITE)
        for folder in self._read_folders().difference(self._folders.values()):
            try:
                self._folders[self._queue.add_watch(folder, changes | flags.ONLYDIR)] = folder
                self._looked = 0.0
            except FileNotFoundError, NotADirectoryError, PermissionError:
                continue
            except OSError:  # too many watches: give them back to the programs that need them
                self._queue.close()
                self._queue = None
                return

    def _saved(self) -> set[str] | None:
        """The paths that were written since the last call; None if they could be any."""
        if self._queue is None:
            return None
        events, saved = self._queue.read(timeout=0), set()
        for event in events:
            if event.mask & (flags.ISDIR | flags.Q_OVERFLOW | flags.IGNORED) or event.wd not in self._folders:
                # A watch follows its folder's inode, so each one's path is in doubt now.
                self._folders, self._shape = {}, None
                return None
            saved.add(os.path.relpath(f"{self._folders[event.wd]}/{event.name}", self._tree.root))
        return saved

    def _read_folders(self) -> set[str]:
        tree, cache = self._tree, self._tree.stat_cache
        folders = {parent(path) for path in (*cache.stamps, *cache.probes)}
        folders.update(path for path, seen in cache.seen.items() if isinstance(seen, dict))
        outputs = tuple(f"{folder}/" for folder in (*known_roots(tree), STATE))
        sources = (f"{tree.root}/{folder}" for folder in folders if not f"{folder}/".startswith(outputs))
        git = (os.path.dirname(path) for path in cache.outside if f"/{STATE}/" not in path)
        return {folder.rstrip("/") or "/" for folder in (tree.root, *sources, *git)}
