"""A plugin's own files, and the paths from its root that its pages name."""

import re
from collections.abc import Iterator

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, is_credential, join
from skillc.core.emit.releases import ships
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.hosts.plugin_checks import ROOTED
from skillc.core.source.model import Library
from skillc.core.source.scan import shipped_credential
from skillc.core.trees.tree import FILE, FOLDER, LINK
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
                if not tree.has_source(tree.resolve(join(library.plugins[name].folder, written))):
                    yield rules.DEAD_PATH.at(path, f'{name} has no "{written}"', line)


def other_files(library: Library, problems: list[Diagnostic]) -> Iterator[str]:
    """What ships with the plugins besides skills, such as scripts. Credential files among it are reported."""
    tree = library.tree
    skills = {
        *library.found.skills,
        *library.settings.sources,
        *(t.path for t in library.settings.targets),
    } - {""}
    for plugin in library.plugins.values():
        is_shipped, pending = ships(library, plugin), [plugin.folder]
        while pending:
            excluded = tree.exclusions(folder := pending.pop())
            for name, kind in tree.entries(folder).items():
                if (path := join(folder, name)) in excluded or path in skills or kind == LINK:
                    continue
                if is_credential(name, kind == FOLDER):
                    problems.append(shipped_credential(path))
                    yield from [path] * (kind == FILE)
                elif kind == FOLDER and is_shipped(f"{path}/any"):
                    if not folder or name == "node_modules":  # elsewhere, Git has been asked already
                        tree.look_below(path)
                    pending.append(path)
                elif kind == FILE and is_shipped(path):
                    yield path


def _rooted_paths(content: bytes) -> list[tuple[str, int]]:
    # A text about writing plugins names paths of plugins that its reader will write.
    if b"PLUGIN_ROOT" not in content or b"plugin.json" in content:
        return []
    lines = enumerate(content.decode(errors="replace").split("\n"), 1)
    return [(found[1], number) for number, line in lines for found in re.finditer(ROOTED, line)]
