"""What the server offers of a tree: the skills that would ship, as queries."""

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import CONFIG, SOURCE, is_skill_name, join
from skillc.core.queries.query import query
from skillc.core.trees.tree import File, Tree
from skillc.explore.mcp.credentials import without_credentials

if TYPE_CHECKING:
    from skillc.core.source.model import Library


class ServedSkill(NamedTuple):
    name: str
    description: str
    frontmatter: dict[str, Any]
    files: dict[str, File]
    manual_only: bool
    library_name: str  # as the router knows it; empty if a category or pack generated it
    folders: tuple[str, ...]  # where its files may be on disk, best first


class Catalog(NamedTuple):
    skills: dict[str, ServedSkill]
    errors: list[Diagnostic]
    left_out: dict[str, str]  # skills that load and cannot be served, and why
    about: str  # the library's own description
    categories: list[str]  # the labels of those that search can lead to


class Summary(NamedTuple):
    """All that a handshake needs, so that it does not wait for the catalog to be unpacked."""

    skills: int
    subjects: str
    errors: list[Diagnostic]
    left_out: dict[str, str]


def as_library(tree: Tree) -> tuple[Tree, dict[str, str]]:
    """A bare folder of skills is read as `init` would adopt it. It also gives what that passes over."""
    if tree.kind(CONFIG) or tree.kind(SOURCE):
        return tree, {}
    from skillc.author.editing.layout import find_layout
    from skillc.core.trees.overlay import Overlay

    layout = find_layout(tree)
    if not layout.sources and not layout.plugins:
        reasons = "".join(f"; {path} is left out, since {why}" for path, why in layout.passed_over.items())
        raise UsageError(f"there is no skill to serve in this folder{reasons}")
    adopted = Overlay(tree)
    adopted.put(CONFIG, tree, File.of(json.dumps({"sources": layout.sources}), CONFIG))
    return adopted, layout.passed_over


@query
def summary_of(tree: Tree, _: str) -> Summary:
    from skillc.explore.mcp.subjects import subjects

    catalog = catalog_of(tree, "")
    offered = [one.name for one in catalog.skills.values() if one.library_name and not one.manual_only]
    named = subjects(offered, catalog.categories, catalog.about)
    return Summary(len(catalog.skills), named, catalog.errors, catalog.left_out)


@query
def catalog_of(tree: Tree, _: str) -> Catalog:
    from skillc.core.source.loader import load

    library = load(tree)
    problems = errors(library.diagnostics)
    # Only a bare folder is served in spite of errors, and that is always read in place.
    if problems and not library.settings.in_place:
        return Catalog({}, problems, {}, "", [])
    try:
        return _catalog(library)
    except Refusal as refusal:
        return Catalog({}, [*problems, *refusal.diagnostics], {}, "", [])


def _catalog(library: Library) -> Catalog:
    from skillc.core.emit.layout import lay_out
    from skillc.core.source.model import is_marked_internal, localised
    from skillc.ship.bundler import Bundler

    bundler, settings = Bundler(library), library.settings
    layouts = {target.path: lay_out(library, target) for target in settings.targets}
    skills, left_out, categories = {}, {}, set[str]()
    for name, files in bundler.shipped.items():
        built = bundler.built[name]
        skill = built.skill
        frontmatter = skill.content_for("plugin").frontmatter if skill else {"description": built.description}
        if is_marked_internal(frontmatter):
            continue
        sources = {file.source for file in files.values()}.union(skill.content.inputs if skill else ())
        if encrypted := sorted(sources & bundler.encrypted.keys()):
            left_out[name] = f"Git stores {encrypted[0]} through a filter, which may encrypt it"
            continue
        if not is_skill_name(name):
            left_out[name] = "with its plugin's name in front, its name is not a legal one"
            continue
        folders = [join(path, at[built.name].folder) for path, at in layouts.items() if built.name in at]
        if skill:
            folders.insert(0 if settings.in_place else len(folders), skill.folder)
            categories.update(() if skill.manual_only else skill.categories)
        skills[name] = ServedSkill(
            name,
            without_credentials(built.description),
            frontmatter | {"name": name},
            {path: file._replace() for path, file in files.items()},  # plain copies, which can be stored
            bool(skill and skill.manual_only),
            skill.name if skill and skill.kind != "category" else "",
            tuple(folders),
        )
    tops = sorted({library.lineage(one)[-1] for one in categories})
    labels = [localised(library.categories[one].data.get("label"), settings.locale) or one for one in tops]
    about = settings.data.get("description", "")
    return Catalog(skills, errors(library.diagnostics), left_out, about, labels)
