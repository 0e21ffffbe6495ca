"""A build after edits that change nothing but the text of some skills. It costs those skills alone."""

from skillc.base.paths import MANIFEST
from skillc.core.emit.manifest import render_manifest, with_digests
from skillc.core.engine.last_build import COMPILED, COPIED, LastBuild, copies_of
from skillc.core.engine.reasons import with_reasons
from skillc.core.engine.report import CHANGED, Change, Report
from skillc.core.engine.sync import Job, sync
from skillc.core.queries.results import Causes
from skillc.core.source.tracked import Origin, file_at, tracked
from skillc.core.trees import journal
from skillc.core.trees.tree import File
from skillc.core.trees.work import WorkTree


def update(tree: WorkTree, last: LastBuild, edited: Causes, *, strict: bool, explain: bool) -> Report:
    """No output has changed since the last build, so each is skillc's own."""
    origins = {path: Origin(*origin) for key in edited for path, origin in copies_of(tree, key)}
    planned = {path: tracked(file_at(tree, origin), origin) for path, origin in origins.items()}
    tree.stat_cache.verify([*planned, MANIFEST])  # a watcher has looked only at what was saved
    found = tree.files(sorted(planned))
    changes = [
        Change(path, CHANGED, planned[path], there)
        for path, there in found.items()
        if not there.same_content(planned[path])
    ]
    report = Report(last.diagnostics, changes, last.skills, last.files)
    if changes:
        # Hosts get the skills first: the manifest is as long as the library, and the journal covers the gap.
        claimed = render_manifest(planned, {}).encode()
        report = sync(
            tree, report, Job(tree, claimed, keeps_journal=True), force=False, dry_run=False, strict=strict
        )
    if report.failed(strict):
        return report
    if changes:
        there = tree.file(MANIFEST)
        manifest = with_digests(tree.content(there), {path: file.digest for path, file in planned.items()})
        change = Change(MANIFEST, CHANGED, File.of(manifest), there)
        sync(tree, Report([], [change]), Job(tree, b"", keeps_journal=True), force=False, dry_run=False)
        journal.remember_manifest(tree, manifest + b"\0" + last.summaries)
        changes = sorted([*changes, change], key=lambda one: one.path)
    for key in (COMPILED, COPIED):
        tree.results.renew(tree, key)
    return report._replace(changes=with_reasons(changes, {}, edited) if explain else changes)
