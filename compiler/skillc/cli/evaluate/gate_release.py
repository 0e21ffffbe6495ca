"""Runs and prints the release gate, for `gate --release`."""

import os
from typing import NamedTuple

from skillc.base.text import count, shorten
from skillc.cli.evaluate.eval_options import resumable
from skillc.cli.output import FEW, diagnostics_json, progress, say, say_json, show_diagnostics
from skillc.core.engine.workspace import open_library, require_root
from skillc.core.source.model import Record
from skillc.evaluate.release.gate import Release, assess, decide
from skillc.evaluate.release.model import ALTERED, FAILED, GOOD, LAYERS, MISSING, NOT_APPLICABLE, PASSED
from skillc.evaluate.release.report import report_path, revision_of, withdraw_report, write_report

_WORDS = {MISSING: "no evidence", NOT_APPLICABLE: "not applicable"}
_COLOURS = {PASSED: "green", NOT_APPLICABLE: None, FAILED: "red", ALTERED: "red"}


class ReleaseOptions(NamedTuple):
    skills: tuple[str, ...]
    fixture: bool
    attestation: str | None
    trusted: str | None
    out: str | None
    strict: bool
    verbose: bool
    as_json: bool


def run_release_gate(request: ReleaseOptions) -> bool:
    """Whether the gate passes."""
    withdraw_report(path := report_path(os.path.realpath(require_root(".")), request.out))
    with open_library(".") as work, resumable():
        revision = revision_of(work)
        release = assess(work, request.skills, progress, strict=request.strict)
    found, diagnostics = decide(
        release, work.root, request.attestation, request.trusted, fixture=request.fixture
    )
    found |= revision
    found["report"], passed = os.path.relpath(path), bool(found["passed"])
    write_report(path, release, found)
    if request.as_json:
        say_json(found | {"diagnostics": diagnostics_json(diagnostics)})
    else:
        _show_layers(release, request.verbose)
        show_diagnostics(diagnostics, verbose=request.verbose)
        say(f"\nEvidence root: {release.evidence_root}\nReport: {found['report']}")
        say(_conclusion(release, found), "green" if passed else "red", bold=True)
    return passed


def _show_layers(release: Release, verbose: bool) -> None:
    for layer in LAYERS:
        status = release.status(layer)
        words = _WORDS.get(status, status) + " (synthetic)" * release.synthetic(layer)
        say(f"{layer:<10} {words}", _COLOURS.get(status, "yellow"), bold=True)
        # Skills with the same thing to say share a line.
        lines: dict[str, list[str]] = {}
        for one in release.candidates:
            for check in (check for check in one.layers[layer] if verbose or check.status not in GOOD):
                line = f"{check.name}: {_WORDS.get(check.status, check.status)}: {check.detail}"
                lines.setdefault(line, []).append(one.name)
        for line, names in list(lines.items())[: None if verbose else FEW]:
            who = ", ".join(names) if verbose or len(names) < 3 else count(len(names), "skill")
            say(f"  {who}: {line if verbose else shorten(line, 400)}")
        if not verbose and len(lines) > FEW:
            say(f"  ... and {len(lines) - FEW:,} more (--verbose lists them)")


def _conclusion(release: Release, found: Record) -> str:
    if found["productionReady"]:
        return "Ready for production."
    if behind := [layer for layer in LAYERS if release.status(layer) not in GOOD]:
        return f"Not ready: {', '.join(behind)} did not pass."
    if found["fixture"]:
        return "Every layer passes as a fixture. That does not make it ready for production."
    if not release.local_evidence_ready:
        return "Not ready: every layer passes, but on synthetic evidence. Run the cases in a real host."
    return f"Not ready: every layer passes, but {found['attestation']['reason']}."
