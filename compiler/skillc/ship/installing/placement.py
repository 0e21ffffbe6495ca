"""Carries steps out with the build's comparison, ownership rules and writer."""

import os
from collections.abc import Collection, Iterator, Sequence

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, ancestors
from skillc.core.emit.manifest import Manifest, read_manifest, render_manifest
from skillc.core.engine.compare import compare, in_the_way, read_below
from skillc.core.engine.owned_files import OwnedFiles, manifest_in
from skillc.core.engine.report import CHANGED, EDITED, EXTRA, FOREIGN, OURS, STALE, Change, Report
from skillc.core.engine.sync import Job, sync
from skillc.core.source.model import Record
from skillc.core.trees.journal import Journal
from skillc.core.trees.memory import MemoryTree
from skillc.core.trees.overlay import Overlay
from skillc.core.trees.tree import FILE, FOLDER, File
from skillc.ship import rules
from skillc.ship.installing.destination import Destination, Lock, lock_file
from skillc.ship.installing.earlier import written_before
from skillc.ship.installing.steps import Step
from skillc.ship.verify import is_as_listed, is_cache

JOURNAL = "journal-install"


class Placement:
    """What some steps change on disk. Make it, and write it, under the destination's lock."""

    def __init__(
        self, destination: Destination, lock: Lock, steps: Sequence[Step], *, keep_edits: bool, force: bool
    ) -> None:
        self.destination, self.tree = destination, destination.tree
        self.planned: dict[str, File] = {}
        self.sources, self.force = Overlay(MemoryTree({})), force
        self.recorded: dict[str, tuple[str, ...]] = {}
        self.folders: set[str] = set()
        self.loose: set[str] = set()  # a plugin's files, in folders that it shares
        self.listings: dict[str, Record] = {}  # of what each folder is to hold
        installed = (p for step in steps if step.before for p in destination.copies(step.name, step.before))
        read_below(self.tree, installed)
        for step in steps:
            self._add(step)
        lock_path, after = destination.lock_path, lock | {step.name: step.after or {} for step in steps}
        remaining = {name: entry for name, entry in after.items() if entry}
        # The writer removes each folder that it empties, and one that was here before must stay.
        above = {up for folder in (*self.folders, *self.loose) for up in ancestors(folder)}
        empty = {up for up in above if self.tree.kind(up) == FOLDER and not self.tree.entries(up)}
        self.kept = above & destination.were_empty
        if remaining and remaining != lock:
            self.planned[lock_path] = lock_file(remaining, destination.were_empty | empty)
        unfinished = map(read_manifest, Journal(self.tree.root, JOURNAL).manifests())
        self.owned = OwnedFiles(lock_path, Manifest(self.recorded, {}, "sound"), unfinished)
        stale = {path for m in self.owned.current for path in m.files if self._is_managed(path)}
        stale = (stale | ({lock_path} if lock and not remaining else set())) - self.planned.keys()
        changes = compare(self.tree, self.planned, self.folders, stale, self.owned)
        changes = [change for change in changes if not self._is_only_line_ends(change)]
        changes, problems = self._with_strangers_marked(changes), list(self._built_here())
        if keep_edits:
            changes = self._without_edits(changes, problems, force)
        found = Report(problems, changes + self._caches(), len(steps), len(self.planned))
        self.report = sync(self.tree, found, Job(self.sources, b"", self.folders), force=force, dry_run=True)

    def write(self) -> Report:
        changes = self.report.changes
        existing = {folder for folder in self.folders if self.tree.kind(folder) == FOLDER}
        changing = {self._folder_of(change.path) for change in changes} if existing else set()
        whole = sorted(folder for folder in existing if folder in changing)
        claimed = render_manifest({c.path: c.planned for c in changes if c.planned}, {}).encode()
        whole = [folder for folder in whole if f"{folder}/{ENTRY}" in self.planned]
        job = Job(self.sources, claimed, self.folders, self.destination.lock_path, JOURNAL, whole)
        backup = sync(self.tree, self.report, job, force=self.force, dry_run=False).backup
        for folder in self.kept:
            os.makedirs(f"{self.tree.root}/{folder}", exist_ok=True)
        return self.report._replace(backup=backup)

    def _add_plugin(self, step: Step) -> None:
        before = step.before if step.before and step.before.get("plugin") else {"files": {}}
        for path, digest in before["files"].items():
            self.recorded[path] = (digest, before.get("lfDigests", {}).get(path, digest))
            self.loose.add(path)
        if step.after and step.after.get("plugin") and step.bundle:
            for path, file in step.bundle.files.items():
                self.sources.put(f"{step.name}/{path}", step.bundle.tree, file)
                self.planned[path] = file
                self.loose.add(path)

    def _is_managed(self, path: str) -> bool:
        return path in self.loose or self._folder_of(path) is not None

    def _add(self, step: Step) -> None:
        self._add_plugin(step)
        for place, locked in self.destination.copies(step.name, step.before).items() if step.before else ():
            self.folders.add(place)
            self.recorded |= {f"{place}/{path}": (digest,) for path, digest in locked["files"].items()}
            for path, digest in written_before(self.tree, place, step.name, locked):
                self.recorded[f"{place}/{path}"] = (*self.recorded.get(f"{place}/{path}", ()), digest)
        if not (step.after and step.bundle):
            return
        bundles = (step.bundle, *step.bundle.variants.values())
        for bundle in bundles:
            for path, file in bundle.files.items():
                self.sources.put(f"{step.name}/{path}", bundle.tree, file)
        for place, listing in self.destination.copies(step.name, step.after).items():
            bundle = next(one for one in bundles if one.digest == listing["digest"])
            self.folders.add(place)
            self.planned.update({f"{place}/{path}": file for path, file in bundle.files.items()})
            self.listings[place] = listing

    def _is_only_line_ends(self, change: Change) -> bool:
        if not (change.status == CHANGED and change.found and (place := self._folder_of(change.path))):
            return False
        path = change.path[len(place) + 1 :]
        return change.owner == OURS and is_as_listed(self.tree, change.found, path, self.listings[place])

    def _folder_of(self, path: str) -> str | None:
        return next((up for up in (path, *ancestors(path)) if up in self.folders), None)

    def _with_strangers_marked(self, changes: list[Change]) -> list[Change]:
        """Someone's copy of a skill is theirs even if only our manifest is missing from it."""
        theirs = {
            folder
            for folder in self.folders
            if self.tree.entries(folder) and not self.owned.lists(f"{folder}/{ENTRY}")
        }
        if not theirs:
            return changes
        return [c._replace(owner=FOREIGN) if self._folder_of(c.path) in theirs else c for c in changes]

    def _built_here(self) -> Iterator[Diagnostic]:
        built = manifest_in(self.tree).files
        for folder in sorted(self.folders):
            if (entry := f"{folder}/{ENTRY}") in built and entry in self.planned:
                yield rules.RESERVED_NAME.at(folder, "this project's own library builds this skill")

    def _without_edits(self, changes: list[Change], problems: list[Diagnostic], force: bool) -> list[Change]:
        """A file that someone added stays, even with `force`; one that they edited, without it."""
        blocking: Collection[str] = in_the_way(changes)
        kept = []
        for change in changes:
            is_edit = change.owner == EDITED and (
                self._folder_of(change.path) or change.path in self.recorded
            )
            if not is_edit or change.path in blocking:
                kept.append(change)
            elif change.status == EXTRA:
                continue
            elif force or change.found is None:
                kept.append(change)
            elif change.planned is None:
                problems.append(rules.EDIT_KEPT.at(change.path, "this was edited, and its source removes it"))
            elif change.planned.digest not in self.recorded.get(change.path, ()):
                problems.append(rules.EDIT_KEPT.at(change.path, "this was edited, and has a newer version"))
        return kept

    def _caches(self) -> list[Change]:
        """What Python left in a skill goes with the skill."""
        return [
            Change(path, STALE, None, None)
            for folder in sorted(self.folders)
            if f"{folder}/{ENTRY}" not in self.planned
            for path, kind in self.tree.walk(folder)
            if kind == FILE and is_cache(path)
        ]
