"""An inverted index over documents with fields, scored by BM25F. It is plain data, so it can be cached."""

import math
from array import array
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from skillc.explore.routing.stuffing import body_variety
from skillc.explore.routing.synonyms import synonyms
from skillc.explore.routing.tokens import is_unspaced, phrases, terms

BODY = "body"

# What one occurrence is worth, in a field of the library's usual length.
WEIGHTS = {"name": 2.5, "description": 1.0, "triggers": 1.0, "contract": 0.6, "category": 0.3, BODY: 0.2}
SATURATION = 1.2  # BM25's k1
LENGTH_EFFECT = 0.75  # BM25's b
RARITY_EFFECT = 0.75  # below 1, since the rarest word of a request is often an incidental one
MOST_REPEATS = 3  # outside the body, further repeats of a term only make a field longer
MOST_BODY = 1.0  # a body can say no more about a term than a description that mentions it once
WHOLE_MENTION = 0.5  # a passing mention in a body makes a term a little less rare; this much, fully
UNSEEN = 10  # as if the library had this many more skills, on other subjects: three tell little about a word
SHORTEST_RELATIVE = 4
RELATIVE = 0.8
SYNONYM = 0.6

Counts = Mapping[str, int]
Size = tuple[int, int, float]  # of a field: its spaced terms, its unspaced ones, and what one is worth


class Hit(NamedTuple):
    """How well each document matches one term."""

    rarity: float  # from near 0, in every document, to 1, in one or none
    strength: dict[int, float]  # by document; about 1 for one mention in a description
    stated: frozenset[int]  # the documents with this very term outside their body
    through: dict[int, str]  # for those that match best by a related term, that term


def counted(texts: Iterable[str]) -> Counts:
    """The terms and phrases of a field. No phrase spans two texts."""
    found = [term for some in map(terms, texts) for term in some + phrases(some)]
    return Counter(found) if found else {}


