"""Scans what is about to leave the library. It reports, and never changes a byte."""

from collections.abc import Iterable

from skillc.base.diagnostics import Diagnostic, freeze, thaw
from skillc.base.parallel import parallel_map
from skillc.core.source.model import Library
from skillc.core.trees.tree import File, Tree
from skillc.evaluate.lint.safety import scan_file
from skillc.ship import rules
from skillc.ship.bundle import BUNDLE_MANIFEST, Bundle


def screen(library: Library, bundles: list[Bundle], also: Iterable[File] = ()) -> list[Diagnostic]:
    """The bytes that ship are scanned, since a template can put a secret where no source has one."""
    found = [warning for bundle in bundles for warning in bundle.warnings]
    for bundle in bundles:
        if BUNDLE_MANIFEST in bundle.manifest["files"]:
            message = f"the bundle of {bundle.name} needs this path for its manifest"
            found.append(rules.MANIFEST_TAKEN.at(bundle.files[BUNDLE_MANIFEST].source, message))
    files = [file for bundle in bundles for file in bundle.files.values() if file.source]
    if risks := scan(library.tree, [*files, *also]):
        from skillc.evaluate.lint.library import lint_library

        paths = {risk.path for risk in risks}
        owners = {path: name for name, one in library.skills.items() for path in one.sources.values()}
        # Linting only the skills that have a finding saves most of a second on a thousand.
        names = {owners[path] for path in paths} if paths <= owners.keys() else None

        # What the library has told lint to pass over, such as a made-up key in an example, may ship.
        def findings(suppress: bool) -> set[tuple[str, str, str]]:
            linted = lint_library(library, names, suppress=suppress)
            return {(one.path, one.code, one.message) for one in linted.diagnostics}

        excused = findings(False) - findings(True)
        found += [risk for risk in risks if (risk.path, risk.code, risk.message) not in excused]
    return sorted(set(found))


def scan(tree: Tree, files: Iterable[File]) -> list[Diagnostic]:
    def work(file: File) -> list[tuple[object, ...]]:
        return freeze(scan_file(tree.content(file), file.source))

    return [found for rows in parallel_map(work, list(dict.fromkeys(files))) for found in thaw(rows)]
