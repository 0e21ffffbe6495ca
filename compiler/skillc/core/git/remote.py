"""Reads and writes a Git remote through a bare scratch repository: no checkout, no hooks, no submodules.

The `git` program does the talking, so the user's credentials, proxies and URL rewrites apply.
"""

import os
import posixpath
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any, NamedTuple

from skillc.base.errors import UsageError
from skillc.core.git.command import GitError, fields, git
from skillc.core.git.objects import Entry, Repository

_INERT = ("-c", f"core.hooksPath={os.devnull}", "-c", "protocol.ext.allow=never", "-c", "gc.auto=0")
_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-auto-maintenance")
_BORROWED = r"^((credential|http|url)\..*|core\.sshcommand|user\.(name|email))$"

Consent = Callable[[str], bool]  # given the URL of a remote that the user did not name


class Heads(NamedTuple):
    default: str | None  # the branch that HEAD names, if it exists
    branches: dict[str, str]  # name to commit


class Remote(Repository):
    def __init__(self, url: str, scratch: str, *, named: bool = True) -> None:
        """Git allows fewer protocols for a URL that the user has not `named`."""
        super().__init__(scratch)
        self.url, self.options = url, (*self.options, *_INERT, "-c", f"remote.origin.url={url}")
        self.env = {} if named else {"GIT_PROTOCOL_FROM_USER": "0"}
        self.consent: Consent | None = None

    def git(self, *arguments: str, **options: Any) -> bytes:
        try:
            return super().git(*arguments, **options | {"env": self.env | options.get("env", {})})
        except GitError as error:
            raise GitError(without_credentials(str(error))) from None

    def _use_ids_of(self, length: int) -> bool:
        """An empty repository can still take another hash function. Says whether it had to."""
        if length != 64 or self.git("rev-parse", "--show-object-format").strip() == b"sha256":
            return False
        for setting in (("core.repositoryFormatVersion", "1"), ("extensions.objectFormat", "sha256")):
            self.git("config", *setting)
        return True

    def heads(self) -> Heads:
        listing = os.fsdecode(self.git("ls-remote", "--symref", "--", self.url, "HEAD", "refs/heads/*"))
        default = re.search(r"(?m)^ref: refs/heads/(.+)\tHEAD$", listing)
        rows = re.findall(r"(?m)^([0-9a-f]+)\trefs/heads/(.+)$", listing)
        self._use_ids_of(len(rows[0][0]) if rows else 0)
        return Heads(default[1] if default else None, {name: commit for commit, name in rows})

    def ref_names(self) -> set[str]:
        """Those of its branches and tags."""
        listing = os.fsdecode(self.git("ls-remote", "--heads", "--tags", "--", self.url))
        return set(re.findall(r"(?m)\trefs/(?:heads|tags)/([^^\n]+)$", listing))

    def fetch(self, ref: str | None = None, *, lazily: bool = False) -> str:
        """Fetch one commit, by branch, tag or id (the default branch if none), and return its id.

        `lazily` leaves each file until it is read, if the server can do that.
        """
        ref = ref or "HEAD"
        if ref.startswith(("-", "+", "^")) or re.search(r"[:*\s]", ref):
            raise UsageError(f'"{ref}" is not a branch, tag or commit')
        self.close()
        try:
            source = ("--filter=blob:none", "--", "origin") if lazily else ("--", self.url)
            self.git(*_FETCH, "--depth=1", *source, f"+{ref}:refs/fetched")
            return self.commit("refs/fetched")
        except GitError:
            listed = self.git("ls-remote", "--", self.url).split()
        if listed and self._use_ids_of(len(listed[0])):
            return self.fetch(ref)
        is_id = re.fullmatch(r"[0-9a-f]{7,64}", ref)
        # A short id cannot be asked for, and some servers give only whole branches.
        everything = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        deepen = ["--unshallow"] if os.path.exists(f"{self.folder}/shallow") else []
        self.git(*_FETCH, *deepen, "--", self.url, *(everything if is_id else [f"+{ref}:refs/fetched"]))
        if commit := self.find_commit(ref if is_id else "refs/fetched"):
            return commit
        raise UsageError(f"{without_credentials(self.url)} has no commit {ref}")

    def first_branch(self) -> str:
        """The name that an empty remote wants for its default branch. Only a clone learns it."""
        clone = ("clone", "--quiet", "--bare", "--template=", "--depth=1", "--", self.url, "empty")
        git(self.folder, *_INERT, "-c", "init.defaultBranch=main", *clone)
        empty = Repository(f"{self.folder}/empty")
        self._use_ids_of(len(empty.git("hash-object", "--stdin").strip()))
        return os.fsdecode(empty.git("symbolic-ref", "--short", "HEAD")).strip()

    def submodule(self, path: str, commit: str, modules: Entry | None) -> Repository | None:
        """Fetched only with consent, since the user did not name its repository."""
        query = ("config", "-z", "--list", f"--blob={modules and modules.id}")
        stated = dict(row.partition("\n")[::2] for row in fields(self.git(*query, ok=(0, 1, 128))))
        name = next((k[: -len("path")] for k, v in stated.items() if k.endswith(".path") and v == path), "")
        url, (host, own) = stated.get(f"{name}url", ""), _host_and_path(self.url)
        if url.startswith(("./", "../")):
            url = host + posixpath.normpath(f"{own}/{url}")
        if url and self.consent and self.consent(without_credentials(url)):
            with suppress(UsageError):
                (found := Remote(url, self.folder, named=False)).fetch(commit)
                found.consent = self.consent
                return found
        return None

    def user_email(self) -> str:
        return self.git("config", "user.email", ok=(0, 1)).decode(errors="replace").strip()

    def add_commit(self, parent: str | None, files: Mapping[str, tuple[bytes, bool]], message: str) -> str:
        """A new commit by the user, with these files (content, executable) over those of `parent`."""
        # One pack is several times quicker to write and to push than thousands of loose objects.
        script = [b"reset refs/staged\ncommit refs/staged\ncommitter skillc <> 0 +0000\ndata 0\n"]
        script += [f"from {parent}\n".encode()] if parent else []
        for path, (content, executable) in files.items():
            quoted = b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
            mode = b"755" if executable else b"644"
            script += [b'M %s inline "%s"\ndata %d\n' % (mode, quoted, len(content)), content, b"\n"]
        # Neighbouring files are unlike, so deltas would gain nothing; nor does harder compression gain much.
        quick = ("-c", "pack.compression=1", "fast-import", "--depth=0")
        self.git(*quick, "--quiet", "--force", stdin=b"".join(script))
        parents = ["-p", parent] if parent else []
        made = self.git("commit-tree", "refs/staged^{tree}", *parents, stdin=message.encode())
        return made.decode().strip()

    def push(self, branches: Mapping[str, str], *, dry_run: bool = False) -> None:
        """Move all of these branches forward, or none. Never forced."""
        options = ["--quiet", "--atomic", "--no-follow-tags", *(["--dry-run"] if dry_run else [])]
        moves = [f"{commit}:refs/heads/{name}" for name, commit in branches.items()]
        self.git("push", *options, "--", self.url, *moves)


