"""A tree that is held in memory, such as an archive's."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

from skillc.base.paths import basename, parent
from skillc.trees.memo import Memo
from skillc.trees.tree import FILE, FOLDER, LINK, File, Reader, Tree, digest_of


def listings_of(kinds: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Each folder's sorted entries, from the kinds of the paths in them."""
    listings: dict[str, dict[str, str]] = {"": {}}
    for path, kind in kinds.items():
        while (folder := parent(path)) not in listings:
            listings[folder] = {basename(path): kind}
            path, kind = folder, FOLDER
        listings[folder][basename(path)] = kind
    return {folder: dict(sorted(listing.items())) for folder, listing in listings.items()}


class MemoryTree(Tree):
    def __init__(self, members: Mapping[str, tuple[bytes, bool, bool]]) -> None:
        """Each path has its content, whether it is executable, and whether it is a symlink."""
        self.members, self.memo = members, Memo()
        self._listings = listings_of({path: LINK if one[2] else FILE for path, one in members.items()})

    def entries(self, folder: str) -> Mapping[str, str]:
        return self._listings.get(folder, {})

    def readlink(self, path: str) -> str:
        return os.fsdecode(self.read(path))

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        contents = {path: self.read(path) for path in paths}
        return {p: File(digest_of(data), len(data), self.members[p][1], p) for p, data in contents.items()}

    def read(self, path: str) -> bytes:
        if path not in self.members:
            raise FileNotFoundError(2, "not in this archive", path)
        return self.members[path][0]

    def chunks(self, file: File) -> Iterable[bytes]:
        return (self.content(file),)
