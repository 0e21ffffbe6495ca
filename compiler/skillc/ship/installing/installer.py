"""`install`, `update` and `uninstall`: each works out its steps, and one path checks and takes them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from shlex import quote
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal, UsageError
from skillc.base.text import some
from skillc.core.engine.build import exclusively
from skillc.core.engine.report import Report
from skillc.core.hosts.table import Host, choose_hosts
from skillc.core.source.address import Address, same_source
from skillc.core.source.model import Record
from skillc.core.source.origin import FOLDER, origin_kind
from skillc.core.trees.rules import NOT_FETCHED
from skillc.ship import rules
from skillc.ship.bundle import Bundle
from skillc.ship.choice import choose, named
from skillc.ship.installing import safety
from skillc.ship.installing.available import AvailableVersion, PackageSource
from skillc.ship.installing.destination import Destination, Lock
from skillc.ship.installing.dropped import dropped
from skillc.ship.installing.placement import JOURNAL, Placement
from skillc.ship.installing.selection import Selection, companions, orphans
from skillc.ship.installing.sources import open_package_source
from skillc.ship.installing.steps import (
    UNCHANGED,
    Step,
    bundle_for,
    objections,
    require_fetched,
    started_by_others,
    step_to,
)
from skillc.ship.workers import for_each_skill

Steps = Callable[[Lock], Iterator[Step | Diagnostic]]


class InstallResult(NamedTuple):
    root: str
    steps: list[Step]
    report: Report  # if it has failed, nothing was written

    @property
    def ok(self) -> bool:
        """The rest is installed when a skill is skipped, but the command has not done what was asked."""
        return not self.report.failed() and all(
            d.code != rules.SKILL_SKIPPED.code for d in self.report.diagnostics
        )


class Installer:
    def __init__(
        self,
        destination: Destination,
        agrees: Callable[[list[str]], bool],
        *,
        dry_run: bool = False,
        force: bool = False,
        consent: Callable[[str], bool] | None = None,
    ) -> None:
        """`agrees` is given what someone must agree to, once nothing else stands in the way."""
        self.destination, self.agrees, self.dry_run, self.force = destination, agrees, dry_run, force
        self._open, self.consent = ExitStack(), consent

    def install(self, provider: PackageSource, selection: Selection, hosts: Sequence[Host]) -> InstallResult:
        """More hosts add to those that a skill already has."""
        location = self.destination.stored_source(provider.location)

        def steps(lock: Lock) -> Iterator[Step | Diagnostic]:
            yield from selection.diagnostics
            source = next(
                (e["source"] for e in lock.values() if same_source(e["source"], location)), location
            )

            def step_for(name: str, wanted: Sequence[Host]) -> Step | Diagnostic:
                before, is_selected = lock.get(name, {}), name in selection.offers
                asked = {
                    "source": before["source"] if same_source(before.get("source", ""), source) else source,
                    "ref": provider.ref,
                    "path": provider.path if is_selected or not before else before.get("path"),
                    "named": name in selection.named or before.get("named"),
                    "pinned": name in selection.pinned,
                    "scoped": provider.scoped,
                }
                offer = selection.offers[name] if is_selected else provider.offers[name][0]
                its_hosts = self._hosts(before, wanted) or self.destination.default_hosts()
                return self._step(name, offer, before, its_hosts, asked)

            found: dict[str, Step] = {}
            pending = for_each_skill(partial(step_for, wanted=hosts), list(selection.offers), provider.tree)
            seen = {*selection.offers, *selection.excluded}
            for step in pending:
                if isinstance(step, Diagnostic):
                    yield step
                    continue
                found[step.name], entry = step, step.after or {}
                for needed in sorted({*entry.get("needs", ())} - seen):
                    seen.add(needed)
                    # One that the user has from elsewhere is not replaced for another's sake.
                    there = lock.get(needed, entry)
                    is_free = same_source(there["source"], source) and there.get("ref") == provider.ref
                    if is_free and needed in provider.offers:
                        pending.append(step_for(needed, self._hosts(entry)))
            yield from _with_orphans(lock, found)

        return self._take(steps, keep_edits=True)

    def update(self, selectors: Sequence[str]) -> InstallResult:
        def steps(lock: Lock) -> Iterator[Step | Diagnostic]:
            found: dict[str, Step] = {}
            lost: dict[str, Diagnostic] = {}
            for group in _by_source(lock, choose(companions(lock), selectors), "ref"):
                yield from self._follow_source(lock, group, found, lost)
            for step in _with_orphans(lock, found):
                lost.pop(step.name, None)  # it goes with the pack or plugin that has dropped it
                yield step
            yield from lost.values()
            yield from () if selectors else dropped(self.destination, lock)

        return self._take(steps, keep_edits=True)

    def restore(self, source: Address | None = None) -> InstallResult:
        """Make the folders exactly what the lock file says. A skill that already is needs no source."""

        def steps(lock: Lock) -> Iterator[Step | Diagnostic]:
            leftovers = list(dropped(self.destination, lock))
            if not lock and not any(isinstance(one, Step) for one in leftovers):
                raise UsageError(f"there is no {self.destination.lock_path} with skills to restore")
            yield from leftovers
            unsound = [name for name, entry in lock.items() if self.destination.differing(name, entry)]
            for group in _by_source(lock, unsound, "commit"):
                wanted, fix = {name: lock[name] for name in group}, ""
                for provider in self._sources_as_locked(wanted[group[0]], source, _has_plugin(lock, group)):
                    for name, entry in list(wanted.items()):
                        if bundle := self._as_locked(provider, name, entry):
                            yield Step(name, wanted.pop(name), entry, bundle)
                    if not wanted:
                        break
                    fix = _fetch_submodules(provider) if provider.unfetched else ""
                for name, entry in wanted.items():
                    message = (
                        f"{source.place if source else entry['source']} does not have {name} as it was locked"
                    )
                    yield rules.NOT_AS_LOCKED.at(self.destination.lock_path, message, fix=fix)

        return self._take(steps, keep_edits=False)

    def uninstall(self, selectors: Sequence[str]) -> InstallResult:
        """With no selector, everything. A skill takes along those that nothing else asked for."""

        def steps(lock: Lock) -> Iterator[Step]:
            gone = {name for one in selectors for name in named(one, lock, lock)} if selectors else {*lock}
            return _with_orphans(lock, {name: Step(name, lock[name], None) for name in gone})

        return self._take(steps, keep_edits=False)

    def _follow_source(
        self, lock: Lock, group: list[str], found: dict[str, Step], lost: dict[str, Diagnostic]
    ) -> Iterator[Diagnostic]:
        """Add to `found` the newest step for each of one source's skills, and for what they bring.

        Those that the source no longer has go in `lost`.
        """
        first = lock[group[0]]
        source = self.destination.source_of(first)
        provider = self._open.enter_context(
            open_package_source(
                source,
                registry="scope" in first,
                plugins=_has_plugin(lock, group),
                consent=self.consent,
                only=group,
            )
        )

        def step_for(name: str, like: Record) -> Step | Diagnostic:
            """A new skill goes by the entry that brings it."""
            before = lock.get(name, {})
            if (offer := _offer_for(provider, name, before)) is None:
                return provider.skipped.get(name) or self._lost(provider, name, like)
            asked = {key: like.get(key) for key in ("source", "ref", "path")}
            asked |= {key: before.get(key) for key in ("named", "pinned", "scoped")}
            return self._step(name, offer, before, self._hosts(like), asked)

        gone = {n for n in group if n not in provider.skipped and not _offer_for(provider, n, lock[n])}
        lost |= {name: self._lost(provider, name, lock[name]) for name in gone}
        names, seen = [name for name in group if name not in gone], set(lock)
        pending = for_each_skill(lambda name: step_for(name, lock[name]), names, provider.tree)
        for step in pending:
            if isinstance(step, Diagnostic):
                yield step
            elif step.name not in found:
                found[step.name] = step._replace(unasked=not step.before)
                # One that was left out on purpose stays out.
                had, has = (companions({"": entry or {}})[""] for entry in (step.before, step.after))
                new = sorted({*has} - {*had} - seen)
                seen.update(new)
                pending += [step_for(name, step.after or {}) for name in new]

    def _lost(self, provider: PackageSource, name: str, entry: Record) -> Diagnostic:
        """A skill that has the same description is most likely this one, renamed."""
        about, source = self.destination.description_of(name, entry), entry["source"]
        successors = [
            other
            for other, (best, *_) in provider.offers.items()
            if other != name and (best.stated_name == name or (about and best.description.strip() == about))
        ]
        message, fix = f"{name} is no longer in {source}", f"To remove it, run `skillc uninstall {name}`."
        if provider.unfetched:
            message, fix = f"{name} was not found in {source}", _fetch_submodules(provider)
        elif successors:
            message += f"; it seems to be called {' or '.join(successors)} now"
            fix = f"Run `skillc install {quote(source)} {successors[0]}`, then `skillc uninstall {name}`."
        return rules.SOURCE_LOST.at("", message, fix=fix)

    def _step(
        self, name: str, offer: AvailableVersion, before: Record, hosts: list[Host], asked: Record
    ) -> Step | Diagnostic:
        """A skill with a file that cannot be fetched is skipped, and holds up no other."""
        try:
            step = step_to(self.destination, offer, before or None, hosts, asked)
            if step.bundle and step.action != UNCHANGED:
                require_fetched(step.bundle)
            if step.bundle and step.before != step.after:
                findings = safety.scan(step.bundle, before.get("files", {}))
                step = step._replace(bundle=step.bundle._replace(findings=findings))
        except Refusal as refusal:
            if (problem := refusal.diagnostics[0]).code != NOT_FETCHED.code:
                raise
            fix = f"{problem.fix} To do without the skill, install with --exclude {name}."
            return rules.SKILL_SKIPPED.at(problem.path, f"{name} is skipped: {problem.message}", fix=fix)
        return step

    def _take(self, make_steps: Steps, *, keep_edits: bool) -> InstallResult:
        def run() -> InstallResult:
            root, lock = self.destination.root, self.destination.read_lock()
            found = list(make_steps(lock))
            steps = sorted((one for one in found if isinstance(one, Step)), key=lambda step: step.name)
            problems = [one for one in found if isinstance(one, Diagnostic)]
            problems += [objection for step in steps for objection in objections(self.destination, step)]
            problems += _unmet_needs(lock, steps)
            problems += _shared_files(_after(lock, steps))
            placement = Placement(self.destination, lock, steps, keep_edits=keep_edits, force=self.force)
            problems += placement.report.diagnostics
            if not errors(problems):
                problems += self._doubts(steps, _after(lock, steps))
            if errors(problems):
                return InstallResult(root, steps, Report(sorted(set(problems)), []))
            report = placement.report if self.dry_run else placement.write()
            return InstallResult(root, steps, report._replace(diagnostics=sorted(set(problems))))

        with self._open:
            return (
                run() if self.dry_run else exclusively(self.destination.tree, run, journal=JOURNAL, tidy=True)
            )

    def _doubts(self, steps: list[Step], after: Lock) -> list[Diagnostic]:
        """The safety findings, and an error for each thing that needs an agreement and has none."""
        findings = [found for step in steps if step.bundle for found in step.bundle.findings]
        questions = [f"{step.name}: {question}" for step in steps for question in step.questions]
        questions += started_by_others(steps, after)
        questions += dict.fromkeys(
            f"{one.path}:{one.line}: {one.message} ({one.code})" for one in errors(findings)
        )
        if questions and not self.dry_run and not self.agrees(questions):
            return findings + [rules.NOT_ACCEPTED.at("", question) for question in questions]
        return [one._replace(severity="warning") if one.severity == "error" else one for one in findings]

    def _hosts(self, entry: Record, more: Sequence[Host] = ()) -> list[Host]:
        had = choose_hosts(self.destination.hosts, entry.get("hosts", ()))
        return list({host.id: host for host in (*had, *more)}.values())

    def _as_locked(self, provider: PackageSource, name: str, entry: Record) -> Bundle | None:
        """A lock file may pin a skill as its source has it, with no path rewritten."""
        if entry.get("plugin"):
            made = (offer := provider.offer(name)) and offer.components
            found = made(self.destination, self._hosts(entry)) if made else None
            return found if found and found.digest == entry["digest"] else None
        folders = self.destination.host_folders(entry["folders"], entry["hosts"])
        pinned = entry["digest"], {folder: one["digest"] for folder, one in entry.get("variants", {}).items()}
        renamed = [one for offers in provider.offers.values() for one in offers if one.stated_name == name]
        for offer in filter(None, (provider.offer(name, entry["version"]), *renamed)):
            as_written = (offer._replace(fitted=None, bundle=one) for one in (offer.bundle, *offer.rivals))
            for form in (offer, *as_written):
                bundle = bundle_for(form, folders)
                if (bundle.digest, {folder: one.digest for folder, one in bundle.variants.items()}) == pinned:
                    return bundle
            if offer.as_linked and (bundle := offer.as_linked(entry["files"])).digest == entry["digest"]:
                return bundle
        return None

    def _sources_as_locked(
        self, entry: Record, instead: Address | None, plugins: bool
    ) -> Iterator[PackageSource]:
        """A folder was read as it stood, which its commit need not hold; so it is tried first."""
        source, commit = instead or self.destination.source_of(entry), entry.get("commit")
        as_it_stands = not commit or (origin_kind(source.place) == FOLDER and "ref" not in entry)
        for ref in [None] * as_it_stands + [commit] * bool(commit):
            try:
                address = Address(source.place, ref, entry.get("path", ""))
                yield self._open.enter_context(
                    open_package_source(
                        address, registry="scope" in entry, plugins=plugins, consent=self.consent
                    )
                )
            except Refusal:
                if ref == commit:
                    raise


def _fetch_submodules(provider: PackageSource) -> str:
    return f"It may be in the submodule {some(provider.unfetched)}. To fetch that, add --yes."


def _has_plugin(lock: Lock, names: Sequence[str]) -> bool:
    return any(lock[name].get("plugin") for name in names)


def _offer_for(provider: PackageSource, name: str, entry: Record) -> AvailableVersion | None:
    """The best one that keeps to the version or scope that was asked for."""
    offers = [
        one
        for one in provider.offers.get(name, ())
        if not entry.get("scoped") or one.scope == entry.get("scope")
    ]
    return provider._replace(offers={name: offers}).offer(
        name, entry["version"] if entry.get("pinned") else ""
    )


def _after(lock: Lock, steps: Sequence[Step]) -> Lock:
    entries = lock | {step.name: step.after or {} for step in steps}
    return {name: entry for name, entry in entries.items() if entry}


def _with_orphans(lock: Lock, found: dict[str, Step]) -> Iterator[Step]:
    gone = (name for name in orphans(lock, _after(lock, list(found.values()))))
    return iter((found | {name: Step(name, lock[name], None) for name in gone}).values())


def _unmet_needs(lock: Lock, steps: Sequence[Step]) -> Iterator[Diagnostic]:
    after, touched = _after(lock, steps), {step.name for step in steps}
    for name, entry in after.items():
        for needed in (one for one in entry.get("needs", ()) if name in touched or one in touched):
            if needed not in after:
                yield rules.NEEDS_SKILL.at("", f"{name} names files of {needed}, which is not installed")
            elif not same_source(source := after[needed]["source"], entry["source"]):
                message = f"{name} names files of {needed}, and the one that is installed is from {source}"
                yield rules.NEEDS_SKILL.at(
                    "", message, fix=f"If it lacks them, install {needed} from {entry['source']}."
                )


def _shared_files(lock: Lock) -> Iterator[Diagnostic]:
    """Two plugins from different sources may each have a command of one name."""
    owners: dict[str, str] = {}
    for name, entry in lock.items():
        for path in entry["files"] if entry.get("plugin") else ():
            if (other := owners.setdefault(path, name)) != name:
                fix = f"Uninstall {other} or {name}, or install them for different hosts."
                yield rules.RESERVED_NAME.at(path, f"both {other} and {name} have this file", fix=fix)


def _by_source(lock: Lock, names: Sequence[str], revision: str) -> Iterator[list[str]]:
    """Groups that one look at a source serves."""

    def key(name: str) -> tuple[str, str, str, bool]:
        entry = lock[name]
        return entry["source"], entry.get(revision, ""), entry.get("path", ""), "scope" in entry

    return (list(group) for _, group in groupby(sorted(names, key=key), key))
