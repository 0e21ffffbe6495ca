"""Reads the skills of a Git source from the objects of one commit. The objects are then thrown away."""

import os
import re
from contextlib import AbstractContextManager

from skillc.base.errors import UsageError
from skillc.base.parallel import parallel_map
from skillc.base.paths import ENTRY, join
from skillc.base.text import shorten
from skillc.core.source.address import is_url, parse_address
from skillc.core.source.discovery import Found, discover
from skillc.core.source.origin import Origin, open_origin
from skillc.core.trees.tree import FOLDER, NOT_FETCHED, Tree
from skillc.explore.catalog.fingerprints import fingerprint, text_marks
from skillc.explore.catalog.licenses import Licenses
from skillc.explore.catalog.snapshot import LONGEST_TEXT, Entry
from skillc.explore.catalog.sources import Source


def open_repository(root: str, source: Source, revision: str) -> AbstractContextManager[Origin]:
    folder = os.path.join(root, os.path.expanduser(source.repository))
    address = parse_address(folder if os.path.isdir(folder) else source.repository, revision or None)
    if not os.path.isdir(folder) and not is_url(address.place):
        raise UsageError(f"there is no folder {source.repository}")
    return open_origin(address if address.ref or address.page else address._replace(ref="HEAD"))


def read_repository(root: str, source: Source) -> tuple[str, list[Entry], list[str]]:
    """The commit, its entries, and why any skill was left out."""
    with open_repository(root, source, source.revision) as origin:
        tree, commit = origin.tree, str(origin.commit)
        if (below := tree.find(join(origin.below, source.path), FOLDER)) is None:
            raise UsageError(f"commit {commit[:12]} has no folder {source.path}")
        found, left_out = discover(tree, below)
        skills, licenses = [skill for skill in found if not skill.problems], Licenses(tree)
        entries = parallel_map(lambda skill: _entry(tree, source, skill, licenses), skills)
    skipped = [f"{problem.path}: {problem.message}" for skill in found for problem in skill.problems[:1]]
    skipped += [f"{one.path} {one.why}" for one in left_out if one.reason == NOT_FETCHED]
    return commit, entries, skipped


def _entry(tree: Tree, source: Source, skill: Found, licenses: Licenses) -> Entry:
    description, terms = str(skill.frontmatter.get("description", "")), licenses.of(skill)
    entry: Entry = {
        "id": join(source.id, skill.folder),
        "kind": "skill",
        "name": shorten(skill.name or source.id, LONGEST_TEXT),
        "description": shorten(description, LONGEST_TEXT),
        "path": skill.folder,
        "author": shorten(_author(skill, source), LONGEST_TEXT),
        "fingerprint": fingerprint(skill.files),
        "license": terms.expression,
        "licenseFrom": terms.decided_by,
    }
    if skill.copies:
        entry["copies"] = list(skill.copies)
    if skill.entry == ENTRY:  # a template or a service tree has no text until it is built
        entry["textDigest"], entry["sketch"] = text_marks(description, tree.content(skill.files[ENTRY]))
    return entry


def _author(skill: Found, source: Source) -> str:
    for place in (skill.frontmatter.get("metadata"), skill.frontmatter):
        stated = place.get("author") if isinstance(place, dict) else None
        if name := stated.get("name") if isinstance(stated, dict) else stated:
            return ", ".join(map(str, name)) if isinstance(name, list) else str(name)
    owner = re.fullmatch(r"(?:(?:https?|ssh|git)://[^/]+/|[\w.@-]+:)([^/]+)/.+", source.location)
    return owner[1] if owner else ""
