"""Canaries: changes that only some targets get, while the others are built from the sources before them.

The earlier sources are kept in the tree, so a build needs no history. Their suffix keeps them from
being taken for skills, by skillc or by anything else that searches a repository for SKILL.md.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from skillc.base.paths import ancestors, basename, is_canonical, is_junk, is_within, parent
from skillc.source import rules
from skillc.source.records import Records
from skillc.trees.tree import FILE, FOLDER, File, Reader, Tree

RECORD = "canary.yaml"
SUFFIX = ".previous"


class Canary(NamedTuple):
    proposal: str
    targets: list[str]
    previous: dict[str, File | None]  # by the source's path; None for one that the change added


def read_canaries(records: Records, root: str) -> list[Canary]:
    """`root` is the real path of skill-src/_canary."""
    tree, canaries = records.tree, []
    for proposal in (name for name, kind in tree.entries(root).items() if kind == FOLDER):
        path = f"{root}/{proposal}/{RECORD}"
        if (data := records.read(path, "canary")) is None:
            continue
        previous: dict[str, File | None] = dict.fromkeys(filter(is_canonical, data.get("added", ())))
        for number, source in enumerate(data.get("kept", ())):
            copy = f"{root}/{proposal}/{source}{SUFFIX}"
            if is_canonical(source) and tree.kind(copy) == FILE and not any(map(is_junk, source.split("/"))):
                previous[source] = tree.file(copy)
            else:
                fix = "Restore it from Git; only `skillc proposal` should change this folder."
                records.report(rules.MISSING_FILE, path, ("kept", number), f"there is no {copy}", fix)
        canaries.append(Canary(proposal, data["targets"], previous))
    return canaries


class Overlay(Tree):
    """Another tree, with some files replaced, added or (where None) removed."""

    def __init__(self, tree: Tree, replaced: Mapping[str, File | None]) -> None:
        self.tree, self.replaced, self.memo = tree, replaced, tree.memo
        self._changes: dict[str, dict[str, str | None]] = {}
        for path, file in replaced.items():
            self._changes.setdefault(parent(path), {})[basename(path)] = FILE if file else None
        # Deepest first: a folder is there for as long as anything is in it.
        for folder in sorted({up for path in replaced for up in ancestors(path)}, key=len, reverse=True):
            if not replaced.get(folder):
                kind = FOLDER if self.entries(folder) else None
                self._changes.setdefault(parent(folder), {})[basename(folder)] = kind

    def entries(self, folder: str) -> Mapping[str, str]:
        if folder not in self._changes:
            return self.tree.entries(folder)
        merged = {**self.tree.entries(folder), **self._changes[folder]}
        return {name: kind for name in sorted(merged) if (kind := merged[name])}

    def kind(self, path: str) -> str | None:
        changes, name = self._changes.get(parent(path), {}), basename(path)
        return changes[name] if name in changes else self.tree.kind(path)

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        paths = list(paths)
        found = self.tree.files([path for path in paths if path not in self.replaced], readers)
        return {path: self.replaced.get(path) or found[path] for path in paths}

    def read(self, path: str) -> bytes:
        return self.content(self.file(path))

    def content(self, file: File) -> bytes:
        return self.tree.content(file)

    def chunks(self, file: File) -> Iterable[bytes]:
        return self.tree.chunks(file)

    def readlink(self, path: str) -> str:
        return self.tree.readlink(path)

    def has_ignore_file(self) -> bool:
        return self.tree.has_ignore_file()

    def ignored(self, folder: str) -> frozenset[str]:
        return frozenset(
            p for p in self.tree.ignored(folder) if not any(is_within(r, p) for r in self.replaced)
        )
