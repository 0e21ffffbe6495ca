"""Brings an upstream's changes to a skill that was imported before, with a three-way merge."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from skillc.author.editing.importing.placement import PRESENT, UPDATED, Item
from skillc.author.editing.importing.provenance import original
from skillc.core.engine.edit_set import EditSet
from skillc.core.git.command import git
from skillc.core.source.discovery import Found
from skillc.core.trees.tree import File, Tree

_CONFLICTS = tuple(range(128))  # `git merge-file` exits with their number
_MARK = b"<" * 40


class _Conflict(Exception):
    pass


def merge_upstream(
    edit_set: EditSet,
    item: Item,
    ours: Found,
    base: Mapping[str, str],
    tree: Tree,
    theirs: Mapping[str, File],
) -> None:
    """`base` has the digest of each file as it was imported. A conflict skips the whole skill."""
    changes: dict[str, File | None] = {}
    try:
        for path in sorted({*base, *theirs}):
            was, own, new = base.get(path), ours.files.get(path), theirs.get(path)
            if (new and new.digest) == was or (own and own.digest) == (new and new.digest):
                continue
            if (own and own.digest) == was:
                changes[path] = new
            elif not (was and own and new):
                what = "added on both sides" if not was else "changed on one side and removed on the other"
                raise _Conflict(f"{path} was {what}; make yours as the upstream's")
            else:
                changes[path] = _merged(edit_set, item, path, was, own, tree.content(new))
    except _Conflict as conflict:
        item.skip(f"{ours.folder}/{conflict}, and import again. --as imports the upstream's beside it")
        return
    for path, file in changes.items():
        if file:
            edit_set.copy(f"{ours.folder}/{path}", tree, file)
        else:
            edit_set.remove(f"{ours.folder}/{path}")
    item.status = UPDATED if changes else PRESENT
    item.fixes = [
        f"{path} {'follows' if file else 'is removed, as in'} the upstream" for path, file in changes.items()
    ]


def _merged(edit_set: EditSet, item: Item, path: str, digest: str, own: File, theirs: bytes) -> File:
    work = edit_set.work
    base, ours = original(work, item.name, item.destination, path, digest), work.content(own)
    if base is None or b"\0" in base + ours + theirs:
        raise _Conflict(f"{path} changed on both sides, and cannot be merged; make yours as the upstream's")
    with tempfile.TemporaryDirectory(prefix="skillc-") as scratch:
        for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(scratch, name).write_bytes(content)
        options = ("--stdout", f"--marker-size={len(_MARK)}")
        merged = git(scratch, "merge-file", *options, "ours", "base", "theirs", ok=_CONFLICTS)
    if _MARK in merged:
        line = merged.count(b"\n", 0, merged.index(_MARK)) + 1
        raise _Conflict(f"{path} changed on both sides near line {line}; make those lines as the upstream's")
    return File.of(merged, own.source, own.executable)
