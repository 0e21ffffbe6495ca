"""Walks `skill-src/`, and sorts its files into skill folders and shared files."""

from __future__ import annotations

import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import CONTRACT, ENTRY, ENTRY_TEMPLATE, SHARED, SOURCE, ancestors, is_junk, is_within
from skillc.formats.rules import LIMIT
from skillc.source import rules
from skillc.trees.tree import FILE, FOLDER, LINK, Tree

SERVICE_FILES = ("skill.service.json", "skill.service.yaml")
_ENTRIES = (ENTRY, ENTRY_TEMPLATE, *SERVICE_FILES)
_MISSPELT = {
    "skill.md": ENTRY,
    "skill.md.j2": ENTRY_TEMPLATE,
    "skill.md.txt": ENTRY,
    "skills.md": ENTRY,
    "skill.markdown": ENTRY,
}


class Scan(NamedTuple):
    skills: dict[str, dict[str, str]]  # folder, then path in it, to the file's real path
    shared: dict[str, str]  # path in `_shared/` to real path
    diagnostics: list[Diagnostic]


def scan(tree: Tree) -> Scan:
    root = tree.find(SOURCE, FOLDER)
    if not root:
        if tree.kind(SOURCE) == LINK:
            raise Refusal(rules.SYMLINK.at(SOURCE, "this link does not lead to a folder in the library"))
        raise Refusal(rules.NO_SOURCE.at(SOURCE, "there is no such folder"))
    scanner = _Scanner(tree, root)
    scanner.visit(SOURCE, root, None, "", (root,))
    return scanner.found


class _Scanner:
    def __init__(self, tree: Tree, root: str) -> None:
        self.tree, self.root = tree, root
        self.found = Scan({}, {}, [])
        self.report = self.found.diagnostics.append
        self.entries = 0
        # Git is asked only once a .gitignore is known to apply.
        self.ignored = tree.ignored(root) if tree.has_ignore_file() else None

    def visit(
        self, path: str, real: str, files: dict[str, str] | None, prefix: str, chain: tuple[str, ...]
    ) -> None:
        """`files` belongs to the enclosing skill, in which this folder is `prefix`."""
        listing = self.tree.entries(real)
        self.entries += len(listing)
        if self.entries > limits.SOURCE_ENTRIES or len(chain) > limits.FOLDER_DEPTH:
            most = f"{limits.SOURCE_ENTRIES:,} files or {limits.FOLDER_DEPTH} levels of folders"
            raise Refusal(LIMIT.at(path, f"the sources are past the limit of {most}"))
        if self.ignored is None and ".gitignore" in listing:
            self.ignored = self.tree.ignored(self.root)
        if self.ignored:
            listing = self.without_ignored(path, real, listing)
        before = len(self.found.skills), len(self.found.diagnostics)
        if path == SHARED:
            files = self.found.shared
        elif self.starts_skill(path, listing, files):
            files, prefix = self.found.skills.setdefault(path, {}), ""
        if files is not None and len(listing) > 1:
            self.check_case(path, listing)
        for name, kind in listing.items():
            child = f"{real}/{name}"
            if is_junk(name) or (kind == FILE and files is None):
                continue
            if kind == LINK:
                child, kind = self.follow(f"{path}/{name}", child, chain)
            if "\\" in name or not (name.isprintable() or _is_portable(name)):
                self.report(
                    rules.PATH.at(
                        f"{path}/{name}", "the name has a backslash, control or non-UTF-8 character"
                    )
                )
            elif kind == FOLDER:
                self.visit(
                    f"{path}/{name}",
                    child,
                    files,
                    "" if files is None else f"{prefix}{name}/",
                    (*chain, child),
                )
            elif kind == FILE and files is not None:
                files[prefix + name] = child
            elif kind not in (FILE, LINK):
                self.report(rules.PATH.at(f"{path}/{name}", "this is not a regular file or folder"))
        if (
            files is None
            and path != SOURCE
            and before == (len(self.found.skills), len(self.found.diagnostics))
        ):
            self.note_unused(path, listing)

    def starts_skill(self, path: str, listing: Mapping[str, str], files: dict[str, str] | None) -> bool:
        entries = [name for name in _ENTRIES if listing.get(name, FOLDER) != FOLDER]
        if not entries:
            for name in listing if files is None else ():
                if name.lower() in _MISSPELT and name not in _ENTRIES and path != SOURCE:
                    right = _MISSPELT[name.lower()]
                    self.report(
                        rules.ENTRY.at(
                            f"{path}/{name}", f"hosts look for {right}", fix=f"Rename it to {right}."
                        )
                    )
                    return False
            if files is None and CONTRACT in listing:
                self.report(rules.ENTRY.at(f"{path}/{CONTRACT}", "there is no SKILL.md beside this contract"))
            return False
        entry = f"{path}/{entries[0]}"
        if path == SOURCE or files is self.found.shared:
            self.report(rules.ENTRY.at(entry, "this is not in a skill folder of its own"))
            return False
        if files is not None:
            outer = next(folder for folder in ancestors(path) if folder in self.found.skills)
            self.report(rules.NESTED_SKILL.at(entry, f"this skill is inside {outer}"))
        return True

    def without_ignored(self, path: str, real: str, listing: Mapping[str, str]) -> Mapping[str, str]:
        kept = dict(listing)
        for name in (name for name in listing if f"{real}/{name}" in (self.ignored or ())):
            del kept[name]
            if name in _ENTRIES or self.tree.kind(f"{real}/{name}/{ENTRY}"):
                fix = "To build it, stop ignoring it or `git add --force` it."
                self.report(rules.NOT_BUILT.at(f"{path}/{name}", "a .gitignore excludes this skill", fix=fix))
        return kept

    def follow(self, path: str, link: str, chain: tuple[str, ...]) -> tuple[str, str]:
        """What a symlink stands for. One that is refused stays a link."""
        real = self.tree.resolve(link)
        kind = None if real is None else self.tree.kind(real)
        if real is None or not is_within(real, self.root):
            problem = f"leads out of {SOURCE}/"
        elif kind is None:
            problem = "leads to nothing"
        elif any(is_within(folder, real) for folder in chain):
            problem = "leads back to a folder that holds it"
        elif any(map(is_junk, real.split("/"))) or not {real, *ancestors(real)}.isdisjoint(
            self.ignored or ()
        ):
            problem = "leads to a file that is private or ignored"
        else:
            return real, kind
        self.report(rules.SYMLINK.at(path, f"this symlink {problem}"))
        return link, LINK

    def check_case(self, path: str, listing: Mapping[str, str]) -> None:
        first: dict[str, str] = {}
        for name in listing:
            if first.setdefault(folded(name), name) != name:
                self.report(
                    rules.CASE_COLLISION.at(
                        f"{path}/{name}", f'"{first[folded(name)]}" is in the same folder'
                    )
                )

    def note_unused(self, path: str, listing: Mapping[str, str]) -> None:
        if any(name.endswith(".md") and name.lower() != "readme.md" for name in listing):
            self.report(rules.NOT_BUILT.at(path, "this folder has Markdown files and no SKILL.md"))


def folded(name: str) -> str:
    """A name as a case-insensitive file system sees it."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def _is_portable(name: str) -> bool:
    return not any(unicodedata.category(character) in ("Cc", "Cs") for character in name)
