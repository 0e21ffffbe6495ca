"""Reads a folder of skills that is no skillc library, as `init` would adopt it. Nothing is written."""

import json

from skillc.author.editing.layout import find_layout
from skillc.base.errors import UsageError
from skillc.base.paths import BUILD, CONFIG, ENTRY, KNOWLEDGE, PACKS
from skillc.base.text import some
from skillc.core.trees.overlay import Overlay
from skillc.core.trees.tree import FOLDER, LINK, File, Tree

# At the top of a repository these are no skills. In a folder that a host reads, they are ordinary names.
_ALSO_SKILL_NAMES = (BUILD, KNOWLEDGE, PACKS, "evals", "test", "tests")


def adopted(tree: Tree) -> tuple[Tree, dict[str, str]]:
    """The tree with settings, and why each skill that they pass over is left out."""
    layout, top = find_layout(tree), tree.entries("")
    sources, passed_over = list(layout.sources), dict(layout.passed_over)
    if ENTRY not in top and (not sources or "." in sources):
        for name in _ALSO_SKILL_NAMES:
            if top.get(name) == FOLDER and tree.kind(f"{name}/{ENTRY}") and tree.is_source(name):
                sources.append(name)
                passed_over.pop(name, None)
        for name in (name for name, kind in top.items() if kind == LINK and tree.resolve(name) is None):
            passed_over[name] = "it is a symlink out of this folder; serve the folder that it leads to"
    if not sources and not layout.plugins:
        reasons = some([f"{path} ({why})" for path, why in passed_over.items()])
        raise UsageError("there is no skill to serve in this folder" + (reasons and f"; left out: {reasons}"))
    overlay = Overlay(tree)
    overlay.put(CONFIG, tree, File.of(json.dumps({"sources": sources}), CONFIG))
    return overlay, passed_over
