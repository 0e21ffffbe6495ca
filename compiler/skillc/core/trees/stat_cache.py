"""Everything that skillc has seen of a folder, and which of it still holds.

Content is the truth. A stamp (size, mode, inode, mtime and ctime) only says when a path need not be
read again, and it is kept only if it is older than the read: a second write within one tick of the
clock could otherwise leave the same stamp on other content.
"""

import hashlib
import os
import stat
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from skillc.base import limits
from skillc.base.errors import TreeChanged
from skillc.base.parallel import parallel_map
from skillc.base.paths import STATE, ancestors, as_git_spells, join, parent
from skillc.core.git.conversions import LARGEST_POINTER, lfs_pointer
from skillc.core.queries.memo import Memo
from skillc.core.queries.reads import KIND, LISTING, note
from skillc.core.queries.results import Results, remove_unused_files
from skillc.core.queries.tables import SavedTables
from skillc.core.trees.tree import FILE, FOLDER, LINK, OTHER, POINTER, File, digest_of

# What was seen of a file: digest, size, executable; and the digest and size that Git may take it to have,
# if it has CRLF or is a Git LFS pointer.
Seen = tuple[str, int, bool, tuple[str, int] | None]

UNTRUSTED = 0
READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)

GIT_INDEX = ".git/index"  # the read of what any repository in the tree tracks
GIT_MARKERS = (".git", ".gitignore", ".gitattributes")

