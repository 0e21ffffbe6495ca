"""YAML as plain JSON-like data, built from the C parser's events.

Working from events keeps each value's position and spelling, lets limits stop a hostile file at
once, and constructs no objects: a date stays the text that was written.
"""

import io
import json
import re
from typing import Any, NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Rule
from skillc.base.errors import Refusal
from skillc.core.formats import rules

Keys = tuple[str | int, ...]

_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = r"[-+]?(?:([0-9]{1,18})|[0-9]{0,18}\.[0-9]+|[0-9]{1,18}(?:\.[0-9]*)?[eE][-+]?[0-9]{1,2})"
_FILLER = "\ufdd0"  # a noncharacter, which Unicode sets aside for such private use
_CAUSES = {
    r"^ *\t": ("a tab is used for indentation", "Indent with spaces."),
    r"^(```|~~~)": ("the YAML is wrapped in a Markdown code fence", "Remove the lines of the fence."),
    "^[ -]*\xa0|^[ -]*[\\w.-]+:\xa0": (
        "a no-break space (U+00A0) stands where YAML needs a plain one",
        "Type that space again.",
    ),
    r"^[ -]*[\w.-]+：": ("a full-width colon stands where YAML needs `: `", "Write `: ` after the key."),
    r"^[ -]*[\w.-]+:[^\s/]": ("a key needs a space after its colon", "Add the space."),
    r"^[ -]*[\w.-]+: +[^\s\"'{\[|>#][^#]*?: ": (
        "text that holds `: ` needs quotes",
        "Put the whole value in quotes.",
    ),
}


class UnknownAnchor(Refusal):
    """An alias that a larger document may yet have the anchor of."""


class Place(NamedTuple):
    """Where a value stands. Lines and columns count from 1, and are the key's if it has one."""

    line: int
    column: int
    start: int  # the value's span, in characters
    end: int
    style: str  # "" for a plain scalar; a quote, "|", ">", "flow", "block" or "alias"
    text: str  # a scalar as it was written, before it became a number
    key_start: int


