"""Finds a proposal's change in the history, by its digest. The revisions that it states are never trusted."""

from collections.abc import Iterator

from skillc.base.errors import Refusal
from skillc.base.paths import is_canonical
from skillc.core.git.history import commits_touching
from skillc.core.git.objects import INDEX
from skillc.govern import rules
from skillc.govern.ledger import RecordFile
from skillc.govern.revisions import LibraryTree, RevisionRange, Revisions, change_digest

_MOST_COMMITS = 100  # that touch the proposal's files; every pair of them may be tried


def describes(proposal: RecordFile, span: RevisionRange) -> bool:
    """Whether the proposal's files differ in a span just as it says."""
    listed = proposal.data["changedFiles"]
    files = span.among(listed)
    return len(files) == len({*listed}) and change_digest(files) == str(proposal.data["changeDigest"])


def find_landed(revisions: Revisions, proposal: RecordFile, tip: str | None) -> RevisionRange | None:
    """The latest run of commits, at or before `tip`, that made the change."""
    commits = _commits(revisions, proposal, tip)
    starts = _starts(revisions, commits)
    spans = (
        RevisionRange(base, head, before, after)
        for number, head in enumerate(commits)
        for after in [revisions.tree(head)]
        for base, before in starts[number:]
    )
    return _first(revisions, proposal, spans)


def find_current(revisions: Revisions, proposal: RecordFile, base: str | None = None) -> RevisionRange | None:
    """The change as HEAD has it, or else as the index or the working tree does."""
    if base:
        return _first(revisions, proposal, iter((revisions.committed(base), revisions.staged(base))))
    commits = _commits(revisions, proposal, revisions.head)
    starts = _starts(revisions, commits)

    def spans() -> Iterator[RevisionRange]:
        # Along first parents, what was merged in from the default branch would seem to be the branch's own.
        fork, head = revisions.branch_start, revisions.head
        if fork and head and revisions.git.commits_since(fork, head, "--merges"):
            yield from (revisions.committed(fork), revisions.staged(fork))
            yield revisions.between(fork, None, revisions.on_disk(_paths(revisions, proposal)))
        yield from (
            RevisionRange(start, commits[0], before, revisions.tree(commits[0])) for start, before in starts
        )
        starts.insert(0, (revisions.head, revisions.tree(revisions.head)))
        staged = revisions.tree(INDEX)
        yield from (RevisionRange(start, None, before, staged) for start, before in starts)
        on_disk = revisions.on_disk(_paths(revisions, proposal))
        yield from (RevisionRange(start, None, before, on_disk) for start, before in starts)

    return _first(revisions, proposal, spans())


def not_found(revisions: Revisions, proposal: RecordFile) -> Refusal:
    message = "its files no longer change as it says: the change was altered or dropped"
    if revisions.git.is_shallow:
        fix = "This clone is shallow, and may lack the change; run `git fetch --unshallow`."
        return Refusal(rules.PROPOSAL_STALE.at(proposal.path, message, fix=fix))
    return Refusal(rules.PROPOSAL_STALE.at(proposal.path, message))


def _commits(revisions: Revisions, proposal: RecordFile, tip: str | None) -> list[str]:
    paths = _paths(revisions, proposal)
    return commits_touching(revisions.work.root, tip, paths, _MOST_COMMITS) if tip and paths else []


def _starts(revisions: Revisions, commits: list[str]) -> list[tuple[str | None, LibraryTree]]:
    parents = [next(iter(revisions.git.parents(commit)), None) for commit in commits]
    if revisions.git.is_shallow:
        parents = [one for one in parents if one and revisions.git.find_commit(one)]  # its edge is no start
    return [(parent, revisions.tree(parent)) for parent in parents]


def _first(
    revisions: Revisions, proposal: RecordFile, spans: Iterator[RevisionRange]
) -> RevisionRange | None:
    found = next((span for span in spans if describes(proposal, span)), None)
    return found and revisions.between(found.base, found.head, found.after)


def _paths(revisions: Revisions, proposal: RecordFile) -> list[str]:
    """Those that are in the repository. The CI workflow can lie above the library."""
    above = "../" * len(revisions.prefix.split("/")) if revisions.prefix else ""
    return [path for path in proposal.data["changedFiles"] if is_canonical(path.removeprefix(above))]
