"""Places a small directed graph in layers. The same graph always gets the same places.

Coordinates are `across` a layer and `along` the flow, so that one layout serves every direction.
"""

from __future__ import annotations

from collections.abc import Sequence
from graphlib import TopologicalSorter
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

Point = tuple[float, float]  # across, along
Size = Point

_GAP, _GROUP_GAP, _STEP, _SWEEPS = 22, 52, 24, 8


class Placed(NamedTuple):
    centres: list[Point]  # of each node
    routes: list[list[Point]]  # for each edge, the points between its ends; the middle one has its label


def place(sizes: Sequence[Size], groups: Sequence[str], edges: Sequence[tuple[int, int, Size]]) -> Placed:
    """`edges` have two different nodes and the size of a label."""
    turned = _closing_cycles(len(sizes), edges)
    forward = [(b, a) if (a, b) in turned else (a, b) for a, b, _ in edges]
    ranks = _ranks(len(sizes), forward)
    # An edge is a chain of points, one in each layer that it crosses, so it gets room like a node.
    boxes, belongs, chains = list(sizes), list(groups), []
    for (start, end), (_, _, label) in zip(forward, edges, strict=True):
        between = range(ranks[start] + 1, ranks[end])
        chains.append([start, *range(len(boxes), len(boxes) + len(between)), end])
        boxes += [label if n == len(between) // 2 else (0, 0) for n in range(len(between))]
        belongs += [groups[start] if groups[start] == groups[end] else ""] * len(between)
        ranks += between
    layers: list[list[int]] = [[] for _ in range(max(ranks, default=0) + 1)]
    for item, rank in enumerate(ranks):
        layers[rank].append(item)
    across = _spread(layers, chains, boxes, belongs)
    along, depth = [], 0.0
    for layer in layers:
        thickness = max((boxes[item][1] for item in layer), default=0)
        along.append(depth + thickness / 2)
        depth += thickness + _STEP
    points = [(across[item], along[rank]) for item, rank in enumerate(ranks)]
    routes = [
        [points[item] for item in chain[1:-1]][:: -1 if edge[:2] in turned else 1]
        for chain, edge in zip(chains, edges, strict=True)
    ]
    return Placed(points[: len(sizes)], routes)


def _closing_cycles(nodes: int, edges: Sequence[tuple[int, int, Size]]) -> set[tuple[int, int]]:
    """The edges that lead back, in a walk that follows the order in which the author wrote them."""
    after: list[list[int]] = [[] for _ in range(nodes)]
    for start, end, _ in edges:
        after[start].append(end)
    turned, seen = set(), set()
    for root in range(nodes):
        path = {} if root in seen else {root: iter(after[root])}
        while path:
            seen.add(node := next(reversed(path)))
            if (following := next(path[node], None)) is None:
                path.popitem()
            elif following in path:
                turned.add((node, following))
            elif following not in seen:
                path[following] = iter(after[following])
    return turned


def _ranks(nodes: int, forward: list[tuple[int, int]]) -> list[int]:
    """Even numbers, which leaves a layer for labels between any two nodes."""
    before: dict[int, list[int]] = {node: [] for node in range(nodes)}
    for start, end in forward:
        before[end].append(start)
    ranks = [0] * nodes
    for node in TopologicalSorter(before).static_order():
        ranks[node] = max((ranks[earlier] + 2 for earlier in before[node]), default=0)
    latest: dict[int, int] = {}  # a node that nothing leads to goes just before its first use
    for start, end in forward:
        if not before[start]:
            latest[start] = min(latest.get(start, ranks[end]), ranks[end] - 2)
    return [latest.get(node, rank) for node, rank in enumerate(ranks)]


def _spread(
    layers: list[list[int]], chains: list[list[int]], boxes: list[Size], groups: list[str]
) -> list[float]:
    """Pull each item towards its neighbours, down the layers and up again, without overlaps."""
    above: list[list[int]] = [[] for _ in boxes]
    below: list[list[int]] = [[] for _ in boxes]
    for upper, lower in (pair for chain in chains for pair in pairwise(chain)):
        above[lower].append(upper)
        below[upper].append(lower)
    both = [up + down for up, down in zip(above, below, strict=True)]
    across = [0.0] * len(boxes)
    for sweep in range(_SWEEPS + 1):
        near = both if sweep == _SWEEPS else below if sweep % 2 else above
        for layer in layers[:: -1 if sweep % 2 else 1]:
            wanted = {i: fmean(across[n] for n in near[i]) if near[i] else across[i] for i in layer}
            members: dict[str, list[float]] = {}
            for item in layer:
                members.setdefault(groups[item], []).append(wanted[item])
            middle = {group: fmean(places) for group, places in members.items() if group}
            layer.sort(
                key=lambda i: (round(middle.get(groups[i], wanted[i]), 3), groups[i], round(wanted[i], 3))
            )
            _pack(layer, wanted, boxes, groups, across)
    return across


def _pack(
    layer: list[int], wanted: dict[int, float], boxes: list[Size], groups: list[str], across: list[float]
) -> None:
    """The places nearest to those wanted that keep the order: items that would overlap move as one."""
    offsets = [0.0]
    for left, right in pairwise(layer):
        gap = _GAP if groups[left] == groups[right] else _GROUP_GAP
        offsets.append(offsets[-1] + (boxes[left][0] + boxes[right][0]) / 2 + gap)
    runs: list[tuple[float, int]] = []  # where a run starts, and how many items it has
    for item, offset in zip(layer, offsets, strict=False):
        start, size = wanted[item] - offset, 1
        while runs and runs[-1][0] > start:
            earlier, more = runs.pop()
            start, size = (start * size + earlier * more) / (size + more), size + more
        runs.append((start, size))
    starts = (start for start, size in runs for _ in range(size))
    for item, start, offset in zip(layer, starts, offsets, strict=False):
        across[item] = start + offset
