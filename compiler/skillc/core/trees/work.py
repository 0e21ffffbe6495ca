"""The working tree, seen as Git would store it."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from skillc.base import limits
from skillc.base.errors import Refusal, TreeChanged
from skillc.base.parallel import fill_tables, in_background
from skillc.base.paths import STATE, ancestors, basename, join, parent
from skillc.core.git.checkout import EXECUTABLE, UNMERGED, Checkout
from skillc.core.git.checkout import LINK as LINK_MODE
from skillc.core.git.conversions import Attributes, is_filtered
from skillc.core.queries.commits import Commits
from skillc.core.queries.reads import KIND, LISTING, is_recording, note, note_all, unrecorded
from skillc.core.trees import rules
from skillc.core.trees.git_view import GitView
from skillc.core.trees.stat_cache import GIT_INDEX, GIT_MARKERS, READ_FLAGS, StatCache, stamp
from skillc.core.trees.tree import FILE, FOLDER, LINK, POINTER, Exclusion, File, Reader, Tree, digest_of

_GIT_ENVIRONMENT = ("GIT_CONFIG", "GIT_INDEX", "HOME", "XDG_CONFIG_HOME")


class WorkTree(Tree):
    """A folder on disk. With `writable`, `save` keeps what was seen for the next command."""

    def __init__(self, root: str, *, writable: bool = False, look: bool = True) -> None:
        """Without `look`, call `refresh` first: a build does, once it has the lock."""
        self.root = os.path.realpath(root)
        self.stat_cache = StatCache(self.root, writable=writable)
        self.memo, self.results = self.stat_cache.memo, self.stat_cache.results
        self.commits = Commits(self.root)
        self.git = GitView(self, "")
        if look:
            self.refresh()

    def refresh(self, only: Collection[str] | None = None) -> None:
        """Notice what has changed on disk since the last look. A watcher can say where to look."""
        self.stat_cache.refresh(only)
        self.is_cold = not self.stat_cache.stamps
        overrides = sorted(i for i in os.environ.items() if i[0].startswith(_GIT_ENVIRONMENT))
        self.git = GitView(self, digest_of(ascii(overrides).encode()))
        if self.stat_cache.answers.get("environment", ("",))[0] != self.git.overrides:
            self.stat_cache.answers["environment"] = (self.git.overrides, [], None)
            self.results.all_changed("Git's environment")

    def save(self) -> None:
        self.stat_cache.save()
        if self.stat_cache.writable:
            self.commits.save()

    def tables(self) -> list[dict[Any, Any]]:
        cache = self.stat_cache
        return [self.memo.stored, cache.stamps, cache.seen, cache.probes, cache.outside, cache.answers]

    def entries(self, folder: str) -> Mapping[str, str]:
        note(folder + LISTING)
        if folder not in self.stat_cache.stamps and self.kind(folder) != FOLDER:
            return {}
        if not isinstance(listing := self.stat_cache.listing(folder), dict):
            return {}
        if self.git.makes_links:
            return listing
        return {
            name: LINK if self._is_link(join(folder, name), kind) else kind for name, kind in listing.items()
        }

    def kind(self, path: str) -> str | None:
        folder, _, name = path.rpartition("/")
        if not path:
            return FOLDER
        note(path + KIND)
        if isinstance(listing := self.stat_cache.seen.get(folder), dict):
            kind: str | None = listing.get(name)
        else:
            kind = self.stat_cache.probe(path)[0] if self.kind(folder) == FOLDER else None
        return LINK if kind == FILE and self._is_link(path, kind) else kind

    def _is_link(self, path: str, kind: str) -> bool:
        """With `core.symlinks` off, as is usual on Windows, a link is a file that holds its target."""
        if kind != FILE or basename(path) in GIT_MARKERS or self.git.makes_links:
            return False
        return self.git.mode(path) == LINK_MODE

    def readlink(self, path: str) -> str:
        note(path + KIND)
        kind, target = self.stat_cache.probe(path)
        target = (os.fsdecode(self.read(path)) if kind == FILE else target).replace(os.sep, "/")
        if not os.path.isabs(target):
            return target
        # Only the way to the root is resolved here, so that `resolve` reads each link inside it.
        steps = (*reversed(ancestors(target)), target)
        if way := next((step for step in steps if os.path.realpath(step) == self.root), None):
            target = self.root + target[len(way) :]
        else:
            target = os.path.realpath(target)
        return os.path.relpath(target, os.path.dirname(f"{self.root}/{path}")).replace(os.sep, "/")

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        note_all(paths := list(paths))
        known = self.stat_cache.files
        if new := [path for path in paths if path not in known]:
            known.update(self._as_stored(new, readers or {}))
        # The index decides a mode where the disk has none, and whether CRLF is converted.
        if is_recording() and (not self.tracks_modes or any(self.stat_cache.seen[path][3] for path in paths)):
            note(GIT_INDEX)
        return {path: known[path] for path in paths}

    def _as_stored(self, paths: list[str], readers: Mapping[str, Reader]) -> dict[str, File]:
        seen = self.stat_cache.seen
        self._look_at([path for path in paths if path not in seen], readers)
        files, with_crlf, make = {}, {}, tuple.__new__
        for path in paths:
            digest, size, executable, other = seen[path]
            files[path] = make(File, (digest, size, executable, path, None, ""))
            if other and digest.startswith(POINTER):
                files[path] = File(other[0], other[1], executable, path, None, digest)
            elif other:
                with_crlf[path] = digest
        if not self.checkout:
            return files
        filtered = self._filtered(files)
        for path in self.git.stored_with_lf({p: d for p, d in with_crlf.items() if p not in filtered}):
            digest, _, executable, other = seen[path]
            files[path] = File(other[0], other[1], executable, path, None, digest)
        for path, (content, _) in filtered.items():
            if content is not None:
                files[path] = File.of(content, path, seen[path][2])._replace(on_disk=seen[path][0])
        if not self.tracks_modes:
            for path, file in files.items():
                files[path] = file._replace(executable=self.git.mode(path) == EXECUTABLE)
        return files

    def _filtered(self, paths: Iterable[str]) -> dict[str, tuple[bytes | None, bool]]:
        converted = (path for path, found in self.attributes(paths).items() if is_filtered(found))
        return self.git.round_trip({path: self.stat_cache.seen[path][0] for path in converted})

    def _look_at(self, paths: list[str], readers: Mapping[str, Reader]) -> None:
        stat_cache, memo = self.stat_cache, self.memo

        def look(path: str) -> None:
            its_stamp, seen, content = stat_cache.look_at(path)
            stat_cache.record(path, its_stamp, seen)
            if content is not None and (reader := readers.get(path)):
                memo.remember((reader.__name__, seen[0]), partial(reader, content))

        fill_tables(self.tables, look, paths)

    @contextmanager
    def reading_ahead(self, read: Callable[[], object]) -> Iterator[None]:
        if not self.is_cold:  # a warm cache leaves too little to read
            yield
            return

        def look() -> list[dict[Any, Any]]:
            read()
            return self.tables()

        wait = in_background(look)
        try:
            yield
        finally:
            learnt = wait() or []
        for table, found in zip(self.tables(), learnt, strict=False):
            table.update(found | table)  # where both looked, the later look is ours

    def read(self, path: str) -> bytes:
        return self.content(self.file(path))

    def content(self, file: File) -> bytes:
        content = b"".join(self.chunks(file))
        return content.replace(b"\r\n", b"\n") if file.on_disk and file.content is None else content

    def raw(self, file: File) -> bytes:
        return super().raw(file._replace(content=None) if file.on_disk else file)

    def chunks(self, file: File) -> Iterator[bytes]:
        if file.content is not None:
            yield file.content
            return
        if file.is_pointer:
            raise Refusal(rules.NOT_FETCHED.at(file.source, "this is a Git LFS pointer, and not the file"))
        # A stamp that still holds after the read proves the content, as it does everywhere else.
        known, expected = self.stat_cache.stamps.get(file.source), file.on_disk or file.digest
        descriptor = os.open(f"{self.root}/{file.source}", READ_FLAGS)
        try:
            is_known = (
                known == stamp(os.fstat(descriptor)) and self.stat_cache.seen[file.source][0] == expected
            )
            hasher = None if is_known else hashlib.sha256()
            while chunk := os.read(descriptor, min(file.size + 1, limits.MIB)):
                if hasher:
                    hasher.update(chunk)
                yield chunk
            if f"sha256:{hasher.hexdigest()}" != expected if hasher else known != stamp(os.fstat(descriptor)):
                raise TreeChanged(file.source)
        finally:
            os.close(descriptor)

    @property
    def checkout(self) -> Checkout | None:
        """The Git checkout that this folder is in, if any."""
        return self.git.checkout()

    @property
    def tracks_modes(self) -> bool:  # type: ignore[override]
        return not (checkout := self.checkout) or checkout.tracks_modes

    @property
    def last_manifest_file(self) -> str:
        """Where this clone notes what it last built: in Git's folder, which no `git clean` empties."""
        if not (checkout := self.checkout):
            return f"{self.root}/{STATE}/last-manifest"
        return f"{checkout.git_dir}/skillc-{digest_of(os.fsencode(self.root[len(checkout.top) :]))[-12:]}"

    def unmerged(self, path: str) -> bool:
        return self.git.mode(path) == UNMERGED

    def ignored(self, paths: Iterable[str]) -> dict[str, Exclusion]:
        paths = list(paths)
        note_all(path + KIND for path in paths)  # a rule can be for folders alone
        note(GIT_INDEX)
        return self.git.ignored(paths)

    def look_below(self, folder: str) -> None:
        with unrecorded():
            self.git.look_below(folder)

    def exclusions(self, folder: str) -> dict[str, Exclusion]:
        note_all((folder + LISTING, GIT_INDEX))
        return self.git.exclusions(folder)

    def not_fetched(self, path: str) -> dict[str, Exclusion]:
        if not self.checkout or not self.checkout.sparse or self.kind(path):
            return {}
        return {path: found} if (found := self.exclusions(parent(path)).get(path)) else {}

    def attributes(self, paths: Iterable[str]) -> dict[str, Attributes]:
        return self.git.attributes(paths)

    def encrypted(self, paths: Iterable[str]) -> dict[str, str]:
        found = self.attributes(paths)
        filters = {p: one["filter"] for p, one in found.items() if "filter" in one and self.kind(p) == FILE}
        return {
            path: filters[path] for path, (_, hidden) in self._filtered(self.files(filters)).items() if hidden
        }
