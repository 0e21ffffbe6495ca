"""Opens what a user names as a source of skills (a folder, an archive or a Git remote) as a tree."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.errors import UsageError
from skillc.base.paths import SOURCE, is_junk, parent
from skillc.core.source.address import Address, is_url
from skillc.core.source.walk import is_skill
from skillc.core.trees import tree as kinds
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree

if TYPE_CHECKING:
    from skillc.core.git.remote import Consent, Remote

FOLDER, ARCHIVE, GIT = "folder", "archive", "git"


class Origin(NamedTuple):
    kind: str
    location: str  # an absolute path, or a URL without credentials
    tree: Tree
    commit: str | None = None
    below: str = ""  # the folder that was asked for, or that an archive has everything in
    ref: str | None = None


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
    raise UsageError(f'"{source}" is not a folder, an archive, a Git URL or an owner/repo')


@contextmanager
def open_origin(address: Address, consent: Consent | None = None) -> Iterator[Origin]:
    """Nothing is written to the source or unpacked. The tree can be read only inside the `with`."""
    source = address.place
    kind = origin_kind(source, address.ref)
    if kind == FOLDER:
        yield Origin(kind, os.path.abspath(source), WorkTree(source))
    elif kind == ARCHIVE:
        from skillc.core.formats.archive import read_archive
        from skillc.core.trees.memory import MemoryTree

        tree = MemoryTree(read_archive(source))
        yield Origin(kind, os.path.abspath(source), tree, below=_unwrapped(tree))
    else:
        from skillc.core.git.remote import open_remote

        with open_remote(source, consent=consent) as remote:
            yield origin_at(remote, address)


def origin_at(remote: Remote, address: Address) -> Origin:
    """Where one folder is asked for, a file is fetched only when it is read."""
    from skillc.core.git.remote import without_credentials

    address = address.settled(remote)
    commit = remote.fetch(address.ref, lazily=bool(address.path))
    tree, location = tree_at(remote, commit), without_credentials(remote.url)
    if (below := tree.resolve(address.path)) is None or not tree.kind(below):
        raise UsageError(f"{location} has no {address.path} at {address.ref or 'its default branch'}")
    if tree.kind(below) != kinds.FOLDER:  # the page of one of a skill's files
        while below and not is_skill(tree, below):
            below = parent(below)
    return Origin(GIT, location, tree, commit, below, address.ref)


def _unwrapped(tree: Tree) -> str:
    """A download of a repository has everything in one folder."""
    names = [name for name in tree.entries("") if not is_junk(name)]
    wrapped = len(names) == 1 and names[0] != SOURCE and tree.kind(names[0]) == kinds.FOLDER
    return names[0] if wrapped else ""


def tree_at(remote: Remote, commit: str | None) -> Tree:
    """A commit that has been fetched; an empty tree for None."""
    from skillc.core.trees.git_tree import GitTree

    return GitTree(remote, commit)
