"""Keeps the router between commands, in cache files of its own, which a build never opens."""

import sys
from typing import TYPE_CHECKING

from skillc.core.trees.cache import load_cache, save_cache
from skillc.core.trees.tree import digest_of
from skillc.core.trees.work import WorkTree
from skillc.explore.routing.router import Router

if TYPE_CHECKING:
    from skillc.core.source.model import Library
    from skillc.explore.routing.index import Counts


def open_router(work: WorkTree) -> Router:
    """While nothing on disk has changed, the library is not loaded. Raises `Refusal` if it has errors."""
    if "router" in work.results:
        key, data = load_cache(work.root, "router") or (None, ())
        if key == work.results["router"]:
            return Router(data)
    from skillc.core.engine.compile import valid_library

    return router_for(work, valid_library(work))


def router_for(work: WorkTree, library: Library) -> Router:
    """`Router.of(library)` for the library of `work`, reading only the bodies that are new."""
    from skillc.explore.routing.profiles import body_file, profiles_of

    profiles = profiles_of(library)
    digests = [body_file(library, one.name).digest for one in profiles.skills]
    key = digest_of(ascii((profiles, digests)).encode())
    stored, data = load_cache(work.root, "router") or (None, ())
    if stored != key:
        bodies = Bodies(load_cache(work.root, "router-bodies"))
        has_new = not bodies.packed.keys() >= {*digests}
        data = Router.of(library, bodies.of(library), profiles).data
        if work.stat_cache.writable:
            if has_new:
                save_cache(work.root, "router-bodies", {digest: bodies.packed[digest] for digest in digests})
            save_cache(work.root, "router", (key, data))
    work.keep("router", key)
    return Router(data)


class Bodies:
    """The terms of skills' bodies. Each is read once, however many libraries have it."""

    def __init__(self, packed: dict[str, tuple[str, bytes]] | None = None) -> None:
        self.packed = packed or {}  # by digest: the terms, and a byte for the count of each
        self._counts: dict[str, Counts] = {}

    def of(self, library: Library) -> list[Counts]:
        from skillc.base.parallel import parallel_map
        from skillc.explore.routing.profiles import body_counts, body_file, routable

        def read(name: str) -> tuple[str, bytes]:
            counts = body_counts(library, library.skills[name])
            return " ".join(counts), bytes(counts.values())

        digests = {skill.name: body_file(library, skill.name).digest for skill in routable(library)}
        new = [name for name, digest in digests.items() if digest not in self.packed]
        self.packed.update(zip((digests[name] for name in new), parallel_map(read, new), strict=True))
        for digest in {*digests.values()} - self._counts.keys():
            found, times = self.packed[digest]
            # Bodies share most of their words, and one copy of each halves the memory.
            self._counts[digest] = dict(zip(map(sys.intern, found.split()), times, strict=True))
        return [self._counts[digest] for digest in digests.values()]
