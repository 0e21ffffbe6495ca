"""Whether a harness can run, and whether its host finds the built skills."""

from skillc.core.source.model import Library, Record
from skillc.evaluate.evals.trials.plans import BuiltSkills, HarnessBlocked, describe
from skillc.evaluate.evals.trials.recording import Masker
from skillc.evaluate.harness.protocol import READ, Blocked, Harness
from skillc.evaluate.harness.workspace import WorkspaceTemplate, open_file_store


def readiness(harness: Harness, *, named: bool, probe: bool) -> Record:
    """Unless the user named it, nothing that a library's own settings choose is started."""
    row = {"name": harness.name, "adapter": harness.adapter, "tested": harness.tested, "version": ""}
    row |= {"model": harness.model}
    if not named and not {"command", "env"}.isdisjoint(harness.settings):
        note = f"skillc.yaml chooses its program; `skillc harness status {harness.name}` starts it"
        return row | {"status": "unchecked", "blocked": None, "note": note}
    version, blocked = harness.health()
    if probe and not blocked:
        with WorkspaceTemplate().workspace() as empty:
            blocked = harness.run(empty, "Reply with the word: ready", READ).blocked
    if blocked:
        shown = Masker(harness.env)(blocked._asdict())
        return row | {"version": version, "status": "blocked", "blocked": shown, "note": shown["detail"]}
    note = "its provider answered" if probe else "its provider was not asked; --probe does that"
    note = "synthetic: certifies nothing" if harness.synthetic else note
    return row | {
        "version": version,
        "status": "ready" if probe else "installed",
        "blocked": None,
        "note": note,
    }


def discovery(library: Library, harness: Harness) -> Record:
    version, catalog = describe(harness, READ)["version"], BuiltSkills(library, harness.target).catalog
    with open_file_store() as store, store.setting(harness.skills_folder, catalog).workspace() as workspace:
        found = harness.discover(workspace)
    if isinstance(found, Blocked):
        raise HarnessBlocked(harness, found)
    expected = {name for name, placed in catalog.items() if placed.built.place.listed}
    return {
        "harness": harness.name,
        "version": version,
        "skills": found,
        "expected": sorted(expected),
        "missing": sorted(expected.difference(found)),
        "unexpected": sorted(set(found) - expected),
    }
