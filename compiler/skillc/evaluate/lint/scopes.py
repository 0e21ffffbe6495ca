"""Sorts the paths on a command line into libraries, skill folders and single files, and lints each.

Every path here is absolute, those of the diagnostics too.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, thaw
from skillc.base.paths import CONFIG, ENTRY, ENTRY_TEMPLATE, EVALS, KNOWLEDGE, PACKS, SOURCE
from skillc.core.engine.workspace import find_root, recover
from skillc.core.queries.query import query
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree


class Scope(NamedTuple):
    """What was found in one library, or in one folder or file outside any."""

    work: WorkTree
    named: list[str]  # the files and folders that were asked for
    diagnostics: list[Diagnostic]
    suppressed: int
    skills: int
    baseline: str | None = None  # a library's setting, empty for the default; None outside a library

    def covers(self, path: str) -> bool:
        return any(_is_within(path, named) for named in self.named)


def lint_paths(paths: Sequence[str], *, suppress: bool) -> Iterator[Scope]:
    libraries: dict[str, list[str]] = {}
    folders: dict[str, list[str]] = {}
    for path in dict.fromkeys(map(_absolute, paths)):
        root = find_root(path)
        if root and (
            path == root
            or any(_is_within(path, f"{root}/{own}") for own in (SOURCE, PACKS, KNOWLEDGE, EVALS))
            or _is_shipped(root, path)
        ):
            libraries.setdefault(root, []).append(path)
        elif (folder := _enclosing_skill(path, root)) or os.path.isdir(path):
            folders.setdefault(folder or path, []).append(path)
        elif root and path == os.path.join(root, CONFIG):
            libraries.setdefault(root, []).append(path)
        else:
            yield _single_file(path, suppress)
    for folder, named in folders.items():
        yield _folder(folder, named, libraries, suppress)
    for root, named in libraries.items():
        yield _library(root, named, suppress)


def _is_shipped(root: str, path: str) -> bool:
    """Whether a path is, or holds, a part of a library that ships from its sources."""
    from skillc.core.source.loader import load
    from skillc.core.source.records import YamlLoader
    from skillc.core.source.settings import load_settings

    if not load_settings(YamlLoader(work := WorkTree(root))).in_place:
        return False
    library = load(work)
    parts = [path for plugin in library.plugins.values() for path in plugin.declaring_files]
    places = (os.path.normpath(f"{root}/{one}") for one in (*library.found.skills, *parts))
    return any(_is_within(path, place) or _is_within(place, path) for place in places)


def _absolute(path: str) -> str:
    """The last part stays as it was typed: a symlink's own name is the name of the skill's folder."""
    folder, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(folder), name)


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def _enclosing_skill(path: str, root: str | None) -> str | None:
    """The nearest skill folder that holds a path, inside its repository or library."""
    if os.path.basename(path).lower() == ENTRY.lower():
        return os.path.dirname(path)
    while path != root and path != os.path.dirname(path):
        if any(os.path.lexists(f"{path}/{entry}") for entry in (ENTRY, ENTRY_TEMPLATE)):
            return path
        if os.path.lexists(f"{path}/.git"):
            break
        path = os.path.dirname(path)
    return None


def _placed(diagnostics: Iterable[Diagnostic], folder: str) -> list[Diagnostic]:
    return [found.moved(os.path.normpath(f"{folder}/{found.path}")) for found in diagnostics]


@query
def _lint(tree: Tree, mode: str) -> tuple[list[Diagnostic], int, list[str], str]:
    """The findings, how many were suppressed, the skills' folders, and the baseline's path."""
    from skillc.core.engine.compile import compile_tree, foreign_skills
    from skillc.core.hosts.plugin_checks import check_plugins
    from skillc.evaluate.lint.library import lint_library

    (library, plan, diagnostics), suppress = compile_tree(tree, indexes=False), not mode
    diagnostics += [reason for edit in plan.edits.values() for reason in edit.reasons] if plan else []
    diagnostics = [one for one in diagnostics if one.code not in ("W_FOREIGN_SKILL", "W_BROKEN_PLUGIN")]
    diagnostics += check_plugins(library, plan)
    if foreign := plan and foreign_skills(library, plan):
        diagnostics += lint_library(foreign, suppress=suppress).diagnostics
    found, suppressed = lint_library(library._replace(diagnostics=diagnostics), suppress=suppress)
    baseline = library.settings.data.get("lint", {}).get("baseline", "")
    return found, suppressed, [skill.folder for skill in library.skills.values()], baseline


def _library(root: str, named: list[str], suppress: bool) -> Scope:
    recover(root)
    work = WorkTree(root, writable=True)
    found, suppressed, folders, baseline = _lint(work, "" if suppress else "unsuppressed")
    scope = Scope(work, named, _placed(found, root), suppressed, len(folders), baseline)
    if root in named:
        return scope
    # With broken settings, a clean result for the named files would mean nothing.
    settings = os.path.join(root, CONFIG)
    scope = scope._replace(named=[*named, *map(os.path.realpath, named)])
    found = [
        f for f in scope.diagnostics if scope.covers(f.path) or (f.path == settings and f.severity == "error")
    ]
    folders = [os.path.normpath(f"{root}/{folder}") for folder in folders]
    skills = sum(
        scope.covers(folder) or any(_is_within(path, folder) for path in named) for folder in folders
    )
    return scope._replace(diagnostics=found, suppressed=0, skills=skills)


def _folder(folder: str, named: list[str], libraries: dict[str, list[str]], suppress: bool) -> Scope:
    """Libraries that are found below it are added to `libraries`, and left to be linted as such."""
    from skillc.core.source import rules
    from skillc.core.source.discovery import discover
    from skillc.evaluate.lint.folders import lint_folders

    work = WorkTree(folder)
    discovery = discover(work)
    roots = {find_root(os.path.join(folder, skill.folder)) or "" for skill in discovery.skills}
    if inner := sorted(root for root in roots if root.startswith(os.path.join(folder, ""))):
        libraries.update({root: [root] for root in inner})
        discovery = discover(
            work, skip=[os.path.relpath(root, folder).replace(os.sep, "/") for root in inner]
        )
    (found, suppressed), skills = lint_folders(work, discovery, os.path.basename(folder), suppress=suppress)
    if not skills and not inner and not any(one.severity == "error" for one in found):
        found.append(rules.ENTRY.at(".", f"there is no readable {ENTRY} in this folder or below it"))
    scope = Scope(work, named, [], suppressed, skills)
    return scope._replace(
        diagnostics=[f for f in _placed(found, folder) if scope.covers(f.path) or f.code == rules.ENTRY.code]
    )


def _single_file(path: str, suppress: bool) -> Scope:
    """A file in no skill gets the checks that need none."""
    from skillc.core.source.rules import PATH
    from skillc.evaluate.lint.comments import Comment
    from skillc.evaluate.lint.skill import check_file

    folder, name = os.path.split(os.path.realpath(path))
    work = WorkTree(folder)
    if not os.path.isfile(path):
        return Scope(work, [path], [PATH.at(path, "this is not a regular file or folder")], 0, 0)
    rows, comments = check_file(work, name, True)
    found = [
        one for one in thaw(rows) if not suppress or not any(Comment(*row).covers(one) for row in comments)
    ]
    return Scope(work, [path], [one.moved(path) for one in found], len(rows) - len(found), 0)


def is_generated(path: str) -> bool:
    """Whether a path is in one of a library's output folders, where an edit would be lost."""
    from skillc.core.source.records import YamlLoader
    from skillc.core.source.settings import load_settings

    if not (root := find_root(path := os.path.realpath(path))):
        return False
    outputs = [target.path for target in load_settings(YamlLoader(WorkTree(root))).targets]
    return any(
        _is_within(path, os.path.normpath(f"{root}/{folder}")) for folder in (*outputs, "plugins", "build")
    )
