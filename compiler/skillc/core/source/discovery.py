"""Reads the skills in a tree that someone else laid out, and merges the copies of each."""

from collections.abc import Collection
from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, thaw
from skillc.base.paths import (
    ENTRY,
    SOURCE,
    ancestors,
    basename,
    is_within,
    join,
)
from skillc.core.formats.rules import LIMIT
from skillc.core.source.documents import read_entry
from skillc.core.source.model import Record
from skillc.core.source.walk import BAD_LINKS, ENTRIES, LeftOut, Policy, Walk, walk
from skillc.core.trees.tree import File, Tree

SAMPLE_ENTRY = "SKILL.sample.md"  # for a SKILL.md inside a skill that is not a skill itself


class Found(NamedTuple):
    name: str  # as stated, or else its folder's; it need not be a legal name
    folder: str
    entry: str  # SKILL.md, its template or a service tree: a key of `files`
    frontmatter: Record  # empty unless the entry is a readable SKILL.md
    files: dict[str, File]  # by path in the skill, symlinks followed, without junk or inner skills
    problems: list[Diagnostic]  # why no host could load it
    left_out: list[LeftOut]  # what its folder holds and `files` does not
    copies: tuple[str, ...] = ()  # folders and symlinks that hold all or some of the same files


class Discovery(NamedTuple):
    skills: list[Found]  # by folder; several may have one name
    left_out: list[LeftOut]  # what is or may be a skill, and could not be read


def discover(tree: Tree, below: str = "", *, skip: Collection[str] = (), reach: str = "") -> Discovery:
    """`skip` has paths to pass over. A symlink inside a skill may lead to skills, and anywhere in `reach`."""
    found = walk(tree, [below], Policy((reach,), frozenset(skip), foreign=True))
    skills = _read(tree, found)
    read = {skill.folder for skill in skills}

    def may_be_skill(one: LeftOut) -> bool:
        if one.reason in BAD_LINKS:
            return basename(one.path) in ENTRIES or (
                one.skill is None and "skills" in one.path.split("/")[-2:]
            )
        return one.holds_skills and one.skill not in read

    return Discovery(_merged(skills, found.links), list(filter(may_be_skill, found.left_out)))


def _read(tree: Tree, walked: Walk) -> list[Found]:
    entries, left_out = {}, dict[str | None, list[LeftOut]]()
    for one in walked.left_out:
        left_out.setdefault(one.skill, []).append(one)
    for folder, paths in walked.skills.items():
        if entry := next((name for name in (*ENTRIES, *paths) if name in paths and _is_entry(name)), None):
            entries[folder] = entry
    readers = {
        walked.skills[f][entry]: read_entry for f, entry in entries.items() if entry.lower() == "skill.md"
    }
    files = tree.files({real: None for folder in entries for real in walked.skills[folder].values()}, readers)
    found: dict[str, Found] = {}
    for folder, entry in entries.items():
        own = {inside: files[real] for inside, real in walked.skills[folder].items()}
        frontmatter, problems = _frontmatter(tree, own[entry]) if own[entry].source in readers else ({}, [])
        outer = next((found[up] for up in (*ancestors(folder), "") if up in found), None)
        if problems and outer and not outer.problems:
            inside = folder[len(outer.folder) :].lstrip("/")
            outer.files.update({join(inside, SAMPLE_ENTRY if p == ENTRY else p): f for p, f in own.items()})
        elif entry in ENTRIES or not problems:  # a `skill.md` with no frontmatter is a page about skills
            if entry not in ENTRIES:
                own[ENTRY], entry = own.pop(entry), ENTRY
            name = str(frontmatter.get("name") or basename(folder))
            found[folder] = Found(name, folder, entry, frontmatter, own, problems, left_out.get(folder, []))
    return list(found.values())


def _is_entry(name: str) -> bool:
    return name in ENTRIES or name.lower() == "skill.md"


def _frontmatter(tree: Tree, file: File) -> tuple[Record, list[Diagnostic]]:
    if file.size > limits.MARKDOWN_BYTES:
        return {}, [LIMIT.at(file.source, f"the file is past the limit of {limits.MARKDOWN_BYTES:,} bytes")]
    parsed, problems = tree.parsed(file, read_entry)
    return parsed[0] if parsed else {}, thaw(problems, file.source)


def _merged(found: list[Found], links: dict[str, str]) -> list[Found]:
    """A folder is a copy of another that has every one of its files."""

    def standing(one: Found) -> tuple[object, ...]:
        linked = one.files[one.entry].source != join(one.folder, one.entry)
        hidden = any(part.startswith(".") for part in one.folder.split("/"))
        return -len(one.files), not is_within(one.folder, SOURCE), linked, hidden, one.folder

    by_entry: dict[str, list[Found]] = {}
    places: dict[str, list[str]] = {}  # each folder, to the list of its original's copies
    for one in sorted(found, key=standing):
        originals = by_entry.setdefault(one.files[one.entry].digest, [])
        if original := next((other for other in originals if holds(other.files, one.files)), None):
            places[one.folder] = places[original.folder]
            places[one.folder].append(one.folder)
        else:
            originals.append(one)
            places[one.folder] = []
    for link, real in links.items():
        places.get(real, []).append(link)
    kept = (one for originals in by_entry.values() for one in originals)
    return sorted(
        (one._replace(copies=tuple(sorted(places[one.folder]))) for one in kept), key=lambda f: f.folder
    )


def holds(files: dict[str, File], some: dict[str, File]) -> bool:
    """Whether every one of `some` files is in `files`, with the same content."""
    return all(path in files and files[path].same_content(file) for path, file in some.items())
