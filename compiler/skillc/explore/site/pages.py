"""Every file of the site, each made when it is asked for: all of them by `site`, one by the preview."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from skillc.base.diagnostics import Diagnostic, freeze, thaw
from skillc.base.errors import Refusal
from skillc.base.parallel import parallel_map
from skillc.base.paths import ENTRY
from skillc.base.secrets import mask
from skillc.base.text import count, for_markdown
from skillc.core.emit.graph import EDGE_TYPES
from skillc.core.emit.plan import Plan
from skillc.core.engine.filters import encrypted_sources
from skillc.core.hosts.budgets import BYTES_PER_TOKEN
from skillc.core.source.authority import GRANTS
from skillc.core.source.model import Library, Record, Skill, flat_name
from skillc.core.source.rules import UNFILTERED_OUTPUT
from skillc.core.trees.tree import File
from skillc.explore.site import rules
from skillc.explore.site.catalog import Card, Catalog, file_url, picture_url, skill_url
from skillc.explore.site.group_pages import category_context, hosts_context, pack_context
from skillc.explore.site.skill_pages import LARGEST_PICTURE, file_context, skill_context

ASSETS = Path(__file__).with_name("assets")
FIRST_CARDS = 48  # written into the home page; its script adds the rest as they come into view


@cache
def templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("templates"))
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"counted": count, "number": "{:,}".format, "size": _size}
    environment.filters["tokens"] = lambda size: f"{-(-size // BYTES_PER_TOKEN):,}"
    environment.globals["grants"] = GRANTS
    return environment


class Site:
    def __init__(self, library: Library, plan: Plan) -> None:
        self.catalog = catalog = Catalog(library, plan)
        self.problems: list[Diagnostic] = []
        self.encrypted = encrypted_sources(library)
        in_pages = (
            path for s in catalog.skills.values() for path in (s.entry, s.contract_path, *s.content.inputs)
        )
        others = self.encrypted.keys() - {
            real for own in (*library.found.skills.values(), library.found.shared) for real in own.values()
        }
        if secret := sorted(others | (self.encrypted.keys() & in_pages)):
            fix = "Exclude this skill from every target, or keep the secret in a file of its own."
            raise Refusal(
                *(UNFILTERED_OUTPUT.at(path, "the site would show this", fix=fix) for path in secret)
            )
        cards = catalog.cards
        self.skills = [card for card in cards.values() if card.kind not in ("category", "pack")]
        self.shared: Record = {
            "catalog": catalog,
            "site": {"name": "Skills", "description": "", "version": "", "license": ""}
            | library.settings.data,
            "skills": self.skills,
            "tops": [cards[c.skill_name] for c in catalog.categories.values() if not c.parent],
            "packs": [cards[pack.skill_name] for pack in catalog.packs.values()],
        }
        self.makers: dict[str, Callable[[], str]] = {
            "llms.txt": self._llms,
            "assets/search-data.js": self._search_data,
            "assets/graph-data.js": self._graph_data,
            ".nojekyll": str,  # or GitHub Pages would read the skills' text as its own templates
        }
        self.copies: dict[str, File] = {}
        self.sources: dict[str, str] = {}  # where the text of a page comes from
        for name in ("site.css", "search.js", "graph.js", "theme.js", "icon.svg"):
            self.makers[f"assets/{name}"] = partial((ASSETS / name).read_text, "utf-8")
        self._page("index.html", "home.html", lambda: {"first": self.skills[:FIRST_CARDS]})
        self._page("hosts.html", "hosts.html", partial(hosts_context, catalog))
        self._page("graph.html", "graph.html", lambda: {"types": sorted({e[2] for e in catalog.graph.edges})})
        for name in ("all.html", "categories.html", "packs.html"):
            self._page(name, name, dict)
        for category in catalog.categories.values():
            self._page(
                cards[category.skill_name].url, "category.html", partial(category_context, catalog, category)
            )
        for pack in catalog.packs.values():
            self._page(cards[pack.skill_name].url, "pack.html", partial(pack_context, catalog, pack))
        for skill in catalog.skills.values():
            self._add_skill(skill)

    def __contains__(self, path: str) -> bool:
        return path in self.makers or path in self.copies

    def make(self, path: str) -> bytes:
        if path in self.copies:
            return self.catalog.library.tree.content(self.copies[path])
        # A site gets published, so whatever way a key took into a page, it is taken out here.
        text = mask(whole := self.makers[path](), likely_only=True)
        if text != whole and path in self.sources:
            self.problems.append(rules.REDACTED.at(self.sources[path], "the site leaves out a likely secret"))
        return text.encode(errors="replace")

    def files(self) -> tuple[dict[str, File], list[Diagnostic]]:
        def one(path: str) -> tuple[bytes, list[tuple[object, ...]]]:
            self.problems.clear()
            return self.make(path), freeze(self.problems)

        for name in templates().list_templates():
            templates().get_template(name)  # compiled once, before the workers start
        made = parallel_map(one, list(self.makers))
        files = {path: File.of(content) for path, (content, _) in zip(self.makers, made, strict=True)}
        return files | self.copies, sorted({found for _, rows in made for found in thaw(rows)})

    def _page(self, path: str, template: str, context: Callable[[], Record]) -> None:
        def make() -> str:
            place = {"root": "../" * path.count("/"), "url": path}
            return templates().get_template(template).render(self.shared | place | context())

        self.makers[path] = make

    def _add_skill(self, skill: Skill) -> None:
        catalog, files = self.catalog, skill.content.files
        self._page(skill_url(skill.name), "skill.html", partial(skill_context, catalog, skill, self.problems))
        self.makers[_text_url(skill.name)] = lambda: catalog.library.tree.content(files[ENTRY]).decode()
        for path, file in files.items():
            self.sources[file_url(skill.name, path)] = file.source
            if path != ENTRY:
                is_shown = file.source not in self.encrypted
                context = partial(file_context, catalog, skill, path, is_shown)
                self._page(file_url(skill.name, path), "file.html", context)
                if is_shown and (picture := picture_url(skill.name, path)) and file.size <= LARGEST_PICTURE:
                    self.copies[picture] = file._replace(executable=False)

    def _search_data(self) -> str:
        return _script("skillcCards", [card[1:] for card in self.catalog.cards.values()])

    def _graph_data(self) -> str:
        numbers = {name: number for number, name in enumerate(self.catalog.cards)}
        edges = [(numbers[a], numbers[b], EDGE_TYPES.index(kind)) for a, b, kind in self.catalog.graph.edges]
        return _script("skillcGraph", {"names": list(numbers), "types": EDGE_TYPES, "edges": edges})

    def _llms(self) -> str:
        catalog, site = self.catalog, self.shared["site"]
        about = site["description"] or f"A library of {count(len(self.skills), 'Agent Skill')}."
        sections: dict[str, list[Card]] = {}
        for card in sorted(self.skills, key=lambda card: card.note):
            sections.setdefault(card.note or "Skills", []).append(card)
        lines = [f"# {for_markdown(site['name'])}", "", f"> {for_markdown(about)}"]
        for heading, cards in (
            sections | {"Packs": [*sections.get("Packs", ()), *self.shared["packs"]]}
        ).items():
            lines += ["", f"## {for_markdown(heading)}", ""] if cards else []
            for card in cards:
                url = _text_url(card.name) if card.name in catalog.skills else card.url
                lines.append(f"- [{for_markdown(card.title)}]({url}): {for_markdown(card.description)}")
        return "\n".join([*lines, ""])


def _text_url(name: str) -> str:
    """Not SKILL.md, which tools would take for a second copy of the skill."""
    return f"skills/{flat_name(name)}/skill.txt"


def _script(variable: str, data: Any) -> str:
    """A page opened from disk may load a script, and may not fetch JSON."""
    return f"window.{variable} = {json.dumps(data, ensure_ascii=False, separators=(',', ':'))};\n"


def _size(size: int) -> str:
    return (
        f"{size} B" if size < 1000 else f"{size / 1000:.1f} KB" if size < 10**6 else f"{size / 10**6:.1f} MB"
    )
