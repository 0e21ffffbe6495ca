"""The skills that a library has on offer."""

from collections.abc import Collection, Sequence
from functools import cache, partial

from skillc.core.source.model import Library
from skillc.ship.bundle import Bundle
from skillc.ship.bundler import Bundler, without_named_paths
from skillc.ship.carrying import HostFolder
from skillc.ship.installing.available import AvailableVersion
from skillc.ship.installing.sources import library_versions


def library_offers(library: Library, location: str, commit: str | None) -> dict[str, list[AvailableVersion]]:
    """Each host folder gets the form that the library would build for it."""
    bundler_for = cache(partial(Bundler, library, "", location))
    bundler = bundler_for("plugin")

    def fitted(name: str, folders: Sequence[HostFolder]) -> list[Bundle]:
        skill = bundler.built[name].skill
        if not (skill and skill.variants):
            return bundler.fitted(name, folders)
        return [bundler_for("claude" if to.expands else "agents").fitted(name, [to])[0] for to in folders]

    @cache
    def linking_bundler() -> Bundler:
        return Bundler(without_named_paths(library))

    def as_linked(name: str, locked: Collection[str]) -> Bundle:
        return linking_bundler().as_linked(name, locked)

    return {
        name: [offer._replace(fitted=partial(fitted, name), as_linked=partial(as_linked, name))]
        for name, [offer] in library_versions(bundler, commit).items()
    }
