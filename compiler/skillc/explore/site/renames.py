"""Remembers the skills that have left the preview, so that a renamed one's page can lead on."""

from collections.abc import Collection

from skillc.base.paths import ENTRY
from skillc.core.formats.frontmatter import body_of
from skillc.core.source.model import Skill, flat_name
from skillc.explore.site.catalog import Catalog


class Renames:
    def __init__(self) -> None:
        # By the name in its address: what a skill is known by, and the skills that stood beside it.
        self._gone: dict[str, tuple[set[str], Collection[str]]] = {}

    def note(self, before: Catalog, now: Catalog) -> None:
        beside = set(before.skills)
        for name in beside - now.skills.keys():
            self._gone[flat_name(name)] = _marks(before, before.skills[name]), beside

    def successor(self, name: str, now: Catalog) -> str | None:
        """The newer skill that shares most of its folder, description and body."""
        if name not in self._gone:
            return None
        marks, beside = self._gone[name]
        shared = {new: len(marks & _marks(now, now.skills[new])) for new in now.skills if new not in beside}
        return max((new for new in shared if shared[new]), key=shared.__getitem__, default=None)


def _marks(catalog: Catalog, skill: Skill) -> set[str]:
    body = body_of(catalog.library.tree.content(skill.content.files[ENTRY]))
    return {skill.folder, skill.description, body.strip()} - {""}