_NAME = "snapshot"
_BATCH = 500
_WHOLE = {FOLDER, LINK}  # when one comes or goes, so does all that is below it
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
        self.changes = 0  # how many times it has found a change
        self._whole_looks = 0
        self.dirty = False
        self.files: dict[str, File] = {}  # as Git would store them, until the next look
        self._saved = SavedTables(root, _NAME)
        small: Any = self._saved.small or ({}, {}, {}, ({}, {}, 0))
        self.stamps: dict[str, int] = self._saved.table("stamps")  # files read and folders listed
        self.probes: dict[str, tuple[str | None, str]] = small[0]  # kind and link target of single paths
        self.outside: dict[str, int] = small[1]  # Git's files and our own, by absolute path
        self.answers: dict[str, Any] = small[2]  # of `recall`
        self.memo, self.results = Memo(root), Results((self._saved.table("results"), *small[3]), root)

    @cached_property
    def seen(self) -> dict[str, Any]:
        """Path to `Seen`, or to a folder's listing. A build with nothing to do needs the stamps alone."""
        return self._saved.table("seen")

    @property
    def shape(self) -> tuple[int, int, int]:
        """It changes when a folder may have been looked into for the first time, or made anew."""
        return len(self.stamps), len(self.probes), self._whole_looks

    def save(self) -> None:
        if self.writable:
            self.memo.save(2000 + 2 * len(self.stamps))
        if self.writable and (self.dirty or self.results.dirty):
            rows, *marks = results = self.results.stored(self.root, _NAME)
            tables = {"stamps": self.stamps, "results": rows}
            tables |= {"seen": self.seen} if "seen" in self.__dict__ else {}
            self._saved.save(tables, (self.probes, self.outside, self.answers, marks))
            remove_unused_files(self.root, _NAME, [results])
            self.dirty = False

    def now(self) -> int:
        """The file system's own time, which can lag or differ from this machine's."""
        if self.writable:
            with suppress(OSError):
                os.utime(f"{self.root}/{STATE}/lock")
                return os.stat(f"{self.root}/{STATE}/lock").st_mtime_ns
        return time.time_ns() - _COARSEST_TICK_NS

    def refresh(self, only: Collection[str] | None = None) -> None:
        """Look again at everything seen so far, and tell the results what has changed.

        `only` has the paths that a watcher saw change. If they were just edited, nothing else is looked at.
        """
        self.clock, self.files = self.now(), {}
        outside = [path for path, was in self.outside.items() if _outside_stamp(path) != was]
        if only is None:
            probes, stamps = self.probes, self.stamps
            self._whole_looks += 1
        else:
            probes = {path: self.probes[path] for path in only if path in self.probes}
            stamps = {p: self.stamps[p] for path in only for p in (path, parent(path)) if p in self.stamps}
        probed = [path for path, was in probes.items() if self._probe(path) != was]
        rows = list(stamps.items())
        batches = [rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH)]
        found = self._recheck([path for some in parallel_map(self._suspects, batches, 8) for path in some])
        # A watcher must hear of a folder that was made anew, even with the same files.
        folders = (path for path in (*found, *(only or ())) if isinstance(self.seen.get(path), dict))
        is_edit = only is not None and not outside and not probed and not any(folders)
        if only is not None and not is_edit:
            self.refresh()
        elif outside or probed or found:
            self.changes += 1
            self._update(found | dict.fromkeys(outside), probed)

    def _suspects(self, rows: list[tuple[str, int]]) -> list[str]:
        """Nearly all of an idle build is this loop, so `stamp` is spelt out in it."""
        prefix, lstat, suspects = self.root + "/", os.lstat, []
        for path, was in rows:
            try:
                s = lstat(prefix + path)
                if hash((s.st_size, s.st_mode, s.st_ino, s.st_mtime_ns, s.st_ctime_ns)) != was:
                    suspects.append(path)
            except OSError:
                suspects.append(path)
        return suspects

    def _recheck(self, suspects: list[str]) -> dict[str, tuple[int, Any] | None]:
        """Those that differ. A new stamp on the same content (a touch, a checkout) is no change."""
        seen, differing = self.seen if suspects else {}, {}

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
                differing[path] = found
        return differing

    def _update(self, found: Mapping[str, tuple[int, Any] | None], probed: Iterable[str] = ()) -> None:
        """Take in what is now at some paths; None where nothing is, or where it is not known."""
        reads, whole, kinds, seen = list(found), set[str](), list(probed), self.seen
        for path, now in found.items():
            was, listing = seen.get(path), now[1] if now and isinstance(now[1], dict) else None
            if isinstance(was, dict) or listing is not None:
                reads.append(path + LISTING)
                if isinstance(was, dict) and listing is not None:
                    differing = {name for name, _ in was.items() ^ listing.items()}
                    kinds += (join(path, name) for name in differing)
                    whole.update(join(path, n) for n in differing if {was.get(n), listing.get(n)} & _WHOLE)
                else:
                    whole.add(path)
            self.files.pop(path, None)
            if now:
                self.stamps[path], seen[path] = now
            else:
                for table in (self.stamps, self.outside, seen):
                    table.pop(path, None)
        for path in probed:
            was, self.probes[path] = self.probes[path], self._probe(path)
            whole.update([path] if {was[0], self.probes[path][0]} & _WHOLE else ())
        for name in [
            name for name, (_, inputs, _) in self.answers.items() if not found.keys().isdisjoint(inputs)
        ]:
            del self.answers[name]
        self.dirty = True
        gits = {
            path for path in found if os.path.isabs(path) and not path.startswith(f"{self.root}/{STATE}/")
        }
        indexes = {path for path in gits if os.path.basename(path) == "index"}
        reads = [read for read in reads if read not in gits] + [GIT_INDEX] * bool(indexes)
        self.results.changed([*reads, *kinds, *(path + KIND for path in kinds)], whole)
        # Git's rules and settings can change the answer to any read.
        if rules := sorted(gits - indexes) + [path for path in kinds if path.endswith(GIT_MARKERS)]:
            self.results.all_changed(os.path.relpath(os.path.join(self.root, rules[0]), self.root))

    def git_changed(self) -> bool:
        """Whether Git's settings, rules or index have, which a watcher hears nothing of."""
        return any(_outside_stamp(path) != was for path, was in self.outside.items())

    def verify(self, paths: Iterable[str]) -> None:
        """Raise `TreeChanged` unless these paths, and the folders above them, are as they were seen."""
        steps = {step for path in paths for step in (path, *ancestors(path))}
        changed = [path for path in steps & self.probes.keys() if self._probe(path) != self.probes[path]]
        changed += self._recheck(self._suspects([(p, self.stamps[p]) for p in steps & self.stamps.keys()]))
        if changed:
            raise TreeChanged(changed[0])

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
        """The next look finds out what is there. Nothing that was worked out from them holds."""
        paths = list(paths)
        self._update(dict.fromkeys(paths), [path for path in paths if path in self.probes])

    def record(self, path: str, its_stamp: int, seen: Any) -> None:
        self.stamps[path], self.seen[path] = its_stamp, seen
        self.dirty = True

    def recall[T](self, name: str, key: object, ask: Callable[[], tuple[T, list[str]]]) -> T:
        """An answer from Git, kept until its key or one of the files that it names changes."""
        if name not in self.answers or self.answers[name][0] != key:
            answer, inputs = ask()
            for path in inputs:
                self.watch(path)
            self.answers[name], self.dirty = (key, inputs, answer), True
        value: T = self.answers[name][2]
        return value

    def watch(self, absolute: str) -> int:
        """Depend on a file anywhere. The number changes with it, and is 0 if it does not exist."""
        note(absolute)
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
            listing = [(as_git_spells(entry.name), _kind_of(entry)) for entry in entries]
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
            kind = update and (FOLDER if isinstance(update[1], dict) else FILE)
            if (
                folder not in updates
                and isinstance(seen.get(folder), dict)
                and seen[folder].get(name) != kind
            ):
                listing = listings.get(folder) or listings.setdefault(folder, dict(seen[folder]))
                if kind:
                    listing[name] = kind
                else:
                    del listing[name]
        probed = self.probes.keys() & updates.keys() | {p for p in self.probes if parent(p) in updates}
        for folder, listing in listings.items():
            updates[folder] = (UNTRUSTED, dict(sorted(listing.items())))
        for path, (_, found) in written.items():
            if not found:  # with nothing known of its content, the next run finds it changed and reads it
                updates[path] = (UNTRUSTED, ("", 0, False, None))
        self._update(updates, [path for path in probed if self._probe(path) != self.probes[path]])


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
    plain, with_lf, lf_size = hashlib.sha256(), None, 0
    while chunk := os.read(descriptor, limits.MIB):
        if chunk.endswith(b"\r"):
            chunk += os.read(descriptor, 1)
        converted = chunk.replace(b"\r\n", b"\n") if b"\r" in chunk else chunk
        if with_lf is None and len(converted) != len(chunk):
            with_lf = plain.copy()  # the two were the same up to here
        plain.update(chunk)
        if with_lf:
            with_lf.update(converted)
        lf_size += len(converted)
    return f"sha256:{plain.hexdigest()}", (f"sha256:{with_lf.hexdigest()}", lf_size) if with_lf else None
