"""Paths from a plugin's root that its pages name, and that lead nowhere."""

import re
from collections.abc import Iterator

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, join
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.hosts.plugin_checks import ROOTED, has_source
from skillc.core.source.model import Library
from skillc.evaluate.lint import rules


def check_rooted_paths(library: Library) -> Iterator[Diagnostic]:
    tree = library.tree
    pages = {name: [c.path for c in one.components if not c.keys] for name, one in library.plugins.items()}
    for skill in (one for one in library.skills.values() if ENTRY in one.sources):
        for name in skill.plugins:
            pages[name].append(skill.sources[ENTRY])
    for name, paths in pages.items():
        for path, file in tree.files(p for p in paths if p.endswith(MARKDOWN_SUFFIXES)).items():
            for written, line in (
                tree.parsed(file, _rooted_paths) if file.size <= limits.MARKDOWN_BYTES else ()
            ):
                if not has_source(tree, tree.resolve(join(library.plugins[name].folder, written))):
                    yield rules.DEAD_PATH.at(path, f'{name} has no "{written}"', line)


def _rooted_paths(content: bytes) -> list[tuple[str, int]]:
    # A text about writing plugins names paths of plugins that its reader will write.
    if b"PLUGIN_ROOT" not in content or b"plugin.json" in content:
        return []
    lines = enumerate(content.decode(errors="replace").split("\n"), 1)
    return [(found[1], number) for number, line in lines for found in re.finditer(ROOTED, line)]
