"""Loads a library from any tree, and checks its sources against each other."""

import json
import re
from collections.abc import Collection

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal
from skillc.base.paths import CONFIG, CONTRACT, DATASETS, KNOWLEDGE, PACKS, SOURCE, is_within, join
from skillc.core.formats.rules import LIMIT
from skillc.core.source import rules
from skillc.core.source.components import with_components
from skillc.core.source.drafts import Draft
from skillc.core.source.linker import Linker
from skillc.core.source.model import Library, Plugin, Settings, Skill, is_marked_internal, localised
from skillc.core.source.owners import Owner, owners_of, with_owners_of_outputs
from skillc.core.source.packs import check_pack
from skillc.core.source.patterns import read_patterns
from skillc.core.source.plugins import PLUGINS, read_plugins, with_version_of
from skillc.core.source.records import YamlLoader
from skillc.core.source.scan import Scan, personal_note, scan, scan_in_place
from skillc.core.source.settings import load_settings
from skillc.core.source.skills import read_skills
from skillc.core.source.taxonomy import Taxonomy, categories_of, read_taxonomy, with_members
from skillc.core.trees.rules import NOT_FETCHED
from skillc.core.trees.tree import FOLDER, PERSONAL, File, Tree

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


def with_settings_of(tree: Tree, library: Library) -> Tree:
    """A revision from before a repository was adopted in place has its skills all the same."""
    places = library.settings.data.get("sources") or library.settings.data.get("outputs")
    if not places or tree.kind(CONFIG) or tree.kind(SOURCE):
        return tree
    from skillc.core.trees.overlay import Overlay

    sources = [one for one in places if {"!", "*"} & {*one} or tree.find(one, FOLDER) is not None]
    (overlay := Overlay(tree)).put(CONFIG, tree, File.of(json.dumps({"sources": sources}), CONFIG))
    return overlay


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
    if errors(records.diagnostics) and not settings.data and not tree.kind(SOURCE):
        return library._replace(diagnostics=sorted(records.diagnostics))  # they may have named the sources
    try:
        plugins, marketplaces = read_plugins(records, settings)
        if settings.in_place and "name" in settings.data and not plugins:
            plugins = [
                one._replace(
                    skill_folders=tuple(s for s in settings.sources if s[:1] != ".") or settings.sources
                )
                for one in declared_plugins(library)
            ]
        if settings.in_place:
            library = _in_place(library, plugins)
        else:
            library = library._replace(found=scan(tree, "", settings.sources))
        records.diagnostics += library.found.diagnostics
        library = _load(records, library.settings, library.found, plugins)._replace(
            marketplaces=tuple(marketplaces)
        )
    except Refusal as refusal:
        records.diagnostics += refusal.diagnostics
    personal = {one.path: one.detail for one in library.found.left_out if one.reason == PERSONAL}
    found = sorted({*records.diagnostics, *personal_note(personal | records.personal)})
    return library._replace(diagnostics=as_configured(settings, found))


def as_configured(settings: Settings, found: list[Diagnostic]) -> list[Diagnostic]:
    """Without the warnings that `lint.rules` turns off, and with each known issue as a warning."""
    levels = settings.data.get("lint", {}).get("rules", {})
    off = {code for code, level in levels.items() if level in (False, "off") and code.startswith("W_")}
    known = {(one["path"], one["code"], one["message"]) for one in settings.data.get("knownIssues", ())}
    lowered = (
        rules.KNOWN_ISSUE.at(one.path, f"{one.message} ({one.code})", one.line, one.column, fix=one.fix)
        if (one.path, one.code, one.message) in known and can_be_known(one)
        else one
        for one in found
        if one.code not in off
    )
    return sorted(one for one in lowered if one.code not in off)


def can_be_known(found: Diagnostic) -> bool:
    """Sources that are missing are no fault of the repository's."""
    return found.code not in (NOT_FETCHED.code, LIMIT.code) and found.path != CONFIG


def _in_place(library: Library, plugins: list[Plugin]) -> Library:
    """Manifests decide what is published, so their folders count whatever `sources` says."""
    tree, settings = library.tree, library.settings
    outputs = [target.path for target in settings.targets]
    stated = (tree.find(folder, FOLDER) for plugin in plugins for folder in plugin.skill_folders)
    own = [real for real in stated if real is not None and real not in outputs and tree.is_source(real)]
    roots = tuple(sorted({*settings.sources, *own}))
    globs = [
        one[1:].removeprefix("./").rstrip("/") for one in settings.data["sources"] if one.startswith("!")
    ]
    for holder in sorted({root.partition("/")[0] for root in roots}):
        tree.look_below(holder)
    return library._replace(
        settings=settings._replace(sources=roots), found=scan_in_place(tree, "", roots, globs, outputs)
    )


