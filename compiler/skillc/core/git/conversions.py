"""How a file in a checkout differs from what Git stores: line ends, filters, encodings and LFS."""

import hashlib
import os
import re
from collections.abc import Iterable
from functools import partial

from skillc.core.git.checkout import Checkout
from skillc.core.git.command import Run, as_stdin, fields, git, scratch_index

Attributes = dict[str, str]  # those of `_NAMES` that a path has
Converted = tuple[bytes, bool]  # what a checkout holds, and whether a filter keeps that out of Git's objects

# LFS needs no attribute: its pointers say what they are.
CONVERTING_RULE = rb"filter=(?!lfs\b)|\sident\b|working-tree-encoding|eol=crlf"
LARGEST_POINTER = 1024

_NAMES = ("text", "eol", "filter", "ident", "working-tree-encoding")
_POINTER = rb"version \S+/spec/v1\r?\n(?:ext-.*\n)*oid (sha256:[0-9a-f]{64})\r?\nsize ([0-9]+)\s*"


def lfs_pointer(content: bytes) -> tuple[str, int] | None:
    """The digest and size of the file that this stands for, if it is a pointer."""
    if len(content) < LARGEST_POINTER and content.startswith(b"version "):
        found = re.fullmatch(_POINTER, content)
        return found and (found[1].decode(), int(found[2]))
    return None


def attributes_of(run: Run, paths: Iterable[str], *options: str) -> dict[str, Attributes]:
    """For those of the paths that have any."""
    query = ("check-attr", "-z", "--stdin", "--all", *options)
    items = fields(run(*query, stdin=as_stdin(paths), env={"GIT_FLUSH": "0"}))
    found: dict[str, Attributes] = {}
    for path, name, value in zip(items[::3], items[1::3], items[2::3], strict=True):
        if name in _NAMES and (value != "unset" or name == "text") and (name, value) != ("filter", "lfs"):
            found.setdefault(path, {})[name] = value
    return found


def is_filtered(attributes: Attributes) -> bool:
    return not attributes.keys() <= {"text", "eol"}


def with_crlf(content: bytes, attributes: Attributes) -> bytes:
    """What `eol=crlf` makes of a file. Other line ends depend on the machine, so they are not applied."""
    text = attributes.get("text")
    if attributes.get("eol") != "crlf" or text == "unset" or is_filtered(attributes):
        return content
    if text == "auto" and (b"\0" in content or b"\r" in content):
        return content
    return content.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")


def stored_with_lf(checkout: Checkout, folder: str, paths: list[str]) -> list[str]:
    """Which of these files, all with CRLF line ends, Git would store with LF."""
    certain, guessed, attributes = [], [], attributes_of(partial(git, folder), paths)
    for path in paths:
        text, eol = (attributes.get(path, {}).get(name) for name in ("text", "eol"))
        if text == "set" or (text is None and eol):
            certain.append(path)
        elif text == "auto" or (text is None and checkout.autocrlf):
            guessed.append(path)
    if not guessed:
        return certain
    # When Git has to guess, it leaves alone binary files and those that it already stores with CRLF.
    tops = sorted({path.partition("/")[0] for path in guessed})
    query = ("--literal-pathspecs", "ls-files", "-z", "--eol", "--cached", "--others", "--", *tops)
    listed = fields(git(folder, *query, env={"GIT_INDEX_FILE": checkout.index_file}))
    rows = (row.partition("\t") for row in listed)
    kept = {path for ends, _, path in rows if ends.startswith(("i/crlf", "i/mixed")) or "w/-text" in ends}
    return certain + [path for path in guessed if path not in kept]


def round_trip(checkout: Checkout, paths: list[str]) -> dict[str, Converted]:
    """What a new checkout would hold if these files were committed. Nothing is added to the repository."""
    with scratch_index(partial(git, checkout.top), None) as (run, scratch):
        os.mkdir(objects := f"{scratch}/objects")
        env = {"GIT_OBJECT_DIRECTORY": objects}
        run("update-index", "--add", "-z", "--stdin", stdin=as_stdin(paths), env=env)
        return check_out(partial(run, env=env), scratch, paths)


def check_out(run: Run, scratch: str, paths: list[str]) -> dict[str, Converted]:
    """Files of the index that `run` uses, through their filters, with the same line ends on any machine."""
    options = ("-c", "core.autocrlf=false", "-c", "core.eol=lf")
    run(*options, "checkout-index", f"--prefix={scratch}/out/", "-z", "--stdin", stdin=as_stdin(paths))
    rows = (row.partition("\t") for row in fields(run("ls-files", "-z", "--stage")))
    stored, found = {path: facts.split()[1] for facts, _, path in rows}, {}
    for path in paths:
        with open(f"{scratch}/out/{path}", "rb") as stream:
            content = stream.read()
        hasher = hashlib.sha1 if len(stored[path]) == 40 else hashlib.sha256
        forms = (content, content.replace(b"\r\n", b"\n"))
        found[path] = (
            content,
            all(hasher(b"blob %d\0%s" % (len(f), f)).hexdigest() != stored[path] for f in forms),
        )
    return found
