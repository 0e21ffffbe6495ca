"""Every file of the site, each made when it is asked for: all of them by `site`, one by the preview."""

import json
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from skillc.base.diagnostics import Diagnostic, freeze, thaw
from skillc.base.errors import Refusal
from skillc.base.parallel import parallel_map
from skillc.base.paths import ENTRY, join
from skillc.base.secrets import mask
from skillc.base.text import count, for_markdown
from skillc.core.emit.graph import EDGE_TYPES
from skillc.core.emit.plan import Plan
from skillc.core.hosts.budgets import BYTES_PER_TOKEN
from skillc.core.source.authority import GRANTS
from skillc.core.source.model import Library, Record, Skill
from skillc.core.source.rules import UNFILTERED_OUTPUT
from skillc.core.trees.tree import File
from skillc.explore.site import rules
from skillc.explore.site.catalog import Card, Catalog, plugin_key, skill_url
from skillc.explore.site.file_pages import file_context
from skillc.explore.site.group_pages import category_context, hosts_context, pack_context, plugin_context
from skillc.explore.site.install import UNKNOWN_ADDRESS, Installers
from skillc.explore.site.search_index import SearchIndex
from skillc.explore.site.skill_pages import skill_context
from skillc.explore.site.spool import Place, Spool

ASSETS = Path(__file__).with_name("assets")
ASSET_NAMES = sorted({one.name for one in ASSETS.iterdir()} - {"reload.js"})
FIRST_CARDS = 48  # written into the home page; its script adds the rest as they come into view
# What a page's frame shows when nothing is known of the library.
UNNAMED: Record = {
    "site": {"name": "Skill library", "description": "", "version": "", "license": ""},
    "locale": "en",
    **dict.fromkeys(("tops", "packs", "plugins", "has_graph")),
}

_INDEX = "assets/search/"
_MEANINGS = {
    "atom": "a skill that owns one outcome",
    "meta": "a skill that maintains other skills",
    "category": "a skill that leads to the skills on one subject",
    "native": "the host does it itself",
    "adapted": "skillc bridges the gap for the host",
    "degraded": "it works, with the fallback that is shown",
    "unsupported": "it does not work there",
}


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
    environment.globals |= {"grants": GRANTS, "meanings": _MEANINGS}
    return environment


