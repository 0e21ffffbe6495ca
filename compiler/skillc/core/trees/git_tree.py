"""A commit or the Git index, read from objects with no checkout. Files are as a checkout would have them."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from typing import Any

from skillc.base import limits
from skillc.base.errors import Refusal, UsageError
from skillc.base.parallel import parallel_map
from skillc.base.paths import ancestors, basename, is_canonical, join, parent
from skillc.core.git import checkout as modes
from skillc.core.git.checkout import Checkout
from skillc.core.git.conversions import Attributes, Converted, is_filtered, lfs_pointer, with_crlf
from skillc.core.git.objects import INDEX, Entry, Repository
from skillc.core.trees import rules
from skillc.core.trees.memo import Memo
from skillc.core.trees.tree import (
    FILE,
    FOLDER,
    LINK,
    NOT_FETCHED,
    OTHER,
    Exclusion,
    File,
    Reader,
    Tree,
    digest_of,
)
from skillc.core.trees.work import WorkTree

_KINDS = {modes.FOLDER: FOLDER, modes.LINK: LINK, modes.SUBMODULE: FOLDER}


class _Revision:
    """One repository's tree, by path from its top."""

    def __init__(self, repository: Repository, tree_id: str | None) -> None:
        self.repository, self.tree_id = repository, tree_id or ""
        self.folders = {"": repository.entries(tree_id) if tree_id and tree_id != INDEX else {}}
        for path, entry in repository.staged().items() if tree_id == INDEX else ():
            while (folder := parent(path)) not in self.folders:
                self.folders[folder] = {basename(path): entry}
                path, entry = folder, Entry(modes.FOLDER, "")
            self.folders[folder][basename(path)] = entry
        self._seen: set[str] = set()
        self._attributes: dict[str, Attributes] | None = None

    def entry(self, path: str) -> Entry | None:
        return self.children(parent(path)).get(basename(path))

    def children(self, folder: str) -> dict[str, Entry]:
        if folder not in self.folders:
            entry = self.entry(folder)
            self.folders[folder] = (
                self.repository.entries(entry.id) if entry and entry.mode == modes.FOLDER else {}
            )
        return self.folders[folder]

    def attributes(self, path: str) -> Attributes:
        """Git is asked once, when a rule that could convert something is first met."""
        for folder in () if self._attributes or parent(path) in self._seen else (*ancestors(path), ""):
            if folder not in self._seen:
                self._seen.add(folder)
                entry = self.children(folder).get(".gitattributes")
                if (entry and entry.mode not in _KINDS) or self._attributes is None:
                    text = self.repository.blob(entry.id) if entry and entry.mode not in _KINDS else b""
                    self._attributes = self._attributes or self.repository.attributes(self.tree_id, text)
        return (self._attributes or {}).get(path, {})

    @cached_property
    def filtered(self) -> dict[str, Converted]:
        paths = [path for path, found in (self._attributes or {}).items() if is_filtered(found)]
        files = [path for path in paths if (entry := self.entry(path)) and entry.mode not in _KINDS]
        return self.repository.checked_out(self.tree_id, files)


