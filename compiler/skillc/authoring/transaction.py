"""Makes a set of source edits all, or not at all.

New content is staged in `.skillc/edit/`, a new folder as a whole, and what remains is a list of
renames. An error undoes those that were made. The list is saved first, so after a kill the next
authoring command finishes it.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
from typing import NamedTuple

from skillc.authoring import rules
from skillc.authoring.pending import Pending
from skillc.base.errors import Refusal, TreeChanged, UsageError
from skillc.base.parallel import parallel_map
from skillc.base.paths import STATE, ancestors, is_canonical, parent
from skillc.base.state import locked, state_folder, write_atomically
from skillc.engine.workspace import find_root, require_root
from skillc.trees.work import WorkTree

_STAGE = f"{STATE}/edit"
_STEPS = f"{_STAGE}/steps.json"
_VERSION = 1
_CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


class Step(NamedTuple):
    source: str
    destination: str
    replaces: str  # what must be there: nothing, a file's digest or a symlink's target


class Opened(NamedTuple):
    work: WorkTree
    finished: str  # the command that was killed, if opening has just completed one


def open_sources(start: str, *, dry_run: bool, create: bool = False) -> Opened:
    """The library at or above `start`; with `create`, a new one there if there is none."""
    root = os.path.realpath((find_root(start) or start) if create else require_root(start))
    finished = ""
    if not dry_run and os.path.lexists(f"{root}/{_STAGE}"):
        with locked(root):
            finished = _finish(root)
    return Opened(WorkTree(root), finished)


def commit(pending: Pending, command: str) -> None:
    root = pending.work.root
    if not (pending.written or pending.symlinks or pending.move):
        return
    with locked(root):
        _finish(root)
        stage = state_folder(root, "edit")
        try:
            steps = _stage(pending)
            record = {"version": _VERSION, "owner": _owner(root), "command": command, "steps": steps}
            write_atomically(f"{root}/{_STEPS}", json.dumps(record).encode())
        except BaseException:
            shutil.rmtree(stage)
            raise
        _take_all(root, steps)
        shutil.rmtree(stage)


def _stage(pending: Pending) -> list[Step]:
    work, root = pending.work, pending.work.root
    steps = [Step(*pending.move, "")] if pending.move else []
    tops: dict[str, str] = {}  # each file or topmost new folder, to where it is staged
    staged = {}
    for path in (*pending.written, *pending.symlinks):
        top = next((up for up in ancestors(path)[::-1] if not work.kind(pending.before(up))), path)
        if top not in tops:
            tops[top], old = f"{_STAGE}/{len(steps)}", pending.before(top)
            if top in pending.symlinks:
                was = _identity(f"{root}/{old}")
            else:
                was = (file := work.file(old)).on_disk or file.digest if work.kind(old) else ""
            if was:
                shutil.copy2(f"{root}/{old}", f"{root}/{tops[top]}.old", follow_symlinks=False)
            steps.append(Step(tops[top], top, was))
        staged[path] = f"{root}/{tops[top]}{path[len(top) :]}"
    for folder in sorted({parent(place) for place in staged.values()}):
        os.makedirs(folder, exist_ok=True)
    for path, target in pending.symlinks.items():
        os.symlink(target, staged[path])

    def write(path: str) -> None:
        tree, file = pending.written[path]
        with open(os.open(staged[path], _CREATE, 0o777 if file.executable else 0o666), "wb") as stream:
            stream.writelines(tree.chunks(file))
        if path in tops and os.path.exists(old := f"{staged[path]}.old"):
            shutil.copymode(old, staged[path])

    parallel_map(write, list(pending.written))
    return steps


def _take_all(root: str, steps: list[Step]) -> None:
    taken = []
    try:
        for step in steps:
            if _identity(f"{root}/{step.destination}") != step.replaces:
                raise TreeChanged(step.destination)
            taken.append(step)
            os.replace(f"{root}/{step.source}", f"{root}/{step.destination}")
    except BaseException:
        for source, destination, replaces in reversed(taken):
            if os.path.lexists(f"{root}/{source}"):
                continue
            if replaces:  # staged again first, so that a kill here still leaves a list that can be finished
                shutil.copy2(f"{root}/{destination}", f"{root}/{source}", follow_symlinks=False)
                os.replace(f"{root}/{source}.old", f"{root}/{destination}")
            else:
                os.replace(f"{root}/{destination}", f"{root}/{source}")
        os.unlink(f"{root}/{_STEPS}")
        shutil.rmtree(f"{root}/{_STAGE}")
        raise


def _finish(root: str) -> str:
    """Take the steps that a killed run left, and return its command. Hold the lock."""
    stage, command, conflicts = state_folder(root, "edit"), "", []
    if os.path.isfile(f"{root}/{_STEPS}"):
        command, steps = _saved_steps(root)
        for source, destination, replaces in steps:
            if not os.path.lexists(f"{root}/{source}"):
                continue
            there = f"{root}/{destination}"
            if _identity(there) in (replaces, _identity(f"{root}/{source}")) and os.path.isdir(parent(there)):
                os.replace(f"{root}/{source}", there)
            else:
                conflicts.append((source, destination))
    if conflicts:
        saved = f"{STATE}/backups/edit-{os.urandom(4).hex()}"
        state_folder(root, "backups")
        os.replace(stage, f"{root}/{saved}")
        message = f"`{command}` was killed before it wrote this, which has changed since; its version is "
        raise Refusal(
            *(
                rules.INTERRUPTED_EDIT.at(path, message + new.replace(_STAGE, saved))
                for new, path in conflicts
            )
        )
    shutil.rmtree(stage)
    return command


def _saved_steps(root: str) -> tuple[str, list[Step]]:
    try:
        with open(f"{root}/{_STEPS}", "rb") as stream:
            record = json.load(stream)
        steps = [Step(*row) for row in record["steps"]]
        sound = all(is_canonical(path) for step in steps for path in step[:2])
        if sound and record["version"] == _VERSION and record["owner"] == _owner(root):
            return str(record["command"]), steps
    except (ValueError, LookupError, TypeError):
        pass
    raise UsageError(
        f"{_STAGE}/ holds an unfinished edit that this clone cannot finish; look, then remove it"
    )


def _owner(root: str) -> int:
    """An inode cannot be committed, so steps that came with a clone are never taken."""
    return os.stat(f"{root}/{_STAGE}").st_ino


def _identity(absolute: str) -> str:
    if os.path.islink(absolute):
        return f"link:{os.readlink(absolute)}"
    if not os.path.isfile(absolute):
        return f"other:{absolute}" if os.path.exists(absolute) else ""
    with open(absolute, "rb") as stream:
        return "sha256:" + hashlib.file_digest(stream, "sha256").hexdigest()
