"""The results that hold for one tree, and which of them a change may have reached.

A change makes the queries that read it *stale*, and those that read them *suspect*. A stale query runs
again when it is next needed. If its result is the same, the suspects above it are cleared without running.
"""

import pickle
from collections.abc import Callable, Collection, Container, Iterable
from contextlib import suppress
from contextvars import ContextVar
from functools import cached_property
from importlib import import_module
from typing import Any, Protocol

from skillc.base.paths import ancestors
from skillc.core.queries.files import remove_cache_files
from skillc.core.queries.reads import BELOW, OUTLINE, QUERY, current, note_all, unrecorded
from skillc.core.queries.record import Lost, Record, Row

Causes = dict[str, tuple[str, ...]]  # each read that changed, to the paths that made it change

# With more to check than this, a query runs again, since it can share that work among the cores.
_MOST_CHECKED = 40
_EVERYTHING = "*"

unpacking_for: ContextVar[Any] = ContextVar("tree")  # for arguments that refer to what is in a tree


class Source(Protocol):
    """What the cache needs of a tree."""

    @property
    def results(self) -> Results: ...

    def tables(self) -> list[dict[Any, Any]]: ...


class Results:
    def __init__(self, stored: Any = None, root: str = "", *, passes_on: bool = False) -> None:
        """With `passes_on`, what its queries read counts for the query that called them too."""
        self.passes_on = passes_on
        rows, stale, suspect, live = stored or ({}, {}, {}, 0)
        self._live: int = live  # how many there were when the unused ones were last dropped
        self.root = root
        self.records: dict[str, Record | Row] = rows
        self.stale: dict[str, Causes] = stale
        self.suspect: dict[str, set[str]] = suspect  # to the queries that it must check
        self.latest: dict[str, Record] = {}  # shared with forks; for queries that update an earlier result
        self.scratch: dict[object, Any] = {}  # what queries may share until the next change
        self.dirty = False

    @cached_property
    def readers(self) -> dict[str, list[str]]:
        """It may name a query that no longer makes the read, which then only runs once too often."""
        found: dict[str, list[str]] = {}
        for key, record in self.records.items():
            for read in record.reads if isinstance(record, Record) else record[0]:
                if read in found:
                    found[read].append(key)
                else:
                    found[read] = [key]
        return found

    @cached_property
    def _wildcards(self) -> set[str]:
        return {read for read in self.readers if read.endswith(BELOW)}

    def prepare(self) -> None:
        """Do now what the first change would have to wait for."""
        _ = self._wildcards

    def record(self, key: str) -> Record | None:
        if isinstance(found := self.records.get(key), tuple):
            found = self.records[key] = Record.of(found, self.root)
        return found

    def changed(self, reads: Iterable[str], folders: Collection[str] = ()) -> None:
        """Note that these reads would give something else now. `folders` have come or gone whole."""
        self.scratch.clear()
        if not self.records:
            return
        reads = {*reads}
        if whole := {*folders}:
            tops = tuple({f"{folder.partition('/')[0]}/" for folder in whole})
            near = (read for read in self.readers if read.startswith(tops))
            reads.update(read for read in near if not whole.isdisjoint(ancestors(read)))
        watched = tuple(read.removesuffix("**") for read in self._wildcards)
        for read in reads & self.readers.keys():
            self._spoil(read, (read.rstrip("?/"),))
        for prefix in watched:
            if inside := next((read for read in reads if read.startswith(prefix)), None):
                self._spoil(f"{prefix}**", (inside.rstrip("?/"),))

    def all_changed(self, cause: str) -> None:
        self.scratch.clear()
        for key in self.records:
            self.stale.setdefault(key, {})[_EVERYTHING] = (cause,)
        self.dirty = True

    def _spoil(self, read: str, paths: tuple[str, ...]) -> None:
        for key in self.readers.get(read, ()):
            self.stale.setdefault(key, {})[read] = paths
            self._doubt(key)
            self.dirty = True

    def _doubt(self, key: str) -> None:
        for reader in (*self.readers.get(key, ()), *self.readers.get(key + OUTLINE, ())):
            if key not in (doubts := self.suspect.setdefault(reader, set())):
                doubts.add(key)
                self._doubt(reader)

    def holds(self, tree: Source, key: str, *, thorough: bool = False) -> bool:
        """Whether a result is still right. With `thorough`, `stale` then has every cause of it."""
        if key in self.suspect and (thorough or key not in self.stale) and (record := self.record(key)):
            doubts = self.suspect.pop(key)
            self.dirty = True
            if len(doubts) > _MOST_CHECKED:
                self.stale.setdefault(key, {})[""] = ()
            # In their order, since an earlier result may have been the reason for a later query.
            for one in _in_order(doubts, record.reads) if len(doubts) <= _MOST_CHECKED else ():
                try:
                    self.again(tree, one)
                except Exception:  # the query that needs it will meet this for itself
                    self.stale.setdefault(key, {})[""] = ()
                if key in self.stale and not thorough:
                    break
        return key in self.records and key not in self.stale

    def again(self, tree: Source, key: str) -> Record:
        """Bring a result up to date, with the arguments that it had."""
        if (record := self.record(key)) is None:
            raise Lost
        if self.holds(tree, key) and record.is_readable():
            return record
        module, name, subject = key[1:].split(":", 2)
        query = getattr(import_module(module), name)
        with unrecorded():
            return self.run(
                key,
                record.arguments,
                lambda: query.function(tree, subject, *unpacked(tree, record.arguments)),
                query.outline,
            )

    def run(self, key: str, arguments: bytes, compute: Callable[[], Any], outline: Any) -> Record:
        reads: list[str] = []
        token = current.set(reads)
        try:
            value = compute()
        except BaseException:
            current.reset(token)
            note_all(reads)  # whoever catches this has learnt something from them
            raise
        current.reset(token)
        if self.passes_on:
            note_all(read for read in reads if not read.startswith(QUERY))
        return self.store(key, Record(tuple(dict.fromkeys(reads)), arguments, value), outline)

    def store(self, key: str, new: Record, outline: Callable[[Any], object] | None = None) -> Record:
        old, causes = self.record(key), self.stale.pop(key, {})
        self.suspect.pop(key, None)
        self.records[key] = self.latest[key] = new
        self.dirty = True
        if "readers" in self.__dict__:
            for read in {*new.reads}.difference(old.reads) if old else new.reads:
                self.readers.setdefault(read, []).append(key)
        if old and (key in self.readers or key + OUTLINE in self.readers):
            paths = paths_of(causes)
            if old.arguments != new.arguments or not _same(old, new, lambda value: value):
                self._spoil(key, paths)
                if old.arguments != new.arguments or not outline or not _same(old, new, outline):
                    self._spoil(key + OUTLINE, paths)
        return new

    def assume(self, tree: Source, key: str, value: object, reads: Iterable[str]) -> None:
        """Keep what the caller has just made true, as a build does of its outputs."""
        reads = tuple(dict.fromkeys(reads))
        if self.stale or self.suspect:
            for read in _in_order({*self.stale, *self.suspect}, reads):
                self.again(tree, read)
        self.store(key, Record(reads, b"", value))
        self.__dict__.pop("_wildcards", None)

    def renew(self, tree: Source, key: str) -> None:
        """`assume` again, of the same value and reads."""
        for read in self.suspect.get(key, set()).copy():
            self.again(tree, read)
        self.stale.pop(key, None)
        self.suspect.pop(key, None)
        self.dirty = True

    def fork(self) -> Results:
        """For a tree that is nearly the same; tell it what has `changed`."""
        stale = {key: dict(causes) for key, causes in self.stale.items()}
        suspect = {key: set(doubts) for key, doubts in self.suspect.items()}
        other = Results((dict(self.records), stale, suspect, self._live), self.root)
        other.latest = self.latest
        return other

    def stored(self, root: str, name: str) -> Any:
        """As plain data. Large results are written to files whose names start with `name`."""
        if len(self.records) > self._live * 3 // 2:
            self._drop_unused()
        rows = {k: r.row(root, name) if isinstance(r, Record) else r for k, r in self.records.items()}
        self.dirty = False
        return rows, self.stale, self.suspect, self._live

    def _drop_unused(self) -> None:
        """Such as the results for a deleted skill: they are stale, and nothing that holds reads them."""
        for key in [key for key in self.stale if self._live and not key.endswith(":")]:
            if all(reader in self.stale for reader in self.readers.get(key + OUTLINE, [])) and all(
                reader in self.stale for reader in self.readers.get(key, [])
            ):
                del self.records[key]
        self.stale = {key: causes for key, causes in self.stale.items() if key in self.records}
        self.suspect = {key: doubts for key, doubts in self.suspect.items() if key in self.records}
        self.__dict__.pop("readers", None)
        self._live = len(self.records)


