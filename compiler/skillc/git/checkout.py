"""What Git would store, and what it would ignore, in a working tree."""

import os
from typing import NamedTuple

from skillc.base.errors import UsageError
from skillc.git.command import as_stdin, fields, git


class Checkout(NamedTuple):
    top: str
    git_dir: str
    common_dir: str
    tracks_modes: bool
    autocrlf: bool
    excludes_file: str

    @property
    def index_file(self) -> str:
        """`git commit -a` hands its hooks a temporary index."""
        given = os.path.join(self.top, os.environ.get("GIT_INDEX_FILE", ""))
        if os.path.isfile(given) and os.path.realpath(given).startswith(self.git_dir + os.sep):
            return given
        return f"{self.git_dir}/index"

    @property
    def setting_files(self) -> list[str]:
        return [
            f"{self.common_dir}/config",
            f"{self.git_dir}/config.worktree",
            os.path.expanduser("~/.gitconfig"),
            f"{_user_folder()}/config",
        ]

    @property
    def exclude_files(self) -> list[str]:
        return [f"{self.common_dir}/info/exclude", self.excludes_file]


def open_checkout(folder: str) -> Checkout:
    places = os.fsdecode(
        git(folder, "rev-parse", "--show-toplevel", "--absolute-git-dir", "--git-common-dir")
    )
    top, git_dir, common_dir = (os.path.realpath(os.path.join(folder, p)) for p in places.splitlines())
    wanted = r"^core\.(filemode|autocrlf|excludesfile)$"
    rows = fields(git(folder, "config", "-z", "--get-regexp", wanted, ok=(0, 1)))
    settings = {
        key: value if newline else "true" for key, newline, value in (r.partition("\n") for r in rows)
    }

    def enabled(key: str, default: str) -> bool:
        return settings.get(key, default).lower() not in ("false", "no", "off", "0", "")

    excludes = os.path.expanduser(settings.get("core.excludesfile", f"{_user_folder()}/ignore"))
    modes, autocrlf = enabled("core.filemode", "true"), enabled("core.autocrlf", "false")
    return Checkout(top, git_dir, common_dir, modes, autocrlf, os.path.join(top, excludes))


def head_commit(folder: str) -> str | None:
    """None before the first commit, or if Git cannot read the repository."""
    try:
        return git(folder, "rev-parse", "--verify", "--quiet", "HEAD", ok=(0, 1)).decode().strip() or None
    except UsageError:
        return None


def index_modes(checkout: Checkout, folder: str) -> dict[str, int]:
    """The mode of each tracked file below `folder`; 0 for one that is still unmerged."""
    rows = fields(git(folder, "ls-files", "-z", "--stage", env={"GIT_INDEX_FILE": checkout.index_file}))
    entries = (row.partition("\t") for row in rows)
    return {path: int(facts[:6], 8) if facts[-1] == "0" else 0 for facts, _, path in entries}


def excluded_by_gitignore(checkout: Checkout | None, folder: str, below: str) -> list[str]:
    """Files and folders that `.gitignore` files match, tracked or not. Personal excludes do not count."""
    query = ("ls-files", "-z", "--others", "--ignored", "--directory", "--exclude-per-directory=.gitignore")
    if checkout:
        found = git(folder, *query, "--", below, env={"GIT_INDEX_FILE": f"{checkout.git_dir}/no-index"})
    else:
        import tempfile

        with tempfile.TemporaryDirectory() as scratch:
            git(scratch, "init", "--quiet", "--bare", "--template=")
            found = git(folder, f"--git-dir={scratch}", "--work-tree=.", *query, "--", below)
    return [path.rstrip("/") for path in fields(found)]


def ignore_rules(folder: str, paths: list[str]) -> dict[str, str]:
    """For each path that Git would not add, the rule that says so."""
    query = ("check-ignore", "-z", "--stdin", "--no-index", "--verbose")
    # 128: a path lies beyond a symlink, which the build reports in its own words.
    items = fields(git(folder, *query, stdin=as_stdin(paths), ok=(0, 1, 128)))
    rows = zip(items[::4], items[1::4], items[2::4], items[3::4], strict=True)
    return {path: f'"{pattern}" at {file}:{line}' for file, line, pattern, path in rows if pattern[0] != "!"}


def stored_with_lf(checkout: Checkout, folder: str, paths: list[str]) -> list[str]:
    """Which of these files, all with CRLF line ends, Git would store with LF."""
    items = fields(git(folder, "check-attr", "-z", "--stdin", "text", "eol", stdin=as_stdin(paths)))
    certain, guessed = [], []
    for path, text, eol in zip(items[::6], items[2::6], items[5::6], strict=True):
        if text == "set" or (text == "unspecified" and eol in ("lf", "crlf")):
            certain.append(path)
        elif text == "auto" or (text == "unspecified" and checkout.autocrlf):
            guessed.append(path)
    if not guessed:
        return certain
    # When Git has to guess, it leaves alone binary files and those that it already stores with CRLF.
    tops = sorted({path.partition("/")[0] for path in guessed})
    query = ("--literal-pathspecs", "ls-files", "-z", "--eol", "--cached", "--others", "--", *tops)
    rows = (
        row.partition("\t")
        for row in fields(git(folder, *query, env={"GIT_INDEX_FILE": checkout.index_file}))
    )
    kept = {path for ends, _, path in rows if ends.startswith(("i/crlf", "i/mixed")) or "w/-text" in ends}
    return certain + [path for path in guessed if path not in kept]


def last_commit_touching(folder: str, path: str) -> list[str]:
    return git(folder, "rev-list", "-1", "HEAD", "--", path, ok=(0, 128)).decode().split()


def _user_folder() -> str:
    return f"{os.environ.get('XDG_CONFIG_HOME') or os.path.expanduser('~/.config')}/git"
