"""Says why each output changes, from what the query cache acted on."""

from collections.abc import Iterable

from skillc.base.paths import MANIFEST
from skillc.core.engine.report import EXTRA, MISSING, MODE_CHANGED, OURS, SAVE_FIRST, STALE, Change
from skillc.core.queries.reads import QUERY
from skillc.core.queries.results import Causes, paths_of
from skillc.core.source.tracked import TrackedFile


def with_reasons(changes: list[Change], of_library: Causes, of_skills: Causes) -> list[Change]:
    """`of_library` made the whole library compile again; `of_skills` has what changed in each skill."""
    outputs = {change.path for change in changes}
    general = paths_of(of_library, outputs)

    def reason(change: Change) -> str:
        file = change.planned
        if change.reason or change.status == EXTRA:
            return change.reason or "it has no source"
        if change.owner == SAVE_FIRST:
            return "it holds a merge conflict or an imported original"
        if change.owner != OURS:
            return "it is not what skillc wrote"
        if change.status == STALE or file is None:
            return "nothing generates it any more"
        if change.path == MANIFEST:
            return "it lists the other files"
        if change.status == MODE_CHANGED:
            return f"{file.source} has the mode {file.mode}"
        if change.status == MISSING:
            return f"it is missing; it comes from {file.source}"
        causes = (of_skills.get(file.origin.key) if isinstance(file, TrackedFile) else ()) or general
        if file.content is None and file.source in causes:
            causes = (file.source,)
        return _changed(causes) or f"it differs from what {file.source} compiles to"

    return [change._replace(reason=reason(change)) for change in changes]


def _changed(causes: Iterable[str]) -> str:
    paths = sorted({path for path in causes if path and not path.startswith(QUERY)})
    return f"{paths[0]}{f' and {len(paths) - 1} more' * (len(paths) > 1)} changed" if paths else ""
