"""What a source has on offer, whether it is a registry, a library, or folders of skills."""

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
from skillc.ship.installing.available import AvailableVersion
from skillc.ship.installing.folders import folder_versions
from skillc.ship.registry import COMPANY, SCOPES, Registry, Release, releases_in, same_version

if TYPE_CHECKING:
    from skillc.core.git.remote import Remote
    from skillc.ship.bundler import Bundler


class PackageSource(NamedTuple):
    location: str
    offers: dict[str, list[AvailableVersion]]  # each skill's versions, best first
    skipped: dict[str, Diagnostic]  # by the name that it would have had

    def offer(self, name: str, version: str = "") -> AvailableVersion | None:
        offers = self.offers.get(name, ())
        return next((one for one in offers if not version or same_version(one.version, version)), None)


@contextmanager
def open_package_source(
    source: str, ref: str | None = None, *, registry: bool | None = None
) -> Iterator[PackageSource]:
    """A repository can be both a library and a registry. Its releases win, unless `registry` is False."""
    if not is_url(source) and not os.path.exists(source):
        from skillc.core.git.remote import named_remote

        source = named_remote(".", source) or source  # such as `origin`, which `publish` takes too
    if origin_kind(source, ref) != GIT:
        with open_origin(source) as origin:
            commit = head_commit(source) if os.path.lexists(f"{source}/.git") else None
            yield _read_source(origin.location, origin.tree, commit, registry)
        return
    from skillc.core.git.remote import open_remote, without_credentials

    with open_remote(source, settings_from=".") as remote:
        location = without_credentials(remote.url)
        if ref:
            yield _read_source(location, tree_at(remote, commit := remote.fetch(ref)), commit, registry)
        else:
            yield _read_remote(location, remote, registry)


def _read_remote(location: str, remote: Remote, registry: bool | None) -> PackageSource:
    branches = Registry(remote)
    if registry is not False and any(map(branches.releases, SCOPES)):
        return _read_registry(location, [branches.releases(scope) for scope in SCOPES])
    commit, tree = branches.scope(COMPANY)
    return _read_source(location, tree, commit, registry)


def _read_source(location: str, tree: Tree, commit: str | None, registry: bool | None) -> PackageSource:
    if registry is not False and ((releases := releases_in(tree, COMPANY, commit)) or registry):
        return _read_registry(location, [releases])
    if tree.kind(SOURCE) or tree.kind(CONFIG):
        from skillc.core.engine.compile import valid_library
        from skillc.ship.bundler import Bundler

        return PackageSource(location, library_versions(Bundler(valid_library(tree)), commit), {})
    own_name = os.path.basename(location.rstrip("/")).partition(".")[0]
    return PackageSource(location, *folder_versions(tree, own_name, commit))


def _read_registry(location: str, scopes: list[dict[str, list[Release]]]) -> PackageSource:
    offers: dict[str, list[AvailableVersion]] = {}
    skipped = {}
    for release in (release for scope in scopes for releases in scope.values() for release in releases):
        try:
            record = release.record()
        except Refusal as refusal:
            skipped[release.name] = rules.SKILL_SKIPPED.at(release.folder, refusal.diagnostics[0].message)
            continue
        about = (release.version, record.get("description", ""), record.get("requires", ()))
        offers.setdefault(release.name, []).append(
            AvailableVersion(*about, release.bundle, release.commit, release.scope)
        )
    return PackageSource(location, dict(sorted(offers.items())), skipped)


def library_versions(bundler: Bundler, commit: str | None) -> dict[str, list[AvailableVersion]]:
    return {
        name: [
            AvailableVersion(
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
