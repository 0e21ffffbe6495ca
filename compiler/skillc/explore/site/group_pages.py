"""What the pages of a category, a pack, a plugin and the hosts show."""

from skillc.core.hosts import budgets
from skillc.core.hosts.capabilities import CAPABILITIES, Needs, answer
from skillc.core.source.authority import authority_of, union
from skillc.core.source.components import COMMAND, HOOK, SERVER, SUBAGENT
from skillc.core.source.model import Category, Pack, Plugin, Record
from skillc.explore.site.catalog import Catalog, plugin_key
from skillc.explore.site.file_pages import as_text, file_list
from skillc.explore.site.install import Installers

_COMPONENTS = {
    COMMAND: ("Commands", "You run each one by typing a slash and its name."),
    SUBAGENT: ("Subagents", "The model hands work to these, each with instructions of its own."),
    HOOK: ("Hooks", "The host runs these on each event, without asking."),
    SERVER: ("MCP servers", "The host starts these or connects to them, and offers their tools."),
}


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


def pack_context(catalog: Catalog, installers: Installers, pack: Pack) -> Record:
    members = (catalog.skills[name] for name in pack.members if name in catalog.skills)
    return {
        "card": catalog.cards[pack.skill_name],
        "data": pack.data,
        "ways": installers.of_pack(pack),
        "stages": [[catalog.cards[name] for name in stage if name in catalog.cards] for stage in pack.stages],
        "authority": union(authority_of(catalog.library, skill) for skill in members),
    }


def plugin_context(catalog: Catalog, installers: Installers, plugin: Plugin) -> Record:
    key = plugin_key(plugin.name)
    skills = [catalog.skills[name] for name in catalog.plugin_skills[plugin.name] if name in catalog.skills]
    pages = {path: catalog.file_url(key, path) for path in catalog.files[key]}
    stated = [one.data for one in plugin.manifests] or [catalog.library.settings.data]
    return {
        "card": catalog.cards[key],
        "plugin": plugin,
        "members": [catalog.cards[skill.name] for skill in skills],
        "components": [
            (*texts, [(part, pages.get(part.path)) for part in plugin.components if part.kind == kind])
            for kind, texts in _COMPONENTS.items()
        ],
        "about": [("license", as_text(one["license"])) for one in stated if one.get("license")][:1],
        "authority": union(authority_of(catalog.library, skill) for skill in skills),
        "ways": installers.of_plugin(plugin),
        "files": file_list(catalog, key),
    }


def hosts_context(catalog: Catalog) -> Record:
    distinct: dict[tuple[str, int], budgets.Catalog] = {}
    for budget in catalog.budgets:
        distinct.setdefault((budget.view.host.id, budget.characters), budget)
    answers = {c: [answer(host, c, Needs()) for host in catalog.hosts] for c in CAPABILITIES}
    return {"budgets": list(distinct.values()), "answers": answers}
