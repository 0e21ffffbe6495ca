"""Text to terms: stemmed words, and for scripts without spaces, characters and pairs of them."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain, pairwise

from Stemmer import Stemmer  # type: ignore[import-not-found]

from skillc.base.words import UNSPACED, words
from skillc.explore.routing.words import GENERAL_WORDS, STOP_WORDS, UNSPACED_STOPS, WEAK_WORDS

_LONGEST_WORD = 40
# For UTF-8 bytes. `+`, `#` and `_` stay, since they decide where a word such as `c#` ends.
_LOWER_AND_SPACED = re.sub(rb"[^a-z0-9+#_\x80-\xff]", b" ", bytes(range(256)).lower())

_stemmer = Stemmer("english", 0)


def is_unspaced(term: str) -> bool:
    return term >= "\u0e01" and _is_unspaced(term[0])


@cache
def _is_unspaced(character: str) -> bool:
    return re.match(f"([{UNSPACED}]+)", character) is not None


@cache
def terms_of(word: str) -> tuple[str, ...]:
    """What one of `words` is indexed as: nothing, its stem, or its characters and their pairs."""
    if is_unspaced(word):
        runs = re.split(UNSPACED_STOPS, word)
        return tuple(term for run in runs for term in (*run, *map("".join, pairwise(run))))
    if word in STOP_WORDS or len(word) > _LONGEST_WORD:
        return ()
    return (_stemmer.stemWord(word),)


def terms(text: str) -> list[str]:
    """The terms of a text, in order, with repeats."""
    return [term for word in words(text) for term in terms_of(word)]


def count_terms(text: str) -> dict[str, int]:
    """`Counter(terms(text))`, quicker on long text: the slow rules run once for each distinct piece."""
    pieces = text.encode(errors="replace").translate(_LOWER_AND_SPACED).split()
    return Counter(chain.from_iterable(map(_terms_in, pieces)))


@cache
def _terms_in(piece: bytes) -> Sequence[str]:
    return terms_of(piece.decode()) if piece.isalnum() else terms(piece.decode())


def phrases(found: list[str]) -> list[str]:
    """Each two neighbouring stems, joined by a space."""
    return [f"{a} {b}" for a, b in pairwise(found) if a != b and not (is_unspaced(a) or is_unspaced(b))]


@cache
def weak_terms() -> frozenset[str]:
    return frozenset(terms(WEAK_WORDS))


@cache
def general_terms() -> frozenset[str]:
    return frozenset(word if not word.isascii() else terms_of(word)[0] for word in GENERAL_WORDS.split())
