"""Makes any output folder match a set of files, with the build's writer and its ownership rules."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping

from skillc.base.errors import UsageError
from skillc.base.paths import is_canonical, is_within
from skillc.emit.manifest import read_manifest, render_manifest
from skillc.engine.build import exclusively
from skillc.engine.claims import Claims, manifest_in
from skillc.engine.compare import compare
from skillc.engine.guard import permitted_elsewhere
from skillc.engine.journal import Journal
from skillc.engine.report import MODE_CHANGED, Report
from skillc.engine.writer import apply
from skillc.source.model import Library
from skillc.source.settings import resolve_output
from skillc.trees.tree import File, Tree
from skillc.trees.work import WorkTree


def mirror(
    out: str,
    files: Mapping[str, File],
    source: Tree,
    job: str,
    *,
    folders: Collection[str] = (),
    dry_run: bool = False,
    force: bool = False,
) -> Report:
    """Write `files` into `out`, and remove what an earlier run of this `job` wrote and this one does not.

    Files without content are copied from `source`. `folders` are skill folders, which are ours whole or
    not at all. Everything else in `out` is left alone. If the report has failed, nothing was written.
    """
    if os.path.lexists(out) and not os.path.isdir(out):
        raise UsageError(f"{out} is not a folder")
    record, journal = f".skillc-{job}.json", f"journal-{job}"
    manifest = File.of(render_manifest(files, {}))
    planned, tree = {**files, record: manifest}, WorkTree(out, look=dry_run)

    def run() -> Report:
        unfinished = map(read_manifest, Journal(tree.root, journal).manifests())
        owned = Claims(record, manifest_in(tree, record), unfinished)
        stale = {
            path for m in owned.current for path in m.files if path not in planned and is_canonical(path)
        }
        changes = compare(tree, planned, folders, stale, owned)
        changes, problems = permitted_elsewhere(changes, folders, force=force)
        changes = [change for change in changes if change.status != MODE_CHANGED or tree.tracks_modes]
        report = Report([p.moved(os.path.join(out, p.path)) for p in problems], changes, files=len(files))
        if report.failed():
            return report._replace(changes=[])
        if dry_run:
            return report
        backup = apply(tree, changes, source, manifest.content or b"", record, journal=journal)
        return report._replace(backup=backup and os.path.join(out, backup))

    return run() if dry_run else exclusively(tree, run, journal=journal, tidy=True)


def require_own_folder(library: Library, out: str) -> None:
    """Refuse an output folder that is the library itself, or lies in its sources or its targets."""
    tree = library.tree
    if isinstance(tree, WorkTree) and is_within(real := os.path.realpath(out), tree.root):
        path, problem = resolve_output(tree, real[len(tree.root) + 1 :])
        for target in library.settings.targets:
            if is_within(path, target.path) or is_within(target.path, path):
                problem = problem or f'overlaps the folder of the target "{target.name}"'
        if problem:
            raise UsageError(f"--out {out} {problem}; name another folder, such as dist")
