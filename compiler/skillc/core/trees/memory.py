"""A tree that is held in memory, such as an archive's."""

import os
from collections.abc import Iterable, Mapping

from skillc.base.errors import Refusal
from skillc.base.paths import basename, parent
from skillc.core.git.conversions import lfs_pointer
from skillc.core.queries.memo import Memo
from skillc.core.queries.results import Results
from skillc.core.trees import rules
from skillc.core.trees.tree import FILE, FOLDER, LINK, File, Reader, Tree, digest_of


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
        self.members, self.memo, self.results = members, Memo(), Results()
        self._listings = listings_of({path: LINK if one[2] else FILE for path, one in members.items()})

    def entries(self, folder: str) -> Mapping[str, str]:
        return self._listings.get(folder, {})

    def readlink(self, path: str) -> str:
        return os.fsdecode(self.read(path))

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        found = {path: self.members[path] for path in paths}
        return {
            path: File(*(lfs_pointer(data) or (digest_of(data), len(data))), executable, path)
            for path, (data, executable, _) in found.items()
        }

    def read(self, path: str) -> bytes:
        if path not in self.members:
            raise FileNotFoundError(2, "not in this archive", path)
        if lfs_pointer(content := self.members[path][0]):
            fix = "The archive was made without its Git LFS files. Use the Git repository instead."
            raise Refusal(rules.NOT_FETCHED.at(path, "this is a Git LFS pointer, and not the file", fix=fix))
        return content

    def chunks(self, file: File) -> Iterable[bytes]:
        return (self.content(file),)