class GitTree(Tree):
    """Trees that share a memo read and parse each blob once between them."""

    def __init__(
        self, repository: Repository, tree_id: str | None, prefix: str = "", memo: Memo | None = None
    ) -> None:
        """The folder `prefix` of a commit, a tree or `INDEX`; empty for None."""
        self.repository, self.memo = repository, memo or Memo()
        self._places: dict[str, tuple[_Revision, str]] = {"": (_Revision(repository, tree_id), prefix)}
        self._listings: dict[str, dict[str, str]] = {}
        self._missing: set[str] = set()

    @classmethod
    def at(cls, work: WorkTree, revision: str, repository: Repository | None = None) -> GitTree:
        """The library in `work`, as a commit or `INDEX` has it."""
        checkout = require_checkout(work)
        repository = repository or Repository.of(checkout)
        prefix = work.root[len(checkout.top) + 1 :].replace(os.sep, "/")
        return cls(
            repository, revision if revision == INDEX else repository.commit(revision), prefix, work.memo
        )

    @classmethod
    def staged(cls, work: WorkTree) -> GitTree:
        """The library in `work`, as the next commit would have it."""
        return cls.at(work, INDEX)

    def _folder(self, folder: str) -> tuple[_Revision, str]:
        """Which repository has what is in a folder, and where."""
        if folder not in self._places:
            revision, path = self._places[folder] = self._place(folder)
            if (entry := revision.entry(path)) and entry.mode == modes.SUBMODULE:
                inner = revision.repository.submodule(path, entry.id, revision.entry(".gitmodules"))
                if inner:
                    self._places[folder] = _Revision(inner, entry.id), ""
                else:
                    self._missing.add(folder)
        return self._places[folder]

    def _place(self, path: str) -> tuple[_Revision, str]:
        folder, _, name = path.rpartition("/")
        revision, inside = self._folder(folder)
        return revision, join(inside, name)

    def entry(self, path: str) -> Entry | None:
        """A path's Git mode and object id."""
        revision, inside = self._place(path)
        return revision.entry(inside)

    def entries(self, folder: str) -> Mapping[str, str]:
        if folder not in self._listings:
            revision, inside = self._folder(folder)
            # A crafted tree can hold names such as `..`, which no checkout would create.
            self._listings[folder] = {
                name: _KINDS.get(entry.mode, FILE) if is_canonical(name) and "/" not in name else OTHER
                for name, entry in sorted(revision.children(inside).items())
            }
        return self._listings[folder]

    def exclusions(self, folder: str) -> dict[str, Exclusion]:
        self._folder(folder)
        fix = (
            "Run `git submodule update --init --recursive` in a clone of its repository, and use that clone."
        )
        return {folder: Exclusion(NOT_FETCHED, fix)} if folder in self._missing else {}

    def _existing(self, path: str) -> Entry:
        entry = self.entry(path)
        if entry is None:
            raise FileNotFoundError(2, "not in this revision", path)
        return entry

    def readlink(self, path: str) -> str:
        return os.fsdecode(self._place(path)[0].repository.blob(self._existing(path).id))

    def read(self, path: str) -> bytes:
        revision, inside = self._place(path)
        if is_filtered(revision.attributes(inside)):
            return revision.filtered[inside][0]
        content = revision.repository.blob(self._existing(path).id)
        if pointer := lfs_pointer(content):
            content = revision.repository.lfs_content(content, inside)
            if digest_of(content) != pointer[0]:
                message = "Git has only an LFS pointer to this file, and git-lfs could not fetch it"
                raise Refusal(rules.NOT_FETCHED.at(path, message))
        return content

    def chunks(self, file: File) -> Iterable[bytes]:
        return (self.content(self.checked_out(file) if file.on_disk else file),)

    def attributes(self, paths: Iterable[str]) -> dict[str, Attributes]:
        return {path: found for path in paths if (found := _Revision.attributes(*self._place(path)))}

    def encrypted(self, paths: Iterable[str]) -> dict[str, str]:
        filters = {
            path: found["filter"] for path, found in self.attributes(paths).items() if "filter" in found
        }
        return {p: name for p, name in filters.items() for at, i in [self._place(p)] if at.filtered[i][1]}

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        entries = {path: self._existing(path) for path in paths}
        memo, readers = self.memo, readers or {}

        def look(path: str) -> tuple[str, int, Any]:
            content, reader = self._place(path)[0].repository.small_blob(entries[path].id), readers.get(path)
            if isinstance(content, int):
                return f"unread:{content}", content, None
            if pointer := lfs_pointer(content):  # it states the digest, so nothing need be fetched
                return *pointer, None
            digest, size = digest_of(content), len(content)
            if reader and size <= limits.MARKDOWN_BYTES and (reader.__name__, digest) not in memo.stored:
                return digest, size, reader(content)
            return digest, size, None

        unread = list({e.id: p for p, e in entries.items() if ("blob", e.id) not in memo.stored}.values())
        if len(unread) > 1:
            own = (path for path in unread if self._place(path)[0].repository is self.repository)
            self.repository.prefetch(entries[path].id for path in own)
        for path, (digest, size, parsed) in zip(unread, parallel_map(look, unread), strict=True):
            memo.put(("blob", entries[path].id), (digest, size))
            if parsed is not None:
                memo.put((readers[path].__name__, digest), parsed)
        files = {}
        for path, entry in entries.items():
            digest, size = memo.get(("blob", entry.id))
            files[path] = File(digest, size, entry.mode == modes.EXECUTABLE, path)
        for path, found in self.attributes(entries).items():
            if is_filtered(found):
                files[path] = File.of(self.read(path), path, files[path].executable)._replace(content=None)
            elif found.get("eol") == "crlf":
                key = ("crlf", entries[path].id, found.get("text"))
                if (digest := memo.remember(key, partial(self._crlf_digest, path, found))) != files[
                    path
                ].digest:
                    files[path] = files[path]._replace(on_disk=digest)
        return files

    def _crlf_digest(self, path: str, attributes: Attributes) -> str:
        return digest_of(with_crlf(self.read(path), attributes))


def require_checkout(work: WorkTree) -> Checkout:
    if work.checkout is None:
        raise UsageError("this needs a Git repository, and the library is not in one; run `git init` first")
    return work.checkout
