"""Loads a library from any tree, and checks its sources against each other."""

import re
from collections.abc import Collection

from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal
from skillc.base.paths import CONTRACT, DATASETS, KNOWLEDGE, PACKS, SOURCE, is_within, join
from skillc.core.source import rules
from skillc.core.source.linker import Linker
from skillc.core.source.model import Library, Settings, Skill
from skillc.core.source.packs import check_pack
from skillc.core.source.patterns import read_patterns
from skillc.core.source.records import YamlLoader
from skillc.core.source.scan import Scan, personal_note, scan
from skillc.core.source.settings import load_settings
from skillc.core.source.skills import Draft, read_skills
from skillc.core.source.taxonomy import Taxonomy, categories_of, read_taxonomy, with_members
from skillc.core.trees.tree import FOLDER, PERSONAL, Tree

CANARIES = f"{SOURCE}/_canary"


def load(tree: Tree) -> Library:
    """Never raises for bad sources: the library has what could be read, and every diagnostic."""
    library = _load_tree(tree)
    root = tree.find(CANARIES, FOLDER)
    return _with_canaries(library, root) if root else library


def _with_canaries(library: Library, root: str) -> Library:
    """Give each target that a canary leaves out the library as it is without that change."""
    from skillc.core.source.canary import read_canaries
    from skillc.core.trees.overlay import Overlay

    records = YamlLoader(library.tree)
    canaries = read_canaries(records, root)
    earlier: dict[tuple[str, ...], Library] = {}
    held_back = {}
    for target in library.settings.targets:
        withheld = [canary for canary in canaries if target.name not in canary.targets]
        if key := tuple(canary.proposal for canary in withheld):
            if key not in earlier:
                tree = Overlay(library.tree)
                previous = {path: file for canary in withheld for path, file in canary.previous.items()}
                for path, file in sorted(previous.items(), key=lambda item: item[1] is not None):
                    tree.put(path, library.tree, file) if file else tree.remove(path)
                earlier[key] = _load_tree(tree)
            held_back[target.name] = earlier[key]
    known = set(library.diagnostics)
    for key, other in earlier.items():
        # A pattern may name a skill that the canary adds; no target is built from patterns.
        for found in errors(other.diagnostics):
            if found not in known and not is_within(found.path, KNOWLEDGE):
                message = f"{found.message}, in the targets that the canary {', '.join(key)} leaves out"
                fix = "Promote the canary in full, or roll it back, before building on it."
                records.add(found._replace(message=message, fix=fix))
    return library._replace(held_back=held_back, diagnostics=sorted(known.union(records.diagnostics)))


def load_alone(tree: Tree, found: Scan) -> Library:
    """Some skills as a host or an installer sees them: with no settings, and nothing else of the tree."""
    records, settings = YamlLoader(tree), Settings({}, (), ())
    skills = {}
    try:
        drafts = read_skills(records, found, settings)
        linker, taxonomy = Linker(records, drafts, (), settings), Taxonomy({}, {}, False)
        skills = {name: _skill(records, draft, linker, taxonomy) for name, draft in drafts.skills.items()}
    except Refusal as refusal:
        records.diagnostics += refusal.diagnostics
    return Library(
        tree, settings, skills, {}, {}, {}, sorted({*records.diagnostics, *found.diagnostics}), found
    )


def _load_tree(tree: Tree) -> Library:
    records = YamlLoader(tree)
    settings = load_settings(records)
    library = Library(tree, settings, {}, {}, {}, {}, [])
    try:
        library = library._replace(found=scan(tree, settings.sources))
        records.diagnostics += library.found.diagnostics
        library = _load(records, settings, library.found)
    except Refusal as refusal:
        records.diagnostics += refusal.diagnostics
    personal = {one.path: one.detail for one in library.found.left_out if one.reason == PERSONAL}
    return library._replace(
        diagnostics=sorted({*records.diagnostics, *personal_note(personal | records.personal)})
    )


def _load(records: YamlLoader, settings: Settings, found: Scan) -> Library:
    drafts = read_skills(records, found, settings)
    names = {*drafts.skills, *drafts.broken}
    taxonomy = read_taxonomy(records, names)
    pack_files = records.read_folder(PACKS, "pack")
    generated = {f"category-{one}" for one in taxonomy.nodes} | {f"pack-{one}" for one in pack_files}
    names |= generated
    linker = Linker(records, drafts, generated, settings)
    skills = {name: _skill(records, draft, linker, taxonomy) for name, draft in drafts.skills.items()}
    packs = {
        record_id: check_pack(records, record_id, path, data, skills, names)
        for record_id, (path, data) in pack_files.items()
        if data is not None
    }
    mentions = [(pack.path, pack.data, "acceptanceTests") for pack in packs.values()]
    for skill in skills.values():
        if skill.contract:
            _check_contract(records, skill, names)
            mentions.append((skill.contract_path, skill.contract, "evaluations"))
    if mentions := [(path, data, key) for path, data, key in mentions if data.get(key)]:
        datasets = _dataset_ids(records, {record_id for _, data, key in mentions for record_id in data[key]})
        for path, data, key in mentions:
            records.all_known(path, data, (key,), datasets, "dataset")
    patterns = read_patterns(records, names, pack_files)
    return Library(records.tree, settings, skills, with_members(taxonomy, skills), packs, patterns, [], found)


def _skill(records: YamlLoader, draft: Draft, linker: Linker, taxonomy: Taxonomy) -> Skill:
    variants = {target: linker.link(draft, form) for target, form in draft.forms.items()}
    content = variants.pop("")
    routes = draft.name.startswith("category-") and draft.name.removeprefix("category-") in taxonomy.nodes
    return Skill(
        draft.name,
        "category" if routes else draft.contract.get("kind", "atom"),
        draft.folder,
        draft.entry,
        content.description,
        draft.forms[""].lines,
        draft.contract,
        draft.sidecar,
        () if routes else categories_of(records, taxonomy, draft),
        draft.sources,
        content,
        variants,
    )


def _check_contract(records: YamlLoader, skill: Skill, names: Collection[str]) -> None:
    contract, path = skill.contract, join(skill.folder, CONTRACT)
    if contract.get("id", skill.name) != skill.name:
        records.report(rules.CONTRADICTION, path, ("id",), f'the id is not the skill\'s name, "{skill.name}"')
    if contract.get("kind", skill.kind) != skill.kind:
        records.report(rules.CONTRADICTION, path, ("kind",), "the taxonomy makes this skill a category")
    if skill.kind == "atom" and len(contract.get("outcomes", ())) > 1:
        fix = "Keep one outcome, or split the skill and join the parts in a pack."
        records.report(rules.CONTRADICTION, path, ("outcomes",), "an atom owns one outcome", fix)
    records.all_known(path, contract, ("routing", "confusableWith"), names, "skill")


def _dataset_ids(records: YamlLoader, wanted: set[str]) -> set[str]:
    """A dataset's id is nearly always its file name, so the files are opened only if one is not found."""
    stems = records.list_folder(DATASETS)
    ids = set(stems.values())
    if not wanted <= ids:
        ids.update(records.tree.parsed(file, _stated_id) for file in records.tree.files(stems).values())
    return ids - {""}


def _stated_id(content: bytes) -> str:
    stated = re.search(rb"(?m)^id:[ \t]*[\"']?([\w.-]+)", content)
    return stated[1].decode() if stated else ""