@contextmanager
def open_remote(
    url: str, settings_from: str | None = None, consent: Consent | None = None
) -> Iterator[Remote]:
    """`url` is a Git URL or a path. `settings_from` is a folder whose repository's credentials apply too."""
    with tempfile.TemporaryDirectory(prefix="skillc-") as scratch:
        git(
            scratch,
            "init",
            "--quiet",
            "--bare",
            "--template=",
            "--object-format=sha1",
            env={"GIT_DEFAULT_REF_FORMAT": "files"},
        )
        if settings_from:
            query = ("config", "-z", "--local", "--includes", "--get-regexp", _BORROWED)
            for row in fields(git(settings_from, *query, ok=(0, 1, 128))):
                key, has_value, value = row.partition("\n")
                git(scratch, "config", "--file=config", "--add", "--", key, value if has_value else "true")
        with closing(Remote(os.path.abspath(url) if os.path.exists(url) else url, scratch)) as remote:
            remote.consent = consent
            yield remote


def _host_and_path(url: str) -> tuple[str, str]:
    host = re.match(r"\w[\w+.-]*://[^/]*|[\w.@-]{2,}:|", url)
    return (host[0], url[host.end() :]) if host else ("", url)


def named_remote(folder: str, name: str) -> str | None:
    """The URL of a remote such as `origin`, if the repository at `folder` has one of this name."""
    url = os.fsdecode(git(folder, "config", "--get", f"remote.{name}.url", ok=(0, 1, 2, 128))).strip()
    return os.path.join(folder, url) if url.startswith(".") else url or None


def without_credentials(text: str) -> str:
    """For showing and storing: a URL loses its password, and an HTTP URL its user too, often a token."""
    text = re.sub(r"(?i)\b(https?://)[^/\s]*@", r"\1", text)
    return re.sub(r"(://[^/\s:@]*):[^/\s]*@", r"\1@", text)
