"""The two trees of a change, and the canonical diff between them."""

import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

from skillc.base.errors import UsageError
from skillc.base.paths import CONFIG, SOURCE, STATE, basename, is_canonical, is_within, join, parent
from skillc.core.git import history
from skillc.core.git.checkout import FOLDER
from skillc.core.git.objects import INDEX, Entry, Repository
from skillc.core.queries.results import key_of
from skillc.core.trees.git_tree import GitTree, require_checkout
from skillc.core.trees.tree import Tree, digest_of
from skillc.core.trees.work import WorkTree

WORKFLOWS = ".github/workflows"


class LibraryTree(GitTree):
    """A library's folder in a revision, from which the rest of the repository can be reached."""

    def __init__(self, repository: Repository, revision: str | None, prefix: str, work: WorkTree) -> None:
        super().__init__(repository, revision, prefix, work)
        self.revision, self.prefix, self._work = revision, prefix, work

    @cached_property
    def top(self) -> GitTree:
        return GitTree(self.repository, self.revision, "", self._work) if self.prefix else self

    def entry(self, path: str) -> Entry | None:
        if self.prefix and path.startswith("../"):
            return self.top.entry(posixpath.normpath(join(self.prefix, path)))
        return super().entry(path)


class FileChange(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None

    @property
    def status(self) -> str:
        return "changed" if self.old and self.new else "added" if self.new else "removed"

    def reversed(self) -> FileChange:
        return FileChange(self.path, self.new, self.old)


class RevisionRange(NamedTuple):
    base: str | None  # None before a root commit
    head: str | None  # None while the change is not committed
    before: LibraryTree
    after: LibraryTree

    def __str__(self) -> str:
        return f"{(self.base or 'nothing')[:12]}..{(self.head or 'uncommitted')[:12]}"

    def reversed(self) -> RevisionRange:
        return RevisionRange(self.head, self.base, self.after, self.before)

    def recall(self, name: str, key: object = None) -> Any:
        """What `remember` was given for these two commits and this key; None if nothing."""
        results, name = self.after.results, key_of(__name__, name)
        record = results.record(name) if results.holds(self.after, name) else None
        if record and record.is_readable() and record.value[0] == (self.base, self.head, key):
            return record.value[1]
        return None

    def remember(self, name: str, value: object, key: object = None) -> None:
        """Keep a result of the two commits in the query cache. Their ids stand for all that it read."""
        if self.head and self.after.is_cached and (self.base is None or self.before.is_cached):
            self.after.results.assume(
                self.after, key_of(__name__, name), ((self.base, self.head, key), value), []
            )

    def differences(self, folder: str = "") -> Iterator[FileChange]:
        """Every file that differs. Folders with one id are never opened."""
        for name in self.before.entries(folder).keys() | self.after.entries(folder).keys():
            path = join(folder, name)
            old, new = self.before.entry(path), self.after.entry(path)
            if old != new or not (old and old.id):
                if any(entry and entry.mode == FOLDER for entry in (old, new)):
                    yield from self.differences(path)
                if _as_file(old) != _as_file(new):
                    yield FileChange(path, _as_file(old), _as_file(new))

    def authors(self, paths: list[str]) -> list[str]:
        """Who Git says wrote the commits in the range that touch these files."""
        return sorted(set(self._commit_authors(paths)))

    def is_one_commit(self, paths: list[str]) -> bool:
        return len(self._commit_authors(paths)) == 1

    def _commit_authors(self, paths: list[str]) -> list[str]:
        repository = self.after.repository
        tip = self.head or repository.find_commit("HEAD")
        inside = [posixpath.normpath(join(self.after.prefix, path)) for path in paths]
        inside = [path for path in inside if is_canonical(path)]
        return history.authors(repository.folder, self.base, tip, inside) if tip and inside else []

    def among(self, paths: Iterable[str]) -> list[FileChange]:
        """Those of these files that differ."""
        found = (FileChange(p, file_entry(self.before, p), file_entry(self.after, p)) for p in {*paths})
        return sorted(change for change in found if change.old != change.new)


def file_entry(tree: GitTree, path: str) -> Entry | None:
    return _as_file(tree.entry(path))


def text_at(tree: Tree, path: str) -> str:
    """Empty if there is no such file."""
    real = tree.find(path)
    return tree.read(real).decode("utf-8-sig", "replace") if real else ""


def _as_file(entry: Entry | None) -> Entry | None:
    return None if entry and entry.mode == FOLDER else entry


def change_digest(files: Iterable[FileChange]) -> str:
    """It names no commit, so it survives a rebase or squash, and can sit in the commit that it describes."""
    absent = Entry(0, "-")
    sides = sorted((os.fsencode(path), old or absent, new or absent) for path, old, new in files)
    rows = (f"{old.mode:06o} {new.mode:06o} {old.id} {new.id} ".encode() + path for path, old, new in sides)
    return digest_of(b"".join(row + b"\0" for row in rows))


class Revisions:
    """A library's Git history. All its trees share one memo, so each blob is parsed once."""

    def __init__(self, work: WorkTree) -> None:
        self.work, self.checkout = work, require_checkout(work)
        self.git = history.History(self.checkout.top, self.checkout)
        self.prefix = work.root[len(self.checkout.top) + 1 :].replace(os.sep, "/")
        self.head = self.git.find_commit("HEAD")
        self._status: Callable[[], dict[str, str]] | None = None

    def tree(self, revision: str | None, prefix: str | None = None) -> LibraryTree:
        return LibraryTree(self.git, revision, self.prefix if prefix is None else prefix, self.work)

    def on_disk(self, paths: list[str]) -> LibraryTree:
        """HEAD with these paths as the working tree has them."""
        return self.tree(history.tree_with(self.work.root, self.head, paths))

    def start_status(self) -> None:
        """Let Git work out `uncommitted` meanwhile."""
        above = "../" * len(self.prefix.split("/")) + WORKFLOWS if self.prefix else WORKFLOWS
        self._status = self._status or history.start_status(self.checkout, self.work.root, [".", above])

    @cached_property
    def uncommitted(self) -> dict[str, str]:
        """What differs from HEAD in the library and in CI's workflows, each with its `git status`."""
        self.start_status()
        assert self._status
        return {path: status for path, status in self._status().items() if not is_within(path, STATE)}

    def between(self, base: str | None, head: str | None, after: LibraryTree | None = None) -> RevisionRange:
        """With no `head`, `after` is the uncommitted tree."""
        after, before = after or self.tree(head), self.tree(base)
        if base and not before.kind(SOURCE) and not before.kind(CONFIG):
            before = self._before_move(base, head) or before
        return RevisionRange(base, head, before, after)

    def _before_move(self, base: str, head: str | None) -> LibraryTree | None:
        """A library that moves to another folder does not start afresh."""
        for path in history.deleted_paths(self.checkout, base, head):
            above, found, _ = f"/{path}".partition(f"/{SOURCE}/")
            if found and not (head and self.tree(head, above[1:]).kind(SOURCE)):
                return self.tree(base, above[1:])
            if basename(path) == CONFIG:
                return self.tree(base, parent(path))
        return None

    def committed(self, base: str | None = None, head: str = "HEAD") -> RevisionRange:
        """From the merge base with `base`, or else from the first parent."""
        if head == "HEAD" and self.head is None:
            raise UsageError("this repository has no commit yet; commit the library first")
        tip = self.git.commit(head)
        return self.between(self._start(base, tip) if base else self.git.first_parent(tip), tip)

    def staged(self, base: str | None = None) -> RevisionRange:
        start = self._start(base, self.head) if base and self.head else self.head
        return self.between(start, None, self.tree(INDEX))

    @cached_property
    def branch_start(self) -> str | None:
        """Where HEAD left the default branch. None on that branch, or if it is not known."""
        default = self.git.default_branch()
        if not (default and self.head) or default.removeprefix("origin/") == self.git.current_branch():
            return None
        # The local branch is ahead of the remote's until it is pushed.
        tips = filter(None, map(self.git.find_commit, (default, default.removeprefix("origin/"))))
        start = self.git.git("merge-base", self.head, *tips, ok=(0, 1)).decode().strip()
        return start if start and start != self.head else None

    def named(self, written: str) -> RevisionRange:
        """`BASE..HEAD`, `BASE...HEAD` or `BASE`, as a pull request shows it: from the merge base."""
        base, _, head = written.replace("...", "..").partition("..")
        return self.committed(base or "HEAD" if written else None, head or "HEAD")

    def _start(self, base: str, tip: str) -> str | None:
        # For a new branch CI passes zeros, and after a force push a commit that no clone has.
        if re.fullmatch("[0-9a-f]{40,64}", base) and not self.git.find_commit(base):
            fork = self.git.fork_point(tip)
            if fork or not base.strip("0"):
                return fork
        return self.git.merge_base(self.git.commit(base), tip)