class Index:
    def __init__(self, data: tuple[Any, ...]) -> None:
        self.data = data
        self.size: int = data[0]
        self._postings: dict[str, dict[str, bytes]] = data[1]  # field, term, then document << 8 | count
        self.scales: dict[str, tuple[list[float], list[float]]] = data[2]  # field, script, then document
        self._stems: str = data[3]  # those outside bodies, one a line
        self.vocabulary: int = data[4]  # how many terms it knows
        self._sizes: dict[str, list[Size]] = data[5]  # field, then document
        self._hits: dict[str, Hit] = {}

    @classmethod
    def of(cls, documents: Sequence[Mapping[str, Counts]]) -> Index:
        columns = {field: [document.get(field, {}) for document in documents] for field in WEIGHTS}
        sizes = {field: [_size(field, counts) for counts in column] for field, column in columns.items()}
        return cls._of(len(documents), {field: _invert(column) for field, column in columns.items()}, sizes)

    def updated(self, changes: Mapping[int, tuple[Mapping[str, Counts], Mapping[str, Counts]]]) -> Index:
        """What `of` would give. `changes` has some documents as they were, and as they are now."""
        postings = {field: dict(self._postings.get(field, {})) for field in WEIGHTS}
        sizes = {field: list(some) for field, some in self._sizes.items()}
        for number, versions in changes.items():
            for field, terms_of_field in postings.items():
                old, new = (version.get(field, {}) for version in versions)
                sizes[field][number] = _size(field, new)
                for term in {term for term, _ in old.items() ^ new.items()}:
                    found = array("I", terms_of_field.pop(term, b""))
                    start, end = (bisect_left(found, n << 8) for n in (number, number + 1))
                    found[start:end] = array("I", [number << 8 | min(new[term], 255)] if term in new else [])
                    if found:
                        terms_of_field[term] = found.tobytes()
        return self._of(self.size, postings, sizes)

    @classmethod
    def _of(cls, size: int, postings: dict[str, dict[str, bytes]], sizes: dict[str, list[Size]]) -> Index:
        postings = {field: found for field, found in postings.items() if found}
        stated = {term for field in postings if field != BODY for term in postings[field] if " " not in term}
        stems = sorted(term for term in stated if term.isalpha() and not is_unspaced(term))
        vocabulary = len(stated.union(postings.get(BODY, ())))
        scales = {field: _scales(sizes[field]) for field in postings}
        return cls((size, postings, scales, "\n".join(["", *stems, ""]), vocabulary, sizes))

    def hit(self, term: str) -> Hit:
        if term not in self._hits:
            self._hits[term] = self._look_up(term)
        return self._hits[term]

    @property
    def stems(self) -> list[str]:
        """Those that a term can be related to."""
        return self._stems.split()

    def postings(self) -> Iterator[tuple[str, str, list[int]]]:
        """Each field and term, with `document << 8 | count` for the documents that have it there."""
        for field, found in self._postings.items():
            for term, packed in found.items():
                yield field, term, memoryview(packed).cast("I").tolist()

    def fields(self, term: str, document: int) -> list[str]:
        """Where a document has a term."""
        found = []
        for field in self._postings:
            postings = self._postings_of(field, term)
            if bisect_left(postings, document << 8) < bisect_left(postings, (document + 1) << 8):
                found.append(field)
        return found

    def _look_up(self, term: str) -> Hit:
        amounts = self._stated_amounts(term)
        stated = frozenset(amounts)
        if BODY in self._postings:
            scales = self.scales[BODY][is_unspaced(term)]
            for posting in self._postings_of(BODY, term):
                amounts[posting >> 8] += min((posting & 255) * scales[posting >> 8], MOST_BODY)
        rarity = self._rarity(sum(min(amount / WHOLE_MENTION, 1.0) for amount in amounts.values()))
        strength, through = {document: _saturate(amount) for document, amount in amounts.items()}, {}
        for relative, likeness in self._relatives(term):
            related = self._stated_amounts(relative)
            share = likeness * min(self._rarity(len(related)) / rarity, 1)
            for document, amount in related.items():
                if (found := share * _saturate(amount)) > strength.get(document, 0):
                    strength[document], through[document] = found, relative
        return Hit(rarity, strength, stated, through)

    def _rarity(self, spread: float) -> float:
        size = self.size + UNSEEN
        return math.pow(math.log((size + 1) / (max(spread, 1) + 0.5), (size + 1) / 1.5), RARITY_EFFECT)

    def _postings_of(self, field: str, term: str) -> Sequence[int]:
        return memoryview(self._postings[field].get(term, b"")).cast("I")

    def _stated_amounts(self, term: str) -> dict[int, float]:
        amounts: dict[int, float] = defaultdict(float)
        for field, postings in self._postings.items():
            if field != BODY and term in postings:
                scales = self.scales[field][is_unspaced(term)]
                for posting in self._postings_of(field, term):
                    amounts[posting >> 8] += min(posting & 255, MOST_REPEATS) * scales[posting >> 8]
        return amounts

    def _relatives(self, term: str) -> list[tuple[str, float]]:
        """Synonyms, and stems that start alike or hold this one, as `debugg` and `autodebug` do `debug`."""
        found = [(other, SYNONYM) for other in synonyms(term)]
        if len(term) < SHORTEST_RELATIVE or not term.isalpha():
            return found
        text, start = self._stems, term[:SHORTEST_RELATIVE]
        at = text.find(start)
        while at >= 0:
            end = text.index("\n", at)
            other = text[text.rindex("\n", 0, at) + 1 : end]
            shared = len(term) if term in other else _shared_start(term, other)
            if other != term and shared >= max(min(len(term), len(other)) - 1, SHORTEST_RELATIVE):
                found.append((other, RELATIVE * shared / max(len(term), len(other))))
            at = text.find(start, end)
        return found


def _shared_start(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((number for number, (a, b) in pairs if a != b), min(len(one), len(other)))


def _saturate(amount: float) -> float:
    return amount * (SATURATION + 1) / (amount + SATURATION)


def _invert(column: Sequence[Counts]) -> dict[str, bytes]:
    postings: dict[str, array[int]] = defaultdict(partial(array, "I"))
    for number, counts in enumerate(column):
        document = number << 8
        for term, times in counts.items():
            postings[term].append(document | (times if times < 255 else 255))
    return {term: found.tobytes() for term, found in postings.items()}


def _size(field: str, counts: Counts) -> Size:
    unspaced = 0 if "".join(counts).isascii() else sum(n for term, n in counts.items() if is_unspaced(term))
    return (
        sum(counts.values()) - unspaced,
        unspaced,
        WEIGHTS[field] * (body_variety(counts) if field == BODY else 1),
    )


def _scales(sizes: list[Size]) -> tuple[list[float], list[float]]:
    """Each script has its own lengths, so that translating a field does not weaken the original."""
    spaced, unspaced, worths = zip(*sizes, strict=True)

    def scale(lengths: Sequence[int]) -> list[float]:
        # The median, so that one bloated field cannot make itself the measure.
        present = sorted(filter(None, lengths)) or [1]
        usual = present[(len(present) - 1) // 2]
        return [
            worth / (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / usual)
            for worth, length in zip(worths, lengths, strict=True)
        ]

    return scale(spaced), scale(unspaced)
