"""Whether taking a procedure's steps has anything to do with success."""

from collections.abc import Sequence
from typing import NamedTuple

from skillc.author.distill.agreement import Path, Vocabulary, takes
from skillc.author.distill.runs import Run

NO_FAILURES = "no training trace failed, so there is nothing to compare with"

_AS_OFTEN = 0.6  # failed runs that take the steps more than this share as often as successful ones do
_FEW = 5


class Contrast(NamedTuple):
    """Whether each run takes the steps."""

    successes: list[bool]
    failures: list[bool]

    @classmethod
    def of(cls, procedure: Path, runs: Sequence[Run], vocabulary: Vocabulary) -> Contrast:
        taken = [(run.succeeded, takes(vocabulary.path(run), procedure)) for run in runs]
        return cls([took for won, took in taken if won], [took for won, took in taken if not won])

    @property
    def is_evidence(self) -> bool:
        successes, failures = self
        return sum(failures) * len(successes) <= _AS_OFTEN * sum(successes) * len(failures)

    def __str__(self) -> str:
        won, lost = (f"{sum(side)} of {len(side)}" for side in self)
        return f"{won} successful and {lost} failed training traces take them"


def contrast(
    procedure: Path, own: Sequence[Run], pool: Sequence[Run], vocabulary: Vocabulary
) -> tuple[bool, str]:
    """The verdict and why. `pool` has the training runs of every family."""
    found = Contrast.of(procedure, own, vocabulary)
    if not found.is_evidence:
        return False, f"{found}, so they are no evidence of what succeeds"
    # Where a family's own failures are too few to tell, the other families' may.
    is_clear = len(found.failures) >= _FEW or (len(found.failures) > 1 and not any(found.failures))
    wider = found if is_clear else Contrast.of(procedure, pool, vocabulary)
    if sum(wider.failures) >= _FEW and not wider.is_evidence:
        return False, f"over all tasks, {wider}, so they are no evidence of what succeeds"
    if found.failures:
        return True, str(found)
    return (
        True,
        f"the task has no failed training trace; over all tasks, {wider}" if wider.failures else NO_FAILURES,
    )
