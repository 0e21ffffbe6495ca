"""The skill table in the marked regions of a README. The rest of the file is its author's."""

import re
from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG, SOURCE, is_canonical, is_within
from skillc.core.emit import rules
from skillc.core.emit.indexes import index_records, skill_table
from skillc.core.source.model import Library
from skillc.core.source.rules import MISSING_FILE
from skillc.core.trees.tree import File, digest_of

_SIGN = b"skillc:skills"
_MARKER = (
    rb"(?m)^(?:\xef\xbb\xbf)?<!--[ \t]*(/?)skillc:skills[ \t]*-->[ \t]*(?:\r?\n|\Z)|^ {0,3}(`{3,}|~{3,})(.*)"
)


class Region(NamedTuple):
    digest: str  # of the table
    found: tuple[str, ...]  # the digest of what each marked region holds now; empty ones are left out
    file: File | None  # the whole README, if it must change


def readme_regions(library: Library, problems: list[Diagnostic]) -> dict[str, Region]:
    tree, regions = library.tree, {}
    named = library.settings.data.get("readmes")
    for written in ["README.md"] if named is None else named:
        path = tree.find(written)
        if path is None or not is_canonical(path) or is_within(path, SOURCE):
            if named:
                problems.append(
                    MISSING_FILE.at(CONFIG, f'`readmes`: "{written}" is not a file outside {SOURCE}/')
                )
            continue
        file = tree.file(path)
        if not tree.parsed(file, _has_sign):
            continue
        content = tree.raw(file)
        if spans := _spans(content, path, problems):
            skills = [
                skill
                for skill in index_records(library)["skills"]
                if skill["kind"] != "category" and "internal" not in skill
            ]
            table = "\n".join(
                ["", *skill_table(skills, path, limits.DESCRIPTION_CHARACTERS), "", ""]
            ).encode()
            regions[path] = _region(file, content, spans, table)
    return regions


def without_regions(content: bytes) -> bytes:
    """The author's part of a README."""
    for start, end in reversed(_spans(content, "", []) if _SIGN in content else []):
        content = content[:start] + content[end:]
    return content


def region_digests(content: bytes) -> set[str]:
    spans = _spans(content, "", [])
    return {digest_of(content[start:end].replace(b"\r\n", b"\n")) for start, end in spans}


def _has_sign(content: bytes) -> bool:
    return _SIGN in content


def _spans(content: bytes, path: str, problems: list[Diagnostic]) -> list[tuple[int, int]]:
    """What stands between each pair of markers. A marker in a code block is an example."""
    markers, fence = [], b""
    for found in re.finditer(_MARKER, content):
        if not found[2]:
            markers += [] if fence else [found]
        elif not fence and not (found[2][:1] == b"`" and b"`" in found[3]):
            fence = found[2]
        elif fence and found[2].startswith(fence) and not found[3].strip():
            fence = b""
    for number, marker in enumerate(markers):
        if bool(marker[1]) != bool(number % 2) or (number == len(markers) - 1 and not marker[1]):
            problems.append(
                rules.REGION.at(
                    path, "this marker has no partner", content.count(b"\n", 0, marker.start()) + 1
                )
            )
            return []
    return [
        (opening.end(), closing.start()) for opening, closing in zip(markers[::2], markers[1::2], strict=True)
    ]


def _region(file: File, content: bytes, spans: list[tuple[int, int]], table: bytes) -> Region:
    held = [content[start:end].replace(b"\r\n", b"\n") for start, end in spans]
    for start, end in reversed(spans):
        in_style = table.replace(b"\n", b"\r\n") if content[:start].endswith(b"\r\n") else table
        content = content[:start] + in_style + content[end:]
    new = None if all(text == table for text in held) else File.of(content, SOURCE, file.executable)
    return Region(digest_of(table), tuple(digest_of(text) for text in held if text.strip()), new)
