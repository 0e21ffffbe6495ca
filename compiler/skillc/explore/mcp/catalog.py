"""What the server offers of a tree: the skills that would ship, as queries."""

from collections.abc import Container
from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal
from skillc.base.paths import ancestors, is_skill_name, join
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
    left_out: dict[str, str]  # skills that load and are not served, or files of others, and why
    about: str  # the library's own description
    categories: list[str]  # the labels of those that search can lead to


class Summary(NamedTuple):
    """All that a handshake needs, so that it does not wait for the catalog to be unpacked."""

    skills: int
    subjects: str
    errors: list[Diagnostic]
    left_out: dict[str, str]


@query
def summary_of(tree: Tree, _: str, is_bare: bool) -> Summary:
    from skillc.explore.mcp.subjects import subjects

    catalog = catalog_of(tree, "", is_bare)
    offered = [one.name for one in catalog.skills.values() if one.library_name and not one.manual_only]
    named = subjects(offered, catalog.categories, catalog.about)
    return Summary(len(catalog.skills), named, catalog.errors, catalog.left_out)


@query
def catalog_of(tree: Tree, _: str, is_bare: bool) -> Catalog:
    """Of the skills that load. A bare folder has no settings of its own."""
    from skillc.core.source.loader import load

    library = load(tree)
    problems = errors(library.diagnostics)
    owners = {one: _skill_folder(library, one.path) for one in problems}
    # An error in the settings, the taxonomy or a pack could change which skills are kept back.
    if not is_bare and None in owners.values():
        return Catalog({}, problems, {}, "", [])
    try:
        return _catalog(library, () if library.settings.in_place else set(owners.values()))
    except Refusal as refusal:
        return Catalog({}, [*problems, *refusal.diagnostics], {}, "", [])


def _skill_folder(library: Library, path: str) -> str | None:
    return next((folder for folder in (path, *ancestors(path)) if folder in library.found.skills), None)


def _catalog(library: Library, unbuilt: Container[str | None]) -> Catalog:
    """`unbuilt` has the folders of skills whose errors keep them from being built."""
    from skillc.core.emit.layout import lay_out
    from skillc.core.source.model import is_marked_internal, localised
    from skillc.ship.bundler import Bundler
    from skillc.ship.kept_back import kept_back

    bundler, settings = Bundler(library), library.settings
    layouts = {target.path: lay_out(library, target) for target in settings.targets}
    skills, categories = {}, set[str]()
    unshipped = (name for name, built in bundler.built.items() if built.skill and name not in bundler.shipped)
    left_out = dict.fromkeys(unshipped, "it is internal, or no plugin ships it")
    shipped = (bundler.built[name].skill for name in bundler.shipped)
    published = {one.folder for one in shipped if one and not is_marked_internal(one.frontmatter)}
    for name, files in bundler.shipped.items():
        built = bundler.built[name]
        skill = built.skill
        frontmatter = skill.content_for("plugin").frontmatter if skill else {"description": built.description}
        if skill and skill.folder in unbuilt:
            left_out[name] = "it has an error"
            continue
        if is_marked_internal(frontmatter):
            left_out[name] = "it is marked internal"
            continue
        sources = {file.source for file in files.values()}.union(skill.content.inputs if skill else ())
        if encrypted := sorted(sources & bundler.encrypted.keys()):
            left_out[name] = f"Git stores {encrypted[0]} through a filter, which may encrypt it"
            continue
        if not is_skill_name(name):
            left_out[name] = "with its plugin's name in front, its name is not a legal one"
            continue
        hidden = [*bundler.kept_back.get(name, ()), *kept_back(library, published, files)]
        left_out |= {f"{name}/{path}": "it is a symlink into a skill that is not served" for path in hidden}
        folders = [join(path, at[built.name].folder) for path, at in layouts.items() if built.name in at]
        if skill:
            folders.insert(0 if settings.in_place else len(folders), skill.folder)
            categories.update(() if skill.manual_only else skill.categories)
        skills[name] = ServedSkill(
            name,
            without_credentials(built.description),
            frontmatter | {"name": name},
            # Plain copies, which can be stored.
            {path: file._replace() for path, file in files.items() if path not in hidden},
            bool(skill and skill.manual_only),
            skill.name if skill and skill.kind != "category" else "",
            tuple(folders),
        )
    tops = sorted({library.lineage(one)[-1] for one in categories})
    labels = [localised(library.categories[one].data.get("label"), settings.locale) or one for one in tops]
    about = settings.data.get("description", "")
    return Catalog(skills, errors(library.diagnostics), left_out, about, labels)
