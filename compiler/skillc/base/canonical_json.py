"""The bytes that a record's digest is of."""

import json


def canonical(data: object, *, spaced: bool = False) -> bytes:
    """Digests of both forms are in users' files, so each record keeps the form that it has."""
    return json.dumps(data, sort_keys=True, separators=None if spaced else (",", ":")).encode()
