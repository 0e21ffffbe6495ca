"""One good state of a library: its skills, their bytes and a router over them."""

import os
from collections.abc import Collection
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from skillc.base import limits
from skillc.base.errors import Refusal, SkillcError, TreeChanged
from skillc.base.paths import ENTRY, SIDECAR, join
from skillc.core.trees.tree import File, Tree
from skillc.explore.mcp.catalog import Catalog, ServedSkill
from skillc.explore.mcp.credentials import holds_credential, without_credentials

if TYPE_CHECKING:
    from skillc.explore.mcp.search import Searcher
    from skillc.explore.routing.semantic import Meaning

LARGEST_FILE = 16 * limits.MIB  # what the Skills extension allows a whole skill
# Not an error, which would fail a host that fetches every file of the skill.
_WITHHELD = b"[withheld: this file holds a likely secret, and is not UTF-8 text in which to mask it]\n"


class NotServed(SkillcError):
    """A request that cannot be answered. Its message is written for the model."""


class Found(NamedTuple):
    skills: list[ServedSkill]  # best first
    fits: bool  # whether the first is more than a chance match


class Snapshot:
    def __init__(
        self,
        tree: Tree,
        root: str | None,
        catalog: Catalog,
        meaning: Meaning | None,
        earlier: Snapshot | None,
    ) -> None:
        """`root` is the library's folder, unless it is served from a commit."""
        self.skills, self._tree, self._root = catalog.skills, tree, root
        self._offered = {
            one.library_name: one for one in self.skills.values() if one.library_name and not one.manual_only
        }
        # A broken save overwrites the only copy on disk, so each entry is held, by digest.
        self._entries: dict[str, bytes] = {}
        held = earlier._entries if earlier else {}
        for entry in (one.files[ENTRY] for one in self.skills.values() if root):
            self._entries[entry.digest] = held.get(entry.digest) or tree.content(entry)
        self._searcher = _searcher(tree, self._offered, meaning)

    def search(self, request: str, limit: int) -> Found:
        names, fits = self._searcher.search(request, limit)
        return Found([self._offered[name] for name in names], fits)

    def offered_names(self) -> list[str]:
        return [one.name for one in self._offered.values()]

    def skill(self, name: str) -> ServedSkill | None:
        """By its name, or by `plugin:name`."""
        return self.skills.get(name.replace(":", "-"))

    def read(self, skill: ServedSkill, path: str) -> bytes:
        """One of its files, with any credential masked or withheld."""
        file = skill.files[path]
        if file.size > LARGEST_FILE:
            raise NotServed(f"{path} has {file.size:,} bytes, past the limit of {LARGEST_FILE:,}.")
        try:
            content = self._entries.get(file.digest) or self._tree.content(file)
        except TreeChanged, OSError:
            raise NotServed(f"{path} has changed since the library last loaded without errors.") from None
        except Refusal as refusal:
            raise NotServed(f"{path} cannot be read: {refusal.diagnostics[0].message}.") from None
        if (text := as_text(content)) is not None:
            return without_credentials(text).encode()
        return _WITHHELD if holds_credential(content) else content

    def local_folder(self, skill: ServedSkill) -> str | None:
        """A folder that has the skill's files as they are served, so that its scripts can run there."""
        files = {path: file for path, file in skill.files.items() if path not in (ENTRY, SIDECAR)}
        for folder in skill.folders if self._root else ():
            with suppress(OSError, SkillcError):
                is_whole = all(self._has(join(folder, path), file) for path, file in files.items())
                if is_whole and os.path.isdir(absolute := os.path.normpath(f"{self._root}/{folder}")):
                    return absolute
        return None

    def _has(self, path: str, file: File) -> bool:
        if path == file.source:
            return True
        absolute = f"{self._root}/{path}"
        if not os.path.isfile(absolute):
            return False
        if path.endswith(".md") or file.size > LARGEST_FILE:  # links differ from one target to the next
            return True
        with open(absolute, "rb") as stream:
            return stream.read(2 * file.size + 1) == self._tree.written_bytes(file)


def _searcher(tree: Tree, offered: Collection[str], meaning: Meaning | None) -> Searcher:
    from skillc.explore.mcp.search import Searcher
    from skillc.explore.routing.store import router_of

    router = router_of(tree)
    return Searcher(meaning.added_to(router) if meaning else router, offered)


def as_text(content: bytes) -> str | None:
    """None for a binary file."""
    try:
        return None if b"\0" in content else content.decode()
    except UnicodeDecodeError:
        return None
