"""Changes sources on disk for a decision and rebuilds; if the build refuses, puts everything back."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal
from skillc.base.paths import ancestors, join
from skillc.base.state import write_atomically
from skillc.engine.build import build
from skillc.git import history
from skillc.governance import rules
from skillc.governance.change import Change
from skillc.governance.demands import dependents
from skillc.governance.grading import Grading
from skillc.governance.ledger import Ledger, place_on_disk
from skillc.governance.spans import FileChange, Revisions, file_entry
from skillc.source.canary import read_canaries
from skillc.source.model import Record
from skillc.source.records import Records
from skillc.trees.stored import StoredTree
from skillc.trees.tree import FILE, FOLDER, File
from skillc.trees.work import WorkTree


class Restoration:
    """Files to put back as `source` has them. Raises `Refusal` if that would lose or break later work."""

    def __init__(
        self, revisions: Revisions, ledger: Ledger, source: str, files: list[FileChange], canary: str
    ) -> None:
        self.work, self.source, self.files = revisions.work, source, files
        self.paths = [file.path for file in files]
        self.disk_id, self.disk = revisions.on_disk(self.paths)
        trees = {
            "was changed by a later commit": revisions.tree(revisions.head),
            "has a staged edit": StoredTree.staged(self.work),
            "has an uncommitted edit": self.disk,
        }
        problems = []
        for file in files:
            # One that is already restored is fine, so a rollback that was killed can be run again.
            how = next((how for how, t in trees.items() if file_entry(t, file.path) not in file[1:]), "")
            if how := how or self._in_the_way(file):
                problems.append(rules.LATER_WORK.at(file.path, f"this {how}"))
        for other in read_canaries(Records(self.work), canary.rpartition("/")[0]):
            for path in (
                other.previous.keys() & self.paths if not canary.endswith(f"/{other.proposal}") else ()
            ):
                problems.append(rules.LATER_WORK.at(path, f"this is under the canary {other.proposal}"))
        if problems:
            raise Refusal(*problems)
        restored = dict.fromkeys(path for path, _ in self.disk.walk(canary)) | {f.path: f.new for f in files}
        entries = {join(revisions.prefix, path): entry for path, entry in restored.items()}
        tree_id = history.tree_replacing(revisions.checkout.top, revisions.head, entries)
        self.change = Change(revisions.between(revisions.head, None, revisions.tree(tree_id)))
        self.grading = Grading(self.change)
        broken = [*self.change.errors, *dependents(self.change, self.grading, ledger)]
        if broken:
            raise Refusal(
                *(
                    rules.LATER_WORK.at(d.path, f"after the rollback, {d.message}", d.line, d.column)
                    for d in broken
                )
            )

    def _in_the_way(self, file: FileChange) -> str:
        """What Git does not list: an ignored file, or something else at a path that is to come back."""
        if file.new is None or file_entry(self.disk, file.path):
            return ""
        there = [path for path, _ in self.work.walk(file.path)]
        there += [
            step for step in (file.path, *ancestors(file.path)) if self.work.kind(step) not in (None, FOLDER)
        ]
        others = [path for path in there if path == file.path or path not in self.paths]
        return f"would replace {others[0]}" if others else ""

    def evaluation(self) -> Record:
        """Of the restored library. It is recorded and stops nothing."""
        measurement = self.grading.measurement
        failures = [found.message for found in measurement.failures()] if measurement else []
        return {
            "passed": not failures,
            "failures": failures,
            "routing": measurement.records() if measurement else [],
        }

    def apply(self) -> None:
        self._put(self.source, [file.path for file in self.files if file.new])

    def undo(self) -> None:
        self._put(self.disk_id, [path for path in self.paths if file_entry(self.disk, path)])

    def _put(self, source: str, present: list[str]) -> None:
        self.work.refresh()
        for path in {*self.paths}.difference(present):
            if self.work.kind(path) not in (None, FOLDER):
                os.unlink(os.path.join(self.work.root, path))
                _prune(self.work, ancestors(path))
        history.restore(self.work.root, source, present)


def rebuild_with(
    work: WorkTree, folder: str, files: dict[str, File], sources: Restoration | None = None
) -> None:
    """Make a canary's folder hold these files, restore any sources, and build."""
    found = work.files(path for path, kind in work.walk(folder) if kind == FILE)
    earlier = {
        path[len(folder) + 1 :]: File.of(b"".join(work.chunks(file)), executable=file.executable)
        for path, file in found.items()
    }
    try:
        _fill(work, folder, files)
        if sources:
            sources.apply()
        if problems := errors(build(work).diagnostics):
            raise Refusal(*problems)
    except BaseException:
        _fill(work, folder, earlier)
        if sources:
            sources.undo()
        raise


def _fill(work: WorkTree, folder: str, files: dict[str, File]) -> None:
    work.refresh()
    if work.kind(folder) == FOLDER:
        shutil.rmtree(os.path.join(work.root, folder))
        _prune(work, ancestors(folder)[:1])
        work.refresh()
    for path, file in files.items():
        place = place_on_disk(work, f"{folder}/{path}")
        write_atomically(place, file.content or b"")
        os.chmod(place, 0o755 if file.executable else 0o644)


def _prune(work: WorkTree, folders: list[str]) -> None:
    with suppress(OSError):
        for folder in folders:
            os.rmdir(os.path.join(work.root, folder))
