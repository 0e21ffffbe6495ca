"""The lift that a skill gives: two task runs, paired by task."""

import random
from collections.abc import Callable, Collection, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from skillc.base.errors import UsageError
from skillc.core.source.model import Record
from skillc.evaluate.evals.metrics import Rate
from skillc.evaluate.evals.trials.results import blocking, completion, loaded_own, rubric, spending
from skillc.evaluate.harness.runs import Run
from skillc.evaluate.harness.trace import Trace

RESAMPLES = 2000
SYNTHETIC = "synthetic"

_SPENDING = {
    "seconds": ("seconds", ",.1f"),
    "inputTokens": ("input tokens", ",.0f"),
    "outputTokens": ("output tokens", ",.0f"),
    "costUsd": ("cost, USD", ",.4f"),
}
_HARNESS_FIELDS = {
    "adapter": "harness",
    "version": "version",
    "model": "model",
    "tools": "tools",
    "timeout": "budget",
    "maxOutputBytes": "budget",
    "setup": "settings",
}


class Reason(NamedTuple):
    """One ground for not certifying."""

    code: str
    message: str


class Lift(NamedTuple):
    """Means over the tasks that ran in both arms, each task counting once."""

    before: float | None
    after: float | None
    value: float | None
    interval: tuple[float, float] | None

    def __str__(self) -> str:
        if self.value is None:
            return "n/a"
        reach = (
            self.interval and f"95% interval {self.interval[0] * 100:+.1f} to {self.interval[1] * 100:+.1f}"
        )
        return f"{self.value * 100:+.1f} points ({reach or 'one task gives no interval'})"


class Pair(NamedTuple):
    """One task in both arms."""

    case: str
    before: list[Trace]
    after: list[Trace]

    @property
    def scored(self) -> bool:
        return bool(completion(self.before).cases and completion(self.after).cases)

    def change(self, measure: Callable[[Sequence[Trace]], Rate]) -> float:
        return (measure(self.after).value or 0) - (measure(self.before).value or 0)

    @property
    def worse(self) -> bool:
        return bool(self.why_worse)

    @property
    def why_worse(self) -> str:
        """Each measure that went the wrong way."""
        wrong = {"completion": completion, "criteria met": rubric} if self.scored else {}
        moved = {name: rate for name, rate in wrong.items() if self.change(rate) < 0}
        moved |= {"blocked": blocking} if self.change(blocking) > 0 else {}
        return ", ".join(f"{name} {rate(self.before)} to {rate(self.after)}" for name, rate in moved.items())

    def as_json(self) -> Record:
        arms = {"without": self.before, "with": self.after}
        measures = {"completion": completion, "rubric": rubric, "blocked": blocking}
        rates = {
            arm: {name: rate(own).as_json() for name, rate in measures.items()} for arm, own in arms.items()
        }
        return {"case": self.case, "worse": self.worse, **rates}


class Effect(NamedTuple):
    baseline: Run
    treated: Run
    pairs: list[Pair]
    completion: Lift
    rubric: Lift
    blocked: tuple[Rate, Rate]
    spending: tuple[dict[str, float | None], dict[str, float | None]]
    reasons: list[Reason]

    @property
    def blocked_change(self) -> float:
        return round((self.blocked[1].value or 0) - (self.blocked[0].value or 0), 9)

    def spending_change(self, key: str) -> float | None:
        before, after = (arm[key] for arm in self.spending)
        return None if before is None or after is None else after - before

    def spending_rows(self) -> list[tuple[str, str, str, str]]:
        """What a trial takes on average: a label, the figure for each arm, and the change."""

        def figure(value: float | None, form: str) -> str:
            return "n/a" if value is None else format(value, form)

        before, after = self.spending
        return [
            (
                label,
                figure(before[key], form),
                figure(after[key], form),
                figure(self.spending_change(key), f"+{form}"),
            )
            for key, (label, form) in _SPENDING.items()
        ]

    def as_json(self) -> Record:
        lifts = {"taskCompletionLift": self.completion, "rubricPassLift": self.rubric}
        before, after = self.spending
        return {
            "certified": not self.reasons,
            "reasons": [reason._asdict() for reason in self.reasons],
            "runs": {"without": self.baseline.id, "with": self.treated.id},
            "pairedTasks": sum(pair.scored for pair in self.pairs),
            **{
                name: {
                    "without": lift.before,
                    "with": lift.after,
                    "value": lift.value,
                    "interval": lift.interval,
                }
                for name, lift in lifts.items()
            },
            "blockedRate": {
                "without": self.blocked[0].as_json(),
                "with": self.blocked[1].as_json(),
                "change": self.blocked_change,
            },
            **{
                key: {"without": before[key], "with": after[key], "change": self.spending_change(key)}
                for key in after
            },
            "worse": [pair.case for pair in self.pairs if pair.worse],
            "tasks": [pair.as_json() for pair in self.pairs],
        }


