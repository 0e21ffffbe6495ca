"""How a change weakens a skill's own trigger cases, tasks and script cases. Adding to them does not."""

import json
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from skillc.base.errors import Refusal
from skillc.base.paths import DATASETS, basename, is_within
from skillc.base.text import shorten
from skillc.core.source.model import Library, Record, Skill
from skillc.evaluate.evals.trigger_cases import trigger_cases
from skillc.govern.change import Change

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
        "checkScripts",
        "stdout",
        "stderr",
        "idempotent",
        "safety",
    )
)


def is_case_file(inside: str) -> bool:
    """By its path in a skill."""
    return inside.startswith(("evals/", "tests/")) or inside == "eval_queries.json"


def case_weakenings(change: Change) -> Iterator[tuple[str, str]]:
    """Each with the file that had the case."""
    left_behind = cases_left_behind(change)
    for old, new in _suspects(change).items():
        was, now = _cases(change.before, old), _cases(change.after, new)
        if was is None or now is None:
            # With no cases to compare, any edit to a file that holds some counts.
            sources = change.before.skills[old].sources
            files = {path for inside, path in sources.items() if is_case_file(inside)}
            files.update(
                path for path in _outside(change, change.before.skills[old]) if change.span.before.kind(path)
            )
            for path in sorted(files & change.paths):
                yield path, f"{new}: this changes, and the skill's cases cannot be read to compare them"
            continue
        shipped = change.after.skills[new].content.files
        was = [one for one in was if "script" not in one[1] or one[1]["script"] in shipped]
        by_subject: dict[str, list[Record]] = {}
        for _, case in now:
            by_subject.setdefault(_subject(case), []).append(case)
        for path, case in (one for one in was if one[0] not in left_behind):
            forms = (case, json.loads(json.dumps(case).replace(old, new)))
            if not any(_keeps(form, other) for form in forms for other in by_subject.get(_subject(form), ())):
                yield path, f'{new}: the case "{shorten(_subject(case), 60)}" is removed or altered'


def cases_left_behind(change: Change) -> dict[str, str]:
    """Each file under tests/ whose folder still has a renamed skill's old name, with the new name."""
    found = {}
    for old, new in change.renamed.items():
        from skillc.evaluate.evals.trials.scenarios import scenario_file

        path = scenario_file(change.before, change.before.skills[old])
        if (
            path
            and change.span.after.kind(path)
            and not scenario_file(change.after, change.after.skills[new])
        ):
            found[path] = new
    return found


def _suspects(change: Change) -> dict[str, str]:
    """The old and new names of the skills whose cases may differ."""
    found = {
        one.before.name: one.after.name
        for one in change.skills
        if one.before and one.after and one.causes != [one.after.entry]
    }
    if any(is_within(path, "tests") for path in change.paths):
        kept = (name for name in change.before.skills if name not in change.removed)
        found |= {n: change.renamed.get(n, n) for n in kept if _outside(change, change.before.skills[n])}
    return {old: new for old, new in found.items() if new in change.after.skills}


def _outside(change: Change, skill: Skill) -> list[str]:
    """The changed files of its scenarios in the repository's tests/PLUGIN/SKILL/."""
    return [
        path for path in change.paths if path.startswith("tests/") and f"/{basename(skill.folder)}/" in path
    ]


def _cases(library: Library, name: str) -> list[tuple[str, Record]] | None:
    """Each with its file. None if they cannot be read."""
    from skillc.evaluate.evals.trials.cases import script_cases, task_cases

    try:
        triggers = trigger_cases(library, [library.skills[name]], with_tasks=True)
        cases = (*task_cases(library, [name]), *script_cases(library, [name]))
    except Refusal:
        return None
    found: list[tuple[str, Record]] = [
        (one.path, {"prompt": one.query, "fires": one.should_trigger, "isNearMiss": one.type == "near-miss"})
        for one in triggers
    ]
    for one in (one for one in cases if not is_within(one.source, DATASETS)):
        found.append((one.source, _stated(one) | {"checkScripts": _check_scripts(library, name, one)}))
    return found


def _check_scripts(library: Library, name: str, case: Case) -> dict[str, str]:
    """The digest of each of the skill's case files that a case's `check` names."""
    named = {basename(word) for word in re.findall(r"[\w./-]+", str(case.data.get("check", "")))}
    return {
        inside: library.tree.file(path).digest
        for inside, path in library.skills[name].sources.items()
        if is_case_file(inside) and basename(inside) in named
    }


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
