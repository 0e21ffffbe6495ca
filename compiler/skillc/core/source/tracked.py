"""A skill's files, as the rest of a query sees them.

The library as a whole depends on each skill's outline: its frontmatter, paths and links. Only code that
looks at a file's text or digest comes to depend on that too, so most edits reach nothing but their copies.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from skillc.base.paths import ENTRY
from skillc.core.queries.reads import note
from skillc.core.queries.results import unpacking_for
from skillc.core.trees.tree import File, Tree


class Origin(NamedTuple):
    key: str  # of the query that read the skill
    target: str
    path: str
    links: tuple[tuple[str, str], ...] = ()  # destinations that are rewritten


def _noting(index: int) -> Any:
    def get(self: TrackedFile) -> Any:
        note(self.origin.key)
        return self[index]

    return property(get)


class TrackedFile(File):
    """Indexing one notes no read. The manifest does that, since the build keeps its digests up to date."""

    origin: Origin
    digest, size, content, on_disk = map(_noting, (0, 1, 4, 5))
    __hash__ = File.__hash__

    def mark_read(self) -> None:
        note(self.origin.key)

    def __eq__(self, other: object) -> bool:
        for file in (self, other):
            if isinstance(file, File):
                file.mark_read()
        return tuple.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def _replace(self, **changes: Any) -> File:  # type: ignore[override]
        self.mark_read()
        return File._make(self)._replace(**changes)

    def __repr__(self) -> str:
        return repr(self.origin)

    def __reduce__(self) -> tuple[Any, ...]:
        """As a query's argument, it stands for whatever that file is when the query runs again."""
        return _unpacked, tuple(self.origin)


def tracked(file: File, origin: Origin) -> File:
    found = tuple.__new__(TrackedFile, file)
    found.origin = origin
    return found


def file_at(tree: Tree, origin: Origin) -> File:
    """As it is now."""
    file: File = tree.results.again(tree, origin.key).value.draft.forms[origin.target].files[origin.path]
    return relinked(tree, file, dict(origin.links), origin.path) if origin.links else file


def _unpacked(*fields: Any) -> File:
    return tracked(file_at(unpacking_for.get(), origin := Origin(*fields)), origin)


def relinked(tree: Tree, file: File, new: Mapping[str, str], path: str) -> File:
    """With other destinations for some links and named paths. `path` is its own, in its skill."""
    links = tuple(sorted(new.items()))
    if isinstance(file, TrackedFile):
        return tracked(relinked(tree, File._make(file), new, path), file.origin._replace(links=links))

    def rewrite() -> bytes:
        from skillc.core.formats.frontmatter import split
        from skillc.core.formats.markdown import rewrite_found_links
        from skillc.core.formats.named_paths import rewrite_paths

        content = tree.content(file)
        linked = rewrite_found_links(content, new, split(content)[2] if path == ENTRY else 0)
        return rewrite_paths(linked, new, split(linked)[2] if path == ENTRY else 0)

    return tree.derived(file, ("links", path == ENTRY, links), rewrite)
