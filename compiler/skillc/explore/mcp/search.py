"""The router's ranking at a server's pace: arrays pick a shortlist, and the router ranks only that.

NumPy takes longer to import than `skillc route` takes to answer, so the router itself does without it.
"""

from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from skillc.explore.routing.index import BODY, MOST_BODY, MOST_REPEATS, SATURATION, WHOLE_MENTION, Hit, Index
from skillc.explore.routing.query import Query, parse
from skillc.explore.routing.router import MEANING, Router
from skillc.explore.routing.tokens import is_unspaced

_SPARE = 8  # places on the shortlist, for those that penalties move down
_MOST_REMEMBERED = 64_000_000  # bytes of terms' scores
_MOST_TERMS = 8192

type Scores = NDArray[np.float64]  # by document


class _Term(NamedTuple):
    rarity: float
    strength: Scores
    stated: NDArray[np.bool_]
    strongest: int  # a document


class _ShortlistIndex(Index):
    """Its hits are those of `Index`, for the documents on the shortlist. A test holds the two together."""

    def __init__(self, data: tuple[Any, ...]) -> None:
        super().__init__(data)
        self._scale_arrays = {field: np.array(scales) for field, scales in self.scales.items()}
        self._shortlist = np.zeros(0, np.intp)
        self._remembered = lru_cache(_MOST_REMEMBERED // (9 * self.size + 1000))(self._term)
        self._stated = lru_cache(_MOST_TERMS)(self._stated_arrays)
        self._related = lru_cache(_MOST_TERMS)(self._relatives)

    def term(self, term: str) -> _Term | None:
        """None if no document has it, or anything like it."""
        is_known = any(term in postings for postings in self._postings.values())
        return self._remembered(term) if is_known or self._related(term) else None

    def narrow_to(self, documents: Collection[int]) -> None:
        self._shortlist, self._hits = np.fromiter(documents, np.intp), {}

    def _look_up(self, term: str) -> Hit:
        if (found := self.term(term)) is None:
            return Hit(self._rarity(0), {}, frozenset(), {})
        listed = self._shortlist
        pairs = zip(listed.tolist(), found.strength[listed].tolist(), strict=True)
        strength = {document: amount for document, amount in pairs if amount}
        return Hit(found.rarity, strength, frozenset(listed[found.stated[listed]].tolist()), {})

    def _term(self, term: str) -> _Term:
        amounts = np.zeros(self.size)
        documents, found = self._stated(term)
        amounts[documents] = found
        stated = amounts > 0
        if term in self._postings.get(BODY, ()):
            documents, counts, scales = self._columns(BODY, term)
            amounts[documents] += np.minimum(counts * scales, MOST_BODY)
        rarity = self._rarity(float(np.minimum(amounts, WHOLE_MENTION).sum()) / WHOLE_MENTION)
        strength = _saturated(amounts)
        for relative, likeness in self._related(term):
            documents, found = self._stated(relative)
            if len(documents):
                share = likeness * min(self._rarity(len(documents)) / rarity, 1)
                strength[documents] = np.maximum(strength[documents], share * _saturated(found))
        return _Term(rarity, strength, stated, int(strength.argmax()))

    def _stated_arrays(self, term: str) -> tuple[NDArray[np.intp], Scores]:
        """The documents that have a term outside their body, and how much of it each has."""
        amounts = np.zeros(self.size)
        for field, postings in self._postings.items():
            if field != BODY and term in postings:
                documents, counts, scales = self._columns(field, term)
                amounts[documents] += np.minimum(counts, MOST_REPEATS) * scales
        documents = (amounts > 0).nonzero()[0]
        return documents, amounts[documents]

    def _columns(self, field: str, term: str) -> tuple[NDArray[Any], NDArray[Any], Scores]:
        postings = np.frombuffer(self._postings[field][term], np.uintc).astype(np.intp)
        documents = postings >> 8
        return documents, postings & 255, self._scale_arrays[field][int(is_unspaced(term))][documents]


def _saturated(amounts: Scores) -> Scores:
    return amounts * (SATURATION + 1) / (amounts + SATURATION)


class Searcher:
    def __init__(self, router: Router, offered: Collection[str]) -> None:
        """It gives only skills that are `offered`."""
        self._similarity = router.similarity
        self._cosines: list[float] | None = None  # of the request in hand; 0 off the shortlist
        self._router = Router(router.data, lambda _: self._cosines)
        self._index = self._router.skills.index = _ShortlistIndex(router.skills.index.data)
        self._hidden = {name for name in router.skills.names if name not in offered}
        self._is_offered = np.array([name in offered for name in router.skills.names], bool)

    def search(self, request: str, limit: int) -> tuple[list[str], bool]:
        """The best skills, and whether the first is more than a chance match."""
        query, numbers = parse(request), self._router.skills.numbers
        if not numbers:
            return [], False
        query = query._replace(ruled_out=query.ruled_out | self._hidden)
        cosines = self._similarity(query.wanted) if self._similarity and query.weights else None
        scores, needed = self._before_penalties(query, cosines)
        needed.update(numbers[name] for name in query.named if name in numbers)
        length = limit + _SPARE
        while True:
            leaders = np.argpartition(-scores, min(length, len(scores)) - 1)[:length]
            shortlist = needed.union(leaders.tolist())
            self._index.narrow_to(shortlist)
            if cosines:
                self._cosines = [one if n in shortlist else 0.0 for n, one in enumerate(cosines)]
            routing = self._router.route_query(query)
            self._cosines = None
            best = list(routing.skills.items())[:limit]
            # No skill off the list scores more than the last one on it, since a penalty only lowers a score.
            bound = scores[leaders].min() if length < len(scores) else 0
            if not bound or (len(best) == limit and best[-1][1] > bound):
                return [name for name, _ in best], bool(best) and not routing.abstain
            length *= 4

    def _before_penalties(self, query: Query, cosines: Sequence[float] | None) -> tuple[Scores, set[int]]:
        """Each offered skill's score; and each term's best document, which abstaining depends on."""
        scores = MEANING * np.maximum(cosines, 0) if cosines else np.zeros(self._index.size)
        strongest = set()
        for term, weight in query.weights.items():
            if found := self._index.term(term):
                scores += weight * found.rarity * found.strength
                if " " not in term:
                    strongest.add(found.strongest)
        return scores * self._is_offered, strongest
