"""`search_skills` and `read_skill`, for hosts that do not have the Skills extension."""

import base64
import json
import mimetypes
import posixpath
import re
from typing import TYPE_CHECKING, Any

from mcp_types import CallToolResult, ContentBlock, ImageContent, TextContent, Tool, ToolAnnotations

from skillc.base import limits
from skillc.base.paths import ENTRY, is_within
from skillc.base.text import count, did_you_mean, shorten, some
from skillc.explore.mcp.catalog import ServedSkill, Summary
from skillc.explore.mcp.snapshot import NotServed, as_text
from skillc.explore.routing.query import LONGEST_REQUEST

if TYPE_CHECKING:
    from skillc.explore.mcp.snapshot import Snapshot

SEARCH, READ = "search_skills", "read_skill"

_USUAL_LIMIT, _HIGHEST_LIMIT = 5, 50
_MOST_LISTED = 100  # files
_LONGEST_NAME = 200
_LARGEST_IMAGE = 3 * limits.MIB
_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_FOLDER_VARIABLE = r"^(?:\{baseDir\}|\$\{?CLAUDE_SKILL_DIR\}?)/"

_SEARCH_INPUT = {
    "type": "object",
    "properties": {
        "query": {"type": "string", "description": "The task, in a sentence or a few words."},
        "limit": {"type": "integer", "minimum": 1, "maximum": _HIGHEST_LIMIT, "default": _USUAL_LIMIT},
    },
    "required": ["query"],
}
_SEARCH_OUTPUT = {
    "type": "object",
    "properties": {
        "results": {
            "type": "array",
            "items": {
                "type": "object",
                "properties": {"name": {"type": "string"}, "description": {"type": "string"}},
                "required": ["name", "description"],
            },
        },
        "fits": {"type": "boolean"},
        "note": {"type": "string"},
    },
    "required": ["results", "fits"],
}
_READ_INPUT = {
    "type": "object",
    "properties": {
        "name": {"type": "string", "description": "The skill's name."},
        "path": {"type": "string", "description": "A file in the skill; SKILL.md by default."},
    },
    "required": ["name"],
}


def instructions(summary: Summary) -> str:
    return (
        f"A library of {count(summary.skills, 'skill')}: instructions for particular tasks. Before a task on "
        f"one of its subjects, call {SEARCH}, then {READ}, and follow that skill. {summary.subjects}"
    )


def listing(summary: Summary) -> list[Tool]:
    harmless = ToolAnnotations(
        read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
    )
    search = f"Find the skills for a task, best first. Use it before you start the task. {summary.subjects}"
    read = "Read a skill's instructions, or one of its files. It also says where the skill's scripts are."
    return [
        Tool(
            name=SEARCH,
            description=search,
            input_schema=_SEARCH_INPUT,
            output_schema=_SEARCH_OUTPUT,
            annotations=harmless,
        ),
        Tool(name=READ, description=read, input_schema=_READ_INPUT, annotations=harmless),
    ]


def search_skills(snapshot: Snapshot, arguments: dict[str, Any], warning: str) -> CallToolResult:
    query, limit = _text_argument(arguments, "query", LONGEST_REQUEST), arguments.get("limit")
    if limit is None:
        limit = _USUAL_LIMIT
    if type(limit) not in (int, float) or not limit >= 1:
        raise NotServed(f"`limit` must be a number from 1 to {_HIGHEST_LIMIT}.")
    found = snapshot.search(query, int(min(limit, _HIGHEST_LIMIT)))
    notes = [warning] if warning else []
    if not found.fits:
        nearest = "These are only the nearest. " if found.skills else ""
        notes.insert(0, f"No skill fits well. {nearest}Try other words, or go on without a skill.")
    if limit > _HIGHEST_LIMIT == len(found.skills):
        notes.append(f"At most {_HIGHEST_LIMIT} results are given.")
    results = [{"name": one.name, "description": one.description} for one in found.skills]
    answer = {"results": results, "fits": found.fits} | ({"note": " ".join(notes)} if notes else {})
    text = TextContent(text=json.dumps(answer, ensure_ascii=False))
    return CallToolResult(content=[text], structured_content=answer)


def read_skill(snapshot: Snapshot, arguments: dict[str, Any], warning: str) -> CallToolResult:
    """It has no structured result, which some hosts would show in place of the text, escaped as JSON."""
    name = _text_argument(arguments, "name", _LONGEST_NAME).strip()
    if (skill := snapshot.skill(name)) is None:
        hint = did_you_mean(name, snapshot.offered_names())
        raise NotServed(f'There is no skill "{shorten(name, 80)}"{hint}. Find one with {SEARCH}.')
    written = _text_argument(arguments, "path", LONGEST_REQUEST) if arguments.get("path") else ENTRY
    path, folder = _path_in(snapshot, skill, written), snapshot.local_folder(skill)
    content: ContentBlock
    if path in skill.files:
        content = _file_content(path, snapshot.read(skill, path))
    else:
        content = TextContent(text="\n".join(one for one in sorted(skill.files) if is_within(one, path)))
    notes = [f"The skill's folder, where its relative paths start and its scripts run: {folder}"]
    if not folder:
        notes = ["The skill has no folder on this machine. To run a script, read it and save a copy."]
    if path == ENTRY and (others := sorted(skill.files.keys() - {ENTRY})):
        notes.append(f"Its other files, which {READ} gives by path: {some(others, _MOST_LISTED)}")
    if skill.manual_only:
        notes.append("Follow this skill only if the user asked for it by name.")
    return CallToolResult(content=[content, TextContent(text="\n".join([*notes, warning]).strip())])


def _text_argument(arguments: dict[str, Any], name: str, longest: int) -> str:
    value = arguments.get(name)
    if not isinstance(value, str) or not value.strip():
        raise NotServed(f"`{name}` must be text that is not empty.")
    if len(value) > longest:
        raise NotServed(f"`{name}` is past the limit of {longest:,} characters.")
    return value


def _path_in(snapshot: Snapshot, skill: ServedSkill, written: str) -> str:
    """The file or folder that a path means, as the skill's own text may write it. The disk is not asked."""
    from urllib.parse import unquote

    bare = re.sub(_FOLDER_VARIABLE, "", written.replace("\\", "/"))
    for spelling in (bare, unquote(bare.partition("#")[0])):
        path = posixpath.normpath(spelling)
        if path == ".":
            return ""
        if any(is_within(one, path) for one in skill.files):
            return path
    shown, (up, _, rest) = shorten(written, 200), path.partition("/")
    other, _, inside = rest.partition("/")
    if up == ".." and other in snapshot.skills and (inside or ENTRY) in snapshot.skills[other].files:
        raise NotServed(f'"{shown}" is in another skill. Read "{other}", with the path "{inside or ENTRY}".')
    raise NotServed(f'{skill.name} has no file "{shown}". It has: {some(sorted(skill.files), _MOST_LISTED)}')


def _file_content(path: str, content: bytes) -> ContentBlock:
    if (text := as_text(content)) is not None:
        return TextContent(text=text)
    kind = mimetypes.guess_file_type(path)[0] or ""
    if kind in _IMAGES and len(content) <= _LARGEST_IMAGE:
        return ImageContent(data=base64.b64encode(content).decode(), mime_type=kind)
    return TextContent(text=f"{path} has {count(len(content), 'byte')} and is not UTF-8 text.")
