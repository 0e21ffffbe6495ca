"""What an import finds in this library's own output folders, where the first build must write."""

from collections.abc import Collection, Iterable

from skillc.base.paths import ENTRY, ancestors, is_public, is_within
from skillc.core.source.discovery import Found
from skillc.core.trees.tree import FILE, FOLDER, LINK
from skillc.core.trees.work import WorkTree


def blocked_by(work: WorkTree, places: Iterable[str], found: Found, known: Collection[str]) -> str | None:
    """The first of the skill's output folders that holds something else, which the import has not seen."""
    for place in (place for place in places if place not in known and work.kind(place)):
        real = work.resolve(place)
        if real is None or work.kind(real) == FILE:
            return place
        if entry := work.find(f"{real}/{ENTRY}"):
            if not work.file(entry).same_content(found.files[found.entry]):
                return place
        elif any(kind == FILE and path.endswith(f"/{ENTRY}") for path, kind in work.walk(real)):
            return place
    return None


def originals_in(
    work: WorkTree, folders: Iterable[str], roots: Collection[str], keep: Collection[str]
) -> dict[str, str]:
    """The files and symlinks of these folders, as `record_originals` takes them. Paths in `keep` stay."""
    kinds: dict[str, str | None] = {}
    for folder in {f for f in folders if any(is_within(f, root) and f != root for root in roots)}:
        for path, kind in work.walk(folder) if work.kind(folder) == FOLDER else [(folder, work.kind(folder))]:
            if not any(up in keep and len(up) > len(folder) for up in (path, *ancestors(path))):
                kinds[path] = kind
    kinds = {path: kind for path, kind in kinds.items() if is_public(path)}
    files = work.files(path for path, kind in kinds.items() if kind == FILE)
    return {path: "" for path, kind in kinds.items() if kind == LINK} | {
        p: f.digest for p, f in files.items()
    }
