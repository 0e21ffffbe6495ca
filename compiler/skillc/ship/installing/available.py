"""What a source has on offer, before any skill's files are read."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.core.trees.tree import Tree
from skillc.ship.bundle import Bundle
from skillc.ship.carrying import HostFolder
from skillc.ship.registry import same_version

if TYPE_CHECKING:
    from skillc.core.hosts.table import Host
    from skillc.ship.installing.destination import Destination

PLUGIN_PREFIX = "plugin-"  # as a pack is on offer as `pack-ID`


class AvailableVersion(NamedTuple):
    version: str
    description: str
    requires: Sequence[str]
    bundle: Callable[[], Bundle]  # verifies it
    commit: str | None
    scope: str | None = None
    internal: bool = False  # installed only by its exact name
    # The skill as each of some host folders gets it. None for a release, which is installed as it is.
    fitted: Callable[[Sequence[HostFolder]], list[Bundle]] | None = None
    folder: str = ""  # in the source
    notes: tuple[Diagnostic, ...] = ()  # about the other skills of its name
    stated_name: str = ""  # where it is offered under another
    # For a plugin: its commands and subagents as those hosts get them, with paths from the destination's top.
    components: Callable[[Destination, Sequence[Host]], Bundle] | None = None
    rivals: tuple[Callable[[], Bundle], ...] = ()  # the other skills of its name, which a lock file may pin
    # For a library's skill: the bundle with these paths in which only links were followed.
    as_linked: Callable[[Collection[str]], Bundle] | None = None


class PackageSource(NamedTuple):
    location: str
    offers: dict[str, list[AvailableVersion]]  # each skill's versions, best first
    skipped: Mapping[str, Diagnostic] = {}  # what should be on offer and is not, by the name it would have
    notes: Sequence[Diagnostic] = ()  # what is left out on purpose
    ref: str | None = None
    path: str = ""  # the folder of it that was asked for
    scoped: bool = False  # one scope of a registry was asked for
    elsewhere: Mapping[str, tuple[str, str]] = {}  # by skipped plugin: its repository, and its folder there
    unfetched: Sequence[str] = ()  # the submodules that the user has not agreed to fetch
    tree: Tree | None = None  # the one that has all of its files; a registry has one for each scope

    def offer(self, name: str, version: str = "") -> AvailableVersion | None:
        offers = self.offers.get(name, ())
        return next((one for one in offers if not version or same_version(one.version, version)), None)
