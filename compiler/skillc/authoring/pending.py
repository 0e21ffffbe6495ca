"""The working tree as it would be after some edits, so that they can be compiled before they are made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal
from skillc.base.paths import ancestors, basename, is_canonical, is_within, parent
from skillc.engine.compile import Compiled, compile_tree
from skillc.formats.editing import Edits, edit_frontmatter, edit_yaml
from skillc.source.rules import PATH
from skillc.trees.tree import FILE, FOLDER, File, Reader, Tree
from skillc.trees.work import WorkTree


class Pending(Tree):
    """Nothing reaches the disk until `transaction.commit`. Paths are those after any move."""

    def __init__(self, work: WorkTree, move: tuple[str, str] | None = None) -> None:
        self.work, self.memo, self.move = work, work.memo, move
        self.written: dict[str, tuple[Tree, File]] = {}  # each file, with the tree that has its bytes
        self.symlinks: dict[str, str] = {}
        self._added: dict[str, dict[str, str]] = {}
        self._listings: dict[str, Mapping[str, str]] = {}
        if move:
            self._list(move[1], work.kind(move[0]) or FOLDER)

    def before(self, path: str) -> str:
        """Where a path is on disk now."""
        return _moved(path, *self.move[::-1]) if self.move else path

    def after(self, path: str) -> str:
        return _moved(path, *self.move) if self.move else path

    def copy(self, path: str, tree: Tree, file: File) -> None:
        """A symlink on the way is followed, so that it stays a symlink."""
        real = self.resolve(path)
        if real is None or not is_canonical(real):
            raise Refusal(PATH.at(path, "this path leads out of the library, or is not portable"))
        if self.kind(real) not in (None, FILE) or any(self.kind(up) == FILE for up in ancestors(real)):
            raise Refusal(PATH.at(path, "a file and a folder would both need this path"))
        self.written[real] = (tree, file)
        self._list(real, FILE)

    def write(self, path: str, content: bytes | str) -> None:
        real = self.find(path)
        self.copy(path, self, File.of(content, path, bool(real and self.file(real).executable)))

    def raw(self, path: str) -> bytes:
        """A file's bytes with the line ends that it has on disk; none if there is no such file."""
        real = self.find(path)
        return b"".join(self.chunks(self.file(real))) if real else b""

    def edit(self, path: str, edits: Edits) -> None:
        """Change values in a YAML file or, for Markdown, in its frontmatter."""
        if edits:
            editor = edit_frontmatter if path.endswith((".md", ".md.j2")) else edit_yaml
            self.write(path, editor(self.raw(path), edits, self.before(path)))

    def relink(self, path: str, target: str) -> None:
        self.symlinks[path] = target

    def verified(self) -> Compiled:
        """The library after the edits. Raises `Refusal` if it would have an error that it has not now."""
        compiled = compile_tree(self)
        if problems := self.new_errors(compiled.diagnostics):
            raise Refusal(*problems)
        return compiled

    def new_errors(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        found = errors(diagnostics)
        known = {(d.path, d.code, d.message) for d in compile_tree(self.work).diagnostics} if found else set()
        return [d for d in found if (self.before(d.path), d.code, d.message) not in known]

    def _list(self, path: str, kind: str) -> None:
        while path and basename(path) not in self._added.setdefault(parent(path), {}):
            self._added[parent(path)][basename(path)] = kind
            self._listings.pop(parent(path), None)
            path, kind = parent(path), FOLDER

    def entries(self, folder: str) -> Mapping[str, str]:
        if folder not in self._listings:
            gone = self.move and is_within(folder, self.move[0])
            listing = (
                {} if gone else {**self.work.entries(self.before(folder)), **self._added.get(folder, {})}
            )
            if self.move and folder == parent(self.move[0]):
                del listing[basename(self.move[0])]
            self._listings[folder] = dict(sorted(listing.items()))
        return self._listings[folder]

    def kind(self, path: str) -> str | None:
        # Without a sorted listing, which each of thousands of new files would make again.
        folder, _, name = path.rpartition("/")
        if self.move and is_within(path, self.move[0]):
            return None
        return self._added.get(folder, {}).get(name) or self.work.kind(self.before(path))

    def readlink(self, path: str) -> str:
        return self.symlinks.get(path) or self.work.readlink(self.before(path))

    def files(self, paths: Iterable[str], readers: Mapping[str, Reader] | None = None) -> dict[str, File]:
        paths = list(paths)
        on_disk = self.work.files(
            [self.before(path) for path in paths if path not in self.written],
            {self.before(path): reader for path, reader in (readers or {}).items()},
        )
        found = {p: self.written[p][1] if p in self.written else on_disk[self.before(p)] for p in paths}
        return {path: file._replace(source=path, content=None) for path, file in found.items()}

    def _held(self, path: str) -> tuple[Tree, File]:
        return self.written.get(path) or (self.work, self.work.file(self.before(path)))

    def read(self, path: str) -> bytes:
        tree, file = self._held(path)
        return tree.content(file)

    def chunks(self, file: File) -> Iterable[bytes]:
        if file.content is not None:
            return (file.content,)
        tree, held = self._held(file.source)
        return tree.chunks(held)

    def has_ignore_file(self) -> bool:
        return self.work.has_ignore_file()

    def ignored(self, folder: str) -> frozenset[str]:
        return frozenset(map(self.after, self.work.ignored(self.before(folder))))

    def unmerged(self, path: str) -> bool:
        return self.work.unmerged(self.before(path))


def _moved(path: str, old: str, new: str) -> str:
    return new + path[len(old) :] if is_within(path, old) else path
