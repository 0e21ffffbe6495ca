"""The report of `hosts`, for people."""

from skillc.base.text import count
from skillc.cli.output import FEW, say, say_table
from skillc.core.hosts.capabilities import CAPABILITIES
from skillc.core.hosts.checks import series
from skillc.core.hosts.table import NATIVE, SUPPORT
from skillc.core.source.model import Record

_ROWS = 6 * FEW


def show_report(report: Record, *, detail: bool, verbose: bool) -> None:
    hosts = {host["id"]: host for host in report["hosts"]}
    if detail:
        for skill in report["skills"]:
            _show_skill(skill, hosts, report["budgets"])
    else:
        _show_matrix(report["skills"], hosts, verbose)
        _show_fallbacks(report["skills"], hosts, verbose)
        _show_components(report["plugins"], hosts, verbose)
        _show_plugins(report["plugins"], hosts, verbose)
    _show_budgets(report["budgets"], hosts, verbose)
    if not detail:
        _show_costliest(report["budgets"], hosts, verbose)
    _show_bodies(report["budgets"], hosts, verbose)


def _show_matrix(skills: list[Record], hosts: dict[str, Record], verbose: bool) -> None:
    def trouble(skill: Record) -> list[int]:
        return sorted(-SUPPORT.index(cell["support"]) for cell in skill["hosts"].values() if cell)

    shown = skills
    if len(skills) > _ROWS and not verbose:
        shown = sorted((skill for skill in skills if any(trouble(skill))), key=trouble)[:_ROWS]
    rows = ((s["name"], *(cell["support"] if cell else "-" for cell in s["hosts"].values())) for s in shown)
    if shown:
        say_table(("SKILL", *(host["label"].upper() for host in hosts.values())), rows)
    if len(shown) < len(skills):
        native = sum(not any(trouble(skill)) for skill in skills)
        say(f"{native:,} of {len(skills):,} skills are native in every host; --verbose lists every skill.")


def _show_fallbacks(skills: list[Record], hosts: dict[str, Record], verbose: bool) -> None:
    groups: dict[tuple[str, str, str], tuple[dict[str, None], dict[str, None]]] = {}
    for skill in skills:
        for host, cell in skill["hosts"].items():
            for capability, found in (
                cell["capabilities"].items() if cell and cell["support"] != NATIVE else ()
            ):
                if found["support"] != NATIVE:
                    where, who = groups.setdefault((capability, found["support"], found["note"]), ({}, {}))
                    where[hosts[host]["label"]] = who[skill["name"]] = None
    for key in sorted(groups, key=lambda key: CAPABILITIES.index(key[0])):
        (capability, support, note), (where, who) = key, groups[key]
        say(f"\n{capability} is {support} in {series(where)}", "yellow" if support in SUPPORT[2:] else None)
        say(
            "\n".join(
                f"  {line}" for line in (note, f"used by {series(who, len(who) if verbose else 3)}") if line
            )
        )
    say()


def _show_components(plugins: list[Record], hosts: dict[str, Record], verbose: bool) -> None:
    cells: dict[str, dict[str, list[str]]] = {}
    reasons: dict[tuple[str, str], tuple[dict[str, None], dict[str, None]]] = {}
    for plugin in plugins:
        for one in plugin["components"]:
            # Each of an event's hooks has its own answer, and they share the event's row.
            name = f"{one['kind']} {plugin['name']}:{one['name']}"
            row = cells.setdefault(" ".join(name.split()[:2]) if one["kind"] == "hook" else name, {})
            row.setdefault(plugin["host"], []).append(one["support"])
            for reason in (r for r in one["reasons"] if verbose or r["support"] == one["support"]):
                where, who = reasons.setdefault((reason["support"], reason["note"]), ({}, {}))
                where[hosts[plugin["host"]]["label"]] = who[name] = None
    names = list(cells)
    if len(names) > _ROWS and not verbose:
        trouble = {name: sum(max(map(SUPPORT.index, c)) for c in cells[name].values()) for name in names}
        names = sorted(names, key=lambda name: -trouble[name])[:_ROWS]
    if names:
        header = ("COMPONENT", *(host["label"].upper() for host in hosts.values()))
        say_table(header, ((name, *(_cell(cells[name].get(host, [])) for host in hosts)) for name in names))
    if len(names) < len(cells):
        say(f"... and {len(cells) - len(names):,} more (--verbose lists them)")
    for (support, note), (where, who) in sorted(reasons.items(), key=lambda one: -SUPPORT.index(one[0][0])):
        say(f"\n{support} in {series(where)}: {note}", "yellow" if support in SUPPORT[2:] else None)
        say(f"  {series(who, len(who) if verbose else 3)}")
    if names:
        say()


def _cell(answers: list[str]) -> str:
    worst = max(answers, key=SUPPORT.index, default="-")
    return worst if len({*answers}) < 2 else f"{answers.count(worst)} of {len(answers)} {worst}"


