"""What a source has on offer, whether it is a registry, a library, or folders of skills."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import CONFIG, SOURCE, basename, is_within, join, parent
from skillc.base.text import some
from skillc.core.git.checkout import head_commit
from skillc.core.source.address import Address, is_url, parse_address
from skillc.core.source.components import PLACES
from skillc.core.source.origin import GIT, Origin, open_origin, origin_at, origin_kind, tree_at
from skillc.core.source.plugins import MANIFESTS
from skillc.ship import rules
from skillc.ship.installing.available import AvailableVersion, PackageSource
from skillc.ship.installing.folders import SkillFolders
from skillc.ship.registry import COMPANY, SCOPES, Registry, Release, releases_in

if TYPE_CHECKING:
    from skillc.core.git.remote import Consent
    from skillc.ship.bundler import Bundler


def address_of(typed: str, ref: str | None = None) -> Address:
    if not is_url(typed) and not os.path.exists(typed):
        from skillc.core.git.remote import named_remote

        typed = named_remote(".", typed) or typed  # such as `origin`, which `publish` takes too
    return parse_address(typed, ref)


def remote_plugin(provider: PackageSource, name: str) -> Address | None:
    """Where a marketplace has a plugin. It may name another server, and nothing on this machine."""
    typed, inside = provider.elsewhere[name]
    try:
        address = parse_address(typed, None)
    except UsageError:
        return None
    if os.path.exists(address.place) or not re.match(
        r"(?:https?|ssh|git)://|[\w.-]+@[\w.-]+:", address.place
    ):
        return None
    return address._replace(path=inside.removeprefix("./").strip("/") or address.path)


@contextmanager
def open_package_source(
    address: Address,
    *,
    registry: bool | None = None,
    scope: str | None = None,
    plugins: bool = False,
    consent: Consent | None = None,
    only: Collection[str] = (),
) -> Iterator[PackageSource]:
    """A repository can be both a library and a registry. Its releases win, unless `registry` is False.

    With a `scope`, only that scope's releases are on offer. With `plugins`, each plugin is on offer too.
    `only` has the names of the skills that are wanted, if they are known, which may save reading the others.
    """
    registry = False if plugins else registry  # a registry holds only skills

    def read(origin: Origin, scope: str | None) -> PackageSource:
        source = _read_source(origin, registry, scope, () if plugins else only)
        if not plugins:
            return source._replace(notes=[*source.notes, *_components_left(source, origin)])
        from skillc.ship.installing.plugins import with_plugins

        return with_plugins(source, origin)

    if origin_kind(address.place, address.ref) != GIT:
        with open_origin(address) as origin:
            commit = head_commit(address.place) if os.path.lexists(f"{address.place}/.git") else None
            yield read(origin._replace(commit=commit), scope)
        return
    from skillc.core.git.remote import open_remote, without_credentials

    with open_remote(address.place, settings_from=".", consent=consent) as remote:
        if address.ref or address.page or address.path:
            yield read(origin_at(remote, address), scope)
            return
        location, branches = without_credentials(remote.url), Registry(remote)
        scopes = [scope] if scope else SCOPES
        if scope or (registry is not False and any(map(branches.releases, scopes))):
            yield _read_registry(location, [branches.releases(one) for one in scopes])._replace(
                scoped=bool(scope)
            )
        else:
            commit = branches.scope(COMPANY)[0]
            yield read(Origin(GIT, location, tree_at(remote, commit), commit), None)


def _components_left(source: PackageSource, origin: Origin) -> Iterator[Diagnostic]:
    """A quick look beside the skills, since finding every plugin would slow each install."""
    beside = {parent(parent(offers[0].folder)) for offers in source.offers.values()} | {origin.below}
    tree, places = origin.tree, [usual for _, usual in PLACES.values()]
    if found := [
        folder or "its top folder"
        for folder in sorted(beside)
        if is_within(folder, origin.below)
        and tree.kind(join(folder, MANIFESTS["claude-code"]))
        and any(tree.kind(join(folder, place)) for place in places)
    ]:
        yield rules.SKILLS_ONLY.at("", f"the source has other components too, in {some(found, 3)}")


def _read_source(
    origin: Origin, registry: bool | None, scope: str | None, only: Collection[str]
) -> PackageSource:
    tree, location, commit = origin.tree, origin.location, origin.commit
    path = origin.below if origin.kind == GIT else ""
    if scope not in (None, COMPANY):
        raise UsageError(f"the {scope} scope is a branch of a Git remote; name the remote, with no revision")
    if (
        registry is not False
        and not path
        and ((releases := releases_in(tree, COMPANY, commit)) or registry or scope)
    ):
        return _read_registry(location, [releases])._replace(ref=origin.ref, scoped=bool(scope))
    if not tree.kind(SOURCE) and not tree.kind(CONFIG):
        source = SkillFolders(tree, location, origin.below, commit, only).source()
        return source._replace(ref=origin.ref, path=path)
    from skillc.core.engine.compile import valid_library
    from skillc.ship.installing.libraries import library_offers

    library = valid_library(tree)
    offers = library_offers(library, location, commit)
    outputs = [target.path for target in library.settings.targets]
    for name, [offer] in offers.items() if path else ():
        is_exact = offer.folder == path or (
            basename(path) == name and any(is_within(path, o) for o in outputs)
        )
        is_inside = is_within(offer.folder, path) or any(is_within(output, path) for output in outputs)
        offers[name] = [offer._replace(internal=not is_exact and (offer.internal or not is_inside))]
    return PackageSource(
        location, offers, ref=origin.ref, path=path, tree=None if library.held_back else library.tree
    )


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
    """Each skill as the bundle that `package` makes."""
    return {
        name: [
            AvailableVersion(
                bundler.version_of(name),
                built.description,
                bundler.requires(name),
                partial(bundler.bundle, name),
                commit,
                internal=name not in bundler.shipped,
                folder=built.skill.folder if built.skill else "",
            )
        ]
        for name, built in bundler.built.items()
    }
