"""Prepares a workspace for a case, and grades what is in it afterwards."""

import hashlib
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from skillc.base.limits import MIB
from skillc.base.paths import is_within
from skillc.base.process import Finished, Limits, execute
from skillc.core.trees.tree import Tree
from skillc.evaluate.evals.trials.cases import Case
from skillc.evaluate.evals.trials.contracts import Criterion, grade_text
from skillc.evaluate.harness.environment import for_skill_code
from skillc.evaluate.harness.protocol import Blocked
from skillc.evaluate.harness.workspace import FileStore, Workspace

COMMAND_LIMITS = Limits(seconds=120)
ARTIFACT_BYTES = 64 * MIB

_REWRITTEN_BY_READING = ".git/index"  # `git status` refreshes it

Snapshot = dict[str, str]  # path, to a mark that changes with its content or mode


class Stocked(NamedTuple):
    """A case, with its files in stock."""

    case: Case
    files: dict[str, str]
    check_files: dict[str, str]

    @classmethod
    def of(cls, case: Case, store: FileStore, tree: Tree) -> Stocked:
        groups = (case.files, case.check_files)
        return cls(
            case, *({path: store.keep(file, tree) for path, file in group.items()} for group in groups)
        )


def set_up(case: Case, workspace: Workspace) -> Blocked | None:
    if "setup" not in case.data or (done := _shell(case.data["setup"], workspace, {})).exit == 0:
        return None
    return Blocked("setup", f"the case's `setup` {ending(done)}: {done.last_words}")


def ending(done: Finished) -> str:
    return f"passed the {done.limit} limit" if done.limit else f"exited with {done.exit}"


def snapshot(workspace: Workspace, *, with_skills: bool = False) -> Snapshot:
    found, skills = {}, os.path.join(workspace.root, workspace.skills_folder)
    for folder, folders, files in os.walk(workspace.root):
        links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
        folders[:] = [name for name in folders if with_skills or Path(folder, name) != Path(skills)]
        for path in (Path(folder, name) for name in (*files, *links)):
            found[path.relative_to(workspace.root).as_posix()] = _mark(path)
    found.pop(_REWRITTEN_BY_READING, None)
    return found


def changes(before: Snapshot, after: Snapshot) -> list[str]:
    return sorted({path for path, _ in before.items() ^ after.items()})


def read_artifact(workspace: Workspace, path: str) -> str | None:
    """None unless it is an ordinary file within the limit. A link out of the workspace is not followed."""
    real = Path(os.path.realpath(Path(workspace.root, path)))
    with suppress(OSError):
        if real.is_relative_to(workspace.root) and real.is_file() and real.stat().st_size <= ARTIFACT_BYTES:
            return real.read_bytes().decode("utf-8-sig", errors="replace")
    return None


def grade_workspace(
    stocked: Stocked, workspace: Workspace, before: Snapshot, changed: list[str], response: str
) -> Iterator[Criterion]:
    data = stocked.case.data
    for path, stated in data.get("artifacts", {}).items():
        if (contract := stated or {}).get("absent"):
            yield Criterion(f"{path} does not exist", not os.path.lexists(Path(workspace.root, path)))
        else:
            text = read_artifact(workspace, path)
            yield Criterion(f"{path} exists", text is not None)
            yield from grade_text(path, text, contract)
    for wanted in data.get("unchanged", ()):
        yield _unchanged(wanted, before, changed)
    if "check" in data:
        yield _check(stocked, workspace, response)


def _unchanged(wanted: str, before: Snapshot, changed: list[str]) -> Criterion:
    glob = wanted.removeprefix("./").rstrip("/")

    def covered(path: str) -> bool:
        return is_within(path, glob) or fnmatchcase(path, glob)

    claim = f"{wanted} is unchanged" if glob.strip("*") else "no file changes"
    if glob.strip("*") and not any(map(covered, before)):
        return Criterion(claim, False, "the workspace had no such file to begin with")
    touched = [path for path in changed if covered(path)]
    return Criterion(claim, not touched, f"changed: {', '.join(touched[:10])}" if touched else "")


def _check(stocked: Stocked, workspace: Workspace, response: str) -> Criterion:
    # Made only now, so that the agent could neither read nor replace them.
    folder = Path(workspace.scratch, f"check-{os.urandom(4).hex()}")
    (folder / "files").mkdir(parents=True)
    (folder / "response").write_bytes(response.encode(errors="replace"))
    for path, kept in stocked.check_files.items():
        (folder / "files" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(kept, folder / "files" / path)
    command = stocked.case.data["check"]
    env = {"RESPONSE": str(folder / "response"), "CHECK_FILES": str(folder / "files")}
    done = _shell(command, workspace, env)
    evidence = "" if done.exit == 0 else f"it {ending(done)}: {done.last_words}".removesuffix(": ")
    return Criterion(f"`{command.strip()}` succeeds", done.exit == 0, evidence)


def _shell(command: str, workspace: Workspace, env: dict[str, str]) -> Finished:
    try:
        return execute(
            ["sh", "-ec", command], workspace.root, for_skill_code(workspace.scratch) | env, COMMAND_LIMITS
        )
    except OSError as error:
        return Finished(stderr=f"sh: {error.strerror}", exit=127)


def _mark(path: Path) -> str:
    try:
        status = path.lstat()
        if stat.S_ISLNK(status.st_mode):
            return os.readlink(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > ARTIFACT_BYTES:
            return f"{status.st_mode} {status.st_size} {status.st_mtime_ns}"
        return f"{status.st_mode} {hashlib.sha256(path.read_bytes()).hexdigest()}"
    except OSError:
        return "unreadable"
