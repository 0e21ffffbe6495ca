"""A pack's state profile: what a state must look like, and where it starts."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, Rule
from skillc.base.errors import Refusal, UsageError
from skillc.base.text import did_you_mean, shorten
from skillc.core.formats.rules import LIMIT
from skillc.core.formats.strict_json import read_json
from skillc.core.formats.text import check_size, decode
from skillc.core.formats.yaml import Document, Keys, parse_yaml
from skillc.core.source.model import Library
from skillc.core.source.records import YAML_SUFFIXES
from skillc.explore.state import rules
from skillc.explore.state.patching import merge_patch

_FORBIDDEN = ("__proto__", "constructor", "prototype")


class Value:
    """A state, patch or schema, with the place that it was read from."""

    def __init__(self, content: bytes, path: str) -> None:
        check_size(len(content), limits.YAML_BYTES, path)
        self.content, self.path = content, path
        self.data = (
            self._document.data if path.endswith(YAML_SUFFIXES) else read_json(content, path, rules.STATE)
        )

    @cached_property
    def _document(self) -> Document:
        try:
            return parse_yaml(decode(self.content))
        except Refusal as refusal:
            raise Refusal(*(found.moved(self.path) for found in refusal.diagnostics)) from None

    def problem(self, rule: Rule, keys: Iterable[str | int], message: str) -> Diagnostic:
        return rule.at(self.path, shorten(message, 300), *self._document.locate(tuple(keys)))

    def refuse_unsafe_keys(self) -> None:
        found = []
        for keys in _key_paths(self.data, ()):
            if len(keys) > limits.YAML_DEPTH:
                raise Refusal(LIMIT.at(self.path, f"this is nested past the limit of {limits.YAML_DEPTH}"))
            if keys[-1] in _FORBIDDEN:
                found.append(self.problem(rules.STATE_KEY, keys, f'the key "{keys[-1]}" is not allowed'))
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
            raise Refusal(
                self._schema.problem(rules.STATE_SCHEMA, error.absolute_path, error.message)
            ) from None
        # A registry with no way to retrieve is what keeps a remote `$ref` from being fetched.
        self._validator = kind(schema, registry=Registry())

    def validated(self, state: Value) -> Any:
        state.refuse_unsafe_keys()
        self._require_fit(state.data, state, "the state")
        return state.data

    def applied(self, state: Value, patch: Value) -> Any:
        """The next state. Raises `Refusal` unless both it and the current one are valid."""
        current = self.validated(state)
        patch.refuse_unsafe_keys()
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
            raise Refusal(rules.STATE_SCHEMA.at(self._schema.path, "its `$ref`s form a cycle")) from None
        found = {
            blamed.problem(rules.STATE, one.absolute_path, f"{subject} at {one.json_path}: {one.message}")
            for one in failures
        }
        if found:
            raise Refusal(*sorted(found))


def _key_paths(value: Any, above: Keys) -> Iterator[Keys]:
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, inner in items:
        yield (*above, key)
        yield from _key_paths(inner, (*above, key))
