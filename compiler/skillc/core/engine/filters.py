"""Keeps what a Git filter encrypts from being committed in the clear somewhere else."""

from collections.abc import Iterator

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG, MANIFEST, ancestors
from skillc.base.text import some
from skillc.core.emit.plan import Plan
from skillc.core.queries.query import query
from skillc.core.source import rules
from skillc.core.source.model import Library
from skillc.core.trees.tree import Tree


def encrypted_sources(library: Library) -> dict[str, str]:
    """Each source whose text Git does not store, with its filter."""
    groups = (*library.found.skills.values(), library.found.shared)
    records = [one.path for group in (library.packs, library.patterns) for one in group.values()]
    records += [file.source for pack in library.packs.values() for file in pack.state_files.values()]
    records += filter(None, map(library.tree.find, (CONFIG, library.settings.taxonomy)))
    return _encrypted(library.tree, "", [*(real for own in groups for real in own.values()), *records])


@query
def _encrypted(tree: Tree, _: str, paths: list[str]) -> dict[str, str]:
    return tree.encrypted(paths)


def unfiltered_outputs(library: Library, plan: Plan) -> Iterator[Diagnostic]:
    if not (encrypted := encrypted_sources(library)):
        return
    tree, own = library.tree, {real for files in library.found.skills.values() for real in files.values()}
    own.update(library.found.shared.values())
    # Indexes and category pages repeat descriptions, contracts and records.
    described = [
        path
        for skill in library.skills.values()
        for path in (skill.entry, skill.contract_path)
        if path in encrypted
    ]
    described += [path for path in encrypted if path not in own]
    inputs = {
        file.source: [*content.inputs, skill.contract_path, CONFIG]
        for skill in library.skills.values()
        for content in (skill.content, *skill.variants.values())
        for file in content.files.values()
        if file.content is not None and not file.on_disk
    }
    needs = dict.fromkeys(plan.regions, described)
    for path, file in plan.files.items():
        is_copy = file.source in own or file.content is None
        needs[path] = (
            [file.source, *inputs.get(file.source, ())] if is_copy else described * (path != MANIFEST)
        )
    needs = {path: found for path, paths in needs.items() if (found := [p for p in paths if p in encrypted])}
    attributes, ignored, exposed = tree.attributes(needs), tree.ignored(needs), dict[str, list[str]]()
    for path in needs.keys() - ignored.keys():
        # A skill's own rules are copied with it, and govern its outputs once they are there.
        copies = (
            plan.files.get(f"{up}/.gitattributes")
            for up in ancestors(path)
            if not tree.kind(f"{up}/.gitattributes")
        )
        coming = b"".join(tree.content(file) for file in copies if file)
        for source in needs[path]:
            name = encrypted[source]
            if (
                attributes.get(path, {}).get("filter") != name
                and f"filter={name}".encode() not in coming.split()
            ):
                exposed.setdefault(source, []).append(path)
    for source, paths in exposed.items():
        message = f'the filter "{encrypted[source]}" covers this, and not {some(sorted(paths))}'
        yield rules.UNFILTERED_OUTPUT.at(source, message)
