"""The checks that every build runs. They read only what the plan already holds."""

from collections.abc import Iterable, Iterator
from itertools import combinations

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG, SOURCE
from skillc.base.text import count, did_you_mean
from skillc.core.emit.layout import mentions_index
from skillc.core.emit.plan import Plan
from skillc.core.emit.projection import Built
from skillc.core.hosts import rules
from skillc.core.hosts.budgets import Catalog, catalogs, long_bodies
from skillc.core.hosts.capabilities import OPTIONAL, REQUIRED, needs_of, unmet
from skillc.core.hosts.table import host_id, host_table, section
from skillc.core.hosts.views import View, supported_hosts, views
from skillc.core.source.model import Library
from skillc.core.source.records import YamlLoader
from skillc.core.source.rules import CONTRADICTION, UNKNOWN_ID
from skillc.core.source.settings import host_targets


def host_diagnostics(library: Library, plan: Plan) -> list[Diagnostic]:
    records = YamlLoader(library.tree)
    seen = views(library, plan, supported_hosts(library))
    if _check_settings(library, seen, records):
        _check_capabilities(library, seen, records)
        records.diagnostics += _cut_catalogs(library, seen)
        records.diagnostics += _unscanned(library, seen)
        records.diagnostics += _differing_copies(library, seen)
        records.diagnostics += _cut_bodies(library, seen)
        records.diagnostics += _unreached_indexes(library)
    return sorted(set(records.diagnostics))


def series(names: Iterable[str], most: int = 7) -> str:
    """`a, b and c`, or `a, b and 9 more`."""
    items = list(dict.fromkeys(names))
    if len(items) > most:
        items[most:] = [f"{len(items) - most:,} more"]
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def _check_settings(library: Library, seen: list[View], records: YamlLoader) -> bool:
    data = library.settings.data
    table, served = host_table(data), {view.host.id for view in seen} | {*host_targets(data)}
    keys = ("hosts",) if isinstance(data.get("hosts"), list) else ("hosts", "declared")
    for number, written in enumerate(section(data).get("declared", ())):
        if (name := host_id(written)) not in table:
            message = f'there is no host "{written}"{did_you_mean(name, table)}'
            fix = f"Use one of {', '.join(table)}, or describe it under `hosts.table`."
            records.report(UNKNOWN_ID, CONFIG, (*keys, number), message, fix)
        elif name not in served:
            message = f"{table[name].label} reads none of the targets"
            fix = f"Add the target for {table[name].project_folders[0]}, or drop the host."
            records.report(CONTRADICTION, CONFIG, (*keys, number), message, fix)
    for name, record in section(data).get("table", {}).items():
        if "projectFolders" not in record and host_id(name) not in host_table():
            message = f'"{name}" is not a built-in host{did_you_mean(name, host_table())}'
            fix = "Correct the name or, for a new host, give its `projectFolders`."
            records.report(UNKNOWN_ID, CONFIG, ("hosts", "table", name), message, fix)
    plugin = next((target for target in library.settings.targets if target.name == "plugin"), None)
    if data.get("agentPlugin") and not (
        library.settings.in_place
        or (
            "name" in data
            and plugin
            and (plugin.path == "skills" or data.get("plugins", "library") != "library")
        )
    ):
        message = "`agentPlugin` needs a `name`, and the `plugin` target in skills/"
        records.report(CONTRADICTION, CONFIG, ("agentPlugin",), message)
    return not records.diagnostics


def _check_capabilities(library: Library, seen: list[View], records: YamlLoader) -> None:
    declared = bool(section(library.settings.data).get("declared"))
    stating = {name for name, skill in library.skills.items() if "capabilities" in skill.contract}
    lacks: dict[tuple[str, str], dict[str, list[str]]] = {}  # skill and capability, then why, then hosts
    needs = {}
    for view in seen if stating else ():
        for projection in view.distinct():
            for name in stating & projection.skills.keys():
                skill, target = library.skills[name], projection.target.name
                if (key := (name, target if target in skill.variants else "")) not in needs:
                    needs[key] = needs_of(skill, target)
                for capability, found in unmet(
                    view.host, needs[key], projection.skills[name].place.listed
                ).items():
                    why = f"{found.support}: {found.note}" if found.note else found.support
                    lacks.setdefault((name, capability), {}).setdefault(why, []).append(view.host.label)
    for (name, capability), reasons in lacks.items():
        skill = library.skills[name]
        place = ("capabilities", REQUIRED, skill.contract["capabilities"][REQUIRED].index(capability))
        where = "; ".join(f"{series(hosts)} ({why})" for why, hosts in reasons.items())
        rule = rules.CAPABILITY if declared else rules.UNDECLARED_CAPABILITY
        records.report(
            rule, skill.contract_path, place, f"{name} requires {capability}, which is lacking in {where}"
        )
    for skill in (library.skills[name] for name in stating):
        stated = skill.contract["capabilities"]
        for capability in set(stated.get(REQUIRED, ())) & set(stated.get(OPTIONAL, ())):
            place = ("capabilities", OPTIONAL, stated[OPTIONAL].index(capability))
            records.report(
                CONTRADICTION, skill.contract_path, place, f"{capability} is both required and optional"
            )


def _settings_path(library: Library) -> str:
    return CONFIG if library.tree.kind(CONFIG) else SOURCE


