"""Turns folders and clusters into the nodes of a `taxonomy.yaml`."""

import math
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import NamedTuple

from skillc.author.editing import rules
from skillc.author.editing.boilerplate import render, schema_line
from skillc.author.editing.names import slug, unused
from skillc.author.editing.taxonomy.clustering import centre, cluster
from skillc.author.editing.taxonomy.vocabulary import Vocabulary
from skillc.base import limits
from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import SOURCE
from skillc.base.text import for_yaml
from skillc.core.emit.releases import skills_of
from skillc.core.engine.edit_set import EditSet
from skillc.core.source.loader import load
from skillc.core.source.model import Record, Skill
from skillc.core.source.records import NEW_CATEGORY
from skillc.core.trees.work import WorkTree

# Together these keep what a host lists under 8,000 characters, which fits every host by default.
MOST_AT_TOP = 22

_DEEPEST = 3
_USUAL_SIZE = 11
_LARGEST = 40  # skills in one index, which an agent reads in one call
_LONGEST_ID = 50


@dataclass
class _Node:
    folder: str = ""  # the source folder or stated category that it stands for, if any
    skills: list[str] = field(default_factory=list)
    children: list[_Node] = field(default_factory=list)

    @property
    def everyone(self) -> list[str]:
        return self.skills + [name for child in self.children for name in child.everyone]

    @property
    def height(self) -> int:
        return 1 + max((child.height for child in self.children), default=0)


class Draft(NamedTuple):
    edit_set: EditSet
    text: str
    nodes: list[Record]


def draft_taxonomy(work: WorkTree, *, preview: bool) -> Draft:
    library = load(work)
    if work.kind(place := library.settings.taxonomy) and not preview:
        fix = "Edit it, or compare it with a fresh draft: `skillc new taxonomy --dry-run`."
        raise Refusal(rules.SOURCE_EXISTS.at(place, "this already exists", fix=fix))
    # A category that is named and does not exist yet is one of the things that a draft puts right.
    if problems := [d for d in errors(library.diagnostics) if d.fix != NEW_CATEGORY]:
        raise Refusal(*problems)
    skills = {name: skill for name, skill in library.skills.items() if skill.kind != "category"}
    if not skills:
        raise UsageError("there are no skills to sort yet")
    vocabulary = Vocabulary(library, skills.values())
    shipped = {one.name: skills_of(library, one) for one in library.plugins.values() if one.manifests}
    plugins = {name: plugin for plugin, names in shipped.items() for name in names}
    tops = _arranged(
        _by_folder(list(skills.values()), plugins if len({*plugins.values()}) > 1 else {}), vocabulary
    )
    nodes = _Namer(vocabulary, skills, set(library.skills)).records(tops)
    text = render("taxonomy.yaml", schema=schema_line(place, "taxonomy"), nodes=nodes, wrapped=_wrapped)
    edit_set = EditSet(work)
    edit_set.write(place, text)
    if not work.kind(place):
        edit_set.verified()
    return Draft(edit_set, text, nodes)


def _stated(skill: Skill) -> list[str]:
    """The categories that its contract names, the primary one (or nothing) first."""
    taxonomy = skill.contract.get("taxonomy", {})
    return [taxonomy.get("primaryCategory", ""), *taxonomy.get("secondaryCategories", ())]


def _groups(skill: Skill) -> list[str]:
    folders = skill.folder.split("/")[:-1]
    return [name for name in folders if name not in (SOURCE, "skills", "plugins") and name[0] != "."]


def _by_folder(skills: list[Skill], plugins: Mapping[str, str]) -> _Node:
    """`plugins` has each skill's, where there are several. Each stays one category."""
    root = _Node()
    nodes: dict[tuple[str, ...], _Node] = {(): root}
    stated = {one for skill in skills for one in _stated(skill) if one}
    for skill in skills:
        primary = _stated(skill)[0]
        path = (
            (primary,)
            if primary
            else (plugins[skill.name],)
            if skill.name in plugins
            else tuple(_groups(skill)[: _DEEPEST - 1])
        )
        for depth in range(1, len(path) + 1):
            if path[:depth] not in nodes:
                nodes[path[: depth - 1]].children.append(
                    nodes.setdefault(path[:depth], _Node(path[depth - 1]))
                )
        nodes[path].skills.append(skill.name)
    root.children += [_Node(one) for one in sorted(stated) if (one,) not in nodes]
    # A folder of one skill is no category, unless a contract says that it is.
    for path, node in sorted(nodes.items(), reverse=True):
        lone = [
            c
            for c in node.children
            if len(c.everyone) == 1 and (path or c.folder not in {*stated, *plugins.values()})
        ]
        node.skills += [name for child in lone for name in child.everyone]
        node.children = [child for child in node.children if all(child is not other for other in lone)]
    return root


