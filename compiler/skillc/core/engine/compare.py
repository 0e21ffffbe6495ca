"""Finds how a tree differs from planned files, and whose each difference is."""

from collections.abc import Collection, Iterable, Mapping

from skillc.base.paths import ENTRY, ancestors, is_junk, is_within
from skillc.core.engine.owned_files import OwnedFiles
from skillc.core.engine.report import (
    CHANGED,
    EDITED,
    EXTRA,
    FOREIGN,
    MISSING,
    MODE_CHANGED,
    OURS,
    SAVE_FIRST,
    STALE,
    Change,
)
from skillc.core.trees.tree import FILE, FOLDER, File, Tree


def compare(
    tree: Tree, planned: Mapping[str, File], folders: Collection[str], stale: Iterable[str], owned: OwnedFiles
) -> list[Change]:
    """`folders` are the planned skill folders. Nothing beside them is looked at, unless it is `stale`."""
    folders = set(folders)
    kinds = kinds_below(tree, folders)
    for path in planned:
        if path not in kinds and folders.isdisjoint(above := ancestors(path)):
            kinds |= _probe(tree, path, above)
    stale = {
        path
        for path in stale
        if (kind := tree.kind(path)) == FILE or (kind and path in owned.originals and kind != FOLDER)
    }
    found = tree.files(
        [path for path, kind in kinds.items() if kind == FILE and path in planned]
        + [p for p in stale if tree.kind(p) == FILE]
    )
    changes = []
    for path, file in planned.items():
        there = found.get(path)
        if there is None:
            changes.append(Change(path, CHANGED if path in kinds else MISSING, file, None))
        elif there[0] != file[0] and not there.same_content(file):
            changes.append(Change(path, CHANGED, file, there))
        elif there[2] != file[2]:
            changes.append(Change(path, MODE_CHANGED, file, there))
    changes += [Change(path, STALE, None, found.get(path)) for path in stale]
    changes += [
        Change(p, EXTRA, None, None)
        for p, kind in kinds.items()
        if kind != FOLDER and p not in planned and p not in stale
    ]
    return sorted(
        (
            change
            if change.status in (MISSING, MODE_CHANGED)
            else change._replace(owner=_owner(tree, change, folders, owned))
            for change in changes
        ),
        key=lambda change: change.path,
    )


def in_the_way(changes: list[Change]) -> set[str]:
    """The extra files that stand where a planned file or its folder must go."""
    extras = {change.path for change in changes if change.status == EXTRA}
    if not extras:
        return extras
    wanted = {change.path for change in changes if change.planned}
    above = {folder for path in wanted for folder in ancestors(path)}
    return {path for path in extras if path in above or not wanted.isdisjoint(ancestors(path))}


def read_below(tree: Tree, folders: Iterable[str]) -> None:
    """Read every file in these folders in one pass, which is shared among the cores."""
    tree.files(path for path, kind in kinds_below(tree, folders).items() if kind == FILE)


def kinds_below(tree: Tree, folders: Iterable[str]) -> dict[str, str]:
    """Everything at and below these folders, junk aside."""
    folders, kinds, pending = list(folders), {}, []
    for root in {folder.rpartition("/")[0] for folder in folders}:
        tree.entries(root)  # one listing answers for every folder in it
        tree.list_below(root)
    for folder in folders:
        if kind := tree.kind(folder):
            kinds[folder] = kind
            pending += [folder] if kind == FOLDER else []
    while pending:
        folder = pending.pop()
        for name, kind in tree.entries(folder).items():
            if name == ENTRY or not is_junk(name):
                kinds[path := f"{folder}/{name}"] = kind
                if kind == FOLDER:
                    pending.append(path)
    return kinds


def _probe(tree: Tree, path: str, above: list[str]) -> dict[str, str]:
    """What is at a single path, or the file or symlink that stands where one of its folders should."""
    for step in (*reversed(above), path):
        kind = tree.kind(step)
        if kind is None:
            break
        if kind != FOLDER or step == path:
            return {step: kind}
    return {}


def _owner(tree: Tree, change: Change, folders: set[str], owned: OwnedFiles) -> str:
    path, found = change.path, change.found
    if path == owned.manifest_path and found and owned.manifest.state != "foreign":
        # The manifest cannot list itself, so its own state says whose it is.
        return OURS if owned.manifest.state == "sound" and not owned.diagnostics else SAVE_FIRST
    if found and owned.wrote(path, (found.digest, found.on_disk)):
        return OURS
    if path in owned.originals:
        digest = tree.file(path).digest if tree.kind(path) == FILE else ""
        if digest == owned.originals[path]:
            return SAVE_FIRST
    folder = next((up for up in (path, *ancestors(path)) if up in folders), None)
    if tree.kind(path) == FOLDER:
        # Each file in it is judged by itself. What is left when they have gone is saved.
        return OURS if folder else EDITED
    if (
        folder
        and not owned.lists(f"{folder}/{ENTRY}")
        and not any(is_within(p, folder) for p in owned.originals)
    ):
        return EDITED if owned.manifest.state == "corrupt" else FOREIGN
    return SAVE_FIRST if found and owned.contested(path) else EDITED
