"""What a library costs in a host's catalog, and what is past a host's limits."""

from collections.abc import Iterable
from typing import NamedTuple

from skillc.base.paths import ENTRY
from skillc.core.emit.projection import Built
from skillc.core.hosts.capabilities import hides, manual_only_in
from skillc.core.hosts.table import BodyRule, CatalogRule
from skillc.core.hosts.views import View
from skillc.core.source.components import COMMAND
from skillc.core.source.model import Library

BYTES_PER_TOKEN = 4  # the hosts' own estimate


class Catalog(NamedTuple):
    view: View
    costs: dict[str, int]  # characters, for each skill that the model is told of
    more: int = 0  # for a plugin: its name before each skill's, and its commands

    @property
    def characters(self) -> int:
        return sum(self.costs.values()) + self.more

    @property
    def over_budget(self) -> bool:
        return 0 < self.view.host.catalog.budget < self.characters

    def costliest(self) -> list[tuple[str, int]]:
        return sorted(self.costs.items(), key=lambda cost: (-cost[1], cost[0]))


def catalogs(views: Iterable[View]) -> list[Catalog]:
    """Views of the same content share the work, since every build asks."""
    listings: dict[tuple[int, ...], tuple[list[tuple[str, int, int]], dict[str, str]]] = {}
    found: dict[tuple[str, tuple[int, ...]], dict[str, int]] = {}
    result = []
    for view in views:
        key = tuple(id(projection.skills) for projection in view.distinct())
        if key not in listings:
            listings[key] = _listing(view)
        if (view.host.id, key) not in found:
            rows, manual = listings[key]
            costs = found[view.host.id, key] = _costs(view.host.catalog, rows)
            for name, where in manual.items():
                if hides(view.host, where):
                    del costs[name]
        costs = found[view.host.id, key]
        result.append(Catalog(view, costs, _plugin_cost(view, len(costs))))
    return result


def _plugin_cost(view: View, skills: int) -> int:
    rule, plugin = view.host.catalog, view.plugin
    if not plugin:
        return 0
    commands = [
        (one.name, len(one.description), 0)
        for one in plugin.components
        if rule.lists_commands
        and one.kind == COMMAND
        and one.description
        and not manual_only_in(one.data, False)
    ]
    prefixes = (skills + len(commands)) * (len(plugin.name) + 1) if rule.plugin_prefix else 0
    return prefixes + sum(_costs(rule, commands).values())


def body_rule(library: Library, view: View) -> BodyRule:
    cut_in_plugin = view.is_plugin and library.settings.data.get("agentPlugin")
    return (
        view.host.agent_plugin_body if cut_in_plugin and view.host.agent_plugin_body.limit else view.host.body
    )


def long_bodies(view: View, limit: int) -> list[tuple[Built, int]]:
    """The listed skills whose built SKILL.md is past a limit, longest first, with their bytes."""
    sizes = ((built, built.files[ENTRY].size) for built, _ in view.copies().values() if built.place.listed)
    return sorted((pair for pair in sizes if 0 < limit < pair[1]), key=lambda pair: -pair[1])


def _listing(view: View) -> tuple[list[tuple[str, int, int]], dict[str, str]]:
    """Each listed skill with the lengths of its description and `when_to_use`; and the manual-only ones."""
    rows, manual = [], {}
    for name, (built, target) in view.copies().items():
        if built.place.entry != ENTRY:
            continue
        more = 0
        if skill := built.skill:
            front = skill.content_for(target).frontmatter
            if "when_to_use" in front:
                more = len(str(front["when_to_use"] or ""))
            if (skill.sidecar or "disable-model-invocation" in front) and (
                where := manual_only_in(front, skill.manual_only)
            ):
                manual[name] = where
        rows.append((name, len(built.description), more))
    return rows, manual


def _costs(rule: CatalogRule, rows: list[tuple[str, int, int]]) -> dict[str, int]:
    names, texts = rule.entry.count("{name}"), rule.entry.count("{description}")
    fixed = len(rule.entry.replace("{name}", "").replace("{description}", ""))
    longest = rule.longest_description or 1 << 30
    if rule.when_to_use:
        rows = [(name, length + more + bool(more), 0) for name, length, more in rows]
    return {
        name: fixed + names * len(name) + texts * (length if length < longest else longest)
        for name, length, _ in rows
    }
