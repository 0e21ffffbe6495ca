"""How a change weakens lint: through its settings, its baseline, or a suppression in a skill."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from skillc.base import limits
from skillc.base.paths import CONFIG, CONTRACT, is_within
from skillc.base.text import count, shorten
from skillc.core.formats.schema import read_record
from skillc.core.source.model import Record
from skillc.core.trees.tree import Tree
from skillc.evaluate.lint.comments import COMMENT, MARK, find_comments
from skillc.evaluate.lint.search import Text
from skillc.govern.change import Change
from skillc.govern.skills import SkillChange

_LEVELS = ("off", "note", "warning", "error")
_WHOLE_COMMENT = rb"[ \t]*" + COMMENT + rb"[^\n]*?(?:-->|\*/|(?=\r?\n)|\Z)"


def lint_weakenings(change: Change) -> Iterator[tuple[str, str]]:
    """Each with the file that it is in."""
    was, now = (library.settings.data for library in (change.before, change.after))
    if was != now:
        old, new = _moved(change, was), _moved(change, now)
        yield from ((CONFIG, message) for message in _settings(old.get("lint", {}), new.get("lint", {})))
        if added := _entries(new.get("knownIssues")) - _entries(old.get("knownIssues")):
            yield CONFIG, f"`knownIssues` gains {count(added.total(), 'entry', 'entries')}"
    paths = [settings.get("lint", {}).get("baseline", "lint-baseline.json") for settings in (was, now)]
    accepted = _accepted(_moved(change, _findings(change.before.tree, paths[0])))
    if more := _accepted(_moved(change, _findings(change.after.tree, paths[1]))) - accepted:
        codes = ", ".join(sorted({code for _, code in more}))
        path = change.after.tree.find(paths[1]) or paths[1]
        yield path, f"the lint baseline accepts {count(more.total(), 'more finding')}: {codes}"
    yield from _suppressions(change)


def _settings(old: Record, new: Record) -> Iterator[str]:
    for code in sorted({*old.get("rules", ()), *new.get("rules", ())}):
        usual = "error" if code.startswith("E_") else "warning"
        was, now = (side.get("rules", {}).get(code, usual) or "off" for side in (old, new))
        if _LEVELS.index(now) < _LEVELS.index(was):
            yield f"the lint rule {code} goes from {was} to {now}"
    ignored = _ignored(old)
    for path, code in sorted(_ignored(new) - ignored):
        if (path, "every rule") not in ignored:
            yield f"lint ignores {code} in {shorten(path, 100)}"
    for key in sorted(old.keys() - {"rules", "ignore", "baseline"}):
        if old[key] != new.get(key) and _is_looser(key, old[key], new.get(key)):
            yield f"`lint.{key}` is loosened"


def _is_looser(key: str, old: Any, new: Any) -> bool:
    if new is None:
        return old is not False
    if key.startswith("max"):
        return bool(new > old)
    if key == "extensionKeys":
        return not {*new} <= {*old}
    if key == "suffixes":
        return any(folder not in new or not {*new[folder]} <= {*old[folder]} for folder in old) or bool(
            new.keys() - old.keys()  # a folder's own list replaces that of the one above
        )
    if isinstance(old, list):
        return not isinstance(new, list) or not {*old} <= {*new}
    return bool(old) and not new


def _ignored(settings: Record) -> set[tuple[str, str]]:
    entries = settings.get("ignore", ())
    return {
        (path, code) for one in entries for path in one["paths"] for code in one.get("rules", ["every rule"])
    }


def _entries(stated: list[Record] | None) -> Counter[str]:
    return Counter(json.dumps(item, sort_keys=True) for item in stated or ())


def _findings(tree: Tree, path: str) -> list[Record]:
    real = tree.find(path)
    if real is None or tree.file(real).size > limits.YAML_BYTES:
        return []  # lint refuses one that it cannot read
    data, _ = read_record(tree.read(real), "lint-baseline")
    return list(data["findings"]) if data else []


def _accepted(findings: list[Record]) -> Counter[tuple[str, str]]:
    found: Counter[tuple[str, str]] = Counter()
    for one in findings:
        found[f"{one['path']} {one['message']}", one["code"]] += one.get("count", 1)
    return found


def _moved(change: Change, data: Any) -> Any:
    """With the paths that skills have after the change. One that is left behind accepts nothing new."""
    text, taken = (
        json.dumps(data, ensure_ascii=False),
        {one.after.folder for one in change.skills if one.after},
    )
    for one in change.skills:
        if one.before and one.after and one.before.folder not in taken:
            old, new = (json.dumps(s.folder, ensure_ascii=False)[:-1] for s in (one.before, one.after))
            text = text.replace(f"{old}/", f"{new}/").replace(f'{old}"', f'{new}"')
    return json.loads(text)


def _suppressions(change: Change) -> Iterator[tuple[str, str]]:
    earlier = {path: path for path in change.changed_components}  # each file, to where it was
    for one in change.skills:
        if one.after is None:
            continue
        old = one.before or one.after
        for path in one.causes:
            is_own = is_within(path, one.after.folder)
            earlier[path] = old.folder + path.removeprefix(one.after.folder) if is_own else path
        was, now = (
            {*(s.contract if s else {}).get("lint", {}).get("ignore", ())} for s in (one.before, one.after)
        )
        yield from ((one.after.contract_path, f"{code} is suppressed") for code in sorted(now - was))
    for path, old_path in sorted(earlier.items()):
        if comments := _comments(change.after.tree, path):
            added = comments - _comments(change.before.tree, old_path)
            yield from ((path, f"{code} is suppressed") for code, _ in sorted(added))


def _comments(tree: Tree, path: str) -> set[tuple[str, bytes]]:
    """Each code with the lines that it covers, so that new text cannot shelter under an old comment."""
    if not (real := tree.find(path)) or tree.file(real).size > limits.SCANNED_BYTES:
        return set()
    text, found = Text(tree.read(real), path), set()
    comments = [one for one in find_comments(text) if one.code]
    lines = text.content.split(b"\n") if comments else []
    for one in comments:
        is_for_file = one.last > len(lines) + 1
        found.add(
            (one.code, b"" if is_for_file else b" ".join(b" ".join(lines[one.first - 1 : one.last]).split()))
        )
    return found


def only_suppresses(change: Change, one: SkillChange, path: str) -> bool:
    """Whether a skill's file differs in nothing but what lint is told to ignore."""
    if not (one.before and one.after):
        return False
    if path == CONTRACT:
        return one.before.contract | {"lint": None} == one.after.contract | {"lint": None}
    old, new = one.before.content.files.get(path), one.after.content.files.get(path)
    if not (old and new) or new.size > limits.MARKDOWN_BYTES or one.before.variants or one.after.variants:
        return False
    was, now = change.before.tree.content(old), change.after.tree.content(new)
    return (
        MARK in now and re.sub(_WHOLE_COMMENT, b"", was).split() == re.sub(_WHOLE_COMMENT, b"", now).split()
    )
