"""Recognises installed files that differ from the lock file, and that nobody has edited."""

from collections.abc import Iterator

from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY
from skillc.core.source.model import Record
from skillc.core.trees.tree import FILE, Tree
from skillc.ship.bundle import BUNDLE_MANIFEST
from skillc.ship.verify import is_as_listed, read_bundle_manifest


def written_before(tree: Tree, place: str, name: str, locked: Record) -> Iterator[tuple[str, str]]:
    """Paths in an installed skill, each with a digest that is skillc's work.

    Git may have changed line ends. And after a pull the lock file is newer than the folder, whose own
    manifest then says what was installed.
    """
    if not tree.kind(f"{place}/{ENTRY}"):
        return
    listings = [locked]
    manifest = f"{place}/{BUNDLE_MANIFEST}"
    if tree.kind(manifest) == FILE and (own := tree.file(manifest)).digest != locked["files"].get(
        BUNDLE_MANIFEST
    ):
        try:
            if (earlier := read_bundle_manifest(tree, place))["name"] == name:
                listings.append(earlier)
                yield BUNDLE_MANIFEST, own.digest
        except Refusal:
            pass  # it is the skill's own file, or it has been edited
    for listing in listings:
        there = {path: f"{place}/{path}" for path in listing["files"] if tree.kind(f"{place}/{path}") == FILE}
        files = tree.files(there.values())
        for path, real in there.items():
            if is_as_listed(tree, files[real], path, listing):
                yield path, files[real].digest
