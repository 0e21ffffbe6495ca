"""Reads the head of a SKILL.md, and gives it the smallest repair that lets every host load it."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.text import for_yaml, shorten
from skillc.formats import rules
from skillc.formats.text import check_size, decode
from skillc.formats.yaml import Document, Keys, parse_yaml

_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?(?:[ \t]*\r?\n)*---[ \t]*\r?\n")
_CLOSING = re.compile(rb"\n---[ \t]*(?:\r?\n|\r?\Z)")

PROSE_KEYS = ("description", "when_to_use", "compatibility")
_SWITCHES = ("disable-model-invocation", "user-invocable")
_SWITCH_WORDS = dict.fromkeys(("true", "yes", "on"), "true") | dict.fromkeys(("false", "no", "off"), "false")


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
        from skillc.formats.quoting import quote_what_does_not_parse

        text = quote_what_does_not_parse(text, first_line)
        document = parse_yaml(text, first_line)
    if problems := _problems(document, text):
        raise Refusal(*problems)
    lines = {key: document.locate((key,))[0] for key in document.data}
    if (portable := _made_portable(document, text)) != text:
        text, document = portable, parse_yaml(portable)
    fenced = content[:start].rstrip(b"\r\n") == b"---" == content[end:body].rstrip(b"\r\n")
    as_written = text == written and fenced and content[:body].endswith(b"\n")
    return Frontmatter(_as_spelt(document, document.data, ()), lines, None if as_written else text)


def _problems(document: Document, text: str) -> list[Diagnostic]:
    data = document.data
    if not isinstance(data, dict) or document.places[()].style == "flow":
        if data is None:
            return [rules.NO_DESCRIPTION.at("", "the frontmatter is empty")]
        return [rules.YAML.at("", "the frontmatter is not a list of `key: value` lines", 2)]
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


def _made_portable(document: Document, text: str) -> str:
    """Rewrite the values that are valid YAML and still lose the skill in some host."""
    data, edits = document.data, list[tuple[int, int, str]]()
    for keys, place in document.places.items():
        if len(keys) > 1 and not place.style and "---" not in place.text:
            continue
        written, key = text[place.start : place.end], keys[0] if len(keys) == 1 else None
        scalar, new = place.style not in ("flow", "block", "alias"), None
        if key in _SWITCHES and isinstance(data[key], str) and data[key].lower() in _SWITCH_WORDS:
            new = _SWITCH_WORDS[data[key].lower()]
        elif key == "metadata" and scalar:
            new = f"{{value: {for_yaml(place.text)}}}" if data[key] is not None else "{}" if written else None
        elif scalar and place.text and not written.startswith("&"):
            typed = key in ("name", "description") and not place.style and _reads_as_another_type(place.text)
            paired = place.style == '"' and "\\ud8" in written.lower()  # Codex's parser refuses these escapes
            if typed or paired or "---" in written or _is_under_indented(written, place.style, place.column):
                new = for_yaml(place.text)
        if key == "metadata" and isinstance(data[key], list):
            new = f"{{value: {_flow(_as_spelt(document, data[key], keys))}}}"
            start = text.index(":", text.rfind("metadata", 0, place.start)) + 1
            edits = [edit for edit in edits if edit[0] < start]
            edits.append((start, place.end, f" {new}" + "\n" * written.endswith("\n")))
        elif new is not None:
            edits.append((place.start, place.end, new + "\n" * written.endswith("\n")))
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    # Claude Code also ends the frontmatter at a rule drawn in a comment.
    return (
        re.sub(r"(?m)^[ \t]*#.*---.*", lambda line: line[0].replace("--", "=="), text)
        if "---" in text
        else text
    )


def _reads_as_another_type(plain: str) -> bool:
    if len(plain) > 40:
        return False
    number = r"[-+]?(?:\.?\d[\d_.]*(?:e[-+]?\d+)?|0x[\da-f]+|0o[0-7]+|0b[01]+|\.inf|\.nan)"
    return (
        re.fullmatch(rf"(?i)true|false|null|{number}|\d{{4}}-\d\d?-\d\d?(?:[t ][\d:.z +-]+)?", plain)
        is not None
    )


def _is_under_indented(written: str, style: str, column: int) -> bool:
    """libyaml lets a quoted text go on at its key's indent; the hosts' JavaScript parsers do not."""
    return style in ("'", '"') and "\n" in written and bool(re.search(rf"\n {{0,{column - 1}}}\S", written))


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{for_yaml(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return for_yaml(value) if isinstance(value, str) else "null" if value is None else str(value).lower()


def _as_spelt(document: Document, value: Any, keys: Keys) -> Any:
    """`version: 1.10` and `id: 007` stay text, since as numbers they would say something else."""
    if isinstance(value, dict):
        return {key: _as_spelt(document, item, (*keys, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_spelt(document, item, (*keys, index)) for index, item in enumerate(value)]
    if type(value) in (int, float) and (place := document.places.get(keys)) and place.text:
        return value if str(value) == place.text and keys[-1] != "version" else place.text
    return value


def tool_list(value: Any) -> list[str]:
    """`allowed-tools` as a list, whether it was written with spaces, with commas or as YAML."""
    if isinstance(value, list):
        return [tool for item in value for tool in tool_list(item)]
    if isinstance(value, dict):
        return [f"{key}: {item}" for key, item in value.items()]
    tools, depth = [""], 0
    for character in "" if value is None else str(value).strip().removeprefix("[").removesuffix("]"):
        depth = max(0, depth + (character == "(") - (character == ")"))
        if depth or not (character == "," or character.isspace()):
            tools[-1] += character
        elif tools[-1]:
            tools.append("")
    return [tool.strip("'\"") for tool in tools if tool]
