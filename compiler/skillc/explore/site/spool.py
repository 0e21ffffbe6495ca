"""Holds the site's pages on disk until they are written, so that memory does not grow with the library."""

import os
from collections.abc import Iterable

from skillc.core.trees.memory import MemoryTree
from skillc.core.trees.tree import File, Tree, digest_of

Place = tuple[str, int, int, int]  # a digest, a size, and the file and offset in the spool


class Spool(MemoryTree):
    """A source for the writer: the pages that were put in it, and otherwise the library's files."""

    def __init__(self, folder: str, library: Tree) -> None:
        super().__init__({})
        self._folder, self._library = folder, library
        self._places: dict[str, tuple[int, int]] = {}

    def put(self, content: bytes) -> Place:
        """Each worker process appends to a file of its own."""
        with open(f"{self._folder}/{os.getpid()}", "ab") as stream:
            offset = stream.tell()
            stream.write(content)
        return digest_of(content), len(content), os.getpid(), offset

    def file_at(self, place: Place) -> File:
        digest, size, name, offset = place
        self._places[digest] = name, offset
        return File(digest, size, False, "")

    def chunks(self, file: File) -> Iterable[bytes]:
        if file.source or file.content is not None:
            return self._library.chunks(file)
        name, offset = self._places[file.digest]
        with open(f"{self._folder}/{name}", "rb") as stream:
            stream.seek(offset)
            return (stream.read(file.size),)
