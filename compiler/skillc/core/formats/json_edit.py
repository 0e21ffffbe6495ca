"""Finds and changes values in a JSON file that people wrote, and leaves every other byte as it was."""

import json
import re
from collections.abc import Iterator
from typing import Any

Keys = tuple[str | int, ...]

_DECODER = json.JSONDecoder()
_GAP = re.compile(r"[\s\ufeff,:]*")


def _skip(text: str, offset: int) -> int:
    gap = _GAP.match(text, offset)
    return gap.end() if gap else offset


def _members(text: str, start: int) -> Iterator[tuple[str | int, int, int]]:
    """The key or index of each value in the object or list at `start`, with its span."""
    offset, number = _skip(text, start + 1), 0
    while text[offset] not in "]}":
        key: str | int = number
        if text[start] == "{":
            key, offset = _DECODER.raw_decode(text, offset)
            offset = _skip(text, offset)
        end = _DECODER.raw_decode(text, offset)[1]
        yield key, offset, end
        offset, number = _skip(text, end), number + 1


def span_of(text: str, keys: Keys) -> tuple[int, int]:
    """Of a value or, if it is missing, of the nearest that would hold it."""
    start = _skip(text, 0)
    end = len(text.rstrip())
    for wanted in keys:
        members = _members(text, start) if text[start] in "{[" else ()
        if not (found := [(a, b) for key, a, b in members if key == wanted]):
            break
        start, end = found[-1]
    return start, end


def line_of(text: str, keys: Keys) -> int:
    return text.count("\n", 0, span_of(text, keys)[0]) + 1


def replaced(text: str, keys: Keys, value: Any) -> str:
    start, end = span_of(text, keys)
    return text[:start] + json.dumps(value, ensure_ascii=False) + text[end:]


def without_item(text: str, keys: Keys, index: int) -> str:
    start, end = span_of(text, keys)
    spans = [(a, b) for _, a, b in _members(text, start)]
    if len(spans) == 1:
        return f"{text[:start]}[]{text[end:]}"
    if index:
        return text[: spans[index - 1][1]] + text[spans[index][1] :]
    return text[: spans[0][0]] + text[spans[1][0] :]


def with_item(text: str, keys: Keys, index: int, value: Any) -> str:
    """A list with one more item, laid out like the rest."""
    start, end = span_of(text, keys)
    spans = [(a, b) for _, a, b in _members(text, start)]
    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r"\n([ \t]+)\S", text)) else "  "
    own = re.split(r"\S", text[text.rfind("\n", 0, start) + 1 : start + 1])[0]
    gap = text[start + 1 : spans[0][0]] if spans else newline + own + step
    is_spread = "\n" in (text[slice(*spans[0])] if spans else gap)
    item = json.dumps(value, ensure_ascii=False, indent=step if is_spread else None).replace("\n", gap)
    if not spans:
        return f"{text[:start]}[{gap}{item}{newline}{own}]{text[end:]}"
    if index < len(spans):
        return f"{text[: spans[index][0]]}{item},{gap or ' '}{text[spans[index][0] :]}"
    return f"{text[: spans[-1][1]]},{gap or ' '}{item}{text[spans[-1][1] :]}"
