"""Keeps Markdown links working when skills move: a file outside every skill comes along into `_shared/`."""

import posixpath

from skillc.author.editing.importing.fixups import changed
from skillc.author.editing.importing.placement import Item, is_hidden, telling_parts
from skillc.author.editing.importing.sources import Source
from skillc.base import limits
from skillc.base.paths import ENTRY, SHARED, SOURCE, ancestors, basename, is_within, join, parent
from skillc.base.text import count
from skillc.core.emit.layout import relative_link
from skillc.core.formats.frontmatter import split
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES, find_links, rewrite_links
from skillc.core.source.discovery import SAMPLE_ENTRY, Found
from skillc.core.source.documents import NAMED, read_companion
from skillc.core.trees.tree import File, Tree

_LINKING = (*MARKDOWN_SUFFIXES, ".md.j2")


class Relinker:
    def __init__(
        self, source: Source, library: Tree, everything: list[Item], coming: list[Item], roots: list[str]
    ) -> None:
        """`roots` are the library's output folders."""
        self.source, self.tree, self.library, self.roots = source, source.tree, library, roots
        self.owners = {
            folder: item for item in everything if item.found for folder in (*item.found.copies, item.origin)
        }
        self.coming = {item.origin for item in coming}
        self.places: dict[str, str] = {}  # each file brought along, to its path in the library
        self.shared: dict[str, File] = {}
        self.has_shared = True

    def skill(self, item: Item, found: Found, files: dict[str, File]) -> dict[str, File]:
        scope, rewritten = self.scope(found.folder), 0
        for path in (path for path in files if path.endswith(_LINKING)):
            new = self.new_links(
                found.files[path], join(found.folder, path), f"{item.destination}/{path}", scope
            )
            if new:
                content = self.tree.written_bytes(files[path])
                files[path] = changed(
                    files[path], rewrite_links(content, new, split(content)[2] if path == ENTRY else 0)
                )
                rewritten += len(new)
        if rewritten:
            item.fixes.append(f"{count(rewritten, 'link')} rewritten for the new layout")
        return files

    def scope(self, folder: str) -> str:
        """Where files may be brought from. A project's own skills go on linking to its living files."""
        if self.source.in_place and (
            is_hidden(folder) or any(is_within(folder, root) for root in self.roots)
        ):
            return folder.partition("/")[0]
        return self.source.below

    def new_links(self, file: File, was: str, now: str, scope: str) -> dict[str, str]:
        if file.size > limits.MARKDOWN_BYTES:
            return {}
        new = {}
        for written, target, suffix, _, _ in self.tree.parsed(file, read_companion)[0]:
            if suffix == NAMED:
                continue
            # Text that came through a symlink may be relative to where its file stands.
            wanted = [posixpath.normpath(join(parent(base), target)) for base in (was, file.source)]
            real = next(
                (p for p in map(self.tree.resolve, wanted) if p is not None and self.tree.kind(p)), None
            )
            if real is None or not target:
                continue
            there = self.in_skill(wanted[0]) if self.tree.resolve(wanted[0]) == real else None
            there = there or self.in_skill(real) or self.bring(real, scope)
            if there and there != posixpath.normpath(f"{parent(now)}/{target}"):
                new[written] = relative_link(now, there) + "/" * target.endswith("/") + suffix
        return new

    def owner(self, path: str) -> str | None:
        return next((up for up in (path, *ancestors(path), "") if up in self.owners), None)

    def in_skill(self, path: str) -> str | None:
        folder = self.owner(path)
        if folder is None or (item := self.owners[folder]).origin not in self.coming or not item.found:
            return None
        inside = path[len(folder) :].lstrip("/") if path != "." else ""
        if inside.lower() == ENTRY.lower():
            inside = ENTRY
        elif basename(inside) == ENTRY and (sample := join(parent(inside), SAMPLE_ENTRY)) in item.found.files:
            inside = sample
        return join(item.destination, inside)

    def bring(self, path: str, scope: str) -> str | None:
        below = self.source.below
        if not self.has_shared:
            return None
        if is_within(path, theirs := join(below, SHARED)):
            return SHARED + path[len(theirs) :]
        if path not in self.places and self.may_bring(path, scope):
            file = self.tree.file(path)
            self.places[path] = there = self.free_place(path, file)
            self.shared[there] = file
            if path.endswith(MARKDOWN_SUFFIXES) and (new := self.new_links(file, path, there, scope)):
                self.shared[there] = changed(file, rewrite_links(self.tree.written_bytes(file), new))
        return self.places.get(path)

    def may_bring(self, path: str, scope: str) -> bool:
        """A repository's README and licence, at its top, are about the repository."""
        inside = path[len(scope) :].lstrip("/")
        return (
            self.tree.find(path) == path
            and is_within(path, scope)
            and (parent(path) != self.source.below or bool(scope and self.source.in_place))
            and self.owner(path) is None
            and basename(path).lower() not in (ENTRY.lower(), "readme.md")
            and not (self.source.in_place and is_within(path, SOURCE))
            and not is_hidden(inside)
            and self.tree.is_source(path)
        )

    def free_place(self, path: str, file: File) -> str:
        """A place in `_shared/` that is empty, or has this file from an earlier import."""
        stem, suffix = posixpath.splitext(
            "/".join((SHARED, *telling_parts(path, self.source.below), basename(path)))
        )
        there, number = stem + suffix, 1
        while there in self.shared or (self.library.kind(there) and not self.is_same(file, there)):
            number += 1
            there = f"{stem}-{number}{suffix}"
        return there

    def is_same(self, file: File, path: str) -> bool:
        real = self.library.find(path)
        return bool(real) and _unlinked(self.tree.content(file)) == _unlinked(self.library.read(real or ""))


def _unlinked(content: bytes) -> bytes:
    return rewrite_links(content, {link.destination: "x" for link in find_links(content)})
