"""Searches the knowledge patterns for a maintainer. The router never reads them."""

from collections.abc import Sequence

from skillc.core.source.model import Pattern
from skillc.explore.routing.model import Profile
from skillc.explore.routing.profiles import texts
from skillc.explore.routing.query import parse
from skillc.explore.routing.ranker import Ranker


def search_patterns(patterns: Sequence[Pattern], words: str) -> dict[str, float]:
    """The id of each pattern that matches, to its score, best first."""
    return Ranker.of([_profile(pattern) for pattern in patterns]).ranking(parse(words)) if patterns else {}


def _profile(pattern: Pattern) -> Profile:
    data = pattern.data
    fields = {
        "name": [pattern.id.replace("-", " ")],
        "description": texts(data["summary"]),
        "contract": texts(data["problem"], data["rootCause"], data["response"]),
        "category": texts(data.get("scope")),
    }
    return Profile(pattern.id, fields, [])
