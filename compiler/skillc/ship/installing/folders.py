"""The skills in a tree that is not a library: bundles, and bare folders, which are sealed as they are."""

from functools import partial

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import CONTRACT, ENTRY, SOURCE, basename, is_skill_name, join
from skillc.core.source.discovery import Found, discover
from skillc.core.source.documents import read_entry
from skillc.core.source.drafts import repaired_entry
from skillc.core.source.model import stated_version
from skillc.core.source.records import record_reader
from skillc.core.trees.tree import NOT_FETCHED, Tree
from skillc.ship import records, rules
from skillc.ship.bundle import BUNDLE_MANIFEST, Bundle, declarations, is_manifest, seal
from skillc.ship.installing.available import AvailableVersion
from skillc.ship.verify import read_bundle, read_bundle_manifest


def folder_versions(
    tree: Tree, own_name: str, commit: str | None
) -> tuple[dict[str, list[AvailableVersion]], dict[str, Diagnostic]]:
    """The skills, and why each other one was left out. `own_name` is for a tree that is one skill."""
    taken: dict[str, tuple[AvailableVersion, Found]] = {}
    discovery = discover(tree)
    skipped = {
        basename(one.path): rules.SKILL_SKIPPED.at(one.path, f"this {one.why}", fix=one.detail)
        for one in discovery.left_out
        if one.reason == NOT_FETCHED
    }
    for found in sorted(discovery.skills, key=_standing):
        manifest = found.files.get(BUNDLE_MANIFEST)
        name = str(found.frontmatter.get("name") or basename(found.folder) or own_name)
        description = str(found.frontmatter.get("description", "")).strip()
        if manifest and is_manifest(tree, manifest):
            offer = _packaged(tree, found, description, commit)
        elif why := _unfit(found, name):
            if name not in taken:
                skipped[name] = rules.SKILL_SKIPPED.at(join(found.folder, found.entry), why)
            continue
        else:
            version = stated_version({}, found.frontmatter) or "0.0.0"
            offer = AvailableVersion(
                version, description, [], partial(_sealed, tree, found, name, version), commit
            )
        if name not in taken:
            taken[name] = offer, found
        elif not any(_standing(found)[:2]):
            why = f'it differs from {taken[name][1].folder}, which is also named "{name}" and was taken'
            skipped[found.folder] = rules.SKILL_SKIPPED.at(found.folder, why)
    return {name: [taken[name][0]] for name in sorted(taken)}, skipped


def _standing(found: Found) -> tuple[bool, bool, bool, str]:
    """A source or a host's copy gives way to the skill's own folder."""
    parts = found.folder.split("/")
    return SOURCE in parts, any(part[:1] == "." for part in parts), parts[-1] != found.name, found.folder


def _unfit(found: Found, name: str) -> str:
    if found.problems:
        return found.problems[0].message
    if found.entry != ENTRY:
        return f"{found.entry} has to be built; install the library that it is in"
    if not is_skill_name(name):
        return f'"{name}" is not a legal skill name'
    return records.path_problem(found.files)


def _packaged(tree: Tree, found: Found, description: str, commit: str | None) -> AvailableVersion:
    """One that does not verify stays on offer, so that asking for it is refused and not passed over."""
    try:
        manifest = read_bundle_manifest(tree, found.folder)
    except Refusal:
        manifest = {}
    version, requires = manifest.get("version", "0.0.0"), manifest.get("requires", [])
    return AvailableVersion(version, description, requires, partial(read_bundle, tree, found.folder), commit)


def _sealed(tree: Tree, found: Found, name: str, version: str) -> Bundle:
    files, unnamed = dict(found.files), "name" not in found.frontmatter
    repaired = tree.parsed(files[ENTRY], read_entry)[0][2]
    if unnamed or repaired is not None:
        files[ENTRY] = repaired_entry(tree, files[ENTRY], repaired, name if unnamed else "")
    contract = (CONTRACT in files and tree.parsed(files[CONTRACT], record_reader("contract"))[0]) or {}
    facts = {"name": name, "version": version, **declarations([contract])}
    warnings = (rules.FILE_LEFT_OUT.at(one.path, f"this {one.why}") for one in found.left_out)
    return seal(facts, files, {"name": name, **found.frontmatter}, tree)._replace(warnings=tuple(warnings))
