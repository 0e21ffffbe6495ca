"""From a tree to its plan, with every check on the way."""

from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal
from skillc.core.emit.plan import Plan, make_plan
from skillc.core.hosts.checks import host_diagnostics
from skillc.core.source.loader import load
from skillc.core.source.model import Library
from skillc.core.trees.tree import Tree


class Compiled(NamedTuple):
    library: Library
    plan: Plan | None  # None after any error
    diagnostics: list[Diagnostic]


def compile_tree(tree: Tree, *, check_hosts: bool = True, indexes: bool = True) -> Compiled:
    library = load(tree)
    if errors(library.diagnostics):
        return Compiled(library, None, library.diagnostics)
    plan = make_plan(library, indexes=indexes)
    diagnostics = library.diagnostics + plan.diagnostics
    if check_hosts and not errors(plan.diagnostics):
        diagnostics += host_diagnostics(library, plan)
    return Compiled(library, None if errors(diagnostics) else plan, sorted(diagnostics))


def valid_library(tree: Tree) -> Library:
    """For commands that only read a library. Raises `Refusal` if its sources have errors."""
    library = load(tree)
    if problems := errors(library.diagnostics):
        raise Refusal(*problems)
    return library


def valid_plan(tree: Tree, *, check_hosts: bool = True) -> tuple[Library, Plan]:
    """Raises `Refusal` if the library does not build."""
    library, plan, diagnostics = compile_tree(tree, check_hosts=check_hosts)
    if plan is None:
        raise Refusal(*errors(diagnostics))
    return library, plan
