"""The router as JSON, for a browser. Every weight, word list and pattern goes along, so each lives once."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from skillc.base import words
from skillc.explore.routing import index, negation, query, ranker, router, tokens
from skillc.explore.routing.synonyms import synonym_table
from skillc.explore.routing.words import STOP_WORDS, UNSPACED_STOPS

Postings = dict[str, dict[str, list[int]]]  # term, field, then document << 8 | count

_LETTER = r"\p{L}\p{N}"
_IN_WORD = rf"[{_LETTER}_]"
_BOUNDARY = rf"(?:(?<={_IN_WORD})(?!{_IN_WORD})|(?<!{_IN_WORD})(?={_IN_WORD}))"


def language() -> dict[str, Any]:
    """How a request is read and scored, whatever the library."""
    numbers = {
        name: value
        for module in (tokens, query, index, ranker, router)
        for name, value in vars(module).items()
        if name.isupper() and isinstance(value, int | float) and not isinstance(value, bool)
    }
    patterns = {
        "word": words.WORD,
        "unspaced": f"[{words.UNSPACED}]",
        "unspacedStop": UNSPACED_STOPS,
        "refusal": negation.REFUSAL,
        "refusalEnd": negation.REFUSAL_END,
        "trailingRefusal": negation.TRAILING_REFUSAL,
        "unwanted": negation.UNWANTED,
        "name": query.NAME,
        "use": query.USE,
        "beforeName": query.BEFORE_NAME,
    }
    return {
        "numbers": {name.lstrip("_"): value for name, value in numbers.items()},
        "patterns": {name: _for_javascript(pattern) for name, pattern in patterns.items()},
        "stopWords": sorted(STOP_WORDS),
        "weakTerms": sorted(tokens.weak_terms()),
        "generalTerms": sorted(tokens.general_terms()),
        "synonyms": synonym_table(),
    }


def exported(
    source: ranker.Ranker, shown: Collection[str], withheld: Mapping[str, set[str]]
) -> tuple[dict[str, Any], Postings]:
    """What every search needs, and the postings, of which a search needs few.

    Nothing is told of a document that is not `shown`, nor of the terms that are `withheld` from one.
    """
    hidden = {number for number, name in enumerate(source.names) if name not in shown}
    secrets = {source.numbers[name]: terms for name, terms in withheld.items() if name in source.numbers}
    every_secret = set[str]().union(*secrets.values())

    def is_public(term: str, document: int) -> bool:
        return document not in hidden and secrets.get(document, set()).isdisjoint(term.split(" "))

    postings: Postings = defaultdict(dict)
    for field, term, found in source.index.postings():
        if hidden or not every_secret.isdisjoint(term.split(" ")):
            found = [posting for posting in found if is_public(term, posting >> 8)]
        if found:
            postings[term][field] = found

    def document(number: int, name: str) -> dict[str, Any]:
        exclusions = [
            {term: weight for term, weight in query.weighted(text).items() if is_public(term, number)}
            for text in source.exclusions[number]
        ]
        return {"name": name, "stuffing": source.stuffing[number][0], "exclusions": exclusions}

    summary = {
        "documents": [None if n in hidden else document(n, name) for n, name in enumerate(source.names)],
        "scales": {
            field: [[round(scale, 6) for scale in script] for script in scripts]
            for field, scripts in source.index.scales.items()
        },
        "stems": [stem for stem in source.index.stems if postings.get(stem, {}).keys() - {index.BODY}],
        "vocabulary": source.index.vocabulary,
    }
    return summary, postings


def _for_javascript(pattern: str) -> str:
    """There, `\\w` and `\\b` know only ASCII, and a needless backslash is an error."""

    def escape(found: re.Match[str], meanings: dict[str, str]) -> str:
        is_needed = found[1].isalnum() or found[1] in r"^$\.*+?()[]{}|/"
        return meanings.get(found[1], found[0] if is_needed else rf"\u{{{ord(found[1]):x}}}")

    def piece(found: re.Match[str]) -> str:
        if found[0] == r"[^\W_]":
            return f"[{_LETTER}]"
        if found[1]:
            return escape(found, {"w": _IN_WORD, "b": _BOUNDARY})
        return re.sub(r"\\(.)", lambda inner: escape(inner, {"w": f"{_LETTER}_"}), found[0])

    return re.sub(r"\\(.)|\[(?:\\.|[^\]\\])+\]", piece, pattern)
