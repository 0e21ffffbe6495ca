"""Reads commits, the index and blobs, with no checkout."""

import os
import re
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from subprocess import Popen
from typing import Any, NamedTuple

from skillc.base import limits
from skillc.base.errors import UsageError
from skillc.core.git import conversions
from skillc.core.git.checkout import Checkout
from skillc.core.git.command import GitError, Run, as_stdin, fields, git, scratch_index, start_git

INDEX = ":index"  # in place of a tree's id: what is staged

_MODES = {mode: int(mode, 8) for mode in ("040000", "100644", "100755", "120000", "160000")}


class Entry(NamedTuple):
    mode: int
    id: str


class Repository:
    """Objects come from one `git cat-file`: libgit2 reads no SHA-256, reftable or partial repository."""

    def __init__(self, folder: str, checkout: Checkout | None = None) -> None:
        """`folder` is the top of a working tree, or else a Git folder."""
        self.folder, self.checkout = folder, checkout
        self.options: tuple[str, ...] = () if checkout else ("--git-dir=.", "--work-tree=.")
        self._readers: dict[tuple[int, int, str], Popen[bytes]] = {}
        self._listed: dict[str, dict[str, Entry]] = {}
        self._is_listed = False
        weakref.finalize(self, _stop, self._readers)

    @classmethod
    def of(cls, checkout: Checkout) -> Repository:
        return cls(checkout.top, checkout)

    def git(self, *arguments: str, **options: Any) -> bytes:
        return git(self.folder, *self.options, *arguments, **options)

    def close(self) -> None:
        _stop(self._readers)

    def _ask(self, mode: str, name: str) -> tuple[list[bytes], Callable[[int], bytes]]:
        key = (os.getpid(), threading.get_ident(), mode)  # a pipe cannot be shared
        if key not in self._readers:
            self._readers[key] = start_git(self.folder, *self.options, "cat-file", mode)
        reader = self._readers[key]
        assert reader.stdin and reader.stdout
        os.write(reader.stdin.fileno(), name.encode() + b"\n")
        if len(header := reader.stdout.readline().split()) != 3:
            complaint = self._readers.pop(key).communicate()[1].decode(errors="replace").strip()
            raise GitError(
                f"this clone lacks the Git object {name}, and cannot fetch it\n{complaint}".strip()
            )
        return header, reader.stdout.read

    def size(self, blob_id: str) -> int:
        return int(self._ask("--batch-check", blob_id)[0][2])

    def blob(self, object_id: str) -> bytes:
        return self._read(object_id)[1]

    def _read(self, name: str) -> tuple[str, bytes]:
        header, read = self._ask("--batch", name)
        content, _ = read(int(header[2])), read(1)
        return header[0].decode(), content

    def small_blob(self, blob_id: str) -> bytes | int:
        """Its content or, if that is past the limit, its size."""
        header, read = self._ask("--batch", blob_id)
        if (size := int(header[2])) > limits.FILE_BYTES:
            self.close()
            return size
        content, _ = read(size), read(1)
        return content

    def entries(self, tree_id: str) -> dict[str, Entry]:
        """Of a tree, or of a commit's. Two commits share nearly all their folders, so each is listed once."""
        if tree_id not in self._listed:
            found, content = self._read(tree_id + "^{tree}")
            rows = re.findall(rb"(?s)([0-7]+) ([^\0]*)\0(.{%d})" % (len(found) // 2), content)
            self._listed[tree_id] = {
                os.fsdecode(name): Entry(0o100644 if mode == b"100664" else int(mode, 8), raw.hex())
                for mode, name, raw in rows
            }
        return self._listed[tree_id]

    def list_whole(self, tree_id: str) -> None:
        """Prepare for `entries` of every folder, with one request in place of thousands."""
        if self._is_listed or self._promisor:  # a partial clone may lack the trees
            return
        self._is_listed, ids, listings = True, {"": tree_id}, dict[str, dict[str, Entry]]()
        for row in fields(self.git("ls-tree", "-r", "-t", "-z", "--full-tree", tree_id)):
            facts, _, path = row.partition("\t")
            folder, _, name = path.rpartition("/")
            mode, kind, object_id = facts.split(" ")
            if folder not in ids or path in ids:
                return  # a crafted name, with a slash in it
            listings.setdefault(ids[folder], {})[name] = tuple.__new__(Entry, (_MODES[mode], object_id))
            if kind == "tree":
                ids[path] = object_id
        self._listed |= listings

    def find_commit(self, revision: str) -> str | None:
        verify = partial(self.git, "rev-parse", "--verify", "--quiet", "--end-of-options", ok=(0, 1, 128))
        if revision.startswith(":/"):  # a search of messages would take the suffix for more of its text
            revision = verify(revision).decode().strip()
        found = verify(revision + "^{commit}").decode().strip()
        return found if found.isalnum() else None

    def commit(self, revision: str) -> str:
        """The id of the commit that a revision names."""
        if found := self.find_commit(revision):
            return found
        hint = "; this clone is shallow, so run `git fetch --unshallow`" if self.is_shallow else ""
        raise UsageError(f'"{revision}" is not a commit in this repository{hint}')

    def parents(self, commit: str) -> list[str]:
        """As the commit states them, so a shallow clone may lack them."""
        header = self.blob(commit).partition(b"\n\n")[0].split(b"\n")
        return [line[7:].decode() for line in header if line.startswith(b"parent ")]

    @cached_property
    def is_shallow(self) -> bool:
        return self.git("rev-parse", "--is-shallow-repository").strip() == b"true"

    def prefetch(self, blob_ids: Iterable[str]) -> None:
        """A partial clone would otherwise make one request for each missing blob."""
        if self._promisor and len(missing := sorted(set(blob_ids) - self._local)) > 1:
            options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none")
            command = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", "--quiet", *options, "--stdin")
            self.git(*command, "--", self._promisor, stdin="\n".join([*missing, ""]).encode(), ok=(0, 1, 128))
            self._local.update(missing)

    @cached_property
    def _promisor(self) -> str:
        stated = fields(
            self.git("config", "-z", "--get-regexp", r"^remote\..*\.promisor$", "true", ok=(0, 1))
        )
        return stated[0][len("remote.") :].rpartition(".")[0] if stated else ""

    @cached_property
    def _local(self) -> set[str]:
        query = ("cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objectname)")
        return set(self.git(*query).decode().split())

    def staged(self) -> dict[str, Entry]:
        """The index, as the next commit would record it."""
        assert self.checkout
        run = partial(self.git, env={"GIT_INDEX_FILE": self.checkout.index_file})
        entries = {}
        for row in fields(run("ls-files", "-z", "--stage")):
            facts, _, path = row.partition("\t")
            mode, blob_id, stage = facts.split()
            if stage != "0":
                raise UsageError(f"{path} has a merge conflict; resolve it and `git add` it first")
            entries[path] = Entry(int(mode, 8), blob_id)
        # `git add --intent-to-add` leaves entries that a commit does not include.
        for path in fields(run("diff-files", "-z", "--name-only", "--diff-filter=A")):
            del entries[path]
        return entries

    @contextmanager
    def _as_index(self, tree_id: str) -> Iterator[tuple[Run, str]]:
        with scratch_index(self.git, None if tree_id == INDEX else tree_id) as (run, scratch):
            if tree_id == INDEX:
                rows = (f"{entry.mode:o} {entry.id}\t{path}" for path, entry in self.staged().items())
                run("update-index", "-z", "--index-info", stdin=as_stdin(rows))
            yield run, scratch

    def attributes(self, tree_id: str, rules: bytes) -> dict[str, conversions.Attributes]:
        """Of every file in a tree; none unless `rules`, or this clone's own, convert any."""
        for path in self.checkout.attribute_files if self.checkout else ():
            if os.path.isfile(path):
                with open(path, "rb") as stream:
                    rules += stream.read()
        if not re.search(conversions.CONVERTING_RULE, rules):
            return {}
        with self._as_index(tree_id) as (run, _):
            return conversions.attributes_of(run, fields(run("ls-files", "-z")), "--cached")

    def checked_out(self, tree_id: str, paths: list[str]) -> dict[str, conversions.Converted]:
        with self._as_index(tree_id) as (run, scratch):
            # Since Git 2.40 the tree's own attributes can be used, and not those of the working tree.
            source = {} if tree_id == INDEX else {"GIT_ATTR_SOURCE": tree_id}
            return conversions.check_out(partial(run, env=source), scratch, paths)

    def lfs_content(self, pointer: bytes, path: str) -> bytes:
        """Empty if git-lfs is not installed, or cannot get the file."""
        env = {"GIT_LFS_SKIP_SMUDGE": "0"}
        return self.git("lfs", "smudge", "--", path, stdin=pointer, ok=(0, 1, 2, 128), env=env)

    def submodule(self, path: str, commit: str, modules: Entry | None) -> Repository | None:
        """The repository that has a submodule's commit. `modules` is the `.gitmodules` of its tree."""
        from skillc.core.git.checkout import open_checkout

        if os.path.lexists(f"{self.folder}/{path}/.git"):
            found = Repository.of(open_checkout(f"{self.folder}/{path}"))
        elif self.checkout and os.path.isdir(kept := f"{self.checkout.git_dir}/modules/{path}"):
            found = Repository(kept)
        else:
            return None
        return found if found.find_commit(commit) else None


def _stop(readers: dict[tuple[int, int, str], Popen[bytes]]) -> None:
    while readers:
        (owner, _, _), reader = readers.popitem()
        if owner == os.getpid():
            reader.kill()
            reader.communicate()
