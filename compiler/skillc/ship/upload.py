"""The form of a bundle that claude.ai and the Skills API take: six frontmatter keys, in a named folder."""

import json
import re
from collections.abc import Iterator

from skillc.base import limits
from skillc.base.paths import ENTRY, basename
from skillc.base.text import for_yaml
from skillc.core.formats.frontmatter import with_frontmatter
from skillc.core.formats.tools import tool_list
from skillc.core.hosts.capabilities import ARGUMENTS, FORK, HOOKS
from skillc.core.source.model import Record
from skillc.core.trees.tree import File
from skillc.ship.bundle import BUNDLE_MANIFEST, Bundle, seal

_KEYS = ("name", "description", "license", "compatibility", "allowed-tools", "metadata")
_LONGEST = {"description": limits.DESCRIPTION_CHARACTERS, "compatibility": 500}
_LONGEST_ON_CLAUDE_AI = 200  # of a description; the Skills API takes as many as the specification
_MOST_BYTES = 30_000_000
_MOST_FILES = 200  # from users' reports of claude.ai; the API documents no such limit


def for_upload(bundle: Bundle) -> tuple[Bundle, list[str]]:
    """The bundle with its other keys moved into `metadata`, and which keys those are."""
    front = bundle.frontmatter
    kept: Record = {key: _text(front[key]) for key in _KEYS[:-1] if front.get(key) is not None}
    if isinstance(front.get("allowed-tools"), list | dict):
        kept["allowed-tools"] = " ".join(tool_list(front["allowed-tools"]))
    metadata = {key: _text(value) for key, value in (front.get("metadata") or {}).items()}
    moved = [key for key in front if key not in _KEYS]
    for key in moved:
        place, value = key, _text(front[key])
        while metadata.setdefault(place, value) != value:
            place = f"frontmatter-{place}"
    if metadata:
        kept["metadata"] = metadata
    if kept == front:
        return bundle, []
    lines = [f"{key}: {for_yaml(value)}" for key, value in kept.items() if key != "metadata"]
    lines += (
        ["metadata:", *(f"  {for_yaml(k)}: {for_yaml(v)}" for k, v in metadata.items())] if metadata else []
    )
    entry = bundle.files[ENTRY]
    content = with_frontmatter(bundle.tree.content(entry), "\n".join([*lines, ""]))
    files = {path: file for path, file in bundle.files.items() if path != BUNDLE_MANIFEST}
    files[ENTRY] = File.of(content, entry.source, entry.executable)
    return seal(bundle.manifest, files, kept, bundle.tree), moved


def refusals(bundle: Bundle) -> Iterator[str]:
    """The documented rules that a bundle from `for_upload` breaks."""
    for word in ("anthropic", "claude"):
        if word in bundle.name:
            yield f'a name may not hold "{word}"'
    if tag := re.search(r"</?[A-Za-z][^<>]*>", bundle.description):
        yield f"the description has the XML tag {tag[0][:40]}"
    for key, longest in _LONGEST.items():
        if (length := len(bundle.frontmatter.get(key, "").strip())) > longest:
            yield f"the {key} has {length:,} characters, of at most {longest:,}"
    if (size := sum(file.size for file in bundle.files.values())) >= _MOST_BYTES:
        yield f"it has {size:,} bytes, and must have under {_MOST_BYTES:,}"
    if second := [path for path in bundle.files if path != ENTRY and basename(path).lower() == ENTRY.lower()]:
        yield f"it has a second SKILL.md, {second[0]}"
    for capability in (ARGUMENTS, FORK, HOOKS):
        if capability in bundle.manifest["required_capabilities"]:
            yield f"it requires {capability}, and an upload cannot have the key for that"


def doubts(bundle: Bundle) -> Iterator[str]:
    if (length := len(bundle.description)) > _LONGEST_ON_CLAUDE_AI:
        yield f"the description has {length:,} characters, and claude.ai takes {_LONGEST_ON_CLAUDE_AI}"
    if re.search("[<>]", bundle.description):
        yield "the description has < or >, which Anthropic's own packager rejects"
    if len(bundle.files) > _MOST_FILES:
        yield f"it has {len(bundle.files):,} files, and claude.ai is reported to take {_MOST_FILES}"


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