class Site:
    def __init__(self, library: Library, plan: Plan, address: str | None) -> None:
        """`address` is where the install commands get the library."""
        self.catalog = catalog = Catalog(library, plan)
        self.problems: list[Diagnostic] = []
        _refuse_encrypted(catalog)
        cards, installers = catalog.cards, Installers(catalog, plan, address or UNKNOWN_ADDRESS)
        self.installers = installers
        self.search = SearchIndex(catalog)
        self.skills = [card for card in cards.values() if card.kind not in ("category", "pack", "plugin")]
        groups = {
            "tops": [cards[c.skill_name] for c in catalog.categories.values() if not c.parent],
            "packs": [card for card in cards.values() if card.kind == "pack"],
            "plugins": [card for card in cards.values() if card.kind == "plugin"],
        }
        self.shared: Record = groups | {
            "catalog": catalog,
            "site": UNNAMED["site"] | {"name": _name_of(library)} | library.settings.data,
            "locale": catalog.locale,
            "skills": self.skills,
            "has_graph": bool(catalog.graph.edges),
            "has_address": bool(address),
        }
        self.makers: dict[str, Callable[[], str]] = {
            "llms.txt": self._llms,
            "assets/cards.js": lambda: _script("skillcCards", list(cards.values())),
            "assets/graph-data.js": self._graph_data,
            f"{_INDEX}index.js": lambda: _script("skillcIndex", self.search.summary()),
            ".nojekyll": str,  # or GitHub Pages would read the skills' text as its own templates
        }
        self.copies: dict[str, File] = {}
        self.sources: dict[str, str] = {}  # where the text of a page comes from
        for number in range(self.search.shard_count):
            self.makers[f"{_INDEX}{number}.js"] = partial(self._shard, number)
        for name in ASSET_NAMES:
            self.makers[f"assets/{name}"] = partial((ASSETS / name).read_text, "utf-8")
        home = {"first": self.skills[:FIRST_CARDS], "ways": installers.of_library()}
        self._page("index.html", "home.html", home.copy)
        self._page("hosts.html", "hosts.html", partial(hosts_context, catalog))
        self._page("graph.html", "graph.html", lambda: {"types": sorted({e[2] for e in catalog.graph.edges})})
        for name in ("all.html", "categories.html", "packs.html", "plugins.html"):
            self._page(name, name, dict)
        for category in catalog.categories.values():
            context = partial(category_context, catalog, category)
            self._page(cards[category.skill_name].url, "category.html", context)
        for pack in catalog.packs.values():
            self._page(
                cards[pack.skill_name].url, "pack.html", partial(pack_context, catalog, installers, pack)
            )
        for name, plugin in catalog.plugins.items():
            context = partial(plugin_context, catalog, installers, plugin)
            self._page(cards[plugin_key(name)].url, "plugin.html", context)
        for name, skill in catalog.skills.items():
            context = partial(skill_context, catalog, installers, skill, self.problems)
            self._page(skill_url(name), "skill.html", context)
            self.makers[catalog.text_url(name)] = partial(self._entry_text, skill)
        for owner in catalog.files:
            self._add_files(owner)

    def __contains__(self, path: str) -> bool:
        return path in self.makers or path in self.copies

    def make(self, path: str) -> bytes:
        if path in self.copies:
            return self.catalog.library.tree.content(self.copies[path])
        if path.startswith(_INDEX):  # which has left secrets out already
            return self.makers[path]().encode(errors="replace")
        # A site gets published, so whatever way a key took into a page, it is taken out here.
        text = mask(whole := self.makers[path](), likely_only=True)
        if text != whole and path in self.sources:
            self.problems.append(rules.REDACTED.at(self.sources[path], "the site leaves out a likely secret"))
        # Only by this mark does a browser know plain text for UTF-8, where the server names no charset.
        needs_mark = path.endswith(".txt") and not text.isascii()
        return text.encode("utf-8-sig" if needs_mark else "utf-8", errors="replace")

    def files(self, spool: Spool) -> tuple[dict[str, File], list[Diagnostic]]:
        def one(path: str) -> tuple[Place, list[tuple[object, ...]]]:
            self.problems.clear()
            return spool.put(self.make(path)), freeze(self.problems)

        for name in templates().list_templates():
            templates().get_template(name)  # compiled once, before the workers start
        self.search.shard(0)  # likewise
        self.installers.prepare()
        made = parallel_map(one, list(self.makers))
        files = {path: spool.file_at(place) for path, (place, _) in zip(self.makers, made, strict=True)}
        problems = {found for _, rows in made for found in thaw(rows)}
        return files | self.copies, sorted(problems.union(self._left_out()))

    def _left_out(self) -> Iterator[Diagnostic]:
        catalog = self.catalog
        for files in catalog.files.values():
            for path, file in files.items():
                if catalog.is_withheld(path, file):
                    yield rules.REDACTED.at(file.source, "the site leaves out this file, for a likely secret")
        for name, paths in catalog.kept_back.items():
            for path in paths:
                place = join(catalog.skills[name].folder, path)
                yield rules.KEPT_BACK.at(place, "this leads into a skill that the site does not show")

    def _page(self, path: str, template: str, context: Callable[[], Record]) -> None:
        def make() -> str:
            place = {"root": "../" * path.count("/"), "url": path}
            return templates().get_template(template).render(self.shared | place | context())

        self.makers[path] = make

    def _add_files(self, owner: str) -> None:
        catalog = self.catalog
        for path, file in catalog.files[owner].items():
            self.sources[url := catalog.file_url(owner, path)] = file.source
            if url not in self.makers:
                self._page(url, "file.html", partial(file_context, catalog, owner, path))
                if copy := catalog.copy_url(owner, path):
                    self.copies[copy] = file._replace(executable=False)

    def _entry_text(self, skill: Skill) -> str:
        return self.catalog.library.tree.content(skill.content.files[ENTRY]).decode()

    def _shard(self, number: int) -> str:
        return _script(f"skillcShard{number}", self.search.shard(number))

    def _graph_data(self) -> str:
        numbers = {name: number for number, name in enumerate(self.catalog.cards)}
        edges = [(numbers[a], numbers[b], EDGE_TYPES.index(kind)) for a, b, kind in self.catalog.graph.edges]
        return _script("skillcGraph", {"types": EDGE_TYPES, "edges": edges})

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
                url = catalog.text_url(card.name) if card.name in catalog.skills else card.url
                lines.append(f"- [{for_markdown(card.title)}]({url}): {for_markdown(card.description)}")
        return "\n".join([*lines, ""])


def _refuse_encrypted(catalog: Catalog) -> None:
    library = catalog.library
    in_pages = (
        path for s in catalog.skills.values() for path in (s.entry, s.contract_path, *s.content.inputs)
    )
    others = catalog.encrypted.keys() - {
        real for own in (*library.found.skills.values(), library.found.shared) for real in own.values()
    }
    if secret := sorted(others | (catalog.encrypted.keys() & in_pages)):
        fix = "Exclude this skill from every target, or keep the secret in a file of its own."
        raise Refusal(*(UNFILTERED_OUTPUT.at(path, "the site would show this", fix=fix) for path in secret))


def _name_of(library: Library) -> str:
    """For a library whose skillc.yaml gives none."""
    names = [one.data.get("name") for one in library.marketplaces]
    names += [plugin.name for plugin in library.plugins.values() if not plugin.folder]
    return str(next(filter(None, names), UNNAMED["site"]["name"]))


def _script(variable: str, data: Any) -> str:
    """A page opened from disk may load a script, and may not fetch JSON."""
    return f"window.{variable} = {json.dumps(data, ensure_ascii=False, separators=(',', ':'))};\n"


def _size(size: int) -> str:
    return (
        f"{size} B" if size < 1000 else f"{size / 1000:.1f} KB" if size < 10**6 else f"{size / 10**6:.1f} MB"
    )
