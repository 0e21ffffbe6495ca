"""Build and check. A run that finds nothing changed imports no parser and opens no file."""

from collections.abc import Callable
from functools import partial

from skillc.base.diagnostics import freeze, thaw
from skillc.base.errors import TreeChanged
from skillc.base.paths import MANIFEST
from skillc.base.state import locked
from skillc.core.engine.report import Report
from skillc.core.engine.workspace import recover
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree

FAIL_CHECK = ("W_NEEDS_REPAIR", "W_FOREIGN_SKILL", "W_BROKEN_PLUGIN")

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
        return as_checked(report)
    from skillc.core.engine.status import status_of

    return as_checked(status_of(tree).report)


def as_checked(report: Report) -> Report:
    """What a build cannot put right, and so only warns of, fails a check."""
    found = [d._replace(severity="error") if d.code in FAIL_CHECK else d for d in report.diagnostics]
    return report._replace(diagnostics=found)


def check_staged(work: WorkTree) -> tuple[Tree, Report]:
    """Check the index. HEAD's manifest counts too, which catches a removal that was only half staged."""
    from skillc.core.engine.ownership import manifest_in
    from skillc.core.engine.status import status_of
    from skillc.core.trees.git_tree import GitTree

    tree = GitTree.staged(work)
    earlier = [manifest_in(GitTree.at(work, "HEAD"))] if tree.repository.find_commit("HEAD") else []
    return tree, as_checked(status_of(tree, earlier).report)


def exclusively[T](
    tree: WorkTree, work: Callable[[], T], *, journal: str = "journal", tidy: bool = False
) -> T:
    """Run under the library's lock, on a fresh look at the disk; again, if files change meanwhile."""
    from skillc.core.engine.journal import Journal

    with locked(tree.root, tidy=tidy):
        for attempts_left in reversed(range(_ATTEMPTS)):
            Journal(tree.root, journal).sweep()
            recover(tree.root)
            tree.refresh()
            try:
                return work()
            except TreeChanged, FileNotFoundError:
                if not attempts_left:
                    raise
    raise AssertionError("unreachable")


def _replay(tree: WorkTree) -> Report | None:
    if "build" not in tree.results:
        return None
    diagnostics, skills, files = tree.results["build"]
    return Report(thaw(diagnostics), [], skills, files, replayed=True)


def _build(tree: WorkTree, *, dry_run: bool, force: bool, strict: bool, explain: bool) -> Report:
    from skillc.core.emit.manifest import render_manifest
    from skillc.core.engine import journal
    from skillc.core.engine.status import source_of, status_of, with_reasons
    from skillc.core.engine.sync import Job, sync

    found, library, plan = status_of(tree)
    if plan is None:
        return found
    if explain:
        found = found._replace(changes=with_reasons(library, found.changes, tree.stat_cache.changed))
    summaries = {path: plan.files[path] for path in plan.summaries}
    digests = render_manifest(summaries, {path: region.digest for path, region in plan.regions.items()})
    manifest = (plan.files[MANIFEST].content or b"") + b"\0" + digests.encode()
    job = Job(tree, manifest, plan.folders, keeps_journal=True, source_of=partial(source_of, plan))
    if not dry_run:
        journal.remember_roots(tree, plan.roots)
    report = sync(tree, found, job, force=force, dry_run=dry_run, strict=strict)
    if dry_run or report.failed(strict):
        return report
    journal.remember_manifest(tree, manifest)
    journal.forget_originals(tree)
    tree.memo.forget_unused()
    # A skill's own rules for Git, once they are copied, govern its outputs too.
    new_rules = any(change.path.endswith((".gitignore", ".gitattributes")) for change in report.changes)
    said_of_manifest = any(one.path == MANIFEST for one in report.diagnostics)
    if len(report.changes) == len(found.changes) and not new_rules and not said_of_manifest:
        tree.keep("build", (freeze(report.diagnostics), report.skills, report.files))
    return report
