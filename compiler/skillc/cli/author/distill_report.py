"""What `distill` prints."""

from collections import Counter
from typing import Any

from skillc.author.distill.audit import Audit
from skillc.author.distill.candidates import Candidate
from skillc.author.distill.contrast import NO_FAILURES
from skillc.author.distill.drafting import CANDIDATES, pattern_path
from skillc.author.distill.runs import Run
from skillc.author.distill.traces.model import HELD_OUT, TRAIN, UNUSED
from skillc.base.text import count, shorten, some
from skillc.cli.output import FEW, say

_NO_OUTCOME = "with no outcome"
_TALLIES = {
    "training": TRAIN,
    "heldOut": HELD_OUT,
    "failed": "failed",
    "unused": UNUSED,
    "noOutcome": _NO_OUTCOME,
}
_WHY_NOT = {
    "agreement": "too few successful runs take the same steps",
    "contrast": "failed runs take the same steps about as often",
    "specific": "the shared steps are generic",
}
_PATTERN_OUTCOMES = {
    "drafted": "drafted",
    "kept": "left as it is",
    "unsafe": "not written: it fails the safety lint",
}


def as_json(
    runs: list[Run], skipped: list[str], candidates: list[Candidate], audit: Audit, patterns: dict[str, str]
) -> dict[str, Any]:
    tally = Counter(map(_kind_of, runs))
    return {
        "traces": {key: tally[kind] for key, kind in _TALLIES.items()},
        "skipped": skipped,
        "candidates": [_as_record(candidate, audit) for candidate in candidates],
        "patterns": [{"id": one, "path": pattern_path(one), "status": how} for one, how in patterns.items()],
    }


def _kind_of(run: Run) -> str:
    if run.succeeded is None:
        return _NO_OUTCOME
    return run.split if run.succeeded or run.split == UNUSED else "failed"


def show_traces(runs: list[Run], skipped: list[str], verbose: bool) -> None:
    tally = Counter(map(_kind_of, runs))
    kinds = ", ".join(f"{tally[kind]:,} {kind}" for kind in _TALLIES.values() if tally[kind])
    say(f"{count(len(runs), 'trace')} of {count(len({run.family for run in runs}), 'task')}: {kinds}")
    for line in skipped[: None if verbose else FEW]:
        say(f"Skipped {line}", "yellow")
    if not verbose and len(skipped) > FEW:
        say(f"... and {len(skipped) - FEW:,} more (--verbose lists them)")
    if tally[_NO_OUTCOME]:
        say("A trace with no outcome is not used. Give --outcome success, and --failed PATH for failures.")


def show_candidates(
    candidates: list[Candidate], audit: Audit, patterns: dict[str, str], verbose: bool
) -> None:
    """Among many, the families that give nothing are only named."""
    unshown: dict[str, list[str]] = {}
    for candidate in candidates:
        if verbose or len(candidates) <= FEW or candidate.entry or candidate.model:
            _show(candidate, audit)
        else:
            gate = next(gate.name for gate in candidate.gates if not gate.passed)
            unshown.setdefault(gate, []).append(candidate.name)
    say()
    for gate, names in sorted(unshown.items()):
        say(f"No candidate where {_WHY_NOT[gate]}: {some(names)}.")
    if unshown:
        say("--verbose shows their gates, and --task NAME treats several tasks as one.")
    alike: dict[tuple[str, ...], list[str]] = {}
    for candidate in (one for one in candidates if one.entry):
        alike.setdefault(tuple(step["intent"] for step in candidate.steps), []).append(candidate.name)
    for names in (names for names in alike.values() if len(names) > 1):
        say(f"These have the same steps, so approve only one of them: {', '.join(names)}.", "yellow")
    for pattern_id, outcome in patterns.items():
        say(f"Pattern {pattern_path(pattern_id)}: {_PATTERN_OUTCOMES[outcome]}")


def _as_record(candidate: Candidate, audit: Audit) -> dict[str, Any]:
    return {
        "name": candidate.name,
        "path": f"{CANDIDATES}/{candidate.name}" if candidate.entry else None,
        "ready": candidate.ready,
        "approved": bool(audit.approval_of(candidate)),
        "model": candidate.model or None,
        "steps": candidate.steps if candidate.entry else [],
        "sources": candidate.sources,
        "heldOut": candidate.held_out,
        "gates": [gate._asdict() for gate in candidate.gates],
    }


def _show(candidate: Candidate, audit: Audit) -> None:
    name = candidate.name
    say(f"\n{name}: " + (f"{CANDIDATES}/{name}/" if candidate.entry else "no candidate"), bold=True)
    first = next(iter(candidate.training), None)
    if task := first and first.quote(first.transcript.request, (), 2):
        say(f"  Asked: {shorten(task, 100)}")
    if candidate.model:
        say(f"  Model-written, by {candidate.model}, from these steps:")
    for number, step in enumerate(candidate.steps, 1):
        say(f"  {number}. {step['intent']} ({', '.join(step['tools'])})")
    for gate in candidate.gates:
        if gate.detail == NO_FAILURES:
            say(f"  n/a  {gate.name}: {gate.detail}", "yellow")
            continue
        say(
            f"  {'pass' if gate.passed else 'FAIL'} {gate.name}: {gate.detail}",
            "green" if gate.passed else "red",
        )
    if earlier := audit.approval_of(candidate):
        say(f"  Approved already, as version {earlier['version']}.0.0.")
    elif candidate.ready:
        say(f"  To approve it, run this again with --approve {name} --by PERSON --reason TEXT.")
