"""Draws a flowchart as SVG, with no script and no font or style from elsewhere."""

from __future__ import annotations

import textwrap
import unicodedata
from html import escape
from itertools import pairwise
from typing import NamedTuple

from skillc.formats.flowchart import Edge, Flowchart
from skillc.site.layers import Point, place

_LETTER, _LINE, _WRAP, _MARGIN, _LOOP = 7.3, 17, 26, 14, 30
# How much larger than its text each shape is: times its width and height, then plus.
_ROOM = {
    "diamond": (1.45, 1.9, 22, 22),
    "hexagon": (1, 1, 52, 22),
    "slanted": (1, 1, 48, 22),
    "cylinder": (1, 1, 30, 38),
}
_ARROW = (
    '<defs><marker id="arrow" viewBox="0 0 10 10" refX="9" refY="5" markerWidth="9" markerHeight="9" '
    'markerUnits="userSpaceOnUse" orient="auto-start-reverse"><path d="M0 1L9 5L0 9z"/></marker></defs>'
)


class Box(NamedTuple):
    x: float  # of its centre
    y: float
    width: float
    height: float


def draw(chart: Flowchart) -> str:
    nodes = {node.id: node for node in chart.nodes}
    numbers = {name: number for number, name in enumerate(nodes)}
    members = {
        group: [n for n, node in enumerate(chart.nodes) if node.group == group] for group in chart.groups
    }
    sideways, backwards = chart.direction in ("LR", "RL"), chart.direction in ("RL", "BT")

    def turned(pair: Point) -> Point:
        return (pair[1], pair[0]) if sideways else pair

    def on_page(point: Point) -> Point:
        return turned((point[0], -point[1] if backwards else point[1]))

    def end(name: str, which: int) -> int | None:
        """An edge leaves a group at its last node, and enters at its first."""
        return members[name][which] if members.get(name) else numbers.get(name)

    ends = [(edge, end(edge.source, -1), end(edge.target, 0)) for edge in chart.edges]
    links = [(edge, a, b) for edge, a, b in ends if a is not None and b is not None and a != b]
    sizes = [_size(node.label, node.shape) for node in chart.nodes]
    placed = place(
        [turned(size) for size in sizes],
        [node.group for node in chart.nodes],
        [(a, b, turned(_label_size(edge.label))) for edge, a, b in links],
    )
    boxes = [Box(*on_page(centre), *size) for centre, size in zip(placed.centres, sizes, strict=True)]
    frames = {
        group: _around([boxes[n] for n in inside], 12, 18) for group, inside in members.items() if inside
    }
    parts = [_frame(box, chart.groups[group]) for group, box in frames.items()]
    extent, labels = [*boxes, *frames.values()], []
    for (edge, a, b), route in zip(links, placed.routes, strict=True):
        points = [on_page(point) for point in route]
        start, finish = frames.get(edge.source, boxes[a]), frames.get(edge.target, boxes[b])
        through = [_border(start, points[0], sideways), *points, _border(finish, points[-1], sideways)]
        parts.append(_line(edge, _curve(through, sideways)))
        labels.append((edge.label, Box(*points[len(points) // 2], *_label_size(edge.label))))
        extent += [Box(*point, 0, 0) for point in points]
    for edge, box in ((edge, boxes[a]) for edge, a, b in ends if a is not None and a == b):
        x, y = box.x + box.width / 2, box.y
        parts.append(_line(edge, f"M{x:.1f} {y - 6:.1f}c{_LOOP} -18 {_LOOP} 30 0 12"))
        width, height = _label_size(edge.label)
        labels.append((edge.label, Box(x + _LOOP - 4 + width / 2, y, width, height)))
    parts += [
        _node(node.shape, box) + _text(node.label, box) for node, box in zip(chart.nodes, boxes, strict=True)
    ]
    parts += [_rectangle(box, 4, "label") + _text(label, box, "small") for label, box in labels if label]
    whole = _around([*extent, *(box for _, box in labels)] or [Box(0, 0, 0, 0)], _MARGIN, 0)
    x, y, width, height = whole.x - whole.width / 2, whole.y - whole.height / 2, whole.width, whole.height
    steps = "; ".join(f"{_name(chart, e.source)} to {_name(chart, e.target)}" for e in chart.edges[:40])
    return (
        f'<svg role="img" aria-label="Flowchart: {escape(steps)}" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="{x:.0f} {y:.0f} {width:.0f} {height:.0f}">{_ARROW}{"".join(parts)}</svg>'
    )


def _name(chart: Flowchart, its_id: str) -> str:
    return next((node.label for node in chart.nodes if node.id == its_id), its_id)


def _lines(label: str) -> list[str]:
    width = _WRAP if label.isascii() or " " in label else _WRAP // 2
    return [line for part in label.split("\n") for line in textwrap.wrap(part, width)]


def _measure(label: str) -> Point:
    lines = _lines(label)
    letters = (
        sum(1.8 if unicodedata.east_asian_width(c) in "WF" else 1.2 if c.isupper() else 1 for c in line)
        for line in lines
    )
    return max(letters, default=0) * _LETTER, len(lines) * _LINE


def _size(label: str, shape: str) -> Point:
    (width, height), (wider, taller, more_width, more_height) = (
        _measure(label),
        _ROOM.get(shape, (1, 1, 30, 22)),
    )
    size = width * wider + more_width, height * taller + more_height
    return (max(size), max(size)) if shape == "circle" else size


def _label_size(label: str) -> Point:
    width, height = _measure(label)
    return (width + 8, height + 2) if label else (0, 0)


def _around(boxes: list[Box], margin: float, title: float) -> Box:
    left, right = (
        min(b.x - b.width / 2 for b in boxes) - margin,
        max(b.x + b.width / 2 for b in boxes) + margin,
    )
    top, bottom = (
        min(b.y - b.height / 2 for b in boxes) - margin - title,
        max(b.y + b.height / 2 for b in boxes) + margin,
    )
    return Box((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)


def _border(box: Box, towards: Point, sideways: bool) -> Point:
    """Where an edge meets a box: on the side that faces it, a little off centre so that two do not merge."""
    dx, dy = towards[0] - box.x, towards[1] - box.y
    if sideways:
        return box.x + box.width / 2 * (1 if dx > 0 else -1), box.y + max(-5, min(5, dy / 4))
    return box.x + max(-9, min(9, dx / 4)), box.y + box.height / 2 * (1 if dy > 0 else -1)


def _curve(points: list[Point], sideways: bool) -> str:
    if len(points) == 3:  # a short edge is one bend, unless its label had to move aside
        middle = [(a + b) / 2 for a, b in zip(points[0], points[2], strict=True)]
        points = points[::2] if abs(middle[sideways] - points[1][sideways]) < 14 else points
    path = f"M{points[0][0]:.1f} {points[0][1]:.1f}"
    for (x0, y0), (x1, y1) in pairwise(points):
        x, y = (x0 + x1) / 2, (y0 + y1) / 2
        path += "C" + " ".join(
            f"{n:.1f}" for n in (*((x, y0, x, y1) if sideways else (x0, y, x1, y)), x1, y1)
        )
    return path


def _line(edge: Edge, path: str) -> str:
    heads = ' marker-end="url(#arrow)"' * (edge.arrows > 0) + ' marker-start="url(#arrow)"' * (
        edge.arrows > 1
    )
    return f'<path class="edge {edge.line}" d="{path}"{heads}/>'


def _rectangle(box: Box, radius: float, kind: str) -> str:
    return (
        f'<rect class="{kind}" x="{box.x - box.width / 2:.1f}" y="{box.y - box.height / 2:.1f}" '
        f'width="{box.width:.1f}" height="{box.height:.1f}" rx="{radius:.1f}"/>'
    )


def _frame(box: Box, title: str) -> str:
    x, y = box.x - box.width / 2 + 8, box.y - box.height / 2 + 16
    return (
        _rectangle(box, 10, "group") + f'<text class="title" x="{x:.1f}" y="{y:.1f}">{escape(title)}</text>'
    )


def _node(shape: str, box: Box) -> str:
    w, h = box.width / 2, box.height / 2
    corners = {
        "diamond": [(0, -h), (w, 0), (0, h), (-w, 0)],
        "hexagon": [(14 - w, -h), (w - 14, -h), (w, 0), (w - 14, h), (14 - w, h), (-w, 0)],
        "slanted": [(14 - w, -h), (w, -h), (w - 14, h), (-w, h)],
        "flag": [(-w, -h), (w, -h), (w, h), (-w, h), (10 - w, 0)],
    }.get(shape)
    if corners:
        points = " ".join(f"{box.x + x:.1f},{box.y + y:.1f}" for x, y in corners)
        return f'<polygon class="node {shape}" points="{points}"/>'
    left, top = f"{box.x - w:.1f}", box.y - h
    if shape == "cylinder":
        arc = f"a{w:.1f} 7 0 0"
        rim = f"{arc} 0 {2 * w:.1f} 0"
        body = f"M{left} {top + 7:.1f}v{2 * h - 14:.1f}{rim}v{14 - 2 * h:.1f}{arc} 0 {-2 * w:.1f} 0{rim}"
        return f'<path class="node" d="{body}"/>'
    outline = _rectangle(box, {"stadium": h, "circle": h, "round": 12}.get(shape, 5), f"node {shape}")
    bars = f'<path class="node" d="M{left} {top:.1f}m7 0v{2 * h:.1f}m{2 * w - 14:.1f} 0v{-2 * h:.1f}"/>'
    return outline + bars * (shape == "subroutine")


def _text(label: str, box: Box, kind: str = "") -> str:
    lines = _lines(label)
    top = box.y - (len(lines) - 1) * _LINE / 2 + 4.5
    return "".join(
        f'<text class="{kind}" x="{box.x:.1f}" y="{top + n * _LINE:.1f}">{escape(line)}</text>'
        for n, line in enumerate(lines)
    )
