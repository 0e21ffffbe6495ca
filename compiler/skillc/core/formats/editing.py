"""Changes values in YAML, JSON or frontmatter, and leaves every other byte as it was.

Each edit replaces a span that the parser reported. The result is then parsed again, and refused
unless it means exactly the old data with the change made.
"""

import codecs
import copy
import json
import re
from collections.abc import Callable, Mapping
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

from skillc.base.diagnostics import rule
from skillc.base.errors import Refusal
from skillc.base.text import for_yaml
from skillc.core.formats.frontmatter import read_frontmatter, split
from skillc.core.formats.quoting import quote_what_does_not_parse
from skillc.core.formats.text import decode
from skillc.core.formats.yaml import Document, Keys, Place, parse_yaml

NOT_EDITABLE = rule(
    "E_NOT_EDITABLE",
    "A value cannot be changed without changing others, as where YAML anchors share it.",
    "Make the change by hand, or write the value out in full.",
)

REMOVE: Any = object()


class NewKey(NamedTuple):
    """In place of a value: the key gets this name, and keeps its value."""

    name: str


Edits = Mapping[Keys, Any]
Span = tuple[int, int, str]

_COLLECTIONS = ("flow", "block")
_PLAIN = (
    r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)(?:[A-Za-z][\w./@()-]*(?: [\w./@()-]+)*|\d+\.\d+\.[\w.+-]+)"
)


def edit_yaml(content: bytes, edits: Edits, path: str = "") -> bytes:
    """Set each value, in order. Missing keys are created, and the index past a list's end appends."""
    return _edit_bytes(content, partial(_edited, edits=edits), path)


def edit_frontmatter(content: bytes, edits: Edits, path: str = "") -> bytes:
    """The same for the head of a SKILL.md. Prose that YAML would need quoted stays as it was typed."""
    try:
        start, end, _ = split(content)
    except Refusal as refusal:
        raise Refusal(*(found.moved(path) for found in refusal.diagnostics)) from None
    return (
        content[:start] + _edit_bytes(content[start:end], partial(_edited_head, edits), path) + content[end:]
    )


def _edit_bytes(content: bytes, edit: Callable[[str], str], path: str) -> bytes:
    try:
        text = decode(content)
        crlf = 0 < text.count("\r\n") == text.count("\n")
        text = edit(text.replace("\r\n", "\n")).replace("\n", "\r\n") if crlf else edit(text)
    except Refusal as refusal:
        raise Refusal(*(found.moved(path) for found in refusal.diagnostics)) from None
    return codecs.BOM_UTF8 * content.startswith(codecs.BOM_UTF8) + text.encode()


def _edited_head(edits: Edits, text: str) -> str:
    try:
        return _edited(text, edits)
    except Refusal:
        text = text.replace("\r\n", "\n")
        quoted = quote_what_does_not_parse(text, 2)
    edited = as_typed = _edited(quoted, edits)
    for differs, pairs in groupby(zip(quoted.split("\n"), text.split("\n"), strict=True), _differ):
        if differs:
            fixes, typed = ("\n".join(lines) + "\n" for lines in zip(*pairs, strict=True))
            as_typed = as_typed.replace(fixes, typed, 1)
    meanings = [read_frontmatter(f"---\n{yaml}---\n".encode()).data for yaml in (as_typed, edited)]
    return as_typed if meanings[0] == meanings[1] else edited


def _differ(pair: tuple[str, str]) -> bool:
    return pair[0] != pair[1]


def _edited(text: str, edits: Edits) -> str:
    document = parse_yaml(text)
    expected, pending = copy.deepcopy(document.data), list[Span]()
    for keys, value in edits.items():
        place = document.places.get(keys)
        try:
            expected = _with_value(expected, keys, value)
            # A scalar for a scalar moves no key, so any number of those share one parse.
            if place and place.style not in _COLLECTIONS and isinstance(value, str | int | float):
                pending.append(_replacement(text, document, keys, value))
                continue
            if pending:
                text, pending = _spliced(text, pending), []
                document = parse_yaml(text)
            text = _spliced(text, _restructured(text, document, keys, value))
            document = parse_yaml(text)
        except LookupError, TypeError, ValueError, Refusal:
            raise _refusal(document, keys) from None
    text = _spliced(text, pending)
    try:
        if not edits or (parse_yaml(text).data or None) == (expected or None):
            return text
    except Refusal:
        pass
    raise _refusal(document, next(iter(edits)))


def _refusal(document: Document, keys: Keys) -> Refusal:
    name = ".".join(map(str, keys))
    return Refusal(NOT_EDITABLE.at("", f"`{name}` cannot be changed on its own", *document.locate(keys)))


def _with_value(data: Any, keys: Keys, value: Any) -> Any:
    if not keys:
        return value
    key, rest = keys[0], keys[1:]
    if data is None:
        data = [] if isinstance(key, int) else {}
    if not rest and value is REMOVE:
        del data[key]
    elif not rest and isinstance(value, NewKey):
        data[value.name] = data.pop(key)
    elif isinstance(data, list) and key == len(data):
        data.append(_with_value(None, rest, value))
    else:
        data[key] = _with_value(data.get(key) if isinstance(data, dict) else data[key], rest, value)
    return data


