"""What the router reads of each skill, category and pack. Evaluation prompts and patterns are not in it."""

from collections.abc import Iterable
from typing import Any

from skillc.base.paths import ENTRY
from skillc.core.source.model import Category, Library, Pack, Skill
from skillc.core.trees.tree import File
from skillc.explore.routing.model import Facts, Profile, Profiles
from skillc.explore.routing.negation import split_description
from skillc.explore.routing.tokens import count_terms

BODY_CHARACTERS = 64_000  # the rest of a longer body is not indexed


def profiles_of(library: Library) -> Profiles:
    skills = routable(library)
    return Profiles(
        [skill_profile(library, skill) for skill in skills],
        [category_profile(library, category) for category in library.categories.values()],
        {skill.name: tuple(_facts(skill)) for skill in skills},
    )


def _facts(skill: Skill) -> Facts:
    rivals = tuple(skill.contract.get("routing", {}).get("confusableWith", ()))
    return Facts(skill.kind, skill.categories, skill.manual_only, rivals)


def body_file(library: Library, name: str) -> File:
    return library.skills[name].content.files[ENTRY]


def body_counts(library: Library, skill: Skill) -> dict[str, int]:
    """Each count fits in a byte."""
    counts = count_terms(library.body(skill)[:BODY_CHARACTERS])
    if max(counts.values(), default=0) > 255:
        return {term: min(times, 255) for term, times in counts.items()}
    return counts


def texts(*values: Any) -> list[str]:
    """The text in some values, in every locale."""
    found = []
    for value in values:
        if isinstance(value, str):
            found.append(value)
        elif value:
            found += texts(*(value.values() if isinstance(value, dict) else value))
    return found


def routable(library: Library) -> list[Skill]:
    """Atoms and meta skills. A category's or pack's own skill speaks for that category or pack."""
    packs = {pack.skill_name for pack in library.packs.values()}
    return [
        skill for skill in library.skills.values() if skill.kind != "category" and skill.name not in packs
    ]


def triggers(skill: Skill, kind: str) -> list[str]:
    """`kind` is `positive` or `negative`."""
    return texts(skill.contract.get("routing", {}).get(f"{kind}Triggers"))


def skill_profile(library: Library, skill: Skill) -> Profile:
    contract = skill.contract
    description, exclusions = _sorted_out(texts(skill.description, skill.frontmatter.get("when_to_use")))
    summary, more = _sorted_out(texts(contract.get("summary")))
    nodes = [library.categories[group_id].data for group_id in skill.categories]
    fields = {
        "name": _distinct([skill.name.replace("-", " "), *texts(contract.get("name"))]),
        "description": description,
        "triggers": triggers(skill, "positive"),
        "contract": summary + texts(contract.get("outcomes"), contract.get("artifacts")),
        "category": texts(*([node.get("label"), node.get("keywords")] for node in nodes)),
    }
    return Profile(skill.name, fields, exclusions + more + triggers(skill, "negative"))


def category_profile(library: Library, category: Category) -> Profile:
    data = category.data
    profile = _group_profile(
        library, category.id, category.skill_name, data.get("label"), data.get("description")
    )
    profile.fields["triggers"] += texts(data.get("keywords"), data.get("includes"))
    profile.exclusions.extend(texts(data.get("excludes")))
    return profile


def pack_profile(library: Library, pack: Pack) -> Profile:
    return _group_profile(
        library, pack.id, pack.skill_name, pack.data.get("name"), pack.data.get("description")
    )


def _group_profile(library: Library, group_id: str, skill_name: str, title: Any, about: Any) -> Profile:
    own = library.skills.get(skill_name)
    description, exclusions = _sorted_out(_distinct(texts(about, own and own.description)))
    fields = {
        "name": _distinct([group_id.replace("-", " "), *texts(title)]),
        "description": description,
        "triggers": triggers(own, "positive") if own else [],
    }
    return Profile(group_id, fields, exclusions + (triggers(own, "negative") if own else []))


def _sorted_out(descriptions: Iterable[str]) -> tuple[list[str], list[str]]:
    parts = [split_description(text) for text in descriptions]
    return [kept for kept, _ in parts], [sentence for _, dropped in parts for sentence in dropped]


def _distinct(found: list[str]) -> list[str]:
    return list(dict.fromkeys(text.lower() for text in found))
