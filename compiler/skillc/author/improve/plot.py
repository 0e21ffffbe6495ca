"""Draws the selection score of each round, as SVG."""

from collections.abc import Sequence
from html import escape

from skillc.author.improve.scores import Score
from skillc.base.text import for_terminal
from skillc.core.source.model import Record

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 640, 320, 60, 600, 64, 250
_KEPT, _REJECTED, _GRID = "#1a7f37", "#b42318", "#d0d7de"


def plot(title: str, start: Score, rounds: Sequence[Record]) -> str:
    """The line is the best so far. An edit that was rejected before it was run is a cross below the axis."""

    def x_of(number: int) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * number / max(len(rounds), 1), 1)

    def y_of(passed: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * passed / start.cases, 1)

    marks = [_text(_WIDTH / 2, 22, f"{title}, selection cases that pass")]
    marks.append(_text(_WIDTH / 2, 42, "● kept    ○ rejected    ✕ rejected before it was run"))
    for passed in sorted({0, start.cases // 2, start.cases}):
        marks.append(f'<path d="M{_LEFT} {y_of(passed)}H{_RIGHT}" stroke="{_GRID}"/>')
        marks.append(_text(_LEFT - 30, y_of(passed) + 4, f"{passed}/{start.cases}"))
    line = f"M{_LEFT} {y_of(start.passed)}"
    first = {"round": 0, "status": "accepted", "passed": start.passed, "reasons": []}
    for one in (first, *rounds):
        x, kept = x_of(one["round"]), one["status"] == "accepted"
        line += f"H{x}V{y_of(one['passed'])}" if kept else f"H{x}"
        if one["passed"] is None:
            mark = _text(x, _BOTTOM + 20, "✕", _REJECTED)
        else:
            paint = f'fill="{_KEPT}"' if kept else f'fill="white" stroke="{_REJECTED}" stroke-width="2"'
            mark = f'<circle cx="{x}" cy="{y_of(one["passed"])}" r="5" {paint}/>'
        reasons = escape(for_terminal("; ".join(one["reasons"]) or "kept"))
        marks += [
            f"<g><title>{reasons}</title>{mark}</g>",
            _text(x, _BOTTOM + 40, str(one["round"] or "start")),
        ]
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" '
            'font-family="sans-serif" font-size="13" text-anchor="middle">',
            '<rect width="100%" height="100%" fill="white"/>',
            f'<path d="{line}" fill="none" stroke="{_KEPT}" stroke-width="2"/>',
            *marks,
            _text(_WIDTH / 2, _HEIGHT - 10, "round"),
            "</svg>\n",
        ]
    )


def _text(x: float, y: float, text: str, colour: str = "black") -> str:
    return f'<text x="{x}" y="{y}" fill="{colour}">{escape(text)}</text>'