class Document(NamedTuple):
    data: Any
    places: dict[Keys, Place]

    def locate(self, keys: Keys) -> tuple[int, int]:
        """The position of a value, or of the nearest one around it."""
        while keys and keys not in self.places:
            keys = keys[:-1]
        return self.places[keys][:2] if keys else (1, 1)

    def as_spelt(self, value: Any, keys: Keys) -> Any:
        """`version: 1.10` and `id: 007` stay text, since as numbers they would say something else."""
        if isinstance(value, dict):
            return {key: self.as_spelt(item, (*keys, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self.as_spelt(item, (*keys, index)) for index, item in enumerate(value)]
        if type(value) in (int, float) and (place := self.places.get(keys)) and place.text:
            return value if str(value) == place.text and keys[-1] != "version" else place.text
        return value


def parse_yaml(text: str, first_line: int = 1) -> Document:
    """Raises `Refusal`, with no path, for anything that has no single meaning."""
    from ruamel.yaml.cyaml import CParser  # type: ignore[attr-defined]
    from ruamel.yaml.error import MarkedYAMLError
    from ruamel.yaml.reader import ReaderError

    try:
        return _Builder(CParser(text), first_line).document()
    except MarkedYAMLError as error:
        if "Unicode character escape" in error.problem and (joined := _with_pairs_joined(text)) != text:
            return parse_yaml(joined, first_line)
        mark = error.problem_mark
        if error.context_mark and ("end of stream" in error.problem or "a flow " in error.context):
            mark = error.context_mark
        message, fix = _likely_cause(text, mark.line) or (
            f"{error.problem} {error.context or ''}".strip(),
            "",
        )
        raise Refusal(rules.YAML.at("", message, mark.line + first_line, mark.column + 1, fix=fix)) from None
    except ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + first_line
        raise Refusal(
            rules.YAML.at("", f"U+{error.character:04X}: {error.reason}", line, fix="Remove it.")
        ) from None


def _with_pairs_joined(text: str) -> str:
    """JSON writes an emoji as two escapes, which libyaml refuses. Filler keeps every position."""

    def join(found: re.Match[str]) -> str:
        return str(json.loads(f'"{found[1]}"')).ljust(len(found[1]), _FILLER) if found[1] else found[0]

    return re.sub(r"\\\\|((?i:\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}))", join, text)


def _likely_cause(text: str, line: int) -> tuple[str, str] | None:
    """A common slip, and its fix. The parser's own words do not help, and it often stops a line late."""
    if re.search(r"^<{7} ", text, re.M):
        return ("the file has an unresolved merge conflict", "Resolve the conflict.")
    lines = text.split("\n")[max(line - 1, 0) : line + 1]
    causes = ((cause, re.search(pattern, one)) for one in lines[::-1] for pattern, cause in _CAUSES.items())
    return next((cause for cause, found in causes if found), None)


def dump_yaml(data: Any) -> str:
    """Block-style YAML in the order given, which YAML 1.1 and 1.2 readers read alike."""
    from ruamel.yaml import YAML

    def represent_text(representer: Any, text: str) -> Any:
        quoted = "\n" in text or re.fullmatch(r"(?i)y|n|yes|no|on|off|[-+.\d][\d:_.]*", text)
        return representer.represent_scalar("tag:yaml.org,2002:str", text, style='"' if quoted else None)

    writer, stream = YAML(), io.StringIO()
    writer.Representer = type("Representer", (writer.Representer,), {"ignore_aliases": lambda *_: True})
    writer.Representer.add_representer(str, represent_text)
    writer.width = 1 << 20
    writer.indent(mapping=2, sequence=4, offset=2)
    writer.dump(data, stream)
    return stream.getvalue()


class _Builder:
    def __init__(self, parser: Any, first_line: int) -> None:
        self.next = parser.get_event
        self.first_line = first_line
        self.places: dict[Keys, Place] = {}
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, how many values, how deep
        self.aliased = 0
        self.deepest = 0

    def refuse(self, rule: Rule, message: str, event: Any) -> Refusal:
        mark = event.start_mark
        return Refusal(rule.at("", message, mark.line + self.first_line, mark.column + 1))

    def document(self) -> Document:
        self.next()
        data = None
        while type(start := self.next()).__name__ == "DocumentStartEvent":
            event = self.next()
            value = self.value(event, (), event)
            self.next()
            if data is not None and value is not None:
                raise self.refuse(rules.YAML, "`---` starts a second document here", start)
            data = value if data is None else data
        return Document(data, self.places)

    def value(self, event: Any, keys: Keys, key_event: Any) -> Any:
        kind, last, text = type(event).__name__, event, ""
        counted, deepest = len(self.places) + self.aliased, self.deepest
        self.deepest = len(keys)
        if len(self.places) > limits.YAML_VALUES:
            raise self.refuse(
                rules.LIMIT, f"the file is past the limit of {limits.YAML_VALUES:,} values", event
            )
        value: Any
        if kind == "AliasEvent":
            style, value = "alias", self.alias(event)
        elif event.ctag and not str(event.ctag).startswith("tag:yaml.org,2002:"):
            raise self.refuse(rules.YAML, f"`{event.ctag}` is a YAML tag, which hosts do not load", event)
        elif kind == "ScalarEvent":
            style, text = event.style or "", event.value.replace(_FILLER, "")
            value = text if style or str(event.ctag).endswith(":str") else _plain(text)
        elif len(keys) >= limits.YAML_DEPTH:
            raise self.refuse(rules.LIMIT, f"YAML is nested past the limit of {limits.YAML_DEPTH}", event)
        else:
            style = "flow" if event.flow_style else "block"
            value, last = self.mapping(keys) if kind == "MappingStartEvent" else self.sequence(keys)
        mark = key_event.start_mark
        line, start, end = mark.line + self.first_line, event.start_mark.index, last.end_mark.index
        self.places[keys] = Place(line, mark.column + 1, start, end, style, text, mark.index)
        if event.anchor and kind != "AliasEvent":
            size = len(self.places) + self.aliased - counted + len(text) // 100
            self.anchors[event.anchor] = (value, size, self.deepest - len(keys))
        self.deepest = max(deepest, self.deepest)
        return value

    def alias(self, event: Any) -> Any:
        if event.anchor not in self.anchors:
            raise UnknownAnchor(
                *self.refuse(rules.YAML, f"`*{event.anchor}` refers to no anchor", event).diagnostics
            )
        value, size, depth = self.anchors[event.anchor]
        self.aliased += size
        self.deepest += depth
        if self.aliased > limits.YAML_ALIAS_NODES or self.deepest > limits.YAML_DEPTH:
            most = f"{limits.YAML_ALIAS_NODES:,} values or {limits.YAML_DEPTH} levels"
            raise self.refuse(rules.LIMIT, f"aliases expand past the limit of {most}", event)
        return value

    def sequence(self, keys: Keys) -> tuple[list[Any], Any]:
        items: list[Any] = []
        while type(event := self.next()).__name__ != "SequenceEndEvent":
            items.append(self.value(event, (*keys, len(items)), event))
        return items, event

    def mapping(self, keys: Keys) -> tuple[dict[str, Any], Any]:
        items: dict[str, Any] = {}
        while (kind := type(event := self.next()).__name__) != "MappingEndEvent":
            if kind != "ScalarEvent":
                raise self.refuse(rules.YAML, "a key must be plain text", event)
            key = event.value.replace(_FILLER, "")
            if key in items:
                first = self.places[(*keys, key)].line
                raise self.refuse(rules.DUPLICATE_KEY, f'"{key}" is already set on line {first}', event)
            items[key] = self.value(self.next(), (*keys, key), event)
        if "<<" in items:
            bases = items["<<"] if isinstance(items["<<"], list) else [items["<<"]]
            if all(isinstance(base, dict) for base in bases):
                del items["<<"]
                items = {key: value for source in (*bases[::-1], items) for key, value in source.items()}
        return items, event


def _plain(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    number = re.fullmatch(_NUMBER, text) if text[0] in "0123456789+-." else None
    if number is None:
        return text
    return int(text) if number[1] else float(text)
