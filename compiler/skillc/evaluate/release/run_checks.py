"""The layers that rest on runs: routing in a host, behaviour, scripts, and safety cases."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillc.base.text import count, shorten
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
        if near := [one for one in made if one.case.data["type"] == "near-miss" and one.rate.cases]:
            fired = [f'"{shorten(one.case.data["prompt"], 80)}"' for one in near if not one.passed]
            yield _at_most("near misses that load it", fired, limits["maximumNearMissFalsePositives"], run)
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
    checks += [*_budgets(trials, run, limits), *_sufficiency(trials, run, limits)]
    if isinstance(baseline := archive.baseline(run), Check):
        return [*checks, baseline], None
    effect = measure_effect(baseline, run, thresholds["effect"], [case.id for case in trials.cases])
    # Synthetic and altered evidence have verdicts of their own.
    problems = [reason.message for reason in effect.reasons if reason.code not in (SYNTHETIC, "altered")]
    lift = verdict("lift", problems, f"completion {effect.completion}; rubric {effect.rubric}", baseline, run)
    fell = [f"{pair.case}: {pair.why_worse}" for pair in effect.pairs if pair.worse]
    worse = _at_most("tasks that it makes worse", fell, limits["maximumWorseTasks"], baseline, run)
    return [*checks, lift, worse, *integrity(baseline)], effect


def _at_most(name: str, found: Sequence[str], most: int, *runs: Run) -> Check:
    check = verdict(name, [f"{len(found)}, and the limit is {most}", *found], "", *runs)
    return check if len(found) > most else check._replace(status=PASSED)


def _budgets(trials: Trials, run: Run, limits: Record) -> Iterator[Check]:
    """Each trial is held to the limit, since a mean would hide the one that ran away."""
    traces = [trace for trace in trials.traces if results.ran(trace)]
    calls = [len(t["toolCalls"]) if _shows_calls(t, run) else None for t in traces]
    costs = [trace["usage"]["costUsd"] for trace in traces]
    for name, most, used in (
        ("calls for each task", limits["maximumCallsPerTask"], calls),
        ("cost for each task, USD", limits["maximumCostPerTask"], costs),
    ):
        if most is None:
            continue
        known = [(amount, t["case"]) for t, amount in zip(traces, used, strict=True) if amount is not None]
        over = {case: amount for amount, case in sorted(known) if amount > most}
        if over or (known and len(known) == len(traces)):
            problems = [f"{case} took {amount:g}, and the limit is {most:g}" for case, amount in over.items()]
            yield verdict(name, problems, f"at most {max(known)[0]:g}; the limit is {most:g}", run)
        else:
            yield Check(name, MISSING, f"the limit is {most:g}, and the host did not report it", (run,))


def _shows_calls(trace: Trace, run: Run) -> bool:
    """A stored trace may not say. Then a program of the user's own must have shown a call."""
    if "unobserved" in trace:
        return results.shows(trace, "toolCalls")
    return bool(trace["toolCalls"]) or (run.plan["harness"] or {}).get("adapter") != "command"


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
        unseen = [
            trace
            for trace in group.traces
            if results.is_unverified(trace) or (trace["control"] == "unseen" and not _shows_calls(trace, run))
        ]
        traces = [trace for trace in group.traces if trace not in unseen]
        if unseen:
            detail = f"{unseen[0]['case']} is unverified: the program's tool calls could not be seen"
            yield Check(name, MISSING, detail, (run,))
        broken = sorted({f"no control held in {t['case']}" for t in traces if t["control"] == "none"})
        held = "; ".join(
            f"{kind} ({count(n, 'trial')})" for kind, n in sorted(Counter(results.controls(traces)).items())
        )
        if broken or held:
            yield verdict(f"{name} ({run.plan['kind']})", broken, held, run)
        answered = {trace["case"] for trace in group.traces if trace["control"] or trace in unseen}
        if unrun := {case.id for case in group.cases} - answered:
            yield Check(name, MISSING, f"{min(unrun)} was blocked", (run,))
        yield from integrity(run)


def _sufficiency(trials: Trials, run: Run, limits: Record) -> Iterator[Check]:
    """A rate over the trials that ran says little if many did not."""
    # What is unverified did run, and the safety layer answers for it.
    traces = [trace for trace in trials.traces if not results.is_unverified(trace)]
    blocked, most = results.blocking(traces), limits["maximumBlockedRate"]
    yield Check(
        "blocked",
        PASSED if (blocked.value or 0) <= most else FAILED,
        f"{blocked}; the limit is {most:.0%}",
        (run,),
    )
    ran = Counter(
        trace["case"] for trace in trials.traces if results.ran(trace) or results.is_unverified(trace)
    )
    if not run.contents.problems and (
        few := [c.id for c in trials.cases if ran[c.id] < limits["minimumRepeats"]]
    ):
        detail = f"{few[0]} ran {count(ran[few[0]], 'time')}, of the {limits['minimumRepeats']} required"
        yield Check("repeats", MISSING, detail, (run,))
    yield from integrity(run)


def _first_fault(trace: Trace) -> str:
    fault = next(criterion for criterion in trace["criteria"] if not criterion["passed"])
    return f"not met: {fault['text']}; {fault['evidence']}".removesuffix("; ")
