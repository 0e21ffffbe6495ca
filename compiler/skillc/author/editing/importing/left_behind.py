"""The warnings about what an import did not take, and about the originals that it leaves."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from skillc.author.editing import rules
from skillc.author.editing.importing.placement import IMPORTED, Item
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, ancestors, is_within, parent
from skillc.base.text import count
from skillc.core.source.scan import left_out_diagnostic, personal_note
from skillc.core.source.walk import DANGLING, LOOP, TO_PRIVATE, LeftOut
from skillc.core.trees.tree import CREDENTIAL, IGNORED, PERSONAL


def files_left(inside: Sequence[LeftOut], between: Sequence[LeftOut]) -> Iterator[Diagnostic]:
    """`inside` is in the skills that were imported, and `between` is what may be a skill itself."""
    for one in inside:
        if one.reason == CREDENTIAL:
            yield from filter(None, [left_out_diagnostic(one)])
        elif one.reason != PERSONAL:
            yield rules.NOT_IMPORTED.at(one.path, f"this {one.why}")
    yield from personal_note({one.path: one.detail for one in (*inside, *between) if one.reason == PERSONAL})
    dead_links: dict[str, list[str]] = {}
    for one in between:
        if one.reason == IGNORED:
            fix = "To import them all the same, name this folder as the source."
            yield rules.NOT_IMPORTED.at(one.path, "a .gitignore excludes the skills here", fix=fix)
        elif one.reason in (DANGLING, LOOP, TO_PRIVATE):
            dead_links.setdefault(parent(one.path.removesuffix(f"/{ENTRY}")), []).append(one.path)
    for folder, links in dead_links.items():
        message = f"{count(len(links), 'symlink')} with nothing at the end, such as {links[0]}"
        yield rules.NOT_IMPORTED.at(folder, message, fix="Nothing is lost; they can be deleted.")


def folders_left(passed_over: Mapping[str, str], reported: set[str]) -> Iterator[Diagnostic]:
    fix = "If it is a skill of the library, import its folder by name."
    for path, why in passed_over.items():
        if reported.isdisjoint((path, *ancestors(path))):
            yield rules.NOT_IMPORTED.at(path, why, fix=fix)


def stale_originals(items: Sequence[Item], kept_current: Collection[str]) -> Iterator[Diagnostic]:
    """For the repository's own skills. `kept_current` are the folders of its sources and outputs."""
    for item in items:
        if item.status == IMPORTED and not any(is_within(item.origin, root) for root in kept_current):
            fix = f"Delete the original; hosts get the built copy of {item.destination}."
            yield rules.LEFT_BEHIND.at(item.origin or ENTRY, "no build will update this original", fix=fix)
