"""How a change weakens a skill's own trigger cases, tasks and script cases. Adding to them does not."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from skillc.base.paths import DATASETS, basename, is_within
from skillc.base.text import shorten
from skillc.core.source.model import Library, Record
from skillc.evaluate.evals.trigger_cases import trigger_cases
from skillc.govern.change import Change
from skillc.govern.eval_config import EvalConfig

if TYPE_CHECKING:
    from skillc.evaluate.evals.trials.cases import Case

# More of these only makes a case harder. Any other new key, such as `exit` or `setup`, may make it easier.
_ASSERTIONS = frozenset(
    (
        "rubric",
        "forbiddenCalls",
        "response",
        "artifacts",
        "unchanged",
        "check",
        "stdout",
        "stderr",
        "idempotent",
        "safety",
    )
)


def is_case_file(inside: str) -> bool:
    """By its path in a skill."""
    return inside.startswith(("evals/", "tests/")) or inside == "eval_queries.json"


def case_weakenings(change: Change, before: EvalConfig, after: EvalConfig) -> Iterator[tuple[str, str]]:
    """Each with the file that had the case. The two configurations collect what cannot be read."""
    for old, new in _suspects(change).items():
        was = before.read(lambda _, name=old: _cases(change.before, name))  # type: ignore[misc]
        now = after.read(lambda _, name=new: _cases(change.after, name))  # type: ignore[misc]
        if was is None or now is None:
            continue
        by_subject: dict[str, list[Record]] = {}
        for _, case in now:
            by_subject.setdefault(_subject(case), []).append(case)
        for path, case in was:
            forms = (case, json.loads(json.dumps(case).replace(old, new)))
            if not any(_keeps(form, other) for form in forms for other in by_subject.get(_subject(form), ())):
                yield path, f'{new}: the case "{shorten(_subject(case), 60)}" is removed or altered'


def _suspects(change: Change) -> dict[str, str]:
    """The old and new names of the skills whose cases may differ."""
    found = {
        one.before.name: one.after.name
        for one in change.skills
        if one.before and one.after and one.causes != [one.after.entry]
    }
    # Scenarios can lie outside their skill, in tests/PLUGIN/SKILL/.
    folders = {part for path in change.paths if is_within(path, "tests") for part in path.split("/")}
    for name, skill in change.before.skills.items() if folders else ():
        if basename(skill.folder) in folders and name not in change.removed:
            found[name] = change.renamed.get(name, name)
    return {old: new for old, new in found.items() if new in change.after.skills}


def _cases(library: Library, name: str) -> list[tuple[str, Record]]:
    from skillc.evaluate.evals.trials.cases import script_cases, task_cases

    triggers = trigger_cases(library, [library.skills[name]], with_tasks=True)
    found: list[tuple[str, Record]] = [
        (one.path, {"prompt": one.query, "fires": one.should_trigger, "isNearMiss": one.type == "near-miss"})
        for one in triggers
    ]
    cases = (*task_cases(library, [name]), *script_cases(library, [name]))
    return found + [(one.source, _stated(one)) for one in cases if not is_within(one.source, DATASETS)]


def _stated(case: Case) -> Record:
    data = {key: value for key, value in case.data.items() if key != "id"}
    if data.get("rubric") == [data.get("expected")]:
        del data["rubric"]  # it only stands in for assertions
    files = {**case.files, **case.check_files}
    # A skill's other files are what is under test.
    is_fixture = {place: not {"evals", "tests"}.isdisjoint(f.source.split("/")) for place, f in files.items()}
    return data | {"fixtures": {place: file.digest for place, file in files.items() if is_fixture[place]}}


def _subject(case: Record) -> str:
    return str(case.get("prompt") or case.get("script"))


def _keeps(old: Record, new: Record) -> bool:
    return all(
        key not in old or _includes(new.get(key), old[key])
        if key in _ASSERTIONS
        else old.get(key) == new.get(key)
        for key in old.keys() | new.keys()
    )


def _includes(new: Any, old: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        is_exact = ("schema", "equals", "exists")
        return all(
            old.get(key) == new.get(key)
            if key in is_exact
            else key not in old or _includes(new.get(key), old[key])
            for key in old.keys() | new.keys()
        )
    if isinstance(new, list):
        return all(item in new for item in (old if isinstance(old, list) else [old]))
    return bool(old == new)