def _load(records: YamlLoader, settings: Settings, found: Scan, plugins: list[Plugin]) -> Library:
    owners = owners_of(records.tree, found.skills, found.links, plugins) if settings.in_place else {}
    drafts = read_skills(records, found, settings, owners, plugins)
    names = {*drafts.skills, *drafts.broken}
    taxonomy = read_taxonomy(records, names, settings.taxonomy)
    pack_files = records.read_folder(PACKS, "pack")
    generated = {f"category-{one}" for one in taxonomy.nodes} | {f"pack-{one}" for one in pack_files}
    names |= generated
    linker, folders = Linker(records, drafts, generated, settings), {one.name: one.folder for one in plugins}
    # A skill for contributors is used in the repository, so it has all of that at hand.
    linker.homes = {
        folder: [""] if owner.internal else [folders[name] for name in owner.plugins]
        for folder, owner in owners.items()
    }
    skills = {
        name: _skill(records, draft, linker, taxonomy, owners.get(draft.folder))
        for name, draft in drafts.skills.items()
    }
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
    library = Library(
        records.tree, settings, skills, with_members(taxonomy, skills), packs, patterns, [], found
    )
    library = with_owners_of_outputs(library, plugins) if "outputs" in settings.data else library
    taken = {key for one in plugins for key in (one.name, f"/{one.folder}")}
    plugins = plugins + [
        one for one in declared_plugins(library) if taken.isdisjoint((one.name, f"/{one.folder}"))
    ]
    named = {one.name: one for one in sorted(with_components(records.tree, plugins))}
    if "versionFiles" in settings.data and not named:
        records.report(rules.CONTRADICTION, CONFIG, ("versionFiles",), "there is no plugin to have a version")
    return library._replace(
        plugins={n: with_version_of(records, settings, one, named) for n, one in named.items()}
    )


def declared_plugins(library: Library) -> list[Plugin]:
    """Those that skillc.yaml makes: of the whole library, or of each pack or top category."""
    data, version, locale = library.settings.data, library.settings.version, library.settings.locale
    has_target = any(target.name == "plugin" for target in library.settings.targets)
    if "name" not in data or not (has_target or library.settings.in_place):
        return []
    tops = {name: one.data for name, one in library.categories.items() if not one.parent}
    parts = {"packs": {name: one.data for name, one in library.packs.items()}, "categories": tops}
    return [
        Plugin(
            name,
            f"{PLUGINS}/{name}",
            one.get("version", version),
            localised(one.get("description"), locale) or "",
        )
        for name, one in parts.get(data.get("plugins", ""), {}).items()
    ] or [Plugin(data["name"], "", version, data.get("description", f"The {data['name']} skills."))]


def _skill(
    records: YamlLoader, draft: Draft, linker: Linker, taxonomy: Taxonomy, owner: Owner | None = None
) -> Skill:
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
        owner.plugins if owner else (),
        bool(owner and (owner.internal or is_marked_internal(content.frontmatter))),
    )


def _check_contract(records: YamlLoader, skill: Skill, names: Collection[str]) -> None:
    contract, path = skill.contract, join(skill.folder, CONTRACT)
    if contract.get("id", skill.name) not in (skill.name, skill.frontmatter["name"]):
        records.report(rules.CONTRADICTION, path, ("id",), f'the id is not the skill\'s name, "{skill.name}"')
    if contract.get("kind", skill.kind) != skill.kind:
        records.report(rules.CONTRADICTION, path, ("kind",), "the taxonomy makes this skill a category")
    if skill.kind == "atom" and len(contract.get("outcomes", ())) > 1:
        fix = "Keep one outcome, or split the skill and join the parts in a pack."
        records.report(
            rules.CONTRADICTION,
            path,
            ("outcomes",),
            "an ordinary skill (an atom) may list only one outcome",
            fix,
        )
    records.all_known(path, contract, ("routing", "confusableWith"), names, "skill")


def _dataset_ids(records: YamlLoader, wanted: set[str]) -> set[str]:
    """A dataset's id is nearly always its file name, so the files are opened only if one is not found."""
    stems: dict[str, str] = {}
    for folder in records.folders(DATASETS):
        stems |= records.list_folder(folder)
    ids = set(stems.values())
    if not wanted <= ids:
        ids.update(records.tree.parsed(file, _stated_id) for file in records.tree.files(stems).values())
    return ids - {""}


def _stated_id(content: bytes) -> str:
    stated = re.search(rb"(?m)^id:[ \t]*[\"']?([\w.-]+)", content)
    return stated[1].decode() if stated else ""
