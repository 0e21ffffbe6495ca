"""The raw trace of one trial: schemas/trace.json."""

import json
from typing import Any

from skillc.base.errors import Refusal
from skillc.base.limits import MIB
from skillc.core.formats.schema import validated
from skillc.core.formats.text import check_size, decode
from skillc.core.formats.yaml import Document
from skillc.evaluate.harness import rules

TRACE_VERSION = 1
RECORD_BYTES = 256 * MIB

Trace = dict[str, Any]


def read_trace(content: bytes, path: str = "") -> Trace:
    """Raises `Refusal` for anything but a trace of this version."""
    return read_record(content, "trace", path)


def read_record(content: bytes, schema: str, path: str) -> dict[str, Any]:
    """One of a run's JSON files. They hold what programs printed, so the YAML reader is no fit for them."""
    try:
        check_size(len(content), RECORD_BYTES)
        data = json.loads(decode(content), parse_constant=int)  # refuses NaN and Infinity
        record: dict[str, Any] = validated(Document(data, {}), schema)
    except (ValueError, RecursionError) as error:
        raise Refusal(rules.TRACE.at(path, f"this is not a valid {schema} record: {error}")) from None
    except Refusal as refusal:
        message = f"this is not a valid {schema} record: {refusal.diagnostics[0].message}"
        raise Refusal(rules.TRACE.at(path, message)) from None
    return record
