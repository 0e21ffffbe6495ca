"""The history of a state, kept outside it: one JSON line for each patch that was applied."""

import json
import os
from datetime import UTC, datetime
from typing import Any

from skillc.trees.tree import digest_of


def append_entry(log: str, pack: str, before: Any, patch: Any, after: Any) -> None:
    entry = {
        "at": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
        "pack": pack,
        "before": _digest(before),
        "patch": patch,
        "after": _digest(after),
    }
    with open(log, "a+b") as stream:
        stream.seek(max(stream.tell() - 1, 0))
        # A line that a kill cut short must not swallow this one.
        opening = b"" if stream.read() in (b"", b"\n") else b"\n"
        stream.write(opening + json.dumps(entry).encode() + b"\n")
        stream.flush()
        os.fsync(stream.fileno())


def _digest(state: Any) -> str:
    return digest_of(json.dumps(state, sort_keys=True, separators=(",", ":")).encode())
