"""Grades text and files against what a case declares. No model is involved."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import re2  # type: ignore[import-untyped]

from skillc.base.text import shorten
from skillc.core.formats.yaml import Keys
from skillc.core.source.model import Record

CONTRACT_KEYS = ("artifacts", "unchanged", "check")

_FENCED = re.compile(r"\A```[a-z]*\n(.*)\n```\Z", re.DOTALL)


class Criterion(NamedTuple):
    text: str
    passed: bool
    evidence: str = ""
    judge: str = "contract"


def pattern(written: str) -> Any:
    """RE2 takes linear time, whatever a model writes."""
    options = re2.Options()
    options.log_errors = False
    return re2.compile(f"(?m){written}", options)


def encodable(text: str) -> str:
    return text.encode(errors="replace").decode()


def faults_in(case: Record) -> Iterator[tuple[Keys, str]]:
    """Each pattern or schema that cannot be used, found before anything is run."""
    contracts: dict[Keys, Record] = {(key,): case.get(key, {}) for key in ("response", "stdout", "stderr")}
    contracts |= {("artifacts", path): stated or {} for path, stated in case.get("artifacts", {}).items()}
    patterns: dict[Keys, list[str]] = {("forbiddenCalls",): case.get("forbiddenCalls", [])}
    for keys, contract in contracts.items():
        patterns[(*keys, "matches")] = contract.get("matches", [])
        try:
            if "schema" in contract:
                _validator(contract["schema"])
        except Exception as error:  # the validator has several kinds, with no common base
            yield (*keys, "schema"), f"this is not a JSON Schema that stands alone: {_first_line(error)}"
    for keys, listed in patterns.items():
        for number, written in enumerate(listed):
            try:
                pattern(written)
            except (re2.error, UnicodeError) as error:
                reason = error.args[0].decode(errors="replace") if isinstance(error, re2.error) else error
                yield (*keys, number), f"this is not an RE2 regular expression: {reason}"


def grade_text(subject: str, text: str | None, contract: Record) -> Iterator[Criterion]:
    """`text` is None for a missing file. That fails each criterion, so their number never varies."""
    seen = "it does not exist" if text is None else f'it is "{shorten(text, 200)}"'
    body = encodable(text or "").replace("\r\n", "\n")

    def criterion(claim: str, holds: object, evidence: str = "") -> Criterion:
        passed = text is not None and bool(holds)
        return Criterion(f"{subject} {claim}", passed, "" if passed else (text and evidence) or seen)

    for wanted in contract.get("contains", ()):
        yield criterion(f'contains "{wanted}"', wanted in body)
    for banned in contract.get("excludes", ()):
        yield criterion(f'does not contain "{banned}"', banned.casefold() not in body.casefold())
    for written in contract.get("matches", ()):
        yield criterion(f"matches /{written}/", pattern(written).search(body))
    for written in contract.get("avoids", ()):
        yield criterion(f"does not match /{written}/", not pattern(written).search(body))
    if "equals" in contract:
        yield criterion(f'is "{shorten(contract["equals"], 80)}"', body.strip() == contract["equals"].strip())
    if "schema" in contract:
        fault = _schema_fault(_FENCED.sub(r"\1", body.strip()) if subject == "the answer" else body, contract)
        yield criterion("fits its JSON Schema", not fault, fault)


def _schema_fault(text: str, contract: Record) -> str:
    try:
        data = json.loads(text, parse_constant=int)
        return next(map(_first_line, _validator(contract["schema"]).iter_errors(data)), "")
    except (ValueError, RecursionError) as error:
        return f"it is not JSON: {error}"


def _validator(schema: Record) -> Any:
    import jsonschema_rs

    def refuse(uri: str) -> Any:
        raise ValueError("nothing is fetched")

    return jsonschema_rs.validator_for(schema, retriever=refuse)


def _first_line(error: Exception) -> str:
    return shorten(str(error).partition("\n")[0], 200)
