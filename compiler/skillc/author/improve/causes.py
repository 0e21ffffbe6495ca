"""Says why a case failed, from the router's scores or a host's trace."""

import json
from collections.abc import Sequence

from skillc.author.improve.cases import Case
from skillc.author.improve.scores import Outcome
from skillc.base.text import shorten, some
from skillc.core.source.model import Skill
from skillc.evaluate.evals import routing
from skillc.evaluate.harness.trace import Trace
from skillc.explore.routing.router import Router
from skillc.explore.routing.tokens import terms

NOTHING_CHOSEN = "No skill was chosen"
RIVAL_CHOSEN = "Another skill was chosen"
OVERREACH = "It was chosen for a request that is not its own"

_MOST_CALLS, _MOST_WORDS = 12, 20


def from_router(router: Router, skill: Skill, case: Case, result: routing.Case) -> Outcome:
    if result.passed:
        return Outcome([True], nearness=1)
    query, described = router.route(case.prompt).query, set(terms(f"{skill.name} {skill.description}"))
    asked = [term for term in query.weights if " " not in term]
    owners = " or ".join(name for name in case.skills if name != skill.name)
    if result.selected == skill.name and not (case.wanted and skill.name in case.skills):
        shared = some([query.spell(term) for term in asked if term in described], _MOST_WORDS) or "none"
        evidence = f"Words that it shares with the description: {shared}."
        return Outcome([False], OVERREACH, "", f"It is for {owners}. {evidence}" if case.wanted else evidence)
    missing = some([query.spell(term) for term in asked if term not in described], _MOST_WORDS) or "none"
    evidence = f"{'; '.join(result.problems)}. Words that the description lacks: {missing}."
    evidence += f" The case also names {owners}." if owners else ""
    nearness = result.scores.get("atomMrr", result.scores.get("specialMrr", 0))
    if result.selected in case.skills:
        return Outcome(
            [False], "A right skill was chosen, but the case asks for more", "", evidence, nearness
        )
    cause = RIVAL_CHOSEN if result.selected else NOTHING_CHOSEN
    return Outcome([False], cause, result.selected or "", evidence, nearness)


def from_traces(skill: str, case: Case, traces: Sequence[Trace]) -> Outcome:
    """The traces are those of its trials that ran."""
    passes = [trace["outcome"] == "passed" for trace in traces]
    if all(passes):
        return Outcome(passes)
    trace = traces[passes.index(False)]
    rival = next((name for name in trace["loadedSkills"] if name != skill), "")
    return Outcome(passes, _cause(skill, case, trace, rival), rival, _excerpt(trace))


def _cause(skill: str, case: Case, trace: Trace, rival: str) -> str:
    statuses = {call["status"] for call in trace["toolCalls"]}
    if not case.wanted:
        return OVERREACH
    if skill not in trace["loadedSkills"] and (rival or trace["kind"] == "triggers"):
        return RIVAL_CHOSEN if rival else NOTHING_CHOSEN
    if trace["raw"]["limit"]:
        return "The agent ran into a limit of time or output"
    if statuses - {"ok"}:
        return "A tool call failed or was denied"
    if "loadedSkills" in trace.get("unobserved", ()):
        return "The result was wrong"
    if skill not in trace["loadedSkills"]:
        return "The skill was not loaded, and the result was wrong"
    return "The skill was loaded, and the result was wrong"


def _excerpt(trace: Trace) -> str:
    lines = [
        f"Not met: {shorten(one['text'], 300)} ({shorten(one['evidence'], 200)})"
        for one in trace["criteria"]
        if not one["passed"]
    ]
    for call in trace["toolCalls"][-_MOST_CALLS:]:
        result = "ok" if call["status"] == "ok" else f"{call['status']}: {shorten(call['output'], 200)}"
        given = shorten(json.dumps(call["input"], ensure_ascii=False), 200)
        lines.append(f"Called {call['tool']} {given} -> {result}")
    return "\n".join([*lines, f"Answered: {shorten(trace['response'], 400)}"])
