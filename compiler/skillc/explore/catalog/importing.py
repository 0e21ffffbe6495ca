"""Gives `import` the files of a catalog entry, if they may be copied."""

from typing import NamedTuple

from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import basename
from skillc.base.text import did_you_mean
from skillc.core.source.discovery import discover
from skillc.core.source.records import YamlLoader
from skillc.core.trees.tree import File
from skillc.core.trees.work import WorkTree
from skillc.explore.catalog import rules
from skillc.explore.catalog.fingerprints import fingerprint
from skillc.explore.catalog.licenses import Licenses
from skillc.explore.catalog.model import REJECTED, Catalog, load_catalog, shown, why_not_copy
from skillc.explore.catalog.repositories import open_repository
from skillc.explore.catalog.snapshot import Entry


class CatalogSkill(NamedTuple):
    name: str
    files: dict[str, File]  # each with its content
    entry: Entry


def catalog_skill(work: WorkTree, reference: str) -> CatalogSkill:
    """Fetch an entry, named by id or name, at the commit that was collected."""
    catalog = load_catalog(YamlLoader(work))
    entry = _find(catalog, reference)
    if why := why_not_copy(entry):
        rule = rules.LICENSE if entry["kind"] == "skill" and entry["trust"] != REJECTED else rules.ENTRY
        seen = f" (see {', '.join(entry['licenseFrom'])})" if entry.get("licenseFrom") else ""
        raise Refusal(rule.at("", f"{entry['id']} {why}{seen if rule is rules.LICENSE else ''}"))
    with open_repository(work.root, catalog.sources[entry["source"]], entry["revision"]) as origin:
        tree = origin.tree
        skill = next(
            (one for one in discover(tree, entry["path"]).skills if one.folder == entry["path"]), None
        )
        terms = Licenses(tree).of(skill) if skill else None
        actual = (fingerprint(skill.files), terms.expression) if skill and terms else None
        collected = entry["fingerprint"], entry.get("collectedLicense", entry["license"])
        if not skill or not terms or actual != collected:
            message = f"the files or licence of {entry['id']} are not those in the snapshot"
            raise Refusal(
                rules.ENTRY.at("", message, fix="Run `skillc catalog collect`, and review it again.")
            )
        files = {basename(path): file for path, file in terms.inherited.items()} | skill.files
        files = {path: file._replace(content=tree.content(file)) for path, file in files.items()}
    return CatalogSkill(entry["name"], files, shown(entry))


def _find(catalog: Catalog, reference: str) -> Entry:
    if reference in catalog.entries:
        return catalog.entries[reference]
    entries = catalog.entries.values()
    named = [entry for entry in entries if reference in (entry["name"], f"{entry['source']}/{entry['name']}")]
    if len(named) == 1:
        return named[0]
    if named:
        ids = ", ".join(entry["id"] for entry in named[:10])
        raise UsageError(f'{len(named)} entries are named "{reference}"; give an id: {ids}')
    hint = did_you_mean(reference, {entry["name"] for entry in entries})
    raise UsageError(f'the catalog has no entry "{reference}"{hint}')
