"""Routes a request: categories, then skills, or an abstention."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.explore.routing.model import Facts
from skillc.explore.routing.query import Query, parse
from skillc.explore.routing.ranker import Ranker, best_first

if TYPE_CHECKING:
    from skillc.explore.routing.model import Profiles

NAMED = 3.0  # points for a skill that the request calls by name
MEANING = 5.0  # points for a cosine of 1; many matching words still outweigh it
UNRELATED = 0.25  # the cosine that says nothing, either way, about whether to answer
CATEGORY_TEXT = 0.5  # a category's own words, beside 1 for its best member
SECONDARY = 0.5

# A request's cosine with each skill, or None if the model cannot read the request.
Similarity = Callable[[str], Sequence[float] | None]


class Routing(NamedTuple):
    query: Query
    evidence: float  # for the best skill
    needed: float
    skills: dict[str, float]  # those that match at all, best first
    categories: dict[str, float]
    cosines: Sequence[float] | None

    @property
    def abstain(self) -> bool:
        return self.evidence < self.needed

    @property
    def selected(self) -> str | None:
        return None if self.abstain else next(iter(self.skills))


class Router:
    def __init__(self, data: tuple[Any, ...], similarity: Similarity | None = None) -> None:
        self.data, self.similarity = data, similarity
        self.skills, self.categories = Ranker(data[0]), Ranker(data[1])
        self._facts: dict[str, tuple[Any, ...]] = data[2]
        self.passages: list[tuple[str, str, list[str]]] = data[3]  # what a model reads of each skill

    @classmethod
    def of(cls, profiles: Profiles, skills: Ranker) -> Router:
        passages = [
            (one.fields["name"][0], " ".join(one.fields["description"]), one.fields["triggers"])
            for one in profiles.skills
        ]
        return cls((skills.data, Ranker.of(profiles.categories).data, profiles.facts, passages))

    def facts(self, name: str) -> Facts:
        return Facts._make(self._facts[name])

    @cached_property
    def _shares(self) -> dict[str, list[tuple[str, float]]]:
        """How much of each skill's score counts for each of its categories."""
        return {
            name: [(one, SECONDARY if place else 1) for place, one in enumerate(self.facts(name).categories)]
            for name in self._facts
        }

    def route(self, request: str) -> Routing:
        return self.route_query(parse(request))

    def route_query(self, query: Query) -> Routing:
        cosines = self.similarity(query.wanted) if self.similarity and query.weights else None
        bonus = {number: MEANING * cosine for number, cosine in enumerate(cosines or ()) if cosine > 0}
        for name in self._facts.keys() & query.named:
            bonus[self.skills.numbers[name]] = bonus.get(self.skills.numbers[name], 0) + NAMED
        skills = self.skills.ranking(query, bonus)
        evidence, needed = 0.0, self.skills.needed(query)
        if best := next(iter(skills), None):
            number = self.skills.numbers[best]
            evidence = self.skills.evidence(query, number)
            if cosines:
                evidence += MEANING * (cosines[number] - UNRELATED) * self.skills.discount(query, number)
            if best in query.named:
                evidence = max(evidence + NAMED, needed)
        return Routing(query, evidence, needed, skills, self._categories(query, skills), cosines)

    def _categories(self, query: Query, skills: dict[str, float]) -> dict[str, float]:
        """A category is as good as its best member, and better if its own words match too."""
        if not self.categories.names:
            return {}
        scores: dict[str, float] = {}
        for name, score in skills.items():
            for category, share in self._shares[name]:
                if score * share > scores.get(category, -1):
                    scores[category] = score * share
        for number, score in self.categories.scores(query).items():
            category = self.categories.names[number]
            scores[category] = scores.get(category, 0) + CATEGORY_TEXT * score
        return best_first({c: score for c, score in scores.items() if f"category-{c}" not in query.ruled_out})