def _spliced(text: str, spans: list[Span]) -> str:
    pieces, done = [], 0
    for start, end, new in sorted(spans):
        pieces += [text[done:start], new]
        done = end
    return "".join([*pieces, text[done:]])


def _restructured(text: str, document: Document, keys: Keys, value: Any) -> list[Span]:
    if value is REMOVE:
        return _removal(text, document, keys)
    if isinstance(value, NewKey):
        start = text.index(str(keys[-1]), _offset(text, document.places[keys]))
        return [(start, start + len(str(keys[-1])), value.name)]
    if keys in document.places:
        return [_replacement(text, document, keys, value)]
    while len(keys) > 1 and keys[:-1] not in document.places:
        keys, value = keys[:-1], _with_value(None, keys[-1:], value)
    return [_insertion(text, document, keys, value)]


def _replacement(text: str, document: Document, keys: Keys, value: Any) -> Span:
    place = document.places[keys]
    start, end = place.start, _end(text, document, keys)
    if place.style == "block" and isinstance(keys[-1], str):
        start = text.index(":", _offset(text, place)) + 1
    elif anchor := re.match(r"&\S+\s+", text[start:end]):
        start += anchor.end()
    if isinstance(value, str) and place.style == "'" and for_yaml(value) == f'"{value}"':
        new = "'" + value.replace("'", "''") + "'"
    else:
        new = _written(value, quoted=place.style == '"')
    return start, end, " " * (text[start - 1] in ":-") + new


def _insertion(text: str, document: Document, keys: Keys, value: Any) -> Span:
    owner, key = document.places.get(keys[:-1]), keys[-1]
    siblings = [other for other in document.places if other and other[:-1] == keys[:-1]]
    if owner and owner.style == "flow":
        # Quoted throughout, so that JSON stays JSON.
        entry = ("" if isinstance(key, int) else f"{for_yaml(key)}: ") + _written(value, quoted=True)
        if not siblings:
            return owner.end - 1, owner.end - 1, entry
        last = document.places[siblings[-1]]
        gap = " " if last.line == owner.line else "\n" + " " * (last.column - 1)
        return last.end, last.end, f",{gap}{entry}"
    if siblings:
        assert owner
        first = _offset(text, document.places[siblings[0]])
        first = text.rindex("-", 0, first) if isinstance(key, int) else first
        indent, at = first - text.rfind("\n", 0, first) - 1, _line_end(text, _end(text, document, keys[:-1]))
    elif owner and keys[:-1] and not owner.text:
        indent, at = owner.column + 1, _line_end(text, owner.end)
    elif owner and keys[:-1]:
        return _replacement(text, document, keys[:-1], _with_value(None, (key,), value))
    else:
        lead = "\n" * (not text.endswith("\n") and bool(text))
        return len(text), len(text), lead + "".join(f"{line}\n" for line in _entry_lines(key, value))
    return at, at, "".join(f"\n{' ' * indent}{line}" for line in _entry_lines(key, value))


def _removal(text: str, document: Document, keys: Keys) -> list[Span]:
    place, owner = document.places[keys], document.places[keys[:-1]]
    start, end = _offset(text, place), _end(text, document, keys)
    if sum(other[:-1] == keys[:-1] for other in document.places if other) == 1 and keys[:-1]:
        return [_replacement(text, document, keys[:-1], [] if isinstance(keys[-1], int) else {})]
    if owner.style == "flow":
        if comma := re.compile(r"\s*,\s*").match(text, end):
            return [(start, comma.end(), "")]
        return [(len(text[:start].rstrip().removesuffix(",")), end, "")]
    start = text.rindex("-", 0, start) if isinstance(keys[-1], int) else start
    line, end = text.rfind("\n", 0, start) + 1, _line_end(text, end)
    if text[line:start].strip():  # the first key of a list item: the next one moves up to the dash
        return [(start, len(text) - len(text[end:].lstrip()), "")]
    return [(line, end + 1, "")]


def _entry_lines(key: str | int, value: Any) -> list[str]:
    lead = "-" if isinstance(key, int) else f"{_written(key)}:"
    if not isinstance(value, dict | list) or not value:
        return [f"{lead} {_written(value)}"]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    inner = [f"  {line}" for its_key, item in items for line in _entry_lines(its_key, item)]
    return [f"-{inner[0][1:]}", *inner[1:]] if isinstance(key, int) else [lead, *inner]


def _written(value: Any, *, quoted: bool = False) -> str:
    if not isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    return value if not quoted and "---" not in value and re.fullmatch(_PLAIN, value) else for_yaml(value)


def _offset(text: str, place: Place) -> int:
    """Where a place's key, or a list's item, starts."""
    starts = [0, *(found.end() for found in re.finditer("\r\n|[\r\n\x85\u2028\u2029]", text))]
    return starts[place.line - 1] + place.column - 1


def _end(text: str, document: Document, keys: Keys) -> int:
    """Just past a value's last character. The parser's end of a block takes in the comments after it."""
    place = document.places[keys]
    if place.style == "block":
        inside = (k for k, p in document.places.items() if k[: len(keys)] == keys and p.style != "block")
        return _end(text, document, max(inside, key=lambda k: document.places[k].end))
    return place.start + len(text[place.start : place.end].rstrip())


def _line_end(text: str, offset: int) -> int:
    return end if (end := text.find("\n", offset)) >= 0 else len(text)
