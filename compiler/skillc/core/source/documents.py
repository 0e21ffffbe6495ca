"""Readers for Markdown sources. Each is a pure function of one file, so the tree can cache it."""

import re
from functools import partial
from typing import Any

from skillc.base.diagnostics import freeze
from skillc.base.errors import Refusal
from skillc.core.formats.frontmatter import read_frontmatter, split
from skillc.core.formats.markdown import find_links, split_destination
from skillc.core.formats.named_paths import find_paths
from skillc.core.formats.text import decode
from skillc.core.queries.memo import Memo
from skillc.core.trees.tree import Reader

# What a body can ask of a host: a quick test for the bytes, then the exact one.
FEATURES = {
    "arguments": (b"$", rb"\$ARGUMENTS"),
    "skill-folder-variable": (b"$", rb"\$\{CLAUDE_SKILL_DIR\}"),
    "inline-shell": (b"!", rb"!(?<!\S!)`[^`\n]+`|!(?<=```!)"),
}

# A destination as written, its path, its fragment, line and column. A path that is no link has NAMED for a
# fragment, and no place.
LinkRow = tuple[str, str, str, int, int]
NAMED = "named"

# The build follows only a path that can lead out of its skill and into another, or into the shared files.
# The pattern starts at the slash, so that one quick pass over a file finds every form.
_LEADS_OUT = re.compile(
    rb"/(?:(?<=\.\./)|(?<=skills/)|(?<=_shared/)|(?<=skill-src/)"
    rb'|(?<=PLUGIN_ROOT/)|(?<=PLUGIN_ROOT[}"]/)|(?<=PLUGIN_ROOT}"/))'
)


def read_entry(content: bytes, memo: Memo | None = None) -> tuple[Any, list[tuple[object, ...]]]:
    """A SKILL.md: its frontmatter, links, features and conflict line, or None; and its problems."""
    try:
        head = content[: split(content)[2]]
        if not content.isascii():
            decode(content)
        frontmatter = (memo or Memo()).remember(head, lambda: tuple(read_frontmatter(head)))
        links = _links(content, len(head))
    except Refusal as refusal:
        return None, freeze(refusal.diagnostics)
    features = [
        name for name, (sign, exact) in FEATURES.items() if sign in content and re.search(exact, content)
    ]
    return (*frontmatter, links, tuple(features), _conflict_line(content)), []


def entry_reader(memo: Memo) -> Reader:
    """`read_entry`, parsing only frontmatter that is new. So an edit to a body imports no YAML parser."""
    reader = partial(read_entry, memo=memo)
    reader.__name__ = read_entry.__name__  # type: ignore[attr-defined]
    return reader


def read_companion(content: bytes) -> tuple[list[LinkRow], int]:
    """Any other Markdown file: its links and its conflict line. Past the limit it is only copied."""
    try:
        return _links(content, 0), _conflict_line(content)
    except Refusal:
        return [], 0


def _links(content: bytes, start: int) -> list[LinkRow]:
    rows = [
        (link.destination, *split_destination(link.destination), link.line, link.column)
        for link in find_links(content, start)
    ]
    if _LEADS_OUT.search(content):
        named = {
            (one.written, one.path, NAMED, 0, 0)
            for one in find_paths(content, start)
            if _LEADS_OUT.search(one.written.encode())
        }
        rows += sorted(named)
    return rows


def _conflict_line(content: bytes) -> int:
    """Where a conflict marker stands, or 0. Only Git can say whether it is an example."""
    offset = content.find(b"\n<<<<<<< ") if b"<<<<<<<" in content else -1
    return 0 if offset < 0 else content.count(b"\n", 0, offset) + 2
