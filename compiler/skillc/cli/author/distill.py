"""`distill`."""

from collections import Counter
from typing import Any

import click

from skillc.author.distill.audit import Audit
from skillc.author.distill.candidates import Candidate, distil
from skillc.author.distill.drafting import CANDIDATES, draft, pattern_path
from skillc.author.distill.runs import HELD_OUT, TRAIN, UNUSED, read_runs
from skillc.base.errors import UsageError
from skillc.base.text import count, did_you_mean
from skillc.cli.options import common_options, dry_run_option, force_option
from skillc.cli.output import finish, say, say_json
from skillc.core.engine.workspace import open_sources
from skillc.core.trees.work import WorkTree

_TALLIES = {"training": TRAIN, "heldOut": HELD_OUT, "failed": "failed", "unused": UNUSED}
_PATTERN_OUTCOMES = {
    "drafted": "drafted",
    "kept": "left as it is",
    "unsafe": "not written: it fails the safety lint",
}


@click.command()
@click.argument("traces", metavar="TRACES...", nargs=-1, required=True, type=click.Path(exists=True))
@click.option("--family", metavar="FAMILY", help="Only this task family.")
@click.option("--name", metavar="NAME", help="With --family, the skill's name; by default, the family's.")
@click.option("--approve", "approved", metavar="NAME", help="Move this candidate into skill-src/.")
@click.option("--by", metavar="PERSON", help="Who approves it.")
@click.option("--reason", metavar="TEXT", help="Why they approve it.")
@click.option("--key", type=click.Path(dir_okay=False), help="The SSH key that signs the approval.")
@force_option
@dry_run_option
@common_options
def distill(
    traces: tuple[str, ...],
    family: str | None,
    name: str | None,
    approved: str | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Draft skills from successful runs, and patterns from recoveries. No model is used.

    TRACES are JSONL files of trajectories, raw traces of `eval tasks`, or folders of either.
    Candidates wait in knowledge/distill/. Read one, then run the same command with --approve.
    """
    if not bool(approved) == bool(options["by"]) == bool(options["reason"]):
        raise UsageError("--approve NAME, --by PERSON and --reason TEXT go together")
    work, runs = open_sources(".", dry_run=options["dry_run"]), read_runs(traces)
    candidates = distil(runs, family, name)
    if approved:
        _approve(work, candidates, approved, options, as_json)
        return
    audit = Audit(work)
    patterns = draft(work, audit, candidates, force=options["force"], dry_run=options["dry_run"])
    drafted = [candidate for candidate in candidates if candidate.steps]
    ok = bool(drafted or patterns) and all(one.ready for one in drafted) and "unsafe" not in patterns.values()
    tally = Counter(run.split if run.succeeded or run.split == UNUSED else "failed" for run in runs)
    if as_json:
        report = {
            "ok": ok,
            "dryRun": options["dry_run"],
            "traces": {key: tally[kind] for key, kind in _TALLIES.items()},
            "candidates": [_as_record(candidate, audit) for candidate in candidates],
            "patterns": [
                {"id": one, "path": pattern_path(one), "status": how} for one, how in patterns.items()
            ],
        }
        say_json(report)
        finish(ok)
    say(f"{count(len(runs), 'trace')}: " + ", ".join(f"{tally[kind]:,} {kind}" for kind in _TALLIES.values()))
    for candidate in candidates:
        _show(candidate, audit)
        for pattern_id in candidate.patterns:
            say(f"  pattern {pattern_path(pattern_id)}: {_PATTERN_OUTCOMES[patterns[pattern_id]]}")
    if options["dry_run"]:
        say("\nNothing was written.")
    finish(ok)


def _as_record(candidate: Candidate, audit: Audit) -> dict[str, Any]:
    return {
        "name": candidate.name,
        "path": f"{CANDIDATES}/{candidate.name}" if candidate.steps else None,
        "ready": candidate.ready,
        "approved": bool(audit.approval_of(candidate)),
        "steps": candidate.steps,
        "sources": candidate.sources,
        "heldOut": candidate.held_out,
        "gates": [gate._asdict() for gate in candidate.gates],
    }


def _show(candidate: Candidate, audit: Audit) -> None:
    name = candidate.name
    say(f"\n{name}: " + (f"{CANDIDATES}/{name}/" if candidate.steps else "no candidate"), bold=True)
    for number, step in enumerate(candidate.steps, 1):
        say(f"  {number}. {step['intent']} ({', '.join(step['tools'])})")
    for gate in candidate.gates:
        say(
            f"  {'pass' if gate.passed else 'FAIL'} {gate.name}: {gate.detail}",
            "green" if gate.passed else "red",
        )
    if earlier := audit.approval_of(candidate):
        say(f"  Approved already, as version {earlier['version']}.0.0.")
    elif candidate.ready:
        say(f"  To adopt it, run this again with --approve {name} --by PERSON --reason TEXT.")


def _approve(
    work: WorkTree, candidates: list[Candidate], name: str, options: dict[str, Any], as_json: bool
) -> None:
    from skillc.author.distill.approval import ApprovalOptions, approve_candidate
    from skillc.govern.policy import Signer

    by_name = {candidate.name: candidate for candidate in candidates}
    if name not in by_name:
        raise UsageError(f'these traces give no candidate "{name}"{did_you_mean(name, by_name)}')
    request = ApprovalOptions(
        Signer(options["by"], options["key"]), options["reason"], options["force"], options["dry_run"]
    )
    patterns = [pattern_id for candidate in candidates for pattern_id in candidate.patterns]
    number, proposal, repeated = approve_candidate(work, by_name[name], patterns, request)
    version = f"{number}.0.0"
    if as_json:
        facts = {"name": name, "version": version, "proposal": proposal, "changed": not repeated}
        say_json({"ok": True, "dryRun": request.dry_run, **facts})
    elif repeated:
        say(f"{name} {version} was approved on this evidence already, in {proposal}. Nothing changed.")
    elif request.dry_run:
        say(f"{name} would become version {version}, through {proposal}. Nothing was written.")
    else:
        say(f"{name} {version} is in the library, approved in {proposal}. Run `skillc build`, then commit.")
