"""The records under knowledge/: proposals, decisions, attempts and reviews."""

from functools import cached_property
from typing import NamedTuple

from skillc.base.canonical_json import canonical
from skillc.base.diagnostics import Diagnostic, Rule
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import CONTRACT, ENTRY, KNOWLEDGE, basename, is_within, parent
from skillc.base.text import did_you_mean
from skillc.core.engine.transaction import write_source
from skillc.core.formats.schema import load_record
from skillc.core.formats.yaml import Keys, dump_yaml
from skillc.core.source.model import Record
from skillc.core.source.records import YAML_SUFFIXES, YamlLoader
from skillc.core.trees.tree import Tree, digest_of
from skillc.core.trees.work import WorkTree

KINDS = ("proposal", "decision", "attempt", "review")
FOLDERS = {kind: f"{KNOWLEDGE}/{kind}s" for kind in KINDS}
DISTILL = f"{KNOWLEDGE}/distill"  # candidates and their audit log, which are records too

OPEN, CANARY, PROMOTED, REJECTED, ROLLED_BACK = "open", "canary", "promoted", "rejected", "rolled back"

_UNBOUND = ("approvals", "baseRevision", "candidateRevision", "rollbackRevision")


class RecordFile(NamedTuple):
    """A record and where it is."""

    id: str
    path: str
    data: Record


def is_record(path: str) -> bool:
    if is_within(path, DISTILL):
        return basename(path) in (ENTRY, CONTRACT, "audit.jsonl")
    return parent(path) in FOLDERS.values() and path.endswith(YAML_SUFFIXES)


def is_historical(proposal: RecordFile) -> bool:
    """It was bound to commits of another time or repository, so it covers no change here."""
    return "changeDigest" not in proposal.data


def proposal_digest(proposal: RecordFile) -> str:
    """What an approval binds: the change's digest and every other field, revisions aside."""
    bound = {key: value for key, value in proposal.data.items() if key not in _UNBOUND}
    return digest_of(canonical(bound | {"id": proposal.id}))


def state_after(decision: RecordFile) -> str:
    if decision.data["action"] == "promote":
        return CANARY if "canary" in decision.data else PROMOTED
    return REJECTED if decision.data["action"] == "reject" else ROLLED_BACK


class Ledger:
    """The records in one tree. One that cannot be read is left out, and is in `records.diagnostics`."""

    def __init__(self, tree: Tree) -> None:
        self.tree, self.records = tree, YamlLoader(tree)
        self._read: dict[str, dict[str, RecordFile]] = {}

    def all(self, kind: str) -> dict[str, RecordFile]:
        if kind not in self._read:
            found = self.records.read_folder(FOLDERS[kind], kind).items()
            self._read[kind] = {
                record_id: RecordFile(record_id, path, data) for record_id, (path, data) in found if data
            }
        return self._read[kind]

    def digests(self, kind: str) -> dict[str, str]:
        """Of each file of a kind, readable or not, by path."""
        files = self.tree.files(self.records.list_folder(FOLDERS[kind]))
        return {path: file.digest for path, file in files.items()}

    def proposal(self, record_id: str) -> RecordFile:
        """One that can be acted on."""
        proposals = self.all("proposal")
        if record_id not in proposals:
            own = f"{FOLDERS['proposal']}/{record_id}."
            if problems := [found for found in self.records.diagnostics if found.path.startswith(own)]:
                raise Refusal(*problems)
            raise UsageError(f'there is no proposal "{record_id}"{did_you_mean(record_id, proposals)}')
        if is_historical(proposals[record_id]):
            raise UsageError(
                f'"{record_id}" is a historical record with no `changeDigest`; draft a new proposal'
            )
        return proposals[record_id]

    @cached_property
    def _decided(self) -> dict[str, list[RecordFile]]:
        # By kind and number, not by date, since clocks disagree.
        order = (CANARY, PROMOTED, REJECTED, ROLLED_BACK)
        found: dict[str, list[RecordFile]] = {}
        for one in sorted(
            self.all("decision").values(), key=lambda d: (order.index(state_after(d)), len(d.id))
        ):
            found.setdefault(one.data["proposal"], []).append(one)
        return found

    def decisions(self, proposal: str) -> list[RecordFile]:
        """The last is the one in force."""
        return self._decided.get(proposal, [])

    def state(self, proposal: str) -> str:
        return state_after(self.decisions(proposal)[-1]) if self.decisions(proposal) else OPEN

    def problem(self, rule: Rule, record: RecordFile, keys: Keys, message: str, fix: str = "") -> Diagnostic:
        """A diagnostic placed at a value in a record."""
        if not self.tree.kind(record.path):
            return rule.at(record.path, message, fix=fix)  # a draft
        self.records.report(rule, record.path, keys, message, fix)
        return self.records.diagnostics.pop()

    def unused_id(self, kind: str, wanted: str) -> str:
        taken = {*self.all(kind), *self.records.list_folder(FOLDERS[kind]).values()}
        numbered = (f"{wanted}-{number}" for number in range(2, len(taken) + 2))
        return next(record_id for record_id in (wanted, *numbered) if record_id not in taken)


def new_record(kind: str, record_id: str, fields: Record) -> RecordFile:
    """A record as it will read back, without the fields that are None. Raises `Refusal` if it is invalid."""
    data = {"schemaVersion": 1, "id": record_id} | {k: v for k, v in fields.items() if v is not None}
    path = f"{FOLDERS[kind]}/{record_id}.yaml"
    return RecordFile(record_id, path, load_record(dump_yaml(data).encode(errors="replace"), kind, path))


def write_record(work: WorkTree, record: RecordFile, *, replace: bool = False) -> None:
    if not replace and work.kind(record.path):
        raise UsageError(f"{record.path} already exists")
    write_source(work, record.path, dump_yaml(record.data), "proposal")
