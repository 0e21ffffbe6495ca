"""Reads the head of a SKILL.md, and gives it the smallest repair that lets every host load it."""

import re
from typing import Any, NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.text import shorten
from skillc.core.formats import rules
from skillc.core.formats.portable import made_portable
from skillc.core.formats.text import check_size, decode
from skillc.core.formats.yaml import Document, parse_yaml

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*\r?\n)*---[ \t]*\r?\n")
_CLOSING = re.compile(rb"\n---[ \t]*(?:\r?\n|\r?\Z)")

PROSE_KEYS = ("description", "when_to_use", "compatibility")


class Frontmatter(NamedTuple):
    data: dict[str, Any]
    lines: dict[str, int]  # of each top-level key, in the source
    repaired: str | None  # the YAML to write, with LF line ends, if the file cannot be copied as it is


def split(content: bytes) -> tuple[int, int, int]:
    """Where the YAML starts and ends, and where the body starts."""
    opening = _OPENING.match(content)
    if not opening:
        decode(content)
        message = "the file does not start with `---`" if content.strip() else "the file is empty"
        if b"\0" in content[:8]:
            raise Refusal(rules.ENCODING.at("", "the file has NUL bytes, as UTF-16 has"))
        if b"\r" in content and b"\n" not in content:
            raise Refusal(
                rules.NO_FRONTMATTER.at("", "lines end with a bare CR", fix="Save with LF or CRLF.")
            )
        if re.search(rb"^---\s*\n(?:name|description):", content[:4096], re.M):
            message = "there is text above the frontmatter"
            raise Refusal(rules.NO_FRONTMATTER.at("", message, fix="Move that text below the frontmatter."))
        raise Refusal(rules.NO_FRONTMATTER.at("", message))
    closing = _CLOSING.search(content, opening.end() - 1)
    if not closing:
        fix = "End the frontmatter with `---` on its own line."
        raise Refusal(rules.NO_FRONTMATTER.at("", "the frontmatter is never closed", fix=fix))
    return opening.end(), closing.start() + 1, closing.end()


def body_of(content: bytes) -> str:
    return content[split(content)[2] :].decode()


def with_frontmatter(content: bytes, yaml: str) -> bytes:
    """The same file with other frontmatter, in the file's own line ends."""
    start, _, body = split(content)
    head = f"---\n{yaml}---\n"
    return (head.replace("\n", "\r\n") if content[:start].endswith(b"\r\n") else head).encode() + content[
        body:
    ]


def read_frontmatter(content: bytes) -> Frontmatter:
    """Raises `Refusal`, with no path, if the file is ambiguous or no host can load it."""
    start, end, body = split(content)
    if not content.isascii():
        decode(content)
    check_size(end - start, limits.FRONTMATTER_BYTES)
    first_line = content.count(b"\n", 0, start) + 1
    written = text = content[start:end].decode().replace("\r\n", "\n")
    try:
        document = parse_yaml(text, first_line)
        unquoted = isinstance(document.data, dict) and any(
            isinstance(document.data.get(key), dict | list) for key in PROSE_KEYS[:2]
        )
    except Refusal as refusal:
        if refusal.diagnostics[0].code != rules.YAML.code:
            raise
        unquoted = True
    if unquoted:
        from skillc.core.formats.quoting import quote_what_does_not_parse

        text = quote_what_does_not_parse(text, first_line)
        document = parse_yaml(text, first_line)
    if problems := _problems(document, text):
        raise Refusal(*problems)
    lines = {key: document.locate((key,))[0] for key in document.data}
    if (portable := made_portable(document, text)) != text:
        text, document = portable, parse_yaml(portable)
    fenced = content[:start].rstrip(b"\r\n") == b"---" == content[end:body].rstrip(b"\r\n")
    as_written = text == written and fenced and content[:body].endswith(b"\n")
    return Frontmatter(document.as_spelt(document.data, ()), lines, None if as_written else text)


def _problems(document: Document, text: str) -> list[Diagnostic]:
    data = document.data
    if not isinstance(data, dict) or document.places[()].style == "flow":
        if data is None:
            return [rules.NO_DESCRIPTION.at("", "the frontmatter is empty")]
        return [rules.YAML.at("", "the frontmatter is not a list of `key: value` lines", 2)]
    if ("<<",) in document.places:
        return [
            rules.YAML.at(
                "", "few hosts merge keys with `<<`", document.places["<<",].line, fix="Write the keys out."
            )
        ]
    problems = []
    for key in PROSE_KEYS:
        place = document.places.get((key,))
        if place and not place.style and (cut := re.match(r"[ \t]+(#.*)", text[place.end :])):
            line = place.line + text.count("\n", place.start, place.end)
            column = place.end + cut.start(1) - text.rfind("\n", 0, place.end)
            message = f'the {key} would lose "{shorten(cut[1], 50)}"'
            problems.append(rules.COMMENT_CUTS_TEXT.at("", message, line, column))
    description, at = data.get("description"), document.locate(("description",))
    if isinstance(description, dict | list):
        problems.append(rules.NO_DESCRIPTION.at("", "the description is not text", *at))
    elif not problems and (description is None or not str(description).strip()):
        message = (
            "the description is empty" if "description" in data else "the frontmatter has no description"
        )
        if near := [key for key in data if key != "description" and key.lower().startswith("desc")]:
            message, at = f'{message} (is "{near[0]}" misspelt?)', document.locate((near[0],))
        problems.append(rules.NO_DESCRIPTION.at("", message, *at))
    return problems
