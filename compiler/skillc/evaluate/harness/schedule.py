"""Runs trials side by side, keeps each as it ends, and stops when the host is plainly not working."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from itertools import islice
from typing import NamedTuple

from skillc.base.process import INTERRUPTED
from skillc.evaluate.harness.protocol import UNVERIFIED, Blocked
from skillc.evaluate.harness.runs import Run
from skillc.evaluate.harness.trace import Trace

MOST_BLOCKED_IN_A_ROW = 6

# Given a label and a total, it yields what to call after each step.
Progress = Callable[[str, int], AbstractContextManager[Callable[[], None]]]


class Trial(NamedTuple):
    run: Run
    case: str
    repeat: int
    perform: Callable[[], Trace]


class ScheduleResult(NamedTuple):
    runs: Sequence[Run]
    resumed: int = 0  # trials that an earlier command had finished
    blocked: Blocked | None = None  # if so, the runs stay open for the same command to resume


def run_trials(
    runs: Sequence[Run], trials: Sequence[Trial], jobs: int, progress: Progress, *, patient: bool = False
) -> ScheduleResult:
    """`patient` is for trials that share no host, so that one being blocked says nothing of the next."""
    files = {run.id: run.done() for run in runs}
    waiting = [trial for trial in trials if (trial.case, trial.repeat) not in files[trial.run.id]]
    resumed, queue = len(trials) - len(waiting), iter(waiting)
    streak: list[Blocked] = []

    def perform(trial: Trial) -> Blocked | None:
        trace = trial.perform()
        files[trial.run.id][trial.case, trial.repeat] = trial.run.record(trace)
        blocked = Blocked(**trace["blocked"]) if trace["blocked"] and not patient else None
        return None if blocked and blocked.reason == UNVERIFIED else blocked  # the host did answer

    with progress("Running trials", len(waiting)) as advance, ThreadPoolExecutor(jobs) as pool:
        running: set[Future[Blocked | None]] = set()
        # The first runs alone: hosts set themselves up on a first start, and OpenCode fails if two do.
        width = jobs if patient else 1
        try:
            while True:
                if len(streak) < MOST_BLOCKED_IN_A_ROW:
                    running |= {pool.submit(perform, trial) for trial in islice(queue, width - len(running))}
                if not running:
                    break
                ended, running = wait(running, return_when=FIRST_COMPLETED)
                width = jobs
                for future in ended:
                    blocked = future.result()
                    streak = [*streak, blocked] if blocked else []
                    advance()
        except BaseException:
            INTERRUPTED.set()
            raise
    if streak and len(streak) >= min(MOST_BLOCKED_IN_A_ROW, len(trials)):
        return ScheduleResult(runs, resumed, streak[-1])
    for run in runs:
        run.seal([files[run.id][trial.case, trial.repeat] for trial in trials if trial.run is run])
    return ScheduleResult(runs, resumed)
