"""Clusters copies by their sketches, with a bounded number of comparisons for each skill."""

from base64 import b64decode
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from skillc.base.parallel import parallel_map
from skillc.base.paths import ENTRY
from skillc.base.words import words
from skillc.core.source.model import Library
from skillc.explore.catalog.fingerprints import SKETCH_BYTES, fingerprint, similarity, text_marks
from skillc.explore.catalog.snapshot import Entry

_BAND_BYTES = 3  # two sketches are compared only if one of their bands is the same
_MOST_RIVALS = 8  # for each band; without a bound, skills that share boilerplate cost their number squared
_FAMILY = 4  # this many names for much the same text, in one source, are made from a template
_ALL_BUT_EQUAL = 0.95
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
        | {"description": skill.description, "fingerprint": fingerprint(skill.content.files)}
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

    def are_copies(one: int, other: int) -> bool:
        alike = similarity(numbers[one], numbers[other])
        return alike >= threshold and (
            alike >= _ALL_BUT_EQUAL or not _differ_in_subject(groups[one][0], groups[other][0])
        )

    clusters = []
    for joined in _joined(range(len(groups)), sketches, are_copies):
        for part in _without_template({at: groups[at][0] for at in joined}, sketches, threshold):
            alike = {at: similarity(numbers[at], numbers[part[0]]) for at in part[1:]}
            members = [(entry, alike.get(at, 1.0)) for at in part for entry in groups[at]]
            clusters += [_cluster(members)] if len(members) > 1 else []
    return sorted(clusters, key=lambda one: (not one["local"], one["kind"] == "exact", -len(one["members"])))


def _joined(
    places: Iterable[int], sketches: dict[int, bytes], are_copies: Callable[[int, int], bool]
) -> list[list[int]]:
    """The sets that pairs of copies connect."""
    leaders = {at: at for at in places}

    def leader(at: int) -> int:
        while leaders[at] != at:
            leaders[at] = leaders[leaders[at]]
            at = leaders[at]
        return at

    for bucket in _buckets({at: sketches[at] for at in leaders if at in sketches}):
        rivals: list[int] = []
        for at in bucket:
            alone = True
            for rival in rivals[-_MOST_RIVALS:]:
                if are_copies(at, rival):
                    first, second = sorted((leader(at), leader(rival)))
                    leaders[second], alone = first, False
            if alone:
                rivals.append(at)
    sets: dict[int, list[int]] = {}
    for at in leaders:
        sets.setdefault(leader(at), []).append(at)
    return list(sets.values())


def _differ_in_subject(one: Entry, other: Entry) -> bool:
    """`convert-pdf` and `convert-word` may share most of their text, but each is about its own thing."""

    def has_its_own(entry: Entry, rival: Entry) -> bool:
        own = {word for word in words(entry["name"]) if len(word) > 2} - {*words(rival["name"])}
        ours, theirs = (Counter(words(each.get("description", ""))) for each in (entry, rival))
        return any(ours[word] > theirs[word] for word in own)

    return one["name"] != other["name"] and has_its_own(one, other) and has_its_own(other, one)


def _without_template(
    entries: dict[int, Entry], sketches: dict[int, bytes], threshold: float
) -> list[list[int]]:
    """Splits a family that was made from one template, by comparing only what its members do not all have."""
    names = Counter(source for source, _ in {(one.get("source"), one["name"]) for one in entries.values()})
    if max(names.values()) < _FAMILY:
        return [list(entries)]
    template = [
        Counter(column).most_common(1)[0][0] for column in zip(*(sketches[at] for at in entries), strict=True)
    ]

    def are_copies(one: int, other: int) -> bool:
        if entries[one]["name"] == entries[other]["name"]:
            return True
        own = [
            a == b
            for a, b, usual in zip(sketches[one], sketches[other], template, strict=True)
            if not a == b == usual
        ]
        return sum(own) >= threshold * len(own) and not _differ_in_subject(entries[one], entries[other])

    return _joined(entries, sketches, are_copies)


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
