"""After `import .`, each folder that skills were published from is an output, so that none goes stale."""

from collections.abc import Collection

from skillc.author.editing.importing.placement import SKIPPED, Item
from skillc.base.paths import CONFIG, SOURCE, ancestors, is_skill_name, is_within, parent
from skillc.core.engine.edit_set import EditSet
from skillc.core.formats.editing import REMOVE
from skillc.core.formats.yaml import Keys
from skillc.core.source.model import Record
from skillc.core.source.settings import resolve_output
from skillc.core.trees.tree import FOLDER, Tree


def published_from(tree: Tree, items: list[Item], roots: Collection[str]) -> dict[str, list[Item]]:
    """The folders that hold these skills, and are not the folders of targets already."""
    folders = {item.origin for item in items}
    places: dict[str, list[Item]] = {}
    for item in (item for item in items if item.found and item.status != SKIPPED):
        for folder in (item.origin, *(item.found.copies if item.found else ())):
            is_own = is_within(folder, SOURCE) or any(is_within(folder, root) for root in roots)
            if not is_own and tree.kind(folder) == FOLDER and folders.isdisjoint(ancestors(folder)):
                places.setdefault(parent(folder), []).append(item)
    usable = {place for place in places if place and not resolve_output(tree, place)[1]}
    # One output cannot lie in another.
    outer = {up for place in (*usable, *roots) for up in ancestors(place)}
    found = {place: places[place] for place in sorted(usable - outer)}
    housed = {id(item) for some in found.values() for item in some}
    homeless = [item for item in items if item.found and item.status != SKIPPED and id(item) not in housed]
    if homeless and not roots and "skills" not in outer:  # or no host would get them
        found["skills"] = [i for i in items if i in homeless or i in found.get("skills", ())]
    return found


def published_name(item: Item) -> str:
    """Users of a plugin go on calling a skill by the name that it had there."""
    return item.found.name if item.found and is_skill_name(item.found.name) else item.name


def write_settings(
    edit_set: EditSet, settings: Record, places: dict[str, list[Item]], items: list[Item]
) -> None:
    edits: dict[Keys, object] = {}
    if "sources" in settings:
        edits["sources",] = REMOVE
        edits |= {} if "targets" in settings else {("targets",): []}
    everyone = [item for item in items if item.status != SKIPPED and item.destination]
    outputs = {}
    for place, members in places.items():
        if members := [item for item in members if item.status != SKIPPED]:
            # A folder, where one holds just these, so that a new skill beside them is published too.
            above = (up for up in ancestors(members[0].destination)[::-1])
            same = (
                up for up in above if [one for one in everyone if is_within(one.destination, up)] == members
            )
            folder = next(same, None)
            names = {item.name: published_name(item) for item in members}
            selectors = [f"folder:{folder}"] if folder else [n for n in names if n == names[n]]
            outputs[place] = [*selectors, *({was: name} for name, was in names.items() if was != name)]
    if outputs:
        edits["outputs",] = settings.get("outputs", {}) | outputs
    if edits and not edit_set.kind(CONFIG):
        edit_set.write(CONFIG, "schemaVersion: 1\n")
    edit_set.edit(CONFIG, dict(reversed(edits.items())))
