"""Reads the categories, and places each skill in its own."""

from typing import NamedTuple

from skillc.base.paths import CONTRACT, ancestors, basename, join
from skillc.core.source import rules
from skillc.core.source.drafts import Draft
from skillc.core.source.model import Category, Record, Skill
from skillc.core.source.records import YamlLoader, find_cycle


class Taxonomy(NamedTuple):
    nodes: dict[str, Record]
    listed: dict[str, list[str]]  # skill name to the nodes that list it
    usable: bool  # False if the file was refused, when mentions of categories cannot be checked


def read_taxonomy(records: YamlLoader, skill_names: set[str], path: str) -> Taxonomy:
    if records.tree.kind(path.replace(".yaml", ".yml")):
        records.add(
            rules.ENTRY.at(
                path.replace(".yaml", ".yml"),
                "categories are read from taxonomy.yaml",
                fix="Rename the file.",
            )
        )
    data = records.read(path, "taxonomy")
    if data is None:
        return Taxonomy({}, {}, records.tree.find(path) is None)
    nodes: dict[str, Record] = {}
    numbers, listed = {}, dict[str, list[str]]()
    for number, node in enumerate(data.get("nodes", ())):
        if node["id"] in nodes:
            records.report(
                rules.DUPLICATE_ID, path, ("nodes", number), f'"{node["id"]}" is already a category'
            )
            continue
        nodes[node["id"]], numbers[node["id"]] = node, number
        for name in records.all_known(path, data, ("nodes", number, "skills"), skill_names, "skill"):
            listed.setdefault(name, []).append(node["id"])
    parents = {
        category_id: node["parent"]
        for category_id, node in nodes.items()
        if node.get("parent")
        and records.known(path, ("nodes", numbers[category_id], "parent"), node["parent"], nodes, "category")
    }
    while cycle := find_cycle({child: [above] for child, above in parents.items()}):
        message = "categories contain each other: " + " > ".join(cycle)
        records.report(rules.CYCLE, path, ("nodes", numbers[cycle[0]], "parent"), message)
        del parents[cycle[0]]
    deepest = data.get("maxDepth", 3)
    for category_id in nodes:
        above: str | None = category_id
        for _ in range(deepest):
            above = parents.get(above or "")
        if above:
            message = f'"{category_id}" is deeper than maxDepth, which is {deepest}'
            records.report(rules.CONTRADICTION, path, ("nodes", numbers[category_id], "parent"), message)
    return Taxonomy(
        {
            category_id: nodes[category_id] | {"parent": parents.get(category_id)}
            for category_id in sorted(nodes)
        },
        listed,
        True,
    )


def categories_of(records: YamlLoader, taxonomy: Taxonomy, draft: Draft) -> tuple[str, ...]:
    """The primary category first: the contract's, then the taxonomy's, then the nearest folder's."""
    stated = draft.contract.get("taxonomy", {})
    if not taxonomy.usable or not (taxonomy.nodes or stated):
        return ()
    path, nodes = join(draft.folder, CONTRACT), taxonomy.nodes
    found = []
    if (primary := stated.get("primaryCategory")) and records.known(
        path, ("taxonomy", "primaryCategory"), primary, nodes, "category"
    ):
        found.append(primary)
    found += taxonomy.listed.get(draft.name, ())
    if not found:
        found += [name for name in map(basename, ancestors(draft.folder)) if name in nodes][:1]
    found += records.all_known(path, draft.contract, ("taxonomy", "secondaryCategories"), nodes, "category")
    return tuple(dict.fromkeys(found))


def with_members(taxonomy: Taxonomy, skills: dict[str, Skill]) -> dict[str, Category]:
    members: dict[str, list[str]] = {category_id: [] for category_id in taxonomy.nodes}
    children: dict[str | None, list[str]] = {}
    for category_id, node in taxonomy.nodes.items():
        children.setdefault(node["parent"], []).append(category_id)
    for skill in skills.values():
        for category in skill.categories:
            members[category].append(skill.name)
    return {
        category_id: Category(
            category_id,
            node["parent"],
            node,
            tuple(children.get(category_id, ())),
            tuple(members[category_id]),
        )
        for category_id, node in taxonomy.nodes.items()
    }
