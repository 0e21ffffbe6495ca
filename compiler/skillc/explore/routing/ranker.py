"""Ranks one kind of document (skills, categories, packs or patterns) for a query, and keeps the reasons."""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.explore.routing.index import BODY, Counts, Index, counted
from skillc.explore.routing.query import Query, is_telling, weighted
from skillc.explore.routing.stuffing import stuffing
from skillc.explore.routing.tokens import is_unspaced

if TYPE_CHECKING:
    from skillc.explore.routing.model import Profile

SURE_PLACES = 10  # penalties are worked out until this many of the first places cannot change
EXCLUDED = 1.5
REFUSED = 0.5
CHANCE = 0.135  # the evidence that chance gives is about this, times the vocabulary to the power of:
CHANCE_GROWTH = 0.22
LEAST_NEEDED = 0.25
LEAST_POINTS = 0.1  # added to a document's points, so that a penalty is a share of something
EXCLUDING_WEIGHT = 0.5  # a lighter term excludes nothing
SAME_AS_EXCLUDED = 0.9  # a request this like an exclusion is that very thing, and loses this share
OTHER_EVIDENCE = 2  # terms that are not telling can multiply the evidence by this much
MOST_NEEDED = 0.6  # a match for this share of a request is enough in any library

_weighted_exclusion = lru_cache(4096)(weighted)


class Penalty(NamedTuple):
    kind: str  # stuffing, refused or excluded
    factor: float  # what the score is multiplied by
    detail: str


