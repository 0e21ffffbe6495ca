"""Another tree as it would be after some changes. Nothing is written."""

from collections.abc import Iterable, Mapping
from functools import cached_property

from skillc.base.paths import ancestors, basename, is_within, join, parent
from skillc.core.git.conversions import Attributes
from skillc.core.queries.reads import KIND, LISTING, is_recording
from skillc.core.queries.results import Results
from skillc.core.trees.tree import FILE, FOLDER, LINK, Exclusion, File, Reader, Tree


class Overlay(Tree):
    """Paths are those after any move."""

    def __init__(self, base: Tree, move: tuple[str, str] | None = None) -> None:
        self.base, self.memo, self.move = base, base.memo, move
        self.written: dict[str, File] = {}
        self.symlinks: dict[str, str] = {}
        self.removed: set[str] = set()
        self._homes: dict[tuple[str, str], tuple[Tree, File]] = {}  # by source and digest
        self._changes: dict[str, dict[str, str | None]] = {}
        self._listings: dict[str, Mapping[str, str]] = {}
        if move:
            self._set(move[1], base.kind(move[0]) or FOLDER)
            self._set(move[0], None)

    @cached_property
    def results(self) -> Results:  # type: ignore[override]
        """The other tree's, but for what the changes reach."""
        if is_recording():  # the query around it must see its reads
            return Results(passes_on=True)
        results, paths = (
            self.base.results.fork(),
            [join(f, n) for f, some in self._changes.items() for n in some],
        )
        ignored = self.base.ignored(paths)  # what is placed here counts as added
        new = [path for path in paths if self.kind(path) != self.base.kind(path) or path in ignored]
        listings = (folder + LISTING for path in new for folder in (path, parent(path)))
        paths = [path for path in paths if self.kind(path) != FOLDER] + new
        results.changed([*paths, *(path + KIND for path in paths), *listings], self.move or ())
        return results

    def before(self, path: str) -> str:
        """Where a path is in the other tree."""
        return _moved(path, *self.move[::-1]) if self.move else path

    def after(self, path: str) -> str:
        return _moved(path, *self.move) if self.move else path

    def put(self, path: str, tree: Tree, file: File, shown: File | None = None) -> None:
        """Place a file of any tree. It is `shown` as itself unless another is given."""
        shown = self.written[path] = shown or file
        self._homes[shown.source, shown.digest] = tree, file
        self.removed.discard(path)
        self._set(path, FILE)

    def relink(self, path: str, target: str) -> None:
        self.symlinks[path] = target
        self.removed.discard(path)
        self._set(path, LINK)

    def remove(self, path: str) -> None:
        """A folder is there for as long as anything is in it."""
        if self.kind(path) not in (None, FOLDER):
            self.removed.add(path)
            for step in (path, *ancestors(path)):
                if self.entries(step):
                    break
                self._set(step, None)

    def _set(self, path: str, kind: str | None) -> None:
        self._changes.setdefault(folder := parent(path), {})[basename(path)] = kind
        self._listings.pop(folder, None)
        self.__dict__.pop("results", None)
        if kind and folder and self._changes.get(parent(folder), {}).get(basename(folder)) != FOLDER:
            self._set(folder, FOLDER)

    def _is_moved_away(self, path: str) -> bool:
        return self.move is not None and is_within(path, self.move[0])

    def entries(self, folder: str) -> Mapping[str, str]:
        if self._is_moved_away(folder):
            return {}
        if folder not in self._changes:
            return self.base.entries(self.before(folder))
        if folder not in self._listings:
            merged = {**self.base.entries(self.before(folder)), **self._changes[folder]}
            self._listings[folder] = {name: kind for name in sorted(merged) if (kind := merged[name])}
        return self._listings[folder]

    def kind(self, path: str) -> str | None:
        # Without a sorted listing, which each of thousands of new files would make again.
        changes, name = self._changes.get(parent(path), {}), basename(path)
        if name in changes:
            return changes[name]
        return None if self._is_moved_away(path) else self.base.kind(self.before(path))

    def readlink(self, path: str) -> str:
        return self.symlinks.get(path) or self.base.readlink(self.before(path))

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        places = {path: self.before(path) for path in paths}
        found = self.base.files(
            [was for path, was in places.items() if path not in self.written],
            {self.before(path): reader for path, reader in (readers or {}).items()},
        )
        return {p: self.written.get(p) or found[was]._replace(source=p) for p, was in places.items()}

    def held(self, file: File) -> tuple[Tree, File]:
        """The tree that has a file's bytes, and the file as that tree knows it."""
        home = self._homes.get((file.source, file.digest))
        return home or (self.base, file._replace(source=self.before(file.source)))

    def read(self, path: str) -> bytes:
        return self.content(self.file(path))

    def content(self, file: File) -> bytes:
        tree, held = self.held(file)
        return tree.content(held)

    def chunks(self, file: File) -> Iterable[bytes]:
        tree, held = self.held(file)
        return tree.chunks(held)

    def raw(self, file: File) -> bytes:
        tree, held = self.held(file)
        return tree.raw(held)

    def ignored(self, paths: Iterable[str]) -> dict[str, Exclusion]:
        """What is placed here counts as added."""
        kept = (path for path in paths if not self._changes.get(parent(path), {}).get(basename(path)))
        return {self.after(path): why for path, why in self.base.ignored(map(self.before, kept)).items()}

    def look_below(self, folder: str) -> None:
        self.base.look_below(self.before(folder))

    def exclusions(self, folder: str) -> dict[str, Exclusion]:
        found, placed = self.base.exclusions(self.before(folder)), self._changes.get(folder, {})
        return {self.after(path): why for path, why in found.items() if basename(path) not in placed}

    def attributes(self, paths: Iterable[str]) -> dict[str, Attributes]:
        return self.base.attributes(paths)

    def encrypted(self, paths: Iterable[str]) -> dict[str, str]:
        found = self.base.encrypted(self.before(path) for path in paths if path not in self.written)
        return {self.after(path): name for path, name in found.items()}

    def unmerged(self, path: str) -> bool:
        return self.base.unmerged(self.before(path))


def _moved(path: str, old: str, new: str) -> str:
    return join(new, path[len(old) + 1 :]) if is_within(path, old) else path
