"""`install`, `update` and `uninstall`: each works out its steps, and one path checks and takes them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import groupby
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal, UsageError
from skillc.core.engine.build import exclusively
from skillc.core.engine.report import Report
from skillc.core.hosts.table import Host, choose_hosts
from skillc.core.source.model import Record
from skillc.core.source.origin import FOLDER, origin_kind
from skillc.ship import rules
from skillc.ship.choice import choose, named, with_members
from skillc.ship.installing.available import AvailableVersion
from skillc.ship.installing.destination import Destination, Lock
from skillc.ship.installing.placement import JOURNAL, Placement
from skillc.ship.installing.sources import PackageSource, open_package_source
from skillc.ship.installing.steps import Step, objections, step_to

Steps = Callable[[Lock], Iterator[Step | Diagnostic]]


class InstallResult(NamedTuple):
    steps: list[Step]
    report: Report  # if it has failed, nothing was written


class Installer:
    def __init__(
        self,
        destination: Destination,
        agrees: Callable[[list[Step]], bool],
        *,
        dry_run: bool = False,
        force: bool = False,
    ) -> None:
        """`agrees` is asked about the steps that have questions, once nothing else stands in the way."""
        self.destination, self.agrees, self.dry_run, self.force = destination, agrees, dry_run, force
        self._open = ExitStack()

    def install(
        self,
        source: str,
        ref: str | None,
        selectors: Sequence[str],
        excluded: Sequence[str],
        hosts: Sequence[str],
    ) -> InstallResult:
        """A selector may end in `@version`. More hosts add to those that a skill already has."""
        chosen_hosts = choose_hosts(self.destination.hosts, hosts)

        def steps(lock: Lock) -> Iterator[Step | Diagnostic]:
            provider = self._open.enter_context(open_package_source(source, ref))
            offers, by_name, pinned = _chosen(provider, selectors, excluded)
            yield from () if selectors else provider.skipped.values()
            for name, offer in offers.items():
                before = lock.get(name)
                asked = {
                    "source": self.destination.stored_source(provider.location),
                    "ref": ref,
                    "named": name in by_name or (before or {}).get("named"),
                    "pinned": name in pinned,
                }
                its_hosts = self._hosts(before, chosen_hosts) or self.destination.default_hosts()
                yield step_to(self.destination, offer, before, its_hosts, asked)

        return self._take(steps, keep_edits=True)

    def update(self, selectors: Sequence[str]) -> InstallResult:
        def steps(lock: Lock) -> Iterator[Step | Diagnostic]:
            found: dict[str, Step] = {}
            for group in _by_source(lock, choose(_requires(lock), selectors), "ref"):
                yield from self._follow_source(lock, group, found)
            after = lock | {name: step.after or {} for name, step in found.items()}
            found |= {name: Step(name, lock[name], None) for name in _orphans(lock, after)}
            yield from found.values()

        return self._take(steps, keep_edits=True)

    def restore(self, source: str | None = None) -> InstallResult:
        """Make the folders exactly what the lock file says. A skill that already is needs no source."""

        def steps(lock: Lock) -> Iterator[Step | Diagnostic]:
            if not lock:
                raise UsageError(f"there is no {self.destination.lock_path} with skills to restore")
            unsound = [name for name, entry in lock.items() if self.destination.differing(name, entry)]
            for group in _by_source(lock, unsound, "commit"):
                wanted = {name: lock[name] for name in group}
                for provider in self._sources_as_locked(wanted[group[0]], source):
                    for name, entry in list(wanted.items()):
                        offer = provider.offer(name, entry["version"])
                        if offer and (bundle := offer.bundle()).digest == entry["digest"]:
                            yield Step(name, wanted.pop(name), entry, bundle)
                    if not wanted:
                        break
                for name, entry in wanted.items():
                    message = f"{source or entry['source']} does not have {name} as it was locked"
                    yield rules.NOT_AS_LOCKED.at(self.destination.lock_path, message)

        return self._take(steps, keep_edits=False)

    def uninstall(self, selectors: Sequence[str]) -> InstallResult:
        """With no selector, everything. A pack takes along the members that nothing else asked for."""

        def steps(lock: Lock) -> Iterator[Step]:
            gone = {name for one in selectors for name in named(one, lock, lock)} if selectors else {*lock}
            after = {name: entry for name, entry in lock.items() if name not in gone}
            return (Step(name, lock[name], None) for name in sorted({*gone, *_orphans(lock, after)}))

        return self._take(steps, keep_edits=False)

    def _follow_source(self, lock: Lock, group: list[str], found: dict[str, Step]) -> Iterator[Diagnostic]:
        """Add to `found` the newest step for each of one source's skills, and for packs' new members."""
        first = lock[group[0]]
        source = self.destination.source_of(first)
        provider = self._open.enter_context(
            open_package_source(source, first.get("ref"), registry="scope" in first)
        )
        pending = [(name, lock[name]) for name in group]  # a new member goes by its pack's entry
        for name, like in pending:
            if name in found:
                continue
            before = lock.get(name, {})
            offer = provider.offer(name, before["version"] if before.get("pinned") else "")
            if offer is None:
                yield rules.SOURCE_LOST.at("", f"{name} is no longer in {first['source']}")
                continue
            asked = {"source": like["source"], "ref": like.get("ref")}
            asked |= {"named": before.get("named"), "pinned": before.get("pinned")}
            step = step_to(self.destination, offer, lock.get(name), self._hosts(like), asked)
            found[name] = step._replace(unasked=not before)
            # A member that was left out on purpose stays out.
            new = {*offer.requires} - {*before.get("requires", ()), *lock}
            pending += [(member, like) for member in sorted(new)]

    def _take(self, make_steps: Steps, *, keep_edits: bool) -> InstallResult:
        def run() -> InstallResult:
            lock = self.destination.read_lock()
            found = list(make_steps(lock))
            steps = sorted((one for one in found if isinstance(one, Step)), key=lambda step: step.name)
            problems = [one for one in found if isinstance(one, Diagnostic)]
            problems += [objection for step in steps for objection in objections(self.destination, step)]
            placement = Placement(self.destination, lock, steps, keep_edits=keep_edits, force=self.force)
            problems += placement.report.diagnostics
            doubtful = [step for step in steps if step.questions]
            if doubtful and not errors(problems) and not self.dry_run and not self.agrees(doubtful):
                problems += [
                    rules.NOT_ACCEPTED.at("", f"{s.name}: {q}") for s in doubtful for q in s.questions
                ]
            if errors(problems):
                return InstallResult(steps, Report(sorted(set(problems)), []))
            report = placement.report if self.dry_run else placement.write()
            return InstallResult(steps, report._replace(diagnostics=sorted(set(problems))))

        with self._open:
            return (
                run() if self.dry_run else exclusively(self.destination.tree, run, journal=JOURNAL, tidy=True)
            )

    def _hosts(self, entry: Record | None, more: Sequence[Host] = ()) -> list[Host]:
        had = choose_hosts(self.destination.hosts, (entry or {}).get("hosts", ()))
        return list({host.id: host for host in (*had, *more)}.values())

    def _sources_as_locked(self, entry: Record, instead: str | None) -> Iterator[PackageSource]:
        """A folder was read as it stood, which its commit need not hold; so it is tried first."""
        source, commit = instead or self.destination.source_of(entry), entry.get("commit")
        as_it_stands = not commit or (origin_kind(source) == FOLDER and "ref" not in entry)
        for ref in [None] * as_it_stands + [commit] * bool(commit):
            try:
                yield self._open.enter_context(open_package_source(source, ref, registry="scope" in entry))
            except Refusal:
                if ref == commit:
                    raise


def _chosen(
    provider: PackageSource, selectors: Sequence[str], excluded: Sequence[str]
) -> tuple[dict[str, AvailableVersion], set[str], set[str]]:
    """The offers to install, the names that were asked for themselves, and those with a version."""
    best = {name: offers[0] for name, offers in provider.offers.items()}
    public = [name for name, offer in best.items() if not offer.internal]
    if not best:
        raise Refusal(
            *provider.skipped.values(), rules.NO_SKILLS.at("", f"there is no skill in {provider.location}")
        )
    by_name, pinned = set[str](), set[str]()
    for selector, _, version in (one.partition("@") for one in selectors):
        if selector not in best and selector in provider.skipped:
            raise Refusal(
                provider.skipped[selector], rules.NO_SKILLS.at("", f"{selector} cannot be installed")
            )
        for name in named(selector, best, public):
            if not (offer := provider.offer(name, version)):
                versions = ", ".join(one.version for one in provider.offers[name])
                raise UsageError(f"there is no version {version} of {name}; there is {versions}")
            best[name] = offer
            by_name.add(name)
            pinned |= {name} if version else set()
    names = choose({name: offer.requires for name, offer in best.items()}, sorted(by_name), excluded, public)
    if not names:
        raise Refusal(rules.NO_SKILLS.at("", "no skill is chosen", fix="Exclude fewer."))
    return {name: best[name] for name in names}, by_name or {*names}, pinned


def _requires(lock: Lock) -> dict[str, Sequence[str]]:
    return {name: entry.get("requires", ()) for name, entry in lock.items()}


def _orphans(before: Lock, after: Lock) -> list[str]:
    """The skills that were installed only as members of a pack, and now are members of none."""

    def wanted(lock: Lock) -> set[str]:
        return with_members((name for name, entry in lock.items() if entry.get("named")), _requires(lock))

    return sorted((wanted(before) - wanted(after)) & after.keys())


def _by_source(lock: Lock, names: Sequence[str], revision: str) -> Iterator[list[str]]:
    """Groups that one look at a source serves."""

    def key(name: str) -> tuple[str, str, bool]:
        return lock[name]["source"], lock[name].get(revision, ""), "scope" in lock[name]

    return (list(group) for _, group in groupby(sorted(names, key=key), key))
