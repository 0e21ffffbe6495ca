"""Finds pairs of skills whose descriptions give a router nothing to choose by."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.parallel import in_background
from skillc.explore.routing.negation import split_description
from skillc.explore.routing.profiles import routable, triggers
from skillc.explore.routing.query import weight
from skillc.explore.routing.tokens import terms

if TYPE_CHECKING:
    from skillc.core.source.model import Library

ALIKE = 0.8  # the cosine from which two skills are a pair
_FEW = 200
_KEYS = 6  # a skill is compared with those that share one of its rarest terms
_NEIGHBOURS = 8  # and, for each of those terms, with no more than this many


class Pair(NamedTuple):
    first: str
    second: str  # sorts after `first`
    similarity: float


def start_on_pairs(library: Library) -> Callable[[], list[Pair]]:
    """What is returned waits for the pairs. They are kept until a description or trigger changes."""
    from skillc.core.trees.tree import digest_of

    texts = {
        skill.name: "\n".join([skill.description, *triggers(skill, "positive")])
        for skill in routable(library)
        if not skill.manual_only
    }
    key = ("confusable pairs", digest_of(ascii(texts).encode()))
    memo = library.tree.memo

    def rows() -> list[tuple[object, ...]]:
        return [tuple(pair) for pair in similar_pairs(texts)]

    wait = in_background(rows) if len(texts) > _FEW and memo.get(key) is None else lambda: None
    return lambda: list(
        map(Pair._make, memo.remember(key, lambda: found if (found := wait()) is not None else rows()))
    )


def similar_pairs(texts: Mapping[str, str], least: float = ALIKE) -> list[Pair]:
    """For each text, the earlier one that is most like it: so n copies make n - 1 pairs, not n²."""
    counts = {name: Counter(terms(split_description(texts[name])[0])) for name in sorted(texts)}
    found = {name: set(some) for name, some in counts.items()}
    spread = Counter(term for some in found.values() for term in some)
    squares = {term: (weight(term) * math.log(1 + (len(found) + 10) / n)) ** 2 for term, n in spread.items()}
    lengths = {name: math.sqrt(math.fsum(map(squares.__getitem__, some))) for name, some in found.items()}

    def stands_out(name: str, rival: str) -> bool:
        """pdf-to-text and word-to-text share nearly every word, and the one in the name is enough."""
        return any(counts[name][term] > counts[rival][term] for term in {*terms(name)} - {*terms(rival)})

    holders: dict[str, list[str]] = defaultdict(list)
    pairs = []
    for name, some in found.items():
        shared = sorted((spread[term], term) for term in some if spread[term] > 1)
        if math.fsum(squares[term] for _, term in shared) < (least * lengths[name]) ** 2:
            continue  # too much of it is its own for any other text to come close
        rivals = set()
        for _, term in shared[:_KEYS]:
            rivals.update(holders[term][-_NEIGHBOURS:])
            holders[term].append(name)
        likeness = {
            rival: math.fsum(map(squares.__getitem__, some & found[rival])) / (lengths[name] * lengths[rival])
            for rival in sorted(rivals)
        }
        alike = [rival for rival in likeness if likeness[rival] >= least]
        if alike := [one for one in alike if not (stands_out(name, one) and stands_out(one, name))]:
            nearest = max(alike, key=likeness.__getitem__)
            pairs.append(Pair(nearest, name, round(likeness[nearest], 3)))
    return sorted(pairs)
