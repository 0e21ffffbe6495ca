"""Ranks catalog entries by name and description, with the router's tokenizer and scoring."""

from skillc.core.queries.files import load_cache, save_cache
from skillc.explore.catalog.model import Catalog
from skillc.explore.catalog.snapshot import Entry
from skillc.explore.routing.model import Profile
from skillc.explore.routing.query import parse
from skillc.explore.routing.ranker import Ranker

_CACHE = "catalog-index"


def search(root: str, catalog: Catalog, text: str) -> list[tuple[Entry, float]]:
    """Every entry that matches, best first."""
    entries, cached = list(catalog.entries.values()), load_cache(root, _CACHE)
    if cached and cached[0] == catalog.digest:
        ranker = Ranker(cached[1])
    else:
        fields = ({"name": [entry["name"]], "description": [entry["description"]]} for entry in entries)
        ranker = Ranker.of(
            [Profile(entry["id"], own, []) for entry, own in zip(entries, fields, strict=True)]
        )
        save_cache(root, _CACHE, (catalog.digest, ranker.data))
    scores = ranker.scores(parse(text))
    return [(entries[at], scores[at]) for at in sorted(scores, key=lambda at: (-scores[at], at))]
