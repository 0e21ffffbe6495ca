"""Build and check. A run that finds nothing changed imports no parser and opens no file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from skillc.base.diagnostics import freeze, thaw
from skillc.base.errors import TreeChanged
from skillc.base.paths import MANIFEST
from skillc.base.state import locked
from skillc.engine.report import MODE_CHANGED, Report
from skillc.trees.tree import Tree
from skillc.trees.work import WorkTree

T = TypeVar("T")

_ATTEMPTS = 3


def build(
    tree: WorkTree, *, dry_run: bool = False, force: bool = False, strict: bool = False, explain: bool = False
) -> Report:
    """Make the outputs match the sources. After an error, or a warning with `strict`, nothing is written."""
    if dry_run:
        return _replay(tree) or _build(tree, dry_run=True, force=force, strict=strict, explain=explain)
    return exclusively(
        tree,
        lambda: _replay(tree) or _build(tree, dry_run=False, force=force, strict=strict, explain=explain),
    )


def check(tree: Tree) -> Report:
    """How the outputs differ from the sources. It changes nothing."""
    if isinstance(tree, WorkTree) and (report := _replay(tree)):
        return report
    from skillc.engine.survey import survey

    return survey(tree).report


def check_staged(work: WorkTree) -> tuple[Tree, Report]:
    """Check the index. HEAD's manifest counts too, which catches a removal that was only half staged."""
    from skillc.engine.ownership import manifest_in
    from skillc.engine.survey import survey
    from skillc.trees.stored import StoredTree

    tree = StoredTree.staged(work)
    earlier = [manifest_in(StoredTree.at(work, "HEAD"))] if tree.repository.find_commit("HEAD") else []
    return tree, survey(tree, earlier).report


def exclusively(tree: WorkTree, work: Callable[[], T], *, journal: str = "journal", tidy: bool = False) -> T:
    """Run under the library's lock, on a fresh look at the disk; again, if files change meanwhile."""
    from skillc.engine.journal import Journal

    with locked(tree.root, tidy=tidy):
        for attempts_left in reversed(range(_ATTEMPTS)):
            Journal(tree.root, journal).sweep()
            tree.refresh()
            try:
                return work()
            except (TreeChanged, FileNotFoundError):
                if not attempts_left:
                    raise
    raise AssertionError("unreachable")


def _replay(tree: WorkTree) -> Report | None:
    if "build" not in tree.results:
        return None
    diagnostics, skills, files = tree.results["build"]
    return Report(thaw(diagnostics), [], skills, files, replayed=True)


def _build(tree: WorkTree, *, dry_run: bool, force: bool, strict: bool, explain: bool) -> Report:
    from skillc.engine import journal
    from skillc.engine.guard import permitted
    from skillc.engine.survey import source_of, survey, with_reasons
    from skillc.engine.writer import apply

    report, library, plan = survey(tree)
    if plan is None:
        return report
    changes, problems = permitted(report.changes, plan.folders, partial(source_of, plan), force=force)
    # Where modes live in the index, only `git add --chmod` can mend one.
    changes = [change for change in changes if change.status != MODE_CHANGED or tree.tracks_modes]
    settled = len(changes) == len(report.changes) and not any(d.path == MANIFEST for d in report.diagnostics)
    if explain:
        changes = with_reasons(library, changes, tree.snapshot.changed)
    report = report._replace(diagnostics=sorted(report.diagnostics + problems), changes=changes)
    if report.failed(strict):
        return report._replace(changes=[])
    if dry_run:
        return report
    journal.remember_roots(tree, plan.roots)
    if changes:
        report = report._replace(
            backup=apply(tree, changes, tree, plan.files[MANIFEST].content or b"", MANIFEST)
        )
    journal.Journal(tree.root).close()
    journal.forget_originals(tree)
    tree.memo.forget_unused()
    if settled:
        tree.keep("build", (freeze(report.diagnostics), report.skills, report.files))
    return report
