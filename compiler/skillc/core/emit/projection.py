"""The skills of one target, as files."""

import posixpath
from collections.abc import Collection
from functools import partial
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import DEFAULT_PATHS, ENTRY, SIDECAR, ancestors, basename, folded, parent
from skillc.core.emit import categories, packs, rules
from skillc.core.emit.layout import NESTED_FOLDER, Layout, Place, lay_out, relative_link
from skillc.core.emit.sidecar import sidecar
from skillc.core.formats.markdown import as_destination, split_destination
from skillc.core.formats.named_paths import HOST, PLAIN, PLUGIN, SKILL, split_anchor
from skillc.core.source.model import Content, Library, Ref, Skill, Target
from skillc.core.source.references import LINK, SKILL_FOLDER, Reference, anchor_of, spelt
from skillc.core.source.rules import CONTRADICTION
from skillc.core.source.tracked import relinked
from skillc.core.trees.tree import File


class Built(NamedTuple):
    """One skill as a target has it. `skill` is None if a category or pack generated all of it."""

    name: str
    kind: str  # atom, meta, category or pack
    description: str
    place: Place
    files: dict[str, File]  # by path in its folder
    skill: Skill | None


class Projection(NamedTuple):
    target: Target
    skills: dict[str, Built]
    files: dict[str, File]  # by path in the target's folder
    diagnostics: list[Diagnostic]


def project(library: Library, target: Target) -> Projection:
    """For a library with no errors."""
    library = library.held_back.get(target.name, library)
    layout, problems = lay_out(library, target), list[Diagnostic]()
    built = {
        name: _built(library, library.skills[name], layout, target, problems)
        for name in layout
        if name in library.skills
    }

    def add(name: str, kind: str, description: str, generated: dict[str, File]) -> None:
        own = built.get(name) or Built(name, kind, description, layout[name], {}, None)
        for path in own.files.keys() & generated.keys():
            problems.append(rules.REPLACED_FILE.at(own.files[path].source, f"{name} generates {path}"))
        built[name] = own._replace(files=own.files | generated)

    locales = categories.locales_in_use(library) if library.categories else {}
    for category in library.categories.values():
        if category.skill_name in layout:
            texts = categories.category_files(library, category, layout, locales, target.name)
            generated = {path: File.of(text, library.settings.taxonomy) for path, text in texts.items()}
            add(category.skill_name, "category", categories.describe(library, category), generated)
    for pack in library.packs.values():
        if pack.skill_name in layout:
            generated = packs.pack_files(library, pack, layout, target.name)
            add(pack.skill_name, "pack", packs.describe(library, pack), generated)
            for name in (name for name in pack.members if name not in layout):
                problems.append(
                    rules.LEFT_OUT.at(
                        pack.path, f'{target.path or "a bundle"} leaves out the member "{name}"'
                    )
                )
    skills = {name: built[name] for name in layout}
    files = {}
    for one in skills.values():
        folder, entry = one.place
        if (
            not one.skill
            or one.files is not one.skill.content.files
            or len(one.files) > len(one.skill.sources)
            or entry != ENTRY
        ):
            problems += _clashes(one, target)
        for path, file in one.files.items():
            files[f"{folder}/{entry if path == ENTRY else path}"] = file
    return Projection(target, skills, files, problems)


def project_whole(library: Library, target: str) -> Projection:
    """Every skill in one target's form, listed flat, whatever the settings say of that target."""
    return project(library, Target(target, ""))


def _built(
    library: Library, skill: Skill, layout: Layout, target: Target, problems: list[Diagnostic]
) -> Built:
    content, changed = skill.content_for(target.name), {}
    for path in content.links:
        if new := _new_destinations(library, skill, content, path, layout, target, problems):
            changed[path] = relinked(library.tree, content.files[path], new, path)
    if skill.contract or "disable-model-invocation" in content.frontmatter:
        allowed = skill.sidecar.get("policy", {}).get("allow_implicit_invocation")
        if allowed and content.frontmatter.get("disable-model-invocation") is True:
            message = (
                "`allow_implicit_invocation` is true, and the frontmatter has `disable-model-invocation`"
            )
            problems.append(CONTRADICTION.at(content.files[SIDECAR].source, message))
        elif file := sidecar(library, skill, content):
            changed[SIDECAR] = file
    if (name := basename(layout[skill.name].folder)) != skill.name:
        changed[ENTRY] = _renamed(library, changed.get(ENTRY, content.files[ENTRY]), name)
    files = content.files | changed if changed else content.files
    description = skill.description if content is skill.content else content.description
    return Built(skill.name, skill.kind, description, layout[skill.name], files, skill)


def _renamed(library: Library, entry: File, name: str) -> File:
    from skillc.core.formats.editing import edit_frontmatter

    edit = partial(edit_frontmatter, edits={("name",): name}, path=entry.source)
    return library.tree.derived(entry, ("named", name), lambda: edit(library.tree.content(entry)))


