"""Which of a source's skills an install takes, and which installed skills nothing wants any more."""

import fnmatch
from collections.abc import Sequence
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal, UsageError
from skillc.ship import rules
from skillc.ship.choice import choose, named, with_members
from skillc.ship.installing.available import AvailableVersion, PackageSource
from skillc.ship.installing.destination import Lock


class Selection(NamedTuple):
    offers: dict[str, AvailableVersion]
    named: set[str]  # asked for themselves
    pinned: set[str]  # asked for with a version
    excluded: set[str]
    diagnostics: list[Diagnostic]


def select(provider: PackageSource, selectors: Sequence[str], excluded: Sequence[str]) -> Selection:
    best = {name: offers[0] for name, offers in provider.offers.items()}
    public = [name for name, offer in best.items() if not offer.internal]
    if not best or not (public or selectors):
        nothing = rules.NO_SKILLS.at("", f"there is no skill in {provider.location} {provider.path}".strip())
        raise Refusal(*provider.skipped.values(), *provider.notes, nothing)
    by_name, pinned = set[str](), set[str]()
    for selector, _, version in (one.partition("@") for one in selectors):
        if selector not in best and selector in provider.skipped:
            raise Refusal(
                provider.skipped[selector], rules.NO_SKILLS.at("", f"{selector} cannot be installed")
            )
        if selector not in best and (
            renamed := [n for n, one in best.items() if one.stated_name == selector]
        ):
            raise UsageError(f'"{selector}" is installed as {" and as ".join(renamed)}')
        for name in named(selector, best, public):
            if not (offer := provider.offer(name, version)):
                versions = ", ".join(one.version for one in provider.offers[name])
                raise UsageError(f"there is no version {version} of {name}; there is {versions}")
            best[name] = offer
            by_name.add(name)
            pinned |= {name} if version else set()
    requires = dict.fromkeys(provider.skipped, ()) | {name: offer.requires for name, offer in best.items()}
    unwanted = {name for one in excluded for name in named(one, requires, requires)}
    if not (names := [n for n in choose(requires, sorted(by_name), excluded, public) if n in best]):
        raise Refusal(rules.NO_SKILLS.at("", "no skill is chosen", fix="Remove an --exclude."))
    missing = {
        name for one in selectors or ["*"] for name in fnmatch.filter(provider.skipped, one)
    } - unwanted
    found = [provider.skipped[name] for name in missing] + [
        note for name in names for note in best[name].notes
    ]
    found += () if selectors else provider.notes
    return Selection({name: best[name] for name in names}, by_name or {*names}, pinned, unwanted, found)


def companions(lock: Lock) -> dict[str, Sequence[str]]:
    """Each installed skill's members, and the skills that it needs."""
    return {name: [*entry.get("requires", ()), *entry.get("needs", ())] for name, entry in lock.items()}


def orphans(before: Lock, after: Lock) -> list[str]:
    """The skills that were installed only for a pack or another skill, and that none wants now."""

    def wanted(lock: Lock) -> set[str]:
        return with_members((name for name, entry in lock.items() if entry.get("named")), companions(lock))

    return sorted((wanted(before) - wanted(after)) & after.keys())
