"""Routes a request: categories, then skills, or an abstention."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.routing.query import Query, names_in, parse
from skillc.routing.ranker import Ranker

if TYPE_CHECKING:
    from skillc.routing.index import Counts
    from skillc.routing.profiles import Profiles
    from skillc.source.model import Library

THRESHOLD = 0.3


class Routing(NamedTuple):
    query: Query
    abstain: bool
    confidence: float
    skills: dict[str, float]  # those that match at all, best first
    categories: dict[str, float]

    @property
    def selected(self) -> str | None:
        return None if self.abstain else next(iter(self.skills))


class Router:
    def __init__(self, data: tuple[Any, ...]) -> None:
        self.data = data
        self.skills, self.categories = Ranker(data[0]), Ranker(data[1])
        self.places: dict[str, tuple[str, tuple[str, ...]]] = data[2]

    @classmethod
    def of(
        cls, library: Library, bodies: Sequence[Counts] | None = None, profiles: Profiles | None = None
    ) -> Router:
        """Index a library. `store` passes in what it has already worked out."""
        from skillc.routing.profiles import body_counts, profiles_of, routable

        skills, categories, places = profiles or profiles_of(library)
        bodies = bodies or [body_counts(library, skill) for skill in routable(library)]
        return cls((Ranker.of(skills, bodies).data, Ranker.of(categories).data, places))

    def route(self, request: str) -> Routing:
        query = parse(request)
        refused = {name for clause in query.refusals for name in names_in(clause)}
        skills = {self.skills.names[n]: s for n, s in self.skills.scores(query).items()}
        skills = _best_first({name: score for name, score in skills.items() if name not in refused})
        categories = {self.categories.names[n]: s for n, s in self.categories.scores(query).items()}
        confidence = next(iter(skills.values()), 0) / max(sum(query.weights.values()), 1) ** 0.5
        return Routing(query, confidence < THRESHOLD, confidence, skills, _best_first(categories))


def _best_first(scores: dict[str, float]) -> dict[str, float]:
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))
