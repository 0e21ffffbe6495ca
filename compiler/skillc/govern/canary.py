"""The files that keep a canary's previous sources in the tree."""

from collections.abc import Collection

from skillc.base.errors import Refusal
from skillc.base.paths import CONFIG, PACKS, is_public, is_within
from skillc.core.formats.yaml import dump_yaml
from skillc.core.git.checkout import EXECUTABLE, LINK, SUBMODULE
from skillc.core.source.canary import RECORD, SUFFIX
from skillc.core.source.loader import CANARIES
from skillc.core.trees.tree import FILE, File, Tree
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.ledger import RecordFile


def canary_folder(tree: Tree, proposal: str) -> str:
    return f"{tree.resolve(CANARIES) or CANARIES}/{proposal}"


def canary_files(change: Change, proposal: RecordFile, targets: Collection[str]) -> dict[str, File]:
    """By path in the canary's folder. They follow from the change alone, so the check can make them again."""
    tree = change.span.before
    inputs = [
        real
        for path in (*change.after.settings.sources, PACKS, CONFIG)
        if (real := change.span.after.resolve(path))
    ]
    inputs += [file.source for pack in change.before.packs.values() for file in pack.state_files.values()]
    sources = [
        file
        for file in change.files
        if any(is_within(file.path, place) for place in inputs) and is_public(file.path)
    ]
    if not sources:
        raise Refusal(
            rules.CANARY.at(proposal.path, "the change touches no source", fix="Promote it in full.")
        )
    files = {}
    for path, old, new in sources:
        if any(entry and entry.mode in (LINK, SUBMODULE) for entry in (old, new)):
            raise Refusal(
                rules.CANARY.at(path, "a canary cannot hold back a symlink", fix="Promote it in full.")
            )
        if old and tree.encrypted([path]):
            message = "a canary would keep this file outside its Git filter"
            raise Refusal(rules.CANARY.at(path, message, fix="Promote it in full."))
        if old:
            files[path + SUFFIX] = File.of(tree.read(path), executable=old.mode == EXECUTABLE)
    record = {
        "schemaVersion": 1,
        "targets": sorted(targets),
        "kept": [file.path for file in sources if file.old],
        "added": [file.path for file in sources if not file.old],
    }
    return files | {RECORD: File.of(dump_yaml(record))}


def holds(tree: Tree, folder: str, expected: dict[str, File]) -> bool:
    """Whether a folder has these files and no others."""
    kinds = dict(tree.walk(folder))
    if kinds != dict.fromkeys((f"{folder}/{path}" for path in expected), FILE):
        return False
    found = tree.files(kinds)
    return all(
        (there := found[f"{folder}/{path}"]).digest == file.digest and there.executable == file.executable
        for path, file in expected.items()
    )
