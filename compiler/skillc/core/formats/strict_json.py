"""JSON that programs write: read exactly, with none of the mending that people's YAML gets."""

import json
import math
from typing import Any

from skillc.base.diagnostics import Rule
from skillc.base.errors import Refusal
from skillc.core.formats.text import decode


def read_json(content: bytes, path: str, rule: Rule) -> Any:
    """Raises `Refusal` under `rule`, also for a repeated key, NaN or half a surrogate pair."""
    try:
        text = decode(content)
        data = json.loads(
            text, object_pairs_hook=_without_repeats, parse_float=_finite, parse_constant=_finite
        )
        if "\\u" in text:
            json.dumps(data, ensure_ascii=False).encode()  # half a surrogate pair raises
        return data
    except json.JSONDecodeError as error:
        why = "it has a merge conflict" if "\n<<<<<<< " in f"\n{text}" else f"it is not JSON: {error.msg}"
        raise Refusal(rule.at(path, why, error.lineno, error.colno)) from None
    except (ValueError, RecursionError) as error:
        raise Refusal(rule.at(path, f"it cannot be read: {error}")) from None
    except Refusal as refusal:
        raise Refusal(*(rule.at(path, found.message) for found in refusal.diagnostics)) from None


def _finite(written: str) -> float:
    if not math.isfinite(number := float(written)):
        raise ValueError("JSON has no infinity and no NaN")
    return number


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    data: dict[str, object] = {}
    for key, value in pairs:
        if key in data:
            raise ValueError(f"the key {key!r} is given twice")
        data[key] = value
    return data
