"""A commit or the Git index, read from objects with no checkout. Files are as a checkout would have them."""

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from functools import cached_property, partial

from skillc.base import limits
from skillc.base.errors import Refusal, UsageError
from skillc.base.parallel import fill_tables
from skillc.base.paths import CONFIG, ancestors, basename, is_canonical, is_within, join, parent
from skillc.core.git import checkout as modes
from skillc.core.git.checkout import Checkout
from skillc.core.git.command import GitError, fields
from skillc.core.git.conversions import Attributes, Converted, is_filtered, lfs_pointer, with_crlf
from skillc.core.git.objects import INDEX, Entry, Repository
from skillc.core.queries.memo import Memo
from skillc.core.queries.reads import KIND, LISTING, note
from skillc.core.queries.results import Results
from skillc.core.trees import rules
from skillc.core.trees.stat_cache import READ_FLAGS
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

_MANY_FOLDERS = 50
_NOT_INITIALISED = (
    "Run `git submodule update --init --recursive` in a clone of its repository, and use that clone. "
    "`install` and `import` can instead fetch it themselves, with --yes."
)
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

    @property
    def converts(self) -> bool:
        return bool(self._attributes)

    @cached_property
    def filtered(self) -> dict[str, Converted]:
        paths = [path for path, found in (self._attributes or {}).items() if is_filtered(found)]
        files = [path for path in paths if (entry := self.entry(path)) and entry.mode not in _KINDS]
        return self.repository.checked_out(self.tree_id, files)


