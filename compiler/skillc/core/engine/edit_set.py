"""The working tree as it would be after some edits, so that they can be compiled before they are made."""

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal
from skillc.base.paths import ancestors, is_canonical
from skillc.core.engine.compile import Compiled, compile_tree
from skillc.core.formats.editing import Edits, edit_frontmatter, edit_yaml
from skillc.core.source.rules import PATH
from skillc.core.trees.overlay import Overlay
from skillc.core.trees.tree import FILE, File, Tree
from skillc.core.trees.work import WorkTree


class EditSet(Overlay):
    """Nothing reaches the disk until `transaction.commit`."""

    def __init__(self, work: WorkTree, move: tuple[str, str] | None = None) -> None:
        super().__init__(work, move)
        self.work = work

    def copy(self, path: str, tree: Tree, file: File) -> None:
        """A symlink on the way is followed, so that it stays a symlink."""
        real = self.resolve(path)
        if real is None or not is_canonical(real):
            raise Refusal(PATH.at(path, "this path leads out of the library, or is not portable"))
        if self.kind(real) not in (None, FILE) or any(self.kind(up) == FILE for up in ancestors(real)):
            raise Refusal(PATH.at(path, "a file and a folder would both need this path"))
        self.put(real, tree, file, file._replace(source=real, content=None))

    def write(self, path: str, content: bytes | str) -> None:
        real = self.find(path)
        self.copy(path, self.work, File.of(content, path, bool(real and self.file(real).executable)))

    def bytes_at(self, path: str) -> bytes:
        """A file's bytes with the line ends that it has on disk; none if there is no such file."""
        real = self.find(path)
        return self.raw(self.file(real)) if real else b""

    def edit(self, path: str, edits: Edits) -> None:
        """Change values in a YAML file or, for Markdown, in its frontmatter."""
        if edits:
            editor = edit_frontmatter if path.endswith((".md", ".md.j2")) else edit_yaml
            self.write(path, editor(self.bytes_at(path), edits, self.before(path)))

    def verified(self, *, indexes: bool = True) -> Compiled:
        """The library after the edits. Raises `Refusal` if it would have an error that it has not now."""
        compiled = compile_tree(self, indexes=indexes)
        if problems := self.new_errors(compiled.diagnostics):
            raise Refusal(*problems)
        return compiled

    def new_errors(self, diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        found = errors(diagnostics)
        known = {(d.path, d.code, d.message) for d in compile_tree(self.work).diagnostics} if found else set()
        return [d for d in found if (self.before(d.path), d.code, d.message) not in known]
