"""From a tree to its plan, with every check on the way."""

from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY
from skillc.core.emit.graph import shows_plugins
from skillc.core.emit.plan import HostOutputs, Plan, make_plan
from skillc.core.hosts.checks import host_diagnostics
from skillc.core.hosts.rules import BROKEN_PLUGIN
from skillc.core.source.generated import is_generated
from skillc.core.source.loader import as_configured, load, load_alone
from skillc.core.source.model import Library
from skillc.core.source.rules import FOREIGN_SKILL
from skillc.core.source.scan import Scan
from skillc.core.source.settings import host_targets
from skillc.core.source.walk import Policy, walk
from skillc.core.trees.tree import Tree


class Compiled(NamedTuple):
    library: Library
    plan: Plan | None  # None after any error
    diagnostics: list[Diagnostic]


def compile_tree(tree: Tree, *, check_hosts: bool = True, indexes: bool = True) -> Compiled:
    library = load(tree)
    if errors(library.diagnostics):
        return Compiled(library, None, library.diagnostics)
    plan = make_plan(library, indexes=indexes, hosts=_host_outputs(library))
    found = plan.diagnostics
    if check_hosts and not errors(found):
        found = found + host_diagnostics(library, plan) + _foreign_problems(library, plan)
        found += _plugin_problems(library, plan) if shows_plugins(library) else []
    diagnostics = library.diagnostics + as_configured(library.settings, found)
    return Compiled(library, None if errors(diagnostics) else plan, sorted(diagnostics))


def _host_outputs(library: Library) -> HostOutputs | None:
    if not host_targets(library.settings.data):
        return None
    from skillc.core.hosts.translation.targets import host_outputs

    return host_outputs(library)


def foreign_skills(library: Library, plan: Plan) -> Library | None:
    """Those in a plugin's folder that skillc did not build. They ship all the same."""
    tree, ours = library.tree, set(plan.folders)
    roots = [p.target.path for p in plan.projections if p.target.name == "plugin" and not p.target.in_place]
    folders = (f"{root}/{name}" for root in roots for name in tree.entries(root))
    others = [
        f
        for f in folders
        if f not in ours and tree.kind(f"{f}/{ENTRY}") and not is_generated(tree, f"{f}/{ENTRY}")
    ]
    if not (others := [folder for folder in others if tree.is_source(folder)]):
        return None
    found = walk(tree, others, Policy(("",), in_place=True))
    return load_alone(tree, Scan(found.skills, {}, found.left_out))


def _foreign_problems(library: Library, plan: Plan) -> list[Diagnostic]:
    foreign = foreign_skills(library, plan)
    found = errors(foreign.diagnostics) if foreign else []
    return [FOREIGN_SKILL.at(one.path, f"{one.message} ({one.code})", one.line, fix=one.fix) for one in found]


def _plugin_problems(library: Library, plan: Plan) -> list[Diagnostic]:
    from skillc.core.hosts.plugin_checks import check_plugins

    levels = library.settings.data.get("lint", {}).get("rules", {})
    found = (one for one in errors(check_plugins(library, plan)) if levels.get(one.code, "error") == "error")
    return [BROKEN_PLUGIN.at(one.path, f"{one.message} ({one.code})", one.line, fix=one.fix) for one in found]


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
