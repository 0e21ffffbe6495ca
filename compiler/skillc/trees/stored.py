"""A commit or the Git index, read from objects with no checkout."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any

from skillc.base import limits
from skillc.base.errors import UsageError
from skillc.base.parallel import parallel_map
from skillc.base.paths import basename, is_canonical, parent
from skillc.git import objects
from skillc.git.checkout import Checkout
from skillc.git.objects import Entry, Repository
from skillc.trees.memo import Memo
from skillc.trees.tree import FILE, FOLDER, LINK, OTHER, File, Reader, Tree, digest_of
from skillc.trees.work import WorkTree

_KINDS = {objects.FOLDER: FOLDER, objects.LINK: LINK, objects.SUBMODULE: OTHER}


class StoredTree(Tree):
    """Trees that share a memo read and parse each blob once between them."""

    def __init__(self, repository: Repository, tree_id: str | None, memo: Memo | None = None) -> None:
        self.repository = repository
        self.memo = memo or Memo()
        self._objects = {"": repository.entries(tree_id) if tree_id else {}}
        self._listings: dict[str, dict[str, str]] = {}

    @classmethod
    def at(cls, work: WorkTree, revision: str) -> StoredTree:
        """The library in `work`, as a commit has it."""
        checkout = require_checkout(work)
        repository = Repository(checkout.git_dir)
        prefix = work.root[len(checkout.top) + 1 :].replace(os.sep, "/")
        return cls(repository, repository.folder_at(repository.commit(revision), prefix), work.memo)

    @classmethod
    def staged(cls, work: WorkTree) -> StoredTree:
        """The library in `work`, as the next commit would have it."""
        checkout = require_checkout(work)
        tree = cls(Repository(checkout.git_dir), None, work.memo)
        for path, entry in objects.staged_entries(checkout, work.root).items():
            while (folder := parent(path)) not in tree._objects:
                tree._objects[folder] = {basename(path): entry}
                path, entry = folder, Entry(objects.FOLDER, "")
            tree._objects[folder][basename(path)] = entry
        return tree

    def entry(self, path: str) -> Entry | None:
        """A path's Git mode and object id."""
        return self._children(parent(path)).get(basename(path))

    def _children(self, folder: str) -> dict[str, Entry]:
        if folder not in self._objects:
            entry = self.entry(folder)
            is_folder = entry and entry.mode == objects.FOLDER
            self._objects[folder] = self.repository.entries(entry.id) if entry and is_folder else {}
        return self._objects[folder]

    def entries(self, folder: str) -> Mapping[str, str]:
        if folder not in self._listings:
            # A crafted tree can hold names such as `..`, which no checkout would create.
            self._listings[folder] = {
                name: _KINDS.get(entry.mode, FILE) if is_canonical(name) and "/" not in name else OTHER
                for name, entry in sorted(self._children(folder).items())
            }
        return self._listings[folder]

    def _existing(self, path: str) -> Entry:
        entry = self.entry(path)
        if entry is None:
            raise FileNotFoundError(2, "not in this revision", path)
        return entry

    def readlink(self, path: str) -> str:
        return os.fsdecode(self.read(path))

    def read(self, path: str) -> bytes:
        return self.repository.blob(self._existing(path).id)

    def chunks(self, file: File) -> Iterable[bytes]:
        return (self.content(file),)

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        entries = {path: self._existing(path) for path in paths}
        memo, readers = self.memo, readers or {}

        def look(path: str) -> tuple[str, int, Any]:
            if (size := self.repository.size(entries[path].id)) > limits.FILE_BYTES:
                return f"unread:{size}", size, None
            content, reader = self.read(path), readers.get(path)
            digest = digest_of(content)
            if reader and size <= limits.MARKDOWN_BYTES and (reader.__name__, digest) not in memo.stored:
                return digest, size, reader(content)
            return digest, size, None

        unread = list(
            {e.id: path for path, e in entries.items() if ("blob", e.id) not in memo.stored}.values()
        )
        for path, (digest, size, parsed) in zip(unread, parallel_map(look, unread), strict=True):
            memo.put(("blob", entries[path].id), (digest, size))
            if parsed is not None:
                memo.put((readers[path].__name__, digest), parsed)
        files = {}
        for path, entry in entries.items():
            digest, size = memo.get(("blob", entry.id))
            files[path] = File(digest, size, entry.mode == objects.EXECUTABLE, path)
        return files


def require_checkout(work: WorkTree) -> Checkout:
    if work.checkout is None:
        raise UsageError("this needs a Git repository, and the library is not in one; run `git init` first")
    return work.checkout
