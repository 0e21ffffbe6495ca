"""Spreads work over the cores.

A pool from `multiprocessing` takes longer to import and start than a small build takes to run, and
it would pickle inputs that a forked child already has.
"""

import marshal
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, BinaryIO, NoReturn

_MOST_WORKERS = 8
_THREADS = "/proc/self/task"
_may_fork = False


def allow_forking() -> None:
    """Only the command line does: a program that imports skillc may hold locks that a child would keep."""
    global _may_fork
    _may_fork = sys.platform == "linux"  # macOS's own libraries do not survive a fork


def parallel_map[T, R](work: Callable[[T], R], items: Sequence[T], per_worker: int = 100) -> list[R]:
    """`[work(item) for item in items]`, with a process for each `per_worker` items.

    Results must be plain data (what `marshal` stores); side effects on memory are lost.
    """
    if (workers := _workers(len(items), per_worker)) < 2:
        return [work(item) for item in items]
    children: list[tuple[int, BinaryIO]] = []
    results: list[R] = [None] * len(items)  # type: ignore[list-item]
    try:
        for index in range(1, workers):
            children.append(_start(work, items[index::workers]))
        results[::workers] = [work(item) for item in items[::workers]]
    finally:
        # Always wait: a caller that cleans up after a failure must not race a child.
        answers = [_finish(*child) for child in children]
    for index, answer in enumerate(answers, 1):
        if not answer:
            raise ChildProcessError("a worker process was killed")
        if answer[:1] == b"!":
            raise pickle.loads(answer[1:])
        results[index::workers] = marshal.loads(memoryview(answer)[1:])
    return results


def fill_tables[T](
    tables: Callable[[], list[dict[Any, Any]]],
    work: Callable[[T], object],
    items: Sequence[T],
    per_worker: int = 100,
) -> None:
    """For work whose only effect is to add plain data to some tables. Workers hand back what they added."""
    if (workers := _workers(len(items), per_worker)) < 2:
        for item in items:
            work(item)
        return
    ours = tables()
    sizes = [len(table) for table in ours]

    def share(index: int) -> list[dict[Any, Any]]:
        for item in items[index::workers]:
            work(item)
        added = (islice(table.items(), size, None) for table, size in zip(ours, sizes, strict=True))
        return list(map(dict, added)) if index else []

    for added in parallel_map(share, range(workers), 1)[1:]:
        for table, entries in zip(ours, added, strict=True):
            table.update(entries)


def _workers(items: int, per_worker: int) -> int:
    return min(_MOST_WORKERS, items // per_worker, _cores()) if items >= 2 * per_worker else 1


def in_background[R](work: Callable[[], R]) -> Callable[[], R | None]:
    """Start optional work on a spare core. What is returned waits for its result: None if there is none."""
    if _cores() < 2:
        return lambda: None
    child = _start(lambda _: work(), [None])

    def wait() -> R | None:
        answer = _finish(*child)
        return marshal.loads(memoryview(answer)[1:])[0] if answer[:1] == b"=" else None

    return wait


def _cores() -> int:
    # Threads that a native library started, as the file watcher's are, show only here.
    is_alone = _may_fork and os.path.isdir(_THREADS) and len(os.listdir(_THREADS)) == 1
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" and is_alone else 1


def _start[T, R](work: Callable[[T], R], items: Sequence[T]) -> tuple[int, BinaryIO]:
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        os.close(reading)
        _serve(work, items, writing)
    os.close(writing)
    return pid, open(reading, "rb")


def _serve[T, R](work: Callable[[T], R], items: Sequence[T], pipe: int) -> NoReturn:
    global _may_fork
    _may_fork = False
    try:
        with open(pipe, "wb") as stream:
            try:
                answer = b"=" + marshal.dumps([work(item) for item in items])
            except BaseException as error:
                answer = b"!" + pickle.dumps(error)
            stream.write(answer)
    finally:
        os._exit(0)


def _finish(pid: int, stream: BinaryIO) -> bytes:
    with stream:
        answer = stream.read()
    return b"" if os.waitpid(pid, 0)[1] else answer