def paths_of(causes: Causes, ignoring: Container[str] = ()) -> tuple[str, ...]:
    """A change that makes every query run again is the cause only where there is no other."""
    own = {path for read, paths in causes.items() if read != _EVERYTHING for path in paths}
    return tuple(sorted(path for path in own if path not in ignoring)) or causes.get(_EVERYTHING, ())


def remove_unused_files(root: str, name: str, stored: Iterable[Any]) -> None:
    used = {row[2] for one in stored for row in one[0].values() if isinstance(row[2], str)}
    remove_cache_files(root, f"{name}-", used)


def unpacked(tree: Source, arguments: bytes) -> tuple[Any, ...]:
    token = unpacking_for.set(tree)
    try:
        return tuple(pickle.loads(arguments))
    finally:
        unpacking_for.reset(token)


def _in_order(keys: set[str], reads: tuple[str, ...]) -> Iterable[str]:
    named = keys | {key + OUTLINE for key in keys}
    return dict.fromkeys(read.removesuffix(OUTLINE) for read in filter(named.__contains__, reads))


def _same(old: Record, new: Record, part: Callable[[Any], object]) -> bool:
    """By `repr`, since `==` takes `true` for `1` and ignores the order of keys."""
    with suppress(Lost):
        return repr(part(old.value)) == repr(part(new.value))
    return False


def key_of(module: str, name: str, subject: str = "") -> str:
    return f"{QUERY}{module}:{name}:{subject}"
