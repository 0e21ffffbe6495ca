"""A pack's state profile: what a state must look like, and where it starts."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from skillc.base import limits
from skillc.base.errors import Refusal, UsageError
from skillc.base.text import did_you_mean, shorten
from skillc.formats.text import check_size, decode
from skillc.formats.yaml import Document, Keys, parse_yaml
from skillc.source.model import Library
from skillc.state import rules
from skillc.state.patching import merge_patch

_FORBIDDEN = ("__proto__", "constructor", "prototype")


class Value:
    """A state, patch or schema, with the place that it was read from."""

    def __init__(self, content: bytes, path: str) -> None:
        self.path = path
        try:
            check_size(len(content), limits.YAML_BYTES)
            if not (text := decode(content)).strip():
                raise Refusal(rules.STATE.at("", "this is empty"))
            self.document: Document = parse_yaml(text)
            json.dumps(self.data, allow_nan=False)
        except Refusal as refusal:
            raise Refusal(*(found.moved(path) for found in refusal.diagnostics)) from None
        except ValueError:
            raise Refusal(rules.STATE.at(path, "JSON has no infinity and no NaN")) from None

    @property
    def data(self) -> Any:
        return self.document.data

    def refuse_forbidden_keys(self) -> None:
        found = [
            rules.STATE_KEY.at(self.path, f'the key "{keys[-1]}" is not allowed', *self.document.locate(keys))
            for keys in _key_paths(self.data, ())
            if keys[-1] in _FORBIDDEN
        ]
        if found:
            raise Refusal(*found)


class Profile:
    def __init__(self, library: Library, pack_id: str) -> None:
        if pack_id not in library.packs:
            raise UsageError(f'there is no pack "{pack_id}"{did_you_mean(pack_id, library.packs)}')
        pack = library.packs[pack_id]
        if not pack.state_files:
            raise UsageError(f"{pack.path} has no `runtimeState`")
        self._schema, self.initial = (
            Value(library.tree.content(file), file.source) for file in pack.state_files.values()
        )
        schema = self._schema.data
        kind = (
            validator_for(schema, Draft202012Validator) if isinstance(schema, dict) else Draft202012Validator
        )
        try:
            kind.check_schema(schema)
        except SchemaError as error:
            place = self._schema.document.locate(tuple(error.absolute_path))
            raise Refusal(
                rules.STATE_SCHEMA.at(self._schema.path, shorten(error.message, 200), *place)
            ) from None
        # A registry with no way to retrieve is what keeps a remote `$ref` from being fetched.
        self._validator = kind(schema, registry=Registry())

    def validated(self, state: Value) -> Any:
        state.refuse_forbidden_keys()
        self._require_fit(state.data, state, "the state")
        return state.data

    def applied(self, state: Value, patch: Value) -> Any:
        """The next state. Raises `Refusal` unless both it and the current one are valid."""
        current = self.validated(state)
        patch.refuse_forbidden_keys()
        candidate = merge_patch(current, patch.data)
        self._require_fit(candidate, patch, "after this patch, the state")
        return candidate

    def _require_fit(self, data: Any, blamed: Value, subject: str) -> None:
        try:
            failures = list(self._validator.iter_errors(data))
        except Unresolvable as error:
            message = f'the reference "{error.ref}" is not in this file'
            raise Refusal(rules.STATE_SCHEMA.at(self._schema.path, message)) from None
        except RecursionError:
            raise Refusal(rules.STATE_SCHEMA.at(self._schema.path, "its references go round")) from None
        found = {
            rules.STATE.at(
                blamed.path,
                f"{subject} at {failure.json_path}: {shorten(failure.message, 200)}",
                *blamed.document.locate(tuple(failure.absolute_path)),
            )
            for failure in failures
        }
        if found:
            raise Refusal(*sorted(found))


def _key_paths(value: Any, above: Keys) -> Iterator[Keys]:
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in items:
        yield (*above, key)
        yield from _key_paths(inner, (*above, key))
