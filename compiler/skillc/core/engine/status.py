"""Compiles a tree and compares it with its own outputs, for both `check` and `build`."""

import shlex
from collections.abc import Iterable
from contextlib import nullcontext
from functools import partial
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import (
    CONTRACT,
    ENTRY,
    MANIFEST,
    PACKS,
    SERVICE_FILES,
    ancestors,
    is_canonical,
    is_within,
    parent,
)
from skillc.base.text import count
from skillc.core.emit.indexes import INDEX_MD
from skillc.core.emit.layout import NESTED_ENTRY
from skillc.core.emit.manifest import Manifest
from skillc.core.emit.plan import Plan
from skillc.core.engine import rules
from skillc.core.engine.compare import compare, in_the_way, read_below
from skillc.core.engine.compile import Compiled, compile_tree
from skillc.core.engine.filters import unfiltered_outputs
from skillc.core.engine.ownership import Ownership, manifest_in
from skillc.core.engine.report import (
    CHANGED,
    EDITED,
    EXTRA,
    MODE_CHANGED,
    OURS,
    SAVE_FIRST,
    Change,
    Report,
)
from skillc.core.git.checkout import EXECUTABLE
from skillc.core.source.loader import as_configured
from skillc.core.source.model import Library
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree


class Status(NamedTuple):
    report: Report
    library: Library
    plan: Plan | None


def status_of(tree: Tree, earlier: Iterable[Manifest] = ()) -> Status:
    """`earlier` manifests also say which files are ours."""
    return compared(tree, compiled_for_status(tree), earlier)


def compiled_for_status(tree: Tree) -> Compiled:
    # With a cold cache, the spare core reads the outputs.
    with tree.reading_ahead(partial(_read_outputs, tree)) if tree.kind(MANIFEST) else nullcontext():
        library, plan, diagnostics = compile_tree(tree)
    if plan and (leaks := list(unfiltered_outputs(library, plan))):
        plan, diagnostics = None, sorted(diagnostics + leaks)
    return Compiled(library, plan, diagnostics)


def compared(tree: Tree, compiled: Compiled, earlier: Iterable[Manifest] = ()) -> Status:
    library, plan, diagnostics = compiled
    if plan is None:
        return Status(Report(diagnostics, [], len(library.skills)), library, None)
    owned = Ownership(tree, plan.roots, manifest_in(tree), earlier, library.settings.sources)
    changes = compare(tree, plan.files, plan.folders, owned.no_longer_planned(plan.files), owned)
    for path, region in plan.regions.items():
        if region.file:
            known = all(d == region.digest or owned.wrote(path, (d,), "regions") for d in region.found)
            owner = OURS if known else SAVE_FIRST if owned.contested(path) else EDITED
            changes.append(Change(path, CHANGED, region.file, tree.file(path), owner))
    for path, (file, reasons, removes) in plan.edits.items():
        why = "; ".join(one.message for one in reasons)
        changes.append(Change(path, CHANGED, file, tree.file(path), SAVE_FIRST if removes else OURS, why))
    if owned.manifest.version == 1:
        changes = _unless_only_older(tree, plan, owned.manifest, changes)
    changes = [
        one._replace(fix=_keeping_edit(plan, one))
        if one.owner == EDITED and (owned.lists(one.path) or one.path in plan.regions)
        else one
        for one in changes
    ]
    found = list(owned.diagnostics)
    if isinstance(tree, WorkTree):
        changes, warnings = _as_git_sees_it(tree, plan, changes)
        found += warnings
    report = Report(
        sorted(diagnostics + as_configured(library.settings, found)),
        changes,
        len(library.skills),
        len(plan.files),
    )
    return Status(report, library, plan)


def _unless_only_older(tree: Tree, plan: Plan, manifest: Manifest, changes: list[Change]) -> list[Change]:
    """Release 1 laid its summaries out otherwise. Its commits are sound, so that is no drift."""

    def is_same(change: Change) -> bool:
        planned, found = change.planned, change.found
        if change.status != CHANGED or not planned or not found:
            return False
        if change.path == MANIFEST:
            return manifest.files.keys() == plan.files.keys() - {MANIFEST}
        if change.path not in plan.summaries or found.digest not in manifest.files.get(change.path, ()):
            return False
        return change.path == INDEX_MD or tree.content(found).split() == tree.content(planned).split()

    return [] if all(map(is_same, changes)) else changes


