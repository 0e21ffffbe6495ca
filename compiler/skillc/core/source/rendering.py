"""Renders a skill's templates, for each target that they tell apart."""

import posixpath
from collections.abc import Callable
from typing import Any, NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import DEFAULT_PATHS, SHARED, join
from skillc.core.queries.query import query
from skillc.core.source.templates import Renderer
from skillc.core.trees.tree import File, Tree

Record = dict[str, Any]


class Rendered(NamedTuple):
    by_target: dict[str, File]
    partials: list[str]
    diagnostics: list[Diagnostic]


@query
def shared_paths(tree: Tree, _: str, roots: tuple[str, ...]) -> dict[str, str]:
    """So that a template does not depend on the whole scan."""
    from skillc.core.source.scan import scan

    return scan(tree, "", roots).shared if roots else {}


def prepare_to_render(tree: Tree, roots: tuple[str, ...]) -> Renderer:
    """One renderer serves until the tree changes, so that each partial is compiled once."""
    shared_paths(tree, "", roots)
    if Renderer not in tree.results.scratch:
        tree.results.scratch[Renderer] = Renderer(tree)
    renderer: Renderer = tree.results.scratch[Renderer]
    return renderer


def render_templates(
    tree: Tree,
    templates: dict[str, str],
    folder: str,
    own: dict[str, File],
    roots: tuple[str, ...],
    variables: Record,
    name: str,
    contract: Record,
) -> dict[str, Rendered]:
    """`templates` has each rendered path, with its template's."""
    renderer, shared = prepare_to_render(tree, roots), shared_paths(tree, "", roots)
    skill = {"name": name}
    if version := contract.get("version", variables["library"].get("version")):
        skill["version"] = version
    variables = variables | {"skill": skill, "contract": contract}

    def find(wanted: str) -> File | None:
        written = posixpath.normpath(join(folder, wanted)).removeprefix(f"{SHARED}/")
        if real := shared.get(wanted.removeprefix("_shared/")) or (wanted not in own and shared.get(written)):
            return tree.file(real)
        return own.get(wanted)

    return {output: _render(renderer, own[path], find, variables) for output, path in templates.items()}


def _render(
    renderer: Renderer, template: File, find: Callable[[str], File | None], variables: Record
) -> Rendered:
    by_target, partials = dict[str, File](), dict[str, None]()
    try:
        for target in DEFAULT_PATHS:
            text = renderer.render(template, find, variables | {"target": target})
            partials |= dict.fromkeys(renderer.included)
            file = File.of(text, template.source, template.executable)
            by_target[target] = next((same for same in by_target.values() if same == file), file)
            if renderer.read_target.isdisjoint((template.source, *partials)):
                return Rendered(dict.fromkeys(DEFAULT_PATHS, file), list(partials), [])
    except Refusal as refusal:
        return Rendered({}, [], list(refusal.diagnostics))
    return Rendered(by_target, list(partials), [])
