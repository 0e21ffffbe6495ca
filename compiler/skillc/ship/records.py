"""The JSON that skillc ships: bundle manifests, releases and lock files."""

import json
from collections.abc import Iterable

from skillc.base import limits
from skillc.base.diagnostics import Rule
from skillc.base.errors import Refusal
from skillc.base.paths import ancestors, folded, is_canonical, is_junk
from skillc.core.formats.strict_json import read_json
from skillc.core.formats.text import check_size
from skillc.core.source.model import Record
from skillc.core.trees.tree import File, Tree

_MOST_BYTES = 128 * limits.MIB


def render(record: Record) -> File:
    return File.of(json.dumps(record, indent=2, ensure_ascii=False) + "\n")


def read(tree: Tree, file: File, schema: str, rule: Rule) -> Record:
    """Raises `Refusal` under `rule`. No person writes these, so JSON alone is read, which is quick."""
    from skillc.core.formats.schema import validated
    from skillc.core.formats.yaml import Document

    check_size(file.size, _MOST_BYTES, file.source)
    data = read_json(tree.content(file), file.source, rule)
    try:
        record: Record = validated(Document(data, {}), schema)
    except Refusal as refusal:
        raise Refusal(*(rule.at(file.source, found.message) for found in refusal.diagnostics)) from None
    return record


def path_problem(paths: Iterable[str]) -> str:
    """Why these cannot be the files of one skill on every system, or nothing. No path is fixed."""
    taken: dict[str, tuple[str, bool]] = {}
    for path in paths:
        if not is_canonical(path) or min(path) < " " or path.count("/") > limits.FOLDER_DEPTH:
            return f"{path!r} is not a canonical, relative POSIX path"
        if any(map(is_junk, path.split("/"))):
            return f"{path!r} is a private or temporary file, which no bundle holds"
        for step in (path, *ancestors(path)):
            if (other := taken.setdefault(folded(step), (step, step == path))) != (step, step == path):
                return f"{path!r} clashes with {other[0]!r}"
    return ""
