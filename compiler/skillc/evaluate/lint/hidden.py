"""Characters that a model reads and a reviewer does not see."""

import re
import unicodedata

from skillc.base.diagnostics import Diagnostic
from skillc.base.regex import Match, matches
from skillc.base.text import count, shorten
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.search import Search, Text

_UNSEEN = b"|".join(
    (
        rb"[\x08\x1b]",  # backspace and escape, which erase or conceal text on a terminal
        rb"\xc2\xad|\xcd\x8f|\xd8\x9c|\xe1\xa0\x8e",  # U+00AD, U+034F, U+061C, U+180E
        rb"\xe1\x85[\x9f\xa0]|\xe3\x85\xa4|\xef\xbe\xa0",  # Hangul fillers
        rb"\xe2\x80[\x8b-\x8f\xaa-\xae]|\xe2\x81[\xa0-\xa4\xa6-\xaf]|\xef\xbb\xbf",  # zero width, direction
        rb"\xf3\xa0[\x80-\x87][\x80-\xbf]",  # tags, and the supplement of variation selectors
        rb"(?:\xef\xb8[\x80-\x8f]){3,}",  # one variation selector picks a glyph; a row of them is data
    )
)
_RUN = rb"(?:" + _UNSEEN + rb")+"
_REORDERING = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
_MARKS = "\u200e\u200f\u061c"
_JOINERS = "\u200c\u200d"
_FLAG = "[\U000e0061-\U000e007a]{2}[\U000e0030-\U000e0039\U000e0061-\U000e007a]{1,4}\U000e007f"
_UNSPACED = "[\u0e00-\u0eff\u1000-\u109f\u1780-\u18af]"  # Thai, Lao, Myanmar, Khmer, Mongolian
_LONGEST_STRAY_RUN = 7


def _is_needed(run: str, before: str, after: str) -> bool:
    """Emoji, right-to-left and Indic text are spelt with some of these characters."""
    beside = before[-1:] + after[:1]
    if re.fullmatch(_FLAG, run):
        return before.endswith("\U0001f3f4")
    if len(run) > 3:
        return False
    if not run.strip(_JOINERS):
        return any(ord(c) > 0x5FF and c.isprintable() and not "\u3000" <= c <= "\u9fff" for c in beside)
    if not run.strip(_MARKS + _REORDERING):
        has_rtl = any(unicodedata.bidirectional(c) in ("R", "AL") and c.isalpha() for c in before + after)
        return has_rtl and "\u202d" not in run and "\u202e" not in run
    if len(run) == 1 and run >= "\U000e0100":
        return unicodedata.name(before[-1:] or " ", "").startswith("CJK")
    return run in ("\u200b", "\u180e") and re.search(_UNSPACED, beside) is not None


def _judge(text: Text, match: Match) -> Diagnostic | None:
    run, start = match[0].decode(), match.start()
    before, after = (part.decode(errors="ignore") for part in (text.before(start), text.after(match.end())))
    if _is_needed(run, before, after) or (run == "\x1b" and not text.is_markdown):
        return None
    if spelt := "".join(chr(ord(c) - 0xE0000) for c in run if "\U000e0020" <= c < "\U000e007f"):
        return text.report(rules.HIDDEN_TEXT, start, f'invisible tag characters spell "{shorten(spelt, 80)}"')
    if reordering := [c for c in run if c in _REORDERING]:
        return text.report(rules.HIDDEN_TEXT, start, f"{_named(reordering[0])} reorders the text on screen")
    if len(run) > _LONGEST_STRAY_RUN:
        message = f"{count(len(run), 'invisible character')} in a row, enough to encode text"
        return text.report(rules.HIDDEN_TEXT, start, message)
    return text.report(rules.INVISIBLE, start, _named(run[0]))


def _named(character: str) -> str:
    return f"U+{ord(character):04X} {unicodedata.name(character, 'control character').lower()}"


SEARCH = Search(_RUN, _judge)


def without_hidden(content: bytes, path: str, places: set[tuple[int, int]]) -> bytes:
    """Remove the runs that were reported at these lines and columns.

    In code a stray character may be meant, and so it stays; hidden text never is.
    """
    text = Text(content, path)
    if not content.endswith(text.content):
        return content  # UTF-16
    pieces, done = [content[: len(content) - len(text.content)]], 0
    for match in matches(_RUN, text.content):
        found = _judge(text, match)
        if found and (found.line, found.column) in places:
            is_prose = text.is_markdown and not text.in_code(match.start()) and b"\x1b" not in match[0]
            if found.code == rules.HIDDEN_TEXT.code or is_prose:
                pieces.append(text.content[done : match.start()])
                done = match.end()
    return b"".join([*pieces, text.content[done:]])
