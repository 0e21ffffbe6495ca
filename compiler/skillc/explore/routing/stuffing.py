"""Tells text that describes a skill from text that only piles up words to be found by."""

import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby

from skillc.base.words import words
from skillc.explore.routing.tokens import is_unspaced, terms_of

_LEAST_VARIETY = 0.55  # distinct terms, as a share of all; real descriptions are nearly all above it
_LIST_LENGTH = 10  # words in a row, with no grammar between them
_LONGEST_KEYWORD = 6  # characters of an unspaced script; more is a clause
_LIST_COST = 0.6


def stuffing(texts: Iterable[str], body: Mapping[str, int]) -> tuple[float, str]:
    """What the worst of these texts costs its skill, as a factor of the score, and why."""
    return min((found for text in texts for found in _faults(words(text), body)), default=(1.0, ""))


def _faults(found: list[str], body: Mapping[str, int]) -> Iterator[tuple[float, str]]:
    terms = [term for word in found for term in terms_of(word)]
    distinct = set(terms)
    # A skill whose body really is about these things may list them, and repeat itself more.
    in_body = sum(term in body for term in distinct)
    backed = len(body) >= 3 * len(distinct) and 3 * in_body >= 2 * len(distinct)
    expected = min(_LEAST_VARIETY * len(terms), 5 * math.sqrt(len(terms))) * (0.75 if backed else 1)
    if len(distinct) < expected:
        repeats = len(terms) - len(distinct)
        yield (len(distinct) / expected) ** 3, f"{repeats} of {len(terms)} terms in one field are repeats"
    if not backed and len(found) >= _LIST_LENGTH:
        runs = (len(list(run)) for is_keyword, run in groupby(found, _is_keyword) if is_keyword)
        listed = sum(length for length in runs if length >= _LIST_LENGTH)
        if 2 * listed > len(found):
            why = f"{listed} of {len(found)} words in one field are keywords that the body hardly uses"
            yield 1 - _LIST_COST * (2 * listed / len(found) - 1), why


def _is_keyword(word: str) -> bool:
    return bool(terms_of(word)) and (len(word) <= _LONGEST_KEYWORD or not is_unspaced(word))


def body_variety(counts: Mapping[str, int]) -> float:
    """1 for prose or code; towards 0 for a few words said over and over."""
    total = sum(counts.values())
    return min(len(counts) / min(_LEAST_VARIETY * total, 3 * math.sqrt(total)), 1.0) ** 3 if total else 1.0
