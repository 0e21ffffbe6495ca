"""Finds and rewrites the paths that a text names with no Markdown link: in code, commands and prose.

This goes by shape alone. Whether a path means anything is for `core.source.references` to say.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from skillc.base import limits

# What a path starts from: nothing stated, its skill's folder, its plugin's, or a host's folder of skills.
PLAIN, SKILL, PLUGIN, HOST = "plain", "skill", "plugin", "host"

_ANCHOR = re.compile(
    r'(?P<skill>"?\$\{?(?:CLAUDE_)?SKILL_DIR\}?"?/|\{baseDir\}/)'
    r'|(?P<plugin>"?\$\{?(?:\w+_)?PLUGIN_ROOT\}?"?/)'
    r'|(?P<host>(?:~/|\./|"?\$\{?\w+\}?"?/)?\.[\w-]+(?:/opencode|/agent)?/skills/'
    r'|"?\$\{?(?:CODEX_HOME|CLAUDE_CONFIG_DIR)\}?"?/skills/)'
)
_FROM_SLASH = re.compile(rb"/[\w./@+\x80-\xff-]{0,1000}")
_FIRST_PART = bytes(byte for byte in range(256) if byte > 127 or chr(byte).isalnum()) + b"_.-+~${}"
_QUOTED_VARIABLE = re.compile(rb'"\$\{?\w+\}?"\Z')
_REST_OF_NAME = re.compile(rb"(?: [\w\x80-\xff-]+){1,4}(?:/[\w./-]+)?\.\w{1,5}(?=[`\"'])")
_FILE_NAME = re.compile(r"\.[A-Za-z]\w{0,9}\Z")
_NAMES_FILES = re.compile(rb"compatibility:|allowed-tools:|[ \t]*- \"?Bash\(")
_IN_LINK = (b"](", b"](<", b"]: ", b"]: <", b'href="', b"href='", b'src="', b"src='")
# A file that the agent is told to make is one in the user's project.
_TO_BE_WRITTEN = re.compile(
    rb"(?i)(?:\b(?:save|write|create|append|output)s?\b(?:[\w ]{0,20} (?:to|as|at))?:? `?|\w >>? ?| -o )\Z"
)

# So is one that it is told to change, or that the text calls the user's.
_THE_USERS = re.compile(
    rb"(?i)(?:\b(?:edit|modify|update|change|patch|delete|remove|overwrite)(?: the| file)*:?"
    rb"|\b(?:your|(?:project|user|app)'s)(?: own| existing)?"
    rb"|\b(?:rm|touch|tee|git (?:add|rm|restore|checkout))(?: [\w./-]+)*"
    rb"|\bsed -i[^\n`|;&]*) [`\"']?\Z"
)
_TO_BE_RUN = re.compile(rb"(?i)\b(?:run|python[\d.]*|node|bash|sh) `?\Z")
# Such a path works only from the plugin's root, wherever its file is put.
_AFTER_CD = re.compile(rb"\bcd \S*PLUGIN_ROOT\S* *(?:&&|;)[^\n`]*\Z")


class NamedPath(NamedTuple):
    written: str
    anchor: str
    path: str  # what follows the anchor
    start: int  # in bytes


def find_paths(content: bytes, body: int = 0) -> list[NamedPath]:
    """Above the byte `body`, in the frontmatter, a path needs an anchor or a key that names files."""
    return list(islice(_paths(content, body), limits.MARKDOWN_LINKS))


def users_paths(content: bytes, paths: Iterable[NamedPath]) -> set[str]:
    """Those that mean a file of the user's project. One telling mention settles it for the others."""
    theirs, run = set(), set()
    for written, anchor, path, start in paths:
        if anchor == PLAIN and not _is_among_skills(path):
            lead = content[max(start - 80, 0) : start]
            if _THE_USERS.search(lead):
                theirs.add(written)
            elif _TO_BE_RUN.search(lead):
                run.add(written)
    return theirs - run


def rewrite_paths(content: bytes, new: Mapping[str, str], body: int = 0) -> bytes:
    """Replace the paths that `new` has; every other byte stays."""
    pieces, done = [], 0
    for found in find_paths(content, body):
        if found.written in new and found.start >= done:
            pieces += [content[done : found.start], new[found.written].encode()]
            done = found.start + len(found.written.encode())
    return b"".join([*pieces, content[done:]])


def split_anchor(written: str) -> tuple[str, str]:
    """What a path starts from, and the rest of it."""
    found = _ANCHOR.match(written)
    return (str(found.lastgroup), written[found.end() :]) if found else (PLAIN, written)


def _paths(content: bytes, body: int) -> Iterator[NamedPath]:
    for found in _FROM_SLASH.finditer(content):
        slash, end = found.span()
        before = content[max(slash - 200, 0) : slash]
        variable = _QUOTED_VARIABLE.search(before) if before.endswith(b'"') else None
        lead = before[: variable.start()] if variable else before.rstrip(_FIRST_PART)
        if len(lead) == len(before) or lead.endswith(_IN_LINK):
            continue  # an absolute path, a URL or a link
        start, tail = slash - len(before) + len(lead), found[0].rstrip(b".")
        if content[end : end + 1] in (b"*", b"{", b"<", b"$") and not lead.endswith(b"*"):
            tail = tail[: tail.rfind(b"/") + 1]  # a pattern names its folder
        elif lead.endswith((b"`", b'"', b"'")) and b"." not in tail[-6:] and not tail.endswith(b"/"):
            tail += rest[0] if (rest := _REST_OF_NAME.match(content, end)) else b""
        written = (content[start:slash] + tail).decode(errors="replace")
        anchor, path = split_anchor(written)
        may_be_plain = start >= body or _NAMES_FILES.match(content, content.rfind(b"\n", 0, start) + 1)
        if anchor != PLAIN or (may_be_plain and _is_plausible(path, lead)):
            yield NamedPath(written, anchor, path, start)


def _is_among_skills(path: str) -> bool:
    return path.startswith("../") or "skills/" in path or "_shared/" in path


def _is_plausible(path: str, lead: bytes) -> bool:
    """`and/or` is no path, and neither is one from an unknown variable."""
    if path[0] in "~${" or "\ufffd" in path or not path.strip("./"):
        return False
    if b"PLUGIN_ROOT" in lead and _AFTER_CD.search(lead):
        return False
    if _is_among_skills(path):
        return True
    is_file = _FILE_NAME.search(path) is not None or (lead.endswith(b"`") and not path.endswith("/"))
    return is_file and not _TO_BE_WRITTEN.search(lead[-40:])
