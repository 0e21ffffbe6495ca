"""Questions about commits, and about how the working tree stands against them."""

import os
import posixpath
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

from skillc.base.errors import UsageError
from skillc.base.paths import ancestors
from skillc.core.git.checkout import SUBMODULE, Checkout
from skillc.core.git.command import GitError, as_stdin, fields, git, scratch_index, start_git
from skillc.core.git.objects import Entry, Repository

_SHALLOW = (
    "this clone is shallow, and lacks the commit to compare with; run `git fetch --unshallow` "
    "(with actions/checkout, set `fetch-depth: 0`)"
)
_USUAL_DEFAULTS = ("main", "master", "trunk", "develop")
_MOST_PATHSPECS = 200  # past this, a command line may be too long, and matching is slow


class Commit(NamedTuple):
    id: str
    date: str
    author: str
    subject: str


class History(Repository):
    def first_parent(self, commit: str) -> str | None:
        """None for a root commit. The edge of a shallow clone only looks like one."""
        parent = next(iter(self.parents(commit)), None)
        if parent and not self.find_commit(parent):
            raise UsageError(_SHALLOW)
        return parent

    def merge_base(self, one: str, other: str) -> str:
        if found := self.git("merge-base", one, other, ok=(0, 1)).decode().strip():
            return found
        raise UsageError(_SHALLOW if self.is_shallow else f"{one[:12]} and {other[:12]} share no history")

    def fork_point(self, commit: str) -> str | None:
        """Where a commit left the remote's default branch; None if it is on that branch."""
        if self.is_shallow:
            raise UsageError(_SHALLOW)
        default = self.default_branch()
        if default is None and self.git("for-each-ref", "--no-contains", commit, "refs/remotes"):
            raise UsageError("nothing says which branch is the default; name it, as in `--base origin/NAME`")
        found = default and self.merge_base(self.commit(default), commit)
        return None if found == commit else found

    def default_branch(self) -> str | None:
        """Such as `origin/main`: the one that the remote names, or else one with a usual name."""
        layout = "--format=%(refname) %(symref)"
        rows = os.fsdecode(self.git("for-each-ref", layout, "refs/heads", "refs/remotes/origin")).splitlines()
        refs = dict(row.split(" ") for row in rows)
        if named := refs.get("refs/remotes/origin/HEAD"):
            return named.removeprefix("refs/remotes/")
        own = os.fsdecode(self.git("config", "--get", "init.defaultBranch", ok=(0, 1))).split()
        for place, prefix in (("refs/remotes/origin/", "origin/"), ("refs/heads/", "")):
            if name := next((name for name in (*_USUAL_DEFAULTS, *own) if place + name in refs), None):
                return prefix + name
        return None

    def current_branch(self) -> str:
        """Empty if HEAD is detached."""
        return os.fsdecode(self.git("branch", "--show-current")).strip()

    def commits_since(self, base: str, tip: str, *options: str) -> list[str]:
        """Oldest first, along first parents."""
        return (
            self.git("rev-list", "--first-parent", "--reverse", *options, f"{base}..{tip}").decode().split()
        )


def user_name(folder: str) -> str:
    """Whom Git would name as a new commit's author; empty if it has not been told."""
    configured = os.fsdecode(git(folder, "config", "--get", "user.name", ok=(0, 1))).strip()
    return os.environ.get("GIT_AUTHOR_NAME") or configured


def authors(folder: str, base: str | None, tip: str, paths: list[str]) -> list[str]:
    """One for each commit that touches these paths. Merges count only if nothing else made the change."""
    query = ("--literal-pathspecs", "log", "-z", "--no-show-signature", "--full-history", "--format=%an")
    commits = (f"{base}..{tip}" if base else tip, "--", *_few(paths))
    return fields(git(folder, *query, "--no-merges", *commits) or git(folder, *query, *commits))


def commits_touching(folder: str, tip: str, paths: list[str], most: int) -> list[str]:
    """Newest first, along first parents, so that a merge stands for its whole branch."""
    query = ("--literal-pathspecs", "rev-list", "--first-parent", f"-{most}", tip, "--", *_few(paths))
    return git(folder, *query).decode().split()


def log(folder: str, patterns: Iterable[str]) -> list[Commit]:
    """The commits that touched these pathspecs, newest first, with dates in UTC."""
    layout = ("--format=%H%x00%cd%x00%an%x00%s", "--date=format-local:%Y-%m-%dT%H:%M:%SZ")
    items = fields(
        git(folder, "log", "-z", "--no-show-signature", *layout, "--", *patterns, env={"TZ": "UTC"})
    )
    return [Commit(*items[start : start + 4]) for start in range(0, len(items), 4)]


def last_edits(folder: str, paths: list[str], pattern: str) -> dict[str, tuple[int, str]]:
    """For each file, the newest commit that changed a line which matches; with how many came after it."""
    options = (
        "-z",
        "--first-parent",
        "--diff-merges=first-parent",
        "--no-renames",
        "--relative",
        "--name-only",
    )
    query = ("--literal-pathspecs", "log", "--no-show-signature", *options, "--format=%x01%H", f"-G{pattern}")
    found: dict[str, tuple[int, str]] = {}
    for age, record in enumerate(os.fsdecode(git(folder, *query, "--", *_few(paths))).split("\1")[1:]):
        commit, *names = record.split("\0")
        for name in names:
            found.setdefault(name.lstrip("\n"), (age, commit))
    return found