def _read_outputs(tree: Tree) -> None:
    entries = (path for path in manifest_in(tree).files if path.endswith(f"/{ENTRY}") and is_canonical(path))
    read_below(tree, map(parent, entries))


def _as_git_sees_it(
    tree: WorkTree, plan: Plan, changes: list[Change]
) -> tuple[list[Change], list[Diagnostic]]:
    """Drop what Git would never commit, and warn of what it would commit wrongly or not at all."""
    warnings = []
    by_rule: dict[str, list[str]] = {}
    for path, exclusion in tree.ignored(plan.files if tree.checkout else ()).items():
        by_rule.setdefault(exclusion.detail, []).append(path)
    for why, paths in by_rule.items():
        files = count(len(paths), "generated file")
        message = f"Git ignores {files} because of {why}, so CI will see them as missing"
        warnings.append(rules.IGNORED_OUTPUT.at(min(paths), message))
    # What a skill's scripts leave in its folder is not drift if Git ignores it.
    extras = [change.path for change in changes if change.status == EXTRA and change.owner == EDITED]
    if ignored := tree.ignored(extras):
        kept = in_the_way(changes)
        changes = [c for c in changes if c.path not in ignored or c.path in kept]
    if not tree.tracks_modes:
        for path, file in plan.files.items():
            if file.executable != (tree.git.mode(path) == EXECUTABLE):
                fix = f"Run `git add --chmod={'+' if file.executable else '-'}x` on it."
                warnings.append(rules.MODE_NOT_STORED.at(path, f"its mode should be {file.mode}", fix=fix))
        changes = [
            change for change in changes if change.status != MODE_CHANGED or tree.git.mode(change.path)
        ]
    return changes, warnings + _unseen_renames(tree, plan)


def _unseen_renames(tree: WorkTree, plan: Plan) -> list[Diagnostic]:
    """Where Git ignores case, its index keeps a name as it was first spelt, whatever `git add` is given."""
    if not tree.checkout or not tree.checkout.ignores_case:
        return []
    shipped = (file.source for one in plan.projections for file in one.files.values())
    index = tree.git.index()
    if not (new := {path for path in (*plan.files, *shipped) if path not in index}):
        return []
    stored = {step.lower(): step for path in index for step in (path, *ancestors(path))}
    renames = {}
    for path in new:
        for step in (*reversed(ancestors(path)), path):
            if (old := stored.get(step.lower(), step)) != step:
                renames[old] = step
                break
    if not renames:
        return []
    old_names, new_names = (shlex.join(names) for names in zip(*sorted(renames.items()), strict=True))
    fix = f"After a build, run `git rm -rqf --cached {old_names}`, then `git add {new_names}`."
    return [rules.CASE_NOT_STORED.at(renames[old := min(renames)], f"Git still calls this {old}", fix=fix)]


def _keeping_edit(plan: Plan, change: Change) -> str:
    """`adopt` takes an edit to a copy of a skill's file, and to nothing else that is generated."""
    if not change.planned or not (source := change.planned.source):
        return ""
    replace = "`skillc build --force`, which saves a copy"
    is_in_skill = any(is_within(change.path, root) for root in plan.roots if root not in plan.host_roots)
    is_summary = change.path in plan.summaries or source.endswith((CONTRACT, *SERVICE_FILES))
    if is_in_skill and not is_summary and not source.startswith(f"{PACKS}/"):
        return f"Keep the edit with `skillc adopt {shlex.quote(change.path)}`, or drop it with {replace}."
    return f"Make the change in {source} instead, then run {replace}."


def source_of(plan: Plan, path: str) -> str:
    """The source to edit instead of a generated path; for a file with none, where it would go."""
    if path in plan.files:
        return plan.files[path].source
    for folder in ancestors(path):
        for entry in (ENTRY, NESTED_ENTRY):
            if (file := plan.files.get(f"{folder}/{entry}")) and file.source.count("/") > 1:
                return file.source.rpartition("/")[0] + path[len(folder) :]
    return ""
