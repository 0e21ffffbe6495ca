"""Opens what a user names as a source of skills (a folder, an archive or a Git remote) as a tree."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.errors import UsageError
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree

if TYPE_CHECKING:
    from skillc.core.git.remote import Remote

FOLDER, ARCHIVE, GIT = "folder", "archive", "git"


class Origin(NamedTuple):
    kind: str
    location: str  # an absolute path, or a URL without credentials
    tree: Tree
    commit: str | None = None


def is_url(source: str) -> bool:
    """`scheme://...`, or Git's `user@host:path`."""
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*://|[\w.@-]{2,}:(?!:)", source) is not None


def origin_kind(source: str, ref: str | None = None) -> str:
    """A checkout is read as it is on disk, unless a `ref` of it is asked for."""
    if os.path.isdir(source):
        is_bare = os.path.isfile(f"{source}/HEAD") and os.path.isdir(f"{source}/objects")
        return GIT if ref or is_bare else FOLDER
    if os.path.isfile(source):
        if ref:
            raise UsageError(f"{source} is a file, so it has no revisions")
        return ARCHIVE
    if is_url(source):
        return GIT
    raise UsageError(f'"{source}" is not a folder, an archive or a Git URL')


@contextmanager
def open_origin(source: str, ref: str | None = None) -> Iterator[Origin]:
    """Nothing is written to the source or unpacked. The tree can be read only inside the `with`."""
    kind = origin_kind(source, ref)
    if kind == FOLDER:
        yield Origin(kind, os.path.abspath(source), WorkTree(source))
    elif kind == ARCHIVE:
        from skillc.core.formats.archive import read_archive
        from skillc.core.trees.memory import MemoryTree

        yield Origin(kind, os.path.abspath(source), MemoryTree(read_archive(source)))
    else:
        from skillc.core.git.remote import open_remote, without_credentials

        with open_remote(source) as remote:
            commit = remote.fetch(ref)
            yield Origin(kind, without_credentials(remote.url), tree_at(remote, commit), commit)


def tree_at(remote: Remote, commit: str | None) -> Tree:
    """A commit that has been fetched; an empty tree for None."""
    from skillc.core.trees.git_tree import GitTree

    return GitTree(remote, commit)
