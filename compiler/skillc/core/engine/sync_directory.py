"""Makes any output folder match a set of files, with the build's writer and its ownership rules."""

import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from skillc.base.errors import UsageError
from skillc.base.paths import is_canonical, is_within
from skillc.core.emit.manifest import read_manifest, render_manifest
from skillc.core.engine.build import exclusively
from skillc.core.engine.compare import compare
from skillc.core.engine.owned_files import OwnedFiles, manifest_in
from skillc.core.engine.report import Report
from skillc.core.engine.sync import Job, sync
from skillc.core.source.model import Library
from skillc.core.source.settings import resolve_output
from skillc.core.trees.journal import Journal
from skillc.core.trees.tree import FILE, File, Tree
from skillc.core.trees.work import WorkTree


def sync_directory(
    out: str,
    files: Mapping[str, File],
    source: Tree,
    job: str,
    *,
    folders: Collection[str] = (),
    keep: Callable[[str], bool] = lambda path: False,
    dry_run: bool = False,
    force: bool = False,
) -> Report:
    """Write `files` into `out`, and remove what an earlier run of this `job` wrote and this one does not.

    Files without content are copied from `source`. `folders` are skill folders, which are ours whole or
    not at all. What `keep` accepts stays, as
    does everything else in `out`. If the report has failed, nothing was written.
    """
    if os.path.lexists(out) and not os.path.isdir(out):
        raise UsageError(f"{out} is not a folder")
    record, journal = f".skillc-{job}.json", f"journal-{job}"
    tree = WorkTree(out, look=dry_run)

    def run() -> Report:
        unfinished = map(read_manifest, Journal(tree.root, journal).manifests())
        owned = OwnedFiles(record, manifest_in(tree, record), unfinished)
        earlier = {
            p: d[-1]
            for m in owned.current
            for p, d in m.files.items()
            if d and p not in files and is_canonical(p)
        }
        there = tree.files(path for path in earlier if keep(path) and tree.kind(path) == FILE)
        kept = {path: file._replace(digest=earlier[path]) for path, file in there.items()}
        manifest = File.of(render_manifest({**files, **kept}, {}))
        changes = compare(tree, {**files, record: manifest}, folders, earlier.keys() - {*kept, record}, owned)
        what = Job(source, manifest.content or b"", folders, record, journal)
        report = sync(tree, Report([], changes, files=len(files)), what, force=force, dry_run=dry_run)
        problems = [one.moved(os.path.join(out, one.path)) for one in report.diagnostics]
        return report._replace(
            diagnostics=problems, backup=report.backup and os.path.join(out, report.backup)
        )

    return run() if dry_run else exclusively(tree, run, journal=journal, tidy=True)


def require_own_folder(library: Library, out: str) -> None:
    """Refuse an output folder that is the library itself, or lies in its sources or its targets."""
    tree = library.tree
    if isinstance(tree, WorkTree) and (real := Path(os.path.realpath(out))).is_relative_to(tree.root):
        path, problem = resolve_output(tree, "/".join(real.relative_to(tree.root).parts))
        for target in library.settings.targets:
            if is_within(path, target.path) or is_within(target.path, path):
                problem = problem or f'overlaps the folder of the target "{target.name}"'
        for root in filter(None, library.settings.sources):
            if is_within(path, root) or is_within(root, path):
                problem = problem or f"overlaps the sources in {root}/"
        if problem:
            raise UsageError(f"--out {out} {problem}; name another folder, such as dist")
