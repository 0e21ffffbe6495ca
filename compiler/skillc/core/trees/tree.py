"""The interface that every kind of tree offers to the loader."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from skillc.base.paths import basename, is_credential, is_junk, is_public, join, parent
from skillc.core.git.conversions import Attributes, with_crlf
from skillc.core.queries.memo import Memo
from skillc.core.queries.results import Results

FILE, FOLDER, LINK, OTHER = "file", "folder", "link", "other"
POINTER = "lfs:"  # starts `File.on_disk` where only a Git LFS pointer is there

# Why a path is no source.
IGNORED, PERSONAL, CREDENTIAL, NOT_FETCHED = "ignored", "personal", "credential", "not fetched"
WORKTREE = "worktree"  # it is in another checkout of the same repository

# A pure function of one file's bytes, giving plain data that does not depend on its line ends.
Reader = Callable[[bytes], Any]

_MOST_LINK_HOPS = 40


def digest_of(content: bytes) -> str:
    return "sha256:" + hashlib.sha256(content).hexdigest()


class File(NamedTuple):
    """Content, with its digest and mode as Git would store them."""

    digest: str
    size: int
    executable: bool
    source: str  # the file to copy, or the source that generated `content` comes from
    content: bytes | None = None
    on_disk: str = ""  # the digest of the bytes on disk, where Git converts them

    @classmethod
    def of(cls, content: bytes | str, source: str = "", executable: bool = False) -> File:
        data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
        return cls(digest_of(data), len(data), executable, source, data)

    def mark_read(self) -> None:
        """Say that the current query depends on this file's text."""

    @property
    def mode(self) -> str:
        return "100755" if self.executable else "100644"

    @property
    def is_pointer(self) -> bool:
        return self.on_disk.startswith(POINTER)

    def same_content(self, other: File) -> bool:
        return self.digest == other.digest or (self.on_disk or self.digest) == (other.on_disk or other.digest)


class Exclusion(NamedTuple):
    reason: str
    detail: str = ""  # the ignore rule, or the command that fetches it


