"""Slips that keep a script from starting, or a skill from loading."""

import re

from skillc.base.diagnostics import Diagnostic
from skillc.base.regex import Match
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.search import Search, Text


def _judge_shebang(text: Text, match: Match) -> Diagnostic | None:
    if text.is_markdown or text.path.endswith(".ps1"):
        return None
    return text.report(rules.CRLF_SHEBANG, 0, "the `#!` line ends in CRLF, so the script cannot start")


def _judge_inline(text: Text, match: Match) -> Diagnostic | None:
    """The backtick after `!` is meant to close a code span, and Claude Code takes it to open a command."""
    mark = match.start() + 1
    before = text.before(mark)
    unclosed = re.sub(rb"(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", b"", before)
    if b"`" not in unclosed or text.fence_at(mark) or mark < (text.body or 0):
        return None
    command = match[1].decode(errors="replace").strip()[:60]
    return text.report(rules.INLINE_COMMAND, mark, f'Claude Code would run "{command}" as a command')


SHEBANG = Search(rb"\A#![^\n]*\r\n", _judge_shebang)
INLINE_COMMAND = Search(rb"[ \t]!`([^`]+)`", _judge_inline, lambda text: text.body is not None)
