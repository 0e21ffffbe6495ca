"""Everything that skillc has seen of a folder, and which of it still holds.

Content is the truth. A stamp (size, mode, inode, mtime and ctime) only says when a path need not be
read again, and it is kept only if it is older than the read: a second write within one tick of the
clock could otherwise leave the same stamp on other content.
"""

import hashlib
import marshal
import os
import stat
import time
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from skillc.base import limits
from skillc.base.errors import TreeChanged
from skillc.base.parallel import parallel_map
from skillc.base.paths import STATE, ancestors
from skillc.core.git.conversions import LARGEST_POINTER, lfs_pointer
from skillc.core.trees.cache import load_cache, save_cache
from skillc.core.trees.memo import Memo
from skillc.core.trees.tree import FILE, FOLDER, LINK, OTHER, POINTER, digest_of

# What was seen of a file: digest, size, executable; and the digest and size that Git may take it to have,
# if it has CRLF or is a Git LFS pointer.
Seen = tuple[str, int, bool, tuple[str, int] | None]

UNTRUSTED = 0
READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)

_KINDS = {stat.S_IFREG: FILE, stat.S_IFDIR: FOLDER, stat.S_IFLNK: LINK}
_LARGEST_READ_OUTSIDE = 256 * 1024
_COARSEST_TICK_NS = 3_000_000_000


def stamp(status: os.stat_result) -> int:
    return hash((status.st_size, status.st_mode, status.st_ino, status.st_mtime_ns, status.st_ctime_ns))


def stamp_before(status: os.stat_result, clock: int) -> int:
    return stamp(status) if max(status.st_ctime_ns, status.st_mtime_ns) < clock else UNTRUSTED


