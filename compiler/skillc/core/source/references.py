"""The one resolver: every way in which a skill names a file, and where each name leads.

A name counts only if it leads to a real file, so a path in an example stays quiet.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from skillc.base import limits
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY, ancestors, basename, is_within, join, parent
from skillc.core.formats.frontmatter import split
from skillc.core.formats.markdown import (
    MARKDOWN_SUFFIXES,
    as_destination,
    find_links,
    rewrite_links,
    split_destination,
)
from skillc.core.formats.named_paths import HOST, PLAIN, PLUGIN, SKILL, find_paths, rewrite_paths, users_paths
from skillc.core.trees.tree import FILE, FOLDER, File, Tree

LINK = "link"  # a Markdown link; the other kinds are the anchors of `named_paths`
BUNDLED = "_shared"  # where a built or installed skill keeps the files that it names outside its folder
SKILL_FOLDER = "${CLAUDE_SKILL_DIR}/"

_BACKWARDS_FROM_SLASH = rb'/"?([\w.+~${}\x80-\xff-]+)'
_AFTER_DOT_SLASH = rb"\./([\w.+\x80-\xff-]*[\w\x80-\xff])"
_TWO_DOTS = rb"\.\.(?<!\.\.\.)(?![.\w])"  # as in a link to `..`
_LEADS_ELSEWHERE = r"\.\./|skills/|_shared/|SKILL_DIR|baseDir|PLUGIN_ROOT"


class Reference(NamedTuple):
    written: str
    kind: str
    path: str  # without its anchor, escapes or fragment
    suffix: str  # a link's #fragment
    line: int


class Located(NamedTuple):
    """A skill, as the resolver needs to know it."""

    folders: tuple[str, ...]  # its own, then those of its copies
    files: Collection[str]


class Resolved(NamedTuple):
    skill: str | None  # None for a file or folder outside every skill
    path: str  # in that skill, or else in the tree
    from_file: bool = False  # it is relative to the file that names it, and not to the skill's folder


def body_start(content: bytes) -> int:
    try:
        return split(content)[2] if content[:20].lstrip(b"\xef\xbb\xbf \r\n").startswith(b"---") else 0
    except Refusal:
        return 0


def read_references(content: bytes) -> list[tuple[str, str, str, str, int]]:
    """A tree's reader: the fields of each `Reference` in a Markdown file, at its first place."""
    body, rows = body_start(content), dict[tuple[str, bool], tuple[str, str, str, str, int]]()
    try:
        links = find_links(content, body)
    except Refusal:
        links = []
    for link in links:
        row = (link.destination, LINK, *split_destination(link.destination), link.line)
        rows.setdefault((link.destination, True), row)
    line, done = 1, 0
    theirs = users_paths(content, paths := find_paths(content, body))
    for written, anchor, path, start in (one for one in paths if one.written not in theirs):
        line, done = line + content.count(b"\n", done, start), start
        rows.setdefault((written, False), (written, anchor, path, "", line))
    return list(rows.values())


def references_in(tree: Tree, path: str, file: File) -> list[Reference]:
    """None for a file that is not Markdown; `scripts` reads those."""
    if not path.removesuffix(".j2").endswith(MARKDOWN_SUFFIXES) or file.size > limits.MARKDOWN_BYTES:
        return []
    return [Reference(*row) for row in tree.parsed(file, read_references)]


def rewritten(content: bytes, new: Mapping[Reference, str]) -> bytes:
    if links := {one.written: text for one, text in new.items() if one.kind == LINK}:
        content = rewrite_links(content, links, body_start(content))
    if paths := {one.written: text for one, text in new.items() if one.kind != LINK}:
        content = rewrite_paths(content, paths, body_start(content))
    return content


def candidates(kind: str, path: str, file: str, folder: str) -> Iterator[tuple[str, bool]]:
    """Where in the tree a path may lead, likeliest first, and whether that is from the file that names it.

    `file` is in the skill at `folder`, or is one that this skill uses.
    """
    if kind in (LINK, PLAIN) and (kind == LINK or parent(file) != folder):
        yield _normal(parent(file), path), True
    if kind in (PLAIN, SKILL):
        yield _normal(folder, path), False
    # A plugin's root and the repository's are among the folders above a skill.
    if kind == PLUGIN or (kind == PLAIN and not path.startswith("../")):
        for root in _roots_above(folder):
            yield _normal(root, path), False
        if kind == PLUGIN and folder:
            yield _normal(folder, path), False


@lru_cache(maxsize=16)
def _roots_above(folder: str) -> tuple[str, ...]:
    above = [*ancestors(folder), ""]
    return tuple(dict.fromkeys([*(parent(up) for up in above if basename(up) == "skills"), *above]))


def deepest_folder(tree: Tree, place: str) -> str | None:
    """For a place that plainly does not exist, as most in a text do not: the last folder on the way to it."""
    folder = ""
    for part in place.split("/"):
        step = f"{folder}/{part}" if folder else part
        if part in ("", "..") or (kind := tree.kind(step)) not in (FOLDER, None):
            return None
        if kind is None:
            return folder
        folder = step
    return None


def once_installed(kind: str, path: str, file: str, name: str) -> Iterator[tuple[str, str, bool]]:
    """The same where skills lie side by side: a skill's name, and the path in it. `file` is in `name`."""
    path = path.removeprefix("./")
    if kind == HOST:
        places = [(_normal("", path), False)]
    elif kind in (PLAIN, PLUGIN) and path.startswith("skills/"):
        places = [(_normal("", path.removeprefix("skills/")), False)]
    elif kind != PLUGIN and ".." in path:
        places = list(candidates(kind, path, f"{name}/{file}", name))
    else:
        places = []
    for place, from_file in places:
        other, _, inside = place.partition("/")
        yield other, inside, from_file


