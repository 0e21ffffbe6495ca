"""Makes a skill stand alone: what it names in other skills is copied in, and the paths follow."""

from collections import deque
from collections.abc import Callable, Mapping
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, SIDECAR, is_within, join, parent
from skillc.core.emit.layout import NESTED_ENTRY
from skillc.core.source.references import LINK, anchor_of, candidates, references_in, rewritten, spelt
from skillc.core.trees.tree import File, Tree
from skillc.ship import rules

LINKED = "_linked"
# Past its own links, so that a web of "see also" does not put the whole library in each bundle.
MOST_INDIRECT = 8


class Embedded(NamedTuple):
    files: dict[str, File]
    others: list[str]  # the skills that it holds all or some of
    warnings: list[Diagnostic]


def embed(
    tree: Tree, files_of: Callable[[str], Mapping[str, File]], name: str, *, links_only: bool = False
) -> Embedded:
    """`files_of` gives the files of each skill that may be copied, as they lie side by side in a target."""
    result, indirect = Embedded({}, [], []), 0
    pending = deque((name, path) for path in files_of(name))
    seen = set(pending)

    def place(owner: str, path: str) -> str:
        if owner == name:
            return path
        # Hosts would list a second SKILL.md as a skill of its own.
        entry = NESTED_ENTRY if NESTED_ENTRY not in files_of(owner) else f"SKILL.{NESTED_ENTRY}"
        return join(f"{LINKED}/{owner}", entry if path == ENTRY else path)

    while pending:
        owner, path = pending.popleft()
        file, here, new = files_of(owner)[path], place(owner, path), {}
        for reference in references_in(tree, path, file):
            if links_only and reference.kind != LINK:
                continue
            if links_only:  # such a bundle's links to folders end in no slash
                reference = reference._replace(path=reference.path.rstrip("/"))
            places = candidates(reference.kind, reference.path, f"{owner}/{path}", owner)
            found = ((*each.partition("/")[::2], from_file) for each, from_file in places)
            other, inside, from_file = next(
                (f for f in found if _reached(files_of(f[0]), f[1])), ("", "", True)
            )
            wanted = (
                _reached(files_of(other), inside)
                if other and (reference.kind == LINK or ".." in reference.path or other == owner)
                else []
            )
            start, anchor = parent(here) if from_file else "", anchor_of(reference)
            if not wanted or other == owner == name:
                continue
            if other != name and other not in result.others:
                if owner != name and (indirect := indirect + 1) > MOST_INDIRECT:
                    message = f'in the bundle of {name}, the link to "{other}" needs that skill beside it'
                    result.warnings.append(rules.LINK_NOT_BUNDLED.at(file.source, message))
                    new[reference] = spelt(reference, join(name, start), join(other, inside), anchor)
                    continue
                result.others.append(other)
            fresh = [(other, each) for each in wanted if (other, each) not in seen]
            pending += fresh
            seen.update(fresh)
            if other != owner or inside in ("", ENTRY) or anchor:
                there = place(other, inside or (ENTRY if reference.kind == LINK else ""))
                new[reference] = spelt(
                    reference._replace(path=reference.path * bool(inside)), start, there, anchor
                )
        if new:
            file = File.of(rewritten(tree.content(file), new), file.source, file.executable)
        result.files[here] = file
    return result


def _reached(files: Mapping[str, File], inside: str) -> list[str]:
    """A link to a skill brings all of it, since its text may name its scripts with no link."""
    if inside in ("", ENTRY):
        return [path for path in files if path != SIDECAR]
    return [inside] if inside in files else [path for path in files if is_within(path, inside)]
