"""Spreads the work on many bundles over the cores. Results go on referring to the one tree."""

import io
import pickle
from collections.abc import Callable, Sequence
from typing import Any

from skillc.base.parallel import parallel_map
from skillc.core.trees.tree import File, Tree

_SKILLS_PER_WORKER = 25


def for_each_skill[T, R](work: Callable[[T], R], items: Sequence[T], tree: Tree | None) -> list[R]:
    """`[work(item) for item in items]`, where the results hold no other tree than `tree`."""
    # Reading a submodule may ask the user a question, which only the first process can do.
    if tree is None or len(items) < 2 * _SKILLS_PER_WORKER or tree.kind(".gitmodules"):
        return [work(item) for item in items]

    class Packer(pickle.Pickler):
        def reducer_override(self, one: object) -> Any:
            if one is tree:
                return Tree, ()
            return (File, tuple(one)) if isinstance(one, File) else NotImplemented

    class Unpacker(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            return (lambda: tree) if name == Tree.__name__ else super().find_class(module, name)

    def packed(item: T) -> bytes:
        Packer(stream := io.BytesIO()).dump(work(item))
        return stream.getvalue()

    return [Unpacker(io.BytesIO(one)).load() for one in parallel_map(packed, items, _SKILLS_PER_WORKER)]
