"""Decides which changes may be made, and makes them. A run that would lose anything makes none of them."""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import MANIFEST, ancestors
from skillc.core.engine import rules
from skillc.core.engine.compare import in_the_way
from skillc.core.engine.report import EDITED, EXTRA, FOREIGN, MODE_CHANGED, Change, Report
from skillc.core.trees.journal import JOURNAL
from skillc.core.trees.rules import NOT_FETCHED
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree

_MOVE_AWAY = "Move it away, or use --force, which saves a copy first."


class Job(NamedTuple):
    """What a build, a clean, a package or an install has to say about its changes."""

    source: Tree  # has the files that are copied
    claimed: bytes  # a manifest of what it writes, for the journal
    folders: Collection[str] = ()  # skill folders, which are ours whole or not at all
    record: str = MANIFEST  # the file that is written last
    journal: str = JOURNAL
    whole: Collection[str] = ()  # existing folders that take all of their changes in one step
    keeps_journal: bool = False  # the caller closes it, once it has noted what was written
    source_of: Callable[[str], str] | None = None  # only a library's outputs have a source to edit instead


def sync(
    tree: WorkTree, report: Report, job: Job, *, force: bool, dry_run: bool, strict: bool = False
) -> Report:
    """Make the report's changes, with the lock held. The result has those that were made, or would be."""
    # Where modes live in the index, only `git add --chmod` can change one.
    changes = [change for change in report.changes if change.status != MODE_CHANGED or tree.tracks_modes]
    refused = dict(_refusals(changes, job, force))
    problems = sorted({*report.diagnostics, *refused.values()})
    report = report._replace(diagnostics=problems, changes=[c for c in changes if c.path not in refused])
    if report.failed(strict):
        return report._replace(changes=[])
    if dry_run or not report.changes:
        return report
    from skillc.core.engine.writer import apply

    return report._replace(backup=apply(tree, report.changes, job))


def _refusals(changes: list[Change], job: Job, force: bool) -> Iterator[tuple[str, Diagnostic]]:
    blocking, folders = in_the_way(changes), set(job.folders)
    for path, status, planned, _, owner, _, keep_edit in changes:
        if planned and planned.is_pointer:
            yield path, NOT_FETCHED.at(planned.source, "this is a Git LFS pointer, and not the file")
        elif owner == FOREIGN:
            folder = next(up for up in (path, *ancestors(path)) if up in folders)
            fix = "" if job.source_of else "Move that folder away, or leave this skill out."
            message = "a different skill of this name is here, which skillc did not write"
            yield path, rules.COLLISION.at(folder, message, fix=fix)
        elif owner == EDITED and not force:
            source = job.source_of and (job.source_of(path) or (planned and planned.source))
            if status == EXTRA and path not in blocking:
                fix = (
                    ""
                    if source
                    else "Nothing is needed: it is left there. --force removes it, and saves a copy."
                )
                place = f"; it could go in {source}" if source else ""
                yield path, rules.EXTRA_FILE.at(path, f"skillc did not write this file{place}", fix=fix)
            elif status == EXTRA:
                yield (
                    path,
                    rules.HAND_EDIT.at(path, "this stands where generated files must go", fix=_MOVE_AWAY),
                )
            elif planned is None:
                yield (
                    path,
                    rules.HAND_EDIT.at(
                        path, "this file would be removed, and it has been edited", fix=_MOVE_AWAY
                    ),
                )
            else:
                message = "this is not what skillc wrote" + f"; its source is {source}" * bool(keep_edit)
                yield path, rules.HAND_EDIT.at(path, message, fix=keep_edit or _MOVE_AWAY)
