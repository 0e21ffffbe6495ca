"""The files that the browser ranks from: one that every search loads, and shards of postings."""

from functools import cached_property
from typing import Any

from skillc.base.paths import ENTRY
from skillc.base.secrets import mask
from skillc.core.source.model import Plugin, Record
from skillc.explore.routing.export import Postings, exported, language
from skillc.explore.routing.model import Profile
from skillc.explore.routing.profiles import category_profile, pack_profile, texts
from skillc.explore.routing.ranker import Ranker
from skillc.explore.routing.store import router_of
from skillc.explore.routing.tokens import count_terms
from skillc.explore.site.catalog import Catalog, plugin_key

_SKILLS_PER_SHARD = 32


class SearchIndex:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.shard_count = len(catalog.skills) // _SKILLS_PER_SHARD + 1

    def summary(self) -> Record:
        groups, postings = self._groups()
        return {
            "language": language(),
            "skills": self._skills[0] | {"shards": self.shard_count},
            "groups": groups | {"postings": dict(sorted(postings.items()))},
        }

    def shard(self, number: int) -> Postings:
        return self._skills[1][number]

    @cached_property
    def _skills(self) -> tuple[Record, list[Postings]]:
        """From the very index that `skillc route` uses."""
        catalog, tree = self.catalog, self.catalog.library.tree
        withheld = {}
        for name, skill in catalog.skills.items():
            stated = _secret_terms("\n".join(_strings(skill.contract)).encode())
            if found := {*stated, *tree.parsed(skill.content.files[ENTRY], _secret_terms)}:
                withheld[name] = found
        if shared := self._secrets_in([category.data for category in catalog.library.categories.values()]):
            withheld = {name: withheld.get(name, set()) | shared for name in catalog.skills}
        summary, postings = exported(router_of(tree).skills, catalog.skills, withheld)
        shards: list[Postings] = [{} for _ in range(self.shard_count)]
        for term in sorted(postings):
            shards[_shard_of(term, self.shard_count)][term] = postings[term]
        return summary, shards

    def _groups(self) -> tuple[Record, Postings]:
        catalog, library = self.catalog, self.catalog.library
        profiles = [
            *(category_profile(library, c)._replace(name=c.skill_name) for c in catalog.categories.values()),
            *(pack_profile(library, pack)._replace(name=pack.skill_name) for pack in catalog.packs.values()),
            *map(_plugin_profile, catalog.plugins.values()),
        ]
        # A profile's text is already in lower case, where a key no longer looks like one.
        secrets = self._secrets_in(
            [category.data for category in catalog.categories.values()],
            [pack.data for pack in catalog.packs.values()],
            [skill.description for skill in catalog.skills.values() if skill.kind != "atom"],
            [one.fields for one in profiles],
        )
        return exported(Ranker.of(profiles), catalog.cards, {one.name: secrets for one in profiles})

    @staticmethod
    def _secrets_in(*values: Any) -> set[str]:
        return set(_secret_terms("\n".join(_strings(list(values))).encode(errors="replace")))


def _plugin_profile(plugin: Plugin) -> Profile:
    fields = {
        "name": [plugin.name],
        "description": [plugin.description],
        "triggers": [one.name for one in plugin.components],
        "category": texts([one.description for one in plugin.components]),
    }
    return Profile(plugin_key(plugin.name), fields, [])


def _strings(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for one in (value.values() if isinstance(value, dict) else value) for text in _strings(one)
        ]
    return [value] if isinstance(value, str) else []


def _secret_terms(content: bytes) -> list[str]:
    """The terms that a text has only inside its secrets."""
    text = content.decode(errors="replace")
    masked = mask(text, likely_only=True)
    return [] if masked == text else sorted(count_terms(text).keys() - count_terms(masked).keys())


def _shard_of(term: str, count: int) -> int:
    """By its start, which its phrases and most of its relatives share. `rank.js` works it out too."""
    return sum(ord(letter) * 31**place for place, letter in enumerate(term[:3])) % count
