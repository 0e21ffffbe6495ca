"""`verify PATH`: finds the bundles at a path, and checks each."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import ENTRY, is_junk, join
from skillc.core.source.address import Address
from skillc.core.source.model import Record
from skillc.core.source.origin import open_origin
from skillc.core.trees.tree import FILE, FOLDER, Tree
from skillc.ship import rules
from skillc.ship.bundle import BUNDLE_MANIFEST, is_manifest
from skillc.ship.installing.destination import locked_folders
from skillc.ship.verify import check_folder

_DEPTH = 4  # enough for a project's host folders, and for a registry


class BundleVerdict(NamedTuple):
    path: str
    name: str
    version: str
    files: int
    diagnostics: list[Diagnostic]

    @property
    def ok(self) -> bool:
        return not errors(self.diagnostics)


def verify(path: str) -> tuple[list[BundleVerdict], list[Diagnostic]]:
    """A bundle as a folder or an archive, or a folder of them. Also says what could not be checked."""
    path = os.path.normpath(path)
    if not os.path.lexists(path):
        raise UsageError(f"there is no {path}")
    if os.path.islink(path) or not (os.path.isdir(path) or os.path.isfile(path)):
        fix = "Name the real folder or archive."
        raise Refusal(rules.BUNDLE_UNSAFE.at(path, "this is a symlink or a special file", fix=fix))
    locked = locked_folders(path) if os.path.isdir(path) else {}
    verdicts, unchecked = list[BundleVerdict](), list[Diagnostic]()
    with open_origin(Address(path)) as origin:
        tree = origin.tree
        for place in _candidates(tree, "", locked):
            shown = join("" if path == "." else path, place) or "."
            if tree.kind(place) == FILE:
                try:
                    verdicts += verify(shown)[0] if origin.kind == "folder" else []
                except Refusal as refusal:
                    verdicts.append(BundleVerdict(shown, "", "", 0, list(refusal.diagnostics)))
            elif place and place not in locked and not _has_manifest(tree, place):
                unchecked.append(rules.NOT_VERIFIED.at(shown, "this skill has no manifest"))
            else:
                manifest, files, found = check_folder(tree, place, locked.get(place))
                found = [one.moved(os.path.normpath(join(path, one.path))) for one in found]
                about = (manifest.get("name", ""), manifest.get("version", ""))
                verdicts.append(BundleVerdict(shown, about[0], about[1], len(files), found))
    if not verdicts:
        raise Refusal(rules.BUNDLE_MANIFEST.at(path, f"there is no bundle here: no {BUNDLE_MANIFEST}"))
    return verdicts, unchecked


def _candidates(tree: Tree, folder: str, locked: dict[str, Record]) -> Iterator[str]:
    """Skill folders and zips. A locked folder counts even if it is gone."""
    found = set(locked)

    def visit(folder: str, depth: int) -> None:
        listing = tree.entries(folder)
        if folder in locked or ENTRY in listing or tree.kind(join(folder, BUNDLE_MANIFEST)):
            found.add(folder)
            return
        for name, kind in listing.items():
            if (
                kind == FILE
                and name.endswith(".zip")
                and ({name[:-4], "index.json"} & listing.keys() or packaged)
            ):
                found.add(join(folder, name))
            elif kind == FOLDER and depth < _DEPTH and not is_junk(name) and name != "node_modules":
                visit(join(folder, name), depth + 1)

    packaged = tree.kind(".skillc-package.json")
    visit(folder, 0)
    return iter(sorted(found))


def _has_manifest(tree: Tree, folder: str) -> bool:
    """A symlink in its place counts, so that it is refused."""
    kind = tree.kind(place := join(folder, BUNDLE_MANIFEST))
    if kind == FILE and all(its_kind == FILE for _, its_kind in tree.walk(folder)):
        return is_manifest(tree, tree.file(place))
    return kind is not None or tree.kind(join(folder, "assets")) not in (None, FILE, FOLDER)
