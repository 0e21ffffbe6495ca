"""Reads a YAML or JSON record and validates it against one of `skillc/schemas/`.

A compiled validator accepts the usual, valid file. Only one that it rejects pays for `jsonschema`,
whose errors drive both the mending and the messages.
"""

import json
import os
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, freeze
from skillc.base.errors import Refusal
from skillc.base.text import did_you_mean, shorten
from skillc.core.formats import rules
from skillc.core.formats.text import check_size, decode
from skillc.core.formats.yaml import Document, Keys, parse_yaml

if TYPE_CHECKING:
    from jsonschema import ValidationError

SCHEMA_FOLDER = os.path.join(os.path.dirname(os.path.dirname(__file__)), "schemas")

_BOOLEANS = dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)
_KINDS = {
    "string": "text",
    "array": "a list",
    "object": "a mapping",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "null": "empty",
}
_MOST_FIX_PASSES = 4


@cache
def load_schema(name: str) -> dict[str, Any]:
    with open(os.path.join(SCHEMA_FOLDER, f"{name}.json"), encoding="utf-8") as stream:
        schema: dict[str, Any] = json.load(stream)
    return schema


def load_record(content: bytes, schema: str, path: str = "") -> Any:
    """The validated data of a file. Raises `Refusal` with every problem in it."""
    try:
        check_size(len(content), limits.YAML_BYTES)
        text = decode(content)
        return validated(_with_whole_text(parse_yaml(text), text), schema)
    except Refusal as refusal:
        raise Refusal(*(found.moved(path) for found in refusal.diagnostics)) from None


def read_record(content: bytes, schema: str) -> tuple[Any, list[tuple[object, ...]]]:
    """`load_record` as plain data, for a tree's reader: the data or None, and the problems."""
    try:
        return load_record(content, schema), []
    except Refusal as refusal:
        return None, freeze(refusal.diagnostics)


def validated(document: Document, schema: str) -> Any:
    """Fix what has one meaning (`version: 1.10`, `yes`, one item for a list) and refuse the rest."""
    holder = [{} if document.data is None else document.data]
    for _ in range(_MOST_FIX_PASSES):
        if _quick_validator(schema).is_valid(holder[0]):
            return holder[0]
        failures = list(_thorough_validator(schema).iter_errors(holder[0]))
        # From the end, so that dropping an empty list item moves none that is still to be fixed.
        if not sum(_fix(holder, failure, document) for failure in reversed(failures)):
            break
    if problems := sorted({found for failure in failures for found in _describe(failure, document)}):
        raise Refusal(*problems)
    return holder[0]


def _with_whole_text(document: Document, text: str) -> Document:
    """Refuse `prompt: fix issue #12`. A comment has a space after its `#`; a cut-off text has none."""
    for place in document.places.values() if " #" in text else ():
        if not place.style and " " in place.text and re.match(r" #[^\s#]", text[place.end : place.end + 3]):
            message = f'the text ends at "{shorten(place.text[-40:], 40)}"'
            raise Refusal(rules.COMMENT_CUTS_TEXT.at("", message, place.line, place.column))
    return document


def _referenced(uri: str) -> dict[str, Any]:
    return load_schema(uri.rpartition("/")[2].removesuffix(".json"))


@cache
def _quick_validator(schema: str) -> Any:
    import jsonschema_rs

    return jsonschema_rs.Draft202012Validator(load_schema(schema), retriever=_referenced)


@cache
def _thorough_validator(schema: str) -> Any:
    from jsonschema import Draft202012Validator
    from referencing import Registry, Resource

    registry: Any = Registry(retrieve=lambda uri: Resource.from_contents(_referenced(uri)))  # type: ignore[call-arg]
    return Draft202012Validator(load_schema(schema), registry=registry)


def _expected_types(failure: ValidationError) -> list[str]:
    expected: Any = failure.validator_value
    return [expected] if isinstance(expected, str) else list(expected)


def _fix(holder: list[Any], failure: ValidationError, document: Document) -> bool:
    keys: Keys = tuple(failure.absolute_path)
    value = failure.instance
    if not keys or failure.validator not in ("type", "enum"):
        return False
    owner = holder[0]
    try:
        for key in keys[:-1]:
            owner = owner[key]
        if owner[keys[-1]] is not value:
            return False
    except LookupError, TypeError:
        return False
    expected = _expected_types(failure) if failure.validator == "type" else []
    # A value that was wrapped in a list has the place that it had before.
    place = document.places.get(keys) or document.places.get(keys[:-1])
    if value is None:
        del owner[keys[-1]]
    elif isinstance(value, dict | list):
        return False
    elif failure.validator == "enum" and str(value).lower() in failure.validator_value:  # type: ignore[operator]
        owner[keys[-1]] = str(value).lower()
    elif "boolean" in expected and str(value).lower() in _BOOLEANS:
        owner[keys[-1]] = _BOOLEANS[str(value).lower()]
    elif {"number", "integer"} & {*expected} and re.fullmatch(r"-?\d{1,18}(\.\d+)?", str(value)):
        owner[keys[-1]] = float(value) if "." in str(value) else int(value)
    elif "string" in expected and place and place.text:
        owner[keys[-1]] = place.text
    elif "array" in expected:
        owner[keys[-1]] = [value]
    else:
        return False
    return True


def _describe(failure: ValidationError, document: Document) -> Iterator[Diagnostic]:
    keys: Keys = tuple(failure.absolute_path)
    name = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).lstrip(".")
    subject = f"`{name}`" if name else "the file"
    schema: Any = failure.schema
    value: Any = failure.instance
    wanted: Any = failure.validator_value
    shown, fix = shorten(json.dumps(value, ensure_ascii=False), 60), ""
    if failure.validator == "additionalProperties":
        known = schema.get("properties", {})
        for key in (key for key in value if key not in known):
            message = f'{subject} has an unknown key "{key}"{did_you_mean(key, known)}'
            yield rules.SCHEMA.at("", message, *document.locate((*keys, key)), fix=f"Use {_one_of(known)}.")
        return
    if failure.validator == "required":
        message = f"{subject} needs " + " and ".join(f"`{key}`" for key in wanted if key not in value)
    elif failure.validator == "enum":
        message = f"{subject} cannot be {shown}{did_you_mean(str(value), map(str, wanted))}"
        fix = f"Use {_one_of(wanted)}."
    elif failure.validator == "type":
        expected = _expected_types(failure)
        message = f"{subject} must be {' or '.join(_KINDS[kind] for kind in expected)}, not {shown}"
        fix = "Put the text in quotes." if "string" in expected and isinstance(value, dict) else ""
    elif failure.validator == "pattern" and "title" in schema:
        message = f"{subject}: {shown} is not {schema['title']}"
    else:
        message = f"{subject}: {shorten(failure.message, 200)}"
    yield rules.SCHEMA.at("", message, *document.locate(keys), fix=fix)


def _one_of(choices: Any) -> str:
    return "one of: " + ", ".join(map(str, choices))
