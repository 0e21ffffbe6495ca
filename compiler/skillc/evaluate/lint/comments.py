"""`skillc-ignore` comments."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.evaluate.lint.search import Text

MARK = b"skillc-ignore"
COMMENT = rb"(<!--|#|//|--|;|/\*)[ \t]*skillc-ignore(-file)?\b:?((?:[ \t,]+[EW]_[A-Z0-9_]+)*)"

_EVERY_LINE = 1 << 40
_MOST = 1000


class Comment(NamedTuple):
    path: str
    line: int
    code: str  # empty if it names none
    first: int  # the lines that it covers
    last: int

    def covers(self, found: Diagnostic) -> bool:
        return found.code == self.code and self.first <= found.line <= self.last


def find_comments(text: Text) -> Iterator[Comment]:
    """A comment after text covers its line; one on a line of its own, the next line or code block."""
    if MARK not in text.content:
        return
    for match in islice(re.finditer(COMMENT, text.content), _MOST):
        start, before = match.start(), text.before(match.start())
        if text.is_markdown and (before.count(b"`") % 2 or (match[1] == b"<!--" and text.fence_at(start))):
            continue  # an example of a comment
        first = last = line = text.position(start)[0]
        following = re.compile(rb"[^\n]*+\n\s*+").match(text.content, start)
        if match[2]:
            first, last = 1, _EVERY_LINE
        elif following and not before.strip():
            end = following.end()
            block = text.fence_at(end) if text.is_markdown and not text.fence_at(start) else None
            last = line + text.content.count(b"\n", start, block[1] if block else end)
        for code in re.findall(r"\w+", match[3].decode()) or [""]:
            yield Comment(text.path, line, code, first, last)
