"""Repeats trigger cases through a host, and sees whether it loads the skill."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from skillc.core.source.model import Library
from skillc.evaluate.evals.metrics import Rate, Tally
from skillc.evaluate.evals.trials.cases import Case
from skillc.evaluate.evals.trials.contracts import Criterion
from skillc.evaluate.evals.trials.plans import BuiltSkills, describe, plan_of, require_testable, under_test
from skillc.evaluate.evals.trials.recording import Masker, trace_of
from skillc.evaluate.evals.trials.results import ran
from skillc.evaluate.evals.trigger_cases import TriggerCase, tally_by_type, trigger_cases
from skillc.evaluate.harness.protocol import READ, Blocked, Harness
from skillc.evaluate.harness.runs import Run, start
from skillc.evaluate.harness.schedule import Progress, ScheduleResult, Trial, run_trials
from skillc.evaluate.harness.trace import Trace
from skillc.evaluate.harness.workspace import open_file_store

_UNOBSERVABLE = Blocked("unobservable", "the program prints no events, so nothing says which skill it loaded")


class Predictions(NamedTuple):
    """One case's trials."""

    case: Case
    fired: list[bool | None]  # None where it was blocked

    @property
    def rate(self) -> Rate:
        return Rate(self.fired.count(True), len(self.fired) - self.fired.count(None))

    @property
    def passed(self) -> bool | None:
        """Whether most trials did the right thing; None if none ran."""
        should = self.case.data["shouldTrigger"]
        return self.fired.count(should) > self.fired.count(not should) if self.rate.cases else None


def cases_of(library: Library, names: Collection[str]) -> list[Case]:
    cases, numbers = [], dict[str, int]()
    for one in trigger_cases(library, map(library.skills.__getitem__, names)):
        numbers[one.skill] = numbers.get(one.skill, 0) + 1
        data = {"prompt": one.query, "shouldTrigger": one.should_trigger, "type": one.type, "split": "test"}
        cases.append(Case(f"{one.skill}/{numbers[one.skill]}", one.path, (one.skill,), data, {}, {}))
    return cases


def run_triggers(
    library: Library,
    harness: Harness,
    cases: Sequence[Case],
    repeats: int,
    jobs: int,
    progress: Progress,
    resume: bool,
) -> ScheduleResult:
    built_skills, mask = BuiltSkills(library, harness.target), Masker(harness.env)
    plan = plan_of("triggers", built_skills, cases, repeats)
    plan |= {"harness": describe(harness, READ), "synthetic": harness.synthetic}
    require_testable(built_skills, harness, under_test(cases))
    with open_file_store() as store:
        setting = store.setting(harness.skills_folder, built_skills.catalog)

        def perform(case: Case, repeat: int) -> Trace:
            with setting.workspace() as workspace:
                reply = harness.run(workspace, case.data["prompt"], READ)
            reply.blocked = reply.blocked or (None if reply.sees_loading else _UNOBSERVABLE)
            skill, should = case.skills[0], case.data["shouldTrigger"]
            claim = f"{skill} is loaded" if should else f"{skill} is not loaded"
            evidence = f"loaded: {', '.join(reply.loaded) or 'nothing'}"
            criteria = [Criterion(claim, (skill in reply.loaded) == should, evidence)]
            return trace_of(plan, case, repeat, reply, criteria, mask)

        [run] = start(harness.root, [plan], resume)
        trials = [
            Trial(run, case.id, repeat, partial(perform, case, repeat))
            for repeat in range(1, repeats + 1)
            for case in cases
        ]
        return run_trials([run], trials, jobs, progress)


def predictions(cases: Iterable[Case], run: Run) -> list[Predictions]:
    return [
        Predictions(
            case,
            [case.skills[0] in t["loadedSkills"] if ran(t) else None for t in run.by_case.get(case.id, ())],
        )
        for case in cases
    ]


def tallies(results: Iterable[Predictions]) -> dict[str, Tally]:
    """Over every prediction that was made: `all`, then each type of case."""
    return tally_by_type(
        (
            TriggerCase(
                case.skills[0], case.data["prompt"], case.data["shouldTrigger"], case.data["type"], "", 0
            ),
            one,
        )
        for case, fired in results
        for one in fired
        if one is not None
    )
