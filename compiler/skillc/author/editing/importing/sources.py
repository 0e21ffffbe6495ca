"""Opens what `import` is given, whatever it is, as one folder of a tree."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from skillc.base import limits
from skillc.base.errors import UsageError
from skillc.base.paths import DEFAULT_PATHS, ENTRY, SOURCE, ancestors, is_junk, is_within
from skillc.core.formats.text import check_size
from skillc.core.service.importing import MANIFEST_SUFFIXES, service_skills
from skillc.core.source.origin import ARCHIVE, FOLDER, open_origin, origin_kind
from skillc.core.trees import tree as kinds
from skillc.core.trees.memory import MemoryTree
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree

CATALOG = "catalog:"


class Source(NamedTuple):
    tree: Tree
    below: str  # the folder that was asked for
    name: str  # for a skill that is the whole tree and states none
    in_place: bool = False  # the tree is the library's own folder
    library: str = ""  # where the library is, if it is somewhere inside the tree

    def is_published(self, path: str) -> bool:
        """Whether a file is in Git or an archive already, so that committing it reveals nothing."""
        return not isinstance(self.tree, WorkTree) or self.tree.git.is_tracked(path)


@contextmanager
def open_source(work: WorkTree, given: str, ref: str | None) -> Iterator[Source]:
    if os.path.basename(given).lower() == ENTRY.lower() and os.path.isfile(given):
        given = os.path.dirname(given) or "."
    if given.startswith(CATALOG) and not os.path.exists(given):
        from skillc.explore.catalog.importing import catalog_skill

        if ref:
            raise UsageError("a catalog entry is pinned to its own revision")
        name, files, _ = catalog_skill(work, given.removeprefix(CATALOG))
        yield _in_memory({path: (file.content or b"", file.executable) for path, file in files.items()}, name)
    elif (kind := origin_kind(given, ref)) == FOLDER:
        yield _folder(work, os.path.realpath(given))
    elif kind == ARCHIVE and given.lower().endswith(MANIFEST_SUFFIXES):
        check_size(os.path.getsize(given), limits.YAML_BYTES, given)
        with open(given, "rb") as stream:
            skills = service_skills(stream.read(), given)
        yield _in_memory(
            {f"{n}/{path}": (data, False) for n in skills for path, data in skills[n].items()}, ""
        )
    else:
        with open_origin(given, ref) as origin:
            name = re.split(r"[/\\:]", origin.location.rstrip("/"))[-1].partition(".")[0]
            yield Source(origin.tree, _unwrapped(origin.tree) if kind == ARCHIVE else "", name)


def _in_memory(files: Mapping[str, tuple[bytes, bool]], name: str) -> Source:
    return Source(MemoryTree({path: (*file, False) for path, file in files.items()}), "", name)


def _folder(work: WorkTree, folder: str) -> Source:
    name, inside = os.path.basename(folder), _relative(folder, work.root)
    if inside is not None:
        cloned = any(os.path.lexists(f"{work.root}/{up}/.git") for up in (inside, *ancestors(inside)) if up)
        if not cloned or any(is_within(inside, root) for root in DEFAULT_PATHS.values()):
            return Source(work, inside, name, in_place=True)
    # A host's folder is often all symlinks to a sibling's, such as ~/.claude/skills to ~/.agents/skills.
    host = re.search(r"/\.[^/]+/skills$", folder.replace(os.sep, "/"))
    top = folder[: host.start()] or folder if host else folder
    return Source(WorkTree(top), _relative(folder, top) or "", name, library=_relative(work.root, top) or "")


def _relative(path: str, folder: str) -> str | None:
    inside = path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)
    return path[len(folder) :].replace(os.sep, "/").lstrip("/") if inside else None


def _unwrapped(tree: Tree) -> str:
    """A download of a repository has everything in one folder."""
    names = [name for name in tree.entries("") if not is_junk(name)]
    wrapped = len(names) == 1 and names[0] != SOURCE and tree.kind(names[0]) == kinds.FOLDER
    return names[0] if wrapped else ""