class Ranker:
    """Documents are numbered as their profiles were."""

    def __init__(self, data: tuple[Any, ...]) -> None:
        self.data = data
        self.names: list[str] = data[0]
        self.index = Index(data[1])
        self.exclusions: list[list[str]] = data[2]
        self.stuffing: list[tuple[float, str]] = data[3]

    @classmethod
    def of(cls, profiles: Sequence[Profile], bodies: Sequence[Counts] = ()) -> Ranker:
        pairs = list(zip(profiles, bodies or [{}] * len(profiles), strict=True))
        names, exclusions = [one.name for one in profiles], [one.exclusions for one in profiles]
        index = Index.of([_document(*pair) for pair in pairs])
        return cls((names, index.data, exclusions, [_stuffing(*pair) for pair in pairs]))

    def updated(self, changes: Mapping[int, tuple[tuple[Profile, Counts], tuple[Profile, Counts]]]) -> Ranker:
        """`changes` has some documents as they were, and as they are now."""
        exclusions, stuffed = list(self.exclusions), list(self.stuffing)
        for number, (_, now) in changes.items():
            exclusions[number], stuffed[number] = now[0].exclusions, _stuffing(*now)
        index = self.index.updated(
            {n: (_document(*old), _document(*now)) for n, (old, now) in changes.items()}
        )
        return Ranker((self.names, index.data, exclusions, stuffed))

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def scores(self, query: Query, bonus: Mapping[int, float] | None = None) -> dict[int, float]:
        """Each document that matches at all, or has a bonus, with its score."""
        scores: dict[int, float] = defaultdict(float, bonus or {})
        for term, weight in query.weights.items():
            hit = self.index.hit(term)
            worth = weight * hit.rarity
            for document, strength in hit.strength.items():
                scores[document] += worth * strength
        leaders: list[float] = []
        for document in sorted(scores, key=scores.__getitem__, reverse=True):
            if len(leaders) == SURE_PLACES and scores[document] < leaders[0]:
                break
            scores[document] *= self.discount(query, document)
            (heapq.heappush if len(leaders) < SURE_PLACES else heapq.heappushpop)(leaders, scores[document])
        return dict(scores)

    def ranking(self, query: Query, bonus: Mapping[int, float] | None = None) -> dict[str, float]:
        """The same by name, best first, without what the request rules out by name."""
        scores = ((self.names[document], score) for document, score in self.scores(query, bonus).items())
        return best_first({name: score for name, score in scores if name not in query.ruled_out})

    def matches(self, weights: Mapping[str, float], document: int) -> dict[str, float]:
        """The points that each term gives one document."""
        hits = ((term, weight, self.index.hit(term)) for term, weight in weights.items())
        return {t: w * hit.rarity * hit.strength[document] for t, w, hit in hits if document in hit.strength}

    def discount(self, query: Query, document: int) -> float:
        return math.prod(penalty.factor for penalty in self.penalties(query, document))

    def penalties(self, query: Query, document: int) -> list[Penalty]:
        factor, why = self.stuffing[document]
        found = [Penalty("stuffing", factor, why)] if factor < 1 else []
        if not query.refused and not self.exclusions[document]:
            return found
        points = sum(self.matches(query.weights, document).values()) + LEAST_POINTS
        refused = {
            term: points_against
            for term, points_against in self.matches(query.refused, document).items()
            if document in self.index.hit(term).stated and is_telling(term)
        }
        if refused:
            detail = "the request rules out " + ", ".join(map(query.spell, refused))
            found.append(Penalty("refused", points / (points + REFUSED * sum(refused.values())), detail))
        exclusions = (
            (self._exclusion(query, document, points, text), text) for text in self.exclusions[document]
        )
        factor, text = min(exclusions, default=(1.0, ""))
        return [*found, Penalty("excluded", factor, text)] if factor < 1 else found

    def _exclusion(self, query: Query, document: int, points: float, text: str) -> float:
        """What it costs a document that a request resembles something that it says it is not for."""
        excluded = _weighted_exclusion(text)
        shared = {term: weight for term, weight in excluded.items() if term in query.weights}
        if not shared:
            return 1.0
        likeness = sum(shared.values()) ** 2 / (sum(excluded.values()) * sum(query.weights.values()))
        # "Not for scanned PDFs" is about `scanned`. The skill is still for PDFs.
        against = sum(
            weight * hit.rarity
            for term, weight in shared.items()
            if " " not in term
            and weight > EXCLUDING_WEIGHT
            and document not in (hit := self.index.hit(term)).stated
        )
        if not against and likeness < SAME_AS_EXCLUDED:
            return 1.0
        return points / (points + EXCLUDED * against) * (1 - SAME_AS_EXCLUDED * likeness)

    def evidence(self, query: Query, document: int) -> float:
        """The points that show a request to be on a document's subject, after penalties."""
        points = self.matches(query.weights, document)
        if any(is_telling(term) and " " not in term for term in query.weights):
            telling = sum(found for term, found in points.items() if is_telling(term))
            # Other terms add to such evidence, and are none alone.
            total = min(sum(points.values()), OTHER_EVIDENCE * telling)
        else:
            total = sum(points.values())
        return total * self.discount(query, document)

    def needed(self, query: Query) -> float:
        """The evidence that chance does not explain.

        It grows with the library's vocabulary, and with how much of the request the library has no word for.
        """
        whole = foreign = 0.0
        for term, weight in query.weights.items():
            if " " not in term:
                hit = self.index.hit(term)
                # Unspaced text has several terms for each word, and pairs that lie across two words.
                weight /= 2 if is_unspaced(term) else 1
                whole += weight * hit.rarity
                foreign += weight * (1 - min(max(hit.strength.values(), default=0), 1))
        chance: float = CHANCE * self.index.vocabulary**CHANCE_GROWTH * math.sqrt(1 + foreign)
        return max(min(chance, MOST_NEEDED * whole), LEAST_NEEDED)


def best_first(scores: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))


def _document(profile: Profile, body: Counts) -> dict[str, Counts]:
    return {BODY: body} | {name: counted(texts) for name, texts in profile.fields.items()}


def _stuffing(profile: Profile, body: Counts) -> tuple[float, str]:
    return stuffing((text for texts in profile.fields.values() for text in texts), body)
