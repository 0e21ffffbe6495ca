"""Decides a skill's licence: its own word and files first, and only without those its repository's."""

import re
from functools import cache
from typing import NamedTuple

from skillc.base import limits
from skillc.base.paths import ancestors
from skillc.base.paths import join as join_path
from skillc.core.source.discovery import Found
from skillc.core.trees.tree import FOLDER, File, Tree
from skillc.explore.catalog.license_texts import known_ids, recognise

UNKNOWN, CONFLICTING = "unknown", "conflicting"

_FILE_NAME = re.compile(r"(?i)(?:\w+-)?(?:(?:un)?licen[cs]e|copying)(?:-[\w.-]+|\.\w+)?")
_CODE_SUFFIXES = (".py", ".js", ".ts", ".sh", ".json", ".yaml", ".yml")
_POINTER = re.compile(
    r"(?i)(?:\b(?:see|complete|full|terms|in|the)\s+){1,4}(?:licen[cs]e|copying)(?:\.txt|\.md)?(?: file)?"
    r"(?: for (?:details|(?:complete |full )?terms))?|\blicen[cs]e\.(?:txt|md)(?: has complete terms)?"
)
_SPELLINGS = (
    (r"\b(\d)[- ]clause bsd\b", r"bsd \1 clause"),
    (r"\b(?:new|modified|revised) bsd\b", "bsd 3 clause"),
    (r"\bsimplified bsd\b", "bsd 2 clause"),
    (r"\baffero general public\b", "agpl"),
    (r"\blesser general public\b", "lgpl"),
    (r"\bgeneral public\b", "gpl"),
    (r"\bmozilla public\b", "mpl"),
    (r"\bapache software\b", "apache"),
    (r"(?<=pl)v(?=\d)", " "),
)
_SCOPE = re.compile(r"(?i)(?:-only|-or-later|\+)$")


class License(NamedTuple):
    expression: str  # or UNKNOWN, or CONFLICTING
    decided_by: list[str]
    inherited: dict[str, File]  # the repository's licence files, if a copy of the skill must carry them


class Licenses:
    """The licences in one repository."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._by_folder: dict[str, dict[str, File | None]] = {}

    def of(self, skill: Found) -> License:
        metadata = skill.frontmatter.get("metadata")
        places = (skill.frontmatter, metadata if isinstance(metadata, dict) else {})
        said = {_stated(str(place["license"])) for place in places if place.get("license")}
        own = self._files_in(skill.folder)
        above = next(filter(None, map(self._files_in, (*ancestors(skill.folder), ""))), {})
        files = own if own or said else above
        texts, named = set(map(self._recognised, files.values())), said - {""}
        if UNKNOWN in texts | named or not texts | named:
            expression = UNKNOWN
        elif len(named or texts) > 1:
            expression = CONFLICTING
        else:
            (expression,) = named or texts
            expression = expression if texts <= _ids(expression) else CONFLICTING
        inherited = {
            path: file
            for path, file in ({} if own else above).items()
            if file and self._recognised(file) in _ids(expression)
        }
        return License(expression, [skill.files[skill.entry].source] * bool(said) + list(files), inherited)

    def _files_in(self, folder: str) -> dict[str, File | None]:
        """A licence file that cannot be read is None: it still stops the search."""
        if folder not in self._by_folder:
            paths = [
                join_path(folder, name)
                for name, kind in self.tree.entries(folder).items()
                if kind != FOLDER and _FILE_NAME.fullmatch(name) and not name.endswith(_CODE_SUFFIXES)
            ]
            self._by_folder[folder] = {
                path: self.tree.file(real) if (real := self.tree.find(path)) else None for path in paths
            }
        return self._by_folder[folder]

    def _recognised(self, file: File | None) -> str:
        return (self.tree.parsed(file, recognise) if file and file.size < limits.MIB else "") or UNKNOWN


def _stated(statement: str) -> str:
    """An SPDX expression; nothing for a statement that only points to a file; UNKNOWN for anything else."""
    rest = _POINTER.sub("", statement[:1000]).strip(" \n.,;()-")
    if not rest:
        return ""
    parts = re.split(r" (OR|AND) ", rest)
    for at in range(0, len(parts), 2):
        if not (license_id := _spellings().get(_squeezed(_SCOPE.sub("", parts[at])))):
            return UNKNOWN
        parts[at] = license_id + (scope[0].lower() if (scope := _SCOPE.search(parts[at])) else "")
    return " ".join(parts) if len(set(parts[1::2])) < 2 else UNKNOWN


def _ids(expression: str) -> set[str]:
    return {_SCOPE.sub("", part) for part in expression.split()[::2]} - {UNKNOWN}


@cache
def _spellings() -> dict[str, str]:
    return {_squeezed(license_id): license_id for license_id in known_ids()}


def _squeezed(name: str) -> str:
    """`Apache License, Version 2.0` and `Apache-2.0` come out the same."""
    name = name.lower()
    for spelling, usual in _SPELLINGS:
        name = re.sub(spelling, usual, name)
    return re.sub(r"\b(?:the|licen[cs]ed?|under|version|gnu)\b|\bv(?=\d)|\.0\b|\W", "", name)
