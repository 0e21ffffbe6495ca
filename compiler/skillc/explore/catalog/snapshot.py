"""One source's snapshot: a file of JSON lines that carries its own digest.

With a file for each source, a failure or a kill leaves every other source as it was, and two
branches that collect different sources merge cleanly.
"""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

from skillc.base.errors import Refusal
from skillc.core.formats.schema import validated
from skillc.core.formats.yaml import Document
from skillc.core.trees.tree import FILE, Tree, digest_of
from skillc.explore.catalog import rules
from skillc.explore.catalog.sources import CATALOG

SNAPSHOTS = f"{CATALOG}/snapshot"
LONGEST_TEXT = 1024

Entry = dict[str, Any]


class Snapshot(NamedTuple):
    head: dict[str, Any]
    entries: list[Entry]


def snapshot_path(source: str) -> str:
    return f"{SNAPSHOTS}/{source}.jsonl"


def stored_sources(tree: Tree) -> list[str]:
    listing = tree.entries(tree.resolve(SNAPSHOTS) or SNAPSHOTS).items()
    return [name.removesuffix(".jsonl") for name, kind in listing if kind == FILE and name.endswith(".jsonl")]


def encode(source: str, kind: str, location: str, revision: str, entries: Iterable[Entry]) -> bytes:
    head = {"schemaVersion": 1, "source": source, "kind": kind, "location": location, "revision": revision}
    lines = [_line(entry) for entry in sorted(entries, key=lambda entry: entry["id"])]
    return b"\n".join([_line(head | {"digest": _digest(head, lines)}), *lines, b""])


def read_snapshot(tree: Tree, source: str) -> Snapshot:
    """Raises `Refusal` if the file is absent or is not what was written."""
    path = snapshot_path(source)
    real = tree.find(path)
    return decode(tree.read(real) if real else b"", source)


def decode(content: bytes, source: str) -> Snapshot:
    path = snapshot_path(source)
    lines = content.removeprefix(b"\xef\xbb\xbf").strip().splitlines() or [b""]
    records: list[dict[str, Any]] = []
    for number, line in enumerate(lines, 1):
        try:
            schema = "catalog-entry" if records else "catalog-snapshot"
            records.append(validated(Document(json.loads(line), {}), schema))
        except (ValueError, RecursionError, Refusal) as error:
            why = error.diagnostics[0].message if isinstance(error, Refusal) else "this line is not JSON"
            raise Refusal(rules.SNAPSHOT.at(path, why, number)) from None
    head, *entries = records
    if head["source"] != source or head["digest"] != _digest(head, lines[1:]):
        raise Refusal(rules.SNAPSHOT.at(path, "the content does not match the file's digest or name"))
    return Snapshot(head, entries)


def _line(record: dict[str, Any]) -> bytes:
    # An upstream name that is not UTF-8 is written as a JSON escape.
    return json.dumps(record, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")


def _digest(head: dict[str, Any], lines: list[bytes]) -> str:
    return digest_of(b"\n".join([_line({key: head[key] for key in sorted(head) if key != "digest"}), *lines]))
