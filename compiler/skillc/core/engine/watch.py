"""Runs the ordinary build whenever a source changes."""

import os
import time
from collections.abc import Collection, Iterator

import watchfiles

from skillc.base.errors import SkillcError
from skillc.base.paths import BUILD, STATE, ancestors, as_git_spells, is_junk, is_within, parent
from skillc.core.engine.build import build
from skillc.core.engine.report import Report
from skillc.core.trees.journal import known_roots
from skillc.core.trees.tree import FOLDER
from skillc.core.trees.work import WorkTree

_QUIET_MS = 5  # an editor's atomic save is over by then
_LONGEST_BURST_MS = 400
_IDLE_MS = 500
_PAUSE = 6  # idle times
_GIT_PATIENCE_S = 10


def watch(tree: WorkTree, *, strict: bool = False) -> Iterator[tuple[Report | Exception, float]]:
    """Yield the first build and each one after a real change, with its seconds. It never ends by itself."""
    last: object = None
    is_settled = False  # the last build succeeded

    def attempt(saved: Collection[str] | None = None) -> Iterator[tuple[Report | Exception, float]]:
        nonlocal last, is_settled
        started, changes = time.perf_counter(), tree.stat_cache.changes
        result: Report | Exception
        try:
            if last is not None:
                _wait_for_git(tree)
            result = build(tree, strict=strict, explain=True, saved=saved)
            outcome: object = result.diagnostics
        except (SkillcError, OSError) as error:
            result, outcome = error, str(error)
        is_settled = isinstance(result, Report) and not result.failed(strict)
        if (
            outcome != last
            or tree.stat_cache.changes > changes
            or (isinstance(result, Report) and result.changes)
        ):
            yield result, time.perf_counter() - started
        last = outcome

    yield from attempt()
    while True:
        folders, shape, quiet = _source_folders(tree), tree.stat_cache.shape, 0
        try:
            for number, saved in enumerate(_events(tree, folders)):
                quiet = 0 if saved else quiet + 1
                # The first pass catches what happened before the watcher started. Outputs are not watched,
                # so they are looked at in the pause after a save, and a build that one stopped is retried.
                is_due = number == 0 or quiet == _PAUSE or (not is_settled and quiet % 4 == 0)
                if saved and number:
                    yield from attempt(saved if is_settled else None)
                elif is_due or tree.stat_cache.git_changed():
                    yield from attempt()
                    tree.save()
                    tree.results.prepare()
                if shape != tree.stat_cache.shape:
                    shape = tree.stat_cache.shape
                    if _source_folders(tree) != folders:
                        break
        except FileNotFoundError:
            yield from attempt()


def _outputs(tree: WorkTree) -> list[str]:
    return [*known_roots(tree), BUILD, STATE]


def _source_folders(tree: WorkTree) -> dict[str, int]:
    """Each folder that the last build looked into, with its inode: a folder made anew needs a new watch."""
    stat_cache, outputs = tree.stat_cache, tuple(f"{folder}/" for folder in _outputs(tree))
    looked_at = (
        path for path in (*stat_cache.stamps, *stat_cache.probes) if not f"{path}/".startswith(outputs)
    )
    folders = {path if isinstance(stat_cache.seen.get(path), dict) else parent(path) for path in looked_at}
    above = {up for folder in outputs for up in ancestors(folder)}
    folders = {one for one in folders if one not in above or isinstance(stat_cache.seen.get(one), dict)}
    found = {}
    for folder in {"", *folders}:
        if tree.kind(folder) == FOLDER and os.path.isdir(absolute := f"{tree.root}/{folder}"):
            found[absolute] = os.stat(absolute).st_ino
    return found


def _events(tree: WorkTree, folders: dict[str, int]) -> Iterator[set[str]]:
    outputs = _outputs(tree)

    def inside(absolute: str) -> str:
        return as_git_spells(os.path.relpath(absolute, tree.root).replace(os.sep, "/"))

    def matters(_: watchfiles.Change, absolute: str) -> bool:
        path = inside(absolute)
        ours = any(is_within(path, folder) or is_within(folder, path) for folder in outputs)
        return not ours and not is_junk(os.path.basename(absolute))

    events = watchfiles.watch(
        *folders,
        watch_filter=matters,
        recursive=False,
        step=_QUIET_MS,
        debounce=_LONGEST_BURST_MS,
        rust_timeout=_IDLE_MS,
        yield_on_timeout=True,
    )
    return ({inside(absolute) for _, absolute in some} for some in events)


def _wait_for_git(tree: WorkTree) -> None:
    """A checkout rewrites sources and outputs together; building halfway would fight it."""
    deadline, checkout = time.monotonic() + _GIT_PATIENCE_S, tree.checkout
    while checkout and os.path.exists(f"{checkout.git_dir}/index.lock") and time.monotonic() < deadline:
        time.sleep(0.02)
