"""Reads what `make`, `just`, `npm` and `uv` would run from a project's files."""

import json
import re
import tomllib
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from skillc.core.source.model import Record

PACKAGE, PYPROJECT = "package.json", "pyproject.toml"
FILES_OF_TOOL = {
    "make": ("GNUmakefile", "makefile", "Makefile"),
    "just": ("justfile", "Justfile", ".justfile"),
    **dict.fromkeys(("npm", "npx", "pnpm", "yarn", "bun"), (PACKAGE,)),
    **dict.fromkeys(("uv", "uvx", "poetry", "pdm", "pipx"), (PYPROJECT,)),
}
INSTALL_SCRIPTS = ("preinstall", "install", "postinstall", "prepare")

_DESCRIPTIVE = frozenset(
    (
        "version",
        "description",
        "keywords",
        "author",
        "authors",
        "contributors",
        "maintainers",
        "license",
        "homepage",
        "repository",
        "bugs",
        "funding",
        "readme",
        "urls",
        "classifiers",
    )
)
_TARGETS = re.compile(r"@?([^\s:=#][^:=]*?(?: \w+=[^:]*)?):(?!:?=)(.*)")


class Recipes(NamedTuple):
    entries: dict[str, str]  # by the name that selects each
    shared: str = ""  # variables and includes, which any entry may use
    default: str | None = None

    def selected_by(self, words: Collection[str]) -> set[str]:
        """The entries that these words name, and those that they lead to."""
        found: set[str] = set()
        pending = list(words)
        while pending:
            word = pending.pop()
            for name in self.entries.keys() - found:
                if _selects(word, name):
                    found.add(name)
                    pending += re.findall(r"[\w.:*/-]+", self.entries[name])
        return found


def _selects(word: str, name: str) -> bool:
    if name in (word, f"pre{word}", f"post{word}"):
        return True
    is_group = ":" in word and fnmatchcase(name, word)  # as in `run-s lint:*`
    return is_group or ("%" in name and fnmatchcase(word, name.replace("%", "*")))


def read_recipes(name: str, text: str) -> Recipes:
    if name == PACKAGE:
        data = _data(name, text) or {}
        stated = table_at(data, "bin") | table_at(data, "scripts")
        return Recipes({key: str(value) for key, value in stated.items()})
    if name == PYPROJECT:
        data = _data(name, text) or {}
        stated = table_at(data, "project", "scripts") | table_at(data, "tool", "poetry", "scripts")
        return Recipes({key: f"import {value}" for key, value in stated.items()})
    return _makefile(text)


def _makefile(text: str) -> Recipes:
    """A justfile has the same shape, with parameters after the name."""
    entries: dict[str, str] = {}
    shared, current = [], list[str]()
    for line in text.replace("\r\n", "\n").replace("\\\n", " ").splitlines():
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        if rule := _TARGETS.match(line):
            current, line = rule[1].split(), rule[2]
        elif not (current and line[0].isspace()):
            shared.append(line)
            continue
        for name in current:
            entries[name] = f"{entries.get(name, '')}{line}\n"
    default = next((name for name in entries if not name.startswith(".") and "%" not in name), None)
    return Recipes(entries, "\n".join(shared), default)


def main_files(package: str) -> str:
    """What Node runs when it is given a package's folder."""
    data = _data(PACKAGE, package) or {}
    return json.dumps([data.get(key) for key in ("main", "bin")])


def running_part(name: str, text: str, entries: Collection[str] | None = None) -> object:
    """A file less what only describes the project, and less any script that is not among `entries`."""
    if name not in (PACKAGE, PYPROJECT) or (data := _data(name, text)) is None:
        return text
    if name == PYPROJECT:
        tools = [table_at(data, "tool", tool) for tool in ("uv", "poetry", "pdm", "hatch", "setuptools")]
        tables = [table_at(data, key) for key in ("project", "build-system", "dependency-groups")]
        return [_undescribed(table) for table in (*tables, *tools)]
    scripts = {
        key: one for key, one in table_at(data, "scripts").items() if entries is None or key in entries
    }
    return _undescribed(data) | {"scripts": scripts}


def _undescribed(data: Mapping[str, Any]) -> Record:
    return {key: value for key, value in data.items() if key not in _DESCRIPTIVE}


def _data(name: str, text: str) -> Record | None:
    try:
        data = json.loads(text) if name == PACKAGE else tomllib.loads(text)
    except ValueError, RecursionError:
        return None
    return data if isinstance(data, dict) else None


def table_at(data: Any, *keys: str) -> Record:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}
