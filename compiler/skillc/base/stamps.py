"""What every kind of record states in the same way: the time, and the bytes that its digest is of."""

import json
from datetime import UTC, datetime


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def canonical(data: object, *, spaced: bool = False) -> bytes:
    """Digests of both forms are in users' files, so each record keeps the form that it has."""
    return json.dumps(data, sort_keys=True, separators=None if spaced else (",", ":")).encode()
