"""Reads every skill that the scan found, and gives each a name that no other has."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillc.base.paths import CONTRACT, ENTRY_TEMPLATE, SERVICE_FILES, SHARED, basename
from skillc.base.versions import version_order
from skillc.core.queries.reads import is_recording
from skillc.core.source import rules
from skillc.core.source.drafts import Context, Draft, Unlinked, read_files, read_shared, read_skill
from skillc.core.source.model import Plugin, Record, Settings
from skillc.core.source.owners import Owner
from skillc.core.source.plugins import stated_versions
from skillc.core.source.records import YamlLoader
from skillc.core.source.scan import Scan
from skillc.core.source.tracked import Origin, tracked
from skillc.core.trees.tree import Tree

_TEMPLATES_FOR_A_PROCESS = 10


class Drafts(NamedTuple):
    skills: dict[str, Draft]
    shared: Unlinked
    broken: set[str]  # likely names of the skills that were refused, so that mentions of them pass


def read_skills(
    records: YamlLoader,
    found: Scan,
    settings: Settings,
    owners: Mapping[str, Owner] | None = None,
    plugins: Sequence[Plugin] = (),
) -> Drafts:
    """`owners` has, by folder, what tells skills of one name apart. Without it, a name is for one skill."""
    tree = records.tree
    if any(not own.keys().isdisjoint(SERVICE_FILES) for own in found.skills.values()):
        from skillc.core.source.services import find_services

        find_services(records, found)  # reports a code that two skills declare
    plain = Context(settings.in_place, found.root_name, settings.sources, {})
    contexts = {False: tuple(plain), True: tuple(plain._replace(variables=_variables(settings, plugins)))}
    calls = [
        (folder, own, contexts[ENTRY_TEMPLATE in own or CONTRACT in own])
        for folder, own in found.skills.items()
    ]

    def prepare(folders: list[str]) -> None:
        read_files(tree, found.shared, *(found.skills[folder] for folder in folders))
        # Rendering is slow enough to share out, and Jinja is imported once, before the fork.
        templated = {folder for folder in folders if ENTRY_TEMPLATE in found.skills[folder]}
        if len(templated) > _TEMPLATES_FOR_A_PROCESS and not settings.in_place:
            from skillc.core.source.rendering import prepare_to_render

            prepare_to_render(tree, settings.sources)
            read_skill.each(
                tree, [c for c in calls if c[0] in templated], per_worker=_TEMPLATES_FOR_A_PROCESS
            )

    results = read_skill.each(tree, calls, prepare=prepare, outlines=True)
    [(shared, problems)] = read_shared.each(tree, [(SHARED, found.shared)], outlines=True)
    assert shared
    records.diagnostics += problems
    drafts, by_name = (
        Drafts({}, _tracked(tree, shared, read_shared.prefix).forms[""], set()),
        dict[str, list[Draft]](),
    )
    for folder, (draft, problems) in zip(found.skills, results, strict=True):
        records.diagnostics += problems
        if draft:
            by_name.setdefault(draft.name, []).append(_tracked(tree, draft, read_skill.prefix))
        else:
            drafts.broken.add(basename(folder))
    for name, rivals in by_name.items():
        public = [one for one in rivals if owners and not owners[one.folder].internal]
        # A plugin's name tells no two of its own skills apart.
        has_several_owners = len({owners[one.folder] for one in rivals}) > 1 if owners else False
        for draft in rivals:
            if owners and has_several_owners and public != [draft]:
                draft = draft._replace(name=f"{owners[draft.folder].label}:{name}")
            if (other := drafts.skills.setdefault(draft.name, draft)) is not draft:
                line = draft.forms[""].lines.get("name", 1)
                records.add(
                    rules.DUPLICATE_ID.at(draft.entry, f'"{name}" is also the name of {other.folder}', line)
                )
    return drafts._replace(skills=dict(sorted(drafts.skills.items())))


def _variables(settings: Settings, plugins: Sequence[Plugin]) -> Record:
    library: Record = {key: settings.data[key] for key in ("name", "description") if key in settings.data}
    # Where the settings state no version, the manifests do; plugins that differ leave it unset.
    stated = (sorted((v for _, v in stated_versions(one)), key=version_order) for one in plugins)
    versions = {some[-1] for some in stated if some and "version" not in settings.data} or {settings.version}
    if len(versions) == 1:
        library["version"] = versions.pop()
    return {"library": library, "vars": settings.data.get("variables", {})}


def _tracked(tree: Tree, draft: Draft, prefix: str) -> Draft:
    if not is_recording() or tree.results.passes_on:
        return draft
    key, forms = prefix + draft.folder, {}
    for target, (frontmatter, lines, files, links, features) in draft.forms.items():
        files = {path: tracked(file, Origin(key, target, path)) for path, file in files.items()}
        forms[target] = Unlinked(frontmatter, lines, files, links, features)
    return Draft(*draft[:-1], forms)
