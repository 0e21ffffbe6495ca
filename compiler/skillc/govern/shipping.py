"""Where each skill ships, before a change and after it."""

from typing import NamedTuple

from skillc.base.paths import is_within
from skillc.core.emit.plugins import plugin_targets
from skillc.core.emit.projection import in_place_projections
from skillc.core.source.model import Library, Skill
from skillc.core.source.selectors import selected
from skillc.core.source.settings import HOST_TARGETS

_PLUGIN = "a plugin"


class Shipping(NamedTuple):
    skill: Skill
    gained: list[str]  # empty if it no longer ships anywhere


class _Place(NamedTuple):
    label: str
    folder: str


def shipping_changes(before: Library, after: Library, renamed: dict[str, str]) -> list[Shipping]:
    """For the skills that both have."""
    if _deciding(before) == _deciding(after):
        return []
    old, new, found = _places(before), _places(after), []
    for name, earlier in before.skills.items():
        if skill := after.skills.get(renamed.get(name, name)):
            was, now = old.get(name, set()), new.get(skill.name, set())
            gained = {place.label for place in now} - {place.label for place in was}
            # `import` moves a skill's source, and builds it into the folder that hosts already read.
            if before.settings.in_place != after.settings.in_place:
                gained -= {place.label for place in now if _was_there(place, was, earlier, skill)}
            if gained or (was and not now):
                found.append(Shipping(skill, sorted(gained)))
    return found


def _was_there(place: _Place, was: set[_Place], earlier: Skill, skill: Skill) -> bool:
    is_its_folder = place.label != _PLUGIN and is_within(earlier.folder, place.folder)
    is_made_public = earlier.internal and not skill.internal
    return any(one.folder == place.folder for one in was) or (is_its_folder and not is_made_public)


def _deciding(library: Library) -> object:
    """All that a target's choice of skills can depend on. While it is the same, nothing is chosen."""
    skills = [(s.name, s.folder, s.categories, s.plugins, s.internal) for s in library.skills.values()]
    settings = library.settings
    return settings.targets, settings.data, library.categories, library.packs, list(library.plugins), skills


def _places(library: Library) -> dict[str, set[_Place]]:
    """A move from one of the library's plugins to another ships nothing new, and nor does a canary's end."""
    found: dict[str, set[_Place]] = {}
    # Only names are chosen, with no file built, so that a base with errors has an answer too.
    split = [target for target in plugin_targets(library).values() if target.within]
    targets = [one for one in library.settings.targets if not split or one.name != "plugin" or one.also]
    chosen = [(target, selected(library, target)) for target in (*targets, *split)]
    if library.settings.in_place:
        chosen += [(one.target, set(one.skills)) for one in in_place_projections(library)]
    for target, names in chosen:
        is_plugin = target.name == "plugin" and target.path not in library.settings.data.get("outputs", ())
        if is_plugin and target.in_place and not target.within and library.plugins:
            continue  # no plugin has these
        for name in names:
            if target.name in HOST_TARGETS and name in library.skills and library.skills[name].internal:
                continue  # such a target compiles the plugins, which leave this one out
            found.setdefault(name, set()).add(_Place(_PLUGIN if is_plugin else target.path, target.path))
    return found
