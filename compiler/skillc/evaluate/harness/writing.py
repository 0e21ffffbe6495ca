"""Has an agent write: it gets a brief and a scratch folder, and what it changes there is its answer."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from skillc.base import limits
from skillc.base.paths import is_canonical, is_public
from skillc.evaluate.harness.protocol import WRITE, Harness, Reply
from skillc.evaluate.harness.workspace import WorkspaceTemplate

_MOST_FILES = 200


class Writing(NamedTuple):
    reply: Reply
    changes: dict[str, bytes | None]  # by path in the folder; None for a file that it deleted
    problems: list[str]  # with what it left there


def write_with(harness: Harness, brief: str, files: Mapping[str, bytes]) -> Writing:
    """The folder is outside the library, and holds `files` and nothing else."""
    with WorkspaceTemplate().workspace() as workspace:
        root = Path(workspace.root)
        for path, content in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_bytes(content)
        reply = harness.run(workspace, brief, WRITE)
        return Writing(reply, *_changes(root, files))


def _changes(root: Path, files: Mapping[str, bytes]) -> tuple[dict[str, bytes | None], list[str]]:
    changes: dict[str, bytes | None] = dict.fromkeys(files)
    problems = []
    for file in sorted(folder / name for folder, _, names in root.walk() for name in names):
        path = file.relative_to(root).as_posix()
        if path not in files and (path.startswith(".") or not is_public(path)):
            continue  # hosts keep their own state in hidden folders
        if file.is_symlink() or not file.is_file() or not is_canonical(path):
            problems.append(f"{path} is not a plain file with a portable name")
        elif os.path.getsize(file) > max(limits.MARKDOWN_BYTES, len(files.get(path, b""))):
            problems.append(f"{path} is larger than {limits.MARKDOWN_BYTES // limits.MIB} MiB")
        elif (content := _with_line_ends_of(files.get(path, b""), file.read_bytes())) == files.get(path):
            del changes[path]
        elif len(changes) > len(files) + _MOST_FILES:
            return {}, [f"it wrote more than {_MOST_FILES} files"]
        else:
            changes[path] = content
    return changes, problems


def _with_line_ends_of(old: bytes, new: bytes) -> bytes:
    """An agent that rewrites a CRLF file with LF has not edited every line."""
    return new.replace(b"\n", b"\r\n") if b"\r\n" in old and b"\r" not in new else new
