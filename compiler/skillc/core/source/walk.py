"""The one search for skill folders, in a library's sources or in a tree of any other layout."""

import re
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from skillc.base import limits
from skillc.base.errors import Refusal
from skillc.base.paths import (
    ENTRY,
    ENTRY_TEMPLATE,
    SERVICE_FILES,
    ancestors,
    basename,
    is_credential,
    is_junk,
    is_within,
    join,
)
from skillc.base.secrets import mask
from skillc.core.formats.rules import LIMIT
from skillc.core.trees.tree import (
    CREDENTIAL,
    FILE,
    FOLDER,
    IGNORED,
    LINK,
    NOT_FETCHED,
    PERSONAL,
    WORKTREE,
    Reader,
    Tree,
)

ENTRIES = (ENTRY, ENTRY_TEMPLATE, *SERVICE_FILES)

INSTALLED, SPECIAL = "installed", "special"
OUTSIDE, DANGLING, LOOP, TO_PRIVATE = BAD_LINKS = ("outside", "dangling", "loop", "to private")
_REASONS = {
    IGNORED: "is excluded by a .gitignore",
    PERSONAL: "is excluded by a personal ignore rule",
    CREDENTIAL: "is a credential file",
    NOT_FETCHED: "is in a submodule or sparse checkout, and has not been fetched",
    WORKTREE: "is in another worktree of this repository",
    INSTALLED: "holds installed packages",
    SPECIAL: "is not a regular file or folder",
    OUTSIDE: "is a symlink that leads out of the sources",
    DANGLING: "is a symlink that leads to nothing",
    LOOP: "is a symlink to a folder that holds it",
    TO_PRIVATE: "is a symlink to a file that is private or ignored",
}

_PACKAGE_FOLDERS = ("node_modules", ".venv", "site-packages", ".tox")
_LARGEST_KEY_FILE = 64 * 1024
_MAY_HOLD_KEY = r"(?i)^[^.]*$|\.(?:pem|key|p8|pk8|asc|priv|ovpn|txt|json|npmrc)$|^id_|key(?!.*\.md$)"
_MAY_HOLD_PASSWORD = (
    r"(?i)^\.?secrets?(?:(?:[ .].*)?\.(?:ya?ml|json|toml|bak))?$|\.tfvars(?:\.json)?$|^\.flaskenv$"
)
_KEY = (
    rb"(?m)^-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----\s+(?:[\w-]+:.*\s+){0,4}[A-Za-z0-9+/]{40}"
    rb'|"private_key":\s*"-----BEGIN [A-Z ]*-----\\n[A-Za-z0-9+/]{40}'
    rb"|^AGE-SECRET-KEY-1\w{50}|^PuTTY-User-Key-File-"
    rb"|(?:^|:)_(?:authToken|auth|password)[ \t]*=[ \t]*\"?(?!.*(?i:example|your|xxx|token))[\w+/-]{4}"
    rb'|"(?:refresh_token|client_secret|auth)":\s*"(?![^"]*(?i:example|your|xxx|test))(?=[^"]*\d)[\w/+=.-]{24,}"'
)


class Policy(NamedTuple):
    reach: tuple[str, ...]  # the folders that a symlink may lead into
    skip: Container[str] = ()
    shared: str | None = None  # a folder of files that belong to no one skill
    # In other people's trees a symlink to a skill is a copy of it, an entry may be miscased, and a root may
    # be a skill itself.
    foreign: bool = False
    # Where skills ship as they are, only a SKILL.md makes one, and one inside a skill is just a file.
    in_place: bool = False


class LeftOut(NamedTuple):
    path: str
    reason: str
    detail: str  # the ignore rule, or the command that fetches it
    skill: str | None  # the folder of the skill that it is in
    holds_skills: bool

    @property
    def why(self) -> str:
        return _REASONS[self.reason]


class Walk(NamedTuple):
    skills: dict[str, dict[str, str]]  # folder, then path in it, to the file's real path
    shared: dict[str, str]
    left_out: list[LeftOut]
    links: dict[str, str]  # each symlink that stands for skills elsewhere, to its real folder
    others: dict[str, Mapping[str, str]]  # the folders outside any skill, with their entries


