"""What the site tells: the skills that some target publishes, and what is known of each."""

import hashlib
import posixpath
import re
from collections import Counter
from typing import NamedTuple

from skillc.base.paths import ENTRY
from skillc.base.text import one_line
from skillc.core.emit import categories, packs
from skillc.core.emit.graph import Graph, relations
from skillc.core.emit.plan import Plan
from skillc.core.hosts.budgets import catalogs
from skillc.core.hosts.matrix import matrix
from skillc.core.hosts.views import supported_hosts, views
from skillc.core.source.model import Library, Ref, flat_name, localised

# A browser runs no script in these, even when one is opened by itself. SVG is shown as text.
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


class Card(NamedTuple):
    name: str  # of its built skill
    kind: str  # atom, meta, category or pack
    url: str  # from the site's root
    title: str
    description: str
    note: str  # its category, or what it holds
    words: str = ""  # more that a search should find it by


class Catalog:
    def __init__(self, library: Library, plan: Plan) -> None:
        self.library, self.locale = library, library.settings.locale
        # What every target excludes is a draft, or private, and stays out of the site too.
        published = {name for projection in plan.projections for name in projection.skills}
        graph = relations(library)
        shown = published if plan.projections else graph.nodes.keys()
        shown = {name for name in shown if name not in library.skills or not library.skills[name].internal}
        self.skills = {name: skill for name, skill in library.skills.items() if name in shown}
        self.packs = {
            category_id: pack for category_id, pack in library.packs.items() if pack.skill_name in shown
        }
        self.members = {
            category_id: [name for name in category.members if name in self.skills]
            for category_id, category in library.categories.items()
        }
        self.totals = Counter(
            above
            for skill in self.skills.values()
            for above in {up for category_id in skill.categories for up in library.lineage(category_id)}
        )
        self.categories = {
            category_id: category
            for category_id, category in library.categories.items()
            if self.totals[category_id] or category.skill_name in self.skills
        }
        self.hosts = supported_hosts(library)
        self.cells = matrix(library, plan, self.hosts)
        self.budgets = catalogs(views(library, plan, self.hosts))
        self.cards = self._cards()
        edges = {e: why for e, why in graph.edges.items() if e[0] in self.cards and e[1] in self.cards}
        self.graph = Graph({name: card.kind for name, card in self.cards.items()}, edges)
        self.related: dict[str, list[tuple[str, str, bool]]] = {}  # the other end, the type, and if outgoing
        for start, end, kind in edges:
            self.related.setdefault(start, []).append((end, kind, True))
            self.related.setdefault(end, []).append((start, kind, False))

    def _cards(self) -> dict[str, Card]:
        library, cards = self.library, {}
        for pack in self.packs.values():
            title = str(localised(pack.data.get("name"), self.locale) or pack.id)
            about, note = packs.describe(library, pack), f"{len(pack.members)} skills"
            cards[pack.skill_name] = Card(
                pack.skill_name, "pack", f"packs/{pack.id}.html", title, about, note, " ".join(pack.members)
            )
        for category_id, category in self.categories.items():
            title, about = self.label(category_id), categories.describe(library, category)
            note = f"{self.totals[category_id]:,} skill{'s' * (self.totals[category_id] != 1)}"
            cards[category.skill_name] = Card(
                category.skill_name, "category", f"categories/{category_id}.html", title, about, note
            )
        for name, skill in self.skills.items():
            if name not in cards:
                routing = skill.contract.get("routing", {})
                values = (
                    skill.contract.get("name"),
                    skill.contract.get("summary"),
                    routing.get("positiveTriggers"),
                )
                note = self.label(skill.categories[0]) if skill.categories else ""
                about = one_line(skill.description)
                cards[name] = Card(name, skill.kind, skill_url(name), name, about, note, _every_text(values))
        return cards

    def label(self, category: str) -> str:
        return categories.label(self.library, self.library.categories[category], self.locale)

    def url_of(self, ref: Ref) -> str | None:
        """The page that a link in a skill leads to, if the site has one."""
        skill = self.skills.get(ref.skill)
        if skill and ref.path in skill.content.files:
            return file_url(ref.skill, ref.path)
        return self.cards[ref.skill].url if ref.skill in self.cards else None


def skill_url(name: str) -> str:
    return f"skills/{flat_name(name)}/index.html"


def file_url(skill: str, path: str, suffix: str = ".html") -> str:
    """Flat and plain, so that no name in a skill means anything to a web server or a file system."""
    if path == ENTRY:
        return skill_url(skill)
    slug = re.sub(r"[^a-z0-9]+", "-", posixpath.basename(path).lower()).strip("-")[:40]
    digest = hashlib.sha256(path.encode(errors="replace")).hexdigest()[:10]
    return f"skills/{flat_name(skill)}/{slug}-{digest}{suffix}"


def picture_url(skill: str, path: str) -> str | None:
    suffix = posixpath.splitext(path)[1].lower()
    return file_url(skill, path, suffix) if suffix in PICTURES else None


def _every_text(value: object) -> str:
    """In every locale."""
    if isinstance(value, dict | list | tuple):
        return " ".join(filter(None, map(_every_text, value.values() if isinstance(value, dict) else value)))
    return one_line(str(value or ""))
