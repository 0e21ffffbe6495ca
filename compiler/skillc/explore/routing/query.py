"""A request as weighted terms."""

import re
from typing import NamedTuple

from skillc.base.words import words
from skillc.explore.routing.negation import split_request
from skillc.explore.routing.tokens import general_terms, is_unspaced, phrases, terms, terms_of, weak_terms

LONGEST_REQUEST = 100_000  # characters

# Beside 1 for an ordinary word. A Chinese word is mostly two characters and their pair.
WEAK = 0.3
PHRASE = 0.3
CHARACTER = 0.3
PAIR = 0.6

NAME = r"[a-z0-9]+(?:-[a-z0-9]+)*"
USE = r"(?:\b(?:use|using|invoke|invoking|run|running|call|load|trigger)\b|使用|调用|用)"
BEFORE_NAME = r" *(?:the )?[$/`\"']?"


class Query(NamedTuple):
    wanted: str  # the request without its refused clauses
    weights: dict[str, float]  # each term once, however often it is repeated
    refusals: list[str]
    refused: dict[str, float]  # the terms that only refused clauses have
    named: set[str]  # the names that it could be calling a skill by
    ruled_out: set[str]  # those that it could be refusing one by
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


def is_telling(term: str) -> bool:
    """Whether a term says what a request is about."""
    return " " in term or (weight(term) >= PAIR and term not in general_terms())


def weighted(text: str) -> dict[str, float]:
    found = terms(text)
    return {term: weight(term) for term in found + phrases(found)}


def parse(request: str) -> Query:
    wanted, refusals = split_request(request)
    weights = weighted(wanted)
    refused = {term: weight(term) for clause in refusals for term in terms(clause) if term not in weights}
    ruled_out = {name for clause in refusals for name in _hyphenated(clause) | _opening_names(clause)}
    spelling = {term: word for word in words(request) if not is_unspaced(word) for term in terms_of(word)}
    return Query(wanted, weights, refusals, refused, _called(wanted), ruled_out, spelling)


def _called(text: str) -> set[str]:
    """A skill is called by "use pdf-forms" or "$pdf", but not by "after pdf-forms failed" or "run tests"."""
    sigils = re.findall(rf"(?:^\s*/|(?<!\S)\$)({NAME})(?![/\w])", text)
    used = re.findall(rf"(?:^|{USE}){BEFORE_NAME}({NAME})( skill\b)?", text)
    return {*sigils, *(name for name, ending in used if "-" in name or ending)}


def _hyphenated(text: str) -> set[str]:
    return {name for name in re.findall(NAME, text) if "-" in name}


def _opening_names(clause: str) -> set[str]:
    """The names that "use the release readiness skill" could mean: release, release-readiness and so on."""
    opening = re.match(rf"(?:to )?{USE}?{BEFORE_NAME}([a-z0-9 -]*)", clause)
    parts = opening[1].split()[:6] if opening else []
    return {"-".join(parts[:length]) for length in range(1, len(parts) + 1)}