def walk(tree: Tree, roots: Iterable[str], policy: Policy) -> Walk:
    walker = _Walker(tree, policy)
    for root in (root for root in roots if root not in walker.found.skills):
        tree.look_below(real := tree.resolve(root) or root)
        walker.visit(root, real, None, "", (real,))
    # A symlink to a folder that the walk did not come to is the only way to that folder.
    while unvisited := [real for real in walker.found.links.values() if real not in walker.visited]:
        walker.visit(unvisited[0], unvisited[0], None, "", (unvisited[0],))
    walker.drop_keys()
    return walker.found


def is_skill(tree: Tree, folder: str) -> bool:
    listing = tree.entries(folder)
    return any(listing.get(name, FOLDER) != FOLDER for name in ENTRIES)


class _Walker:
    def __init__(self, tree: Tree, policy: Policy) -> None:
        self.tree, self.policy, self.found = tree, policy, Walk({}, {}, [], {}, {})
        self.visited: set[str] = set()
        self.entries = 0

    def visit(self, path: str, real: str, owner: str | None, prefix: str, chain: tuple[str, ...]) -> None:
        """`owner` is the enclosing skill, in which this folder is `prefix`."""
        listing, policy = self.listing(path, real, owner), self.policy
        self.entries += len(listing)
        if self.entries > limits.SOURCE_ENTRIES or len(chain) > limits.FOLDER_DEPTH:
            most = f"{limits.SOURCE_ENTRIES:,} files or {limits.FOLDER_DEPTH} levels of folders"
            raise Refusal(LIMIT.at(path, f"the search for skills is past the limit of {most}"))
        self.visited.add(real)
        if path == policy.shared:
            owner = path
        elif self.starts_skill(listing, owner, chain):
            if path in self.found.skills:
                return
            owner, prefix, self.found.skills[path] = path, "", {}
        elif owner is None:
            self.found.others[path] = listing
        files = None if owner is None else self.found.skills.get(owner, self.found.shared)
        for name, kind in listing.items():
            if kind == FILE and files is None:
                continue
            here, there = join(path, name), join(real, name)
            if here in policy.skip:
                continue
            if kind == LINK:
                there, kind = self.follow(here, there, owner, chain)
            if kind == FILE and files is not None:
                files[prefix + name] = there
            elif kind == FOLDER and (policy.foreign or policy.in_place) and name in _PACKAGE_FOLDERS:
                self.leave_out(here, INSTALLED, owner)
            elif kind == FOLDER:
                self.visit(here, there, owner, "" if owner is None else f"{prefix}{name}/", (*chain, there))
            elif kind not in (FILE, LINK):
                self.leave_out(here, SPECIAL, owner)

    def listing(self, path: str, real: str, owner: str | None) -> Mapping[str, str]:
        """What Git would commit of a folder, less junk and credential files."""
        listing, excluded = self.tree.entries(real), self.tree.exclusions(real)
        if not excluded and not any(map(_is_suspect, listing)):
            return listing
        owner = path if is_skill(self.tree, real) else owner
        for there, (reason, detail) in excluded.items():
            has_skills = reason == NOT_FETCHED or basename(there) in ENTRIES or self.holds_skills(there)
            here = join(path, there[len(real) :].lstrip("/"))
            if here not in self.policy.skip:
                self.found.left_out.append(LeftOut(here, reason, detail, owner, has_skills))
        kept = {name: kind for name, kind in listing.items() if join(real, name) not in excluded}
        for name in [name for name in kept if _is_suspect(name)]:
            if is_credential(name, kept[name] == FOLDER):
                self.leave_out(join(path, name), CREDENTIAL, owner)
            elif not is_junk(name):
                continue
            del kept[name]
        return kept

    def starts_skill(self, listing: Mapping[str, str], owner: str | None, chain: tuple[str, ...]) -> bool:
        if self.policy.in_place:
            return listing.get(ENTRY, FOLDER) != FOLDER and not owner
        if not self.policy.foreign and (len(chain) == 1 or (owner and owner == self.policy.shared)):
            return False
        if listing.get(ENTRY) == FILE or any(listing.get(name, FOLDER) != FOLDER for name in ENTRIES):
            return True
        return self.policy.foreign and owner is None and any(name.lower() == "skill.md" for name in listing)

    def holds_skills(self, folder: str, depth: int = 3) -> bool:
        if basename(folder) in _PACKAGE_FOLDERS:
            return False
        inner = (join(folder, name) for name, kind in self.tree.entries(folder).items() if kind == FOLDER)
        return is_skill(self.tree, folder) or (
            depth > 1 and any(self.holds_skills(f, depth - 1) for f in inner)
        )

    def follow(self, path: str, link: str, owner: str | None, chain: tuple[str, ...]) -> tuple[str, str]:
        """What a symlink stands for. One that is not followed stays a link."""
        tree, policy = self.tree, self.policy
        real = tree.resolve(link)
        kind = None if real is None else tree.kind(real)
        is_copy = (policy.foreign and (owner is None or is_skill(tree, real or ""))) or (
            policy.in_place and not owner
        )
        if is_copy and real is not None and kind == FOLDER:
            is_wanted = not any(up in policy.skip for up in (real, *ancestors(real))) and tree.is_source(real)
            if is_wanted and self.holds_skills(real) and (owner is None or self.may_reach(real)):
                self.found.links[path] = real
                return link, LINK
            if not owner:
                return link, LINK
        if real is None or not self.may_reach(real):
            problem = OUTSIDE
        elif kind is None:
            problem = DANGLING
        elif not tree.is_source(real):
            problem = TO_PRIVATE
        elif any(is_within(folder, real) for folder in chain):
            problem = LOOP
        else:
            return real, kind
        if owner is not None or kind is None or not policy.foreign:
            self.leave_out(path, problem, owner)
        return link, LINK

    def may_reach(self, real: str) -> bool:
        if any(is_within(real, folder) for folder in self.policy.reach):
            return True
        return self.policy.foreign and any(is_skill(self.tree, up) for up in (real, *ancestors(real)))

    def leave_out(self, path: str, reason: str, owner: str | None) -> None:
        self.found.left_out.append(LeftOut(path, reason, "", owner, False))

    def drop_keys(self) -> None:
        """A private key or a saved login can have any name."""
        groups = {**self.found.skills, self.policy.shared or "/": self.found.shared}
        suspects = [
            (owner, inside, real)
            for owner, own in groups.items()
            for inside, real in own.items()
            if not inside.endswith(".md") and inside not in ENTRIES and _test_for(basename(real))
        ]
        if tests := {real: test for _, _, real in suspects if (test := _test_for(basename(real)))}:
            self.tree.files(tests, tests)  # in one pass
        for owner, inside, real in suspects:
            if holds_key(self.tree, real):
                del groups[owner][inside]
                self.leave_out(join(owner, inside), CREDENTIAL, owner)


