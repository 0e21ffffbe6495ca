"""Clusters copies by their sketches, with a bounded number of comparisons for each skill."""

from base64 import b64decode
from collections.abc import Iterable, Iterator
from typing import Any

from skillc.base.parallel import parallel_map
from skillc.base.paths import ENTRY
from skillc.core.source.model import Library
from skillc.explore.catalog.fingerprints import SKETCH_BYTES, fingerprint, similarity, text_marks
from skillc.explore.catalog.snapshot import Entry

_BAND_BYTES = 3  # two sketches are compared only if one of their bands is the same
_MOST_RIVALS = 8  # for each band; without a bound, skills that share boilerplate cost their number squared
_KINDS = ("exact", "renamed", "same-text", "near")


def local_entries(library: Library) -> list[Entry]:
    """The library's own skills, in the shape of catalog entries."""
    tree, skills = library.tree, list(library.skills.values())
    keys = [("text marks", skill.content.files[ENTRY].digest) for skill in skills]
    unread = {key: skill for key, skill in zip(keys, skills, strict=True) if tree.memo.get(key) is None}
    marks = parallel_map(
        lambda skill: text_marks(skill.description, tree.content(skill.content.files[ENTRY])),
        list(unread.values()),
    )
    for key, made in zip(unread, marks, strict=True):
        tree.memo.put(key, made)
    return [
        {"id": f"local:{skill.name}", "kind": "skill", "name": skill.name, "path": skill.folder}
        | {"fingerprint": fingerprint(skill.content.files)}
        | dict(zip(("textDigest", "sketch"), tree.memo.get(key), strict=True))
        for key, skill in zip(keys, skills, strict=True)
    ]


def find_clusters(entries: Iterable[Entry], threshold: float) -> list[dict[str, Any]]:
    """In review order: local skills first, then copies that differ, then the largest."""
    by_text: dict[str, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: ("source" in entry, entry["id"])):
        if entry["kind"] == "skill":
            by_text.setdefault(entry.get("textDigest") or entry["fingerprint"], []).append(entry)
    groups = list(by_text.values())
    sketches = {at: b64decode(group[0]["sketch"]) for at, group in enumerate(groups) if "sketch" in group[0]}
    numbers = {at: int.from_bytes(sketch) for at, sketch in sketches.items()}
    leaders = list(range(len(groups)))

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = leaders[leaders[at]]
            at = leaders[at]
        return at

    for bucket in _buckets(sketches):
        rivals: list[int] = []
        for at in bucket:
            alone = True
            for rival in rivals[-_MOST_RIVALS:]:
                if similarity(numbers[at], numbers[rival]) >= threshold:
                    first, second = sorted((leader(at), leader(rival)))
                    leaders[second], alone = first, False
            if alone:
                rivals.append(at)
    members: dict[int, list[tuple[Entry, float]]] = {}
    for at, group in enumerate(groups):
        first = leader(at)
        alike = 1.0 if at == first else similarity(numbers[at], numbers[first])
        members.setdefault(first, []).extend((entry, alike) for entry in group)
    clusters = [_cluster(some) for some in members.values() if len(some) > 1]
    return sorted(clusters, key=lambda one: (not one["local"], one["kind"] == "exact", -len(one["members"])))


def _buckets(sketches: dict[int, bytes]) -> Iterator[list[int]]:
    """One band at a time, so that memory holds a single table."""
    for start in range(0, SKETCH_BYTES - _BAND_BYTES + 1, _BAND_BYTES):
        firsts: dict[bytes, int] = {}
        shared: dict[int, list[int]] = {}
        end = start + _BAND_BYTES
        for at, sketch in sketches.items():
            if (first := firsts.setdefault(sketch[start:end], at)) != at:
                shared.setdefault(first, [first]).append(at)
        yield from shared.values()


def _cluster(members: list[tuple[Entry, float]]) -> dict[str, Any]:
    first = members[0][0]
    rows = [
        {key: entry[key] for key in ("id", "name", "path", "license", "trust") if key in entry}
        | {"match": _match(first, entry), "similarity": round(max(alike, 0), 2)}
        for entry, alike in members
    ]
    kind = max((row["match"] for row in rows), key=_KINDS.index)
    return {"kind": kind, "local": "source" not in first, "members": rows}


def _match(first: Entry, entry: Entry) -> str:
    if entry["fingerprint"] == first["fingerprint"]:
        return "exact"
    if entry.get("textDigest") != first.get("textDigest"):
        return "near"
    return "same-text" if entry["name"] == first["name"] else "renamed"