def spelt(reference: Reference, start: str, end: str, prefix: str = "") -> str:
    """A reference as a path from the folder `start` to `end`, in the manner in which it was written."""
    path = posixpath.relpath(f"/{end}", f"/{start}")
    path += "/" * reference.path.endswith("/")
    if reference.kind == LINK:
        return as_destination(path) + reference.suffix
    return prefix + path if prefix or "/" in path else f"./{path}"


def anchor_of(reference: Reference) -> str:
    """The variable or host folder that a path starts with, as it was written."""
    return reference.written.removesuffix(reference.path) if reference.kind != LINK else ""


class Resolver:
    """Resolves references in a tree of any layout."""

    def __init__(self, tree: Tree, skills: Mapping[str, Located]) -> None:
        self.tree, self.skills = tree, skills
        self.owners = {folder: name for name, one in skills.items() for folder in one.folders}
        self._folders: dict[str, set[str]] = {}  # in each skill
        self._odd: dict[str, set[bytes]] = {}

    def resolve(self, reference: Reference, name: str, origin: str, source: str = "") -> Resolved | None:
        """`origin` is the path in the tree of the text that has the reference, which the skill `name` uses.

        Text that came through a symlink may also be relative to its `source`.
        """
        kind, path, folder = reference.kind, reference.path, self.skills[name].folders[0]
        if not path:
            return None
        outside = None
        for file in dict.fromkeys((origin, source or origin)):
            for place, from_file in candidates(kind, path, file, folder):
                if is_within(place, folder) and self.has(name, inside := place[len(folder) :].lstrip("/")):
                    return Resolved(name, inside, from_file)
                if deepest_folder(self.tree, place) is not None:
                    continue
                if (real := self.tree.resolve(place)) is None or not self.tree.kind(real):
                    continue
                if found := self.in_skill(place) or self.in_skill(real):
                    return outside or Resolved(*found, from_file)
                if not outside and self._may_mean(reference, real):
                    outside = Resolved(None, real, from_file)
        file = origin[len(folder) :].lstrip("/") if is_within(origin, folder) else ENTRY
        for other, inside, from_file in once_installed(kind, path, file, name):
            other = name if other == basename(folder) else other
            if other not in self.skills:  # it may be on offer under another name
                other = self.owners.get(join(parent(folder), other), other)
            if other in self.skills and self.has(other, inside) and not (outside and kind == LINK):
                return Resolved(other, inside, from_file)
        return outside

    def is_self_contained(self, name: str, path: str, file: File) -> bool:
        """A quick test of whether a skill's text surely names nothing but files that the skill has.

        Most texts pass it, and reading their references would take most of an install's time.
        """
        is_own = file.source == join(self.skills[name].folders[0], path)
        if not is_own or file.size > limits.MARKDOWN_BYTES or file.is_pointer:
            return False
        content = self.tree.content(file)
        return not any(word in content for word in self._odd_names(name)) and not self._climbs(content, name)

    def _odd_names(self, name: str) -> set[bytes]:
        """How the name of each symlink in a skill's folder starts, and of each file that it goes without."""
        if name not in self._odd:
            own = self.skills[name]
            self._odd[name] = {
                re.split(rb"[^\w.-]", os.fsencode(entry))[0]
                for folder in self.folders_in(name)
                for entry, kind in self.tree.entries(join(own.folders[0], folder)).items()
                if kind not in (FILE, FOLDER) or not self.has(name, join(folder, entry))
            }
        return self._odd[name]

    def _climbs(self, content: bytes, name: str) -> bool:
        """Whether some path may start from a variable, or from a folder above the skill's."""
        # A search that starts at a slash is many times quicker than one that ends at it.
        backwards = b"/".join(set(re.findall(_BACKWARDS_FROM_SLASH, content[::-1])))
        before_slashes = backwards[::-1].decode(errors="replace") + "/"
        if re.search(_LEADS_ELSEWHERE, before_slashes) or re.search(_TWO_DOTS, content):
            return True
        starts = set(before_slashes.split("/"))
        if "." in starts:
            starts.update(one.decode(errors="replace") for one in re.findall(_AFTER_DOT_SLASH, content))
        roots = _roots_above(self.skills[name].folders[0])
        return any(not self.tree.entries(root).keys().isdisjoint(starts) for root in roots)

    def in_skill(self, path: str) -> tuple[str, str] | None:
        """The skill that has a path of the tree, and the path in it."""
        folder = next((up for up in (path, *ancestors(path), "") if up in self.owners), None)
        if folder is None:
            return None
        inside = path[len(folder) :].lstrip("/")
        inside = ENTRY if inside.lower() == ENTRY.lower() else inside
        return (self.owners[folder], inside) if self.has(self.owners[folder], inside) else None

    def has(self, name: str, inside: str) -> bool:
        return inside in self.skills[name].files or inside in self.folders_in(name)

    def folders_in(self, name: str) -> set[str]:
        if name not in self._folders:
            self._folders[name] = {up for path in self.skills[name].files for up in (*ancestors(path), "")}
        return self._folders[name]

    def _may_mean(self, reference: Reference, real: str) -> bool:
        """`docs/`, `./package.json` and `.github/ci.yml` are the user's, even if the repository has one."""
        if reference.kind != PLAIN or reference.path.startswith("../"):
            return True
        if "/_" in f"/{real}" and "skills" in real.split("/"):
            return True  # such as skills/_shared/
        path = reference.path.removeprefix("./")
        return self.tree.kind(real) == FILE and "/" in path and not path.startswith(".")


def _normal(folder: str, path: str) -> str:
    place = posixpath.normpath(join(folder, path))
    return "" if place == "." else place
