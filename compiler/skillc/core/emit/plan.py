"""Everything that a library generates. Build, dry run and drift check all consume this one plan."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import BUILD, CONFIG, MANIFEST, is_within
from skillc.base.text import did_you_mean, some
from skillc.core.emit import rules
from skillc.core.emit.indexes import index_files
from skillc.core.emit.manifest import render_manifest
from skillc.core.emit.manifest_edits import ManifestEdit, manifest_edits
from skillc.core.emit.plugins import plugin_files, plugin_targets
from skillc.core.emit.projection import Projection, in_place_projections, project
from skillc.core.emit.readme import Region, readme_regions
from skillc.core.source.model import Library, Target
from skillc.core.source.plugins import MARKETPLACES
from skillc.core.source.records import YamlLoader
from skillc.core.source.rules import CONTRADICTION, OUTPUT_PATH
from skillc.core.source.selectors import matching
from skillc.core.source.settings import HOST_TARGETS, resolve_output
from skillc.core.trees.tree import File

_MARKETPLACES = tuple(MARKETPLACES.values())


class HostOutputs(NamedTuple):
    """The plugins as they are compiled for hosts."""

    files: dict[str, File]
    folders: list[str]  # of skills
    diagnostics: list[Diagnostic]


class Plan(NamedTuple):
    files: dict[str, File]  # by path in the library, the manifest included
    regions: dict[str, Region]
    projections: list[Projection]  # one for each output folder
    diagnostics: list[Diagnostic]
    edits: Mapping[str, ManifestEdit] = {}  # to the manifests that people wrote
    summaries: Collection[str] = ()  # the files that describe several skills
    host_roots: Collection[str] = ()
    host_folders: Collection[str] = ()

    @property
    def roots(self) -> list[str]:
        return [*(one.target.path for one in self.projections if not one.target.in_place), *self.host_roots]

    @property
    def folders(self) -> list[str]:
        """The skill folders directly in each root, and those of the hosts' plugins."""
        return [*self.host_folders] + [
            f"{p.target.path}/{one.place.folder}"
            for p in self.projections
            for one in p.skills.values()
            if one.place.listed and not p.target.in_place
        ]


def make_plan(library: Library, *, indexes: bool = True, hosts: HostOutputs | None = None) -> Plan:
    """For a library with no errors. Without `indexes` it leaves out `build/`, which reports nothing."""
    records = YamlLoader(library.tree)
    problems = records.diagnostics
    _check_selectors(library, records)
    plugins = plugin_targets(library)
    projections = _projections(library, _targets(library, plugins, records))
    loose = (index_files(library) if indexes else {}) | plugin_files(library, plugins)
    regions = readme_regions(library, problems)
    files: dict[str, File] = {}
    summaries = [path for path in loose if path.startswith(f"{BUILD}/") or path in MARKETPLACES.values()]
    for projection in projections:
        root = projection.target.path
        problems += projection.diagnostics
        files.update(
            zip([f"{root}/{path}" for path in projection.files], projection.files.values(), strict=True)
        )
        for one in (projection.skills[name] for name in _groups(library) if name in projection.skills):
            own = one.skill.content_for(projection.target.name).files if one.skill else {}
            made = (path for path, file in one.files.items() if path not in own and file.content is not None)
            summaries += (f"{root}/{one.place.path(path)}" for path in made)
        for path in (*loose, *regions):
            if is_within(path, root):
                problems.append(OUTPUT_PATH.at(CONFIG, f"{path} would be inside the output folder {root}"))
    host_roots = [target.path for target in library.settings.targets if target.name in HOST_TARGETS]
    for root in host_roots:
        for path in (one for one in (*loose, *regions, *files) if is_within(one, root)):
            problems.append(OUTPUT_PATH.at(CONFIG, f"{path} would be inside the output folder {root}"))
    files |= loose
    if hosts:
        files |= hosts.files
        problems += hosts.diagnostics
        summaries += (path for path in hosts.files if path not in loose and path.endswith(_MARKETPLACES))
    if indexes:
        files[MANIFEST] = File.of(render_manifest(files, dict.fromkeys(regions, ""), {*summaries}), "")
    projections += in_place_projections(library) if library.settings.in_place else []
    edits = manifest_edits(library, problems) if library.plugins or library.marketplaces else {}
    return Plan(
        files,
        regions,
        projections,
        sorted(set(problems)),
        edits,
        summaries,
        host_roots,
        hosts.folders if hosts else (),
    )


def _groups(library: Library) -> list[str]:
    return [
        *(one.skill_name for one in library.categories.values()),
        *(p.skill_name for p in library.packs.values()),
    ]


def _targets(library: Library, plugins: dict[str, Target], records: YamlLoader) -> list[Target]:
    targets = [target for target in library.settings.targets if target.name not in HOST_TARGETS]
    split = library.settings.data.get("plugins", "library")
    if split == "library":
        return targets
    if not any(target.within for target in plugins.values()):
        message = f"`plugins: {split}` needs a `name`, the `plugin` target and at least one of its {split}"
        records.report(CONTRADICTION, CONFIG, ("plugins",), message)
        return targets
    for target in plugins.values():
        path, problem = resolve_output(library.tree, target.path)
        if problem or path != target.path:
            records.add(OUTPUT_PATH.at(target.path, f"this folder {problem or 'is behind a symlink'}"))
    return [*plugins.values(), *(target for target in targets if target.name != "plugin" or target.also)]


def _projections(library: Library, targets: list[Target]) -> list[Projection]:
    """Targets with the same options get the same files, unless a template tells them apart."""
    varied = {name for skill in library.skills.values() for name in skill.variants} | {*library.held_back}
    made: dict[Target, Projection] = {}
    projections = []
    for target in targets:
        key = target._replace(name=target.name if target.name in varied else "", path="", also=())
        if key not in made:
            made[key] = project(library, target)
        projections.append(made[key]._replace(target=target))
    in_plugins = {
        name for projection in projections if projection.target.within for name in projection.skills
    }
    if in_plugins and (left := [name for name in library.skills if name not in in_plugins]):
        fix = "Put each in a pack or category, or use `plugins: library`."
        projections[0].diagnostics.append(rules.LEFT_OUT.at(CONFIG, f"no plugin has {some(left)}", fix=fix))
    built = {name for projection in projections for name in projection.skills}
    if "outputs" in library.settings.data and (
        left := [name for name in library.skills if name not in built]
    ):
        fix = "Name it under one of the `outputs` in skillc.yaml."
        projections[0].diagnostics.append(rules.LEFT_OUT.at(CONFIG, f"no output has {some(left)}", fix=fix))
    return projections


def _check_selectors(library: Library, records: YamlLoader) -> None:
    for target in library.settings.targets:
        for option in ("include", "exclude", "pinned"):
            for number, selector in enumerate(getattr(target, option)):
                if not matching(library, selector) and "*" not in selector:
                    known = [
                        *library.skills,
                        *(f"category:{c}" for c in library.categories),
                        *(f"pack:{p}" for p in library.packs),
                    ]
                    message = f'"{selector}" names nothing{did_you_mean(selector, known)}'
                    is_output = target.path in library.settings.data.get("outputs", ())
                    keys = ("outputs", target.path) if is_output else ("targets", target.name, option)
                    records.report(rules.EMPTY_SELECTOR, CONFIG, (*keys, number), message)
