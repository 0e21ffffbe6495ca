"""The three measures. Each runs a set of cases on one version of a library."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from skillc.author.improve import causes
from skillc.author.improve.cases import HELD_OUT, Case, host_task_cases, host_trigger_cases, routing_cases
from skillc.author.improve.journal import Journal
from skillc.author.improve.scores import Outcome, Outcomes
from skillc.base.errors import UsageError
from skillc.core.source.model import Library
from skillc.evaluate.evals import routing
from skillc.evaluate.evals.datasets import Dataset
from skillc.evaluate.evals.trials.plans import HarnessBlocked
from skillc.evaluate.evals.trials.results import ran
from skillc.evaluate.evals.trials.tasks import WITH, Design, run_tasks
from skillc.evaluate.evals.trials.triggers import run_triggers
from skillc.evaluate.harness.protocol import Blocked, Harness
from skillc.evaluate.harness.runs import Run, digest_of_data
from skillc.evaluate.harness.schedule import Progress, ScheduleResult
from skillc.explore.routing.store import router_of

ROUTING, TRIGGERS, TASKS = "routing", "triggers", "tasks"
FEWEST_TRIALS = 2  # one trial cannot show how much runs vary

_MOST_RIVALS = 3


class Version(NamedTuple):
    id: str
    library: Library


class Hosts(NamedTuple):
    """How trials are run."""

    harness: Harness
    judge: Harness
    repeats: int
    jobs: int
    progress: Progress
    journal: Journal


class Measure(ABC):
    name: str
    where: str  # its cases are written
    synthetic = False

    def __init__(self, skill: str, cases: list[Case]) -> None:
        self.skill, self.cases = skill, cases
        self.own = {case.id for case in cases if skill in case.skills}
        self._results: dict[tuple[str, str, bool], Outcomes] = {}

    def cases_in(self, name: str, own: bool = True) -> list[Case]:
        return [case for case in self.cases if case.set == name and (case.id in self.own) == own]

    def results(self, version: Version, name: str, own: bool = True) -> Outcomes:
        """Of the skill's own cases in one set, or of all the others there. Each is run once."""
        if (key := (version.id, name, own)) not in self._results:
            cases = self.cases_in(name, own)
            self._results[key] = self.run(version, cases) if cases else {}
        return self._results[key]

    @abstractmethod
    def run(self, version: Version, cases: Sequence[Case]) -> Outcomes: ...


class Routing(Measure):
    name, where = ROUTING, "its eval_queries.json, or in evals/datasets/"

    def __init__(self, start: Version, skill: str) -> None:
        super().__init__(skill, routing_cases(start.library))
        # The requests that it takes from others are its failures too.
        visible = [case for case in self.cases if case.set != HELD_OUT]
        taken = (one for one in routed(start.library, visible) if one.selected == skill and not one.passed)
        self.own |= {one.id for one in taken}

    def run(self, version: Version, cases: Sequence[Case]) -> Outcomes:
        router, by_id = router_of(version.library.tree), {case.id: case for case in cases}
        return {
            one.id: causes.from_router(router, version.library.skills[self.skill], by_id[one.id], one)
            if one.id in self.own
            else Outcome([one.passed])
            for one in routed(version.library, cases)
        }


def routed(library: Library, cases: Sequence[Case]) -> list[routing.Case]:
    dataset = Dataset("", "", "", "", "", False, [case.data for case in cases], {})
    return routing.evaluate(library, [dataset])[""].cases


class HostMeasure(Measure):
    def __init__(self, skill: str, cases: list[Case], hosts: Hosts) -> None:
        super().__init__(skill, cases)
        self.hosts, self.synthetic = hosts, hosts.harness.synthetic

    @abstractmethod
    def trials(self, library: Library, cases: Sequence[Case]) -> ScheduleResult: ...

    def run(self, version: Version, cases: Sequence[Case]) -> Outcomes:
        harness, journal = self.hosts.harness, self.hosts.journal
        key = digest_of_data([self.name, version.id, [case.id for case in cases]])
        if (run := journal.finished_run(key)) is None:
            outcome = self.trials(version.library, cases)
            [run] = outcome.runs
            if blocked := outcome.blocked or _too_few_trials(run):
                raise HarnessBlocked(harness, blocked)
            journal.keep_run(key, run)
        traces = {case_id: list(filter(ran, own)) for case_id, own in run.by_case.items()}
        return {case.id: causes.from_traces(self.skill, case, traces[case.id]) for case in cases}


def _too_few_trials(run: Run) -> Blocked | None:
    for traces in run.by_case.values():
        if sum(map(ran, traces)) < FEWEST_TRIALS:
            return next(Blocked(**trace["blocked"]) for trace in traces if not ran(trace))
    return None


class Triggers(HostMeasure):
    name, where = TRIGGERS, "its eval_queries.json"

    def __init__(self, start: Version, skill: str, hosts: Hosts) -> None:
        names = [skill, *_nearest(start.library, skill)]
        super().__init__(skill, host_trigger_cases(start.library, names), hosts)

    def trials(self, library: Library, cases: Sequence[Case]) -> ScheduleResult:
        harness, _, repeats, jobs, progress, _ = self.hosts
        return run_triggers(library, harness, [case.data for case in cases], repeats, jobs, progress, True)


def _nearest(library: Library, skill: str) -> list[str]:
    """The skills with trigger cases that are likeliest to lose requests to this one."""
    cases = host_trigger_cases(library, list(library.skills))
    others, router = {case.skills[0] for case in cases} - {skill}, router_of(library.tree)
    prompts = [case.prompt for case in cases if skill in case.skills and case.set != HELD_OUT]
    points = Counter(dict.fromkeys(sorted(others), 0))
    for prompt in (library.skills[skill].description, *prompts):
        points.update(islice((name for name in router.route(prompt).skills if name in others), _MOST_RIVALS))
    return [name for name, _ in points.most_common(_MOST_RIVALS)]


class Tasks(HostMeasure):
    name, where = TASKS, "its evals/tasks.yaml or evals/evals.json"

    def __init__(self, start: Version, skill: str, hosts: Hosts) -> None:
        super().__init__(skill, host_task_cases(start.library, skill), hosts)

    def trials(self, library: Library, cases: Sequence[Case]) -> ScheduleResult:
        harness, judge, repeats, jobs, progress, _ = self.hosts
        design = Design(harness, judge, (WITH,), repeats)
        return run_tasks(library, design, [case.data for case in cases], jobs, progress, True)


def measures_for(name: str, start: Version, skill: str, hosts: Hosts | None) -> list[Measure]:
    """The one to improve, and then those that only must not fall."""
    found: list[Measure] = [Routing(start, skill)]
    if hosts:
        found += [Triggers(start, skill, hosts)] if name == TRIGGERS else []
        found.append(Tasks(start, skill, hosts))
    elif name != ROUTING:
        raise UsageError(f"{name} are measured in a host; name one with --harness")
    return sorted(found, key=lambda measure: measure.name != name)
