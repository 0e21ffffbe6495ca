"""An inverted index over documents with fields, scored by BM25F. It is plain data, so it can be cached."""

from __future__ import annotations

import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os.path import commonprefix
from typing import Any, NamedTuple

from skillc.routing.tokens import is_unspaced, phrases, terms

BODY = "body"

# What one occurrence is worth, in a field of average length.
WEIGHTS = {"name": 3.0, "description": 1.0, "triggers": 1.0, "contract": 0.6, "category": 0.3, BODY: 0.1}
SATURATION = 1.2  # BM25's k1
LENGTH_EFFECT = 0.75  # BM25's b
MOST_REPEATS = 3  # outside the body, further repeats of a term only make a field longer
MOST_BODY = 1.0  # a body can say no more about a term than a description that mentions it once
SHORTEST_RELATIVE = 4
RELATIVE = 0.8
BODY_SPREAD = 0.3

Counts = Mapping[str, int]


class Hit(NamedTuple):
    """How well each document matches one term."""

    rarity: float  # from 0, in every document, to 1, in one or none
    strength: dict[int, float]  # by document; about 1 for one mention in a description


def counted(texts: Iterable[str]) -> Counts:
    """The terms and phrases of a field. No phrase spans two texts."""
    counts: Counter[str] = Counter()
    for found in map(terms, texts):
        counts.update(found + phrases(found))
    return counts


class Index:
    def __init__(self, data: tuple[Any, ...]) -> None:
        self.data = data
        self.size: int = data[0]
        self._postings: dict[str, dict[str, bytes]] = data[1]  # field, term, then document << 8 | count
        self._scales: dict[str, tuple[list[float], list[float]]] = data[2]  # field, script, then document
        self._vocabulary: str = data[3]  # the stems outside bodies, one a line
        self._hits: dict[str, Hit] = {}

    @classmethod
    def of(cls, documents: Sequence[Mapping[str, Counts]]) -> Index:
        postings, scales = {}, {}
        for field in WEIGHTS:
            column = [document.get(field, {}) for document in documents]
            if any(column):
                postings[field], scales[field] = _invert(column), _scales(field, column)
        stems = {
            term for field, found in postings.items() if field != BODY for term in found if term.isalpha()
        }
        vocabulary = "\n".join(["", *sorted(stem for stem in stems if not is_unspaced(stem)), ""])
        return cls((len(documents), postings, scales, vocabulary))

    def hit(self, term: str) -> Hit:
        if term not in self._hits:
            self._hits[term] = self._look_up(term)
        return self._hits[term]

    def _look_up(self, term: str) -> Hit:
        amounts: dict[int, float] = defaultdict(float)
        for field in self._postings:
            for document, amount in self._amounts(field, term):
                amounts[document] += amount
        # A passing mention in a body makes a term a little less rare; one in a description, fully.
        spread = sum(min(amount * 2, 1.0) ** BODY_SPREAD for amount in amounts.values())
        strength = {document: _saturate(amount) for document, amount in amounts.items()}
        rarity = self._rarity(spread)
        for relative, likeness in self._relatives(term):
            related: dict[int, float] = defaultdict(float)
            for field in self._postings.keys() - {BODY}:
                for document, amount in self._amounts(field, relative):
                    related[document] += amount
            share = likeness * min(self._rarity(len(related)) / rarity, 1)
            for document, amount in related.items():
                strength[document] = max(strength.get(document, 0), share * _saturate(amount))
        return Hit(rarity, strength)

    def _rarity(self, spread: float) -> float:
        # As if the library had some more skills, on other subjects: three skills tell little about a word.
        size = self.size + 10
        return math.log((size + 1) / (max(spread, 1) + 0.5)) / math.log((size + 1) / 1.5)

    def _amounts(self, field: str, term: str) -> Iterator[tuple[int, float]]:
        scales = self._scales[field][is_unspaced(term)]
        for posting in memoryview(self._postings[field].get(term, b"")).cast("I"):
            document, times = posting >> 8, posting & 255
            if field == BODY:
                yield document, min(times * scales[document], MOST_BODY)
            else:
                yield document, min(times, MOST_REPEATS) * scales[document]

    def _relatives(self, term: str) -> list[tuple[str, float]]:
        """Stems that start alike or hold this one: `debug` and `debugg`, `pilot` and `portfoliopilot`."""
        if len(term) < SHORTEST_RELATIVE or not term.isalpha():
            return []
        found, text, start = [], self._vocabulary, term[:SHORTEST_RELATIVE]
        at = text.find(start)
        while at >= 0:
            end = text.index("\n", at)
            other = text[text.rindex("\n", 0, at) + 1 : end]
            shared = len(term) if term in other else len(commonprefix([term, other]))  # noqa: RUF071
            if other != term and shared >= max(min(len(term), len(other)) - 1, SHORTEST_RELATIVE):
                found.append((other, RELATIVE * shared / max(len(term), len(other))))
            at = text.find(start, end)
        return found

    def places(self, term: str, document: int) -> tuple[str, list[str]]:
        """The term, or else its nearest relative, that a document has, and the fields that have it."""
        for found in (term, *(other for other, _ in sorted(self._relatives(term), key=lambda r: -r[1]))):
            if fields := [field for field in self._postings if document in dict(self._amounts(field, found))]:
                return found, fields
        return term, []


def _saturate(amount: float) -> float:
    return amount * (SATURATION + 1) / (amount + SATURATION)


def _invert(column: Sequence[Counts]) -> dict[str, bytes]:
    postings: dict[str, list[int]] = defaultdict(list)
    for number, counts in enumerate(column):
        document = number << 8
        for term, times in counts.items():
            postings[term].append(document | (times if times < 255 else 255))
    return {term: array("I", found).tobytes() for term, found in postings.items()}


def _scales(field: str, column: Sequence[Counts]) -> tuple[list[float], list[float]]:
    """Each script has its own lengths, so that translating a field does not weaken the original."""
    unspaced = [
        0 if "".join(counts).isascii() else sum(n for term, n in counts.items() if is_unspaced(term))
        for counts in column
    ]
    spaced = [sum(counts.values()) - length for counts, length in zip(column, unspaced, strict=True)]

    def scale(lengths: list[int]) -> list[float]:
        usual = sum(lengths) / max(sum(map(bool, lengths)), 1) or 1
        return [WEIGHTS[field] / (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / usual) for length in lengths]

    return scale(spaced), scale(unspaced)
