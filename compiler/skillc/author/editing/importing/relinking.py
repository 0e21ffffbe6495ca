"""Keeps links and paths working when skills move: a file outside every skill comes along into `_shared/`."""

import posixpath
import re

from skillc.author.editing import rules
from skillc.author.editing.importing.fixups import changed
from skillc.author.editing.importing.placement import Item
from skillc.author.editing.importing.sources import Source
from skillc.base.paths import ENTRY, SHARED, SOURCE, ancestors, basename, is_within, join, parent
from skillc.base.text import count
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.formats.named_paths import PLAIN, PLUGIN, SKILL
from skillc.core.source.authority import HOOK_FILES
from skillc.core.source.discovery import SAMPLE_ENTRY, Found
from skillc.core.source.outside import is_private, why_out_of_reach
from skillc.core.source.published import is_hidden, telling_parts
from skillc.core.source.references import (
    LINK,
    SKILL_FOLDER,
    Located,
    Reference,
    Resolver,
    anchor_of,
    candidates,
    once_installed,
    read_references,
    references_in,
    rewritten,
    spelt,
)
from skillc.core.source.scripts import reached_by
from skillc.core.trees.tree import FOLDER, File, Tree

_LINKING = (*MARKDOWN_SUFFIXES, ".md.j2")
_ABOUT_THE_REPOSITORY = re.compile(r"(?i)readme|licen[cs]e|copying|changelog|contributing|agents\.|claude\.")
_MOST_IN_A_FOLDER = 500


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
        self.earlier: dict[str, str] = {}  # as `places`, from earlier imports of this source
        self.item = Item("")  # the one that is being relinked
        first = {item.name: item for item in (*everything, *coming)}  # one that comes has its name
        self.keys = {
            item.origin: item.name if first[item.name] is item else f"{item.name}@{number}"
            for number, item in enumerate(everything)
        }
        located = {
            self.keys[item.origin]: Located((item.origin, *item.found.copies), item.found.files)
            for item in everything
            if item.found
        }
        self.resolver = Resolver(self.tree, located)

    def skill(self, item: Item, found: Found, files: dict[str, File]) -> dict[str, File]:
        self.item, scope, changes = item, self.scope(found.folder), 0
        for path, file in files.items():
            was, now = join(found.folder, path), f"{item.destination}/{path}"
            if not path.endswith(_LINKING):
                self.follow_script(file, was, now, scope)
            elif self.resolver.is_self_contained(self.keys[item.origin], path, found.files[path]):
                continue
            elif new := self.new_paths(found.files[path], was, now, scope):
                files[path] = changed(file, rewritten(self.tree.written_bytes(file), new))
                changes += len(new)
        if changes:
            item.fixes.append(f"{count(changes, 'link')} rewritten for the new layout")
        return files

    def scope(self, folder: str) -> str:
        """Where files may be brought from. A project's own skills go on linking to its living files."""
        if self.source.in_place and (
            is_hidden(folder) or any(is_within(folder, root) for root in self.roots)
        ):
            return folder.partition("/")[0]
        return "" if self.source.is_repository else self.source.below

    def new_paths(self, file: File, was: str, now: str, scope: str) -> dict[Reference, str]:
        new = {}
        for reference in references_in(self.tree, was, file):
            if reference.kind == LINK:
                new[reference] = self.new_link(reference, file, was, now, scope)
            else:
                new[reference] = self.new_named_path(reference, file, was, now, scope)
        return {reference: text for reference, text in new.items() if text != reference.written}

    def new_link(self, link: Reference, file: File, was: str, now: str, scope: str) -> str:
        """The build reports one that is left dead."""
        # Text that came through a symlink may be relative to where its file stands.
        wanted = [place for base in (was, file.source) for place, _ in candidates(LINK, link.path, base, "")]
        real = next((p for p in map(self.tree.resolve, wanted) if p is not None and self.tree.kind(p)), None)
        if real is None or not link.path:
            self.check_reach(link, file, was)
            return link.written
        there = self.in_skill(wanted[0]) if self.tree.resolve(wanted[0]) == real else None
        there = there or self.in_skill(real) or self.bring(real, scope)
        if there and there != posixpath.normpath(f"{parent(now)}/{link.path}"):
            return spelt(link, parent(now), there)
        return link.written

    def new_named_path(self, named: Reference, file: File, was: str, now: str, scope: str) -> str:
        item = self.item
        found = self.resolver.resolve(named, self.keys[item.origin], was, file.source)
        if found is None:
            self.check_reach(named, file, was)
            return named.written
        if found.skill is None:
            # The library stays in its repository, where a path from the root goes on working.
            is_rooted = (
                named.kind == PLAIN and ".." not in named.path and "skills" not in found.path.split("/")
            )
            if self.source.in_place and (is_rooted or self.is_run_by_plugin(named, found.path)):
                return named.written
            there = self.bring(found.path, scope)
        else:
            folder = self.resolver.skills[found.skill].folders[0]
            there, inside = self.in_skill(join(folder, found.path)), now[len(item.destination) + 1 :]
            built = (one[:2] for one in once_installed(named.kind, named.path, inside, item.name))
            if there and (self.owners[folder].name, found.path) in built:
                return named.written  # the build knows where this leads
        if there is None:
            self.warn(file, named.line, f'"{named.written}" did not come with the skill', found.skill)
            return named.written
        is_own = is_within(now, item.destination)
        start = item.destination if is_own and not found.from_file else parent(now)
        if named.kind in (PLAIN, SKILL) and there == posixpath.normpath(f"{start}/{named.path}"):
            return named.written
        prefix = anchor_of(named) if named.kind == SKILL else SKILL_FOLDER * (named.kind != PLAIN)
        return spelt(named, start, there, prefix * is_own)

    def is_run_by_plugin(self, named: Reference, real: str) -> bool:
        """Whether a hook or server uses the file too, so that it must stay. A copy would drift apart."""
        path = named.path.strip("/")
        settings = (self.tree.find(real.removesuffix(path) + name) for name in HOOK_FILES)
        return named.kind == PLUGIN and any(path.encode() in self.tree.read(one) for one in settings if one)

    def follow_script(self, file: File, was: str, now: str, scope: str) -> None:
        """A script is never rewritten, so what it reaches must lie where it did."""
        is_shared = is_within(now, SHARED)
        for real, line, relative in reached_by(self.tree, was, file):
            if is_within(real, self.item.origin) and not is_shared:
                continue
            step = posixpath.relpath(f"/{real}", f"/{parent(was)}")
            if (
                relative
                and is_shared
                and self.bring(real, scope) == posixpath.normpath(f"{parent(now)}/{step}")
            ):
                continue
            folder = self.owner(real)
            sibling = self.owners[folder] if folder is not None and self.in_skill(real) else None
            beside = sibling and join(parent(self.item.origin), sibling.name) == folder
            if not (relative and beside and not is_shared):
                self.warn(
                    file,
                    line,
                    f"this script uses {real or 'the top of the repository'}, outside its skill",
                    None,
                )

    def check_reach(self, reference: Reference, file: File, was: str) -> None:
        if why := why_out_of_reach(self.tree, reference, was, self.item.origin):
            self.warn(file, reference.line, f'"{reference.written}" {why}', None)

    def warn(self, file: File, line: int, message: str, skill: str | None) -> None:
        fix = f"Import that skill too, with --skill {skill.partition('@')[0]}." if skill else ""
        self.item.warnings.append(rules.LEFT_DEAD.at(file.source, message, line, fix=fix))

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
        if self.tree.kind(path) == FOLDER:
            return self.bring_folder(path, scope)
        if path not in self.places and self.may_bring(path, scope):
            file = self.tree.file(path)
            self.places[path] = there = self.earlier.get(path) or self.free_place(path, file)
            self.shared[there] = file
            self.follow_script(file, path, there, scope)
            if new := self.new_paths(file, path, there, scope):
                self.shared[there] = changed(file, rewritten(self.tree.written_bytes(file), new))
        return self.places.get(path)

    def bring_folder(self, folder: str, scope: str) -> str | None:
        """Only if all of it can come, and keep its shape."""
        if any(is_within(skill, folder) for skill in self.owners):
            return None
        paths = [path for path in self.tree.sources_in(folder) if basename(path).lower() != "readme.md"]
        if not paths or len(paths) > _MOST_IN_A_FOLDER or not all(self.may_bring(p, scope) for p in paths):
            return None
        homes = {(self.bring(path, scope) or "").removesuffix(path[len(folder) :]) for path in paths}
        return homes.pop() if len(homes) == 1 and SHARED not in homes else None

    def may_bring(self, path: str, scope: str) -> bool:
        """A repository's README and licence, at its top, are about the repository."""
        inside = path[len(scope) :].lstrip("/")
        return (
            self.tree.find(path) == path
            and is_within(path, scope)
            and not (parent(path) == self.source.below and _ABOUT_THE_REPOSITORY.match(basename(path)))
            and self.owner(path) is None
            and basename(path).lower() not in (ENTRY.lower(), "readme.md")
            and not (self.source.in_place and is_within(path, SOURCE))
            and not is_hidden(inside)
            and self.tree.is_source(path)
            and (self.source.in_place or not is_private(self.tree, path, self.item.origin))
        )

    def free_place(self, path: str, file: File) -> str:
        """A place in `_shared/` that is empty, or has this file from an earlier import."""
        stem, suffix = posixpath.splitext(
            "/".join((SHARED, *telling_parts(path, self.source.below), basename(path)))
        )
        there, number = stem + suffix, 1
        taken = {*self.shared, *self.earlier.values()}
        while there in taken or (self.library.kind(there) and not self.is_same(file, there)):
            number += 1
            there = f"{stem}-{number}{suffix}"
        return there

    def is_same(self, file: File, path: str) -> bool:
        real = self.library.find(path)
        return bool(real) and _unlinked(self.tree.content(file)) == _unlinked(self.library.read(real or ""))


def _unlinked(content: bytes) -> bytes:
    return rewritten(content, {Reference(*row): "x" for row in read_references(content)})
