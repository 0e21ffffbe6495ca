"""The packaging layer's checks: a clean install that matches its manifest, and current outputs."""

import tempfile
from collections.abc import Sequence

from skillc.base.diagnostics import errors
from skillc.core.engine.build import check
from skillc.core.source.model import Library
from skillc.core.trees.work import WorkTree
from skillc.evaluate.release.model import Check, verdict
from skillc.evaluate.release.static_checks import spelt
from skillc.ship.bundler import Bundler
from skillc.ship.installing.destination import Destination
from skillc.ship.installing.placement import Placement
from skillc.ship.installing.sources import library_versions
from skillc.ship.installing.steps import step_to
from skillc.ship.verify import check_folder


def install_cleanly(library: Library, names: Sequence[str]) -> dict[str, tuple[str, Check]]:
    """Install the skills in an empty project and read them back. Gives each one's digest and check."""
    offers, found = library_versions(Bundler(library), None), {}
    with tempfile.TemporaryDirectory(prefix="skillc-") as project:
        destination = Destination(project, user=False)
        hosts = [destination.hosts["codex"]]
        steps = [
            step_to(destination, offers[n][0], None, hosts, {"source": "."}) for n in names if n in offers
        ]
        Placement(destination, {}, steps, keep_edits=False, force=False).write()
        installed = WorkTree(project)
        for name, _, entry, bundle, _ in steps:
            assert entry and bundle
            _, files, problems = check_folder(installed, destination.places(name, entry)[0])
            problems = [*errors(problems), *bundle.warnings]
            sound = f"its {len(files):,} files match the manifest"
            found[name] = bundle.digest, verdict("clean install", spelt(problems), sound)
    unbuilt = verdict("clean install", ["a canary holds this skill back from the bundles"], "")
    return {name: found.get(name, ("", unbuilt)) for name in names}


def outputs_current(work: WorkTree) -> Check:
    drift = [f"{change.path} is {change.status}" for change in check(work).changes]
    return verdict("outputs", drift, "they are what the sources compile to")
