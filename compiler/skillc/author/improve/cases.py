"""The cases of each measure, divided into training, selection and held-out sets."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from skillc.base.errors import UsageError
from skillc.core.source.model import Library, Record
from skillc.core.trees.tree import digest_of
from skillc.evaluate.evals.datasets import HELD_OUT as HELD_OUT_SPLITS
from skillc.evaluate.evals.datasets import load_datasets
from skillc.evaluate.evals.leaks import fingerprint
from skillc.evaluate.evals.trials.cases import task_cases
from skillc.evaluate.evals.trials.triggers import cases_of
from skillc.evaluate.evals.trigger_cases import TriggerCase, trigger_cases

TRAINING, SELECTION, HELD_OUT = SETS = ("training", "selection", "held-out")

_STATED = {"train": TRAINING, "dev": SELECTION} | dict.fromkeys(HELD_OUT_SPLITS, HELD_OUT)
_ENDS = {TRAINING: 0.4, SELECTION: 0.7, HELD_OUT: 1.0}  # where each set's share of the hashes ends


class Case(NamedTuple):
    id: str
    prompt: str
    source: str
    skills: tuple[str, ...]  # those that it is about
    wanted: bool  # whether they should be chosen for it
    set: str  # empty if its file states no split
    data: Any  # what its measure runs


def routing_cases(library: Library) -> list[Case]:
    """Every labelled example and trigger case in the library, each as a dataset's example."""
    cases = []
    for dataset in load_datasets(library.tree).values():
        stated = _STATED.get(dataset.data.get("split", ""), HELD_OUT if dataset.protected else "")
        for example in dataset.examples:
            case_id, expected = f"{dataset.id}/{example['id']}", _expected(example)
            skills = expected or tuple(example.get("mustNotRoute", ()))
            data = example | {"id": case_id}
            cases.append(Case(case_id, example["prompt"], dataset.path, skills, bool(expected), stated, data))
    for one in trigger_cases(library, with_tasks=True):
        case_id = f"{one.path}/{one.number + 1}"
        label = "expectedAtoms" if one.should_trigger else "mustNotRoute"
        data = {"id": case_id, "prompt": one.query, label: [one.skill]}
        cases.append(Case(case_id, one.query, one.path, (one.skill,), one.should_trigger, _set_of(one), data))
    return divided(cases)


def host_trigger_cases(library: Library, names: Sequence[str]) -> list[Case]:
    written = trigger_cases(library, [library.skills[name] for name in names])
    return divided(
        Case(trial.id, one.query, one.path, trial.skills, one.should_trigger, _set_of(one), trial)
        for one, trial in zip(written, cases_of(library, names), strict=True)
    )


def _set_of(case: TriggerCase) -> str:
    """Other commands ignore the split, so a wrong one is refused only here."""
    sets = _STATED | {"": "", "validation": SELECTION, HELD_OUT: HELD_OUT}
    if case.split not in sets:
        raise UsageError(
            f'case {case.number + 1} of {case.path} has the split "{case.split}"; use train, dev or test'
        )
    return sets[case.split]


def host_task_cases(library: Library, name: str) -> list[Case]:
    cases = []
    for one in task_cases(library, [name]):
        stated = _STATED.get(one.data.get("split", ""), "")
        cases.append(Case(one.id, one.data["prompt"], one.source, one.skills, True, stated, one))
    return divided(cases)


def _expected(example: Record) -> tuple[str, ...]:
    grouped = (name for group in example.get("acceptableAtomGroups", ()) for name in group)
    return tuple(sorted({*example.get("expectedAtoms", ()), *grouped, *example.get("expectedSpecial", ())}))


def divided(cases: Iterable[Case]) -> list[Case]:
    """Each case in a set. Its prompt alone decides which, unless a set would be left empty."""
    groups: dict[tuple[tuple[str, ...], bool], list[tuple[float, Case]]] = {}
    for case in cases:
        groups.setdefault((case.skills, case.wanted), []).append((place_of(fingerprint(case.prompt)), case))
    stated = {(case.skills, case.set) for group in groups.values() for _, case in group}
    placed = []
    for (skills, _), group in groups.items():
        is_settled = {(skills, TRAINING), (skills, SELECTION)} <= stated
        placed += _divide(sorted(group, key=lambda one: one[0]), is_settled)
    # A prompt that is asked twice is in the stricter set both times, so that training never shows it.
    strictest: dict[float, str] = {}
    for place, case in placed:
        strictest[place] = max(strictest.get(place, TRAINING), case.set, key=SETS.index)
    return sorted((case._replace(set=strictest[place]) for place, case in placed), key=lambda case: case.id)


def place_of(text: str) -> float:
    """From 0 to 1, evenly spread, and the same on every machine."""
    return int(digest_of(text.encode(errors="replace"))[-12:], 16) / 16**12


def _divide(group: list[tuple[float, Case]], is_settled: bool) -> list[tuple[float, Case]]:
    """`is_settled` if the skill states both training and selection cases: then none of them is moved."""
    sets = [case.set or next(name for name in SETS if place < _ENDS[name]) for place, case in group]
    stated = {case.set for _, case in group}
    if len(stated & {TRAINING, SELECTION}) == 1 and "" not in stated and not is_settled:
        # With a `dev` set and no `train` set, or the reverse, the one serves as both.
        sets = [
            case.set if case.set == HELD_OUT else TRAINING if place < 0.5 else SELECTION
            for place, case in group
        ]
    for name in SETS:
        # What a file holds out stays held out, and nothing that it calls `train` or `dev` becomes so.
        movable = ("",) if name == HELD_OUT or is_settled else ("", TRAINING, SELECTION)
        spare = [
            at
            for at, (_, case) in enumerate(group)
            if case.set in movable and (sets.count(sets[at]) > 1 or SETS.index(sets[at]) > SETS.index(name))
        ]
        if name not in sets and spare:
            sets[max(spare, key=lambda at: sets.count(sets[at]))] = name
    return [(place, case._replace(set=name)) for (place, case), name in zip(group, sets, strict=True)]
