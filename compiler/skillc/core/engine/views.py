"""What the read-only commands need of a library. While it holds, no skill is loaded."""

from typing import TYPE_CHECKING, Any

from skillc.core.queries.query import query
from skillc.core.trees.tree import Tree

if TYPE_CHECKING:
    from skillc.core.emit.graph import Graph
    from skillc.core.source.model import Library


def without_skills(tree: Tree) -> Library:
    """Its settings, categories, packs and patterns. Raises `Refusal` if any source has an error."""
    from skillc.core.source.model import Library

    settings, categories, packs, patterns = _records(tree, "")
    return Library(tree, settings, {}, categories, packs, patterns, [])


@query
def _records(tree: Tree, _: str) -> tuple[Any, ...]:
    library = _valid(tree)
    return library.settings, library.categories, library.packs, library.patterns


@query
def index_of(tree: Tree, _: str) -> tuple[dict[str, list[dict[str, Any]]], list[str]]:
    """As `build/index.json` has it; and the plugins' names."""
    from skillc.core.emit.indexes import index_records

    return index_records(library := _valid(tree)), list(library.plugins)


@query
def members_of(tree: Tree, selector: str) -> list[str]:
    from skillc.core.source.selectors import matching

    return sorted(matching(_valid(tree), selector))


@query
def graph_of(tree: Tree, _: str) -> Graph:
    from skillc.core.emit.graph import relations

    return relations(_valid(tree))


def _valid(tree: Tree) -> Library:
    from skillc.core.engine.compile import valid_library

    return valid_library(tree)
