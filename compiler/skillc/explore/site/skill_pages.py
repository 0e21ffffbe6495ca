"""What the pages of one skill show."""

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY
from skillc.core.formats.flowchart import read_flowchart
from skillc.core.source.authority import authority_of
from skillc.core.source.model import Record, Skill, localised
from skillc.explore.site import rules
from skillc.explore.site.catalog import Card, Catalog, plugin_key
from skillc.explore.site.file_pages import as_text, file_list
from skillc.explore.site.files import LARGEST_TEXT, svg_url
from skillc.explore.site.install import Installers
from skillc.explore.site.links import Links
from skillc.explore.site.markup import render

_MOST_RELATED = 30
# What to call the other end of an edge, from its start and from its end.
_RELATIONS = {
    "packaged-in": ("In packs", ""),
    "depends-on": ("Comes after", "Comes before"),
    "links-to": ("Links to", "Linked from"),
    "confusable-with": ("Not to be confused with", "Not to be confused with"),
}


def skill_context(
    catalog: Catalog, installers: Installers, skill: Skill, problems: list[Diagnostic]
) -> Record:
    library, contract = catalog.library, skill.contract
    stated = {key: skill.frontmatter.get(key) for key in ("license", "compatibility")}
    lineage = library.lineage(skill.categories[0])[::-1] if skill.categories else []
    return {
        "skill": skill,
        "heading": localised(contract.get("name"), catalog.locale),
        "trail": [catalog.cards[f"category-{category_id}"] for category_id in lineage],
        "body": render(library.body(skill), Links(catalog, skill.name, ENTRY)),
        "ways": installers.of_skill(skill),
        "about": [(key, as_text(value)) for key, value in stated.items() if value],
        "authority": authority_of(library, skill),
        "cells": catalog.cells[skill.name],
        "listing_cost": max((budget.costs.get(skill.name, 0) for budget in catalog.budgets), default=0),
        "files": file_list(catalog, skill.name),
        "triggers": localised(contract.get("routing", {}).get("positiveTriggers"), catalog.locale) or [],
        "related": _related(catalog, skill.name),
        **_diagram(catalog, skill, problems),
    }


def _related(catalog: Catalog, name: str) -> dict[str, list[Card]]:
    plugins = [plugin_key(plugin.name) for plugin in catalog.plugins_of(name)]
    found = {"In plugins": {key: catalog.cards[key] for key in plugins}} if plugins else {}
    for other, kind, outgoing in catalog.related.get(name, ()):
        if kind in _RELATIONS and (heading := _RELATIONS[kind][not outgoing]):
            found.setdefault(heading, {})[other] = catalog.cards[other]
    return {heading: list(cards.values())[:_MOST_RELATED] for heading, cards in found.items()}


def _diagram(catalog: Catalog, skill: Skill, problems: list[Diagnostic]) -> Record:
    file = catalog.diagrams.get(skill.name)
    if file is None or not catalog.is_readable(file):
        return {"diagram": None, "diagram_text": None}
    content = catalog.library.tree.content(file)
    try:
        return {"diagram": svg_url(read_flowchart(content, file.source)), "diagram_text": None}
    except Refusal as refusal:
        problems += [
            rules.NOT_DRAWN.at(d.path, d.message, d.line, d.column, fix=d.fix) for d in refusal.diagnostics
        ]
    return {"diagram": None, "diagram_text": content[:LARGEST_TEXT].decode("utf-8-sig", "replace")}
