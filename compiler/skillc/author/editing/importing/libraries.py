"""What a whole library has beside its skills: one of skillc's, or a SkillPack One repository."""

from skillc.author.editing.importing.placement import Item
from skillc.author.editing.importing.sources import Source
from skillc.base.paths import (
    DEFAULT_PATHS,
    ENTRY,
    EVALS,
    KNOWLEDGE,
    MANIFEST,
    PACKS,
    PATTERNS,
    SHARED,
    SOURCE,
    TAXONOMY,
    basename,
    join,
    parent,
)
from skillc.core.engine.ownership import manifest_in
from skillc.core.trees.tree import FILE, FOLDER

# Where each file or folder is in the origin, and where it goes. The first that matches counts.
_COMMON = {path: path for path in (SHARED, TAXONOMY, PACKS, PATTERNS, EVALS, "runtime")}
_SKILLPACK = {
    "taxonomy/taxonomy.yaml": TAXONOMY,
    "taxonomy": f"{KNOWLEDGE}/taxonomy",
    ".skill-system/knowledge/index.md": "",  # generated, as build/knowledge.md is
    ".skill-system/knowledge": KNOWLEDGE,
    ".skill-system": KNOWLEDGE,
}


def is_skillpack(source: Source) -> bool:
    signs = (join(source.below, path) for path in ("taxonomy/taxonomy.yaml", ".skill-system"))
    return source.tree.kind(join(source.below, SOURCE)) == FOLDER and any(map(source.tree.kind, signs))


def built_folders(source: Source) -> set[str]:
    """The skill folders that skillc generated, in the folder asked for or in this library."""
    bases = {source.below, ""} if source.in_place else {source.below}
    return {
        join(base, parent(path))
        for base in bases
        for path in manifest_in(source.tree, join(base, MANIFEST)).files
        if basename(path) == ENTRY
    }


def projected_folders(source: Source) -> set[str]:
    """SkillPack One keeps no manifest. Its outputs are the folders that are named after a source."""
    if not is_skillpack(source):
        return set()
    tree = source.tree
    names = {
        basename(parent(path)) for path, _ in tree.walk(join(source.below, SOURCE)) if basename(path) == ENTRY
    }
    roots = (join(source.below, root) for root in DEFAULT_PATHS.values())
    return {f"{root}/{name}" for root in roots for name in tree.entries(root) if name in names}


def library_files(source: Source, *, whole: bool) -> list[Item]:
    """Unless `whole`, only the shared files, which templates and contracts name."""
    tree, below = source.tree, source.below
    if tree.kind(join(below, SOURCE)) != FOLDER:
        return []
    moves = {SHARED: SHARED} if not whole else _COMMON | (_SKILLPACK if is_skillpack(source) else {})
    items: dict[str, Item] = {}
    for theirs, ours in moves.items():
        top = join(below, theirs)
        for path in [top] * tree.is_source(top) if tree.kind(top) == FILE else tree.sources_in(top):
            if path not in items:
                items[path] = Item(path, ours and ours + path[len(top) :])
    stays = source.in_place and not below
    return [i for i in items.values() if i.destination and not (stays and i.destination == i.origin)]
