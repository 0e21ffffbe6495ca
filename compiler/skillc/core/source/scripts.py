"""The files that a script reaches. Scripts are never rewritten, so these must keep their places."""

import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from skillc.base import limits
from skillc.base.paths import ancestors, is_within, join, parent
from skillc.core.trees.tree import FILE, File, Tree

_SUFFIXES = (".py", ".sh", ".bash", ".zsh", ".js", ".mjs", ".cjs", ".ts", ".mts", ".rb", ".pl", ".ps1")
_IMPLIED = ("", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".json")  # an import may leave these out
_SIGN = re.compile(r"(?m)^.*?(?:\./|import |__file__|__dirname|dirname|_DIR|_ROOT|PSScriptRoot).*")
_IMPORT = re.compile(r"\s*(?:from\s+(\.*)([\w.]*)\s+import\s+(\w*)|import\s+([\w.]+))")
_RELATIVE = re.compile(r"(?<![\w.])(?:\.\.?/)+[\w./-]*|(?<=[)}\"])/[\w./-]+|(?<=_DIR)/[\w./-]+")
_FROM_PLUGIN = re.compile(r"PLUGIN_ROOT\}?\"?/([\w./-]+)")
_PART = re.compile(r"[\"']([\w./-]+)[\"']")


class Reach(NamedTuple):
    path: str  # in the tree
    line: int
    relative: bool  # from the script's own place, and not through a variable or a search path


def reached_by(tree: Tree, origin: str, file: File) -> list[Reach]:
    """The real files and folders that the script at `origin` imports or opens, as far as its text shows."""
    if not (origin.endswith(_SUFFIXES) or file.executable) or file.size > limits.MIB or file.is_pointer:
        return []
    found: dict[str, Reach] = {}
    for path, line, relative in tree.parsed(file, _paths_in):
        bases = [parent(origin)] if relative else [*ancestors(origin), ""]
        places = (posixpath.normpath(join(base, path)) + suffix for base in bases for suffix in _IMPLIED)
        for real in map(tree.resolve, places):
            if real is not None and tree.kind(real) and real != origin:
                if tree.kind(real) == FILE or not is_within(parent(origin), real) or path.endswith("/."):
                    is_beside = relative or real.startswith(join(parent(origin), path))
                    found.setdefault(real, Reach(real, line, is_beside))
                break
    return list(found.values())


def _paths_in(content: bytes) -> list[tuple[str, int, bool]]:
    rows = []
    for number, line in enumerate(content.decode(errors="replace").split("\n"), 1):
        if len(line) < 500 and _SIGN.match(line) and not line.lstrip().startswith(("#", "//", "*")):
            rows += [(path, number, relative) for path, relative in _paths_on(line)]
    return rows


def _paths_on(line: str) -> Iterator[tuple[str, bool]]:
    if rooted := _FROM_PLUGIN.search(line):
        yield rooted[1], False
    elif "__file__" in line or ("__dirname" in line and "," in line):
        steps = len(re.findall(r"\.parent\b|dirname\(", line)) - ("__file__" in line)
        steps += sum(int(number) + 1 for number in re.findall(r"\.parents\[(\d)\]", line))
        parts = _PART.findall(re.split("__file__|__dirname", line)[-1])
        # With no part, it is the folder itself that the script goes on from.
        yield "/".join([".."] * steps + parts + ["."] * (not parts)), True
    elif (imported := _IMPORT.match(line)) and not re.search("[\"']", line):
        dots, module, member, plain = imported.groups("")
        path = "../" * (len(dots) - 1) + (module or plain or member).replace(".", "/")
        yield from ((path + suffix, bool(dots)) for suffix in (".py", "/__init__.py", f"/{member}.py"))
    else:
        yield from ((path.lstrip("/"), True) for path in _RELATIVE.findall(line))
