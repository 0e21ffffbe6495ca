"""The working tree, seen as Git would store it."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from skillc.base import limits
from skillc.base.errors import TreeChanged
from skillc.base.parallel import in_background, parallel_map
from skillc.base.paths import ancestors, basename, is_junk
from skillc.git import checkout as git
from skillc.git.checkout import Checkout
from skillc.trees.memo import Memo
from skillc.trees.snapshot import READ_FLAGS, Snapshot
from skillc.trees.tree import FOLDER, File, Reader, Tree, digest_of


class WorkTree(Tree):
    """A folder on disk. With `writable`, `save` keeps what was seen for the next command."""

    def __init__(self, root: str, *, writable: bool = False, look: bool = True) -> None:
        """Without `look`, call `refresh` first: a build does, once it has the lock."""
        self.root = os.path.realpath(root)
        self.snapshot = Snapshot(self.root, writable=writable)
        self._index: dict[str, int] | None = None
        self._git_overrides = ""
        if look:
            self.refresh()

    def refresh(self) -> None:
        """Notice what has changed on disk since the last look."""
        self._index = None
        self.snapshot.refresh()
        overrides = sorted(i for i in os.environ.items() if i[0].startswith(("GIT_CONFIG", "GIT_INDEX")))
        self._git_overrides = digest_of(ascii(overrides).encode())
        if self.results.get("git overrides") != self._git_overrides:
            self.results.clear()

    def save(self) -> None:
        self.snapshot.save()

    @property
    def results(self) -> dict[str, Any]:
        """Plain data kept with `keep`, dropped as soon as anything that was looked at changes."""
        return self.snapshot.results

    def keep(self, name: str, result: Any) -> None:
        self.results.update({name: result, "git overrides": self._git_overrides})
        self.snapshot.dirty = True

    @property
    def memo(self) -> Memo:  # type: ignore[override]
        return self.snapshot.memo

    def entries(self, folder: str) -> Mapping[str, str]:
        if folder in self.snapshot.stamps:
            listing = self.snapshot.seen[folder]
            return listing if isinstance(listing, dict) else {}
        return self.snapshot.listing(folder) if self.kind(folder) == FOLDER else {}

    def kind(self, path: str) -> str | None:
        folder, _, name = path.rpartition("/")
        if not path:
            return FOLDER
        if isinstance(listing := self.snapshot.seen.get(folder), dict):
            return listing.get(name)
        return self.snapshot.probe(path)[0] if self.kind(folder) == FOLDER else None

    def readlink(self, path: str) -> str:
        target = self.snapshot.probe(path)[1].replace(os.sep, "/")
        if os.path.isabs(target):
            return os.path.relpath(os.path.realpath(target), os.path.dirname(f"{self.root}/{path}"))
        return target

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        paths, seen = list(paths), self.snapshot.seen
        self._look_at([path for path in paths if path not in seen], readers or {})
        files, with_crlf, make = {}, [], tuple.__new__
        for path in paths:
            digest, size, executable, with_lf = seen[path]
            files[path] = make(File, (digest, size, executable, path, None, ""))
            if with_lf:
                with_crlf.append(path)
        if checkout := self.checkout:
            for path in self._stored_with_lf(checkout, with_crlf):
                digest, _, executable, (lf_digest, lf_size) = seen[path]
                files[path] = File(lf_digest, lf_size, executable, path, None, digest)
            if not checkout.tracks_modes:
                for path, file in files.items():
                    files[path] = file._replace(executable=self.index.get(path) == 0o100755)
        return files

    def _look_at(self, paths: list[str], readers: Mapping[str, Reader]) -> None:
        snapshot, memo = self.snapshot, self.memo

        def look(path: str) -> tuple[int, Any, Any]:
            stamp, seen, content = snapshot.look_at(path)
            reader = readers.get(path)
            if reader and content is not None and (reader.__name__, seen[0]) not in memo.stored:
                return stamp, seen, reader(content)
            return stamp, seen, None

        for path, (stamp, seen, parsed) in zip(paths, parallel_map(look, paths), strict=True):
            snapshot.record(path, stamp, seen)
            if parsed is not None:
                memo.put((readers[path].__name__, seen[0]), parsed)

    @contextmanager
    def reading_ahead(self, read: Callable[[], object]) -> Iterator[None]:
        snapshot = self.snapshot
        if snapshot.stamps:  # a warm cache leaves too little to read
            yield
            return

        def look() -> tuple[dict[str, int], dict[str, Any]]:
            read()
            return snapshot.stamps, snapshot.seen

        wait = in_background(look)
        try:
            yield
        finally:
            stamps, seen = wait() or ({}, {})
        # Where both looked, the later look is ours.
        for table, found in ((snapshot.stamps, stamps), (snapshot.seen, seen)):
            table.update(found | table)

    def read(self, path: str) -> bytes:
        return self.content(self.file(path))

    def content(self, file: File) -> bytes:
        content = b"".join(self.chunks(file))
        return content.replace(b"\r\n", b"\n") if file.on_disk else content

    def chunks(self, file: File) -> Iterator[bytes]:
        if file.content is not None:
            yield file.content
            return
        hasher = hashlib.sha256()
        descriptor = os.open(f"{self.root}/{file.source}", READ_FLAGS)
        try:
            while chunk := os.read(descriptor, min(file.size + 1, limits.MIB)):
                hasher.update(chunk)
                yield chunk
        finally:
            os.close(descriptor)
        if f"sha256:{hasher.hexdigest()}" != (file.on_disk or file.digest):
            raise TreeChanged(file.source)

    @property
    def checkout(self) -> Checkout | None:
        """The Git checkout that this folder is in, if any."""

        def ask() -> tuple[tuple[object, ...], list[str]]:
            markers = []
            for folder in self._upwards():
                markers += [f"{folder}/.git/HEAD"]
                if os.path.isfile(markers[-1]) or os.path.isfile(f"{folder}/.git"):
                    found = git.open_checkout(self.root)
                    return tuple(found), markers[:-1] + found.setting_files
            return (), markers

        found = self.snapshot.recall("checkout", self._git_overrides, ask)
        return Checkout._make(found) if found else None

    @property
    def index(self) -> dict[str, int]:
        """The mode of each tracked file."""
        if self._index is None:
            self._index = {}
            if checkout := self.checkout:
                self.snapshot.watch(checkout.index_file)
                self._index = git.index_modes(checkout, self.root)
        return self._index

    @property
    def tracks_modes(self) -> bool:
        """False where Git takes a file's mode from its index and not from the disk."""
        return not (checkout := self.checkout) or checkout.tracks_modes

    def unmerged(self, path: str) -> bool:
        return self.index.get(path) == 0

    def has_ignore_file(self) -> bool:
        return sum(map(self.snapshot.watch, self._above(".gitignore"))) > 0

    def ignored(self, folder: str) -> frozenset[str]:
        matched = git.excluded_by_gitignore(self.checkout, self.root, folder)
        matched = [path for path in matched if not is_junk(basename(path))]
        if not matched or not self.index:
            return frozenset(matched)
        tracked = {path for file in self.index for path in (file, *ancestors(file))}
        ignored = set()
        while matched:
            path = matched.pop()
            if path in tracked:
                matched += [f"{path}/{name}" for name in self.entries(path)]
            else:
                ignored.add(path)
        return frozenset(ignored)

    def never_added(self, topic: str, paths: list[str], folders: Iterable[str]) -> dict[str, str]:
        """The untracked paths that Git ignores, each with its rule. `folders` may hold a `.gitignore`."""
        checkout = self.checkout
        if not checkout or not paths:
            return {}

        def ask() -> tuple[dict[str, str], list[str]]:
            nested = {f"{above}/.gitignore" for folder in folders for above in (folder, *ancestors(folder))}
            nested.update(path for path in paths if path.endswith("/.gitignore"))
            inputs = [*checkout.exclude_files, *checkout.setting_files, *self._above(".gitignore")]
            inputs += [f"{self.root}/{path}" for path in nested]
            rules = [file for file in inputs if file not in checkout.setting_files and _has_rules(file)]
            return git.ignore_rules(self.root, paths) if rules else {}, inputs

        matched = self.snapshot.recall(f"ignored {topic}", digest_of(os.fsencode("\0".join(paths))), ask)
        return {path: why for path, why in matched.items() if path not in self.index}

    def _stored_with_lf(self, checkout: Checkout, paths: list[str]) -> list[str]:
        if not paths:
            return []
        folders = {folder for path in paths for folder in ancestors(path)}
        inputs = [
            f"{checkout.common_dir}/info/attributes",
            *checkout.setting_files,
            *self._above(".gitattributes"),
        ]
        inputs += [f"{self.root}/{f}/.gitattributes" for f in folders if self.kind(f"{f}/.gitattributes")]
        key = (self._git_overrides, sorted(inputs), [self.snapshot.seen[path][0] for path in paths], paths)

        def ask() -> tuple[list[str], list[str]]:
            return git.stored_with_lf(checkout, self.root, paths), [*inputs, checkout.index_file]

        return self.snapshot.recall(f"line ends from {paths[0]}", key, ask)

    def _upwards(self) -> list[str]:
        return [self.root, *ancestors(self.root.replace(os.sep, "/"))]

    def _above(self, name: str) -> list[str]:
        """Where a file of Git's that governs this whole folder can be."""
        top = checkout.top if (checkout := self.checkout) else self.root
        return [f"{folder}/{name}" for folder in self._upwards() if len(folder) >= len(top)]


def _has_rules(path: str) -> bool:
    try:
        with open(path, "rb") as stream:
            return any(line.strip() and not line.startswith(b"#") for line in stream)
    except OSError:
        return False
