"""Works out where a repository keeps its skills, for `init` to write down."""

from collections import Counter
from typing import NamedTuple

from skillc.base.paths import ancestors, basename, is_within, join, parent
from skillc.core.source.model import Plugin
from skillc.core.source.published import Manifests, why_not_published
from skillc.core.source.scan import NOT_SHIPPED
from skillc.core.source.walk import Policy, walk
from skillc.core.trees.tree import Tree


class Layout(NamedTuple):
    sources: list[str]
    passed_over: dict[str, str]  # each folder with a SKILL.md that is no skill of the library, and why
    plugins: list[Plugin]

    @property
    def is_empty(self) -> bool:
        return not self.sources and not self.plugins


def find_layout(tree: Tree) -> Layout:
    manifests = Manifests(tree)
    plugins, stated = manifests.plugins, manifests.folders
    found = walk(tree, [""], Policy(("",), foreign=True))
    passed_over = {one.path: f"it {one.why}" for one in found.left_out if one.holds_skills}
    roots, excluded = set[str](), []
    for folder in found.skills:
        if why := _why_not(folder, set(found.skills), stated):
            passed_over[folder] = why
            excluded += [folder] * (not any(up in found.skills for up in ancestors(folder)))
        else:
            above = ancestors(folder)
            roots.add(next((up for up in above if basename(up) == "skills"), above[-1] if above else ""))
    roots.update(root for root in stated if basename(root) == "skills")
    if "" in roots:
        roots = {root for root in roots if not root or root[0] == "."}
    sources = _as_globs(roots, {one.folder for one in plugins})
    reached = [
        f
        for f in excluded
        if any(is_within(f, root) for root in roots) and NOT_SHIPPED.isdisjoint(f.split("/")[:-1])
    ]
    return Layout(sources + [f"!{folder}" for folder in reached], passed_over, plugins)


def _why_not(folder: str, skills: set[str], stated: set[str]) -> str:
    if folder in stated or parent(folder) in stated - {""}:
        return ""
    if outer := next((up for up in ancestors(folder) if up in skills), None):
        return f"it is a file of {outer}"
    return why_not_published(folder)


def _as_globs(roots: set[str], plugins: set[str]) -> list[str]:
    """`plugins/a/skills` stands for `plugins/*/skills`, so that a new plugin counts too."""

    def general(root: str) -> str:
        return (
            join(parent(parent(root)), "*/skills")
            if root.count("/") > 1 and basename(root) == "skills"
            else root
        )

    alike = Counter(map(general, roots))
    written = {general(r) if alike[general(r)] > 1 or parent(r) in plugins else r for r in roots}
    return sorted((one or "." for one in written), key=lambda one: (one[0] == "." != one, one))
