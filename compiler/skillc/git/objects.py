"""Reads commits, the index and blobs, with no checkout."""

import os
from typing import NamedTuple

import pygit2

from skillc.base.errors import UsageError
from skillc.git.checkout import Checkout
from skillc.git.command import fields, git

FOLDER, EXECUTABLE, LINK, SUBMODULE = 0o040000, 0o100755, 0o120000, 0o160000


class Entry(NamedTuple):
    mode: int
    id: str


class Repository:
    def __init__(self, git_dir: str) -> None:
        try:
            self.raw = pygit2.Repository(git_dir)
        except pygit2.GitError as error:
            raise UsageError(f"cannot read the Git repository: {error}") from None

    def find_commit(self, revision: str) -> str | None:
        try:
            return str(self.raw.revparse_single(revision).peel(pygit2.Commit).id)
        except (KeyError, ValueError, pygit2.GitError):
            return None

    def commit(self, revision: str) -> str:
        """The id of the commit that a revision names."""
        if found := self.find_commit(revision):
            return found
        hint = "; this clone is shallow, so run `git fetch --unshallow`" if self.raw.is_shallow else ""
        raise UsageError(f'"{revision}" is not a commit in this repository{hint}')

    def parents(self, commit: str) -> list[str]:
        return [str(parent) for parent in self.raw[commit].peel(pygit2.Commit).parent_ids]

    def folder_at(self, commit: str, path: str) -> str | None:
        """The id of the tree at `path` in a commit."""
        tree = self.raw[commit].peel(pygit2.Tree)
        if path and (path not in tree or tree[path].filemode != FOLDER):
            return None
        return str(tree[path].id if path else tree.id)

    def entries(self, tree_id: str) -> dict[str, Entry]:
        tree = self.raw[tree_id].peel(pygit2.Tree)
        return {os.fsdecode(e.raw_name or b""): Entry(int(e.filemode), str(e.id)) for e in tree}

    def size(self, blob_id: str) -> int:
        return int(self.raw.odb.read_header(blob_id)[1])

    def blob(self, blob_id: str) -> bytes:
        try:
            return self.raw.odb.read(blob_id)[1]
        except KeyError:
            raise UsageError(
                f"this clone lacks the Git object {blob_id}; fetch it without a filter"
            ) from None


def staged_entries(checkout: Checkout, folder: str) -> dict[str, Entry]:
    """The index below `folder`, as the next commit would record it."""
    env = {"GIT_INDEX_FILE": checkout.index_file}
    # `git add --intent-to-add` leaves entries that a commit does not include.
    intended = fields(
        git(folder, "diff-files", "-z", "--name-only", "--relative", "--diff-filter=A", env=env)
    )
    entries = {}
    for row in fields(git(folder, "ls-files", "-z", "--stage", env=env)):
        facts, _, path = row.partition("\t")
        mode, blob_id, stage = facts.split()
        if stage != "0":
            raise UsageError(f"{path} has a merge conflict; resolve it and `git add` it first")
        entries[path] = Entry(int(mode, 8), blob_id)
    for path in intended:
        del entries[path]
    return entries
