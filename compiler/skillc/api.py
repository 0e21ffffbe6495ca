"""skillc from Python. These functions take a folder in or of a library, and print nothing.

Bad sources raise `Refusal`, which has the diagnostics; a broken environment raises `UsageError`.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal, SkillcError, UsageError
from skillc.core.emit.plan import Plan
from skillc.core.engine import build as engine
from skillc.core.engine.compile import valid_library, valid_plan
from skillc.core.engine.report import Change, Report
from skillc.core.engine.workspace import open_library
from skillc.core.source.model import Library, Skill
from skillc.core.trees.tree import Tree
from skillc.explore.routing.router import Routing
from skillc.explore.routing.store import open_router

__all__ = [
    "Change",
    "Diagnostic",
    "Library",
    "Plan",
    "Refusal",
    "Report",
    "Routing",
    "Skill",
    "SkillcError",
    "UsageError",
    "build",
    "check",
    "load",
    "plan",
    "route",
]

Folder = str | os.PathLike[str]


def load(folder: Folder = ".", *, rev: str | None = None) -> Library:
    """The library in the working tree, or in the commit `rev`."""
    with _tree(folder, rev) as tree:
        return valid_library(tree)


def plan(folder: Folder = ".", *, rev: str | None = None) -> Plan:
    """Every file that the library generates."""
    with _tree(folder, rev) as tree:
        return valid_plan(tree)[1]


def build(
    folder: Folder = ".", *, dry_run: bool = False, force: bool = False, strict: bool = False
) -> Report:
    """As `skillc build`. Problems are in the report: see `Report.failed`."""
    with open_library(os.fspath(folder), save=not dry_run, look=dry_run) as tree:
        return engine.build(tree, dry_run=dry_run, force=force, strict=strict)


def check(folder: Folder = ".", *, rev: str | None = None) -> Report:
    """As `skillc check`. The report's `changes` are the drift."""
    with _tree(folder, rev) as tree:
        return engine.check(tree)


def route(request: str, folder: Folder = ".") -> Routing:
    """As `skillc route`: the skills' scores, best first, and the one selected unless it abstains."""
    with open_library(os.fspath(folder)) as tree:
        return open_router(tree).route(request)


@contextmanager
def _tree(folder: Folder, rev: str | None) -> Iterator[Tree]:
    with open_library(os.fspath(folder), save=False) as work:
        if rev is None:
            yield work
        else:
            from skillc.core.trees.git_tree import GitTree

            yield GitTree.at(work, rev)
