"""The catalog as it is stored, validated with no network: the snapshots, with each entry's trust."""

import json
import re
from collections import Counter
from typing import Any, NamedTuple

from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal
from skillc.core.formats.yaml import Keys
from skillc.core.source.records import YamlLoader
from skillc.core.source.rules import DUPLICATE_ID
from skillc.core.trees.tree import digest_of
from skillc.explore.catalog import rules
from skillc.explore.catalog.licenses import CONFLICTING, UNKNOWN
from skillc.explore.catalog.snapshot import Entry, read_snapshot, snapshot_path, stored_sources
from skillc.explore.catalog.sources import CATALOG, SOURCES, Source, read_sources

TRUST = f"{CATALOG}/trust.yaml"
UNREVIEWED, REJECTED = "unreviewed", "rejected"

_NAMING = ("entry", "fingerprint")


class Catalog(NamedTuple):
    digest: str
    sources: dict[str, Source]
    heads: dict[str, dict[str, Any]]  # each snapshot's first line
    entries: dict[str, Entry]


def load_catalog(records: YamlLoader) -> Catalog:
    """Raises `Refusal` if any of its files has an error. Warnings stay in `records`."""
    sources, heads, entries = read_sources(records), {}, {}
    stored = stored_sources(records.tree)
    for name in stored:
        if name not in sources:
            records.add(
                rules.STALE.at(snapshot_path(name), "this source is no longer listed, and is ignored")
            )
    for name, source in sorted(sources.items()):
        if name not in stored:
            records.report(rules.STALE, SOURCES, ("sources", source.number), f"{name} was never collected")
            continue
        try:
            head, own = read_snapshot(records.tree, name)
        except Refusal as refusal:
            records.diagnostics += refusal.diagnostics
            continue
        pinned = source.revision if len(source.revision) == 40 else head["revision"]
        if (head["location"], head["revision"]) != (source.location, pinned):
            message = f"the snapshot of {name} is of another place or commit"
            records.report(rules.STALE, SOURCES, ("sources", source.number), message)
        heads[name] = head | {"entries": len(own)}
        shared = {"source": name, "repository": head["location"], "revision": head["revision"]}
        for entry in own:
            entries[entry["id"]] = entry
            entry.update(shared | entry, trust=UNREVIEWED)
    _apply_reviews(records, entries)
    if problems := errors(records.diagnostics):
        raise Refusal(*problems)
    digest = digest_of(json.dumps([head["digest"] for head in heads.values()]).encode())
    return Catalog(digest, sources, heads, entries)


def _apply_reviews(records: YamlLoader, entries: dict[str, Entry]) -> None:
    """A review vouches for one content of one entry. A rejection follows the entry and the content."""
    reviews, seen = (records.read(TRUST, "catalog-trust") or {}).get("reviews", ()), set()
    for number, review in enumerate(reviews):
        entry_id, keys = review["entry"], ("reviews", number)
        if entry_id in seen:
            records.report(
                DUPLICATE_ID, TRUST, keys, f'"{entry_id}" has two reviews', "Keep the one that holds."
            )
        seen.add(entry_id)
        if entry_id in entries and entries[entry_id]["fingerprint"] == review["fingerprint"]:
            entries[entry_id]["trust"] = review["trust"]
            if "license" in review:
                _settle_license(records, entries[entry_id], review["license"], (*keys, "license"))
        elif review["trust"] != REJECTED:
            message = f'"{entry_id}" ' + (
                "changed after this review" if entry_id in entries else "is not an entry"
            )
            records.report(rules.STALE, TRUST, keys, message, "Review it again, or remove the review.")
    if rejected := {review[key] for review in reviews if review["trust"] == REJECTED for key in _NAMING}:
        for entry in entries.values():
            if entry["id"] in rejected or entry["fingerprint"] in rejected:
                entry["trust"] = REJECTED


def _settle_license(records: YamlLoader, entry: Entry, stated: str, keys: Keys) -> None:
    """A person has read what the rules could not."""
    if entry.get("license") not in (UNKNOWN, CONFLICTING):
        return
    if not re.fullmatch(r"[\w.+-]+(?: (?:AND|OR|WITH) [\w.+-]+)*", stated) or stated in (
        UNKNOWN,
        CONFLICTING,
    ):
        fix = "Write an SPDX expression, such as MIT or LicenseRef-Acme."
        records.report(rules.LICENSE, TRUST, keys, f'"{stated}" names no licence', fix)
    entry.update(collectedLicense=entry["license"], license=stated, licenseFrom=[TRUST])


def why_not_copy(entry: Entry) -> str:
    """Why an entry's content may not be brought into the library; nothing if it may."""
    if entry["kind"] != "skill":
        return "is an MCP server, not a skill"
    if entry["trust"] == REJECTED:
        return "was rejected in review"
    return f"has a licence that is {entry['license']}" if entry["license"] in (UNKNOWN, CONFLICTING) else ""


def shown(entry: Entry) -> Entry:
    """An entry for people and scripts, without what only `duplicates` reads."""
    fields = {key: value for key, value in entry.items() if key not in ("sketch", "textDigest")}
    return fields | {"importable": not why_not_copy(entry)}


def statistics(catalog: Catalog) -> dict[str, Any]:
    entries = catalog.entries.values()
    tallies = {
        f"by{field.title()}": dict(sorted(Counter(e[field] for e in entries if field in e).items()))
        for field in ("kind", "license", "trust", "status")
    }
    return {
        "digest": catalog.digest,
        "entries": len(entries),
        "importable": sum(not why_not_copy(entry) for entry in entries),
        "sources": list(catalog.heads.values()),
        **tallies,
    }
