"""A request as weighted terms."""

from __future__ import annotations

import re
from typing import NamedTuple

from skillc.routing.negation import split_request
from skillc.routing.tokens import is_unspaced, phrases, terms, terms_of, weak_terms, words

WEAK = 0.3
PHRASE = 0.4
CHARACTER = 0.3
PAIR = 0.6


class Query(NamedTuple):
    wanted: str  # the request without its refused clauses
    weights: dict[str, float]  # each term once, however often it is repeated
    refused: dict[str, float]  # terms that only refused clauses have
    refusals: list[str]
    spelling: dict[str, str]  # a term as the request has it

    def spell(self, term: str) -> str:
        return " ".join(self.spelling.get(part, part) for part in term.split(" "))


def weight(term: str) -> float:
    """What a term is worth before the library is asked how rare it is."""
    if " " in term:
        return PHRASE * min(map(weight, term.split(" ")))
    if is_unspaced(term):
        return CHARACTER if len(term) == 1 else PAIR
    return WEAK if term in weak_terms() or term.isdigit() or len(term) == 1 else 1.0


def weighted(text: str) -> dict[str, float]:
    found = terms(text)
    return {term: weight(term) for term in found + phrases(found)}


def parse(request: str) -> Query:
    wanted, refusals = split_request(request)
    weights = weighted(wanted)
    refused = {term: weight(term) for clause in refusals for term in terms(clause) if term not in weights}
    spelling = {term: word for word in words(request) if not is_unspaced(word) for term in terms_of(word)}
    return Query(wanted, weights, refused, refusals, spelling)


def names_in(text: str) -> set[str]:
    """Whatever in normalised text could be a skill's name."""
    return set(re.findall(r"[a-z0-9]+(?:-[a-z0-9]+)*", text))
