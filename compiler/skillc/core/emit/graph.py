"""The relations that the sources state. Inferred similarity is never an edge."""

import re
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from skillc.core.source.model import Library, Record

EDGE_TYPES = (
    "compose-with",
    "confusable-with",
    "depends-on",
    "in-category",
    "in-plugin",
    "links-to",
    "packaged-in",
)

_SHAPES = {"atom": "[{}]", "meta": "{{{{{}}}}}", "category": "([{}])", "pack": "[[{}]]"}
# Membership already says which skills go together; past this size the pairs would dwarf the rest.
_LARGEST_PAIRED_PACK = 100


class Graph(NamedTuple):
    nodes: dict[str, str]  # a built skill's name, to its kind
    edges: dict[tuple[str, str, str], list[str]]  # from, to and type, to the sources that state it

    def records(self) -> dict[str, list[Record]]:
        return {
            "nodes": [{"id": name, "kind": kind} for name, kind in self.nodes.items()],
            "edges": [{"from": a, "to": b, "type": t, "evidence": e} for (a, b, t), e in self.edges.items()],
        }

    def mermaid(self) -> str:
        # The prefix keeps `end` and `graph` from being keywords.
        in_id, in_label = re.compile(r"\W").sub, re.compile(r"[^\w :.-]").sub
        ids = {n: "n_" + in_id(lambda c: f"_{ord(c[0])}_", n.replace("-", "_")) for n in self.nodes}
        labels = {name: in_label(lambda c: f"#{ord(c[0])};", name) for name in self.nodes}
        lines = [
            f"  {ids[n]}" + _SHAPES.get(kind, "({})").format(f'"{labels[n]}"')
            for n, kind in self.nodes.items()
        ]
        lines += [
            f"  {ids[a]} {'---' if t == 'compose-with' else '-->'}|{t}| {ids[b]}" for a, b, t in self.edges
        ]
        return "\n".join(["flowchart LR", *lines, ""])

    def around(self, names: set[str], types: tuple[str, ...]) -> Graph:
        """The edges of these types that touch these nodes; with no names, all of them."""
        edges = {
            edge: evidence
            for edge, evidence in self.edges.items()
            if edge[2] in types and (not names or edge[0] in names or edge[1] in names)
        }
        kept = names.union(*(edge[:2] for edge in edges)) if names else self.nodes.keys()
        return Graph({name: kind for name, kind in self.nodes.items() if name in kept}, edges)


def shows_plugins(library: Library) -> bool:
    return any(one.manifests or one.components or one.skill_folders for one in library.plugins.values())


def relations(library: Library) -> Graph:
    nodes = {skill.name: skill.kind for skill in library.skills.values()}
    edges: dict[tuple[str, str, str], set[str]] = {}

    def add(start: str, end: str, kind: str, source: str) -> None:
        if start != end:
            edges.setdefault((start, end, kind), set()).add(source)

    for category in library.categories.values():
        nodes[category.skill_name] = "category"
        if category.parent:
            add(category.skill_name, f"category-{category.parent}", "in-category", library.settings.taxonomy)
    for skill in library.skills.values():
        stated = skill.contract.get("taxonomy", {})
        for category_id in skill.categories:
            by_contract = category_id == stated.get("primaryCategory") or category_id in stated.get(
                "secondaryCategories", ()
            )
            add(
                skill.name,
                f"category-{category_id}",
                "in-category",
                skill.contract_path if by_contract else library.settings.taxonomy,
            )
        for other in skill.contract.get("routing", {}).get("confusableWith", ()):
            add(skill.name, other, "confusable-with", skill.contract_path)
        for content in (skill.content, *skill.variants.values()):
            for path, refs in content.links.items():
                for ref in refs.values():
                    add(skill.name, ref.skill, "links-to", content.files[path].source)
    for plugin in library.plugins.values() if shows_plugins(library) else ():
        nodes[node := f"plugin:{plugin.name}"] = "plugin"
        for part in plugin.components:
            nodes[name := f"{part.kind}:{plugin.name}:{part.name}"] = part.kind
            add(name, node, "in-plugin", part.path)
    for skill in library.skills.values():
        for name in skill.plugins:
            add(skill.name, f"plugin:{name}", "in-plugin", skill.entry)
    for pack in library.packs.values():
        nodes[pack.skill_name] = "pack"
        members = sorted(pack.members)
        for name in members:
            add(name, pack.skill_name, "packaged-in", pack.path)
        for one, other in combinations(members, 2) if len(members) <= _LARGEST_PAIRED_PACK else ():
            add(one, other, "compose-with", pack.path)
        for pair in pack.data.get("ordering", ()):
            add(pair["after"], pair["before"], "depends-on", pack.path)
    return Graph(dict(sorted(nodes.items())), {edge: sorted(edges[edge]) for edge in sorted(edges)})
