"""What a source has on offer, whether it is a registry, a library, or folders of skills."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import CONFIG, SOURCE
from skillc.core.git.checkout import head_commit
from skillc.core.source.origin import GIT, is_url, open_origin, origin_kind, tree_at
from skillc.core.trees.tree import Tree
from skillc.ship import rules
from skillc.ship.installing.loose import loose_offers
from skillc.ship.installing.offers import Offer
from skillc.ship.registry import COMPANY, SCOPES, Registry, Release, releases_in, same_version

if TYPE_CHECKING:
    from skillc.core.git.remote import Remote
    from skillc.ship.bundler import Bundler


class Shelf(NamedTuple):
    location: str
    offers: dict[str, list[Offer]]  # each skill's versions, best first
    skipped: dict[str, Diagnostic]  # by the name that it would have had

    def offer(self, name: str, version: str = "") -> Offer | None:
        offers = self.offers.get(name, ())
        return next((one for one in offers if not version or same_version(one.version, version)), None)


@contextmanager
def open_shelf(source: str, ref: str | None = None, *, registry: bool | None = None) -> Iterator[Shelf]:
    """A repository can be both a library and a registry. Its releases win, unless `registry` is False."""
    if not is_url(source) and not os.path.exists(source):
        from skillc.core.git.remote import named_remote

        source = named_remote(".", source) or source  # such as `origin`, which `publish` takes too
    if origin_kind(source, ref) != GIT:
        with open_origin(source) as origin:
            commit = head_commit(source) if os.path.lexists(f"{source}/.git") else None
            yield _shelf(origin.location, origin.tree, commit, registry)
        return
    from skillc.core.git.remote import open_remote, without_credentials

    with open_remote(source, settings_from=".") as remote:
        location = without_credentials(remote.url)
        if ref:
            yield _shelf(location, tree_at(remote, commit := remote.fetch(ref)), commit, registry)
        else:
            yield _remote_shelf(location, remote, registry)


def _remote_shelf(location: str, remote: Remote, registry: bool | None) -> Shelf:
    branches = Registry(remote)
    if registry is not False and any(map(branches.releases, SCOPES)):
        return _registry_shelf(location, [branches.releases(scope) for scope in SCOPES])
    commit, tree = branches.scope(COMPANY)
    return _shelf(location, tree, commit, registry)


def _shelf(location: str, tree: Tree, commit: str | None, registry: bool | None) -> Shelf:
    if registry is not False and ((releases := releases_in(tree, COMPANY, commit)) or registry):
        return _registry_shelf(location, [releases])
    if tree.kind(SOURCE) or tree.kind(CONFIG):
        from skillc.core.engine.compile import valid_library
        from skillc.ship.bundler import Bundler

        return Shelf(location, library_offers(Bundler(valid_library(tree)), commit), {})
    own_name = os.path.basename(location.rstrip("/")).partition(".")[0]
    return Shelf(location, *loose_offers(tree, own_name, commit))


def _registry_shelf(location: str, scopes: list[dict[str, list[Release]]]) -> Shelf:
    offers: dict[str, list[Offer]] = {}
    skipped = {}
    for release in (release for scope in scopes for releases in scope.values() for release in releases):
        try:
            record = release.record()
        except Refusal as refusal:
            skipped[release.name] = rules.SKILL_SKIPPED.at(release.folder, refusal.diagnostics[0].message)
            continue
        about = (release.version, record.get("description", ""), record.get("requires", ()))
        offers.setdefault(release.name, []).append(
            Offer(*about, release.bundle, release.commit, release.scope)
        )
    return Shelf(location, dict(sorted(offers.items())), skipped)


def library_offers(bundler: Bundler, commit: str | None) -> dict[str, list[Offer]]:
    return {
        name: [
            Offer(
                bundler.version_of(name),
                built.description,
                bundler.requires(name),
                partial(bundler.bundle, name),
                commit,
                internal=name not in bundler.shipped,
            )
        ]
        for name, built in bundler.built.items()
    }
