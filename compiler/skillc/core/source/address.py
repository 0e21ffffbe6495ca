"""A source's address as people type it: `owner/repo`, a page copied from the browser, or any with `#ref`."""

import os
import re
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.errors import UsageError
from skillc.base.paths import ENTRY, basename, is_canonical, parent

if TYPE_CHECKING:
    from skillc.core.git.remote import Remote

_FORGES = {"github": "https://github.com/", "gitlab": "https://gitlab.com/"}
_SHORT = r"(?:(github|gitlab):)?([A-Za-z0-9][\w-]*/\w[\w.-]*|[A-Za-z0-9][\w-]*/\.\w[\w.-]*)(?:/(.*))?"
_PAGES = (
    r"(https?://[^/]+/.+?)/-/(?:tree|blob|raw|commit|tags)/(.+)",  # GitLab, whose groups nest
    r"(https?://[^/]+/[^/]+/[^/]+)/(?:tree|blob|raw|commit|releases/tag)/(.+)",
)
_RAW = r"https://raw\.githubusercontent\.com/([^/]+/[^/]+)/(?:refs/(?:heads|tags)/)?(.+)"


class Address(NamedTuple):
    place: str  # a folder, an archive or a Git URL
    ref: str | None = None
    path: str = ""  # the folder of it that was asked for
    page: str = ""  # `<ref>/<path>` from a web page; only the remote's refs can say where the one ends

    def settled(self, remote: Remote) -> Address:
        """With its `page` split, and its `path` in place of that."""
        if not self.page:
            return self
        parts, names = self.page.split("/"), remote.ref_names()
        size = next((n for n in range(len(parts), 0, -1) if "/".join(parts[:n]) in names), 1)
        ref = "/".join(parts[:size])
        if ref not in names and not re.fullmatch(r"[0-9a-f]{7,64}|HEAD", ref) and not self.ref:
            raise UsageError(f'the repository has no branch or tag that "{self.page}" starts with')
        return Address(self.place, self.ref or ref, _folder("/".join(parts[size:])))


def is_url(source: str) -> bool:
    """`scheme://...`, or Git's `user@host:path`."""
    return re.match(r"[A-Za-z][A-Za-z0-9+.-]*://|[\w.@-]{2,}:(?!:)", source) is not None


def parse_address(typed: str, ref: str | None = None) -> Address:
    """What is on this machine wins. `ref` is from an option, and wins over one in the address."""
    if os.path.exists(typed):
        is_entry = os.path.basename(typed).lower() == ENTRY.lower() and os.path.isfile(typed)
        return Address(os.path.dirname(typed) or "." if is_entry else typed, ref)
    place, _, fragment = typed.strip().partition("#")
    if os.path.exists(place):
        return Address(place, ref or fragment or None)
    place = re.sub(
        r"^(?:https?://)?(?:www\.)?(?=git(?:hub|lab)\.com/)", "https://", place.removeprefix("git+")
    )
    if place.startswith(("http://", "https://")):
        from urllib.parse import unquote

        place = place.partition("?")[0].rstrip("/")
        # On a web page the fragment is a line or a heading.
        if raw := re.fullmatch(_RAW, place):
            return Address(_FORGES["github"] + raw[1], ref, page=unquote(raw[2]))
        if page := next(filter(None, (re.fullmatch(pattern, place) for pattern in _PAGES)), None):
            return Address(page[1], ref, page=unquote(page[2]))
        fragment = "" if fragment == "readme" or "?tab=" in typed else fragment
    elif (short := re.fullmatch(_SHORT, place)) and (short[1] or not _is_like_a_path(place)):
        url = _FORGES[short[1] or "github"] + short[2]
        return Address(url, ref or fragment or None, _folder(short[3] or ""))
    return Address(place, ref or fragment or None)


def same_source(one: str, other: str) -> bool:
    """A repository is the same with or without `.git`."""
    if not (is_url(one) and is_url(other)):
        return one == other
    return one.rstrip("/").removesuffix(".git") == other.rstrip("/").removesuffix(".git")


def _is_like_a_path(place: str) -> bool:
    """A mistyped path must not send anyone to the network."""
    is_file = place.endswith((".zip", ".tar", ".gz", ".tgz", ".json", ".yaml", ".yml"))
    return is_file or os.path.isdir(place.partition("/")[0])


def _folder(path: str) -> str:
    path = path.strip("/")
    if path and not is_canonical(path):
        raise UsageError(f'"{path}" is not a path in a repository')
    return parent(path) if basename(path).lower() == ENTRY.lower() else path
