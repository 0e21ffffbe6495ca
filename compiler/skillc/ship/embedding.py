"""Makes a skill stand alone: what it links to in other skills is copied in, and the links follow."""

import posixpath
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, SIDECAR, is_within, join, parent
from skillc.core.emit.layout import NESTED_ENTRY, relative_link
from skillc.core.formats.frontmatter import split
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES, rewrite_links
from skillc.core.source.documents import NAMED, read_companion
from skillc.core.trees.tree import File, Tree
from skillc.ship import rules

LINKED = "_linked"
# Past its own links, so that a web of "see also" does not put the whole library in each bundle.
MOST_INDIRECT = 8


class Embedded(NamedTuple):
    files: dict[str, File]
    others: list[str]  # the skills that it holds all or some of
    warnings: list[Diagnostic]


def embed(tree: Tree, skills: Mapping[str, Mapping[str, File]], name: str) -> Embedded:
    """`skills` has the files of each skill that may be copied, as they lie side by side in a target."""
    result, indirect = Embedded({}, [], []), 0
    pending = deque((name, path) for path in skills[name])
    seen = set(pending)

    def place(owner: str, path: str) -> str:
        if owner == name:
            return path
        # Hosts would list a second SKILL.md as a skill of its own.
        entry = NESTED_ENTRY if NESTED_ENTRY not in skills[owner] else f"SKILL.{NESTED_ENTRY}"
        return join(f"{LINKED}/{owner}", entry if path == ENTRY else path)

    while pending:
        owner, path = pending.popleft()
        file, here, new = skills[owner][path], place(owner, path), {}
        is_markdown = path.endswith(MARKDOWN_SUFFIXES) and file.size <= limits.MARKDOWN_BYTES
        for written, target, suffix, _, _ in tree.parsed(file, read_companion)[0] if is_markdown else ():
            if suffix == NAMED:
                continue
            other, _, inside = posixpath.normpath(f"{owner}/{parent(path)}/{target}").partition("/")
            wanted = _reached(skills.get(other, {}), inside)
            if not wanted or other == owner == name:
                continue
            if other != name and other not in result.others:
                if owner != name and (indirect := indirect + 1) > MOST_INDIRECT:
                    message = f'in the bundle of {name}, the link to "{other}" needs that skill beside it'
                    result.warnings.append(rules.LINK_NOT_BUNDLED.at(file.source, message))
                    new[written] = relative_link(f"{name}/{here}", join(other, inside)) + suffix
                    continue
                result.others.append(other)
            fresh = [(other, each) for each in wanted if (other, each) not in seen]
            pending += fresh
            seen.update(fresh)
            if other != owner or inside in ("", ENTRY):
                new[written] = relative_link(here, place(other, inside or ENTRY)) + suffix
        if new:
            content = tree.content(file)
            content = rewrite_links(content, new, split(content)[2] if path == ENTRY else 0)
            file = File.of(content, file.source, file.executable)
        result.files[here] = file
    return result


def _reached(files: Mapping[str, File], inside: str) -> list[str]:
    """A link to a skill brings all of it, since its text may name its scripts with no link."""
    if inside in ("", ENTRY):
        return [path for path in files if path != SIDECAR]
    return [inside] if inside in files else [path for path in files if is_within(path, inside)]
