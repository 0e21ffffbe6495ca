"""Finds the files that a symlink brings from a skill that is not published into one that is."""

from collections.abc import Container, Mapping

from skillc.base.paths import ENTRY, ancestors
from skillc.core.source.model import Library
from skillc.core.trees.tree import File


def kept_back(library: Library, published: Container[str], files: Mapping[str, File]) -> list[str]:
    """The paths of such files among `files`. `published` has the folders of the published skills."""
    found = []
    for path, file in files.items():
        owner = next((up for up in ancestors(file.source) if up in library.found.skills), None)
        if path != ENTRY and owner is not None and owner not in published:
            found.append(path)
    return found
