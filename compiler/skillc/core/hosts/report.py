"""Everything that `skillc hosts` tells, as plain data."""

from collections.abc import Collection

from skillc.core.emit.plan import Plan
from skillc.core.hosts.budgets import BYTES_PER_TOKEN, Catalog, body_rule, catalogs, long_bodies
from skillc.core.hosts.capabilities import CAPABILITIES, Needs, answer, needs_of
from skillc.core.hosts.matrix import Cell, matrix
from skillc.core.hosts.table import Host
from skillc.core.hosts.views import views
from skillc.core.source.model import Library, Record
from skillc.core.source.settings import HOST_TARGETS, host_targets


def host_report(library: Library, plan: Plan, hosts: list[Host], skills: Collection[str] = ()) -> Record:
    """With `skills`, only those are named; the totals are still the library's."""
    written: dict[int, Record] = {}  # equal cells are one object

    def cell_record(cell: Cell) -> Record:
        if id(cell) not in written:
            found = {capability: one._asdict() for capability, one in cell.answers.items()}
            written[id(cell)] = {"support": cell.support, "listed": cell.listed, "capabilities": found}
        return written[id(cell)]

    rows = []
    for name, cells in matrix(library, plan, hosts).items():
        if not skills or name in skills:
            needs = needs_of(library.skills[name])
            rows.append(
                {
                    "name": name,
                    "capabilities": {capability: needs.level(capability) for capability in needs.used},
                    "hosts": {
                        host.id: cell_record(cells[host.id]) if host.id in cells else None for host in hosts
                    },
                }
            )
    return {
        "hosts": [host_record(host) for host in hosts],
        "skills": rows,
        "plugins": [] if skills else _plugins(library, hosts),
        "budgets": [_budget(library, one, skills) for one in catalogs(views(library, plan, hosts))],
    }


def _plugins(library: Library, hosts: list[Host]) -> list[Record]:
    """How each plugin's components fare in each host: as they are compiled, or as they would be."""
    targets = host_targets(library.settings.data)
    if not targets and not any(plugin.components for plugin in library.plugins.values()):
        return []
    from skillc.core.hosts.translation.plugin import Translator
    from skillc.core.hosts.translation.targets import as_written, plugins_of, translations

    translator, found = Translator(library), []
    for host in hosts:
        if host.id in HOST_TARGETS:
            found += translations(translator, host)
        elif host.id == "claude-code":
            found += [as_written(library, plugin) for plugin in plugins_of(library)]
    return [
        {
            "name": one.plugin,
            "host": one.host,
            "isTarget": one.host in targets,
            "loadsAsIs": one.loads_as_is,
            "components": [status.as_record() for status in one.statuses],
        }
        for one in found
    ]


def host_record(host: Host) -> Record:
    return {
        "id": host.id,
        "label": host.label,
        "version": host.version,
        "checked": host.checked,
        "evidence": host.evidence,
        "corrected": host.corrected,
        "projectFolders": host.project_folders,
        "userFolders": host.user_folders,
        "capabilities": {c: answer(host, c, Needs())._asdict() for c in CAPABILITIES},
    }


def _budget(library: Library, catalog: Catalog, skills: Collection[str]) -> Record:
    view = catalog.view
    rule, body = view.host.catalog, body_rule(library, view)
    return {
        "host": view.host.id,
        "paths": view.paths,
        "listed": len(catalog.costs),
        "characters": catalog.characters,
        "tokens": catalog.characters // BYTES_PER_TOKEN,
        "budget": rule.budget or None,
        "basis": rule.basis,
        "smallBudget": rule.small_budget or None,
        "smallBasis": rule.small_basis,
        "advice": rule.advice,
        "overBudget": catalog.over_budget,
        "pastBudget": rule.past if rule.budget else None,
        "costs": {name: cost for name, cost in catalog.costliest() if not skills or name in skills},
        "bodyLimit": body.limit or None,
        "pastBodyLimit": body.past if body.limit else None,
        "longBodies": {
            b.name: size for b, size in long_bodies(view, body.limit) if not skills or b.name in skills
        },
    }
