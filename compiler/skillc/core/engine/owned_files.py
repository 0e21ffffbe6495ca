"""Which files skillc wrote, according to records of them. `compare` asks this of any folder."""

from collections.abc import Collection, Iterable, Iterator

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import MANIFEST
from skillc.core.emit.manifest import Manifest, read_manifest
from skillc.core.engine import rules
from skillc.core.trees.tree import FILE, Tree


def manifest_in(tree: Tree, path: str = MANIFEST) -> Manifest:
    if tree.kind(path) != FILE:
        return Manifest({}, {}, "missing")
    file = tree.file(path)
    return read_manifest(tree.content(file)) if file.size <= 256 * limits.MIB else Manifest({}, {}, "foreign")


class OwnedFiles:
    def __init__(self, manifest_path: str, manifest: Manifest, also: Iterable[Manifest] = ()) -> None:
        """`manifest` is the record in the folder. `also` has others, such as those of unfinished runs."""
        if manifest.state == "newer":
            raise Refusal(rules.NEWER_MANIFEST.at(manifest_path, "this skillc cannot read it"))
        self.manifest_path, self.manifest = manifest_path, manifest
        self.current = [manifest, *also]
        self.originals: dict[str, str] = {}
        self.diagnostics: list[Diagnostic] = []

    def records(self) -> Iterator[Manifest]:
        """Those that are slow to get come last, and are read only when the others say no."""
        return iter(self.current)

    def wrote(self, path: str, digests: Collection[str], section: str = "files") -> bool:
        """Whether skillc wrote one of these digests at this path."""
        return any(digest in getattr(m, section).get(path, ()) for m in self.records() for digest in digests)

    def lists(self, path: str) -> bool:
        return any(path in m.files for m in self.records())

    def contested(self, path: str) -> bool:
        """Whether the sides of a merge disagree about a path, so that Git may have blended them."""
        return False
