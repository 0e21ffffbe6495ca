"""Build and check. A run that finds nothing changed imports no parser and opens no file."""

from collections.abc import Callable, Collection
from functools import partial
from importlib import import_module

from skillc.base.errors import TreeChanged
from skillc.base.paths import BUILD, CONFIG, MANIFEST, SOURCE
from skillc.base.state import locked
from skillc.core.engine.last_build import (
    COMPILED,
    COPIED,
    LastBuild,
    last_build,
    reads_of_outputs,
    remember_build,
)
from skillc.core.engine.report import Report
from skillc.core.engine.workspace import recover
from skillc.core.queries.reads import recording
from skillc.core.trees.tree import FILE, Tree
from skillc.core.trees.work import WorkTree

FAIL_CHECK = ("W_NEEDS_REPAIR", "W_FOREIGN_SKILL", "W_BROKEN_PLUGIN")

_ATTEMPTS = 3


def build(
    tree: WorkTree,
    *,
    dry_run: bool = False,
    force: bool = False,
    strict: bool = False,
    explain: bool = False,
    saved: Collection[str] | None = None,
) -> Report:
    """Make the outputs match the sources. After an error, or a warning with `strict`, nothing is written.

    A watcher says which paths were `saved`, so that no others need be looked at.
    """
    if dry_run:
        return _replay(tree) or _build(tree, dry_run=True, force=force, strict=strict, explain=explain)

    def run() -> Report:
        last, edited = last_build(tree) or (None, None)
        if last and edited:
            from skillc.core.engine.update import update

            return update(tree, last, edited, strict=strict, explain=explain)
        if last:
            return last.report()
        if saved is not None:
            tree.refresh()
        return _build(tree, dry_run=False, force=force, strict=strict, explain=explain)

    return exclusively(tree, run, saved=saved)


def check(tree: Tree) -> Report:
    """How the outputs differ from the sources. It changes nothing."""
    if isinstance(tree, WorkTree) and (report := _replay(tree)):
        return as_checked(report)
    _load_compiler(tree)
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
    tree: WorkTree,
    work: Callable[[], T],
    *,
    journal: str = "journal",
    tidy: bool = False,
    saved: Collection[str] | None = None,
) -> T:
    """Run under the library's lock, on a fresh look at the disk; again, if files change meanwhile."""
    from skillc.core.trees.journal import Journal

    with locked(tree.root, tidy=tidy):
        for attempts_left in reversed(range(_ATTEMPTS)):
            Journal(tree.root, journal).sweep()
            recover(tree.root)
            tree.refresh(saved if attempts_left == _ATTEMPTS - 1 else None)
            try:
                return work()
            except TreeChanged, FileNotFoundError:
                if not attempts_left:
                    raise
    raise AssertionError("unreachable")


def _replay(tree: WorkTree) -> Report | None:
    last, edited = last_build(tree) or (None, None)
    return last.report() if last and not edited else None


def _load_compiler(tree: Tree) -> None:
    """With a cold cache, a spare core reads the settings and lists the sources while this one imports."""

    def look() -> None:
        from skillc.core.source.records import record_reader

        if tree.kind(CONFIG) == FILE and tree.is_source(CONFIG):
            tree.files([CONFIG], {CONFIG: record_reader("settings")})
        tree.look_below(SOURCE)

    if tree.is_cold:
        with tree.reading_ahead(look):
            for module in ("skillc.core.engine.status", "ruamel.yaml"):
                import_module(module)


def _build(tree: WorkTree, *, dry_run: bool, force: bool, strict: bool, explain: bool) -> Report:
    _load_compiler(tree)
    from skillc.core.emit.manifest import render_manifest
    from skillc.core.engine.reasons import with_reasons
    from skillc.core.engine.status import compared, compiled_for_status, source_of
    from skillc.core.engine.sync import Job, sync
    from skillc.core.trees import journal

    with recording() as reads:
        compiled = compiled_for_status(tree)
    with recording() as compared_with:
        found, _, plan = compared(tree, compiled)
    if plan is None:
        return found
    reads = list(dict.fromkeys(reads + reads_of_outputs(plan, compared_with)))
    compared_with.clear()
    if explain:
        causes = (tree.results.stale.get(key, {}) for key in (COMPILED, COPIED))
        found = found._replace(changes=with_reasons(found.changes, *causes))
    summaries = {path: plan.files[path] for path in plan.summaries}
    digests = render_manifest(summaries, {path: region.digest for path, region in plan.regions.items()})
    manifest = (plan.files[MANIFEST].content or b"") + b"\0" + digests.encode()
    job = Job(tree, manifest, plan.folders, keeps_journal=True, source_of=partial(source_of, plan))
    if not dry_run:
        journal.remember_roots(tree, plan.roots)
        if tree.is_cold and any(map(tree.kind, (BUILD, *plan.roots))):  # .skillc/ was deleted
            journal.sweep_unrecorded(tree, plan.files)
    report = sync(tree, found, job, force=force, dry_run=dry_run, strict=strict)
    if dry_run or report.failed(strict):
        return report
    journal.remember_manifest(tree, manifest)
    journal.forget_originals(tree)
    # A skill's own rules for Git, once they are copied, govern its outputs too.
    new_rules = any(change.path.endswith((".gitignore", ".gitattributes")) for change in report.changes)
    said_of_manifest = any(one.path == MANIFEST for one in report.diagnostics)
    if len(report.changes) == len(found.changes) and not new_rules and not said_of_manifest:
        can_update = tree.file(MANIFEST).same_content(plan.files[MANIFEST])
        last = LastBuild(report.diagnostics, report.skills, report.files, digests.encode(), can_update)
        remember_build(tree, last, plan, reads)
    return report
