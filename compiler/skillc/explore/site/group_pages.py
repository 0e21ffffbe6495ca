"""What the pages of a category, a pack and the hosts show."""

from skillc.core.hosts import budgets
from skillc.core.hosts.capabilities import CAPABILITIES, Needs, answer
from skillc.core.source.authority import authority_of, union
from skillc.core.source.model import Category, Pack, Record
from skillc.explore.site.catalog import Catalog


def category_context(catalog: Catalog, category: Category) -> Record:
    cards = catalog.cards
    return {
        "card": cards[category.skill_name],
        "data": category.data,
        "above": [
            cards[f"category-{category_id}"] for category_id in catalog.library.lineage(category.id)[:0:-1]
        ],
        "children": [cards[f"category-{one}"] for one in category.children if one in catalog.categories],
        "members": [cards[name] for name in catalog.members[category.id]],
    }


def pack_context(catalog: Catalog, pack: Pack) -> Record:
    members = (catalog.skills[name] for name in pack.members if name in catalog.skills)
    return {
        "card": catalog.cards[pack.skill_name],
        "data": pack.data,
        "stages": [[catalog.cards[name] for name in stage if name in catalog.cards] for stage in pack.stages],
        "authority": union(authority_of(catalog.library, skill) for skill in members),
    }


def hosts_context(catalog: Catalog) -> Record:
    distinct: dict[tuple[str, int], budgets.Catalog] = {}
    for budget in catalog.budgets:
        distinct.setdefault((budget.view.host.id, budget.characters), budget)
    answers = {c: [answer(host, c, Needs()) for host in catalog.hosts] for c in CAPABILITIES}
    return {"budgets": list(distinct.values()), "answers": answers}
