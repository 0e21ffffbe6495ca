"""Finds the skill folders in a tree of any layout, and merges the copies of each.

`scan` reads a library's own `skill-src/` and reports what is wrong there. This reads what other
people made: flat, by category, one folder a plugin, or host folders of copies and symlinks.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, thaw
from skillc.base.errors import Refusal
from skillc.base.paths import (
    ENTRY,
    ENTRY_TEMPLATE,
    SOURCE,
    ancestors,
    basename,
    is_junk,
    is_within,
    join,
    parent,
)
from skillc.formats.rules import LIMIT
from skillc.source.documents import read_entry
from skillc.source.model import Record
from skillc.source.scan import SERVICE_FILES
from skillc.trees.tree import FILE, FOLDER, LINK, File, Tree

SAMPLE_ENTRY = "SKILL.sample.md"  # for a SKILL.md inside a skill that is not a skill itself

_ENTRIES = (ENTRY, ENTRY_TEMPLATE, *SERVICE_FILES)
_INSTALLED = frozenset(("node_modules", ".venv", "site-packages", ".tox"))


class Found(NamedTuple):
    name: str  # as stated, or else its folder's; it need not be a legal name
    folder: str
    entry: str  # SKILL.md, its template or a service tree: a key of `files`
    frontmatter: Record  # empty unless the entry is a readable SKILL.md
    files: dict[str, File]  # by path in the skill, symlinks followed, without junk or inner skills
    problems: list[Diagnostic]  # why no host could load it
    left_out: dict[str, str]  # what its folder holds and `files` does not, with the reason
    copies: tuple[str, ...] = ()  # folders and symlinks that hold all or some of the same files


class Discovery(NamedTuple):
    skills: list[Found]  # by folder; several may have one name
    dangling: list[str]  # symlinks that stand for a skill, and lead to nothing
    outside: list[str]  # those that lead out of the tree
    ignored: list[str]  # folders that hold skills, and that a .gitignore excludes


def discover(tree: Tree, below: str = "", *, skip: Collection[str] = (), reach: str = "") -> Discovery:
    """`skip` has paths to pass over. A symlink inside a skill may lead to skills, and anywhere in `reach`."""
    walker = _Walker(tree, below, frozenset(skip), reach)
    walker.visit(below, None, "", (below,))
    # A symlink to a folder that the walk did not come to is the only way to that folder.
    while links := [(link, real) for link, real in walker.links.items() if real not in walker.visited]:
        for real in (real for _, real in links if real not in walker.visited):
            walker.visit(real, None, "", (real,))
    skills = _merged(_read(tree, walker), walker.links)
    return Discovery(skills, walker.dangling, walker.outside, walker.ignored_skills)


class _Walker:
    def __init__(self, tree: Tree, below: str, skip: frozenset[str], reach: str) -> None:
        self.tree, self.below, self.skip, self.reach = tree, below, skip, reach
        self.skills: dict[str, dict[str, str]] = {}  # folder, then path in it, to the real path
        self.left_out: dict[str, dict[str, str]] = {}
        self.links: dict[str, str] = {}
        self.visited: set[str] = set()
        self.dangling: list[str] = []
        self.outside: list[str] = []
        self.ignored_skills: list[str] = []
        self.entries = 0
        self.ignored = self.ask_git() if tree.has_ignore_file() else None

    def ask_git(self) -> frozenset[str]:
        """A folder that was asked for by name is read even if it is ignored."""
        return frozenset(p for p in self.tree.ignored(self.below or ".") if not is_within(self.below, p))

    def visit(self, folder: str, owner: str | None, prefix: str, chain: tuple[str, ...]) -> None:
        """`owner` is the enclosing skill, in which this folder is `prefix`."""
        listing = self.tree.entries(folder)
        self.entries += len(listing)
        if self.entries > limits.SOURCE_ENTRIES or len(chain) > limits.FOLDER_DEPTH:
            most = f"{limits.SOURCE_ENTRIES:,} files or {limits.FOLDER_DEPTH} levels of folders"
            raise Refusal(LIMIT.at(folder, f"the search for skills is past the limit of {most}"))
        self.visited.add(folder)
        if self.ignored is None and ".gitignore" in listing:
            self.ignored = self.ask_git()
        if self.is_skill(folder) or (owner is None and any(name.lower() == "skill.md" for name in listing)):
            if folder in self.skills:
                return
            owner, prefix = folder, ""
            self.skills[folder], self.left_out[folder] = {}, {}
        for name, kind in listing.items():
            path = join(folder, name)
            if is_junk(name) or path in self.skip:
                continue
            if name in _INSTALLED or path in (self.ignored or ()):
                self.pass_over(path, owner, prefix + name)
            elif kind == FOLDER:
                self.visit(path, owner, f"{prefix}{name}/", (*chain, path))
            elif owner is not None:
                self.take(path, kind, owner, prefix + name, chain)
            elif kind == LINK:
                self.note_link(path)

    def is_skill(self, folder: str) -> bool:
        listing = self.tree.entries(folder)
        return any(listing.get(name, FOLDER) != FOLDER for name in _ENTRIES)

    def holds_skills(self, folder: str, depth: int = 3) -> bool:
        inner = (join(folder, name) for name, kind in self.tree.entries(folder).items() if kind == FOLDER)
        return self.is_skill(folder) or (depth > 1 and any(self.holds_skills(f, depth - 1) for f in inner))

    def pass_over(self, path: str, owner: str | None, inside: str) -> None:
        installed = basename(path) in _INSTALLED
        if owner is not None:
            why = "holds installed packages" if installed else "is excluded by a .gitignore"
            self.left_out[owner][inside] = why
        elif not installed and self.holds_skills(path):
            self.ignored_skills.append(path)

    def note_link(self, path: str) -> None:
        real = self.tree.resolve(path)
        kind = None if real is None else self.tree.kind(real)
        if real is not None and kind == FOLDER:
            if not self.is_private(real) and self.skip.isdisjoint((real, *ancestors(real))):
                self.links |= {path: real} if self.holds_skills(real) else {}
        elif kind is None and (basename(parent(path)) == "skills" or basename(path) == "skills"):
            (self.outside if real is None else self.dangling).append(path)

    def is_private(self, real: str) -> bool:
        ignored = not {real, *ancestors(real)}.isdisjoint(self.ignored or ())
        return ignored or (bool(real) and any(map(is_junk, real.split("/"))))

    def take(self, path: str, kind: str | None, owner: str, inside: str, chain: tuple[str, ...]) -> None:
        real = self.tree.resolve(path) if kind == LINK else path
        if kind == LINK and real is not None:
            kind = self.tree.kind(real)
        if real is None or (real != path and not self.may_reach(real)):
            problem = "is a symlink that leads out of the source"
        elif kind is None:
            problem = "is a symlink that leads to nothing"
        elif real != path and self.is_private(real):
            problem = "is a symlink to a file that is private or ignored"
        elif kind == FILE:
            self.skills[owner][inside] = real
            return
        elif kind != FOLDER:
            problem = "is not a regular file"
        elif any(is_within(folder, real) for folder in chain):
            problem = "is a symlink to a folder that holds it"
        elif self.is_skill(real):
            self.links[path] = real
            return
        else:
            self.visit(real, owner, f"{inside}/", (*chain, real))
            return
        self.left_out[owner][inside] = problem
        if inside in _ENTRIES:
            (self.dangling if kind is None else self.outside).append(path)

    def may_reach(self, real: str) -> bool:
        return is_within(real, self.reach) or any(map(self.is_skill, ancestors(real)))


def _read(tree: Tree, walker: _Walker) -> list[Found]:
    entries = {}
    for folder, paths in walker.skills.items():
        if entry := next((name for name in (*_ENTRIES, *paths) if name in paths and _is_entry(name)), None):
            entries[folder] = entry
    readers = {
        walker.skills[f][entry]: read_entry for f, entry in entries.items() if entry.lower() == "skill.md"
    }
    files = tree.files({real: None for folder in entries for real in walker.skills[folder].values()}, readers)
    found: dict[str, Found] = {}
    for folder, entry in entries.items():
        own = {inside: files[real] for inside, real in walker.skills[folder].items()}
        frontmatter, problems = _frontmatter(tree, own[entry]) if own[entry].source in readers else ({}, [])
        outer = next((found[up] for up in (*ancestors(folder), "") if up in found), None)
        if problems and outer and not outer.problems:
            inside = folder[len(outer.folder) :].lstrip("/")
            outer.files.update({join(inside, SAMPLE_ENTRY if p == ENTRY else p): f for p, f in own.items()})
        elif entry in _ENTRIES or not problems:  # a `skill.md` with no frontmatter is a page about skills
            if entry not in _ENTRIES:
                own[ENTRY], entry = own.pop(entry), ENTRY
            name = str(frontmatter.get("name") or basename(folder))
            found[folder] = Found(name, folder, entry, frontmatter, own, problems, walker.left_out[folder])
    return list(found.values())


def _is_entry(name: str) -> bool:
    return name in _ENTRIES or name.lower() == "skill.md"


def _frontmatter(tree: Tree, file: File) -> tuple[Record, list[Diagnostic]]:
    if file.size > limits.MARKDOWN_BYTES:
        return {}, [LIMIT.at(file.source, f"the file is past the limit of {limits.MARKDOWN_BYTES:,} bytes")]
    parsed, problems = tree.parsed(file, read_entry)
    return parsed[0] if parsed else {}, thaw(problems, file.source)


def _merged(found: list[Found], links: dict[str, str]) -> list[Found]:
    """A folder is a copy of another that has every one of its files."""

    def standing(one: Found) -> tuple[object, ...]:
        linked = one.files[one.entry].source != join(one.folder, one.entry)
        hidden = any(part.startswith(".") for part in one.folder.split("/"))
        return -len(one.files), not is_within(one.folder, SOURCE), linked, hidden, one.folder

    by_entry: dict[str, list[Found]] = {}
    places: dict[str, list[str]] = {}  # each folder, to the list of its original's copies
    for one in sorted(found, key=standing):
        originals = by_entry.setdefault(one.files[one.entry].digest, [])
        if original := next((other for other in originals if holds(other.files, one.files)), None):
            places[one.folder] = places[original.folder]
            places[one.folder].append(one.folder)
        else:
            originals.append(one)
            places[one.folder] = []
    for link, real in links.items():
        places.get(real, []).append(link)
    kept = (one for originals in by_entry.values() for one in originals)
    return sorted(
        (one._replace(copies=tuple(sorted(places[one.folder]))) for one in kept), key=lambda f: f.folder
    )


def holds(files: dict[str, File], some: dict[str, File]) -> bool:
    """Whether every one of `some` files is in `files`, with the same content."""
    return all(path in files and files[path].same_content(file) for path, file in some.items())
