"""Reads only the skills that were asked for, where the rest of a repository cannot affect them."""

from collections.abc import Collection

from skillc.base import limits
from skillc.base.parallel import parallel_map
from skillc.base.paths import ENTRY, ancestors, basename, is_skill_name, is_within, join
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.source.discovery import Discovery, Found, discover
from skillc.core.source.references import Located, Resolver, body_start
from skillc.core.source.scripts import reached_by
from skillc.core.source.walk import Policy, walk
from skillc.core.trees.tree import Tree
from skillc.ship.bundle import BUNDLE_MANIFEST

_MOST_NAMES = 20


def discover_only(tree: Tree, names: Collection[str]) -> Discovery | None:
    """None unless each name is that of exactly one skill, which uses nothing outside its folder."""
    if not 0 < len(names) <= _MOST_NAMES or not all(map(is_skill_name, names)):
        return None
    skills, wanted = walk(tree, [""], Policy(("",), foreign=True)).skills, [name.encode() for name in names]
    entries = {folder: files[ENTRY] for folder, files in skills.items() if ENTRY in files}
    files = tree.files(entries.values())

    def may_be_wanted(folder: str) -> bool:
        if (file := files[entries[folder]]).size > limits.MARKDOWN_BYTES or basename(folder) in names:
            return True
        content = tree.content(file)
        return any(name in content and name in content[: body_start(content)] for name in wanted)

    answers = parallel_map(may_be_wanted, list(entries), 500)
    kept = {folder for folder, answer in zip(entries, answers, strict=True) if answer}
    related = kept.union(*map(ancestors, kept))
    found = discover(tree, skip=[f for f in entries if f not in related and kept.isdisjoint(ancestors(f))])
    chosen = [one for one in found.skills if one.name in names]
    is_plain = sorted(one.name for one in chosen) == sorted(set(names))
    return found if is_plain and all(_stands_alone(tree, one) for one in chosen) else None


def _stands_alone(tree: Tree, skill: Found) -> bool:
    resolver = Resolver(tree, {"": Located((skill.folder,), skill.files)})
    for path, file in skill.files.items():
        if path.endswith(MARKDOWN_SUFFIXES) and not resolver.is_self_contained("", path, file):
            return False
        reached = (one.path for one in reached_by(tree, join(skill.folder, path), file))
        if not all(is_within(place, skill.folder) for place in (file.source, *reached)):
            return False
    return not skill.problems and BUNDLE_MANIFEST not in skill.files  # a bundle may require others
