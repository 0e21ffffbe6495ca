"""What the last build made true, kept in the query cache as two results.

One has everything that the library was compiled from, and the outputs. The other has the skills whose
files are copied. While the first holds, a build need only copy again from the skills that changed.
"""

import marshal
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.core.engine.report import Report
from skillc.core.queries.reads import BELOW, KIND, QUERY
from skillc.core.queries.record import Lost
from skillc.core.queries.results import Causes, key_of
from skillc.core.trees.work import WorkTree

if TYPE_CHECKING:
    from skillc.core.emit.plan import Plan

COMPILED, COPIED = key_of(__name__, "compiled"), key_of(__name__, "copied")


class LastBuild(NamedTuple):
    diagnostics: list[Diagnostic]
    skills: int
    files: int
    summaries: bytes  # a manifest of the digests that the committed one leaves out
    can_update: bool  # False while the manifest is of an older version

    def report(self) -> Report:
        return Report(self.diagnostics, [], self.skills, self.files, replayed=True)


def last_build(tree: WorkTree) -> tuple[LastBuild, Causes] | None:
    """If it still holds but for the text of some skills: the build, and those skills' queries."""
    results = tree.results
    if not results.holds(tree, COMPILED) or COPIED not in results.records:
        return None
    results.holds(tree, COPIED, thorough=True)
    edited, record, copies = results.stale.get(COPIED, {}), results.record(COMPILED), results.record(COPIED)
    with suppress(Lost):
        if (
            record
            and copies
            and (not edited or (record.value.can_update and edited.keys() <= copies.value.keys()))
        ):
            return record.value, edited
    return None


def copies_of(tree: WorkTree, key: str) -> list[tuple[str, tuple[Any, ...]]]:
    """Each output that comes from one skill, with its `Origin`."""
    record = tree.results.record(COPIED)
    assert record
    return [(path, (key, *origin)) for path, origin in marshal.loads(record.value[key])]


def remember_build(tree: WorkTree, build: LastBuild, plan: Plan, reads: list[str]) -> None:
    from skillc.core.source.tracked import TrackedFile

    copies: dict[str, list[object]] = {}
    for path, file in plan.files.items():
        if isinstance(file, TrackedFile):
            copies.setdefault(file.origin.key, []).append((path, file.origin[1:]))
    tree.results.assume(tree, COMPILED, build, reads)
    tree.results.assume(tree, COPIED, {key: marshal.dumps(rows) for key, rows in copies.items()}, copies)


def reads_of_outputs(plan: Plan, compared_with: Iterable[str]) -> list[str]:
    """One read stands for all that is in an output folder."""
    passed_over = (QUERY, *(f"{root}/" for root in plan.roots))
    loose = [path for path in (*plan.files, *plan.regions, *plan.edits) if not path.startswith(passed_over)]
    outputs = [read for read in compared_with if not read.startswith(passed_over)]
    return [*outputs, *loose, *(path + KIND for path in loose), *(root + BELOW for root in plan.roots)]
