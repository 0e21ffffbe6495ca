"""Opens what `import` is given, whatever it is, as one folder of a tree."""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from skillc.base import limits
from skillc.base.errors import UsageError
from skillc.base.paths import DEFAULT_PATHS, ancestors, is_within
from skillc.core.formats.text import check_size
from skillc.core.git.checkout import head_commit
from skillc.core.service.importing import MANIFEST_SUFFIXES, service_skills
from skillc.core.source.address import is_url, parse_address
from skillc.core.source.origin import ARCHIVE, FOLDER, open_origin, origin_kind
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
    origin: Mapping[str, str] = {}  # `source`, and any `ref`, `commit`, `path` and `license`
    is_repository: bool = False  # so what lies outside `below` was fetched with it

    def is_published(self, path: str) -> bool:
        """Whether a file is in Git or an archive already, so that committing it reveals nothing."""
        return not isinstance(self.tree, WorkTree) or self.tree.git.is_tracked(path)


@contextmanager
def open_source(
    work: WorkTree, given: str, ref: str | None, consent: Callable[[str], bool] | None = None
) -> Iterator[Source]:
    if given.startswith(CATALOG) and not os.path.exists(given):
        from skillc.explore.catalog.importing import catalog_skill

        if ref:
            raise UsageError("a catalog entry is pinned to its own revision")
        name, files, entry = catalog_skill(work, given.removeprefix(CATALOG))
        about = {"source": entry["repository"], "commit": entry["revision"], "license": entry["license"]}
        source = _in_memory(
            {path: (file.content or b"", file.executable) for path, file in files.items()}, name
        )
        yield source._replace(origin=about | {"path": entry["path"] or "."})
        return
    address = parse_address(given, ref)
    if (kind := origin_kind(address.place, address.ref)) == FOLDER:
        source = _folder(work, folder := os.path.realpath(address.place))
        commit = None if source.in_place or not _is_in_git(source.tree) else head_commit(folder)
        yield source if source.in_place else source._replace(origin=_origin(work, folder, None, commit))
    elif kind == ARCHIVE and given.lower().endswith(MANIFEST_SUFFIXES):
        check_size(os.path.getsize(given), limits.YAML_BYTES, given)
        with open(given, "rb") as stream:
            skills = service_skills(stream.read(), given)
        members = {f"{n}/{path}": (data, False) for n in skills for path, data in skills[n].items()}
        yield _in_memory(members, "")._replace(origin=_origin(work, given, None, None))
    else:
        with open_origin(address, consent) as origin:
            name = re.split(r"[/\\:]", origin.location.rstrip("/"))[-1].partition(".")[0]
            about = _origin(work, origin.location, origin.ref, origin.commit)
            yield Source(origin.tree, origin.below, name, origin=about, is_repository=kind != ARCHIVE)


def _is_in_git(tree: Tree) -> bool:
    return isinstance(tree, WorkTree) and tree.checkout is not None


def _origin(work: WorkTree, location: str, ref: str | None, commit: str | None) -> dict[str, str]:
    """The record is committed, so it names a file or folder from the library."""
    if not is_url(location):
        location = os.path.relpath(os.path.realpath(location), work.root).replace(os.sep, "/")
    stated = {"source": location, "ref": ref, "commit": commit}
    return {key: value for key, value in stated.items() if value}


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
