"""The append-only log of what `distill` did. It also tells which files are its own, and each version."""

import json
from collections.abc import Mapping
from typing import Any

from skillc.author.distill import rules
from skillc.author.distill.candidates import Candidate
from skillc.base.clock import now
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY
from skillc.core.engine.edit_set import EditSet
from skillc.core.formats.schema import validated
from skillc.core.formats.yaml import Document
from skillc.core.trees.tree import Tree, digest_of
from skillc.govern.ledger import DISTILL

AUDIT = f"{DISTILL}/audit.jsonl"

Event = dict[str, Any]


class Audit:
    def __init__(self, tree: Tree) -> None:
        self._events: dict[str, list[Event]] = {}
        self._new: list[Event] = []
        content = tree.read(real) if (real := tree.find(AUDIT)) else b""
        for number, line in enumerate(content.splitlines(), 1):
            try:
                if line.strip():
                    event = validated(Document(json.loads(line), {}), "distill-audit")
                    self._events.setdefault(event["subject"], []).append(event)
            except ValueError, RecursionError, Refusal:
                raise Refusal(rules.AUDIT.at(AUDIT, "this line is not an audit event", number)) from None

    def events(self, subject: str, kind: str) -> list[Event]:
        return [event for event in self._events.get(subject, ()) if event["event"] == kind]

    def note(self, kind: str, subject: str, **fields: Any) -> None:
        """Add an event, unless it only repeats the last of its kind."""
        event = {"event": kind, "subject": subject, **fields}
        if not any(last == last | event for last in self.events(subject, kind)[-1:]):
            self._new.append({"schemaVersion": 1, "at": now(), **event})
            self._events.setdefault(subject, []).append(self._new[-1])

    def save(self, edit_set: EditSet) -> None:
        if self._new:
            earlier = edit_set.bytes_at(AUDIT)
            earlier += b"\n" * bool(earlier and not earlier.endswith(b"\n"))
            edit_set.write(AUDIT, earlier + "".join(json.dumps(event) + "\n" for event in self._new).encode())
            self._new = []

    def wrote(self, subject: str, kind: str, name: str, content: bytes) -> bool:
        return any(event.get("files", {}).get(name) == mark(content) for event in self.events(subject, kind))

    def approval_of(self, candidate: Candidate) -> Event | None:
        """The approval of the same steps on the same evidence, or on more."""
        for event in self.events(candidate.name, "approved"):
            same = event["files"].get(ENTRY) == mark(candidate.entry.encode())
            if same and set(candidate.sources) <= set(event["sources"]):
                return event
        return None

    def version_of(self, candidate: Candidate) -> int:
        if approval := self.approval_of(candidate):
            return int(approval["version"])
        return 1 + max(
            (int(event["version"]) for event in self.events(candidate.name, "approved")), default=0
        )


def mark(content: bytes) -> str:
    """A checkout with CRLF line ends is not an edit."""
    return digest_of(content.replace(b"\r\n", b"\n"))


def marks(files: Mapping[str, bytes]) -> dict[str, str]:
    return {name: mark(content) for name, content in files.items()}