@cache
def _is_suspect(name: str) -> bool:
    return is_junk(name) or is_credential(name) or is_credential(name, True)


def holds_key(tree: Tree, path: str) -> bool:
    """Whether a file is a credential file by its content."""
    if test := _test_for(basename(path)):
        with suppress(Refusal):  # it has not been fetched, so it cannot be copied either
            return (file := tree.file(path)).size <= _LARGEST_KEY_FILE and tree.parsed(file, test)
    return False


@cache
def _test_for(name: str) -> Reader | None:
    if re.search(_MAY_HOLD_PASSWORD, name):
        return _holds_password
    return _holds_key if not name.endswith(".md") and re.search(_MAY_HOLD_KEY, name) else None


def _holds_key(content: bytes) -> bool:
    if len(content) > _LARGEST_KEY_FILE:
        return False
    content = _as_ascii(content)
    signs = (
        b"PRIVATE KEY",
        b"-SECRET-KEY-",
        b"PuTTY",
        b"_auth",
        b"_password",
        b'_token"',
        b'_secret"',
        b'"auth"',
    )
    return any(sign in content for sign in signs) and re.search(_KEY, content) is not None


def _holds_password(content: bytes) -> bool:
    """Samples have such names as often as real files do, so the values decide."""
    text = _as_ascii(content[:_LARGEST_KEY_FILE]).decode("latin-1")
    return _holds_key(content) or mask(text, likely_only=True) != text


def _as_ascii(content: bytes) -> bytes:
    """A key is ASCII, which Windows may have saved with a byte order mark or as UTF-16."""
    return content.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")
