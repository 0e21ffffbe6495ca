"""A skill's own trigger cases, in the agentskills.io shape."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from skillc.core.source.model import Library, Record, Skill
from skillc.core.source.records import YamlLoader, record_reader
from skillc.evaluate.evals.datasets import refuse_problems
from skillc.evaluate.evals.metrics import Tally

CASE_TYPES = ("positive", "paraphrase", "clear-negative", "near-miss", "competing", "adversarial")

_FILE = re.compile(r"eval_queries\.json|evals/[^/]*(queries|triggers?|trigger[-_]evals?)\.json")
_SPLIT_IN_NAME = re.compile(r"(?:^|/)evals/(train|dev|validation|test)[-_][^/]*$")


class TriggerCase(NamedTuple):
    skill: str
    query: str
    should_trigger: bool
    type: str  # one of CASE_TYPES
    path: str
    number: int  # its place in the file, from 0
    split: str = ""  # as the case or its file's name states it


def trigger_cases(
    library: Library, skills: Iterable[Skill] | None = None, *, with_tasks: bool = False
) -> list[TriggerCase]:
    """The cases of these skills, or of all. Raises `Refusal` with every problem in their files."""
    records, reader, cases = YamlLoader(library.tree), record_reader("trigger-cases"), []
    for skill in library.skills.values() if skills is None else skills:
        for path in (real for inside, real in skill.sources.items() if _FILE.fullmatch(inside)):
            for number, case in enumerate(records.parse(library.tree.file(path), reader) or ()):
                should = case["should_trigger"]
                kind = re.sub("[_ ]", "-", case.get("type", "positive" if should else "clear-negative"))
                split = _split_of(case, path)
                cases.append(TriggerCase(skill.name, case["query"], should, kind, path, number, split))
        # Whatever a task asks of a skill, a router must first send there.
        if with_tasks and (evals := skill.sources.get("evals/evals.json")):
            data = records.parse(library.tree.file(evals), record_reader("agentskills-evals"))
            for number, case in enumerate(data["evals"] if data else ()):
                should = case.get("should_trigger") is not False
                kind = "positive" if should else "clear-negative"
                split = _split_of(case, evals)
                cases.append(TriggerCase(skill.name, case["prompt"], should, kind, evals, number, split))
    refuse_problems(records)
    return cases


def _split_of(case: Record, path: str) -> str:
    named = _SPLIT_IN_NAME.search(path)
    return str(case.get("split") or (named[1] if named else "")).strip().lower()


def holds_trigger_cases(inside: str) -> bool:
    """Of a path in a skill's folder."""
    return bool(_FILE.fullmatch(inside))


def tally_by_type(outcomes: Iterable[tuple[TriggerCase, bool]]) -> dict[str, Tally]:
    """From each case and whether its skill fired: `all`, then each type that has cases."""
    groups: dict[str, list[tuple[bool, bool]]] = {kind: [] for kind in ("all", *CASE_TYPES)}
    for case, fired in outcomes:
        for kind in ("all", case.type):
            groups[kind].append((case.should_trigger, fired))
    return {kind: Tally.of(pairs) for kind, pairs in groups.items() if pairs or kind == "all"}
