"""`build/manifest.json`: every generated file with its digest and mode.

Each digest has unchanged lines around it, and a file that describes several skills has none, so Git
merges the edits of two branches.
"""

import json
import re
from collections.abc import Collection, Mapping
from json.encoder import encode_basestring
from typing import NamedTuple

from skillc.core.trees.tree import File

VERSION = 2

_LINE = r'(?m)^ {4}("(?:[^"\\\n]|\\.)*"): \{|^ {6}"digest": "(sha256:[0-9a-f]{64})"|^  "(regions)"'


class Manifest(NamedTuple):
    """What a manifest claims. Anyone can edit one, so no path in it is to be trusted."""

    files: dict[str, tuple[str, ...]]  # path to digests: several, where a merge conflict has two sides
    regions: dict[str, tuple[str, ...]]
    state: str  # sound, conflicted, corrupt, newer, or foreign: another program's file
    version: int = VERSION


def render_manifest(
    files: Mapping[str, File], regions: Mapping[str, str], summaries: Collection[str] = ()
) -> str:
    """`summaries`, and regions with an empty digest, are listed without one."""
    entries = [
        f"    {encode_basestring(path)}: {{\n"
        + ("" if path in summaries else f'      "digest": "{files[path][0]}",\n')
        + f'      "mode": "{"100755" if files[path][2] else "100644"}"\n    }}'
        for path in sorted(files)
    ]
    sections = {"files": entries}
    if regions:
        sections["regions"] = [
            f"    {encode_basestring(path)}: "
            + (f'{{\n      "digest": "{digest}"\n    }}' if digest else "{}")
            for path, digest in sorted(regions.items())
        ]
    parts = [f'  "{name}": {{\n' + ",\n".join(rows) + "\n  }" for name, rows in sections.items()]
    version = VERSION if summaries else 1
    return f'{{\n  "generator": "skillc",\n  "manifestVersion": {version},\n' + ",\n".join(parts) + "\n}\n"


def with_digests(manifest: bytes, digests: Mapping[str, str]) -> bytes:
    """The same manifest, with new digests for some of its files."""
    edited, at = bytearray(manifest), 0
    for path in sorted(digests):
        entry = f'    {encode_basestring(path)}: {{\n      "digest": "'.encode()
        at = edited.index(entry, at) + len(entry)
        edited[at : edited.index(b'"', at)] = digests[path].encode()
    return bytes(edited)


def read_manifest(content: bytes) -> Manifest:
    try:
        data = json.loads(content)
    except ValueError, RecursionError:
        return _salvage(content.decode(errors="replace"))
    if not isinstance(data, dict) or data.get("generator") != "skillc":
        return Manifest({}, {}, "foreign")
    if isinstance(version := data.get("manifestVersion"), int) and version > VERSION:
        return Manifest({}, {}, "newer")
    try:
        return Manifest(
            _digests(data["files"]),
            _digests(data.get("regions", {})),
            "sound",
            1 if version == 1 else VERSION,
        )
    except LookupError, TypeError, AttributeError:
        return _salvage(content.decode(errors="replace"))


def _digests(section: dict[str, dict[str, str]]) -> dict[str, tuple[str, ...]]:
    return {path: (str(entry["digest"]),) if "digest" in entry else () for path, entry in section.items()}


def _salvage(text: str) -> Manifest:
    """Read the entries line by line, from both sides of any conflict."""
    if text.strip() and not re.search(r'"generator":\s*"skillc"', text):
        return Manifest({}, {}, "foreign")
    found = Manifest({}, {}, "conflicted" if "\n<<<<<<< " in f"\n{text}" else "corrupt")
    section, path = found.files, None
    for quoted, digest, regions in re.findall(_LINE, text):
        if regions:
            section = found.regions
        elif quoted:
            try:
                section.setdefault(path := json.loads(quoted), ())
            except ValueError:
                path = None
        elif path is not None:
            section[path] = (*section.get(path, ()), digest)
    return found
