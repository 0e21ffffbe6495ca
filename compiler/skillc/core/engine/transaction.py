"""The one way in which sources are changed: all of a set of edits, or none.

New content is staged in `.skillc/edit/`, a new folder as a whole, and what remains is a list of
renames. The list is saved first, so those that were made can be undone after an error or a kill.
"""

import hashlib
import json
import os
import shutil
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.errors import Refusal, TreeChanged, UsageError
from skillc.base.parallel import parallel_map
from skillc.base.paths import (
    EDIT,
    EDIT_STEPS,
    STATE,
    ancestors,
    basename,
    folded,
    is_canonical,
    is_within,
    parent,
)
from skillc.base.state import locked, state_folder, write_atomically
from skillc.core.engine import rules
from skillc.core.trees.tree import FOLDER
from skillc.core.trees.work import WorkTree

if TYPE_CHECKING:
    from skillc.core.engine.edit_set import EditSet

_VERSION = 2


class Step(NamedTuple):
    source: str
    destination: str
    replaces: str  # what must be there: nothing, a file's digest or a symlink's target
    places: str = ""  # the same of what was staged; nothing for what is moved


def write_source(work: WorkTree, path: str, content: bytes | str, command: str) -> None:
    from skillc.core.engine.edit_set import EditSet

    edit_set = EditSet(work)
    edit_set.write(path, content)
    commit(edit_set, command)
    work.refresh()


def commit(edit_set: EditSet, command: str, then: Callable[[], object] = lambda: None) -> None:
    """If `then` raises, once the edits are made, they are undone."""
    root = edit_set.work.root
    if not (edit_set.written or edit_set.symlinks or edit_set.removed or edit_set.move):
        then()
        return
    with locked(root, tidy=not os.path.lexists(f"{root}/{STATE}")):
        roll_back(root)
        stage, steps = state_folder(root, "edit"), []
        try:
            steps = _stage(edit_set)
            record = {"version": _VERSION, "owner": _owner(root), "command": command, "steps": steps}
            write_atomically(f"{root}/{EDIT_STEPS}", json.dumps(record).encode())
            for step in steps:
                _take(root, step)
            os.unlink(f"{root}/{EDIT_STEPS}")
            then()
        except BaseException:
            _undo(root, [step for step in steps if not _has_source(root, step)])
            shutil.rmtree(stage)
            raise
        shutil.rmtree(stage)


def _stage(edit_set: EditSet) -> list[Step]:
    work, root = edit_set.work, edit_set.work.root
    steps = [Step(*edit_set.move, "")] if edit_set.move else []
    # A folder that loses all that it holds goes as a whole.
    emptied = {
        next(up for up in (*ancestors(p)[::-1], p) if edit_set.kind(up) != work.kind(up))
        for p in edit_set.removed
    }
    steps += [Step(path, f"{EDIT}/removed-{number}", "") for number, path in enumerate(sorted(emptied))]
    tops: dict[str, str] = {}  # each file or topmost new folder, to where it is staged
    staged, replaced = {}, {}
    for path in (*edit_set.written, *edit_set.symlinks):
        top = next((up for up in ancestors(path)[::-1] if work.kind(edit_set.before(up)) != FOLDER), path)
        if top not in tops:
            tops[top], old = f"{EDIT}/{len(tops)}", edit_set.before(top)
            if top in emptied or not work.kind(old):
                replaced[top] = ""
            else:
                is_link = os.path.islink(f"{root}/{old}")
                replaced[top] = (
                    _identity(f"{root}/{old}") if is_link else (file := work.file(old)).on_disk or file.digest
                )
                shutil.copy2(f"{root}/{old}", f"{root}/{tops[top]}.old", follow_symlinks=False)
        staged[path] = f"{root}/{tops[top]}{path[len(top) :]}"
    for folder in sorted({parent(place) for place in staged.values()}):
        os.makedirs(folder, exist_ok=True)
    for path, target in edit_set.symlinks.items():
        os.symlink(target, staged[path])

    def write(path: str) -> None:
        file = edit_set.written[path]
        mode = 0o777 if file.executable else 0o666
        with open(staged[path], "xb", opener=partial(os.open, mode=mode)) as stream:
            stream.writelines(edit_set.chunks(file))
        old = f"{staged[path]}.old"
        if (
            path in tops
            and os.path.isfile(old)
            and work.file(edit_set.before(path)).executable == file.executable
        ):
            shutil.copymode(old, staged[path])

    parallel_map(write, list(edit_set.written))
    return steps + [
        Step(place, top, replaced[top], _identity(f"{root}/{place}")) for top, place in tops.items()
    ]


