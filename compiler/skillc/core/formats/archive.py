"""Zip and tar files. They are read into memory, within limits, and never unpacked onto a disk."""

import bz2
import gzip
import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import IO, Any, NamedTuple

from skillc.base.diagnostics import rule
from skillc.base.errors import Refusal
from skillc.base.limits import FOLDER_DEPTH, MIB
from skillc.base.paths import ancestors, is_canonical
from skillc.core.formats.rules import LIMIT

MOST_BYTES = 512 * MIB
MOST_ENTRIES = 100_000

ARCHIVE = rule(
    "E_ARCHIVE",
    "An archive is damaged, or has an entry that climbs out of it, is given twice or is no regular file.",
    "Get a sound copy from whoever made it.",
)

_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError, RuntimeError, OverflowError),
)
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}


class Member(NamedTuple):
    content: bytes  # for a symlink, its target
    executable: bool = False
    is_link: bool = False


class _Entry(NamedTuple):
    name: str
    mode: int
    size: int
    read: Callable[[], bytes]


def read_archive(path: str, shown: str = "") -> dict[str, Member]:
    """The files and symlinks of a zip or tar, by canonical path. Raises `Refusal`, placed at `shown`."""
    shown = shown or path
    with open(path, "rb") as stream:
        magic = stream.read(2)
        stream.seek(0)
        try:
            return _members(_zip_entries(stream) if magic == b"PK" else _tar_entries(stream, magic))
        except Refusal as refusal:
            raise Refusal(refusal.diagnostics[0].moved(shown)) from None
        except _DAMAGE as error:
            raise Refusal(ARCHIVE.at(shown, f"this is not a sound zip or tar file ({error})")) from None


def write_zip(members: Mapping[str, Member]) -> bytes:
    """The same bytes on every machine. Nothing is compressed, since zlib's builds compress differently."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for path, member in sorted(members.items()):
            info = zipfile.ZipInfo(path)
            info.create_system = 3  # Unix, so that the mode counts
            info.external_attr = (0o100755 if member.executable else 0o100644) << 16
            archive.writestr(info, member.content)
    return stream.getvalue()


def _members(entries: Iterator[_Entry]) -> dict[str, Member]:
    members: dict[str, Member] = {}
    total = 0
    for number, entry in enumerate(entries, 1):
        total += entry.size
        # Windows tools write backslashes, and `tar -C folder .` starts each name with `./`.
        parts = entry.name.replace("\\", "/").split("/")
        path = "/".join(part for part in parts if part not in ("", "."))
        if total > MOST_BYTES or number > MOST_ENTRIES or len(parts) > 2 * FOLDER_DEPTH:
            raise _too_large()
        if ".." in parts or (len(parts) > 1 and not parts[0]) or path[1:2] == ":":
            raise Refusal(ARCHIVE.at("", f"the entry {entry.name!r} climbs out of the archive"))
        if stat.S_ISDIR(entry.mode) or ".git" in path.lower().split("/"):
            continue
        if not (stat.S_ISREG(entry.mode) or stat.S_ISLNK(entry.mode)) or not is_canonical(path):
            raise Refusal(ARCHIVE.at("", f"the entry {entry.name!r} is not a regular file"))
        if path in members:
            raise Refusal(ARCHIVE.at("", f"the entry {path!r} is given twice"))
        members[path] = Member(entry.read(), bool(entry.mode & 0o100), stat.S_ISLNK(entry.mode))
    if both := members.keys() & {folder for path in members for folder in ancestors(path)}:
        raise Refusal(ARCHIVE.at("", f"{min(both)!r} is both a folder and a file or symlink"))
    return dict(sorted(members.items()))


def _too_large() -> Refusal:
    most = f"{MOST_BYTES // MIB} MiB, {MOST_ENTRIES:,} entries or {2 * FOLDER_DEPTH} levels of folders"
    fix = "If you trust it, unpack it yourself and name the folder."
    return Refusal(LIMIT.at("", f"the archive unpacks past the limit of {most}", fix=fix))


def _zip_entries(stream: IO[bytes]) -> Iterator[_Entry]:
    def read(info: zipfile.ZipInfo) -> bytes:
        # zipfile bounds what deflate gives by the size asked for. It has no bound for other methods.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("an entry is neither stored nor deflated")
        with archive.open(info) as entry:
            return entry.read(info.file_size + 1)

    with zipfile.ZipFile(stream) as archive:
        if sum(info.file_size for info in archive.infolist()) > MOST_BYTES:
            raise _too_large()
        for info in archive.infolist():
            mode = info.external_attr >> 16 if info.create_system == 3 else 0
            kind = stat.S_IFDIR if info.filename.endswith(("/", "\\")) else stat.S_IFMT(mode) or stat.S_IFREG
            yield _Entry(_zip_name(info), kind | stat.S_IMODE(mode), info.file_size, partial(read, info))


def _zip_name(info: zipfile.ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 names without setting the flag that says so."""
    try:
        is_unicode = info.flag_bits & 0x800 or info.filename != info.orig_filename
        return info.filename if is_unicode else info.filename.encode("cp437").decode()
    except UnicodeDecodeError:
        name = info.filename.encode("cp437").decode("ascii", errors="backslashreplace")
        message = f'the name "{name}" is not UTF-8, and a zip does not say which code page it uses'
        fix = "Unpack it on the system that made it, or with `unzip -O CODEPAGE`, and name the folder."
        raise Refusal(ARCHIVE.at("", message, fix=fix)) from None


def _tar_entries(stream: IO[bytes], magic: bytes) -> Iterator[_Entry]:
    # Unpacked here and not by tarfile, so that the limit also covers what its headers claim.
    source = _DECOMPRESSORS[magic](stream) if magic in _DECOMPRESSORS else stream
    plain = io.BytesIO()
    while chunk := source.read(MIB):
        if plain.write(chunk) and plain.tell() > MOST_BYTES:
            raise _too_large()
    plain.seek(0)

    def read(info: tarfile.TarInfo) -> bytes:
        if info.issym():
            return info.linkname.encode(errors="surrogateescape")
        return entry.read() if (entry := archive.extractfile(info)) else b""

    with tarfile.open(fileobj=plain, mode="r:") as archive:
        earlier: dict[str, tarfile.TarInfo] = {}
        for listed in archive:
            info = earlier[listed.name] = earlier.get(listed.linkname, listed) if listed.islnk() else listed
            kind = stat.S_IFREG if info.isreg() else stat.S_IFDIR if info.isdir() else 0
            mode = (stat.S_IFLNK if info.issym() else kind) | (info.mode & 0o777)
            yield _Entry(listed.name, mode, max(info.size, 0), partial(read, info))
