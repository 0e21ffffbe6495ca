"""A fresh folder for each trial, outside the library, with built skills and nothing else of it."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from skillc.base.paths import DEFAULT_PATHS, ENTRY, OWN_EVALS
from skillc.core.emit.projection import Built, project
from skillc.core.source.model import Library, Target
from skillc.core.trees.tree import File, Tree


class Placed(NamedTuple):
    """A built skill, with the tree that has its files' bytes."""

    built: Built
    tree: Tree

    @property
    def files(self) -> dict[str, File]:
        return {path: file for path, file in self.built.files.items() if not path.startswith(OWN_EVALS)}


Catalog = dict[str, Placed]


class Workspace(NamedTuple):
    root: str
    scratch: str  # beside it, for files that the agent is not meant to see
    skills_folder: str  # from the root
    catalog: Catalog

    def entry(self, skill: str) -> str:
        """The path of a skill's entry file, from the root."""
        return f"{self.skills_folder}/{self.catalog[skill].built.place.path(ENTRY)}"

    def offers(self, skill: str) -> bool:
        """Whether a host should list this skill to its model."""
        built = self.catalog[skill].built if skill in self.catalog else None
        return bool(built and built.place.listed and not (built.skill and built.skill.manual_only))

    def folder_of(self, skill: str) -> str:
        return os.path.join(self.root, self.skills_folder, self.catalog[skill].built.place.folder)

    def expand(self, text: str, **more: str) -> str:
        """Fill in `{workspace}`, `{skills}` and others. Other braces stay as they are."""
        values = {"workspace": self.root, "skills": os.path.join(self.root, self.skills_folder), **more}
        return re.sub(r"\{(\w+)\}", lambda found: values.get(found[1], found[0]), text)


def whole_target(name: str = "agents") -> Target:
    """Every skill, listed flat."""
    return Target(name, DEFAULT_PATHS[name])


def target_of(library: Library, name: str) -> Target:
    """The library's own target, with its subset and listing, if it has one."""
    own = (target for target in library.settings.targets if name in (target.name, *target.also))
    return next(own, whole_target(name))


def catalog_of(library: Library, target: Target, without: tuple[str, ...] = ()) -> Catalog:
    projection = project(library, target._replace(exclude=(*target.exclude, *without)))
    return {name: Placed(built, library.tree) for name, built in projection.skills.items()}


def write_file(path: str, file: File, tree: Tree) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as stream:
        stream.writelines(tree.chunks(file))
    if file.executable:
        os.chmod(path, 0o755)


class FileStore:
    """Writes each file once, before a run, so that an edit to the library during it changes nothing."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._paths: dict[tuple[str, bool], str] = {}

    def keep(self, file: File, tree: Tree) -> str:
        key = (file.digest, file.executable)
        if key not in self._paths:
            self._paths[key] = os.path.join(self._folder, str(len(self._paths)))
            write_file(self._paths[key], file, tree)
        return self._paths[key]

    def setting(self, skills_folder: str = "", catalog: Catalog | None = None) -> WorkspaceTemplate:
        copies = {
            f"{skills_folder}/{placed.built.place.path(path)}": self.keep(file, placed.tree)
            for placed in (catalog or {}).values()
            for path, file in placed.files.items()
        }
        return WorkspaceTemplate(skills_folder, catalog or {}, copies)


class WorkspaceTemplate(NamedTuple):
    """What a workspace starts with. The default is an empty one."""

    skills_folder: str = ""
    catalog: Catalog = {}  # noqa: RUF012
    copies: Mapping[str, str] = {}  # path in the workspace, to the file in stock

    @contextmanager
    def workspace(self, fixtures: Mapping[str, str] | None = None) -> Iterator[Workspace]:
        with _temporary_folder() as outer:
            root, scratch = os.path.join(outer, "workspace"), os.path.join(outer, "scratch")
            copies = {
                os.path.join(root, path): kept for path, kept in {**self.copies, **(fixtures or {})}.items()
            }
            for folder in {root, scratch, *map(os.path.dirname, copies)}:
                os.makedirs(folder, exist_ok=True)
            for path, kept in copies.items():
                shutil.copy(kept, path)
            yield Workspace(root, scratch, self.skills_folder, self.catalog)


@contextmanager
def open_file_store() -> Iterator[FileStore]:
    with _temporary_folder() as folder:
        yield FileStore(folder)


@contextmanager
def _temporary_folder() -> Iterator[str]:
    with tempfile.TemporaryDirectory(prefix="skillc-", ignore_cleanup_errors=True) as folder:
        yield os.path.realpath(folder)