class Tree(ABC):
    """Files by relative POSIX path. Only `resolve` follows symlinks."""

    memo: Memo
    results: Results
    is_cold = False  # nothing had been read of it at the last look
    tracks_modes = True  # False where Git takes a file's mode from its index and not from the disk

    @abstractmethod
    def entries(self, folder: str) -> Mapping[str, str]:
        """Name to kind, sorted by name; empty if there is no such folder."""

    @abstractmethod
    def readlink(self, path: str) -> str: ...

    @abstractmethod
    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        """Digest these files. Those that have a reader are parsed in the same pass, for `parsed`."""

    @abstractmethod
    def read(self, path: str) -> bytes:
        """A file's bytes as Git would store them."""

    @abstractmethod
    def chunks(self, file: File) -> Iterable[bytes]:
        """The bytes to write for a file, a piece at a time."""

    def kind(self, path: str) -> str | None:
        return self.entries(parent(path)).get(basename(path)) if path else FOLDER

    def tables(self) -> list[dict[Any, Any]]:
        """What has been learnt of the files. Entries are only added, so a worker can hand back its own."""
        return [self.memo.stored]

    @contextmanager
    def reading_ahead(self, read: Callable[[], object]) -> Iterator[None]:
        """Let `read` look at files on another core during the block, to save looking at them after it."""
        yield

    def ignored(self, paths: Iterable[str]) -> dict[str, Exclusion]:
        """Those of the paths that are untracked, and that Git would not add. They need not exist."""
        return {}

    def exclusions(self, folder: str) -> dict[str, Exclusion]:
        """By path: what Git would not commit of a folder; and what it tracks there, and this clone lacks."""
        return {}

    def not_fetched(self, path: str) -> dict[str, Exclusion]:
        """As `exclusions`, for one absent file: it is there if a sparse checkout leaves it out."""
        return {}

    def look_below(self, folder: str) -> None:
        """Prepare for a walk from a folder, which is read even if it is ignored, since it was asked for."""
        self.list_below(folder)

    def list_below(self, folder: str) -> None:
        """Prepare for listing every folder below one."""
        return

    def is_source(self, path: str) -> bool:
        """Whether Git would commit a path, and it is neither junk nor a credential file."""
        return not path or (is_public(path) and not self.ignored([path]))

    def has_source(self, path: str | None) -> bool:
        """Whether every clone has a path. Git keeps no folder that is empty of all but ignored files."""
        if path is None or not self.kind(path) or not self.is_source(path):
            return False
        if not path or self.kind(path) != FOLDER:
            return True
        excluded = self.exclusions(path)
        inner = (join(path, name) for name in self.entries(path))
        return any(one.reason == NOT_FETCHED for one in excluded.values()) or any(
            self.has_source(one) for one in inner if one not in excluded
        )

    def sources_in(self, folder: str) -> dict[str, str]:
        """As `walk`, but sorted, and only the sources."""
        self.look_below(folder)
        found, pending = {}, [folder]
        while pending:
            excluded = self.exclusions(current := pending.pop())
            for name, kind in self.entries(current).items():
                path = join(current, name)
                if path not in excluded and not is_junk(name) and not is_credential(name, kind == FOLDER):
                    pending += [path] * (kind == FOLDER)
                    found[path] = kind
        return {path: found[path] for path in sorted(found) if found[path] != FOLDER}

    def attributes(self, paths: Iterable[str]) -> dict[str, Attributes]:
        """For those of the paths that a filter, an encoding or `eol=crlf` may convert."""
        return {}

    def encrypted(self, paths: Iterable[str]) -> dict[str, str]:
        """Those of the files whose content Git does not store as it is read, each with its filter."""
        return {}

    def checked_out(self, file: File) -> File:
        """A file as every checkout has it: with CRLF where `eol=crlf` says so, and nowhere else."""
        rules = self.attributes([file.source]).get(file.source, {}) if file.content is None else {}
        if not file.on_disk and rules.get("eol") != "crlf":
            return file
        return File.of(with_crlf(self.content(file), rules), file.source, file.executable)

    def written_bytes(self, file: File) -> bytes:
        return b"".join(self.chunks(file))

    def raw(self, file: File) -> bytes:
        """A file's bytes as an editor has them, with whatever a filter would keep from Git."""
        return self.written_bytes(file)

    def unmerged(self, path: str) -> bool:
        return False

    def file(self, path: str) -> File:
        return self.files([path])[path]

    def content(self, file: File) -> bytes:
        return self.read(file.source) if file.content is None else file.content

    def parsed(self, file: File, reader: Reader) -> Any:
        """What a reader makes of a file, remembered by content."""
        key = (reader.__name__, (file.content is None and file.on_disk) or file.digest)
        found = self.memo.get(key)
        return self.memo.put(key, reader(self.content(file))) if found is None else found

    def derived(self, file: File, how: Hashable, make: Callable[[], bytes]) -> File:
        """A file made from another, remembered by that file's content and by `how` it is made."""

        def compute() -> tuple[str, bytes]:
            content = make()
            return digest_of(content), content

        digest, content = self.memo.remember((how, file.digest), compute)
        return File(digest, len(content), file.executable, file.source, content)

    def walk(self, folder: str) -> Iterator[tuple[str, str]]:
        """Every path below a folder that is not itself a folder, with its kind."""
        pending = [folder]
        while pending:
            current = pending.pop()
            for name, kind in self.entries(current).items():
                if kind == FOLDER:
                    pending.append(join(current, name))
                else:
                    yield join(current, name), kind

    def resolve(self, path: str) -> str | None:
        """The path with its symlinks followed; None if it leaves the tree or loops."""
        done, pending, hops = "", path.split("/")[::-1], 0
        while pending:
            part = pending.pop()
            if part == "..":
                if not done:
                    return None
                done = parent(done)
            elif part not in ("", "."):
                step = join(done, part)
                if self.kind(step) != LINK:
                    done = step
                    continue
                target, hops = self.readlink(step), hops + 1
                if target.startswith("/") or hops > _MOST_LINK_HOPS:
                    return None
                pending += target.split("/")[::-1]
        return done

    def find(self, path: str, kind: str = FILE) -> str | None:
        """The real path of a file or folder that is in the tree, symlinks followed."""
        real = self.resolve(path)
        return real if real is not None and self.kind(real) == kind else None