def in_place_projections(library: Library) -> list[Projection]:
    """What hosts get straight from the sources: each plugin, and each folder of skills that none has."""
    groups: dict[Target, dict[str, Built]] = {}
    hosts = {path: name for name, path in DEFAULT_PATHS.items()}
    for name, skill in library.skills.items():
        plugins = [library.plugins[one] for one in skill.plugins]
        targets = [
            Target("plugin", p.skill_folders[0], within=f"plugin:{p.name}", in_place=True) for p in plugins
        ]
        root = next((up for up in ancestors(skill.folder) if up in library.settings.sources), "")
        built = Built(
            name,
            skill.kind,
            skill.description,
            Place(basename(skill.folder), ENTRY),
            skill.content.files,
            skill,
        )
        for target in targets or [Target(hosts.get(root, "plugin"), root, in_place=True)]:
            if not skill.internal or target.name != "plugin":
                groups.setdefault(target, {})[name] = built
    return [
        Projection(
            target, skills, {b.place.path(p): f for b in skills.values() for p, f in b.files.items()}, []
        )
        for target, skills in sorted(groups.items())
    ]


def _new_destinations(
    library: Library,
    skill: Skill,
    content: Content,
    path: str,
    layout: Layout,
    target: Target,
    problems: list[Diagnostic],
) -> dict[str, str]:
    """The links of one file that would not work as they are written."""
    place, new = layout[skill.name], {}
    folder = path[: path.rfind("/") + 1]
    for written, ref in content.links[path].items():
        if (
            ref.skill == skill.name
            and ref.from_file
            and folder + written.removeprefix("./") == ref.path != ENTRY
        ):
            continue
        if ref.skill not in layout:
            message = f'this links to "{ref.skill}", which {target.path} leaves out'
            problems.append(rules.LEFT_OUT.at(content.files[path].source, message))
        there = layout.get(ref.skill, Place(ref.skill, ENTRY)).path(ref.path)
        if ref.kind != LINK:
            start, anchors = (
                parent(place.path(path)) if ref.from_file else place.folder,
                _working_anchors(library, target),
            )
            if (text := _named_path(written, ref, start, there, content, anchors)) != written:
                new[written] = text
            continue
        link, was = relative_link(place.path(path), there), split_destination(written)[0]
        if link != as_destination(was).removeprefix("./").rstrip("/") and was not in ("./", ""):
            new[written] = link + "/" * was.endswith("/") + ref.suffix
    return new


def _named_path(
    written: str, ref: Ref, start: str, there: str, content: Content, anchors: Collection[str]
) -> str:
    """A path that is no link, from the folder `start` to `there`. It is the same in every target.

    A path from the skill's folder works in every host. One of the `anchors` works too, and so is kept.
    """
    reference = Reference(written, ref.kind, split_anchor(written)[1], "", 0)
    anchor, rest = anchor_of(reference), reference.path.removeprefix("./").rstrip("/")
    if ref.kind in (PLAIN, SKILL) and posixpath.normpath(f"{start}/{rest}") == there:
        return written
    if ref.kind in (PLAIN, PLUGIN) and PLUGIN in anchors and rest == f"skills/{there}":
        return written
    # What the host runs itself starts in the project, and what it allows must match the command.
    is_run = "inline-shell" in content.features or any(
        anchor in str(content.frontmatter.get(key, "")) for key in ("hooks", "allowed-tools")
    )
    if ref.kind == HOST and (is_run or HOST in anchors):
        return spelt(reference, "", there, anchor)
    if ref.kind == SKILL and (is_run or SKILL in anchors):
        return spelt(reference, start, there, anchor)
    if ref.kind == PLUGIN and anchor in str(content.frontmatter.get("hooks", "")):
        return written
    return spelt(
        reference, start, there, SKILL_FOLDER * (ref.kind == PLUGIN and (is_run or SKILL in anchors))
    )


def _working_anchors(library: Library, target: Target) -> tuple[str, ...]:
    if not target.path:  # a bundle's paths are spelt when it is known where it goes
        return HOST, PLUGIN, SKILL
    return (PLUGIN, SKILL) if all(one.name == "plugin" for one in library.settings.targets) else ()


def _clashes(one: Built, target: Target) -> list[Diagnostic]:
    """Generated and bundled files must not land on the skill's own, on any file system."""
    taken: dict[str, str] = {}
    if one.kind == "category" and target.listing != "flat" and one.place.listed:
        taken[NESTED_FOLDER] = "the folder of the category's members"
    problems = []
    for path, file in one.files.items():
        built = one.place.entry if path == ENTRY else path
        for step, spelling in (
            (built, f"the file {path}"),
            *((up, f"the folder {up}") for up in ancestors(built)),
        ):
            if (other := taken.setdefault(folded(step), spelling)) != spelling:
                problems.append(
                    rules.OUTPUT_CLASH.at(file.source, f"in {one.name}, {spelling} clashes with {other}")
                )
    return problems