def changed_since(folder: str, commit: str) -> set[str]:
    """The files below a folder that the working tree has otherwise than a commit, new ones too."""
    tracked = git(folder, "diff", "-z", "--name-only", "--no-renames", "--relative", commit, "--")
    return {*fields(tracked), *fields(git(folder, "ls-files", "-z", "--others", "--exclude-standard"))}


def earlier_paths(folder: str, path: str) -> list[str]:
    """The paths that a file had before, from the repository's top, newest first."""
    query = ("log", "-z", "--no-show-signature", "--follow", "--format=", "--name-status", "--diff-filter=RC")
    items, found = fields(git(folder, "--literal-pathspecs", *query, "--", path)), []
    for status, old in zip(items[::3], items[1::3], strict=True):
        if not status.lstrip().startswith("R"):
            break  # it began as a copy, and the original's history is not its own
        found.append(old)
    return found


def deleted_paths(checkout: Checkout, base: str, head: str | None) -> list[str]:
    """Across the whole repository. With no `head`, what the index deletes."""
    command = ("diff-tree", "-r", base, head) if head else ("diff-index", "--cached", base)
    options = ("-z", "--name-only", "--no-renames", "--diff-filter=D")
    return fields(git(checkout.top, *command, *options, env={"GIT_INDEX_FILE": checkout.index_file}))


def uncommitted(checkout: Checkout, folder: str, paths: list[str]) -> dict[str, str]:
    """What differs from HEAD below these paths, each with the two letters of `git status`."""
    return start_status(checkout, folder, paths)()


def start_status(checkout: Checkout, folder: str, paths: list[str]) -> Callable[[], dict[str, str]]:
    """`uncommitted`, in the background. What is returned waits for the answer."""
    query = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--", *_few(paths))
    process = start_git(folder, "--literal-pathspecs", *query, env={"GIT_INDEX_FILE": checkout.index_file})
    inside = folder[len(checkout.top) :].replace(os.sep, "/") or "/"

    def wait() -> dict[str, str]:
        output, complaint = process.communicate()
        if process.returncode:
            raise GitError(f"git: {complaint.decode(errors='replace').strip()}")
        return {posixpath.relpath(f"/{row[3:]}", inside): row[:2] for row in fields(output)}

    return wait


def tree_with(folder: str, commit: str | None, paths: list[str]) -> str:
    """The id of a commit's tree with these files and folders as they are on disk."""
    with scratch_index(partial(git, folder), commit) as (run, _):
        listed = run("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *_few(paths))
        wanted = set(paths)
        files = [path for path in fields(listed) if not wanted.isdisjoint((path, *ancestors(path)))]
        run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=as_stdin(files))
        return run("write-tree").decode().strip()


def tree_replacing(top: str, commit: str, entries: Mapping[str, Entry | None]) -> str:
    """The id of a commit's tree with these entries, by path from the repository's top, set or removed."""
    with scratch_index(partial(git, top), commit) as (run, _):
        nothing = "0" * len(commit)
        rows = [f"{e.mode:o} {e.id}\t{p}" if e else f"0 {nothing}\t{p}" for p, e in entries.items()]
        run("update-index", "--add", "--replace", "-z", "--index-info", stdin=as_stdin(sorted(rows)))
        return run("write-tree").decode().strip()


def as_checked_out(folder: str, blob_id: str, path: str) -> bytes:
    """A blob as this checkout would write it at a path from its top: filtered, and with its line ends."""
    return git(folder, "cat-file", "--filters", f"--path={path}", blob_id)


def _few(paths: list[str]) -> list[str]:
    return paths if len(paths) <= _MOST_PATHSPECS else sorted({path.partition("/")[0] for path in paths})


def changed_lines(
    repository: Repository, old: Entry | None, new: Entry | None
) -> list[tuple[list[str], list[str]]]:
    """The lines that each hunk removes and adds. A binary file or submodule has none."""
    import pygit2

    was, now = (repository.blob(e.id) if e and e.mode != SUBMODULE else b"" for e in (old, new))
    hunks = pygit2.Patch.create_from(was, now, context_lines=0).hunks

    def side(hunk: pygit2.DiffHunk, sign: str) -> list[str]:
        return [line.raw_content.decode(errors="replace") for line in hunk.lines if line.origin == sign]

    return [(side(hunk, "-"), side(hunk, "+")) for hunk in hunks]


def untracked(checkout: Checkout, folder: str) -> set[str]:
    """The files below a folder that the index lacks. A folder that has no others stands for its files."""
    query = ("ls-files", "-z", "--others", "--exclude-standard", "--directory")
    return {
        path.rstrip("/") for path in fields(git(folder, *query, env={"GIT_INDEX_FILE": checkout.index_file}))
    }