def _cut_catalogs(library: Library, seen: list[View]) -> Iterator[Diagnostic]:
    if not library.plugins and not all(view.is_plugin for view in seen):
        seen = [view for view in seen if not view.is_plugin]  # installers let their users pick from `skills/`
    cut = [one for one in catalogs(view for view in seen if view.host.catalog.budget) if one.over_budget]
    if cut:
        most = max(cut, key=lambda one: one.characters / one.view.host.catalog.budget)
        message = (
            f"{series(one.view.host.label for one in cut)} would cut the catalog: "
            f"{count(len(most.costs), 'skill')} need {most.characters:,} characters, "
            f"and {most.view.host.label} has room for {most.view.host.catalog.budget:,}"
        )
        yield rules.CATALOG_BUDGET.at(_settings_path(library), message, fix=_remedy(library, cut))


def _remedy(library: Library, cut: list[Catalog]) -> str:
    targets = [projection.target for one in cut for projection in one.view.projections.values()]
    # Installers and plugins offer only the skills that are listed, so theirs must stay so.
    is_installable = any(t.name == "plugin" and t.listing == "flat" for t in library.settings.targets)
    flat = sorted({t.name for t in targets if t.listing == "flat" and t.name != "plugin" and not t.in_place})
    if flat and (is_installable or library.settings.in_place):
        draft = "Set" if library.categories else "Run `skillc new taxonomy`, then set"
        rest = " In the plugin, shorten the descriptions." * any(one.view.is_plugin for one in cut)
        if isinstance(library.settings.data.get("targets"), dict):
            return f"{draft} `listing: categories` for {series(flat)}, under `targets` in skillc.yaml.{rest}"
        names = (name for target in library.settings.targets for name in (target.name, *target.also))
        options = ", ".join(f"{name}: {{{'listing: categories' * (name in flat)}}}" for name in names)
        return f"{draft} `targets: {{{options}}}` in skillc.yaml.{rest}"
    if any(target.listing == "flat" for target in targets):
        return "Shorten the descriptions; `skillc hosts` shows the costliest."
    if not library.categories:
        return "Run `skillc new taxonomy`; there are no categories to list."
    listed = {name for one in cut for name in one.costs}
    if loose := [
        s.name
        for s in library.skills.values()
        if s.name in listed and not s.categories and s.kind != "category"
    ]:
        return f"Give a category to {series(loose, 3)}; `skillc hosts` shows the costliest skills."
    return "Pin fewer skills, or have fewer top categories; `skillc hosts` shows the costliest."


def _unscanned(library: Library, seen: list[View]) -> Iterator[Diagnostic]:
    """The scan goes level by level, so only listed skills can push one another out."""
    for host, projections, _ in (view for view in seen if view.host.scan_limit):
        for projection in (p for p in projections.values() if len(p.skills) >= host.scan_limit):
            listed = sum(built.place.listed for built in projection.skills.values())
            if (lost := listed + 1 - host.scan_limit) > 0:
                message = (
                    f"{host.label} scans {host.scan_limit:,} folders, "
                    f"so it never loads {lost:,} of the {listed:,} skills in {projection.target.path}"
                )
                yield rules.SCAN_LIMIT.at(_settings_path(library), message)


def _differing_copies(library: Library, seen: list[View]) -> Iterator[Diagnostic]:
    readers: dict[tuple[str, str], list[str]] = {}
    by_path: dict[str, dict[str, Built]] = {}
    for view in seen:
        by_path |= {projection.target.path: projection.skills for projection in view.distinct()}
        for pair in combinations(sorted(projection.target.path for projection in view.distinct()), 2):
            readers.setdefault(pair, []).append(view.host.label)
    for (one, other), hosts in readers.items():
        ours, theirs = by_path[one], by_path[other]
        if names := [name for name, built in ours.items() if name in theirs and _differ(built, theirs[name])]:
            skill = ours[names[0]].skill
            message = (
                f"{series(hosts)} read{'s' * (len(hosts) == 1)} both {one} and {other}, "
                f"whose copies of {series(names, 3)} differ"
            )
            yield rules.COPIES_DIFFER.at(
                skill.entry if skill and skill.variants else _settings_path(library), message
            )


def _differ(one: Built, other: Built) -> bool:
    if one.place != other.place or one.files.keys() != other.files.keys():
        return True
    return one.files is not other.files and any(
        f.digest != other.files[p].digest for p, f in one.files.items()
    )


def _cut_bodies(library: Library, seen: list[View]) -> Iterator[Diagnostic]:
    for view in seen if library.settings.data.get("agentPlugin") else ():
        if view.is_plugin and (limit := view.host.agent_plugin_body.limit):
            for built, size in long_bodies(view, limit):
                message = f"{view.host.label} would keep {limit:,} of the {size:,} bytes of {built.name}"
                yield rules.BODY_CUT.at(built.skill.entry if built.skill else CONFIG, message)


def _unreached_indexes(library: Library) -> Iterator[Diagnostic]:
    if any(target.listing != "flat" for target in library.settings.targets):
        for category in library.categories.values():
            written = library.skills.get(category.skill_name)
            if written and (category.members or category.children) and not mentions_index(library, written):
                message = f"{written.name} never mentions references/index.md, so its skills stay listed"
                yield rules.INDEX_UNREACHED.at(written.entry, message)
