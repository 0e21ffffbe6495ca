"""Finds the steps that runs have in common, allowing for retries and detours."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, combinations

from skillc.author.distill.families import FEWEST_RUNS
from skillc.author.distill.intents import meaning, overlap
from skillc.author.distill.runs import Run, Step
from skillc.author.distill.tools import tool_kind

FEWEST_STEPS = 2

Path = tuple[int, ...]  # steps, each as its number in a `Vocabulary`

_SAME_STEP = 0.5  # the share of terms that two intents with one tool and verb must have in common
_MOST_DETOURS = 0.5  # the share of a run's distinct steps that may be outside the procedure
_LONGEST_RETRY = 4  # steps in a block that is tried again as a whole
_MOST_RIVALS, _MOST_SEEDS = 50, 12  # these keep the work in proportion to the input


class Vocabulary:
    """Gives steps that mean the same the same number. Training runs are read first, so they decide it."""

    def __init__(self, training: Iterable[Run]) -> None:
        self._numbers: dict[tuple[str, str], int] = {}
        self._leaders: dict[tuple[str, str], list[tuple[str, int]]] = {}
        uses = Counter((step.tool, step.intent) for run in training for step in run.steps)
        for tool, intent in sorted(uses, key=lambda key: (-uses[key], len(key[1]), key)):
            self.number(Step(tool, intent, True))

    def number(self, step: Step) -> int:
        key = (step.tool, step.intent)
        if key not in self._numbers:
            leaders = self._leaders.setdefault((tool_kind(step.tool), meaning(step.intent)[0]), [])
            rivals = ((overlap(step.intent, intent), -its) for intent, its in leaders[:_MOST_RIVALS])
            best, negated = max(rivals, default=(0, 0))
            self._numbers[key] = -negated if best >= _SAME_STEP else len(self._numbers)
            if best < _SAME_STEP or not leaders:
                leaders.append((step.intent, self._numbers[key]))
        return self._numbers[key]

    def path(self, run: Run) -> Path:
        """The steps that worked, with a repeated step or block counted once."""
        path: list[int] = []
        for step in run.steps:
            if step.ok:
                path.append(self.number(step))
                for size in range(1, _LONGEST_RETRY + 1):
                    if path[-size:] == path[-2 * size : -size]:
                        del path[-size:]
        return tuple(path)


def follows(path: Path, procedure: Path) -> bool:
    """Whether a run takes every step of a procedure, in order, and is not mostly something else."""
    return takes(path, procedure) and len(set(procedure)) >= (1 - _MOST_DETOURS) * len(set(path))


def takes(path: Path, procedure: Path) -> bool:
    remaining = iter(path)
    return all(step in remaining for step in procedure)


def common_procedure(paths: Sequence[Path]) -> Path:
    """The procedure that explains the most steps of the most runs; empty if no two runs agree."""
    uses = Counter(paths)
    ranked = sorted(uses, key=lambda path: (-uses[path], len(path), path))
    seeds = ranked[:_MOST_SEEDS]
    pairs = [_common(*pair) for pair in combinations(seeds, 2)]
    options = {*seeds, *pairs, *accumulate(ranked[:_MOST_RIVALS], _common)}
    best: tuple[int, int, Path] = (0, 0, ())
    for option in (option for option in options if len(set(option)) >= FEWEST_STEPS):
        support = sum(times for path, times in uses.items() if follows(path, option))
        if support >= FEWEST_RUNS:
            best = max(best, (support * len(option), support, option))
    return best[2]


def _common(one: Path, other: Path) -> Path:
    blocks = SequenceMatcher(None, one, other).get_matching_blocks()
    return tuple(step for start, _, size in blocks for step in one[start : start + size])
