"""Keeps users' text as text wherever it is written."""

import json
import re
from collections.abc import Iterable, Sequence

from skillc.base.secrets import mask

_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"


def for_terminal(text: str) -> str:
    """Show control characters instead of letting the terminal obey them."""
    return re.sub(_CONTROL, lambda found: ascii(found[0])[1:-1], text)


def for_markdown(text: str) -> str:
    """One line that is safe in a paragraph, link label or table cell."""
    # An underscore inside a word is not emphasis, and agents read these files raw.
    escaped = re.sub(r"[\\`*\[\]<>|&~_](?<![^\W_]_(?=[^\W_]))", r"\\\g<0>", one_line(text))
    return "\\" + escaped if escaped.startswith(("#", "+", "-", "=")) else escaped


def for_yaml(text: str) -> str:
    """A double-quoted scalar. `---` is escaped, since Claude Code ends the frontmatter there."""
    quoted = json.dumps(text, ensure_ascii=False).replace("---", r"-\x2D-")
    quoted = quoted.replace("---", r"-\x2D-")  # a run of five leaves three after the first pass
    return re.sub("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]", lambda c: f"\\u{ord(c[0]):04x}", quoted)


def one_line(text: str) -> str:
    return " ".join(text.split())


def shorten(text: str, width: int) -> str:
    text = one_line(text)
    if len(text) > width:
        text = mask(text, likely_only=True)  # first, since a part of a secret is no longer recognised
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(items: Sequence[str], most: int = 5) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """` (did you mean "x"?)`, or nothing."""
    import difflib

    close = difflib.get_close_matches(word, sorted(choices), n=1)
    return f' (did you mean "{close[0]}"?)' if close else ""
