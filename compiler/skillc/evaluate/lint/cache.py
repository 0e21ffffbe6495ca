"""Runs lint's jobs on every core, and keeps their results under keys that name all their inputs.

This is not the tree's memo, which a build prunes and has to load.
"""

import hashlib
import marshal
from collections.abc import Callable, Mapping
from typing import Any

from skillc.base.parallel import in_background, parallel_map
from skillc.core.trees.cache import load_cache, save_cache
from skillc.core.trees.tree import Tree
from skillc.core.trees.work import WorkTree

Jobs = Mapping[bytes, Callable[[], Any]]

_NAME = "lint"
_JOBS_FOR_A_PROCESS = 50


def key_of(*inputs: Any) -> bytes:
    """For plain data. Version 2 of `marshal` gives equal bytes for equal values."""
    return hashlib.sha256(marshal.dumps(inputs, 2)).digest()


def results_of(tree: Tree, short: Jobs, long: Jobs, *, prune: bool) -> list[Any]:
    """A long job gets a process of its own while the short ones are shared out."""
    root = tree.root if isinstance(tree, WorkTree) and tree.stat_cache.writable else ""
    known: dict[bytes, Any] = (root and load_cache(root, _NAME)) or {}
    before = len(known)
    new = [key for key in short if key not in known]
    is_busy = len(new) >= _JOBS_FOR_A_PROCESS
    waits = {key: in_background(job) for key, job in long.items() if is_busy and key not in known}
    try:
        known.update(zip(new, parallel_map(lambda key: short[key](), new, _JOBS_FOR_A_PROCESS), strict=True))
    finally:
        known.update({key: result for key, wait in waits.items() if (result := wait()) is not None})
    known.update({key: job() for key, job in long.items() if key not in known})
    used = {key: known[key] for key in (*short, *long)}
    if len(known) > before and root:
        save_cache(root, _NAME, used if prune else known)
    return list(used.values())
