"""Repairs that have one meaning. Each changes a span of the file and leaves every other byte."""

import os
import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY, is_skill_name
from skillc.base.text import for_yaml
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.transaction import commit
from skillc.core.formats.editing import edit_frontmatter
from skillc.core.formats.frontmatter import read_frontmatter, split, with_frontmatter
from skillc.core.formats.yaml import parse_yaml
from skillc.core.hosts.rules import COMPONENT_FRONTMATTER
from skillc.core.trees.work import WorkTree
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.comments import COMMENT
from skillc.evaluate.lint.hidden import without_hidden
from skillc.evaluate.lint.spec import not_text


def _hidden(content: bytes, path: str, found: list[Diagnostic]) -> bytes:
    return without_hidden(content, path, {(one.line, one.column) for one in found})


def _unused_comments(content: bytes, path: str, found: list[Diagnostic]) -> bytes:
    """Only a comment that has its line to itself, and whose every code is right and has nothing to hide."""
    lines = content.split(b"\n")
    idle = [one.line for one in found if one.fix == rules.UNUSED_SUPPRESSION.fix]
    for number in sorted(set(idle), reverse=True):
        comment = re.fullmatch(rb"\s*" + COMMENT + rb"(?:(?!-->).)*(?:-->)?\s*", lines[number - 1])
        is_whole = comment and (comment[1] in (b"#", b"//") or comment[0].rstrip().endswith(b"-->"))
        if comment and is_whole and len(re.findall(rb"\w+", comment[3])) == idle.count(number):
            del lines[number - 1]
    return b"\n".join(lines)


def _repaired(content: bytes, path: str, found: list[Diagnostic]) -> bytes:
    repaired = read_frontmatter(content).repaired
    return content if repaired is None else with_frontmatter(content, repaired)


def _named(content: bytes, path: str, found: list[Diagnostic]) -> bytes:
    folder, file = os.path.split(path)
    if file != ENTRY or not is_skill_name(name := os.path.basename(folder)):
        return content
    start = split(content)[0]
    indent = content[start : len(content) - len(content[start:].lstrip(b" "))]
    written = name if parse_yaml(name).data == name and name[0].isalpha() else for_yaml(name)
    ending = b"\r\n" if content[:start].endswith(b"\r\n") else b"\n"
    return content[:start] + indent + f"name: {written}".encode() + ending + content[start:]


def _numbers_as_text(content: bytes, path: str, found: list[Diagnostic]) -> bytes:
    """Not `true` or `false`: an installer acts on `metadata.internal: true`."""
    start, end, _ = split(content)
    document = parse_yaml(content[start:end].decode())
    numbers = [k for k in not_text(document) if k[1:] and type(document.data[k[0]][k[1]]) in (int, float)]
    edits = {keys: document.places[keys].text for keys in numbers if keys in document.places}
    return edit_frontmatter(content, edits) if edits else content  # type: ignore[arg-type]


# Those that go by line and column come first, while the places still hold.
_FIXES: dict[str, Callable[[bytes, str, list[Diagnostic]], bytes]] = {
    rules.HIDDEN_TEXT.code: _hidden,
    rules.INVISIBLE.code: _hidden,
    rules.UNUSED_SUPPRESSION.code: _unused_comments,
    rules.FRAGILE_FRONTMATTER.code: _repaired,
    COMPONENT_FRONTMATTER.code: _repaired,
    rules.NO_NAME.code: _named,
    rules.FIELD_TYPE.code: _numbers_as_text,
}
FIXABLE = tuple(_FIXES)


def fix(work: WorkTree, diagnostics: Iterable[Diagnostic], *, dry_run: bool) -> dict[str, set[str]]:
    """Each file that was changed, with the codes that it was changed for. Paths are absolute."""
    by_file: dict[str, list[Diagnostic]] = {}
    for found in diagnostics:
        if os.path.isfile(found.path):
            by_file.setdefault(found.path, []).append(found)
    work.refresh()
    edit_set, fixed = EditSet(work), dict[str, set[str]]()
    for path, problems in by_file.items():
        inside = os.path.relpath(os.path.realpath(path), work.root).replace(os.sep, "/")
        for repair in dict.fromkeys(_FIXES.values()):
            if some := [one for one in problems if _FIXES[one.code] is repair]:
                with suppress(Refusal):  # the finding stays
                    if (new := repair(old := edit_set.bytes_at(inside), path, some)) != old:
                        edit_set.write(inside, new)
                        fixed.setdefault(path, set()).update(one.code for one in some)
    if not dry_run:
        commit(edit_set, "lint --fix")
    return fixed
