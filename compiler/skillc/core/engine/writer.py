"""The one module that writes and removes generated files.

Everything new is first written beside its place under a temporary name, a new folder as a whole. So
a full disk changes nothing, and a host never sees half a file. Then come backups, removals and
renames, with the manifest last; the journal keeps every file ours if the run is killed in between.
"""

import os
import time
from contextlib import suppress
from itertools import chain
from typing import Any

from skillc.base import limits
from skillc.base.errors import Refusal, TreeChanged
from skillc.base.parallel import parallel_map
from skillc.base.paths import STATE, TEMP_PREFIX, ancestors, basename, folded, is_within, join, parent
from skillc.base.state import state_folder
from skillc.core.engine.report import OURS, Change
from skillc.core.engine.rules import COLLISION
from skillc.core.engine.sync import Job
from skillc.core.trees.journal import Journal
from skillc.core.trees.stat_cache import UNTRUSTED, stamp, stamp_before
from skillc.core.trees.tree import FILE, FOLDER, File, Tree
from skillc.core.trees.work import WorkTree

_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
_FILES_PER_BATCH = 64


def apply(tree: WorkTree, changes: list[Change], job: Job) -> str:
    """Make the changes, and return the folder of any backups. Hold the lock."""
    log, writer = Journal(tree.root, job.journal), _Writer(tree, changes, job.source)
    spares = {f: join(parent(f), f"{TEMP_PREFIX}{writer.token}.spare{n}") for n, f in enumerate(job.whole)}
    gone = (change.path for change in changes if not change.planned)
    log.open([*writer.temporary.values(), *spares.values(), *gone], job.claimed)
    try:
        writer.stage()
        writer.publish(job.record, spares)
    except BaseException:
        with suppress(OSError):
            log.sweep()
        tree.stat_cache.forget(change.path for change in changes)
        raise
    if not job.keeps_journal:
        log.close()
    return writer.backup


