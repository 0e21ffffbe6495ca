"""Ranks one kind of document (skills, categories, packs or patterns) for a query, and keeps the reasons."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.routing.index import BODY, Counts, Index, counted
from skillc.routing.query import Query

if TYPE_CHECKING:
    from skillc.routing.profiles import Profile

CONTENDERS = 20  # penalties are worked out until this many documents are sure of their places
EXCLUDED = 0.8
REFUSED = 0.5


class Penalty(NamedTuple):
    kind: str
    factor: float  # what the score is multiplied by
    detail: str


class Ranker:
    def __init__(self, data: tuple[Any, ...]) -> None:
        self.data = data
        self.names: list[str] = data[0]
        self.index = Index(data[1])
        self._exclusions: list[list[str]] = data[2]
        self._stuffing: dict[int, tuple[float, str]] = data[3]
        self._excluded_terms: dict[str, dict[str, float]] = {}

    @classmethod
    def of(cls, profiles: Sequence[Profile], bodies: Sequence[Counts] = ()) -> Ranker:
        documents = [{name: counted(texts) for name, texts in one.fields.items()} for one in profiles]
        for document, body in zip(documents, bodies, strict=False):
            document[BODY] = body
        names, exclusions = [one.name for one in profiles], [one.exclusions for one in profiles]
        return cls((names, Index.of(documents).data, exclusions, {}))

    def points(self, weights: dict[str, float]) -> dict[int, float]:
        """Each matching document's score before penalties."""
        scores: dict[int, float] = defaultdict(float)
        for term, weight in weights.items():
            rarity, strength = self.index.hit(term)
            worth = weight * rarity
            for document, amount in strength.items():
                scores[document] += worth * amount
        return scores

    def scores(self, query: Query) -> dict[int, float]:
        scores = self.points(query.weights)
        for document in sorted(scores, key=scores.__getitem__, reverse=True)[:CONTENDERS]:
            for penalty in self.penalties(query, document):
                scores[document] *= penalty.factor
        return scores

    def matches(self, weights: dict[str, float], document: int) -> dict[str, float]:
        """The points that each term gives one document."""
        hits = ((term, weight, self.index.hit(term)) for term, weight in weights.items())
        return {t: w * hit.rarity * hit.strength[document] for t, w, hit in hits if document in hit.strength}

    def penalties(self, query: Query, document: int) -> list[Penalty]:
        return []
