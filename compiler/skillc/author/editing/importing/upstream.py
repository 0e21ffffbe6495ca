"""Brings an upstream's changes to a skill that was imported before, with a three-way merge."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from skillc.author.editing.importing.placement import PRESENT, UPDATED, Item
from skillc.author.editing.importing.provenance import original
from skillc.base.paths import ENTRY
from skillc.core.engine.edit_set import EditSet
from skillc.core.formats.editing import edit_frontmatter
from skillc.core.git.command import git
from skillc.core.source.model import Record
from skillc.core.trees.tree import File, Tree

_CONFLICTS = tuple(range(128))  # `git merge-file` exits with their number
_MARK = b"<" * 40


class _Conflict(Exception):
    pass


def merge_upstream(
    edit_set: EditSet,
    item: Item,
    ours: Mapping[str, File],
    earlier: Record,
    tree: Tree,
    theirs: Mapping[str, File],
) -> None:
    """`earlier` lists the files as they were imported. A conflict skips the whole skill."""
    base, folder = earlier["files"], item.destination
    changes: dict[str, File | None] = {}
    try:
        for path in sorted({*base, *theirs}):
            was, own, new = base.get(path), ours.get(path), theirs.get(path)
            if (new and new.digest) == was or (own and own.digest) == (new and new.digest):
                continue
            if (own and own.digest) == was:
                changes[path] = new
            elif not (was and own and new):
                what = "added on both sides" if not was else "changed on one side and removed on the other"
                raise _Conflict(f"{path} was {what}; make yours match the upstream's")
            else:
                changes[path] = _merged(edit_set, item, path, was, own, tree.content(new))
    except _Conflict as conflict:
        item.skip(f"{folder}/{conflict}, and import again. To keep both, use --as NAME")
        return
    for path in base.keys() & ours.keys() & theirs.keys():
        own, wanted = ours[path], theirs[path].executable
        if wanted == (path in earlier.get("executables", ())):
            wanted = own.executable  # the upstream has left the mode alone
        if changed := changes.get(path):
            changes[path] = changed._replace(executable=wanted)
        elif wanted != own.executable:
            changes[path] = File.of(edit_set.work.content(own), own.source, wanted)
    for path, file in changes.items():
        if file:
            edit_set.copy(f"{folder}/{path}", tree, file)
        else:
            edit_set.remove(f"{folder}/{path}")
    item.status = UPDATED if changes else PRESENT
    item.fixes = [
        f"{path} {'follows' if file else 'is removed, as in'} the upstream" for path, file in changes.items()
    ]


def _merged(edit_set: EditSet, item: Item, path: str, digest: str, own: File, theirs: bytes) -> File:
    work = edit_set.work
    base, ours = original(work, item.name, item.destination, path, digest), work.content(own)
    if base is None or b"\0" in base + ours + theirs:
        raise _Conflict(f"{path} changed on both sides, and cannot be merged; copy the upstream's")
    if path == ENTRY:  # both sides have the name that it was given since
        base = edit_frontmatter(base, {("name",): item.name}, own.source)
    with tempfile.TemporaryDirectory(prefix="skillc-") as scratch:
        for name, content in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(scratch, name).write_bytes(content)
        options = ("--stdout", f"--marker-size={len(_MARK)}")
        merged = git(scratch, "merge-file", *options, "ours", "base", "theirs", ok=_CONFLICTS)
    if _MARK in merged:
        line = merged.count(b"\n", 0, merged.index(_MARK)) + 1
        raise _Conflict(f"{path} changed on both sides near line {line}; copy the upstream's lines")
    return File.of(merged, own.source, own.executable)
