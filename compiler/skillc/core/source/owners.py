"""Which plugins ship each skill, and which skills are for contributors alone."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from skillc.base.paths import ancestors, is_within
from skillc.core.source.model import Library, Plugin, flat_name, is_marked_internal
from skillc.core.source.selectors import selected
from skillc.core.trees.tree import Tree


class Owner(NamedTuple):
    plugins: tuple[str, ...]  # the innermost first
    label: str  # its plugin's name, or failing that a folder's
    internal: bool


def owners_of(
    tree: Tree, folders: Collection[str], links: Mapping[str, str], plugins: list[Plugin]
) -> dict[str, Owner]:
    """`folders` are where skills are published from, and `links` the symlinks that lead to some."""
    holders: dict[str, list[Plugin]] = {}
    for plugin in plugins:
        for folder in plugin.skill_folders:
            reached = [real for link, real in links.items() if is_within(link, folder)]
            for real in (tree.resolve(folder), *reached):
                holders.setdefault("/" if real is None else real, []).append(plugin)
    hidden = {folder for folder in folders if folder.startswith(".")}
    names = {}
    for folder in folders:
        steps = (folder, *ancestors(folder), *[""] * (folder not in hidden))
        ranked = {(-len(one.folder), one.name) for up in steps for one in holders.get(up, ())}
        names[folder] = tuple(name for _, name in sorted(ranked))
    published = {folder for folder, some in names.items() if some} or {*folders} - hidden or hidden
    owners = {}
    for folder, some in names.items():
        telling = [part.lstrip(".") for part in folder.split("/")[:-1] if part != "skills"]
        owners[folder] = Owner(some, (*some, *telling[::-1], "skills")[0], folder not in published)
    return owners


def with_owners_of_outputs(library: Library, plugins: list[Plugin]) -> Library:
    """A skill that moved to `skill-src/` belongs to whatever publishes the folder that it is built into."""
    places = {
        f"{target.path}/{dict(target.renamed).get(name) or flat_name(name)}": name
        for target in library.settings.targets
        if target.name == "plugin"
        for name in sorted(selected(library, target) & library.skills.keys())
    }
    found: dict[str, list[Owner]] = {}
    for place, owner in owners_of(library.tree, places, {}, plugins).items():
        found.setdefault(places[place], []).append(owner)
    skills = dict(library.skills)
    for name, owners in found.items():
        shipping = tuple(dict.fromkeys(plugin for owner in owners for plugin in owner.plugins))
        internal = is_marked_internal(skills[name].frontmatter) or all(owner.internal for owner in owners)
        skills[name] = skills[name]._replace(plugins=shipping, internal=internal)
    return library._replace(skills=skills)
