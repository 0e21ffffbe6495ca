"""Lists the servers of an MCP registry. Nothing that a record points to is ever requested."""

import json
import re
import time
import urllib.request
from collections.abc import Iterator
from http.client import HTTPException
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urlencode

from skillc import __version__
from skillc.base import limits
from skillc.base.canonical_json import canonical
from skillc.base.errors import UsageError
from skillc.base.text import shorten
from skillc.core.git.remote import without_credentials
from skillc.core.trees.tree import digest_of
from skillc.explore.catalog.licenses import UNKNOWN
from skillc.explore.catalog.snapshot import LONGEST_TEXT, Entry
from skillc.explore.catalog.sources import Source

_LISTING = "/v0.1/servers"
_OFFICIAL = "io.modelcontextprotocol.registry/official"
_STATUSES = ("deleted", "deprecated", "active")  # from least to most wanted
_PAGE_BYTES = 16 * limits.MIB
_MOST_PAGES, _MOST_EMPTY_PAGES = 20_000, 100
_ATTEMPTS, _LONGEST_WAIT, _TIMEOUT = 4, 60, 30


class _Version(NamedTuple):
    """Ordered so that the greatest is the one to keep."""

    standing: int
    is_latest: bool
    number: tuple[int, ...]
    published: str
    version: str


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """A redirect could lead to a host that the user never named."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def read_registry(source: Source) -> tuple[list[Entry], list[str]]:
    """An entry for each server, and why any record was left out."""
    best: dict[str, tuple[_Version, Entry]] = {}
    statuses: dict[str, dict[str, str]] = {}
    skipped = []
    for number, record in enumerate(_records(source.endpoint), 1):
        try:
            version, entry = _read_record(source, record)
        except KeyError, TypeError, ValueError, AttributeError:
            skipped.append(f"record {number} has no valid name, version or status")
            continue
        statuses.setdefault(entry["id"], {})[version.version] = entry["status"]
        if entry["id"] not in best or version > best[entry["id"]][0]:
            best[entry["id"]] = version, entry
    if skipped and not best:
        raise UsageError("none of its records has the shape of the MCP Registry's")
    for entry_id, (_, entry) in best.items():
        for status in _STATUSES[:2]:
            if versions := sorted(version for version, its in statuses[entry_id].items() if its == status):
                entry[f"{status}Versions"] = versions
    return [entry for _, entry in best.values()], skipped


def _read_record(source: Source, record: Any) -> tuple[_Version, Entry]:
    server, official = record["server"], (record.get("_meta") or {}).get(_OFFICIAL) or {}
    name, version, repository = server["name"], server["version"], server.get("repository") or {}
    if not re.fullmatch(r"[\w.-]{1,200}/[\w.-]{1,200}", name) or not re.fullmatch(r".{1,255}", version):
        raise ValueError(name)
    status, semantic = official.get("status", "active"), re.match(r"v?(\d+)\.(\d+)\.(\d+)(-?)", version)
    number = (*map(int, semantic.groups()[:3]), not semantic[4]) if semantic else ()
    published = str(official.get("publishedAt", ""))
    return _Version(_STATUSES.index(status), official.get("isLatest") is True, number, published, version), {
        "id": f"{source.id}/{name}",
        "kind": "mcp-server",
        "name": name,
        "description": _text(server.get("description")),
        "repository": without_credentials(_text(repository.get("url"))),
        "revision": version,
        "path": _text(repository.get("subfolder")),
        "author": name.partition("/")[0],
        "fingerprint": digest_of(canonical(server, spaced=True)),
        "license": UNKNOWN,  # the registry's records state none
        "status": status,
    }


def _text(value: Any) -> str:
    return shorten(value, LONGEST_TEXT) if isinstance(value, str) else ""


def _records(endpoint: str) -> Iterator[Any]:
    url = endpoint.rstrip("/").removesuffix(_LISTING) + _LISTING
    query, cursors, empty = {"limit": "100", "include_deleted": "true"}, set[str](), 0
    opener = urllib.request.build_opener(_NoRedirect)
    opener.addheaders = [("Accept", "application/json"), ("User-Agent", f"skillc/{__version__}")]
    while True:
        try:
            page = json.loads(_get(opener, f"{url}?{urlencode(query)}"))
            records, cursor = page["servers"] or [], (page.get("metadata") or {}).get("nextCursor")
            if not isinstance(records, list):
                raise TypeError
        except ValueError, KeyError, TypeError, AttributeError, RecursionError:
            raise UsageError("its answer is not a JSON list of `servers`") from None
        yield from records
        if not cursor:
            return
        if (cursor := str(cursor)) in cursors:
            raise UsageError(f'it gave the cursor "{shorten(cursor, 60)}" twice, so its list would never end')
        empty = 0 if records else empty + 1
        if len(cursors) >= _MOST_PAGES or empty > _MOST_EMPTY_PAGES:
            raise UsageError(
                f"it is past the limit of {_MOST_PAGES:,} pages, or {_MOST_EMPTY_PAGES} empty ones"
            )
        cursors.add(cursor)
        query["cursor"] = cursor


def _get(opener: urllib.request.OpenerDirector, url: str) -> bytes:
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            with opener.open(url, timeout=_TIMEOUT) as answer:
                body: bytes = answer.read(_PAGE_BYTES + 1)
            break
        except HTTPError as error:
            error.close()
            asked = error.headers.get("Retry-After", "")
            wait = int(asked) if asked.isdecimal() else 2**attempt / 4
            if (error.code != 429 and error.code < 500) or attempt == _ATTEMPTS or wait > _LONGEST_WAIT:
                hint = ", a redirect, which is never followed" if error.code < 400 else ""
                raise UsageError(f"it answered HTTP {error.code}{hint}") from None
            time.sleep(wait)
        except (OSError, HTTPException, ValueError) as error:
            raise UsageError(f"it cannot be reached: {getattr(error, 'reason', error)}") from None
    if len(body) > _PAGE_BYTES:
        raise UsageError(f"a page is past the limit of {_PAGE_BYTES:,} bytes")
    return body
