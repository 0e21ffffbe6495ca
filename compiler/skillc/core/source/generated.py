"""Tells the files that skillc wrote from their authors' own."""

from functools import cached_property

from skillc.base.paths import MANIFEST
from skillc.core.queries.query import query
from skillc.core.trees.journal import Journal, last_manifest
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
        assert isinstance(self.tree, WorkTree)
        return b"".join([last_manifest(self.tree), *Journal(self.tree.root).manifests()])
