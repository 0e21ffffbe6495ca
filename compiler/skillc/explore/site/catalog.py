"""What the site tells: the skills that some target publishes, and what is known of each."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from skillc.base.paths import ENTRY, is_within, parent
from skillc.base.text import count, one_line
from skillc.core.emit import categories, packs
from skillc.core.emit.graph import Graph, relations
from skillc.core.emit.plan import Plan
from skillc.core.emit.plugins import plugin_targets
from skillc.core.engine.filters import encrypted_sources
from skillc.core.formats.flowchart import DIAGRAM_FILE
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.hosts.budgets import catalogs
from skillc.core.hosts.matrix import matrix
from skillc.core.hosts.views import supported_hosts, views
from skillc.core.source.components import COMMAND, HOOK, SERVER, SUBAGENT
from skillc.core.source.model import Library, Plugin, flat_name, localised
from skillc.core.source.references import Located, Resolver
from skillc.core.source.selectors import selected
from skillc.core.trees.tree import FILE, File
from skillc.explore.site.files import (
    LARGEST_COPY,
    LARGEST_TEXT,
    UNKNOWN_SUFFIX,
    copy_suffix,
    has_secret,
    has_unmaskable_secret,
    is_binary,
    plain_name,
)
from skillc.ship.kept_back import kept_back

COMPONENT_NOUNS = {COMMAND: "command", SUBAGENT: "subagent", HOOK: "hook", SERVER: "MCP server"}


class Card(NamedTuple):
    name: str  # of its built skill, or `plugin:NAME`
    kind: str  # atom, meta, category, pack or plugin
    url: str  # from the site's root
    title: str
    description: str
    note: str  # its category, or what it holds


class Catalog:
    def __init__(self, library: Library, plan: Plan) -> None:
        self.library, self.locale = library, library.settings.locale
        # What every target excludes is a draft, or private, and stays out of the site too.
        published = {name for projection in plan.projections for name in projection.skills}
        graph = relations(library)
        shown = published if plan.projections else graph.nodes.keys()
        shown = {name for name in shown if name not in library.skills or not library.skills[name].internal}
        self.skills = {name: skill for name, skill in library.skills.items() if name in shown}
        self.packs = {pack.id: pack for pack in library.packs.values() if pack.skill_name in shown}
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
        self.plugin_skills = self._plugin_skills()
        self.plugins = {name: library.plugins[name] for name in self.plugin_skills}
        self._shipped_by: dict[str, list[str]] = {}
        for plugin, names in self.plugin_skills.items():
            for name in names:
                self._shipped_by.setdefault(name, []).append(plugin)
        # By a skill's name and the path in it, or by a plugin's key and the path in the library.
        self.files: dict[str, dict[str, File]] = {}
        self.kept_back: dict[str, list[str]] = {}  # by skill, its symlinks into skills that are not shown
        folders = {skill.folder for skill in self.skills.values()}
        for name, skill in self.skills.items():
            hidden = self.kept_back[name] = kept_back(library, folders, skill.content.files)
            self.files[name] = {
                path: file for path, file in skill.content.files.items() if path not in hidden
            }
        of_plugins = {plugin_key(name): self._plugin_files(one) for name, one in self.plugins.items()}
        self.files |= of_plugins
        places = {plugin_key(name): Located((one.folder,), ()) for name, one in self.plugins.items()}
        places |= {name: Located((one.folder,), one.content.files) for name, one in self.skills.items()}
        self.resolver = Resolver(library.tree, places)
        self.encrypted = encrypted_sources(library)
        self.encrypted_elsewhere = library.tree.encrypted(p for files in of_plugins.values() for p in files)
        self.diagrams = {
            name: skill.content.files.get(DIAGRAM_FILE) or library.tree.file(skill.sources[DIAGRAM_FILE])
            for name, skill in self.skills.items()
            if DIAGRAM_FILE in skill.content.files or DIAGRAM_FILE in skill.sources
        }
        for name in kept_back(library, folders, self.diagrams):
            del self.diagrams[name]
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

    def _plugin_skills(self) -> dict[str, list[str]]:
        """Each plugin that has something to show, with its skills and those of its packs."""
        library, shown = self.library, {*self.skills, *(pack.skill_name for pack in self.packs.values())}
        found = {name: set[str]() for name in library.plugins}
        for name, target in plugin_targets(library).items():
            found[name] |= selected(library, target) & shown
        for skill in self.skills.values():
            for name in skill.plugins:
                found[name].add(skill.name)
        return {name: sorted(own) for name, own in found.items() if own or library.plugins[name].components}

    def _plugin_files(self, plugin: Plugin) -> dict[str, File]:
        """Its commands and subagents, and what its skills use. A server's settings may hold credentials."""
        tree = self.library.tree
        paths = {part.path for part in plugin.components if part.kind in (COMMAND, SUBAGENT)}
        skills = (self.skills[name] for name in self.plugin_skills[plugin.name] if name in self.skills)
        paths.update(path for skill in skills for path in skill.content.uses if tree.kind(path) == FILE)
        return tree.files(sorted(paths - {part.path for part in plugin.components if part.kind == SERVER}))

    def _cards(self) -> dict[str, Card]:
        library, cards = self.library, {}
        for pack in self.packs.values():
            title = str(localised(pack.data.get("name"), self.locale) or pack.id)
            about, note = packs.describe(library, pack), count(len(pack.members), "skill")
            cards[pack.skill_name] = Card(
                pack.skill_name, "pack", f"packs/{pack.id}.html", title, about, note
            )
        for name, plugin in self.plugins.items():
            kinds = Counter(COMPONENT_NOUNS[part.kind] for part in plugin.components)
            counts = {"skill": sum(one in self.skills for one in self.plugin_skills[name])} | kinds
            note = ", ".join(count(number, noun) for noun, number in counts.items() if number)
            folder = name if re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", name) else plain_name(name)
            key, url = plugin_key(name), f"plugins/{folder}/index.html"
            cards[key] = Card(key, "plugin", url, name, one_line(plugin.description), note)
        for category_id, category in self.categories.items():
            title, about = self.label(category_id), categories.describe(library, category)
            note = count(self.totals[category_id], "skill")
            cards[category.skill_name] = Card(
                category.skill_name, "category", f"categories/{category_id}.html", title, about, note
            )
        for name, skill in self.skills.items():
            if name not in cards:
                note = self.label(skill.categories[0]) if skill.categories else ""
                about = one_line(skill.description)
                cards[name] = Card(name, skill.kind, skill_url(name), name, about, note)
        return cards

    def label(self, category: str) -> str:
        return categories.label(self.library, self.library.categories[category], self.locale)

    def plugins_of(self, name: str) -> list[Plugin]:
        """Those that ship a skill, the smallest first."""
        found = [self.plugins[plugin] for plugin in self._shipped_by.get(name, ())]
        return sorted(found, key=lambda plugin: len(self.plugin_skills[plugin.name]))

    def file_url(self, owner: str, path: str, suffix: str = ".html") -> str:
        page = self.cards[owner].url
        if owner in self.skills:
            page = skill_url(owner)
            if path == ENTRY:
                return page
        return f"{parent(page)}/{plain_name(path)}{suffix}"

    def text_url(self, name: str) -> str:
        """Not SKILL.md, which tools would take for a second copy of the skill."""
        return f"{parent(skill_url(name))}/skill.txt"

    def copy_url(self, owner: str, path: str) -> str | None:
        """Of the file itself, for one that no page can show as text."""
        file = self.files[owner][path]
        if not self.is_readable(file) or (file.size <= LARGEST_TEXT and self.is_text(path, file)):
            return None
        return None if self.is_withheld(path, file) else self.file_url(owner, path, copy_suffix(path))

    def is_withheld(self, path: str, file: File) -> bool:
        """Whether it holds a likely secret, and no page can show it with that masked."""
        if not self._is_at_hand(file) or (file.size <= LARGEST_TEXT and self.is_text(path, file)):
            return False
        return bool(self.library.tree.parsed(file, has_secret))

    def is_readable(self, file: File) -> bool:
        return self._is_at_hand(file) and not self.library.tree.parsed(file, has_unmaskable_secret)

    def _is_at_hand(self, file: File) -> bool:
        is_encrypted = file.source in self.encrypted or file.source in self.encrypted_elsewhere
        return file.size <= LARGEST_COPY and not file.is_pointer and not is_encrypted

    def is_text(self, path: str, file: File) -> bool:
        if not self.is_readable(file) or copy_suffix(path) != UNKNOWN_SUFFIX:
            return False
        return path.endswith(MARKDOWN_SUFFIXES) or not self.library.tree.parsed(file, is_binary)

    def every_file(self) -> list[File]:
        """All that a page or the search index may read."""
        forms = [form.files for skill in self.skills.values() for form in skill.variants.values()]
        groups = (*self.files.values(), *forms, self.diagrams)
        routed = [skill.content.files[ENTRY] for skill in self.library.skills.values()]
        return routed + [file for files in groups for file in files.values()]

    def source_folder(self, url: str) -> str | None:
        """Of the skill that a page belongs to."""
        return next((s.folder for n, s in self.skills.items() if parent(skill_url(n)) == parent(url)), None)


def skill_url(name: str) -> str:
    return f"skills/{flat_name(name)}/index.html"


def plugin_key(name: str) -> str:
    """What the graph calls a plugin."""
    return f"plugin:{name}"


def folder_anchor(folder: str, paths: Iterable[str]) -> str:
    """The id of the first part of a list of files that lies in a folder."""
    first = min((parent(path) for path in paths if is_within(path, folder)), default="")
    return f"folder-{plain_name(first)}" if first else "files"
