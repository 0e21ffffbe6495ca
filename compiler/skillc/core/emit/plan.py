"""Everything that a library generates. Build, dry run and drift check all consume this one plan."""

from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG, MANIFEST, is_within
from skillc.base.text import did_you_mean, some
from skillc.core.emit import rules
from skillc.core.emit.indexes import index_files
from skillc.core.emit.layout import matching
from skillc.core.emit.manifest import render_manifest
from skillc.core.emit.plugins import Plugin, plugin_files, plugins_of
from skillc.core.emit.projection import Projection, project
from skillc.core.emit.readme import Region, readme_regions
from skillc.core.source.model import Library, Target
from skillc.core.source.records import YamlLoader
from skillc.core.source.rules import CONTRADICTION, OUTPUT_PATH
from skillc.core.source.settings import resolve_output
from skillc.core.trees.tree import File


class Plan(NamedTuple):
    files: dict[str, File]  # by path in the library, the manifest included
    regions: dict[str, Region]
    projections: list[Projection]  # one for each output folder
    diagnostics: list[Diagnostic]

    @property
    def roots(self) -> list[str]:
        return [projection.target.path for projection in self.projections]

    @property
    def folders(self) -> list[str]:
        """The skill folders directly in each root."""
        return [
            f"{p.target.path}/{name}"
            for p in self.projections
            for name, one in p.skills.items()
            if one.place.listed
        ]


def make_plan(library: Library, *, indexes: bool = True) -> Plan:
    """For a library with no errors. Without `indexes` it leaves out `build/`, which reports nothing."""
    records = YamlLoader(library.tree)
    problems = records.diagnostics
    _check_selectors(library, records)
    plugins = plugins_of(library)
    projections = _projections(library, _targets(library, plugins, records))
    loose = (index_files(library) if indexes else {}) | plugin_files(library, plugins)
    regions = readme_regions(library, problems)
    files: dict[str, File] = {}
    for projection in projections:
        root = projection.target.path
        problems += projection.diagnostics
        files.update(
            zip([f"{root}/{path}" for path in projection.files], projection.files.values(), strict=True)
        )
        for path in (*loose, *regions):
            if is_within(path, root):
                problems.append(OUTPUT_PATH.at(CONFIG, f"{path} would be inside the output folder {root}"))
    files |= loose
    if indexes:
        digests = {path: region.digest for path, region in regions.items()}
        files[MANIFEST] = File.of(render_manifest(files, digests), "")
    return Plan(files, regions, projections, sorted(set(problems)))


def _targets(library: Library, plugins: list[Plugin], records: YamlLoader) -> list[Target]:
    targets = list(library.settings.targets)
    split = library.settings.data.get("plugins", "library")
    if split == "library":
        return targets
    if not any(plugin.folder for plugin in plugins):
        message = f"`plugins: {split}` needs a `name`, the `plugin` target and at least one of its {split}"
        records.report(CONTRADICTION, CONFIG, ("plugins",), message)
        return targets
    for plugin in plugins:
        path, problem = resolve_output(library.tree, plugin.target.path)
        if problem or path != plugin.target.path:
            records.add(OUTPUT_PATH.at(plugin.target.path, f"this folder {problem or 'is behind a symlink'}"))
    kept = [target for target in targets if target.name != "plugin" or target.also]
    return [plugin.target for plugin in plugins] + kept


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
                    records.report(
                        rules.EMPTY_SELECTOR, CONFIG, ("targets", target.name, option, number), message
                    )
