"""The library that is being served: as it was last saved, or as it last loaded without errors."""

import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal, SkillcError, TreeChanged, UsageError
from skillc.base.paths import CONFIG, ENTRY, SOURCE, is_within, parent
from skillc.core.engine.workspace import find_root, recover
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree
from skillc.explore.mcp.catalog import Catalog, catalog_of, summary_of
from skillc.explore.mcp.snapshot import NotServed, Snapshot

if TYPE_CHECKING:
    from skillc.explore.mcp.saves import Saves
    from skillc.explore.routing.semantic import Meaning

_MOST_ATTEMPTS = 3  # while files keep changing under a load


class LiveLibrary:
    def __init__(self, folder: str, revision: str | None, on_broken: Callable[[Exception], None]) -> None:
        """It starts with the skills that load. Raises `Refusal` if errors leave none."""
        library_root = find_root(folder)
        if library_root:
            recover(library_root, may_write=False)
        # Nothing is written into a folder that is no skillc library, not even a cache.
        self.work = WorkTree(library_root or folder, writable=bool(library_root))
        self._source: Tree = self.work
        if revision is not None:
            from skillc.core.trees.git_tree import GitTree

            self._source = GitTree.at(self.work, revision)
        self._tree, passed_over = _as_library(self._source)
        self._is_bare = self._tree is not self._source
        self.summary = summary_of(self._tree, "", self._is_bare)
        self.left_out = passed_over | self.summary.left_out
        self.work.save()
        if self.summary.errors and not self.summary.skills:
            raise Refusal(*self.summary.errors)
        self.meaning: Meaning | None = None
        self.problem = ""  # why the latest save is not served
        self._on_broken = on_broken
        self._lock = threading.Lock()
        self._snapshot: Snapshot | None = None
        self._saves: Saves | None = None
        self._changes = self.work.stat_cache.changes
        self._is_stale = True

    @property
    def is_loaded(self) -> bool:
        return self._snapshot is not None

    def load_in_background(self) -> None:
        """A host waits for the handshake, and searches only later."""
        threading.Thread(target=self._update, daemon=True).start()

    def current(self) -> Snapshot:
        self._update()
        if self._snapshot is None:
            raise NotServed(f"The library does not load: {self.problem}")
        return self._snapshot

    def _update(self) -> None:
        with self._lock:
            for _ in range(_MOST_ATTEMPTS):
                self._notice_saves()
                if not self._is_stale:
                    return
                try:
                    self._load()
                    self.problem, self._is_stale = "", False
                except (SkillcError, OSError) as error:
                    self._is_stale = isinstance(error, TreeChanged | FileNotFoundError)
                    if not self._is_stale and _describe(error) != self.problem:
                        self._on_broken(error)
                    self.problem = _describe(error)

    def _notice_saves(self) -> None:
        if self._source is not self.work:
            return
        if self._saves is None:
            if self._is_stale and not self._snapshot and not self.problem:
                return  # first take the state that the handshake described
            from skillc.explore.mcp.saves import Saves

            self._saves = Saves(self.work)
        self._saves.follow()
        self._saves.refresh()
        if self._changes != self.work.stat_cache.changes:
            self._changes, self._is_stale = self.work.stat_cache.changes, True

    def _load(self) -> None:
        is_first = self._saves is None
        tree = self._tree if is_first else _as_library(self._source)[0]
        is_bare = tree is not self._source
        if is_bare and not self._is_bare:  # it would give away what its settings kept back
            raise UsageError(f"{CONFIG} and {SOURCE}/ are gone")
        catalog = catalog_of(tree, "", is_bare)
        if problems := self._newly_broken(catalog, is_bare):
            raise Refusal(*problems)
        root = self.work.root if self._source is self.work else None
        self._snapshot = Snapshot(tree, root, catalog, self.meaning, self._snapshot)
        self.summary, self._is_bare = summary_of(tree, "", is_bare), is_bare
        if is_first:
            self.work.save()

    def _newly_broken(self, catalog: Catalog, is_bare: bool) -> list[Diagnostic]:
        """The errors that make a state worse than the one being served."""
        known = {(one.path, one.code) for one in self.summary.errors}
        new = [one for one in catalog.errors if (one.path, one.code) not in known]
        if not catalog.skills:
            return catalog.errors
        if not is_bare:
            return new
        # Other people's skills come and go in a bare folder. A faulty new one must not hold up the rest.
        served = self._snapshot.skills if self._snapshot else {}
        lost = [parent(one.files[ENTRY].source) for name, one in served.items() if name not in catalog.skills]
        return [one for one in new if any(is_within(one.path, folder) for folder in lost)]


def _as_library(tree: Tree) -> tuple[Tree, dict[str, str]]:
    if tree.kind(CONFIG) or tree.kind(SOURCE):
        return tree, {}
    from skillc.explore.mcp.bare_folder import adopted

    return adopted(tree)


def _describe(error: Exception) -> str:
    if isinstance(error, Refusal) and error.diagnostics:
        first = error.diagnostics[0]
        return f"{first.path}:{first.line}: {first.message}"
    if isinstance(error, OSError) and error.errno:
        return f"{error.filename}: {os.strerror(error.errno)}"
    return str(error)
