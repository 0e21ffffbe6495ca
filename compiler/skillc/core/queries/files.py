"""Files under `.skillc/cache/`. Anything wrong with one makes it count as absent."""

import marshal
import os
import sys
import zlib
from collections.abc import Container
from contextlib import suppress
from functools import cache
from typing import Any

import skillc
from skillc import __version__
from skillc.base.paths import STATE
from skillc.base.state import state_folder, write_atomically


def cache_path(root: str, name: str) -> str:
    return f"{root}/{STATE}/cache/{name}"


def load_cache(root: str, name: str) -> Any:
    try:
        header = _header(root)
        with open(cache_path(root, name), "rb") as stream:
            if stream.read(len(header)) != header:
                return None
            checksum, body = stream.read(4), stream.read()
    except OSError:
        return None
    return marshal.loads(body) if checksum == zlib.crc32(body).to_bytes(4) else None


def save_cache(root: str, name: str, value: Any) -> None:
    """Store plain data. A library that cannot be written to works without a cache."""
    body = marshal.dumps(value)
    with suppress(OSError):
        path = f"{state_folder(root, 'cache')}/{name}"
        write_atomically(path, _header(root), zlib.crc32(body).to_bytes(4), body)


def remove_cache_files(root: str, prefix: str, keep: Container[str]) -> None:
    with suppress(OSError):
        for name in os.listdir(folder := cache_path(root, "")):
            if name.startswith(prefix) and name not in keep:
                os.unlink(folder + name)


def _header(root: str) -> bytes:
    # The inode and ctime cannot be committed or copied, so a cache from elsewhere is never read.
    marker = os.stat(f"{root}/{STATE}/.gitignore")
    key = (__version__, sys.hexversion, _code_stamp(), root, marker.st_ino, marker.st_ctime_ns)
    return f"{key!a}\n".encode()


@cache
def _code_stamp(folder: str = os.path.dirname(skillc.__file__)) -> int:
    """Changes with the installed code, which a version number alone does not in a Git install."""
    entries = (entry for entry in os.scandir(folder) if entry.name != "__pycache__")
    return sum(_code_stamp(one.path) if one.is_dir() else one.stat().st_mtime_ns for one in entries)
