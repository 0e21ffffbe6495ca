"""What a set of cases scored, and whether two scores differ by more than repeated runs do."""

import math
from collections.abc import Collection, Iterable, Mapping
from statistics import fmean, variance
from typing import NamedTuple

from skillc.core.source.model import Record

_TIE = 1e-9
# In standard errors. A gain must be plain, while a likely fall is enough to reject an edit.
_GAIN, _FALL = 2, 1


class Outcome(NamedTuple):
    """Of one case."""

    passes: list[bool]  # one for each trial that ran
    cause: str = ""  # the likely one, if a trial failed
    rival: str = ""  # the skill that was chosen instead
    evidence: str = ""
    nearness: float = 0  # in routing: 1 if it passes, and otherwise 1 over the right skill's rank


Outcomes = Mapping[str, Outcome]


class Score(NamedTuple):
    passed: float  # cases, in an average run
    cases: int
    variance: float  # of `passed`, from how the trials of each case differ
    nearness: float

    @classmethod
    def of(cls, outcomes: Collection[Outcome]) -> Score:
        trials = [one.passes for one in outcomes]
        nearness = math.fsum(one.nearness for one in outcomes)
        spread = sum(variance(passes) / len(passes) for passes in trials if len(passes) > 1)
        return cls(math.fsum(map(fmean, trials)), len(trials), spread, nearness)

    def __str__(self) -> str:
        return f"{round(self.passed, 2):g}/{self.cases}" if self.cases else "n/a"


class Comparison(NamedTuple):
    before: Score
    after: Score

    @classmethod
    def of(cls, before: Outcomes, after: Outcomes, ids: Iterable[str] | None = None) -> Comparison:
        chosen = list(before if ids is None else ids)
        return cls(*(Score.of([side[case_id] for case_id in chosen]) for side in (before, after)))

    @property
    def gain(self) -> float:
        return self.after.passed - self.before.passed

    @property
    def noise(self) -> float:
        """The gain that repeated runs could show by chance."""
        return _GAIN * math.sqrt(self.before.variance + self.after.variance)

    @property
    def is_better(self) -> bool:
        return self.gain > self.noise + _TIE

    @property
    def is_nearer(self) -> bool:
        """As many cases pass, and the right skill ranks higher in the rest."""
        return abs(self.gain) < _TIE and self.after.nearness > self.before.nearness + _TIE

    @property
    def is_worse(self) -> bool:
        return -self.gain > self.noise * _FALL / _GAIN + _TIE

    def as_json(self) -> Record:
        before, after = round(self.before.passed, 4), round(self.after.passed, 4)
        return {"cases": self.after.cases, "before": before, "after": after}

    def __str__(self) -> str:
        if self.is_nearer:
            was, now = (side.nearness / side.cases for side in self)
            return f"{self.before} -> {self.after}, with mean reciprocal rank {was:.3f} -> {now:.3f}"
        return f"{self.before} -> {self.after}" if self.after.cases else "n/a"
