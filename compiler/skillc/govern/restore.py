"""Changes sources on disk for a decision and rebuilds; if the build refuses, puts everything back."""

import os

from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal
from skillc.base.paths import ancestors, join
from skillc.core.engine.build import build
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.transaction import commit
from skillc.core.git import history
from skillc.core.git.checkout import EXECUTABLE, LINK, SUBMODULE
from skillc.core.source.canary import read_canaries
from skillc.core.source.model import Record
from skillc.core.source.records import YamlLoader
from skillc.core.trees.git_tree import GitTree
from skillc.core.trees.tree import FILE, FOLDER, File
from skillc.core.trees.work import WorkTree
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.eval_changes import EvalChanges
from skillc.govern.ledger import Ledger
from skillc.govern.required_approvals import dependents
from skillc.govern.revisions import FileChange, Revisions, file_entry


class Restoration:
    """Files to put back as they were. Raises `Refusal` if that would lose or break later work."""

    def __init__(self, revisions: Revisions, ledger: Ledger, files: list[FileChange], canary: str) -> None:
        self.work, self.files = revisions.work, files
        self.paths = [file.path for file in files]
        self.revisions, self.disk = revisions, revisions.on_disk(self.paths)
        self.head, self.staged = revisions.tree(revisions.head), GitTree.staged(self.work)
        problems = [
            rules.LATER_WORK.at(file.path, f"this {how}")
            for file in files
            if (how := self._later_work(file) or self._in_the_way(file))
        ]
        for other in read_canaries(YamlLoader(self.work), canary.rpartition("/")[0]):
            for path in (
                other.previous.keys() & self.paths if not canary.endswith(f"/{other.proposal}") else ()
            ):
                problems.append(rules.LATER_WORK.at(path, f"this is under the canary {other.proposal}"))
        if problems:
            raise Refusal(*problems)
        restored = dict.fromkeys(path for path, _ in self.disk.walk(canary)) | {f.path: f.new for f in files}
        entries = {join(revisions.prefix, path): entry for path, entry in restored.items()}
        tree_id = history.tree_replacing(revisions.checkout.top, revisions.git.commit("HEAD"), entries)
        self.change = Change(revisions.between(revisions.head, None, revisions.tree(tree_id)))
        self.eval_changes = EvalChanges(self.change)
        broken = [*self.change.errors, *dependents(self.change, self.eval_changes, ledger)]
        if broken:
            raise Refusal(
                *(
                    rules.LATER_WORK.at(d.path, f"after the rollback, {d.message}", d.line, d.column)
                    for d in broken
                )
            )

    def _later_work(self, file: FileChange) -> str:
        """A file that is already restored is fine, so a rollback that was killed can be run again."""
        known = (file.old, file.new)
        if file_entry(self.head, file.path) not in known:
            latest = history.commits_touching(self.work.root, "HEAD", [file.path], 1)
            return f"was changed by a later commit ({', '.join(commit[:12] for commit in latest)})"
        if file_entry(self.staged, file.path) not in known:
            return "has a staged edit"
        return "has an uncommitted edit" if file_entry(self.disk, file.path) not in known else ""

    def _in_the_way(self, file: FileChange) -> str:
        """What Git does not list: an ignored file, or something else at a path that is to come back."""
        if (
            any(entry and entry.mode == SUBMODULE for entry in file[1:])
            and file_entry(self.disk, file.path) != file.new
        ):
            return (
                f"is a submodule; first {f'check out {file.new.id[:12]} in it' if file.new else 'remove it'}"
            )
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
        measurement = self.eval_changes.measurement
        failures = [found.message for found in measurement.failures()] if measurement else []
        return {
            "passed": not failures,
            "failures": failures,
            "routing": measurement.records() if measurement else [],
        }

    def stage(self, edit_set: EditSet) -> None:
        due = [file for file in self.files if file_entry(self.disk, file.path) != file.new]
        for path, _, new in sorted(due, key=lambda file: file.new is not None):
            if new is None or new.mode == LINK or edit_set.kind(path) != FILE:
                edit_set.remove(path)
            if new and new.mode == LINK:
                edit_set.relink(path, os.fsdecode(self.revisions.git.blob(new.id)))
            elif new:
                top, prefix = self.revisions.checkout.top, self.revisions.prefix
                content = history.as_checked_out(top, new.id, join(prefix, path))
                edit_set.copy(path, self.work, File.of(content, path, new.mode == EXECUTABLE))


def rebuild_with(
    work: WorkTree, folder: str, files: dict[str, File], sources: Restoration | None = None
) -> None:
    """Make a canary's folder hold these files, restore any sources, and build."""
    edit_set = EditSet(work)
    for path, file in files.items():
        edit_set.copy(f"{folder}/{path}", work, file)
    for path, _ in work.walk(folder):
        if path not in edit_set.written:
            edit_set.remove(path)
    if sources:
        sources.stage(edit_set)

    def rebuild() -> None:
        if problems := errors(build(work).diagnostics):
            raise Refusal(*problems)

    commit(edit_set, "proposal", rebuild)
