"""Whether a file that a skill names outside its folder can come with it, for `install` and `import` alike."""

import os
import posixpath
from collections.abc import Sequence

from skillc.base.paths import ancestors, is_within, join, parent
from skillc.core.formats.named_paths import PLUGIN
from skillc.core.source.model import is_marked_internal
from skillc.core.source.published import Candidate, is_hidden
from skillc.core.source.references import LINK, Reference, candidates, deepest_folder
from skillc.core.source.walk import TO_PRIVATE, LeftOut, holds_key
from skillc.core.trees.tree import FILE, FOLDER, NOT_FETCHED, Tree
from skillc.core.trees.work import WorkTree

OUTSIDE_SOURCE = "is outside the source"


def is_private(tree: Tree, path: str, folder: str) -> bool:
    """A file that was never published with the skill at `folder`, or that holds a key or a login.

    Where the skill itself is not committed, only a hidden name tells such a file.
    """
    is_untracked = isinstance(tree, WorkTree) and not tree.git.is_tracked(path)
    if is_untracked and isinstance(tree, WorkTree):
        own_top = folder.partition("/")[0]  # such as .claude, which hides the skill too
        is_tucked_away = is_hidden(path.removeprefix(f"{own_top}/")) or ".local." in path
        if is_tucked_away or tree.git.is_tracked(folder):
            return True
    return tree.kind(path) == FILE and holds_key(tree, path)


def internal_folders(candidates: Sequence[Candidate]) -> set[str]:
    """Those of the skills that a repository keeps for its own people. An example or a template is not one."""
    public = {one.name for one in candidates if not one.withheld}

    def is_internal(one: Candidate) -> bool:
        is_for_contributors = is_hidden(one.found.folder) and one.name not in public
        return is_for_contributors or is_marked_internal(one.found.frontmatter)

    return {one.found.folder for one in candidates if one.withheld and is_internal(one)}


def unlink_internal(candidates: Sequence[Candidate]) -> None:
    """Take out of each other skill the files that a symlink brings from an internal one."""
    internal = internal_folders(candidates)
    for found in (one.found for one in candidates if internal and one.found.folder not in internal):
        closed = internal - {parent(found.files[found.entry].source), *ancestors(found.folder), ""}
        for path in [p for p, file in found.files.items() if not closed.isdisjoint(ancestors(file.source))]:
            del found.files[path]
            found.left_out.append(LeftOut(join(found.folder, path), TO_PRIVATE, "", found.folder, False))


def why_out_of_reach(tree: Tree, reference: Reference, origin: str, folder: str) -> str:
    """For a reference that leads to no file of the tree: why, unless it is a mere example."""
    for place, _ in candidates(reference.kind, reference.path, origin, folder):
        if place.partition("/")[0] == ".." or not reference.path:
            continue
        if (last := deepest_folder(tree, place)) is None and tree.resolve(place) is None:
            return "is a symlink that leads out of the source"
        for up in ancestors(place) if last is None else [last]:
            if up and tree.kind(up) == FOLDER and not tree.entries(up):
                exclusion = tree.exclusions(up).get(up)
                if exclusion and exclusion.reason == NOT_FETCHED:
                    return f"is in the submodule {up}, which was not fetched"
    return OUTSIDE_SOURCE if _is_beyond(tree, reference, origin, folder) else ""


def _is_beyond(tree: Tree, reference: Reference, origin: str, folder: str) -> bool:
    """A source may be one folder of a repository. What lies outside it is named, and never read."""
    climbs = ".." in reference.path
    if reference.kind != PLUGIN and not (climbs or "skills/" in reference.path):
        return False
    if not isinstance(tree, WorkTree):
        place = posixpath.normpath(join(parent(origin), reference.path))
        return reference.kind == LINK and place.startswith("../")
    root = tree.root.replace(os.sep, "/").lstrip("/")
    top = tree.checkout.top.replace(os.sep, "/").lstrip("/") if tree.checkout and not climbs else ""
    places = candidates(reference.kind, reference.path, join(root, origin), join(root, folder))
    return any(
        is_within(place, top) and not is_within(place, root) and os.path.exists(f"/{place}")
        for place, _ in places
    )
