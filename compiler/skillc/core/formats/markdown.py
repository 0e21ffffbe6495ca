"""Finds and rewrites the links from a Markdown file to other files.

A pattern proposes each place where a destination might stand, and the compiled CommonMark parser
decides: each place is marked, and it is a link if its mark ends up in an `href` or `src`. That leaves
code alone exactly as a renderer would, and costs nothing for a file with no candidate.
"""

import re
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from skillc.base import limits
from skillc.base.errors import Refusal
from skillc.core.formats.rules import LIMIT

_ELSEWHERE = rb"(?![A-Za-z][\w+.-]{0,30}:|[#/])"
_INLINE = (
    rb"\([ \t]*+(?:<" + _ELSEWHERE + rb"([^<>\r\n]{1,1000})>"
    rb"|" + _ELSEWHERE + rb"((?!<)(?:\\.|[^\s()\\]|\([^\s()]{0,200}\)){1,1000}+))"
)
_DEFINITION = (
    rb":[ \t]*+(?:<" + _ELSEWHERE + rb"([^<>\r\n]{1,1000})>"
    rb"|" + _ELSEWHERE + rb"((?!<)\S{1,1000}+))(?=[ \t]*(?:[\r\n\"'(]|\Z))"
)
_MARKDOWN = re.compile(rb"\](?:" + _INLINE + rb"|" + _DEFINITION + rb")")
_TAG = rb"<(?:a|img|source|video)\s[^<>]{0,500}?\b(?:href|src)=[\"']"
_HTML = re.compile(_TAG + _ELSEWHERE + rb"([^\"'<>\r\n]{1,1000})")
_MARK = b"skillc0link%dx"
_MARKED = _TAG.decode() + r"skillc0link(\d{1,9})x"

MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx", ".MD")


class Link(NamedTuple):
    destination: str  # as written, with any fragment
    line: int
    column: int
    start: int  # byte offsets of the destination
    end: int


def find_links(content: bytes, start: int = 0) -> list[Link]:
    """Relative links and images, in order, from the byte `start` on."""
    spans = sorted(islice(_candidates(content, start), limits.MARKDOWN_LINKS + 1))
    if not spans:
        return []
    if len(spans) > limits.MARKDOWN_LINKS:
        raise Refusal(LIMIT.at("", f"the file is past the limit of {limits.MARKDOWN_LINKS:,} links"))
    import pyromark

    pieces, done = [], start
    for number, (begin, _) in enumerate(spans):
        pieces += [content[done:begin], _MARK % number]
        done = begin
    marked = b"".join([*pieces, content[done:]]).decode(errors="replace")
    html = pyromark.html(marked, options=pyromark.Options.ENABLE_FOOTNOTES)
    if "<!--" in html:
        html = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", html)
    real = {int(number) for number in re.findall(_MARKED, html)}
    links, line, column, done = [], 1, 1, 0
    for begin, end in (span for number, span in enumerate(spans) if number in real):
        if breaks := content.count(b"\n", done, begin):
            line, column, done = line + breaks, 1, content.rfind(b"\n", done, begin) + 1
        column, done = column + len(content[done:begin].decode(errors="replace")), begin
        links.append(Link(content[begin:end].decode(errors="replace"), line, column, begin, end))
    return links


def _candidates(content: bytes, start: int) -> Iterator[tuple[int, int]]:
    for pattern in (_MARKDOWN, _HTML):
        for found in pattern.finditer(content, start):
            yield found.span(found.lastindex or 0)


def rewrite_links(content: bytes, new: Mapping[str, str], start: int = 0) -> bytes:
    """Replace the destinations that `new` has; every other byte stays."""
    return _spliced(content, new, [(link.start, link.end) for link in find_links(content, start)])


def rewrite_found_links(content: bytes, new: Mapping[str, str], start: int = 0) -> bytes:
    """`rewrite_links` for destinations that `find_links` gave: one that is written once needs no parse."""
    spans = [(a, b) for a, b in _candidates(content, start) if content[a:b].decode(errors="replace") in new]
    return (
        _spliced(content, new, sorted(spans))
        if len(spans) == len(new)
        else rewrite_links(content, new, start)
    )


def _spliced(content: bytes, new: Mapping[str, str], spans: list[tuple[int, int]]) -> bytes:
    pieces, done = [], 0
    for begin, end in spans:
        if (written := content[begin:end].decode(errors="replace")) in new and begin >= done:
            pieces += [content[done:begin], new[written].encode()]
            done = end
    return b"".join([*pieces, content[done:]])


def split_destination(destination: str) -> tuple[str, str]:
    """The file path that a destination names, and its `#fragment` or `?query`."""
    if "&" in destination:
        import html

        destination = re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), destination)
    path = destination.partition("#")[0].partition("?")[0]
    suffix = destination[len(path) :]
    if "\\" in path:
        path = re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", path)
    if "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    return path, suffix


def as_destination(path: str) -> str:
    """A path in a form that is one destination wherever it is written."""
    return re.sub(r"[\x00-\x20\"#%&'()<>?\\|]", lambda found: f"%{ord(found[0]):02X}", path)
