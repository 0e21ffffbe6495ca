"""A Git remote as a registry.

Each release is a folder, `skill-registry/<name>/<version>/`, and there is no index, so review branches
merge in any order. The default branch is the company scope; each user has a branch of the same layout.
"""

import re
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import is_skill_name
from skillc.base.versions import version_order
from skillc.core.formats.flowchart import DIAGRAM_FILE
from skillc.core.source.model import Record
from skillc.core.source.origin import tree_at
from skillc.core.trees.tree import FILE, FOLDER, Tree, digest_of
from skillc.ship import records, rules
from skillc.ship.bundle import Bundle
from skillc.ship.verify import read_bundle

if TYPE_CHECKING:
    from skillc.core.git.remote import Remote

PERSONAL, COMPANY = SCOPES = ("personal", "company")  # the first wins
REGISTRY = "skill-registry"
BRANCHES = "skillc/"

Contents = dict[str, tuple[bytes, bool]]  # path to bytes, and whether it is executable


class Release(NamedTuple):
    tree: Tree
    scope: str
    commit: str | None
    name: str
    version: str

    @property
    def folder(self) -> str:
        return release_folder(self.name, self.version)

    def record(self) -> Record:
        if self.tree.kind(path := f"{self.folder}/release.json") != FILE:
            raise Refusal(rules.REGISTRY.at(path, "this file is missing"))
        return records.read(self.tree, self.tree.file(path), "release", rules.REGISTRY)

    def bundle(self) -> Bundle:
        bundle = read_bundle(self.tree, f"{self.folder}/bundle")
        if (bundle.name, bundle.version, bundle.digest) != (self.name, self.version, self.record()["digest"]):
            raise Refusal(rules.REGISTRY.at(self.folder, "the bundle is not the one that was published here"))
        return bundle

    def diagram(self) -> bytes | None:
        record, path = self.record(), f"{self.folder}/{DIAGRAM_FILE}"
        if "diagram" not in record:
            return None
        content = self.tree.read(path) if self.tree.kind(path) == FILE else b""
        if diagram_revision(record["digest"], content) != record["diagram"]:
            raise Refusal(
                rules.REGISTRY.at(path, "this is not the diagram that was published for this version")
            )
        return content


def release_folder(name: str, version: str) -> str:
    return f"{REGISTRY}/{name}/{version}"


def diagram_revision(digest: str, diagram: bytes) -> str:
    """It covers the bundle's digest, so a diagram cannot be passed off as another version's."""
    return digest_of(digest.encode() + diagram)


def release_files(record: Record, diagram: bytes | None) -> Contents:
    """A release's record and diagram, by path in the registry."""
    folder, files = release_folder(record["name"], record["version"]), {}
    if diagram is not None:
        record = record | {"diagram": diagram_revision(record["digest"], diagram)}
        files[f"{folder}/{DIAGRAM_FILE}"] = (diagram, False)
    return files | {f"{folder}/release.json": (records.render(record).content or b"", False)}


def releases_in(tree: Tree, scope: str, commit: str | None) -> dict[str, list[Release]]:
    """Each skill's releases, best first: the highest version, and prereleases after all others."""

    def standing(version: str) -> tuple[object, ...]:
        return not (order := version_order(version))[0].prerelease, order

    found = {}
    for name in filter(is_skill_name, tree.entries(REGISTRY)):
        versions = [v for v, kind in tree.entries(f"{REGISTRY}/{name}").items() if kind == FOLDER]
        if versions := sorted(versions, key=standing, reverse=True):
            found[name] = [Release(tree, scope, commit, name, version) for version in versions]
    return found


class Registry:
    """A remote's branches at one moment."""

    def __init__(self, remote: Remote) -> None:
        self.remote = remote
        default, self.heads = remote.heads()
        # A forge makes the first branch pushed its default, and a bare repository's HEAD may name none.
        shared = [name for name in (default, "main", "master", *self.heads) if name in self.heads]
        self.default = next((name for name in shared if name and not name.startswith(BRANCHES)), None)
        self._scopes: dict[str, tuple[str | None, Tree]] = {}
        self._releases: dict[str, dict[str, list[Release]]] = {}

    @cached_property
    def user(self) -> str:
        """Git's `user.email`, as a part of a branch's name; different addresses stay different."""
        email = self.remote.user_email().lower()
        return re.sub(r"[^a-z0-9@_+.-]|^\.|\.(?=\.|lock$|$)", lambda c: f"%{c[0].encode().hex()}", email)

    def branch(self, scope: str) -> str | None:
        return self.default if scope == COMPANY else f"{BRANCHES}personal/{self.user}" if self.user else None

    def scope(self, scope: str) -> tuple[str | None, Tree]:
        """A scope's commit and tree, which are None and empty until something is pushed there."""
        if scope not in self._scopes:
            branch = self.branch(scope)
            commit = self.remote.fetch(f"refs/heads/{branch}") if branch in self.heads else None
            self._scopes[scope] = commit, tree_at(self.remote, commit)
        return self._scopes[scope]

    def releases(self, scope: str) -> dict[str, list[Release]]:
        if scope not in self._releases:
            commit, tree = self.scope(scope)
            self._releases[scope] = releases_in(tree, scope, commit)
        return self._releases[scope]

    def release(self, scope: str, name: str, version: str = "") -> Release | None:
        """That version, however it is spelt, or with none the best."""
        releases = self.releases(scope).get(name, ())
        return next((r for r in releases if not version or same_version(r.version, version)), None)

    def require_user(self) -> None:
        if not self.user:
            raise UsageError("Git does not know who you are; set `git config --global user.email`")


def open_registry(remote: str) -> AbstractContextManager[Remote]:
    """`remote` is a URL, a path, or the name of a remote of the repository that the command runs in."""
    from skillc.core.git.remote import named_remote, open_remote

    return open_remote(named_remote(".", remote) or remote, settings_from=".")


def same_version(one: str, other: str) -> bool:
    return version_order(one) == version_order(other)
