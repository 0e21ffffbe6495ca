"""Pairs of skills that the router cannot tell apart."""

from collections.abc import Callable, Iterator, Mapping
from itertools import permutations

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY
from skillc.core.source.discovery import Found
from skillc.core.source.model import Library
from skillc.evaluate.lint import rules
from skillc.explore.routing.confusable import Pair, similar_pairs, start_on_pairs
from skillc.explore.routing.tokens import terms


def start_on_library(library: Library) -> Callable[[], list[Diagnostic]]:
    """What is returned waits for the findings, which a spare core may be working on."""
    pairs = start_on_pairs(library)
    return lambda: list(_in_library(library, pairs()))


def _in_library(library: Library, pairs: list[Pair]) -> Iterator[Diagnostic]:
    for pair in pairs:
        first, second = library.skills[pair.first], library.skills[pair.second]
        declared = [one.contract.get("routing", {}).get("confusableWith", ()) for one in (first, second)]
        is_known = second.name in declared[0] or first.name in declared[1]
        # A contributor's copy of a skill is never offered beside the one that ships.
        is_known |= (
            first.internal != second.internal and first.frontmatter["name"] == second.frontmatter["name"]
        )
        if not is_known and not _is_told_apart(pair, {one.name: one.description for one in (first, second)}):
            yield _finding(second.entry, second.lines.get("description", 1), pair)


def among(skills: list[Found]) -> Iterator[Diagnostic]:
    """For skills in no library."""
    by_name = {
        skill.name: skill
        for skill in skills
        if skill.frontmatter and skill.frontmatter.get("disable-model-invocation") is not True
    }
    descriptions = {name: str(skill.frontmatter["description"]) for name, skill in by_name.items()}
    for pair in similar_pairs(descriptions):
        if not _is_told_apart(pair, descriptions):
            yield _finding(by_name[pair.second].files[ENTRY].source, 1, pair)


def _is_told_apart(pair: Pair, descriptions: Mapping[str, str]) -> bool:
    """`pdf-to-md` and `excel-to-md` may differ in one word, if it is the one that each is named for."""
    names = {name: set(terms(name.replace("-", " "))) for name in (pair.first, pair.second)}
    described = {name: set(terms(descriptions[name])) for name in names}
    return any(
        (names[one] & described[one]) - names[other] - described[other] for one, other in permutations(names)
    )


def _finding(entry: str, line: int, pair: Pair) -> Diagnostic:
    return rules.LOOKALIKE.at(entry, f'the router cannot tell "{pair.second}" from "{pair.first}"', line)
