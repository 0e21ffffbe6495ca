"""Groups weighted term vectors, deterministically and in near-linear time.

Each vector is joined to its nearest few. Groups then merge along those edges, the most tightly
joined for their size first, so that families form early and no group swallows the rest.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

Vector = dict[str, float]
Graph = list[dict[int, float]]

_NEIGHBOURS = 12
_POSTINGS = 60  # vectors looked at for one term, which bounds the work for each vector
_TERMS = 40
_PASSES = 4


def unit(vector: Vector, most: int = _TERMS) -> Vector:
    """Its heaviest terms, at length 1."""
    kept = sorted(vector.items(), key=lambda item: (-item[1], item[0]))[:most]
    length = math.sqrt(sum(weight * weight for _, weight in kept))
    return {term: weight / length for term, weight in kept if weight}


def centre(vectors: Iterable[Vector]) -> Vector:
    total: Vector = {}
    for vector in vectors:
        for term, weight in vector.items():
            total[term] = total.get(term, 0) + weight
    return unit(total, 4 * _TERMS)


def cluster(vectors: Sequence[Vector], sizes: Sequence[int], wanted: int, most: int) -> list[list[int]]:
    """About `wanted` groups of indexes, whose sizes add up to `most` or less unless one alone is larger."""
    graph = _nearest(vectors)
    groups = _merged(graph, sizes, wanted, most)
    groups = _absorbed(groups, vectors, sizes, wanted, most)
    return sorted(map(sorted, _settled(groups, graph, sizes, most)))


def _index(vectors: Sequence[Vector]) -> dict[str, list[tuple[int, float]]]:
    postings: dict[str, list[tuple[int, float]]] = {}
    for number, vector in enumerate(vectors):
        for term, weight in vector.items():
            postings.setdefault(term, []).append((number, weight))
    return {term: sorted(rows, key=lambda row: -row[1])[:_POSTINGS] for term, rows in postings.items()}


def _likeness(vector: Vector, index: dict[str, list[tuple[int, float]]]) -> dict[int, float]:
    scores: dict[int, float] = {}
    for term, weight in vector.items():
        for other, its_weight in index.get(term, ()):
            scores[other] = scores.get(other, 0) + weight * its_weight
    return scores


def _nearest(vectors: Sequence[Vector]) -> Graph:
    index, graph = _index(vectors), Graph({} for _ in vectors)
    for number, vector in enumerate(vectors):
        scores = _likeness(vector, index)
        scores.pop(number, None)
        for other in heapq.nlargest(_NEIGHBOURS, scores, key=scores.__getitem__):
            graph[number][other] = graph[other][number] = graph[number].get(other, 0) + scores[other]
    return graph


def _merged(graph: Graph, sizes: Sequence[int], wanted: int, most: int) -> list[list[int]]:
    edges = {number: dict(near) for number, near in enumerate(graph)}
    members, size = {number: [number] for number in edges}, dict(enumerate(sizes))
    heap: list[tuple[float, int, int]] = []

    def offer(one: int) -> None:
        for other, weight in edges[one].items():
            if other < one and size[one] + size[other] <= most:
                heapq.heappush(heap, (-weight / (len(members[one]) * len(members[other])), one, other))

    for number in edges:
        offer(number)
    new = len(graph)
    while heap and len(members) > wanted:
        _, one, other = heapq.heappop(heap)
        if one in members and other in members:
            members[new], size[new], edges[new] = (
                members.pop(one) + members.pop(other),
                size[one] + size[other],
                {},
            )
            for old in (one, other):
                for near in edges.pop(old):
                    if near in members:
                        edges[near][new] = edges[new][near] = edges[new].get(near, 0) + edges[near].pop(old)
            offer(new)
            new += 1
    return list(members.values())


def _absorbed(
    groups: list[list[int]], vectors: Sequence[Vector], sizes: Sequence[int], wanted: int, most: int
) -> list[list[int]]:
    """Spread the groups that are surplus or tiny over the others. What is like none is kept together."""
    groups = sorted(groups, key=lambda group: -sum(sizes[n] for n in group))
    least = sum(sizes) / wanted / 5
    kept = [group for group in groups[:wanted] if sum(sizes[n] for n in group) >= least] or groups[:1]
    index = _index([centre(vectors[n] for n in group) for group in kept])
    filled, strays = [sum(sizes[n] for n in group) for group in kept], list[list[int]]()
    for number in (number for group in groups[len(kept) :] for number in group):
        scores = _likeness(vectors[number], index)
        if roomy := [group for group in scores if filled[group] + sizes[number] <= most]:
            kept[best := max(roomy, key=scores.__getitem__)].append(number)
            filled[best] += sizes[number]
        elif strays and sum(sizes[n] for n in strays[-1]) + sizes[number] <= most:
            strays[-1].append(number)
        else:
            strays.append([number])
    return kept + strays


def _settled(groups: list[list[int]], graph: Graph, sizes: Sequence[int], most: int) -> list[list[int]]:
    """A merge is never undone, so let each member move to where more of its neighbours are."""
    home = {number: place for place, group in enumerate(groups) for number in group}
    filled = [sum(sizes[n] for n in group) for group in groups]
    least = sum(sizes) / len(groups) / 2
    for number in [*range(len(graph))] * _PASSES:
        pull = defaultdict[int, float](float)
        for other, weight in graph[number].items():
            pull[home[other]] += weight
        was, size = home[number], sizes[number]
        options = [was, *(place for place in pull if filled[place] + size <= most)]
        if filled[was] - size >= least:
            filled[was] -= size
            home[number] = max(options, key=lambda place: pull[place] / math.sqrt(filled[place] + size))
            filled[home[number]] += size
    settled: dict[int, list[int]] = {}
    for number, place in home.items():
        settled.setdefault(place, []).append(number)
    return list(settled.values())
