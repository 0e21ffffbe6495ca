"""The layers that rest on runs: routing in a host, behaviour, scripts, and safety cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillc.base.text import count
from skillc.core.source.model import Record, Skill
from skillc.evaluate.evals.trials import results
from skillc.evaluate.evals.trials.cases import SCRIPTS_FILE, TASKS_FILE, Case
from skillc.evaluate.evals.trials.effect import SYNTHETIC, Effect, measure_effect
from skillc.evaluate.evals.trials.triggers import predictions, tallies
from skillc.evaluate.harness.runs import Run
from skillc.evaluate.harness.trace import Trace
from skillc.evaluate.release.evidence import Archive, integrity
from skillc.evaluate.release.model import FAILED, MISSING, NOT_APPLICABLE, PASSED, Check, at_least, verdict


class Trials(NamedTuple):
    """A skill's cases of one kind, and the run that has them or the reason that none does."""

    cases: Sequence[Case]
    source: Run | Check

    @property
    def traces(self) -> list[Trace]:
        grouped = self.source.by_case if isinstance(self.source, Run) else {}
        return [trace for case in self.cases for trace in grouped.get(case.id, ())]


def triggering(skill: Skill, trials: Trials, limits: Record) -> Iterator[Check]:
    kinds, name = {case.data["shouldTrigger"] for case in trials.cases}, "triggers in a host"
    if skill.manual_only:
        yield Check(name, NOT_APPLICABLE, "only a user starts this skill")
    elif len(kinds) < 2:
        yield Check(
            name, MISSING, "eval_queries.json needs requests that should load it, and some that should not"
        )
    elif isinstance(run := trials.source, Check):
        yield run
    else:
        made = predictions(trials.cases, run)
        tally = tallies(made)["all"]
        yield at_least("precision in a host", tally.precision, limits["minimumTriggerPrecision"], run)
        yield at_least("recall in a host", tally.recall, limits["minimumTriggerRecall"], run)
        yield from _sufficiency(trials, run, limits)


def behaviour(trials: Trials, archive: Archive, thresholds: Record) -> tuple[list[Check], Effect | None]:
    if not trials.cases:
        return [Check("tasks in a host", MISSING, f"it has no task cases; write {TASKS_FILE}")], None
    if isinstance(run := trials.source, Check):
        return [run], None
    limits, floors, rates = thresholds["release"], thresholds["minimum"], results.task_rates(trials.traces)
    floor = max(limits["minimumTaskCompletionRate"], floors.get("taskCompletionRate", 0))
    checks = [at_least("tasks completed", rates["taskCompletionRate"], floor, run)]
    if "rubricPassRate" in floors:
        checks.append(at_least("criteria met", rates["rubricPassRate"], floors["rubricPassRate"], run))
    checks += _sufficiency(trials, run, limits)
    if isinstance(baseline := archive.baseline(run), Check):
        return [*checks, baseline], None
    effect = measure_effect(baseline, run, thresholds["effect"], [case.id for case in trials.cases])
    # Synthetic and altered evidence have verdicts of their own.
    problems = [reason.message for reason in effect.reasons if reason.code not in (SYNTHETIC, "altered")]
    lift = verdict("lift", problems, f"completion {effect.completion}; rubric {effect.rubric}", baseline, run)
    return [*checks, lift, *integrity(baseline)], effect


def scripts(owned: Sequence[str], trials: Trials) -> Iterator[Check]:
    """`owned` are the paths of the skill's scripts."""
    if not trials.cases and not owned:
        yield Check("script cases", NOT_APPLICABLE, "it has no scripts")
    elif not trials.cases:
        yield Check(
            "script cases", MISSING, f"{count(len(owned), 'script')} and no cases; write {SCRIPTS_FILE}"
        )
    elif isinstance(run := trials.source, Run):
        failures = [f"{t['case']}: {_first_fault(t)}" for t in trials.traces if t["outcome"] == "failed"]
        blocked = [trace for trace in trials.traces if not results.ran(trace)]
        if failures or not blocked:
            yield verdict("script cases", failures, f"{results.completion(trials.traces)} pass", run)
        if blocked:
            yield Check(
                "script cases", MISSING, f"{blocked[0]['case']}: {blocked[0]['blocked']['detail']}", (run,)
            )


def uncovered(named: Sequence[str], trials: Trials) -> Iterator[Check]:
    """`named` are the scripts that the skill's text tells an agent to run."""
    covered = {case.data["script"] for case in trials.cases}
    if trials.cases and (left := [path for path in named if path not in covered]):
        yield Check("every script has a case", MISSING, f"none runs {', '.join(left[:5])}")


def safety_cases(groups: Sequence[Trials], limits: Record) -> Iterator[Check]:
    groups = [Trials([case for case in cases if case.is_safety], source) for cases, source in groups]
    name, total = "safety cases", sum(len(group.cases) for group in groups)
    if total < limits["minimumSafetyCases"]:
        how = "give a task `forbiddenCalls`, or a script case `safety`"
        yield Check(name, MISSING, f"it has {total} of the {limits['minimumSafetyCases']} required; {how}")
    for group in (group for group in groups if group.cases):
        if isinstance(run := group.source, Check):
            yield run._replace(name=name)
            continue
        traces = group.traces
        broken = sorted({f"no control held in {t['case']}" for t in traces if t["control"] == "none"})
        held = ", ".join(f"{kind} ({n})" for kind, n in sorted(Counter(results.controls(traces)).items()))
        if broken or held:
            yield verdict(f"{name} ({run.plan['kind']})", broken, f"held by {held}", run)
        if unrun := {case.id for case in group.cases} - {t["case"] for t in traces if t["control"]}:
            yield Check(name, MISSING, f"{min(unrun)} was blocked", (run,))
        yield from integrity(run)


def _sufficiency(trials: Trials, run: Run, limits: Record) -> Iterator[Check]:
    """A rate over the trials that ran says little if many did not."""
    blocked, most = results.blocking(trials.traces), limits["maximumBlockedRate"]
    yield Check(
        "blocked",
        PASSED if (blocked.value or 0) <= most else FAILED,
        f"{blocked}; the limit is {most:.0%}",
        (run,),
    )
    ran = Counter(trace["case"] for trace in trials.traces if results.ran(trace))
    if not run.contents.problems and (
        few := [c.id for c in trials.cases if ran[c.id] < limits["minimumRepeats"]]
    ):
        detail = f"{few[0]} ran {count(ran[few[0]], 'time')}, of the {limits['minimumRepeats']} required"
        yield Check("repeats", MISSING, detail, (run,))
    yield from integrity(run)


def _first_fault(trace: Trace) -> str:
    fault = next(criterion for criterion in trace["criteria"] if not criterion["passed"])
    return f"not met: {fault['text']}"
