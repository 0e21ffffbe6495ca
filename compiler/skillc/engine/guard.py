"""Decides which changes may be made. A build that would lose anything makes none of them."""

from __future__ import annotations

from collections.abc import Callable, Collection

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ancestors
from skillc.engine import rules
from skillc.engine.compare import in_the_way
from skillc.engine.report import EDITED, EXTRA, FOREIGN, Change

_FIXES = {
    rules.COLLISION.code: "Move that folder away, or leave this skill out.",
    rules.HAND_EDIT.code: "Move it away, or use --force, which saves a copy first.",
    rules.EXTRA_FILE.code: "Nothing is needed: the file is left there. --force removes it, and saves a copy.",
}


def permitted(
    changes: list[Change], folders: Collection[str], source_of: Callable[[str], str], *, force: bool
) -> tuple[list[Change], list[Diagnostic]]:
    """The changes to make, and a diagnostic for each that must not be."""
    allowed, problems, blocking, folders = [], set(), in_the_way(changes), set(folders)
    for change in changes:
        path = change.path
        if change.owner == FOREIGN:
            folder = next(up for up in (path, *ancestors(path)) if up in folders)
            problems.add(
                rules.COLLISION.at(
                    folder, "a different skill of this name is here, which skillc did not write"
                )
            )
        elif change.owner != EDITED or force:
            allowed.append(change)
        elif change.status == EXTRA and path not in blocking:
            place = f"; it could go in {source}" if (source := source_of(path)) else ""
            problems.add(rules.EXTRA_FILE.at(path, f"skillc did not write this file{place}"))
        elif change.status == EXTRA:
            fix = "Move it away, or build with --force, which saves a copy first."
            problems.add(rules.HAND_EDIT.at(path, "this stands where generated files must go", fix=fix))
        elif change.planned is None:
            fix = "Move it away, or use --force, which saves a copy first."
            problems.add(
                rules.HAND_EDIT.at(path, "this file would be removed, and it has been edited", fix=fix)
            )
        else:
            origin = (
                f"; its source is {source}" if (source := source_of(path) or change.planned.source) else ""
            )
            problems.add(rules.HAND_EDIT.at(path, f"this is not what skillc wrote{origin}"))
    return allowed, sorted(problems)


def permitted_elsewhere(
    changes: list[Change], folders: Collection[str], *, force: bool
) -> tuple[list[Change], list[Diagnostic]]:
    """The same for files that are not a library's outputs, and so have no source to carry an edit to."""
    sourceless = [c._replace(planned=c.planned._replace(source="")) if c.planned else c for c in changes]
    allowed, problems = permitted(sourceless, folders, lambda path: "", force=force)
    paths = {change.path for change in allowed}
    return [c for c in changes if c.path in paths], [p._replace(fix=_FIXES[p.code]) for p in problems]