class GitTree(Tree):
    """The trees of one `work` read and parse each blob once between them, and share their results."""

    def __init__(
        self, repository: Repository, tree_id: str | None, prefix: str = "", work: WorkTree | None = None
    ) -> None:
        """The folder `prefix` of a commit, a tree or `INDEX`; empty for None."""
        self.repository, self.memo = repository, work.memo if work else Memo()
        self._place_key = (tree_id or "", prefix)
        self._shared = work.commits.known if work and tree_id and tree_id != INDEX else None
        self._places: dict[str, tuple[_Revision, str]] = {"": (_Revision(repository, tree_id), prefix)}
        self._listings: dict[str, dict[str, str]] = {}
        self._missing: dict[str, str] = {}  # submodules that cannot be read, each with its fix
        self._checked_out_in = join(repository.folder, prefix) if work and repository.checkout else None

    @classmethod
    def at(cls, work: WorkTree, revision: str, repository: Repository | None = None) -> GitTree:
        """The library in `work`, as a commit or `INDEX` has it."""
        checkout = require_checkout(work)
        repository = repository or Repository.of(checkout)
        prefix = work.root[len(checkout.top) + 1 :].replace(os.sep, "/")
        return cls(repository, revision if revision == INDEX else repository.commit(revision), prefix, work)

    @classmethod
    def staged(cls, work: WorkTree) -> GitTree:
        """The library in `work`, as the next commit would have it."""
        return cls.at(work, INDEX)

    @cached_property
    def results(self) -> Results:  # type: ignore[override]
        """Those of the commit that was last looked at, but for what differs from it."""
        shared, (tree_id, prefix) = self._shared, self._place_key
        self.attributes([CONFIG])
        if shared is None or self._shared is None:
            return Results()
        results = shared.pop(self._place_key, None)
        near = next((place for place in reversed(shared) if place[1] == prefix), None)
        if not results and near and (reads := self._differences(near[0], tree_id, prefix)) is not None:
            (results := shared[near].fork()).changed(reads)
        shared[self._place_key] = results = results or Results()
        return results

    def _differences(self, other: str, tree_id: str, prefix: str) -> list[str] | None:
        """The reads that two trees answer differently; None if that could be any."""
        try:
            rows = fields(
                self.repository.git(
                    "diff-tree", "-r", "-t", "-z", "--no-renames", "--ignore-submodules=none", other, tree_id
                )
            )
        except GitError:  # the other one has been pruned
            return None
        reads = []
        for facts, path in zip(rows[::2], rows[1::2], strict=True):
            if "160000" in facts[:14] or basename(path) == ".gitattributes":
                return None
            if is_within(path, prefix):
                path = path[len(prefix) :].lstrip("/")
                is_edit = facts[-1] == "M" and facts[1:4] != "120"
                reads += [path] if is_edit else [path, path + KIND, path + LISTING, parent(path) + LISTING]
        return reads

    @property
    def is_cached(self) -> bool:
        """Whether its results are kept for later commands."""
        return self._shared is not None

    def _keep_apart(self) -> None:
        """What submodules and filters give depends on this clone, and not on the commit alone."""
        if self._shared is not None:
            self._shared.pop(self._place_key, None)
            self._shared = None

    def _folder(self, folder: str) -> tuple[_Revision, str]:
        """Which repository has what is in a folder, and where."""
        if folder not in self._places:
            revision, path = self._places[folder] = self._place(folder)
            if (entry := revision.entry(path)) and entry.mode == modes.SUBMODULE:
                self._keep_apart()
                if not (modules := revision.entry(".gitmodules")):  # so no other clone could fetch it
                    self._missing[folder] = rules.BARE_LINK
                elif inner := revision.repository.submodule(path, entry.id, modules):
                    self._places[folder] = _Revision(inner, entry.id), ""
                else:
                    self._missing[folder] = _NOT_INITIALISED
        return self._places[folder]

    def _place(self, path: str) -> tuple[_Revision, str]:
        folder, _, name = path.rpartition("/")
        revision, inside = self._folder(folder)
        return revision, join(inside, name)

    def entry(self, path: str) -> Entry | None:
        """A path's Git mode and object id."""
        revision, inside = self._place(path)
        return revision.entry(inside)

    def kind(self, path: str) -> str | None:
        note(path + KIND)
        return self._listing(parent(path)).get(basename(path)) if path else FOLDER

    def entries(self, folder: str) -> Mapping[str, str]:
        note(folder + LISTING)
        return self._listing(folder)

    def _listing(self, folder: str) -> Mapping[str, str]:
        if folder not in self._listings:
            revision, inside = self._folder(folder)
            # A crafted tree can hold names such as `..`, which no checkout would create.
            self._listings[folder] = {
                name: _KINDS.get(entry.mode, FILE) if is_canonical(name) and "/" not in name else OTHER
                for name, entry in sorted(revision.children(inside).items())
            }
        return self._listings[folder]

    def list_below(self, folder: str) -> None:
        revision, inside = self._folder(folder)
        if len(revision.children(inside)) > _MANY_FOLDERS and revision.tree_id != INDEX:
            revision.repository.list_whole(revision.tree_id)

    def exclusions(self, folder: str) -> dict[str, Exclusion]:
        self._folder(folder)
        return {folder: Exclusion(NOT_FETCHED, self._missing[folder])} if folder in self._missing else {}

    def _existing(self, path: str) -> Entry:
        note(path)
        if (entry := self.entry(path)) is None:
            raise FileNotFoundError(2, "not in this revision", path)
        return entry

    def readlink(self, path: str) -> str:
        return os.fsdecode(self._place(path)[0].repository.blob(self._existing(path).id))

    def read(self, path: str) -> bytes:
        note(path)
        revision, inside = self._place(path)
        if is_filtered(revision.attributes(inside)):
            return revision.filtered[inside][0]
        blob_id = self._existing(path).id
        content = self._from_disk(path, blob_id) or revision.repository.blob(blob_id)
        if pointer := lfs_pointer(content):
            content = revision.repository.lfs_content(content, inside)
            if digest_of(content) != pointer[0]:
                message = "Git has only an LFS pointer to this file, and git-lfs could not fetch it"
                raise Refusal(rules.NOT_FETCHED.at(path, message))
        return content

    def _from_disk(self, path: str, blob_id: str) -> bytes | None:
        """The working tree's file, if it hashes to this blob. Asking Git takes several times as long."""
        if self._checked_out_in is None:
            return None
        try:
            descriptor = os.open(f"{self._checked_out_in}/{path}", READ_FLAGS | getattr(os, "O_NOFOLLOW", 0))
        except OSError:
            return None
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode) or status.st_size > limits.MARKDOWN_BYTES:
                return None
            content = os.read(descriptor, status.st_size)
        finally:
            os.close(descriptor)
        hasher = hashlib.new("sha1" if len(blob_id) == 40 else "sha256", b"blob %d\0" % len(content))
        hasher.update(content)
        return content if hasher.hexdigest() == blob_id else None

    def chunks(self, file: File) -> Iterable[bytes]:
        return (self.content(self.checked_out(file) if file.on_disk else file),)

    def attributes(self, paths: Iterable[str]) -> dict[str, Attributes]:
        converted = {path: found for path in paths if (found := _Revision.attributes(*self._place(path)))}
        if self._places[""][0].converts:
            self._keep_apart()
        return converted

    def encrypted(self, paths: Iterable[str]) -> dict[str, str]:
        filters = {
            path: found["filter"] for path, found in self.attributes(paths).items() if "filter" in found
        }
        return {p: name for p, name in filters.items() for at, i in [self._place(p)] if at.filtered[i][1]}

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        entries = {path: self._existing(path) for path in paths}
        memo, readers = self.memo, readers or {}

        def look(path: str) -> None:
            blob_id = entries[path].id
            content = self._from_disk(path, blob_id) or self._place(path)[0].repository.small_blob(blob_id)
            # A pointer states the digest, so nothing need be fetched.
            found = (f"unread:{content}", content) if isinstance(content, int) else lfs_pointer(content)
            if not found and isinstance(content, bytes):
                found = digest_of(content), len(content)
                if len(content) <= limits.MARKDOWN_BYTES and (reader := readers.get(path)):
                    memo.remember((reader.__name__, found[0]), partial(reader, content))
            memo.put(("blob", blob_id), found)

        unread = list({e.id: p for p, e in entries.items() if ("blob", e.id) not in memo.stored}.values())
        if len(unread) > 1:
            own = (path for path in unread if self._place(path)[0].repository is self.repository)
            self.repository.prefetch(entries[path].id for path in own)
        fill_tables(self.tables, look, unread)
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
