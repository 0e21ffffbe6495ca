"""Recommends packs that exist. It never makes a new one up from loose skills."""

import re
from typing import NamedTuple

from skillc.core.source.authority import authority_of, union
from skillc.core.source.model import Library, Pack, Record
from skillc.explore.routing.profiles import pack_profile
from skillc.explore.routing.ranker import Ranker
from skillc.explore.routing.router import Router, Routing

_STEP_BREAK = r"[,;\n。、]|\.(?:\s|$)|\b(?:and|then|after|before|plus)\b|然后|之后|接着|并且|以及|再|并|和"
_MOST_STEPS = 40
_AS_GOOD = 0.8  # a skill with this share of a step's best score could do that step too


class Recommendation(NamedTuple):
    pack: Pack
    score: float
    matched: list[str]  # members that the request asks for
    missing: list[str]  # members that it does not, and which the pack runs all the same
    outside: list[str]  # skills that it asks for and the pack lacks


def compose(library: Library, router: Router, request: str) -> tuple[list[Recommendation], list[str]]:
    """The packs that fit, best first, and the skill that each step of the request goes to."""
    whole = router.route(request)
    query = whole.query
    steps = [step for step in re.split(_STEP_BREAK, query.wanted) if step.strip()][:_MOST_STEPS]
    needs = [need for routing in (whole, *map(router.route, steps)) if (need := _able(routing, whole))]
    asked = list(dict.fromkeys(need[0] for need in needs))
    ranker, found = Ranker.of([pack_profile(library, pack) for pack in library.packs.values()]), []
    own_scores = ranker.ranking(query) if library.packs else {}
    for pack in library.packs.values():
        members = pack.members
        if query.ruled_out & {pack.id, pack.skill_name, *members}:
            continue
        # Each step counts for one member, so that two rivals for one step do not look like two steps.
        able = {next((name for name in need if name in members), None) for need in needs}
        matched = [name for name in members if name in able]
        own = own_scores.get(pack.id, 0.0)
        described = (
            ranker.evidence(query, ranker.numbers[pack.id]) >= max(ranker.needed(query), whole.evidence)
            and own > 0
        )
        if len(matched) > 1 or described or query.named & {pack.id, pack.skill_name}:
            share = (len(matched) + 1) / (len(members) + 1)
            score = own + share * sum(whole.skills.get(name, 0.0) for name in matched)
            missing = [name for name in members if name not in able]
            outside = [need[0] for need in needs if {*need}.isdisjoint(members)]
            found.append(Recommendation(pack, score, matched, missing, list(dict.fromkeys(outside))))
    return sorted(found, key=lambda one: (-one.score, one.pack.id)), asked


def _able(routing: Routing, whole: Routing) -> list[str]:
    if routing.abstain:
        return []
    least = _AS_GOOD * next(iter(routing.skills.values()))
    return [n for n, score in routing.skills.items() if score >= least and n not in whole.query.ruled_out]


def describe(library: Library, recommendation: Recommendation) -> Record:
    pack = recommendation.pack
    members = [library.skills[name] for name in pack.members if name in library.skills]
    return {
        "pack": pack.id,
        "score": round(recommendation.score, 4),
        "matched": recommendation.matched,
        "missing": recommendation.missing,
        "outside": recommendation.outside,
        "stages": pack.stages,
        "authority": union(authority_of(library, skill) for skill in members),
        "undeclared": [skill.name for skill in members if "permissions" not in skill.contract],
        "optionalMcps": pack.data.get("optionalMcps", []),
        "acceptanceTests": pack.data.get("acceptanceTests", []),
        "runtimeState": pack.data.get("runtimeState"),
    }
