"""What the pages of one skill show."""

from urllib.parse import quote

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.limits import MIB
from skillc.base.paths import ENTRY
from skillc.base.secrets import mask
from skillc.core.formats.flowchart import DIAGRAM_FILE, read_flowchart
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES, split_destination
from skillc.core.source.authority import authority_of
from skillc.core.source.model import Record, Skill, localised
from skillc.explore.site import rules
from skillc.explore.site.catalog import Card, Catalog, file_url, picture_url
from skillc.explore.site.markup import ANCHOR, Rendered, render

LARGEST_TEXT = MIB  # of a companion file that is shown
LARGEST_PICTURE = 16 * MIB

_MOST_RELATED = 30
# What to call the other end of an edge, from its start and from its end.
_RELATIONS = {
    "packaged-in": ("In packs", ""),
    "depends-on": ("Comes after", "Comes before"),
    "links-to": ("Links to", "Linked from"),
    "confusable-with": ("Not to be confused with", "Not to be confused with"),
}


def skill_context(catalog: Catalog, skill: Skill, problems: list[Diagnostic]) -> Record:
    library, contract, files = catalog.library, skill.contract, skill.content.files
    lineage = library.lineage(skill.categories[0])[::-1] if skill.categories else []
    return {
        "skill": skill,
        "heading": localised(contract.get("name"), catalog.locale),
        "trail": [catalog.cards[f"category-{category_id}"] for category_id in lineage],
        "body": _markdown(catalog, skill, ENTRY, library.body(skill)),
        "authority": authority_of(library, skill),
        "cells": catalog.cells[skill.name],
        "listing_cost": max((budget.costs.get(skill.name, 0) for budget in catalog.budgets), default=0),
        "files": [(path, file, file_url(skill.name, path)) for path, file in sorted(files.items())],
        "triggers": localised(contract.get("routing", {}).get("positiveTriggers"), catalog.locale) or [],
        "related": _related(catalog, skill.name),
        **_diagram(catalog, skill, problems),
    }


def file_context(catalog: Catalog, skill: Skill, path: str, is_shown: bool) -> Record:
    file = skill.content.files[path]
    context: Record = {
        "skill": skill,
        "path": path,
        "file": file,
        "picture": None,
        "body": None,
        "text": None,
    }
    if not is_shown:
        return context
    if picture_url(skill.name, path):
        return context | {"picture": picture_url(skill.name, path) if file.size <= LARGEST_PICTURE else None}
    content = catalog.library.tree.content(file) if file.size <= LARGEST_TEXT else b"\0"
    if b"\0" in content:
        return context
    text = content.decode("utf-8-sig", "replace")
    if path.endswith(MARKDOWN_SUFFIXES):
        return context | {"body": _markdown(catalog, skill, path, text)}
    return context | {"text": text}


def _markdown(catalog: Catalog, skill: Skill, path: str, text: str) -> Rendered:
    refs = {split_destination(written)[0]: ref for written, ref in skill.content.links.get(path, {}).items()}

    def locate(destination: str, is_image: bool) -> str | None:
        target, suffix = split_destination(destination)
        if (ref := refs.get(target)) is None:
            return None
        if is_image:
            file = (
                catalog.skills[ref.skill].content.files.get(ref.path) if ref.skill in catalog.skills else None
            )
            url = picture_url(ref.skill, ref.path) if file and file.size <= LARGEST_PICTURE else None
            return url and f"../../{url}"
        url, fragment = catalog.url_of(ref), suffix.partition("#")[2].lower()
        return url and f"../../{url}" + f"#{ANCHOR}{fragment}" * bool(fragment)

    return render(text, locate)


def _related(catalog: Catalog, name: str) -> dict[str, list[Card]]:
    found: dict[str, dict[str, Card]] = {}
    for other, kind, outgoing in catalog.related.get(name, ()):
        if kind in _RELATIONS and (heading := _RELATIONS[kind][not outgoing]):
            found.setdefault(heading, {})[other] = catalog.cards[other]
    return {heading: list(cards.values())[:_MOST_RELATED] for heading, cards in found.items()}


def _diagram(catalog: Catalog, skill: Skill, problems: list[Diagnostic]) -> Record:
    tree, source = catalog.library.tree, skill.sources.get(DIAGRAM_FILE)
    file = skill.content.files.get(DIAGRAM_FILE) or (tree.file(source) if source else None)
    if file is None or tree.encrypted([file.source]):
        return {"diagram": None, "diagram_text": None}
    content = tree.content(file)
    try:
        return {
            "diagram": "data:image/svg+xml,"
            + quote(mask(read_flowchart(content, file.source), likely_only=True)),
            "diagram_text": None,
        }
    except Refusal as refusal:
        problems += [
            rules.NOT_DRAWN.at(d.path, d.message, d.line, d.column, fix=d.fix) for d in refusal.diagnostics
        ]
        return {"diagram": None, "diagram_text": content[:LARGEST_TEXT].decode("utf-8-sig", "replace")}
