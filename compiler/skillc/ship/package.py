"""`package`: writes each chosen skill as a folder, a zip to upload, and an entry of a static index."""

import json
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY, join
from skillc.base.text import shorten
from skillc.core.engine.report import Report
from skillc.core.engine.sync_directory import require_own_folder, sync_directory
from skillc.core.formats.archive import Member, write_zip
from skillc.core.source.model import Library, Record
from skillc.core.trees.tree import File
from skillc.ship import records, rules, upload
from skillc.ship.bundle import Bundle
from skillc.ship.bundler import Bundler
from skillc.ship.screening import screen
from skillc.ship.workers import for_each_skill

FOLDER, ZIP, WELL_KNOWN = FORMS = ("folder", "zip", "well-known")

INDEX_FOLDER = ".well-known/agent-skills"
_INDEX = f"{INDEX_FOLDER}/index.json"
_INDEX_SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
_INDEX_MOST_FILES, _INDEX_MOST_BYTES = 1000, 50 * limits.MIB


class Packaged(NamedTuple):
    bundle: Bundle
    paths: dict[str, str]  # each form that was made, to its path in the output folder
    moved: list[str]  # frontmatter keys that the zip has in `metadata`
    files: dict[str, File]  # by path in the output folder
    shipped: list[Bundle]  # a pack's archives hold its members too
    entries: list[Record]  # its entry in the index, if it has one
    problems: list[Diagnostic]


def package(
    library: Library,
    out: str,
    selectors: Sequence[str] = (),
    excluded: Sequence[str] = (),
    *,
    forms: Collection[str] = (),
    dry_run: bool = False,
    force: bool = False,
    strict: bool = False,
) -> tuple[list[Packaged], Report]:
    """With no `forms`, each skill gets every form that it can take. After an error nothing is written."""
    require_own_folder(library, out)
    bundler = Bundler(library)
    chosen = bundler.choose(selectors, excluded)
    packaged = for_each_skill(_Packer(bundler, forms).pack, chosen, bundler.tree)
    files = {path: file for one in packaged for path, file in one.files.items()}
    shipped = [bundle for one in packaged for bundle in one.shipped]
    names = {one.bundle.name for one in packaged}

    def keep(path: str) -> bool:
        """Packaging some skills leaves the bundles of the others."""
        name = path.removeprefix(f"{INDEX_FOLDER}/").partition("/")[0].removesuffix(".zip")
        return bool(selectors or excluded) and name not in names and path != _INDEX

    kept = [entry for entry in _listed(out) if keep(entry["name"])]
    if WELL_KNOWN in (forms or FORMS) or kept:
        entries = sorted(
            [*(entry for one in packaged for entry in one.entries), *kept], key=lambda entry: entry["name"]
        )
        files[_INDEX] = records.render({"$schema": _INDEX_SCHEMA, "skills": entries})
    secret = {b.name: found for b in shipped if (found := bundler.encrypted_in(b))}
    if secret:
        files[".gitignore"] = File.of("# Bundles here hold what a Git filter encrypts.\n*\n")
    notes = [one for one in library.diagnostics if one.severity == "note"]
    notes += (
        rules.DECRYPTED.at(path, "its bundle holds this in the clear")
        for path in set().union(*secret.values())
    )
    problems = [found for one in packaged for found in one.problems]
    report = Report(sorted(problems + notes + screen(library, shipped)), [])
    if report.failed(strict):
        return packaged, report
    folders = [one.paths[FOLDER] for one in packaged if FOLDER in one.paths]
    written = sync_directory(
        out, files, library.tree, "package", folders=folders, keep=keep, dry_run=dry_run, force=force
    )
    return packaged, written._replace(diagnostics=report.diagnostics + written.diagnostics)


def _listed(out: str) -> list[Record]:
    """The entries of the index that is there. One that has been edited is refused when it is replaced."""
    with suppress(OSError, ValueError, LookupError, TypeError), open(f"{out}/{_INDEX}", "rb") as stream:
        return [entry for entry in json.load(stream)["skills"] if isinstance(entry["name"], str)]
    return []


class _Packer:
    def __init__(self, bundler: Bundler, forms: Collection[str]) -> None:
        self.bundler, self.forms = bundler, forms or FORMS
        self.refusal = rules.UPLOAD if forms else rules.UPLOAD_DOUBT

    def pack(self, name: str) -> Packaged:
        bundle = self.bundler.bundle(name)
        made = Packaged(bundle, {}, [], {}, [bundle], [], [])
        if FOLDER in self.forms:
            made.paths[FOLDER] = name
            made.files.update({f"{name}/{path}": file for path, file in bundle.files.items()})
        # A category only leads to skills that lie beside it, and an archive has nothing beside it.
        if self.bundler.is_set(name):
            if not name.startswith("pack-") or {*self.forms} == {FOLDER}:
                return made
            made.shipped.append(bundle := self.bundler.bundle(name, with_members=True))
        if ZIP in self.forms:
            self.add_upload(made, *upload.for_upload(bundle))
        if WELL_KNOWN in self.forms:
            self.add_to_index(made, bundle)
        return made

    def add_upload(self, made: Packaged, bundle: Bundle, moved: list[str]) -> None:
        if not self.refuse(made, "no zip to upload", upload.refusals(bundle)):
            source = bundle.files[ENTRY].source
            made.problems.extend(rules.UPLOAD_DOUBT.at(source, doubt) for doubt in upload.doubts(bundle))
            made.paths[ZIP] = f"{bundle.name}.zip"
            made.moved.extend(moved)
            made.files[made.paths[ZIP]] = _zipped(bundle, bundle.name)

    def add_to_index(self, made: Packaged, bundle: Bundle) -> None:
        size = sum(file.size for file in bundle.files.values())
        too_large = len(bundle.files) > _INDEX_MOST_FILES or size > _INDEX_MOST_BYTES
        why = f"installers take {_INDEX_MOST_FILES:,} files and {_INDEX_MOST_BYTES // limits.MIB} MiB"
        if not self.refuse(made, "no entry in the index", [why] * too_large):
            archive = _zipped(bundle, "")  # installers skip one whose SKILL.md is not at its root
            made.paths[WELL_KNOWN] = f"{INDEX_FOLDER}/{bundle.name}.zip"
            made.files[made.paths[WELL_KNOWN]] = archive
            about = {
                "name": bundle.name,
                "description": shorten(bundle.description, limits.DESCRIPTION_CHARACTERS),
            }
            made.entries.append(
                about | {"type": "archive", "url": f"{bundle.name}.zip", "digest": archive.digest}
            )

    def refuse(self, made: Packaged, outcome: str, reasons: Iterable[str]) -> bool:
        source = made.bundle.files[ENTRY].source
        found = [self.refusal.at(source, f"{made.bundle.name} gets {outcome}: {why}") for why in reasons]
        made.problems.extend(found)
        return bool(found)


def _zipped(bundle: Bundle, folder: str) -> File:
    return File.of(write_zip({join(folder, path): Member(*one) for path, one in bundle.contents().items()}))