def _take(root: str, step: Step) -> None:
    if _found_at(root, step) != step.replaces:
        raise TreeChanged(step.destination)
    os.replace(f"{root}/{step.source}", f"{root}/{step.destination}")


def _undo(root: str, steps: list[Step]) -> None:
    """Each step is undone by one rename, and one that has been is passed over, so this can be killed too."""
    for step in reversed(steps):
        source, destination, replaces, places = step
        there = f"{root}/{destination}"
        if replaces and _identity(there) == places and os.path.lexists(f"{root}/{source}.old"):
            os.replace(f"{root}/{source}.old", there)
        elif not replaces and os.path.lexists(there) and not _has_source(root, step):
            os.makedirs(parent(f"{root}/{source}"), exist_ok=True)
            os.replace(there, f"{root}/{source}")


def roll_back(root: str) -> None:
    """Undo what is left of an edit that was killed. Nothing is ever done again. Hold the lock."""
    stage = state_folder(root, "edit")
    if os.path.isfile(f"{root}/{EDIT_STEPS}"):
        command, steps = _saved_steps(root)
        taken = [s for s in steps if not os.path.lexists(f"{root}/{s.source}") or not s.places]
        taken = [s for s in taken if _found_at(root, s) not in (s.replaces, "")]
        if 0 < len(taken) < len(steps):
            if edited := [s.destination for s in taken if s.places and _was_edited(root, s)]:
                message = f"`{command}` was killed after it wrote this, and this has been edited since"
                raise Refusal(*(rules.INTERRUPTED_EDIT.at(path, message) for path in edited))
            _undo(root, taken)
            said = f"`{command}` was killed halfway, and its changes have been undone"
            # Git has brought back the folder that was moved, and left the new one beside it.
            for step in (step for step in taken if not step.places and not is_within(step.destination, EDIT)):
                if _found_at(root, step):
                    copy = f"{state_folder(root, 'backups')}/edit-{os.urandom(4).hex()}"
                    os.replace(f"{root}/{step.destination}", copy)
                    said += f"; {step.destination} is saved as {os.path.relpath(copy, root)}"
            warnings.warn(said, stacklevel=1)
    shutil.rmtree(stage)


def _was_edited(root: str, step: Step) -> bool:
    there, since = f"{root}/{step.destination}", os.stat(f"{root}/{EDIT_STEPS}").st_mtime_ns
    inside = (os.path.join(folder, name) for folder, _, names in os.walk(there) for name in names)
    return _identity(there) != step.places or any(os.lstat(path).st_mtime_ns > since for path in inside)


def _saved_steps(root: str) -> tuple[str, list[Step]]:
    with suppress(ValueError, LookupError, TypeError), open(f"{root}/{EDIT_STEPS}", "rb") as stream:
        record = json.load(stream)
        steps = [Step(*row) for row in record["steps"]]
        sound = all(is_canonical(path) for step in steps for path in step[:2])
        if sound and record["version"] == _VERSION and record["owner"] == _owner(root):
            return str(record["command"]), steps
    raise UsageError(f"{EDIT}/ holds an unfinished edit that this clone cannot undo; look, then remove it")


def _owner(root: str) -> int:
    """An inode cannot be committed, so steps that came with a clone are never taken."""
    return os.stat(f"{root}/{EDIT}").st_ino


def _has_source(root: str, step: Step) -> bool:
    return _is_there(root, step, step.source)


def _found_at(root: str, step: Step) -> str:
    return _identity(f"{root}/{step.destination}") if _is_there(root, step, step.destination) else ""


def _is_there(root: str, step: Step, path: str) -> bool:
    """Where a step changes only letter case, a disk may answer to both names, and lists only the real one."""
    if not os.path.lexists(absolute := f"{root}/{path}"):
        return False
    return folded(step.source) != folded(step.destination) or basename(path) in os.listdir(parent(absolute))


def _identity(absolute: str) -> str:
    if os.path.islink(absolute):
        return f"link:{os.readlink(absolute)}"
    if not os.path.isfile(absolute):
        return "other" if os.path.exists(absolute) else ""
    with open(absolute, "rb") as stream:
        return "sha256:" + hashlib.file_digest(stream, "sha256").hexdigest()