def measure_effect(
    baseline: Run, treated: Run, thresholds: Record, only: Collection[str] | None = None
) -> Effect:
    """`only` narrows it to some of the tasks."""
    for run in (baseline, treated):
        if run.plan["kind"] != "tasks":
            raise UsageError(
                f"{run.id} is a run of {run.plan['kind']}, and an effect needs two runs of tasks"
            )
        if not run.finished:
            raise UsageError(f"{run.id} is not finished; repeat its `eval tasks` command to resume it")
    before, after = (run.by_case for run in (baseline, treated))
    shared = (case for case in (after if only is None else only) if case in before and case in after)
    pairs = [Pair(case, before[case], after[case]) for case in shared]
    arms = [t for pair in pairs for t in pair.before], [t for pair in pairs for t in pair.after]
    effect = Effect(
        baseline,
        treated,
        pairs,
        _lift(pairs, completion),
        _lift(pairs, rubric),
        (blocking(arms[0]), blocking(arms[1])),
        (spending(arms[0]), spending(arms[1])),
        [],
    )
    reasons = [*unlike(baseline, treated), *_unsound(effect, *arms), *_too_small(effect, thresholds)]
    return effect._replace(reasons=reasons)


def unlike(baseline: Run, treated: Run) -> Iterator[Reason]:
    """How two runs' plans differ in more than the skills under test."""
    one, other = baseline.plan, treated.plan
    if other["arm"] != "with" or one["skills"] == other["skills"]:
        why = (
            "both runs have the same skills"
            if other["arm"] == "with"
            else "the second run must be a `with` arm"
        )
        yield Reason("arms", why)
    if one["datasetDigest"] != other["datasetDigest"]:
        yield Reason("dataset", "the runs' dataset digests differ")
    if one["othersDigest"] != other["othersDigest"]:
        yield Reason("library", "skills that are not under test differ between the runs")
    for field, code in _HARNESS_FIELDS.items():
        first, second = ((plan["harness"] or {}).get(field) for plan in (one, other))
        if first != second:
            values = "" if field == "setup" else f": {first or 'unstated'} and {second or 'unstated'}"
            yield Reason(code, f"the runs differ in {code}{values}")
    first, second = (
        plan["judge"] and [plan["judge"][field] for field in _HARNESS_FIELDS] for plan in (one, other)
    )
    if first != second:
        yield Reason("judge", "the runs were judged by different harnesses or models")


def _unsound(effect: Effect, before: list[Trace], after: list[Trace]) -> Iterator[Reason]:
    runs = effect.baseline, effect.treated
    for run in runs:
        if run.contents.problems:
            yield Reason("altered", f"in {run.id}, {run.contents.problems[0]}")
    if any(run.plan["synthetic"] for run in runs):
        yield Reason(SYNTHETIC, "a mock or a script stood in for the model or the judge")
    first, second = ({trace["model"] for trace in arm} - {""} for arm in (before, after))
    if first and second and first != second:
        yield Reason("model", f"the host reported different models: {', '.join(sorted(first | second))}")
    # Within one command the host's defaults are the same. Between two, only a record can show it.
    if runs[0].plan["batch"] != runs[1].plan["batch"]:
        harness = runs[1].plan["harness"] or {}
        if not (harness.get("model") or (first and second)):
            yield Reason(
                "model", "nothing says which model ran; pass --model, or run both arms in one command"
            )
        if not harness.get("version"):
            yield Reason(
                "version", "nothing says which version ran; set `versionCommand`, or run both arms at once"
            )
    if effect.baseline.plan["arm"] == "without" and any(map(loaded_own, before)):
        yield Reason(
            "contaminated", "the host found the skill somewhere else in the arm that is meant to lack it"
        )


def _too_small(effect: Effect, thresholds: Record) -> Iterator[Reason]:
    if effect.blocked_change > thresholds["maximumBlockedRateIncrease"]:
        yield Reason("more-blocking", f"blocking rose from {effect.blocked[0]} to {effect.blocked[1]}")
    if effect.completion.value is None:
        yield Reason("no-pairs", "no task ran in both arms")
        return
    lifts = {"completion": effect.completion, "rubric": effect.rubric}
    floors = thresholds["minimumTaskCompletionLift"], thresholds["minimumRubricPassLift"]
    for (name, lift), floor in zip(lifts.items(), floors, strict=True):
        if (value := lift.value or 0) < 0:
            yield Reason("negative-lift", f"the {name} lift is negative: {lift}")
        elif value < floor:
            yield Reason("small-lift", f"the {name} lift is {lift}, below the floor of {floor * 100:.1f}")
    if thresholds["requirePositiveLift"] and not any(lift.value for lift in lifts.values()):
        yield Reason("no-lift", "neither completion nor the rubric improved")
    if thresholds["requireSignificantLift"] and not any(
        one.interval and one.interval[0] > 0 for one in lifts.values()
    ):
        yield Reason("uncertain-lift", "neither interval lies above zero")


def _lift(pairs: Sequence[Pair], measure: Callable[[Sequence[Trace]], Rate]) -> Lift:
    scored = [pair for pair in pairs if pair.scored]
    if not scored:
        return Lift(None, None, None, None)
    changes = [pair.change(measure) for pair in scored]
    before = fmean(measure(pair.before).value or 0 for pair in scored)
    after = fmean(measure(pair.after).value or 0 for pair in scored)
    return Lift(before, after, round(fmean(changes), 9) + 0.0, bootstrap(changes))


def bootstrap(changes: Sequence[float]) -> tuple[float, float] | None:
    """The 95% percentile interval of the mean. It resamples tasks, as repeats are not independent."""
    if len(changes) < 2:
        return None
    draw, ordered = random.Random(0).choices, sorted(changes)
    means = sorted(sum(draw(ordered, k=len(ordered))) / len(ordered) for _ in range(RESAMPLES))
    tail = RESAMPLES // 40
    return round(means[tail], 6) + 0.0, round(means[-1 - tail], 6) + 0.0
