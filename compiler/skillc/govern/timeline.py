"""A skill's history: its commits under every name that it had, and the records about it."""

from collections.abc import Iterator
from typing import NamedTuple

from skillc.base.errors import UsageError
from skillc.base.paths import (
    EVALS,
    KNOWLEDGE,
    ancestors,
    basename,
    is_skill_name,
    is_within,
    join,
    parent,
)
from skillc.base.text import did_you_mean
from skillc.core.git import history
from skillc.core.git.checkout import head_commit
from skillc.core.source.loader import load
from skillc.core.source.model import Record
from skillc.core.trees.work import WorkTree
from skillc.govern.ledger import Ledger, RecordFile, is_historical, state_after
from skillc.govern.skills import inputs_of

_WITHIN_ONE_SECOND = ("commit", "proposal", "attempt", "review", "approval", "decision")


class Event(NamedTuple):
    date: str
    kind: str
    id: str
    by: str
    summary: str


def timeline(work: WorkTree, name: str | None) -> tuple[list[Event], Ledger]:
    """Newest first. With no skill, every record and no commit."""
    ledger, events = Ledger(work), list[Event]()
    proposals, reviews = list(ledger.all("proposal").values()), list(ledger.all("review").values())
    if name is not None:
        library = load(work)
        names, paths = {name}, set[str]()
        in_git = work.checkout and head_commit(work.root)
        if skill := library.skill_named(name):
            paths = inputs_of(skill)
            earlier = history.earlier_paths(work.root, skill.entry) if in_git else []
            names.update(basename(parent(path)) for path in (skill.entry, *earlier))
        roots = [r for r in library.settings.sources if not skill or is_within(skill.folder, r)]
        if in_git:
            specs = [
                f":(glob){join(root, '**')}/{one}/**" for root in roots for one in names if is_skill_name(one)
            ]
            shared = (path for path in paths if names.isdisjoint(map(basename, ancestors(path))))
            specs += (f":(literal){path}" for path in shared)
            commits = history.log(work.root, specs) if specs else []
            events += (Event(c.date, "commit", c.id[:12], c.author, c.subject) for c in reversed(commits))
        proposals = [one for one in proposals if _concerns(one, names, paths)]
        reviews = [one for one in reviews if one.data["subject"]["id"] in names]
        if not (skill or events or proposals or reviews):
            raise UsageError(
                f'there is no skill "{name}", and there never was{did_you_mean(name, library.skills)}'
            )
    ids = {proposal.id for proposal in proposals}
    for proposal in proposals:
        events += _about(ledger, proposal)
    for record_id, _, data in (one for one in ledger.all("attempt").values() if one.data["proposal"] in ids):
        outcome = "; ".join([data["decision"]["status"], *data["decision"].get("reasons", ())])
        events.append(Event(data.get("createdAt", ""), "attempt", record_id, "", outcome))
    for record_id, _, data in reviews:
        passed = sum(stage["status"] in ("pass", "not-applicable") for stage in data["stages"])
        events.append(
            Event(data.get("reviewedAt", ""), "review", record_id, data["reviewer"], f"{passed} of 6 stages")
        )
    return sorted(events, key=lambda one: (one.date[:19], _WITHIN_ONE_SECOND.index(one.kind)))[::-1], ledger


def _concerns(proposal: RecordFile, names: set[str], paths: set[str]) -> bool:
    files = [path for path in proposal.data["changedFiles"] if not path.startswith((KNOWLEDGE, EVALS))]
    in_folder = any(not names.isdisjoint(path.split("/")[1:-1]) for path in files)
    return proposal.data["targetSkill"] in names or in_folder or not paths.isdisjoint(files)


def _about(ledger: Ledger, proposal: RecordFile) -> Iterator[Event]:
    data, state = proposal.data, ledger.state(proposal.id) + ", historical" * is_historical(proposal)
    author = data.get("authorship", {}).get("author", "")
    yield Event(
        data.get("createdAt", ""), "proposal", proposal.id, author, f"({state}) {data['observation']}"
    )
    for one in data.get("approvals", ()):
        summary = _with_remarks(one["type"], one)
        yield Event(one.get("approvedAt", ""), "approval", proposal.id, one["approvedBy"], summary)
    for decision in ledger.decisions(proposal.id):
        one = decision.data
        summary = _with_remarks(" ".join([state_after(decision), *one.get("canary", ())]), one)
        yield Event(one.get("recordedAt", ""), "decision", decision.id, one["reviewedBy"], summary)


def _with_remarks(what: str, record: Record) -> str:
    own = " (self-approved)" if record.get("selfApproved") else ""
    return f"{what}{own}: {record['reason']}" if record.get("reason") else what + own
