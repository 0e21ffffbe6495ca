"""Quotes the frontmatter values that people type as prose and YAML does not accept."""

import re
from collections.abc import Iterator

from skillc.base import limits
from skillc.base.errors import Refusal
from skillc.base.text import for_yaml, shorten
from skillc.core.formats import rules
from skillc.core.formats.yaml import UnknownAnchor, parse_yaml

_ENTRY = re.compile(r"( *(?:- +)?)([\w.-]+) *:(?:[ \t]+|$)(.*)")
_MISPLACED_KEY = re.compile(
    r"\s*(name|description|license|metadata|version|model|context|hooks|when_to_use|[a-z]+(-[a-z]+)+):(\s|$)"
)


def quote_what_does_not_parse(text: str, first_line: int) -> str:
    """Every line keeps its number. What has no single reading is left for the parser to report."""
    lines = text.split("\n")
    _fix(lines, 0, len(lines), first_line, 0)
    return "\n".join(lines)


def _fix(lines: list[str], start: int, end: int, first_line: int, depth: int) -> None:
    for first, last in _entries(lines, start, end):
        entry = _ENTRY.fullmatch(lines[first])
        if entry is None:
            continue
        indent, key, value = entry.groups()
        prose = depth == 0 and key in ("description", "when_to_use")
        if _parses(
            "\n".join([" " * len(indent) + lines[first][len(indent) :], *lines[first + 1 : last]]), prose
        ):
            continue
        if not value.strip() and not prose:
            if depth < limits.YAML_DEPTH:
                _fix(lines, first + 1, last, first_line, depth + 1)
            continue
        rest = lines[first + 1 : last]
        if any(_MISPLACED_KEY.match(line) or line.lstrip().startswith(("- ", "#")) for line in rest):
            continue
        meant = _meaning(_fold([value, *rest]), first + first_line, prose)
        if meant is not None:
            lines[first:last] = [f"{indent}{key}: {for_yaml(meant)}", *[""] * len(rest)]


def _entries(lines: list[str], start: int, end: int) -> Iterator[tuple[int, int]]:
    """Each line that starts an entry at this level, with the end of the lines that belong to it."""
    filled = [n for n in range(start, end) if lines[n].strip() and not lines[n].lstrip().startswith("#")]
    position = 0
    while position < len(filled):
        first = filled[position]
        indent = len(lines[first]) - len(lines[first].lstrip(" -"))
        position += 1
        while position < len(filled) and _belongs(lines[filled[position]], indent):
            position += 1
        yield first, filled[position - 1] + 1


def _belongs(line: str, indent: int) -> bool:
    own = len(line) - len(line.lstrip(" "))
    return own > indent or (own == indent and line[own:].startswith("- "))


def _parses(entry: str, prose: bool) -> bool:
    try:
        data = parse_yaml(entry).data
    except Refusal as refusal:
        problem = refusal.diagnostics[0]
        # An alias to another entry's anchor is fine, and the whole document will show whether it is.
        aliased = isinstance(refusal, UnknownAnchor) and re.search(r"[ \[]\*[\w-]+[\],]?$", entry, re.M)
        return problem.code != rules.YAML.code or bool(aliased)
    return not (prose and any(isinstance(value, dict | list) for value in data.values()))


def _fold(lines: list[str]) -> str:
    folded = "\n".join(line.strip() for line in lines).strip()
    return re.sub(r"\n(\n*)", lambda breaks: breaks[1] or " ", folded)


def _meaning(value: str, line: int, prose: bool) -> str | None:
    quote = value[:1]
    if quote in ("'", '"'):
        inner = value[1:-1]
        # `"a" and "b"` is a sentence with two quotations; `"say "hi" now"` is one quoted text.
        first = re.search(rf"(?<!\\){quote}", inner)
        closes_early = first and re.match(rf"\S{quote}(?!\w)", inner[max(first.start() - 1, 0) :])
        if len(value) > 1 and value.endswith(quote) and not (closes_early and inner.count(quote) % 2 == 0):
            return inner.replace('\\"', '"') if quote == '"' else inner.replace("''", "'")
        if not first:
            return None
    elif quote in ("[", "{") and not prose:
        if value.count("[") != value.count("]") or value.count("{") != value.count("}"):
            return None
    elif re.match(r"[|>][-+\d]*(\s|$)", value):
        return None
    if cut := re.search(r"\s(#.*)", value):
        message = f'"{shorten(cut[1], 50)}" could be text or a comment'
        raise Refusal(rules.COMMENT_CUTS_TEXT.at("", message, line))
    return value