class StatCache:
    def __init__(self, root: str, *, writable: bool) -> None:
        self.root = root
        self.writable = writable
        self.clock = 0
        self.changed: set[str] = set()
        self.dirty = False
        self.stamps: dict[str, int] = {}  # files read and folders listed
        self.probes: dict[str, tuple[str | None, str]] = {}  # kind and link target of single paths
        self.outside: dict[str, int] = {}  # Git's files, by absolute path
        self.results: dict[str, Any] = {}  # answers that hold while nothing changes
        self._packed = marshal.dumps(({}, {}, {}))
        self._unpacked: tuple[dict[str, Any], dict[str, Any], Memo] | None = None
        if stored := load_cache(root, "snapshot"):
            self.stamps, self.probes, self.outside, self.results, self._packed = stored

    @property
    def seen(self) -> dict[str, Any]:
        """Path to `Seen`, or to a folder's listing."""
        return self._unpack()[0]

    @property
    def memo(self) -> Memo:
        return self._unpack()[2]

    def _unpack(self) -> tuple[dict[str, Any], dict[str, Any], Memo]:
        # A build with nothing to do needs the stamps alone.
        if self._unpacked is None:
            seen, recalled, memo = marshal.loads(self._packed)
            self._unpacked, self._packed = (seen, recalled, Memo(memo)), b""
        return self._unpacked

    def save(self) -> None:
        if not self.writable or not (self.dirty or (self._unpacked and self.memo.grew)):
            return
        seen, recalled, memo = self._unpack()
        packed = marshal.dumps((seen, recalled, memo.stored))
        save_cache(self.root, "snapshot", (self.stamps, self.probes, self.outside, self.results, packed))
        self.dirty = memo.grew = False

    def now(self) -> int:
        """The file system's own time, which can lag or differ from this machine's."""
        if self.writable:
            with suppress(OSError):
                os.utime(f"{self.root}/{STATE}/lock")
                return os.stat(f"{self.root}/{STATE}/lock").st_mtime_ns
        return time.time_ns() - _COARSEST_TICK_NS

    def refresh(self) -> None:
        """Look again at everything seen so far, and forget what no longer holds."""
        self.clock = self.now()
        self.changed = {path for path, was in self.probes.items() if self._probe(path) != was}
        self.changed |= {path for path, was in self.outside.items() if _outside_stamp(path) != was}
        prefix, lstat, suspects = self.root + "/", os.lstat, []
        for path, was in self.stamps.items():
            try:
                if stamp(lstat(prefix + path)) != was:
                    suspects.append(path)
            except OSError:
                self.changed.add(path)
        self._recheck(suspects)
        if self.changed:
            self.forget(self.changed)

    def _recheck(self, suspects: list[str]) -> None:
        """A new stamp on the same content (a touch, a checkout, our own write) changes nothing."""
        seen = self.seen if suspects else {}

        def look(path: str) -> tuple[int, Any] | None:
            try:
                if isinstance(seen[path], dict):
                    return self._list(path)
                return self.look_at(path)[:2] if self._probe(path)[0] == FILE else None
            except OSError, TreeChanged:
                return None

        for path, found in zip(suspects, parallel_map(look, suspects, 300), strict=True):
            if found and found[1] == seen[path]:
                self.dirty |= found[0] != self.stamps[path]
                self.stamps[path] = found[0]
            else:
                self.changed.add(path)

    def still_holds(self, path: str) -> bool:
        """Whether a file is as it was seen, asked just before it is replaced or removed."""
        if path not in self.stamps or isinstance(self.seen[path], dict):
            return True
        try:
            if stamp(os.lstat(f"{self.root}/{path}")) == self.stamps[path]:
                return True
            return bool(self.look_at(path)[1] == self.seen[path])
        except FileNotFoundError:
            return False

    def forget(self, paths: Iterable[str]) -> None:
        seen, recalled, _ = self._unpack()
        gone = set(paths)
        for path in gone:
            for table in (self.stamps, self.probes, self.outside, seen):
                table.pop(path, None)
        for name in [name for name, (_, inputs, _) in recalled.items() if not gone.isdisjoint(inputs)]:
            del recalled[name]
        self.results.clear()
        self.dirty = True

    def record(self, path: str, its_stamp: int, seen: Any) -> None:
        self.stamps[path], self.seen[path] = its_stamp, seen
        self.dirty = True

    def recall[T](self, name: str, key: object, ask: Callable[[], tuple[T, list[str]]]) -> T:
        """An answer from Git, kept until its key or one of the files that it names changes."""
        recalled = self._unpack()[1]
        if name not in recalled or recalled[name][0] != key:
            answer, inputs = ask()
            for path in inputs:
                self.watch(path)
            recalled[name] = (key, inputs, answer)
        value: T = recalled[name][2]
        return value

    def watch(self, absolute: str) -> int:
        """Depend on a file anywhere. The number changes with it, and is 0 if it does not exist."""
        if absolute not in self.outside:
            self.outside[absolute] = _outside_stamp(absolute)
            self.dirty = True
        return self.outside[absolute]

    def probe(self, path: str) -> tuple[str | None, str]:
        if path not in self.probes:
            self.probes[path] = self._probe(path)
            self.dirty = True
        return self.probes[path]

    def _probe(self, path: str) -> tuple[str | None, str]:
        try:
            kind = _KINDS.get(stat.S_IFMT(os.lstat(f"{self.root}/{path}").st_mode), OTHER)
        except FileNotFoundError, NotADirectoryError, ValueError:
            return None, ""
        return kind, os.readlink(f"{self.root}/{path}") if kind == LINK else ""

    def listing(self, folder: str) -> dict[str, str]:
        if folder not in self.stamps:
            self.record(folder, *self._list(folder))
        found: dict[str, str] = self.seen[folder]
        return found

    def _list(self, folder: str) -> tuple[int, dict[str, str]]:
        absolute = f"{self.root}/{folder}"
        status = os.lstat(absolute)
        if not stat.S_ISDIR(status.st_mode):
            raise TreeChanged(folder)
        with os.scandir(absolute) as entries:
            listing = [(entry.name, _kind_of(entry)) for entry in entries]
        return stamp_before(status, self.clock), dict(sorted(listing))

    def look_at(self, path: str) -> tuple[int, Seen, bytes | None]:
        """Read a file once: its stamp, what was seen, and its bytes unless it had to be streamed."""
        descriptor = os.open(f"{self.root}/{path}", READ_FLAGS)
        try:
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                raise TreeChanged(path)
            size, content, with_lf = status.st_size, None, None
            if size > limits.FILE_BYTES:
                digest = f"unread:{size}"
            elif size > limits.MARKDOWN_BYTES:
                digest, with_lf = _stream_digests(descriptor)
            else:
                content = os.read(descriptor, size + 1)
                if len(content) != size:
                    raise TreeChanged(path)
                digest = digest_of(content)
                if size < LARGEST_POINTER and (with_lf := lfs_pointer(content)):
                    digest, content = POINTER + digest, None
                elif b"\r" in content and len(lf := content.replace(b"\r\n", b"\n")) != size:
                    with_lf = (digest_of(lf), len(lf))
        finally:
            os.close(descriptor)
        return (
            stamp_before(status, self.clock),
            (digest, size, bool(status.st_mode & 0o100), with_lf),
            content,
        )

    def note_written(self, written: dict[str, tuple[int, Any]], removed: Iterable[str]) -> None:
        """Bring the snapshot in step with our own writes, so that the next build need not read them."""
        seen, updates = self.seen, dict.fromkeys(removed, None) | written
        listings: dict[str, dict[str, str]] = {}
        for path, update in updates.items():
            folder, _, name = path.rpartition("/")
            if folder not in updates and isinstance(seen.get(folder), dict):
                listing = listings.get(folder) or listings.setdefault(folder, dict(seen[folder]))
                if update is None:
                    listing.pop(name, None)
                else:
                    listing[name] = FOLDER if isinstance(update[1], dict) else FILE
        probed = [p for p in self.probes if p in updates or not updates.keys().isdisjoint(ancestors(p))]
        self.forget(updates)
        for path in probed:
            self.probes[path] = self._probe(path)
        for folder, listing in listings.items():
            self.record(folder, UNTRUSTED, dict(sorted(listing.items())))
        for path, (its_stamp, found) in written.items():
            # With nothing known of its content, the next run finds it changed and reads it.
            self.stamps[path], seen[path] = (its_stamp, found) if found else (UNTRUSTED, ("", 0, False, None))


