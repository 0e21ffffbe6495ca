"""Where each imported skill came from, and what it was then, so that importing again can merge."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from skillc.author.editing import rules
from skillc.author.editing.importing.placement import Item
from skillc.author.editing.importing.sources import Source
from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import STATE, join
from skillc.base.state import state_folder, write_atomically
from skillc.base.text import some
from skillc.core.engine.edit_set import EditSet
from skillc.core.formats.archive import Member, read_archive, write_zip
from skillc.core.formats.schema import load_record
from skillc.core.git.command import git
from skillc.core.source.model import Record
from skillc.core.trees.tree import File, Tree, digest_of
from skillc.core.trees.work import WorkTree
from skillc.explore.catalog.licenses import CONFLICTING, UNKNOWN, Licenses

IMPORTS = "skillc-imports.json"
MISSING = "missing"

_ORIGINALS = "imported"  # in .skillc/
_MOST_REVISIONS = 200


def read_imports(tree: Tree, part: str = "skills") -> dict[str, Record]:
    real = tree.find(IMPORTS)
    return dict(load_record(tree.read(real), "imports", IMPORTS).get(part, {})) if real else {}


def write_imports(edit_set: EditSet, skills: Mapping[str, Record], shared: Mapping[str, Record] = {}) -> None:
    """`shared` adds to the shared files that are recorded already."""
    record = {"schemaVersion": 1, "skills": dict(sorted(skills.items()))}
    if shared := read_imports(edit_set.work, "shared") | dict(shared):
        record["shared"] = dict(sorted(shared.items()))
    edit_set.write(IMPORTS, json.dumps(record, indent=2, ensure_ascii=False) + "\n")


def record_of(source: Source, licenses: Licenses, item: Item, files: Mapping[str, File]) -> Record:
    assert item.found
    terms = licenses.of(item.found)
    about = {"path": item.origin or ".", "license": terms.expression if terms.decided_by else MISSING}
    return about | dict(source.origin) | listing(files)


def listing(files: Mapping[str, File]) -> Record:
    executables = sorted(path for path, file in files.items() if file.executable)
    digests = {path: files[path].digest for path in sorted(files)}
    return {"files": digests} | ({"executables": executables} if executables else {})


def license_warnings(records: Mapping[str, Record]) -> Iterator[Diagnostic]:
    for license_id, what in (
        (MISSING, "no licence is stated"),
        (UNKNOWN, "the licence is proprietary, or is none that skillc knows"),
        (CONFLICTING, "the stated licences disagree"),
    ):
        if names := [name for name, record in records.items() if record["license"] == license_id]:
            yield rules.LICENSE.at("", f"{what}, for {some(names)}")


def keep_original(work: WorkTree, name: str, tree: Tree, files: Mapping[str, File]) -> None:
    """For a skill that is edited before it is ever committed."""
    texts = {path: tree.content(file) for path, file in files.items() if file.size <= limits.MIB}
    members = {path: Member(content) for path, content in texts.items() if b"\0" not in content}
    write_atomically(f"{state_folder(work.root, _ORIGINALS)}/{name}.zip", write_zip(members))


def original(work: WorkTree, name: str, folder: str, path: str, digest: str) -> bytes | None:
    """A file as it was imported: from this clone's copy, or else from the library's history."""
    copies = Path(work.root, STATE, _ORIGINALS).glob("*.zip")
    for kept in sorted(copies, key=lambda copy: copy.stem != name):  # the skill may have been renamed
        with suppress(Refusal):
            if (member := read_archive(str(kept)).get(path)) and digest_of(member.content) == digest:
                return member.content
    if not work.checkout:
        return None
    query = ("log", "--follow", "--raw", "--no-abbrev", "--format=", f"-{_MOST_REVISIONS}")
    rows = git(work.root, "--literal-pathspecs", *query, "--", join(folder, path), ok=(0, 128)).splitlines()
    for blob in (row.split()[3].decode() for row in rows if row.startswith(b":")):
        if digest_of(content := git(work.root, "cat-file", "blob", blob, ok=(0, 128))) == digest:
            return content
    return None
