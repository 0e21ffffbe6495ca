"""Accepted findings, so that a library can take up lint today and fix the rest later."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, thaw
from skillc.base.errors import Refusal, UsageError
from skillc.core.engine.transaction import write_source
from skillc.core.engine.workspace import find_root
from skillc.core.formats.text import check_size
from skillc.core.queries.memo import Memo
from skillc.core.source.records import record_reader
from skillc.core.trees.tree import digest_of
from skillc.core.trees.work import WorkTree
from skillc.evaluate.lint.suppression import can_hide

_NOT_YAML = "[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]"  # JSON allows these bare, and our reader does not

Accepted = Counter[tuple[str, str, str]]  # absolute path, code and message


def read_baseline(file: str, memo: Memo) -> Accepted:
    """Empty if there is no such file."""
    if not os.path.isfile(file):
        return Counter()
    check_size(os.path.getsize(file), limits.YAML_BYTES, os.path.relpath(file))
    with open(file, "rb") as stream:
        content = stream.read()
    data, problems = memo.remember(
        ("baseline", digest_of(content)), lambda: record_reader("lint-baseline")(content)
    )
    if problems:
        raise Refusal(*thaw(problems, os.path.relpath(file)))
    accepted: Accepted = Counter()
    for entry in data["findings"]:
        path = os.path.normpath(os.path.join(os.path.dirname(file), entry["path"]))
        accepted[path, entry["code"], entry["message"]] += entry.get("count", 1)
    return accepted


def new_findings(found: Iterable[Diagnostic], accepted: Accepted) -> list[Diagnostic]:
    """Those that are not accepted. Each that is uses up its entry."""
    new = []
    for one in found:
        if accepted[key := (one.path, one.code, one.message)] > 0 and can_hide(one.code):
            accepted[key] -= 1
        else:
            new.append(one)
    return new


def updated(old: Accepted, found: Iterable[Diagnostic], was_linted: Callable[[str], bool]) -> Accepted:
    """Entries for files that this run did not look at stay."""
    accepted = Counter({key: number for key, number in old.items() if not was_linted(key[0])})
    hidden = (one for one in found if can_hide(one.code) and one.severity != "note")
    return accepted | Counter((one.path, one.code, one.message) for one in hidden)


def write_baseline(file: str, accepted: Accepted) -> None:
    rows = [
        {
            "path": os.path.relpath(path, os.path.dirname(file)).replace(os.sep, "/"),
            "code": code,
            "message": message,
        }
        | ({"count": number} if number > 1 else {})
        for (path, code, message), number in sorted(accepted.items())
    ]
    # One finding a line, so that diffs are short and merges easy.
    lines = ",".join(f"\n    {json.dumps(row, ensure_ascii=False)}" for row in rows)
    text = f'{{\n  "baselineVersion": 1,\n  "findings": [{lines}\n  ]\n}}\n'
    text = re.sub(_NOT_YAML, lambda odd: f"\\u{ord(odd[0]):04x}", text)
    if not os.path.isdir(root := find_root(file) or os.path.dirname(file)):
        raise UsageError(f"there is no folder {root}")
    path = os.path.relpath(file, root).replace(os.sep, "/")
    write_source(WorkTree(root), path, text.encode(errors="replace"), "lint --write-baseline")
