"""Looks at what an install is about to write, before it lands."""

import re

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, freeze, thaw
from skillc.base.parallel import parallel_map
from skillc.base.paths import ENTRY, basename
from skillc.core.source.model import Record
from skillc.core.source.references import body_start
from skillc.core.trees.tree import File, Tree
from skillc.evaluate.lint.rules import NOT_SCANNED
from skillc.ship.bundle import Bundle

_RUNS_ANYTHING = (
    r"Bash|Bash\((?:\*|(?:\S*/)?(?:python[\d.]*|node|(?:ba|z)?sh|uv|npx|bun|deno|ruby)(?: run)?[: ]?\*)\)"
)


def scan(bundle: Bundle, installed: Record) -> list[Diagnostic]:
    """Lint's safety findings, but for the files that `installed` already has, by path and digest."""
    files: dict[tuple[str, str], tuple[Tree, File, bool]] = {}
    for one in (bundle, *bundle.variants.values()):
        for path, file in one.files.items():
            if file.source and installed.get(path) != file.digest and not file.is_pointer:
                files[file.source, file.digest] = one.tree, file, path == ENTRY
    if not files:
        return []
    from skillc.evaluate.lint.safety import scan_file

    def work(item: tuple[Tree, File, bool]) -> list[tuple[object, ...]]:
        tree, file, is_entry = item
        if file.size > limits.SCANNED_BYTES:
            return freeze([NOT_SCANNED.at(file.source, "the file is too large to search")])
        content = tree.content(file)
        return freeze(scan_file(content, file.source, body_start(content) if is_entry else None))

    return [found for rows in parallel_map(work, list(files.values()), 300) for found in thaw(rows)]


def runs_scripts_unasked(authority: Record) -> bool:
    """Whether a hook, an inline command or an allowed tool can start a script, which may load any other."""
    tools = authority.get("allowedTools", ())
    if authority.get("hooks") or any(re.fullmatch(_RUNS_ANYTHING, tool) for tool in tools):
        return True
    commands = " ".join((*tools, *authority.get("inlineShell", ())))
    names = (
        name
        for script in authority.get("scripts", ())
        for name in (basename(script), script.split("/")[0] + "/")
    )
    return any(name in commands for name in names)
