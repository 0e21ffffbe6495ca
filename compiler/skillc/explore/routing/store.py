"""The router as a query. After an edit, only the skills that changed are indexed again."""

import marshal
import sys
from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal
from skillc.base.parallel import parallel_map
from skillc.core.queries.query import query
from skillc.core.trees.tree import Tree
from skillc.explore.routing.router import Router

if TYPE_CHECKING:
    from skillc.explore.routing.index import Counts

Body = tuple[str, bytes]  # its terms, and a byte for the count of each


class Indexed(NamedTuple):
    errors: list[Diagnostic]
    router: bytes  # `Router.data`, marshalled, which loads faster than a pickle
    documents: bytes  # what it was made from: each skill's profile and body's digest; and bodies by digest


def open_router(tree: Tree) -> Router:
    """Raises `Refusal` if the library has errors."""
    if problems := _indexed(tree, "").errors:
        raise Refusal(*problems)
    return router_of(tree)


def router_of(tree: Tree) -> Router:
    """Of the skills that load."""
    return Router(marshal.loads(_indexed(tree, "").router))


@query
def _indexed(tree: Tree, _: str) -> Indexed:
    from skillc.core.source.loader import load
    from skillc.explore.routing.model import Profile
    from skillc.explore.routing.profiles import body_counts, body_file, profiles_of
    from skillc.explore.routing.ranker import Ranker

    library, earlier = load(tree), _indexed.earlier(tree)
    profiles = profiles_of(library)
    documents = [(tuple(one), body_file(library, one.name).digest) for one in profiles.skills]
    before, bodies = marshal.loads(earlier.documents) if earlier else (list[Any](), dict[str, Body]())

    def read(name: str) -> Body:
        counts = body_counts(library, library.skills[name])
        return " ".join(counts), bytes(counts.values())

    def counts(digest: str) -> Counts:
        # Bodies share most of their words, and one copy of each halves the memory.
        return dict(zip(map(sys.intern, bodies[digest][0].split()), bodies[digest][1], strict=True))

    new = {digest: str(profile[0]) for profile, digest in documents if digest not in bodies}
    bodies.update(zip(new, parallel_map(read, list(new.values())), strict=True))
    if earlier and [one[0][0] for one in before] == [one[0][0] for one in documents]:
        changes = {
            number: ((Profile(*old[0]), counts(old[1])), (profiles.skills[number], counts(now[1])))
            for number, (old, now) in enumerate(zip(before, documents, strict=True))
            if old != now
        }
        ranker = Ranker(marshal.loads(earlier.router)[0]).updated(changes)
    else:
        ranker = Ranker.of(profiles.skills, [counts(digest) for _, digest in documents])
    kept = marshal.dumps((documents, {digest: bodies[digest] for _, digest in documents}))
    return Indexed(errors(library.diagnostics), marshal.dumps(Router.of(profiles, ranker).data), kept)
