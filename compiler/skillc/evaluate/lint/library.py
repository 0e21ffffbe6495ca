"""Lints a loaded library. Only the skills whose files have changed are read again."""

from collections.abc import Collection, Iterator

from skillc.base.diagnostics import Diagnostic, errors, thaw
from skillc.base.paths import (
    CONFIG,
    DATASETS,
    EVALS,
    KNOWLEDGE,
    PACKS,
    PATTERNS,
    SHARED,
    TAXONOMY,
    ancestors,
    basename,
    is_junk,
    join,
)
from skillc.core.source.model import Library
from skillc.core.source.records import YAML_SUFFIXES, not_read
from skillc.core.source.rules import NEEDS_REPAIR
from skillc.core.trees.tree import CREDENTIAL, FILE, IGNORED, Tree
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.comments import Comment
from skillc.evaluate.lint.lookalikes import start_on_library
from skillc.evaluate.lint.skill import Checked, check_file, check_skill, source_paths
from skillc.evaluate.lint.suppression import Findings, apply_settings
from skillc.evaluate.lint.wording import check_written

_JOBS_FOR_A_PROCESS = 50
_READ_FOLDERS = (f"{PACKS}/", f"{PATTERNS}/", f"{DATASETS}/")


def lint_library(
    library: Library, skills: Collection[str] | None = None, *, suppress: bool = True
) -> Findings:
    """The library's own diagnostics and lint's, for all of it or for the named skills.

    Without `suppress`, nothing that the library says of itself can hide or lower a finding.
    """
    chosen = (
        library.skills.values() if skills is None else [s for n, s in library.skills.items() if n in skills]
    )
    sources = {skill.name: source_paths(skill) for skill in chosen}
    owned = {path for paths in sources.values() for path in paths}
    # No build copies a credential file, but Git would.
    private = (one.path for one in library.found.left_out if one.reason == CREDENTIAL)
    others = dict.fromkeys(filter(None, map(library.tree.find, private)), False)
    found = [one for one in library.diagnostics if one.code != NEEDS_REPAIR.code]  # lint says more of it
    if skills is None:
        others |= _records(library.tree, found) if library.settings.sources else {}
        others |= {path: "/evals/" not in path for path in _sources_of_no_skill(library, owned, found)}
        if library.plugins or library.marketplaces:
            from skillc.evaluate.lint.plugins import check_rooted_paths, other_files

            found += check_rooted_paths(library)
            others = {path: False for path in other_files(library, found) if path not in owned} | others
            plugins = library.plugins.values()
            for component in (one for plugin in plugins for one in plugin.components):
                found += check_written(component.description, component.path)
            others |= {
                real: True for p in plugins for path in p.declaring_files if (real := library.tree.find(path))
            }
            others |= {
                path: True
                for s in library.skills.values()
                for path in s.content.uses
                if library.tree.kind(path) == FILE and path not in owned
            }
    lookalikes = start_on_library(library)
    try:
        checked = _checked(library, sources, others)
    finally:
        found += lookalikes()
    found += _without_borrowed(library, thaw(row for rows, _ in checked for row in rows))
    ordered = sorted(set(found))
    comments = {Comment._make(row) for _, rows in checked for row in rows}
    findings = apply_settings(library, ordered, comments) if suppress else Findings(ordered)
    if skills is None:
        return findings
    folders = {skill.folder for skill in chosen}
    unloaded = set(skills) - sources.keys()

    def is_chosen(path: str) -> bool:
        return path in owned or any(up in folders or basename(up) in unloaded for up in ancestors(path))

    return findings._replace(diagnostics=[one for one in findings.diagnostics if is_chosen(one.path)])


def _checked(library: Library, sources: dict[str, list[str]], others: dict[str, bool]) -> list[Checked]:
    tree, settings = library.tree, library.settings.data.get("lint", {})
    policy = {key: value for key, value in settings.items() if key not in ("rules", "ignore", "baseline")}
    paths = {library.skills[name].folder: some for name, some in sources.items()}
    prompts = {c.path for one in library.plugins.values() for c in one.components if c.path.endswith(".md")}
    files = [(path, reaches_agent, path in prompts) for path, reaches_agent in others.items()]
    return check_skill.each(
        tree,
        [(library.skills[name].folder, library.skills[name], policy) for name in sources],
        prepare=lambda folders: tree.files(path for folder in folders for path in paths[folder]),
        per_worker=_JOBS_FOR_A_PROCESS,
    ) + check_file.each(tree, files, prepare=tree.files, per_worker=_JOBS_FOR_A_PROCESS)


def _records(tree: Tree, problems: list[Diagnostic]) -> dict[str, bool]:
    """The library's other files, each with whether its text reaches an agent."""
    found = {path: path == TAXONOMY for path in (CONFIG, TAXONOMY) if tree.kind(path) == FILE}
    for folder in (PACKS, KNOWLEDGE, EVALS):
        paths = [path for path, kind in tree.walk(folder) if kind == FILE and not is_junk(basename(path))]
        ignored = tree.ignored(paths)
        for path, why in ignored.items():
            if why.reason == IGNORED and path.endswith(YAML_SUFFIXES) and path.startswith(_READ_FOLDERS):
                problems.append(not_read(path, why.detail))
        found |= {path: folder == PACKS for path in paths if path not in ignored}
    return found


def _sources_of_no_skill(library: Library, owned: set[str], found: list[Diagnostic]) -> Iterator[str]:
    """The files of skills that did not load, and shared files that nothing uses, which are reported."""
    yield from (real for own in library.found.skills.values() for real in own.values() if real not in owned)
    for path, real in library.found.shared.items():
        if real not in owned:
            yield real
            if not errors(library.diagnostics) and basename(path).lower() != "readme.md":
                fix = "Link to it or include it from a skill, or remove it."
                found.append(rules.ORPHAN.at(f"{SHARED}/{path}", "no skill uses this shared file", fix=fix))


def _without_borrowed(library: Library, found: list[Diagnostic]) -> list[Diagnostic]:
    """A file that another skill links to is no orphan."""
    borrowed = {
        join(library.skills[ref.skill].folder, ref.path)
        for skill in library.skills.values()
        for refs in skill.content.links.values()
        for ref in refs.values()
        if ref.skill != skill.name and ref.skill in library.skills
    }
    return [one for one in found if one.code != rules.ORPHAN.code or one.path not in borrowed]