def _kind_of(entry: os.DirEntry[str]) -> str:
    if entry.is_symlink():
        return LINK
    return FILE if entry.is_file() else FOLDER if entry.is_dir() else OTHER


def _outside_stamp(absolute: str) -> int:
    """Git's settings and rules are small, and are read, so that no edit of one can pass unseen."""
    try:
        status = os.stat(absolute)
        if not stat.S_ISREG(status.st_mode) or status.st_size > _LARGEST_READ_OUTSIDE:
            return stamp(status)
        with open(absolute, "rb") as stream:
            return 1 + (zlib.crc32(stream.read()) | status.st_size << 32)
    except OSError:
        return UNTRUSTED


def _stream_digests(descriptor: int) -> tuple[str, tuple[str, int] | None]:
    plain, with_lf, size, lf_size = hashlib.sha256(), hashlib.sha256(), 0, 0
    while chunk := os.read(descriptor, limits.MIB):
        if chunk.endswith(b"\r"):
            chunk += os.read(descriptor, 1)
        converted = chunk.replace(b"\r\n", b"\n")
        plain.update(chunk)
        with_lf.update(converted)
        size, lf_size = size + len(chunk), lf_size + len(converted)
    return f"sha256:{plain.hexdigest()}", (
        f"sha256:{with_lf.hexdigest()}",
        lf_size,
    ) if lf_size != size else None
