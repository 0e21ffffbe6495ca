"""Skill names: checking one that was typed, and making one from other text."""

from collections.abc import Collection, Iterator

from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import SOURCE, is_skill_name, join, parent
from skillc.base.text import did_you_mean, some
from skillc.core.source.model import Library, Plugin
from skillc.core.source.published import slug as slug
from skillc.core.source.rules import NAME
from skillc.core.source.walk import is_skill


def title(name: str) -> str:
    return name.replace("-", " ").capitalize()


def check_name(name: str, prefix: str = "") -> None:
    """`prefix` is what the name's generated skill puts before it."""
    if not is_skill_name(prefix + name):
        near = slug(name, 64 - len(prefix))
        raise Refusal(NAME.at("", f'"{name}" is not a legal name' + f' (try "{near}")' * bool(near)))


def unused(wanted: str, taken: Collection[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    return name


def home_of(library: Library, plugin: str | None) -> str:
    """The folder that a new skill goes in."""
    if not library.settings.in_place:
        if plugin:
            raise UsageError(
                f"a skill goes in {SOURCE}/; `outputs`, a pack or a category puts it in a plugin"
            )
        return SOURCE
    if plugin or any(one.folder for one in library.plugins.values()):
        return next(iter(_holders(library, plugin_named(library, plugin))))
    roots = [root for root in library.settings.sources if not root or not is_skill(library.tree, root)]
    return min(roots, key=lambda root: (root[:1] == ".", root.count("/"), root), default="skills")


def _holders(library: Library, plugin: Plugin) -> Iterator[str]:
    yield from (parent(one) if is_skill(library.tree, one) else one for one in plugin.skill_folders)
    yield join(plugin.folder, "skills")


def plugin_named(library: Library, name: str | None) -> Plugin:
    """With no name, the library's only one."""
    if name is None and len(library.plugins) == 1:
        return next(iter(library.plugins.values()))
    if name is None:
        raise UsageError(
            f"say which plugin with --plugin: {some(list(library.plugins)) or 'there is none yet'}"
        )
    if name not in library.plugins:
        raise UsageError(f'there is no plugin "{name}"{did_you_mean(name, library.plugins)}')
    return library.plugins[name]
