"""The history of a state, kept outside it: one JSON line for each patch that was applied."""

import json
import os
from typing import Any

from skillc.base.canonical_json import canonical
from skillc.base.clock import now
from skillc.core.trees.tree import digest_of


def append_entry(log: str, pack: str, before: Any, patch: Any, after: Any) -> None:
    entry = {
        "at": now(),
        "pack": pack,
        "before": digest_of(canonical(before)),
        "patch": patch,
        "after": digest_of(canonical(after)),
    }
    with open(log, "a+b") as stream:
        stream.seek(max(stream.tell() - 1, 0))
        # A line that a kill cut short must not swallow this one.
        opening = b"" if stream.read() in (b"", b"\n") else b"\n"
        stream.write(opening + json.dumps(entry).encode() + b"\n")
        stream.flush()
        os.fsync(stream.fileno())
