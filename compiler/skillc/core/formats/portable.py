"""Rewrites the frontmatter values that are valid YAML and still lose the skill in some host."""

import re
from typing import Any

from skillc.base.text import for_yaml
from skillc.core.formats.tools import tool_list
from skillc.core.formats.yaml import Document, Keys, Place

_SWITCHES = ("disable-model-invocation", "user-invocable")
_SWITCH_WORDS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_NOT_TEXT = (
    r"(?i)true|false|null|[-+]?(?:\.?\d[\d_.]*(?:e[-+]?\d+)?|0x[\da-f]+|0o[0-7]+|0b[01]+|\.inf|\.nan)"
    r"|[-+]?\d[\d_]*(?::[0-5]?\d)+(?:\.\d*)?|\d{4}-\d\d?-\d\d?(?:[t ][\d:.z +-]+)?"
)


def made_portable(document: Document, text: str) -> str:
    """A scalar is replaced where it stands. Anything more takes rewriting its whole top-level entry."""
    data, places = document.data, document.places
    entries = {
        key
        for key in ("metadata", "allowed-tools", *_SWITCHES)
        if key in data and _is_misshapen(document, key)
    }
    scalars: list[Keys] = []
    for keys, place in places.items():
        if not keys:
            continue
        written = text[place.start : place.end]
        if "---" in str(keys[-1]) or (place.style == "flow" and _is_under_indented(written, place)):
            entries.add(str(keys[0]))
        elif place.text and _needs_quotes(keys, place, written):
            scalars.append(keys)
    if not entries and not scalars:
        return text.replace("---", "===")
    # An edit may take an anchor with it, so aliases are spelt out.
    entries.update(str(keys[0]) for keys, place in places.items() if place.style == "alias")
    edits = [
        (places[k].start, places[k].end, for_yaml(places[k].text)) for k in scalars if k[0] not in entries
    ]
    for key in entries & data.keys():
        value = _reshaped(key, document.as_spelt(data[key], (key,)))
        name = key if re.fullmatch(r"\w+(?:-\w+)*", key) else for_yaml(key)
        edits.append((places[key,].key_start, places[key,].end, f"{name}: {_flow(value)}"))
    for start, end, new in sorted(edits, reverse=True):
        # A block value ends where the next key starts, after its line break and any indent.
        old = text[start:end]
        text = (
            text[:start]
            + new
            + (old[old.rfind("\n") :] if old.rstrip(" ").endswith("\n") else "")
            + text[end:]
        )
    # Claude Code ends the frontmatter at any `---`. By now one can stand only in a comment.
    return text.replace("---", "===")


def _is_misshapen(document: Document, key: str) -> bool:
    value, place = document.data[key], document.places.get((key,))
    return place is not None and place.start != place.end and _reshaped(key, value) != value


def _reshaped(key: str, value: Any) -> Any:
    if key in _SWITCHES and isinstance(value, str):
        return _SWITCH_WORDS.get(value.lower(), value)  # Pi acts only on a boolean
    if key == "allowed-tools" and any(
        isinstance(v, dict | list) for v in (value if isinstance(value, list) else [value])
    ):
        return tool_list(value)
    if key == "metadata" and not isinstance(value, dict):
        return {} if value is None else {"value": value}
    if key == "metadata" and isinstance(short := value.get("short-description"), dict | list):
        return value | {"short-description": _flow(short).replace('"', "")}
    return value


def _needs_quotes(keys: Keys, place: Place, written: str) -> bool:
    if "---" in written:
        return True
    if place.style in ("'", '"'):
        # Codex's parser refuses JSON's escapes for an emoji.
        return _is_under_indented(written, place) or (place.style == '"' and "\\ud8" in written.lower())
    is_text = not place.style and keys in (("name",), ("description",))
    return is_text and len(place.text) < 40 and re.fullmatch(_NOT_TEXT, place.text) is not None


def _is_under_indented(written: str, place: Place) -> bool:
    """libyaml lets a quoted text or a flow collection go on at its key's indent; Pi's parser does not."""
    return "\n" in written and bool(re.search(rf"\n {{0,{place.column - 1}}}[^\s\]}}]", written))


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{for_yaml(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    return for_yaml(value) if isinstance(value, str) else "null" if value is None else str(value).lower()