def _arranged(root: _Node, vocabulary: Vocabulary) -> list[_Node]:
    for top in root.children:
        for node in (top, *top.children):
            if len(node.skills) > _LARGEST:
                node.children += _leaves(node.skills, vocabulary, math.ceil(len(node.skills) / _USUAL_SIZE))
                node.skills = []
    loose = len(root.skills)
    wanted = max(round(math.sqrt(loose) * 0.9), round(loose / _USUAL_SIZE))
    tops = root.children + (_leaves(root.skills, vocabulary, wanted) if loose else [])
    if len(tops) <= MOST_AT_TOP:
        return tops
    tall, tops = (
        [top for top in tops if top.height == _DEEPEST],
        [top for top in tops if top.height < _DEEPEST],
    )
    sizes = [len(top.everyone) for top in tops]
    vectors = [centre(vocabulary.vectors[name] for name in top.everyone) for top in tops]
    room = max(MOST_AT_TOP - len(tall), 2)
    wanted, slack = min(room - 1, math.ceil(len(tops) / 1.5)), 1.5
    while len(groups := cluster(vectors, sizes, wanted, math.ceil(sum(sizes) / wanted * slack))) > room:
        slack *= 1.25
    return tall + [
        tops[group[0]] if len(group) == 1 else _Node(children=[tops[n] for n in group]) for group in groups
    ]


def _leaves(names: list[str], vocabulary: Vocabulary, wanted: int) -> list[_Node]:
    most = min(math.ceil(len(names) / wanted * 2), _LARGEST)
    groups = cluster([vocabulary.vectors[name] for name in names], [1] * len(names), wanted, most)
    return [_Node(skills=[names[number] for number in group]) for group in groups]


class _Namer:
    def __init__(self, vocabulary: Vocabulary, skills: dict[str, Skill], taken: set[str]) -> None:
        self.vocabulary, self.skills = vocabulary, skills
        self.folders = {part for skill in skills.values() for part in (*_groups(skill), *_stated(skill))}
        # `category-x` would take over an ordinary skill of that name.
        self.ids = {
            name.removeprefix("category-") for name in taken if name.startswith("category-")
        } - self.folders

    def records(self, tops: list[_Node]) -> list[Record]:
        found = [
            record
            for top in sorted(tops, key=lambda node: -len(node.everyone))
            for record in self.branch(top, "")
        ]
        ids = {record["id"] for record in found}
        for record in found:
            if listed := sorted(
                name for name in record.pop("skills") if self.home(name, ids) != record["id"]
            ):
                record["skills"] = listed
        return found

    def home(self, name: str, ids: set[str]) -> str:
        """The category that a skill has with no node listing it."""
        skill = self.skills[name]
        return _stated(skill)[0] or next((p for p in skill.folder.split("/")[-2::-1] if p in ids), "")

    def branch(self, node: _Node, above: str) -> list[Record]:
        keywords = self.keywords(node)
        category_id, label = self.name(node, keywords)
        self.ids.add(category_id)
        lead = f"{label}: skills for" if node.folder else "Skills for"
        covered = textwrap.shorten(
            f"{lead} {', '.join(keywords)}", limits.DESCRIPTION_CHARACTERS, placeholder=""
        )
        record = {
            "id": category_id,
            "parent": above,
            "label": label,
            "description": covered.rstrip(",") + ".",
        }
        record = {key: value for key, value in record.items() if value}
        children = sorted(node.children, key=lambda child: -len(child.everyone))
        return [
            {**record, "keywords": keywords[:8], "skills": node.skills},
            *(r for c in children for r in self.branch(c, category_id)),
        ]

    def keywords(self, node: _Node) -> list[str]:
        """Its own best words, then each child's in turn, so that the description leaves no child out."""
        own = self.vocabulary.telling(node.everyone, 24)
        each = [self.vocabulary.telling(child.everyone, 8) for child in node.children]
        mixed = [term for row in zip_longest(*each, own[3:]) for term in row if term]
        return [self.vocabulary.spelt(term) for term in dict.fromkeys(own[:3] + mixed)] or [
            node.folder or "other"
        ]

    def name(self, node: _Node, keywords: list[str]) -> tuple[str, str]:
        if category_id := slug(node.folder, 55):
            parts = [self.vocabulary.cased(word) for word in category_id.split("-")]
            if category_id in self.ids:
                category_id = unused(slug(category_id, _LONGEST_ID), self.ids | self.folders)
            return category_id, _capital(" ".join(parts))
        # Some hosts show a model nothing but the name, so a wide category gets a word more.
        latin = (slug(word.replace("#", "sharp").replace("++", "pp")) for word in keywords)
        parts = list(dict.fromkeys(filter(None, latin)))
        for length in range(3 if node.children else 2, 6):
            category_id = slug(" ".join(parts[:length]), _LONGEST_ID)
            if category_id not in self.ids and category_id not in self.folders:
                break
        *firsts, last = keywords[:length]
        label = node.folder or _capital(f"{', '.join(firsts)} and {last}" if firsts else last)
        return unused(category_id or "group", self.ids | self.folders), label


def _capital(text: str) -> str:
    return text[:1].upper() + text[1:] if text.split()[0].islower() else text


def _wrapped(names: list[str]) -> str:
    """A list on as few lines as stay readable."""
    plain = (
        name if name[0].isalpha() and ":" not in name and len(name) > 5 and name.isascii() else for_yaml(name)
        for name in names
    )
    indent = " " * 6
    return textwrap.fill(
        ", ".join(plain),
        100,
        initial_indent=indent,
        subsequent_indent=indent,
        break_on_hyphens=False,
        break_long_words=False,
    )
