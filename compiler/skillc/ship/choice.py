"""Which skills a command's arguments stand for, the same way in every kind of source."""

import fnmatch
from collections.abc import Collection, Iterable, Mapping, Sequence

from skillc.base.errors import UsageError
from skillc.base.text import did_you_mean


def choose(
    requires: Mapping[str, Sequence[str]],
    selectors: Sequence[str],
    excluded: Sequence[str] = (),
    offered: Collection[str] | None = None,
) -> list[str]:
    """`requires` has every skill, with the members of each pack and category. No selector means all.

    A skill that is not `offered` is chosen only by its exact name.
    """
    offered = requires if offered is None else offered
    names = {n for one in selectors for n in named(one, requires, offered)} if selectors else {*offered}
    unwanted = {name for one in excluded for name in named(one, requires, requires)}
    return sorted(with_members(names, requires) - with_members(unwanted, requires))


def named(selector: str, known: Collection[str], offered: Collection[str]) -> list[str]:
    """A name, a glob, `pack:<id>` or `category:<id>`. A bare id counts where no skill has that name."""
    name = selector.rstrip("/").replace(":", "-")
    if exact := next(
        (each for each in (name, f"pack-{name}", f"category-{name}", f"plugin-{name}") if each in known), None
    ):
        return [exact]
    if found := fnmatch.filter(offered, name):
        return found
    raise UsageError(f'there is no skill "{selector}"{did_you_mean(name, known)}')


def with_members(names: Iterable[str], requires: Mapping[str, Sequence[str]]) -> set[str]:
    found, pending = set[str](), list(names)
    while pending:
        if (name := pending.pop()) in requires and name not in found:
            found.add(name)
            pending += requires[name]
    return found
