"""Keeps the router between commands, in cache files of its own, which a build never opens."""

from __future__ import annotations

from typing import TYPE_CHECKING

from skillc.routing.router import Router
from skillc.trees.cache import load_cache, save_cache
from skillc.trees.tree import digest_of
from skillc.trees.work import WorkTree

if TYPE_CHECKING:
    from skillc.routing.index import Counts
    from skillc.source.model import Library

KnownBodies = dict[str, tuple[str, bytes]]  # by digest: a body's terms, and a byte for the count of each


def open_router(work: WorkTree) -> Router:
    """While nothing on disk has changed, the library is not loaded. Raises `Refusal` if it has errors."""
    if "router" in work.results:
        key, data = load_cache(work.root, "router") or (None, ())
        if key == work.results["router"]:
            return Router(data)
    from skillc.engine.compile import valid_library

    return router_for(work, valid_library(work))


def router_for(work: WorkTree, library: Library) -> Router:
    """`Router.of(library)` for the library of `work`, reading only the bodies that are new."""
    from skillc.routing.profiles import body_file, profiles_of

    profiles = profiles_of(library)
    digests = [body_file(library, one.name).digest for one in profiles.skills]
    key = digest_of(ascii((profiles, digests)).encode())
    stored, data = load_cache(work.root, "router") or (None, ())
    if stored != key:
        known: KnownBodies = load_cache(work.root, "router-bodies") or {}
        data = Router.of(library, bodies_of(library, known), profiles).data
        if work.snapshot.writable:
            save_cache(work.root, "router-bodies", {digest: known[digest] for digest in digests})
            save_cache(work.root, "router", (key, data))
    work.keep("router", key)
    return Router(data)


def bodies_of(library: Library, known: KnownBodies) -> list[Counts]:
    """The terms of each routable skill's body. Those that are not in `known` are read, and added to it."""
    from skillc.base.parallel import parallel_map
    from skillc.routing.profiles import body_counts, body_file, routable

    def read(name: str) -> tuple[str, bytes]:
        counts = body_counts(library, library.skills[name])
        return " ".join(counts), bytes(counts.values())

    digests = {skill.name: body_file(library, skill.name).digest for skill in routable(library)}
    new = [name for name, digest in digests.items() if digest not in known]
    known.update(zip((digests[name] for name in new), parallel_map(read, new), strict=True))
    packed = (known[digest] for digest in digests.values())
    return [dict(zip(found.split(), times, strict=True)) for found, times in packed]
