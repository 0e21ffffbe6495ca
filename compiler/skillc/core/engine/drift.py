"""Describes drift for people: a short diff and the repair."""

from itertools import islice
from typing import NamedTuple

from skillc.base import limits
from skillc.base.errors import Refusal
from skillc.base.secrets import mask
from skillc.core.engine.report import CHANGED, EDITED, EXTRA, FOREIGN, MODE_CHANGED, Change
from skillc.core.trees.tree import File, Tree
from skillc.core.trees.work import WorkTree

_DIFF_LINES = 12
_COMPARED_LINES = 200  # from the first difference on; difflib is quadratic


class Drift(NamedTuple):
    path: str
    status: str
    repair: str
    diff: str


def describe(tree: Tree, change: Change, *, with_diff: bool) -> Drift:
    diff, planned, found = "", change.planned, change.found
    if planned and found and change.status == MODE_CHANGED:
        diff = f"mode {found.mode}, should be {planned.mode}"
    elif planned and found and with_diff and change.status == CHANGED:
        diff = _diff(tree, change.path, found, planned)
    diff = "\n".join(filter(None, (change.reason, diff)))
    return Drift(change.path, change.status, _repair(tree, change), diff)


def _repair(tree: Tree, change: Change) -> str:
    in_work_tree = isinstance(tree, WorkTree)
    if change.owner == FOREIGN:
        return "Another skill of this name is here. Rename yours, or move this one away."
    if change.status == EXTRA:
        return "Move it into the skill's source folder, or run `skillc build --force`, which saves a copy."
    if change.status == MODE_CHANGED and change.planned and not (in_work_tree and tree.tracks_modes):
        return f"Run `git add --chmod={'+' if change.planned.executable else '-'}x` on it."
    if change.owner == EDITED and in_work_tree:
        otherwise = "Move it away, or run `skillc build --force`, which saves a copy."
        return f"It was edited by hand. {change.fix or otherwise}"
    return (
        "Run `skillc build`, and commit the result."
        if in_work_tree
        else "Run `skillc build`, and `git add` the result. If Git ignores it, use `git add --force`."
    )


def _diff(tree: Tree, path: str, found: File, planned: File) -> str:
    if max(planned.size, found.size) > limits.MARKDOWN_BYTES:
        return "large files differ"
    if tree.encrypted([path]):
        return "filtered files differ"
    try:
        return _short_diff(tree.content(found), tree.content(planned))
    except Refusal:
        return "Git LFS files differ"


def _short_diff(found: bytes, planned: bytes) -> str:
    import difflib

    if b"\0" in found or b"\0" in planned:
        return "binary files differ"
    texts = [content.decode(errors="replace") for content in (found, planned)]
    old, new = (text.split("\n") for text in texts)
    if [line.rstrip("\r") for line in old] == [line.rstrip("\r") for line in new]:
        return "only the line ends differ"
    first = next(
        (n for n, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]),
        min(len(old), len(new)),
    )
    # The whole text is masked, since the lines that are shown may be the middle of a key.
    old, new = (mask(text).split("\n") for text in texts)
    if old == new:
        return f"@@ line {first + 1}: a secret differs"
    window = slice(max(first - 1, 0), first + _COMPARED_LINES)
    lines = islice(difflib.unified_diff(old[window], new[window], n=1, lineterm=""), 3, 3 + _DIFF_LINES)
    return "\n".join(
        [f"@@ line {first + 1} (- found, + expected)", *(line.rstrip("\r")[:160] for line in lines)]
    )
