"""Removes what was generated. It needs no valid source, and keeps runs and backups."""

import shutil

from skillc.base.paths import MANIFEST, STATE
from skillc.core.engine.build import exclusively
from skillc.core.engine.compare import compare
from skillc.core.engine.ownership import Ownership, manifest_in
from skillc.core.engine.report import OURS, SAVE_FIRST, STALE, Change, Report
from skillc.core.engine.sync import Job, sync
from skillc.core.source.loader import load
from skillc.core.source.records import YamlLoader
from skillc.core.source.settings import load_settings
from skillc.core.trees.journal import remember_manifest
from skillc.core.trees.rules import NOT_FETCHED
from skillc.core.trees.work import WorkTree


def clean(tree: WorkTree, *, dry_run: bool = False, force: bool = False) -> Report:
    def run() -> Report:
        settings = load_settings(YamlLoader(tree))
        sources = settings.sources
        if settings.in_place or tree.kind(".gitmodules") or (tree.checkout and tree.checkout.sparse):
            library = load(tree)
            sources = library.settings.sources
            # No build could bring back the outputs of sources that this clone lacks.
            if absent := [one for one in library.diagnostics if one.code == NOT_FETCHED.code]:
                return Report(absent, [])
        owned = Ownership(tree, (), manifest_in(tree), sources=sources)
        owned.trust(settings.data)
        owned.originals = {}  # until a build has replaced them, they are not generated files
        changes = compare(tree, {}, (), owned.no_longer_planned(()), owned)
        if owned.manifest.state not in ("missing", "foreign"):
            owner = OURS if owned.manifest.state == "sound" else SAVE_FIRST
            changes.append(Change(MANIFEST, STALE, None, tree.file(MANIFEST), owner))
        report = sync(tree, Report(owned.diagnostics, changes), Job(tree, b""), force=force, dry_run=dry_run)
        if not dry_run and not report.failed():
            remember_manifest(tree, b"")
            shutil.rmtree(f"{tree.root}/{STATE}/cache", ignore_errors=True)
        return report

    return run() if dry_run else exclusively(tree, run)
