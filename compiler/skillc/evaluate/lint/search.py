"""Looks for many patterns in one pass over a file.

The pass says which
patterns occur at all; only those few are then located, and a function judges each match in context.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, Rule
from skillc.base.regex import Match, matches, occurring
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES

MOST_FINDINGS = 200  # of one pattern in one file
_NEARBY = 300


class Text:
    """A file's bytes, with what a match's surroundings say about it."""

    def __init__(self, content: bytes, path: str = "", body: int | None = None) -> None:
        """`body` is where the body starts, if this is a SKILL.md."""
        if content[:2] in (b"\xff\xfe", b"\xfe\xff"):
            content = content.decode("utf-16", errors="replace").encode()
        self.content, self.path = content.removeprefix(b"\xef\xbb\xbf"), path
        self.body = body
        self.is_markdown = body is not None or path.removesuffix(".j2").endswith(MARKDOWN_SUFFIXES)
        self._placed = (0, 1, 1)  # the last offset that was asked for, its line and its column

    @property
    def is_binary(self) -> bool:
        # A model reads Markdown whatever is in it, so one NUL must not switch the checks off.
        return not self.is_markdown and not self.content.startswith(b"#!") and b"\0" in self.content[:8192]

    def before(self, offset: int) -> bytes:
        """The nearby part of the line that comes before an offset."""
        return self.content[max(offset - _NEARBY, 0) : offset].rpartition(b"\n")[2]

    def after(self, offset: int) -> bytes:
        return self.content[offset : offset + _NEARBY].partition(b"\n")[0]

    def position(self, offset: int) -> tuple[int, int]:
        """Counted on from the last answer, so that many findings in a large file stay cheap."""
        done, line, column = self._placed if self._placed[0] <= offset else (0, 1, 1)
        if breaks := self.content.count(b"\n", done, offset):
            line, column, done = line + breaks, 1, self.content.rfind(b"\n", done, offset) + 1
        column += len(self.content[done:offset].decode(errors="replace"))
        self._placed = (offset, line, column)
        return line, column

    def report(self, rule: Rule, offset: int, message: str) -> Diagnostic:
        return rule.at(self.path, message, *self.position(offset))

    def fence_at(self, offset: int) -> tuple[int, int] | None:
        """The span of the fenced code block that holds an offset."""
        index = bisect_right(self._fences, (offset, len(self.content) + 1)) - 1
        return self._fences[index] if index >= 0 and offset < self._fences[index][1] else None

    def in_code(self, offset: int) -> bool:
        return self.is_markdown and bool(self.before(offset).count(b"`") % 2 or self.fence_at(offset))

    @cached_property
    def _fences(self) -> list[tuple[int, int]]:
        spans, opening, start = [], b"", 0
        for found in re.finditer(
            rb"\n[ \t>]*+(?:[-*+] |\d+\. )?(`{3,}+|~{3,}+)([^\n]*)", b"\n" + self.content
        ):
            if not opening and b"`" not in found[2]:
                opening, start = found[1], found.start()
            elif opening and found[1].startswith(opening) and not found[2].strip():
                spans.append((start, found.end() - 1))
                opening = b""
        return [*spans, (start, len(self.content))] if opening else spans


class Search(NamedTuple):
    pattern: bytes
    judge: Callable[[Text, Match], Diagnostic | None]
    applies: Callable[[Text], bool] = lambda text: not text.is_binary


def search(text: Text, searches: Sequence[Search]) -> list[Diagnostic]:
    found: list[Diagnostic] = []
    for index in occurring(tuple(one.pattern for one in searches), text.content):
        pattern, judge, applies = searches[index]
        if applies(text):
            judged = (judge(text, match) for match in matches(pattern, text.content))
            found += islice(filter(None, judged), MOST_FINDINGS)
    return sorted(set(found))
