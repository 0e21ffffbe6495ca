"""Writes candidates and patterns under knowledge/, replacing only what `distill` wrote and nobody edited."""

import os
from collections.abc import Mapping, Sequence

from skillc.author.distill import rules
from skillc.author.distill.audit import Audit, mark, marks
from skillc.author.distill.candidates import Candidate
from skillc.base.errors import Refusal
from skillc.base.paths import PATTERNS
from skillc.base.state import state_folder, write_atomically
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.transaction import commit
from skillc.core.formats.yaml import dump_yaml
from skillc.core.trees.work import WorkTree
from skillc.evaluate.lint.safety import scan_file
from skillc.govern.ledger import DISTILL

CANDIDATES = f"{DISTILL}/candidates"


def pattern_path(pattern_id: str) -> str:
    return f"{PATTERNS}/{pattern_id}.yaml"


def draft(
    work: WorkTree, audit: Audit, candidates: Sequence[Candidate], *, force: bool, dry_run: bool
) -> dict[str, str]:
    """Returns what became of each pattern: `drafted`, `kept` as a person left it, or `unsafe`."""
    edit_set, patterns, edited = EditSet(work), {}, []
    for candidate in candidates:
        name, gates = candidate.name, [gate._asdict() for gate in candidate.gates]
        audit.note("gated", name, sources=candidate.sources, heldOut=candidate.held_out, gates=gates)
        if candidate.entry:
            files = candidate.files(audit.version_of(candidate))
            edited += put(edit_set, audit, "drafted", name, f"{CANDIDATES}/{name}", files)
            written = {"model": candidate.model, "sources": candidate.sources} if candidate.model else {}
            audit.note("drafted", name, files=marks(files), **written)
        for pattern_id, data in candidate.patterns.items():
            patterns[pattern_id] = _draft_pattern(edit_set, audit, pattern_id, dump_yaml(data).encode())
    audit.save(edit_set)
    refuse_unless_forced(edited, force)
    if not dry_run:
        back_up(work, edited)
        commit(edit_set, "distill")
    return patterns


def _draft_pattern(edit_set: EditSet, audit: Audit, pattern_id: str, content: bytes) -> str:
    """A person is meant to finish a pattern or to delete it, and either stands."""
    path = pattern_path(pattern_id)
    if scan_file(content, path):
        audit.note("pattern-unsafe", pattern_id, files=marks({path: content}))
        return "unsafe"
    present = edit_set.bytes_at(path)
    if present and not audit.wrote(pattern_id, "pattern-drafted", path, present):
        return "kept"
    if not present and audit.wrote(pattern_id, "pattern-drafted", path, content):
        return "kept"
    if mark(present) != mark(content):
        edit_set.write(path, content)
    audit.note("pattern-drafted", pattern_id, files=marks({path: content}))
    return "drafted"


def put(
    edit_set: EditSet, audit: Audit, event: str, name: str, folder: str, files: Mapping[str, bytes]
) -> list[str]:
    """Stage a skill's files, and return those that replace someone's work."""
    edited = []
    for file, content in files.items():
        path = f"{folder}/{file}"
        if mark(present := edit_set.bytes_at(path)) != mark(content):
            edited += [path] if present and not audit.wrote(name, event, file, present) else []
            edit_set.write(path, content)
    return edited


def refuse_unless_forced(edited: Sequence[str], force: bool) -> None:
    if edited and not force:
        raise Refusal(*(rules.NOT_OURS.at(path, "this is not as `distill` left it") for path in edited))


def back_up(work: WorkTree, paths: Sequence[str]) -> None:
    token = os.urandom(4).hex()
    for path in paths:
        copy = f"{state_folder(work.root, 'backups')}/distill-{token}/{path}"
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        write_atomically(copy, EditSet(work).bytes_at(path))
