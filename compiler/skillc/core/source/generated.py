"""Tells the files that skillc wrote from their authors' own."""

import os
from contextlib import suppress
from functools import cached_property

from skillc.base.paths import MANIFEST, STATE
from skillc.core.queries.query import query
from skillc.core.trees.tree import FILE, Tree
from skillc.core.trees.work import WorkTree


@query
def is_generated(tree: Tree, path: str) -> bool:
    """A query of its own, since the manifest changes with every edit and this answer does not."""
    if _Records not in tree.results.scratch:
        tree.results.scratch[_Records] = _Records(tree)
    records: _Records = tree.results.scratch[_Records]
    has_manifest = tree.kind(MANIFEST) == FILE and bool(tree.file(MANIFEST))
    if (entry := f'"{path}": {{'.encode(errors="replace")) in (records.committed if has_manifest else b""):
        return True
    return (
        isinstance(tree, WorkTree)
        and entry in records.local
        and not (has_manifest and tree.git.is_tracked(path))
    )


class _Records:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree

    @cached_property
    def committed(self) -> bytes:
        return self.tree.read(MANIFEST)

    @cached_property
    def local(self) -> bytes:
        """A build may have been killed, or its manifest taken back."""
        tree, found = self.tree, b""
        assert isinstance(tree, WorkTree)
        journal = f"{tree.root}/{STATE}/journal"
        unfinished = os.listdir(journal) if os.path.isdir(journal) else []
        for path in (tree.last_manifest_file, *(f"{journal}/{name}" for name in unfinished)):
            with suppress(OSError), open(path, "rb") as stream:
                found += stream.read()
        return found
