"""A routing with its reasons, as the data that `--json` prints."""

from itertools import chain, islice
from typing import Any

from skillc.explore.routing.query import Query
from skillc.explore.routing.ranker import Ranker
from skillc.explore.routing.router import MEANING, NAMED, Router, Routing

Record = dict[str, Any]

_CATEGORIES = 3
_CLOSE = 0.85  # a rival with this share of the winner's score is a close call


def explain(router: Router, routing: Routing, limit: int) -> Record:
    """Skills that match nothing fill the list up, with a score of 0."""
    query = routing.query
    unmatched = (n for n in router.skills.names if n not in routing.skills and n not in query.ruled_out)
    categories = islice(routing.categories.items(), _CATEGORIES)
    return {
        "abstain": routing.abstain,
        "selected": routing.selected,
        "results": [
            explain_skill(router, routing, n) for n in islice(chain(routing.skills, unmatched), limit)
        ],
        "categories": [explain_match(router.categories, query, name, score) for name, score in categories],
        "rival": _rival(router, routing),
        "evidence": round(routing.evidence, 4),
        "evidenceNeeded": round(routing.needed, 4),
        "refusedClauses": query.refusals,
        "ruledOut": sorted(query.ruled_out & router.skills.numbers.keys()),
        "semantic": routing.cosines is not None,
    }


def explain_skill(router: Router, routing: Routing, name: str) -> Record:
    facts = router.facts(name)
    found = explain_match(router.skills, routing.query, name, routing.skills.get(name, 0.0))
    found |= {"kind": facts.kind, "categories": facts.categories, "manualOnly": facts.manual_only}
    if name in routing.query.named:
        found["named"] = {"points": NAMED}
    if routing.cosines:
        cosine = routing.cosines[router.skills.numbers[name]]
        found["meaning"] = {"cosine": round(cosine, 4), "points": round(MEANING * max(cosine, 0), 4)}
    return found


def explain_match(ranker: Ranker, query: Query, name: str, score: float) -> Record:
    number, matches = ranker.numbers[name], []
    for term, points in sorted(ranker.matches(query.weights, number).items(), key=lambda item: -item[1]):
        through = ranker.index.hit(term).through.get(number)
        fields = ranker.index.fields(through or term, number)
        match = {"term": query.spell(term), "fields": fields, "points": round(points, 4)}
        matches.append(match | ({"through": through} if through else {}))
    penalties = [one._asdict() | {"factor": round(one.factor, 4)} for one in ranker.penalties(query, number)]
    return {"name": name, "score": round(score, 4), "matches": matches, "penalties": penalties}


def _rival(router: Router, routing: Routing) -> Record | None:
    """The runner-up, and the terms that pull each way."""
    if len(routing.skills) < 2:
        return None
    (best, top), (rival, score) = islice(routing.skills.items(), 2)
    query, ranker = routing.query, router.skills
    ours, theirs = (ranker.matches(query.weights, ranker.numbers[name]) for name in (best, rival))
    lead = {term: ours.get(term, 0) - theirs.get(term, 0) for term in query.weights if " " not in term}
    ordered = sorted(lead, key=lambda term: -abs(lead[term]))
    return {
        "name": rival,
        "margin": round(top - score, 4),
        "close": score >= _CLOSE * top,
        "declared": rival in router.facts(best).confusable_with
        or best in router.facts(rival).confusable_with,
        "loses": [query.spell(term) for term in ordered if lead[term] > 0.1][:5],
        "wins": [query.spell(term) for term in ordered if lead[term] < -0.1][:5],
    }