def _show_plugins(plugins: list[Record], hosts: dict[str, Record], verbose: bool) -> None:
    for name, host in hosts.items():
        own = [plugin for plugin in plugins if plugin["host"] == name]
        if as_is := [plugin["name"] for plugin in own if plugin["loadsAsIs"]]:
            say(f"{host['label']} loads {series(as_is, len(as_is) if verbose else 3)} from the source.")
    if needed := [one["host"] for one in plugins if not one["loadsAsIs"] and not one["isTarget"]]:
        say(f"To get these results, add {series(needed)} to `targets` in skillc.yaml.", "yellow")
    if plugins:
        say()


def _show_skill(skill: Record, hosts: dict[str, Record], budgets: list[Record]) -> None:
    say(skill["name"], bold=True)
    rows = [
        (
            capability,
            skill["capabilities"].get(capability, "inferred"),
            hosts[host]["label"],
            found["support"],
            found["evidence"],
            found["note"],
        )
        for capability in CAPABILITIES
        for host, cell in skill["hosts"].items()
        if cell and (found := cell["capabilities"].get(capability))
    ]
    say_table(("CAPABILITY", "NEED", "HOST", "ANSWER", "EVIDENCE", "NOTE"), rows)
    if without := [hosts[host]["label"] for host, cell in skill["hosts"].items() if not cell]:
        say(f"Not given to {series(without)}.")
    costs = {
        hosts[b["host"]]["label"]: b["costs"][skill["name"]] for b in budgets if skill["name"] in b["costs"]
    }
    say(f"Catalog characters: {', '.join(f'{host} {cost:,}' for host, cost in costs.items()) or 'none'}.\n")


def _show_budgets(budgets: list[Record], hosts: dict[str, Record], verbose: bool) -> None:
    rows, is_cut = [], False
    for name, host in hosts.items():
        facts = (
            host["label"],
            host["version"],
            f"{host['evidence']} {host['checked']}" + " (corrected)" * host["corrected"],
        )
        alike: dict[tuple[int, int], list[Record]] = {}  # targets that cost the same share a row
        for budget in (budget for budget in budgets if budget["host"] == name):
            alike.setdefault((budget["listed"], budget["characters"]), []).append(budget)
        if len(alike) > FEW and not verbose:  # a marketplace has a row for each plugin
            alike = dict(sorted(alike.items(), key=lambda row: -row[0][1])[:FEW])
            is_cut = True
        for (listed, characters), group in alike.items():
            limit, paths = group[0]["budget"], ", ".join(path for one in group for path in one["paths"])
            used = (
                f"{characters / limit:.0%} of {limit:,}" + " CUT" * (characters > limit)
                if limit
                else "none known"
            )
            rows.append((*facts, f"{listed:,}", f"{characters:,}", used, paths))
            facts = ("", "", "")
        if not alike:
            rows.append((*facts, "-", "-", "-", "none of the targets"))
    say_table(("HOST", "VERSION", "EVIDENCE", "LISTED", "CHARACTERS", "BUDGET", "READS"), rows)
    if is_cut:
        say("These are each host's largest catalogs (--verbose lists them all).")
    for name, budget in {b["host"]: b for b in sorted(budgets, key=lambda b: b["characters"])}.items():
        label, basis = hosts[name]["label"], f" ({budget['basis']})" if budget["basis"] else ""
        if budget["overBudget"]:
            say(f"{label}: past {budget['budget']:,} characters{basis}, {budget['pastBudget']}.", "yellow")
        elif budget["budget"]:
            say(f"{label}: the budget is {budget['budget']:,} characters{basis}.")
        if 0 < (budget["smallBudget"] or 0) < budget["characters"] and not budget["overBudget"]:
            room = f"With {budget['smallBasis']}, it is about {budget['smallBudget']:,}"
            say(f"  {room}, and {budget['pastBudget']}.", "yellow")
        if budget["advice"]:
            say(f"{label}: {budget['advice']}.")


def _show_costliest(budgets: list[Record], hosts: dict[str, Record], verbose: bool) -> None:
    tightest = max(budgets, key=lambda b: b["characters"] / b["budget"] if b["budget"] else 0, default=None)
    if tightest and tightest["costs"]:
        costs = list(tightest["costs"].items())[: None if verbose else FEW]
        say()
        header = (f"COSTLIEST IN {hosts[tightest['host']]['label'].upper()}", "CHARACTERS")
        say_table(header, ((name, f"{cost:,}") for name, cost in costs))


def _show_bodies(budgets: list[Record], hosts: dict[str, Record], verbose: bool) -> None:
    groups: dict[tuple[str, int, str], dict[str, int]] = {}
    for budget in (budget for budget in budgets if budget["longBodies"]):
        key = (budget["host"], budget["bodyLimit"], budget["pastBodyLimit"])
        groups.setdefault(key, {}).update(budget["longBodies"])
    for (host, limit, effect), sizes in groups.items():
        say(
            f"\n{count(len(sizes), 'skill')} past {limit:,} bytes in {hosts[host]['label']}: {effect}",
            "yellow",
        )
        longest = sorted(sizes, key=lambda name: -sizes[name])
        say("  " + series((f"{name} ({sizes[name]:,})" for name in longest), len(sizes) if verbose else FEW))
