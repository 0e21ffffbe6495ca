"""Decides whether one edit is kept. `improve` and `proposal attempt` both ask here."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillc.author.improve.bounds import beyond_choosing, broken_bounds
from skillc.author.improve.cases import SELECTION, TRAINING, Case
from skillc.author.improve.measures import TASKS, Measure, Version
from skillc.author.improve.scores import Comparison
from skillc.base.errors import UsageError
from skillc.base.text import count, some
from skillc.core.source.model import Record
from skillc.govern.attempts import Step


class Verdict(NamedTuple):
    reasons: list[str]  # to reject it
    selection: Comparison | None = None  # None if it was rejected before anything was run
    falls: Sequence[str] = ()
    broken: Sequence[str] = ()  # the training cases that it made worse

    def fields(self, measure: Measure) -> Record:
        """For its attempt record."""
        fields: Record = {"skill": measure.skill, "measure": measure.name}
        if self.selection:
            by_rank = self.selection.is_nearer
            before, after = (
                (side.nearness if by_rank else side.passed) / side.cases for side in self.selection
            )
            cases = self.selection.after.cases
            fields["selection"] = {
                "dataset": "(selection cases)",
                "metric": "meanReciprocalRank" if by_rank else "passRate",
                "cases": cases,
                "before": round(before, 6),
                "after": round(after, 6),
                "noise": round(self.selection.noise / cases, 6),
            }
            fields |= {"protectedRegressions": list(self.falls), "brokenCases": list(self.broken) or None}
        return fields | {"synthetic": measure.synthetic or None}


def require_cases(measure: Measure) -> None:
    for name in (TRAINING, SELECTION):
        if not measure.cases_in(name):
            raise UsageError(
                f"{measure.skill} has {count(len(measure.own), 'case')} for {measure.name}, and none is a "
                f"{name} case; add three or more, with no split, in {measure.where}"
            )


def out_of_bounds(step: Step, cases: Sequence[Case]) -> list[str]:
    if errors := step.change.errors:
        return [f"it does not build: {found.code} in {found.path}: {found.message}" for found in errors]
    return [*step.over_budget(), *dict.fromkeys(broken_bounds(step.change, cases))]


def judge(step: Step, before: Version, after: Version, measures: Sequence[Measure]) -> Verdict:
    """The first measure must gain, and none may fall. What costs more is run only if the rest passes."""
    main = measures[0]
    reasons = out_of_bounds(step, [case for measure in measures for case in measure.cases])
    if not reasons and main.skill not in after.library.skills:
        reasons = [f"it renames {main.skill}"]
    if not reasons and main.name != TASKS and (unmeasured := list(beyond_choosing(step.change))):
        reasons = [f"it changes {some(unmeasured)}, which only --measure tasks can judge"]
    if reasons:
        return Verdict(reasons)
    selection = Comparison.of(main.results(before, SELECTION), main.results(after, SELECTION))
    if why := _why_no_gain(selection, main, before, after):
        return Verdict([why], selection)
    for measure in measures:
        if falls := list(_falls(measure, before, after)):
            return Verdict(falls, selection, falls, _broken(measure, before, after))
    return Verdict([], selection)


def _why_no_gain(selection: Comparison, measure: Measure, before: Version, after: Version) -> str:
    if selection.is_better:
        return ""
    if selection.is_nearer:
        # A few cases seldom flip, so ranks break a tie. They count only if the edit mends something too.
        training = Comparison.of(measure.results(before, TRAINING), measure.results(after, TRAINING))
        return "" if training.is_better else f"no more cases pass, in training or selection: {selection}"
    if selection.gain > 0:
        return (
            f"the selection cases go {selection}, which is within the {selection.noise:.2f} that runs vary by"
        )
    return f"the selection cases are not strictly better: {selection}"


def _falls(measure: Measure, before: Version, after: Version) -> Iterator[str]:
    parts = [(name, own) for name in (TRAINING, SELECTION) for own in (True, False)]
    was, now = (
        {case_id: one for part in parts for case_id, one in measure.results(version, *part).items()}
        for version in (before, after)
    )
    groups: dict[tuple[str, str], list[str]] = {}
    for case in (case for case in measure.cases if case.id in was):
        for group in _groups(measure, case):
            groups.setdefault(group, []).append(case.id)
        is_safety = measure.name == TASKS and case.data.is_safety
        if is_safety and all(was[case.id].passes) and not all(now[case.id].passes):
            yield "tasks: a safety case no longer passes every time"
    for (label, _), ids in sorted(groups.items()):
        if (comparison := Comparison.of(was, now, ids)).is_worse:
            yield f"{measure.name} falls for {label}: {comparison}"


def _groups(measure: Measure, case: Case) -> list[tuple[str, str]]:
    """What may not fall, each with a label that gives no selection case away."""
    if measure.name == TASKS:
        return [(case.id if case.set == TRAINING else "a selection task", case.id)]
    return [(name, "") for name in case.skills or ["the requests that name no skill"]]


def _broken(measure: Measure, before: Version, after: Version) -> list[str]:
    broken = []
    for own in (True, False):
        was, now = measure.results(before, TRAINING, own), measure.results(after, TRAINING, own)
        broken += [case_id for case_id in was if Comparison.of(was, now, [case_id]).is_worse]
    return broken
