"""`@query`: a function of a tree whose result is kept until something that it read changes."""

import os
import pickle
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Concatenate

from skillc.base.parallel import fill_tables
from skillc.core.queries.reads import OUTLINE, note_all, unrecorded
from skillc.core.queries.record import Lost, Record, Row
from skillc.core.queries.results import Source, key_of, unpacked


class Query[**P, R]:
    """The function takes a tree, a subject such as a skill's folder, and any further arguments.

    One result is kept for each subject, and nobody may change it. It must not depend on anything else.
    """

    def __init__(
        self, function: Callable[Concatenate[Any, str, P], R], outline: Callable[[R], object] | None = None
    ) -> None:
        """`outline` gives the part of a result that changes less often. See `each`."""
        self.function, self.outline = function, outline
        self.prefix = key_of(function.__module__, function.__name__)

    def __call__(self, tree: Source, subject: str, /, *arguments: P.args, **named: P.kwargs) -> R:
        assert not named, "a query takes its arguments by position"
        key = self.prefix + subject
        record = self._kept(tree, key, arguments) or self._run(tree, subject, arguments)
        note_all(() if tree.results.passes_on else (key,))
        value: R = record.value
        return value

    def each(
        self,
        tree: Source,
        calls: Sequence[tuple[Any, ...]],
        *,
        prepare: Callable[[list[str]], object] | None = None,
        per_worker: int = 0,
        outlines: bool = False,
    ) -> list[R]:
        """The results of many calls, each a subject and its arguments.

        `prepare` gets the subjects that must run, so that their files can be read in one go. With
        `per_worker`, they run on several cores. With `outlines`, the caller depends on no more of the
        results, unless it notes a read of one.
        """
        keys = [self.prefix + call[0] for call in calls]
        missing = [call for key, call in zip(keys, calls, strict=True) if not self._kept(tree, key, call[1:])]
        if missing and prepare:
            with unrecorded():
                prepare([call[0] for call in missing])
            missing = [call for call in missing if not self._kept(tree, self.prefix + call[0], call[1:])]
        self._run_all(tree, missing, per_worker or len(missing) + 1)
        if not tree.results.passes_on:
            note_all([key + OUTLINE for key in keys] if outlines else keys)
        return [record.value for record in map(tree.results.record, keys) if record]

    def earlier(self, tree: Source, subject: str = "") -> R | None:
        """A result for some other state of the library, for a query that can update one."""
        key = self.prefix + subject
        with suppress(Lost):
            if record := tree.results.record(key) or tree.results.latest.get(key):
                value: R = record.value
                return value
        return None

    def _kept(self, tree: Source, key: str, arguments: tuple[Any, ...]) -> Record | None:
        results = tree.results
        if (record := results.record(key)) is None:
            return None
        try:
            if record.arguments != (packed := pickle.dumps(arguments)):
                with unrecorded():  # equal values need not pickle alike
                    if repr(unpacked(tree, record.arguments)) != repr(arguments):
                        return None
                record.arguments, results.dirty = packed, True
            return record if results.holds(tree, key) and record.is_readable() else None
        except Lost, LookupError:  # the earlier arguments named a file that has gone
            return None

    def _run(self, tree: Source, subject: str, arguments: tuple[Any, ...]) -> Record:
        compute = partial(self.function, tree, subject, *arguments)
        return tree.results.run(self.prefix + subject, pickle.dumps(arguments), compute, self.outline)

    def _run_all(self, tree: Source, calls: list[tuple[Any, ...]], per_worker: int) -> None:
        """A worker hands back its results, those of the queries that they called, and what it read."""
        results, parent, made = tree.results, os.getpid(), dict[str, Row]()

        def work(call: tuple[Any, ...]) -> None:
            if os.getpid() == parent:
                self._run(tree, call[0], call[1:])
            else:
                results.latest = {}
                self._run(tree, call[0], call[1:])
                made.update((key, record.row()) for key, record in results.latest.items())

        fill_tables(lambda: [made, *tree.tables()], work, calls, per_worker)
        for key, row in made.items():
            results.store(key, Record.of(row, ""), self.outline if key.startswith(self.prefix) else None)


def query[**P, R](function: Callable[Concatenate[Any, str, P], R]) -> Query[P, R]:
    return Query(function)


def outlined[**P, R](
    outline: Callable[[Any], object],
) -> Callable[[Callable[Concatenate[Any, str, P], R]], Query[P, R]]:
    """As `query`, for a result that has an outline."""
    return lambda function: Query(function, outline)
