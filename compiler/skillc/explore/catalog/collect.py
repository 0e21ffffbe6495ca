"""Refreshes the snapshots. One source's failure touches no other, and leaves its own file alone."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from skillc.base.errors import Refusal, UsageError
from skillc.base.text import did_you_mean
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.transaction import commit, write_source
from skillc.core.source.records import YamlLoader
from skillc.core.trees.work import WorkTree
from skillc.explore.catalog import rules, snapshot
from skillc.explore.catalog.registry import read_registry
from skillc.explore.catalog.repositories import read_repository
from skillc.explore.catalog.sources import SOURCES, Source


class CollectResult(NamedTuple):
    source: str
    status: str  # updated, unchanged, failed or removed
    revision: str = ""
    entries: int = 0
    added: int = 0
    changed: int = 0
    removed: int = 0


def chosen(sources: dict[str, Source], names: Collection[str]) -> list[Source]:
    for name in names:
        if name not in sources:
            raise UsageError(f'{SOURCES} has no source "{name}"{did_you_mean(name, sources)}')
    return [source for source in sources.values() if not names or source.id in names]


def collect_source(work: WorkTree, records: YamlLoader, source: Source, *, dry_run: bool) -> CollectResult:
    old, place = _last(work, source.id), ("sources", source.number)
    try:
        if source.repository:
            kind, (revision, entries, skipped) = "git", read_repository(work.root, source)
        else:
            kind, revision, (entries, skipped) = "mcp-registry", "", read_registry(source)
    except (UsageError, Refusal) as error:
        why = error.diagnostics[0].message if isinstance(error, Refusal) else str(error).partition("\n")[0]
        records.report(rules.SOURCE, SOURCES, place, f"{source.id}: {why}")
        return CollectResult(
            source.id, "failed", *((old.head["revision"], len(old.entries)) if old else ("", 0))
        )
    for why in skipped:
        records.report(rules.SKIPPED, SOURCES, place, f"{source.id}: {why}")
    content = snapshot.encode(source.id, kind, source.location, revision, entries)
    unchanged = snapshot.decode(content, source.id) == old
    if not unchanged and not dry_run:
        write_source(work, snapshot.snapshot_path(source.id), content, "catalog collect")
    before, after = ({one["id"]: one for one in some} for some in (old.entries if old else (), entries))
    changed = sum(before[entry_id] != after[entry_id] for entry_id in before.keys() & after.keys())
    counts = len(after), len(after.keys() - before), changed, len(before.keys() - after)
    return CollectResult(source.id, "unchanged" if unchanged else "updated", revision, *counts)


def drop_unlisted(work: WorkTree, sources: Collection[str], *, dry_run: bool) -> list[CollectResult]:
    """Remove the snapshots of sources that are no longer listed, if they are as they were written."""
    outcomes, edit_set = [], EditSet(work)
    for name in snapshot.stored_sources(work):
        if name not in sources and (old := _last(work, name)):
            edit_set.remove(work.resolve(snapshot.snapshot_path(name)) or "")
            outcomes.append(CollectResult(name, "removed", removed=len(old.entries)))
    if not dry_run:
        commit(edit_set, "catalog collect")
    return outcomes


def _last(work: WorkTree, source: str) -> snapshot.Snapshot | None:
    with suppress(Refusal):
        return snapshot.read_snapshot(work, source)
    return None
