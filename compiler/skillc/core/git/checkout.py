"""A working tree: where its repository is, how it is set up, and what its index holds."""

import os
from typing import NamedTuple

from skillc.base.errors import UsageError
from skillc.core.git.command import as_stdin, fields, git

FOLDER, EXECUTABLE, LINK, SUBMODULE = 0o040000, 0o100755, 0o120000, 0o160000
UNMERGED, NOT_CHECKED_OUT = 0, 1  # in place of a mode

_VERIFY = ("rev-parse", "--verify", "--quiet")
_PSEUDO_REFS = {"MERGE_HEAD": "", "CHERRY_PICK_HEAD": "", "REVERT_HEAD": "^"}


class Checkout(NamedTuple):
    top: str
    git_dir: str
    common_dir: str
    tracks_modes: bool
    makes_links: bool
    ignores_case: bool
    autocrlf: bool
    sparse: bool
    sparse_cone: bool
    setting_files: list[str]  # those that were read, and those that could be made
    exclude_files: list[str]  # this clone's and this user's
    attribute_files: list[str]

    @property
    def index_file(self) -> str:
        """`git commit -a` hands its hooks a temporary index."""
        given = os.path.join(self.top, os.environ.get("GIT_INDEX_FILE", ""))
        if os.path.isfile(given) and os.path.realpath(given).startswith(self.git_dir + os.sep):
            return given
        return f"{self.git_dir}/index"

    def other_heads(self) -> list[str]:
        """The other side of a merge, rebase or cherry-pick that is under way."""
        there = set(os.listdir(self.git_dir))
        heads = [
            name + suffix
            for name, suffix in _PSEUDO_REFS.items()
            if name in there or ("reftable" in there and git(self.top, *_VERIFY, name, ok=(0, 1)))
        ]
        return heads if there.isdisjoint(("rebase-merge", "rebase-apply")) else [*heads, "REBASE_HEAD"]


def open_checkout(folder: str) -> Checkout:
    places = os.fsdecode(
        git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    )
    top, git_dir, common_dir = (os.path.realpath(os.path.join(folder, p)) for p in places.splitlines())
    items = fields(git(top, "config", "-z", "--list", "--show-origin"))
    settings = {
        key: value if newline else "true" for key, newline, value in (r.partition("\n") for r in items[1::2])
    }
    user = f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/git"

    def enabled(key: str, default: str = "false") -> bool:
        return settings.get(key, default).lower() not in ("false", "no", "off", "0", "")

    def files(*paths: str) -> list[str]:
        return sorted({os.path.join(top, os.path.expanduser(path)) for path in paths if path})

    read = (origin.removeprefix("file:") for origin in items[::2] if origin.startswith("file:"))
    personal = ("~/.gitconfig", f"{user}/config", os.environ.get("GIT_CONFIG_GLOBAL", ""))
    return Checkout(
        top,
        git_dir,
        common_dir,
        enabled("core.filemode", "true"),
        enabled("core.symlinks", "true"),
        enabled("core.ignorecase"),
        enabled("core.autocrlf"),
        enabled("core.sparsecheckout"),
        enabled("core.sparsecheckoutcone"),
        files(*read, *personal, f"{git_dir}/config.worktree"),
        files(f"{common_dir}/info/exclude", settings.get("core.excludesfile", f"{user}/ignore")),
        files(f"{common_dir}/info/attributes", settings.get("core.attributesfile", f"{user}/attributes")),
    )


def head_commit(folder: str) -> str | None:
    """None before the first commit, or if Git cannot read the repository."""
    try:
        return git(folder, *_VERIFY, "HEAD", ok=(0, 1)).decode().strip() or None
    except UsageError:
        return None


def index_modes(checkout: Checkout, folder: str) -> dict[str, int]:
    """The mode of each tracked file below `folder`, or else `UNMERGED` or `NOT_CHECKED_OUT`."""
    query = ("ls-files", "-z", "-t", "--stage")
    rows = (
        r.partition("\t") for r in fields(git(folder, *query, env={"GIT_INDEX_FILE": checkout.index_file}))
    )
    return {
        path: UNMERGED
        if facts[-1] != "0"
        else NOT_CHECKED_OUT
        if facts[0] == "S" and not os.path.lexists(f"{folder}/{path}")
        else int(facts[2:8], 8)
        for facts, _, path in rows
    }


def ignore_rules(folder: str, paths: list[str], *, in_repository: bool) -> dict[str, tuple[str, bool]]:
    """For each path that a rule matches, tracked or not: that rule, and whether it is a personal one."""
    query = ("check-ignore", "-z", "--stdin", "--no-index", "--verbose")
    given = as_stdin(f"./{path}" for path in paths)  # or a leading colon would be pathspec magic
    if in_repository:
        items = fields(git(folder, *query, stdin=given, ok=(0, 1), env={"GIT_FLUSH": "0"}))
    else:
        import tempfile

        with tempfile.TemporaryDirectory() as scratch:
            git(scratch, "init", "--quiet", "--bare", "--template=")
            options = (f"--git-dir={scratch}", "--work-tree=.", "-c", f"core.excludesFile={os.devnull}")
            items = fields(git(folder, *options, *query, stdin=given, ok=(0, 1)))
    rows = zip(items[::4], items[1::4], items[2::4], items[3::4], strict=True)
    return {
        path[2:]: (f'"{pattern}" at {file}:{line}', os.path.isabs(file) or not file.endswith(".gitignore"))
        for file, line, pattern, path in rows
        if pattern[0] != "!"
    }


def last_commit_touching(folder: str, path: str) -> list[str]:
    return git(folder, "rev-list", "-1", "HEAD", "--", path, ok=(0, 128)).decode().split()


def hooks_folder(checkout: Checkout) -> str:
    answer = os.fsdecode(git(checkout.top, "rev-parse", "--git-path", "hooks")).rstrip("\n")
    return os.path.realpath(os.path.join(checkout.top, answer))
