"""Each skill against each host."""

from collections.abc import Iterable
from typing import NamedTuple

from skillc.core.emit.plan import Plan
from skillc.core.hosts.capabilities import Needs, answers, needs_of, worst
from skillc.core.hosts.table import Answer, Host
from skillc.core.hosts.views import views
from skillc.core.source.model import Library


class Cell(NamedTuple):
    needs: Needs
    listed: bool
    answers: dict[str, Answer]  # for each capability that the skill uses
    support: str  # the worst of them


def matrix(library: Library, plan: Plan, hosts: Iterable[Host]) -> dict[str, dict[str, Cell]]:
    """By skill, then by host id. There is no cell where a host is not given the skill."""
    rows: dict[str, dict[str, Cell]] = {name: {} for name in library.skills}
    needs = {name: needs_of(skill) for name, skill in library.skills.items()}
    cells: dict[tuple[str, Needs, bool], Cell] = {}  # a thousand skills have a few dozen kinds of need
    for view in views(library, plan, hosts):
        for name, (built, target) in view.copies().items():
            if built.skill and view.host.id not in rows[name]:
                its = needs_of(built.skill, target) if target in built.skill.variants else needs[name]
                if (key := (view.host.id, its, built.place.listed)) not in cells:
                    found = answers(view.host, its, built.place.listed)
                    cells[key] = Cell(its, built.place.listed, found, worst(found))
                rows[name][view.host.id] = cells[key]
    return rows
