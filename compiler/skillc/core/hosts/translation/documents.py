"""Writes the three formats that hosts read."""

import json
import re

from skillc.base.text import for_yaml
from skillc.core.source.model import Record


def as_json(data: object) -> str:
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


def as_hint(value: object) -> str:
    """YAML reads `argument-hint: [file]` as a list, where its author meant the text."""
    return f"[{', '.join(map(str, value))}]" if isinstance(value, list) else str(value)


def as_markdown(fields: Record, body: str) -> str:
    """JSON is YAML that every host's parser reads alike."""
    lines = [
        f"{_key(key)}: {for_yaml(value) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)}"
        for key, value in fields.items()
    ]
    return "\n".join(["---", *lines, "---", body])


def as_toml(fields: Record, table: tuple[str, ...] = ()) -> str:
    """One table. Its values are whole prompts, which TOML libraries would write a character at a time."""
    header = [f"[{'.'.join(map(_key, table))}]"] if table else []
    return "\n".join([*header, *(f"{_key(key)} = {_toml(value)}" for key, value in fields.items()), ""])


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else json.dumps(key)


def _toml(value: object) -> str:
    if isinstance(value, dict):
        pairs = (f"{_key(key)} = {_toml(one)}" for key, one in value.items() if one is not None)
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    is_lines = isinstance(value, str) and "\n" in value and "'''" not in value and not value.endswith("'")
    if is_lines and not re.search(r"[\x00-\x08\x0b-\x1f\x7f]", str(value)):
        return f"'''\n{value}'''"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