class _Writer:
    def __init__(self, tree: WorkTree, changes: list[Change], source: Tree) -> None:
        self.tree, self.source, self.root = tree, source, tree.root
        self.changes = changes
        self.files = {change.path: change.planned for change in changes if change.planned}
        self.temporary: dict[str, str] = {}  # each file or topmost new folder, to its temporary path
        self.new_folders: dict[str, tuple[str, dict[str, str]]] = {}  # where each is staged, and its listing
        self.written: dict[str, tuple[int, Any]] = {}
        self.backup = ""
        self.token = os.urandom(4).hex()
        self.staged = {path: self.place(path, FILE) for path in self.files}

    def place(self, path: str, kind: str) -> str:
        """Where a file or new folder is staged."""
        folder, _, name = path.rpartition("/")
        if folder not in self.new_folders:
            if self.tree.kind(folder) == FOLDER:
                self.temporary[path] = join(folder, f"{TEMP_PREFIX}{self.token}.{len(self.temporary)}")
                return self.temporary[path]
            self.new_folders[folder] = (self.place(folder, FOLDER), {})
        staged, listing = self.new_folders[folder]
        listing[name] = kind
        return f"{staged}/{name}"

    def stage(self) -> None:
        # Copies of one source are written together, from one read.
        copies: dict[File, list[str]] = {}
        for path, file in self.files.items():
            copies.setdefault(file, []).append(path)
        jobs, made = list(copies.items()), set[str]()
        batches = [jobs[n : n + _FILES_PER_BATCH] for n in range(0, len(jobs), _FILES_PER_BATCH)]

        def write(batch: list[tuple[File, list[str]]]) -> list[tuple[str, int, int, Any]]:
            return [row for file, paths in batch for row in self.write_copies(file, paths, made)]

        try:
            rows = parallel_map(write, batches, 2)
        except OSError as error:  # the user has never seen the temporary name
            error.filename = str(error.filename).partition(f"/{TEMP_PREFIX}")[0]
            raise
        # Nobody else writes to a staged path, so a later edit must come after this moment.
        clock = self.tree.stat_cache.now()
        for path, its_stamp, changed_at, seen in chain.from_iterable(rows):
            trusted = changed_at < clock and path not in self.temporary
            self.written[path] = (its_stamp if trusted else UNTRUSTED, seen)
        for folder, (staged, listing) in self.new_folders.items():
            status = os.lstat(f"{self.root}/{staged}")
            if status.st_mode & 0o777 != 0o755:
                _set_mode(f"{self.root}/{staged}", status.st_mode & 0o7000 | 0o755)
            its_stamp = stamp_before(status, clock)
            self.written[folder] = (its_stamp, dict(sorted(listing.items())))

    def write_copies(self, file: File, paths: list[str], made: set[str]) -> list[tuple[str, int, int, Any]]:
        is_streamed = file.content is None and file.size > limits.MARKDOWN_BYTES
        chunks = None if is_streamed else list(self.source.chunks(file))
        seen, rows = self.seen_after(file, chunks), []
        mode = 0o755 if file.executable else 0o644
        for path in paths:
            self.make_folder(parent(path), made)
            descriptor = os.open(place := f"{self.root}/{self.staged[path]}", _CREATE, mode)
            try:
                for chunk in self.source.chunks(file) if chunks is None else chunks:
                    done = os.write(descriptor, chunk)
                    while done < len(chunk):
                        done += os.write(descriptor, chunk[done:])
                if (status := os.fstat(descriptor)).st_mode & 0o777 != mode:
                    _set_mode(place, mode)
                    status = os.fstat(descriptor)
            except OSError as error:
                error.filename = error.filename or path
                raise
            finally:
                os.close(descriptor)
            if seen and seen[2] != bool(status.st_mode & 0o100):
                seen = (*seen[:2], not seen[2], seen[3])
            rows.append((path, stamp(status), status.st_ctime_ns, seen))
        return rows

    def seen_after(self, file: File, chunks: list[bytes] | None) -> Any:
        """What a look at the new file would see; None where it is simpler to look."""
        if file.content is None and self.source is self.tree:
            return self.tree.stat_cache.seen[file.source]
        if chunks is None or file.on_disk or any(b"\r" in chunk for chunk in chunks):
            return None
        return file.digest, file.size, file.executable, None

    def make_folder(self, folder: str, made: set[str]) -> None:
        if folder in self.new_folders and folder not in made:
            self.make_folder(parent(folder), made)
            with suppress(FileExistsError):  # another worker was first
                os.mkdir(f"{self.root}/{self.new_folders[folder][0]}", 0o755)
            made.add(folder)

    def publish(self, manifest_path: str, spares: dict[str, str]) -> None:
        stat_cache = self.tree.stat_cache
        for change in self.changes:
            if change.owner != OURS:
                self.save_copy(change.path)
        gone = [change.path for change in self.changes if not change.planned]
        for path in (*gone, *self.temporary):
            if not stat_cache.still_holds(path):
                raise TreeChanged(path)
        twins = self.other_spellings(gone)
        swapped: set[str] = set()
        if spares:
            from skillc.core.engine.swap import swap_folders

            swapped = swap_folders(self.root, spares, self.temporary, gone)
        removed = self.remove([path for path in gone if path != manifest_path and path not in swapped])
        removed += swapped.intersection(gone)
        # A folder whose name changed in case is still there if it holds more than ours, such as .DS_Store.
        if kept := [path for path, twin in twins.items() if twin not in removed]:
            for path in kept:
                os.rename(f"{self.root}/{twins[path]}", f"{self.root}/{path}")
            raise TreeChanged(kept[0])
        for path in sorted(
            (p for p in self.temporary if p not in swapped), key=lambda path: is_within(manifest_path, path)
        ):
            absolute, was = f"{self.root}/{path}", self.tree.kind(path)
            if was is None and path not in twins and os.path.lexists(absolute):
                raise TreeChanged(path)
            if was == FOLDER and os.path.isdir(absolute):
                self.save_copy(path)
                import shutil

                shutil.rmtree(absolute)
            os.replace(f"{self.root}/{self.temporary[path]}", absolute)
        removed += self.remove([path for path in gone if path == manifest_path])
        stat_cache.note_written(self.written, removed)

    def other_spellings(self, gone: list[str]) -> dict[str, str]:
        """On a disk that ignores case, what stands at each new path. It must be ours, and on its way out."""
        twins = {}
        for path in self.temporary:
            if self.tree.kind(path) is None and os.path.lexists(f"{self.root}/{path}"):
                folder, name = parent(path), basename(path)
                alike = (one for one in self.tree.entries(folder) if folded(one) == folded(name))
                if (twin := next(alike, name)) == name:
                    raise TreeChanged(path)
                twins[path] = twin = join(folder, twin)
                if not any(is_within(one, twin) for one in gone):
                    message = f"on this disk, {name} cannot be written beside this"
                    raise Refusal(COLLISION.at(twin, message, fix="Move it away, or rename one of the two."))
        return twins

    def remove(self, paths: list[str]) -> list[str]:
        """Remove files, and the folders that this leaves empty."""

        def remove_some(some: list[str]) -> list[str]:
            for path in some:
                with suppress(FileNotFoundError):
                    os.unlink(f"{self.root}/{path}")
            removed = list(some)
            # Of the workers that share a folder, the last finds it empty.
            for folder in sorted({up for path in some for up in ancestors(path)}, reverse=True):
                with suppress(OSError):
                    os.rmdir(f"{self.root}/{folder}")
                    removed.append(folder)
            return removed

        batches = [paths[n : n + _FILES_PER_BATCH] for n in range(0, len(paths), _FILES_PER_BATCH)]
        return list(chain.from_iterable(parallel_map(remove_some, batches, 4)))

    def save_copy(self, path: str) -> None:
        import shutil  # it imports every compression library, and few builds need it

        if not self.backup:
            self.backup = f"{STATE}/backups/{time.strftime('%Y%m%d-%H%M%S')}-{self.token}"
            state_folder(self.root, "backups")
        original, copy = f"{self.root}/{path}", f"{self.root}/{self.backup}/{path}"
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        if os.path.isdir(original) and not os.path.islink(original):
            shutil.copytree(original, copy, symlinks=True, dirs_exist_ok=True)
        elif os.path.islink(original) or os.path.isfile(original):
            shutil.copy2(original, copy, follow_symlinks=False)


def _set_mode(path: str, mode: int) -> None:
    """Modes must not depend on the umask. Some file systems have none to set."""
    with suppress(PermissionError):
        os.chmod(path, mode)
