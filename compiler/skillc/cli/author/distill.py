"""`distill`."""

from typing import Any, NoReturn

import click

from skillc.author.distill.audit import Audit
from skillc.author.distill.brief import write_brief
from skillc.author.distill.candidates import Candidate, distil
from skillc.author.distill.drafting import draft
from skillc.author.distill.runs import read_runs
from skillc.author.distill.writing import as_written_earlier, is_worth_writing, written_by
from skillc.base.errors import UsageError
from skillc.base.text import did_you_mean
from skillc.cli.author import distill_report as report
from skillc.cli.options import common_options, dry_run_option, force_option, verbose_option
from skillc.cli.output import finish, say, say_json
from skillc.core.engine.workspace import open_sources
from skillc.core.trees.work import WorkTree


@click.command()
@click.argument("traces", metavar="TRACES...", nargs=-1, required=True, type=click.Path(exists=True))
@click.option(
    "--outcome", type=click.Choice(["success", "failure"]), help="The outcome of traces that state none."
)
@click.option(
    "--failed", metavar="PATH", multiple=True, type=click.Path(exists=True), help="Traces of failed runs."
)
@click.option("--task", metavar="NAME", help="Treat all traces that name no task family as this task.")
@click.option("--family", metavar="FAMILY", help="Only this task family.")
@click.option("--name", metavar="NAME", help="With --family, the skill's name; by default, the family's.")
@click.option("--harness", metavar="NAME", help="Have this agent write each candidate.")
@click.option("--model", help="The model, as the host names it.")
@click.option("--brief", is_flag=True, help="Print what that agent would be told, and change nothing.")
@click.option("--approve", "approved", metavar="NAME", help="Move this candidate into the library.")
@click.option("--by", metavar="PERSON", help="Who approves it.")
@click.option("--reason", metavar="TEXT", help="Why they approve it.")
@click.option("--key", type=click.Path(dir_okay=False), help="The SSH key that signs the approval.")
@force_option
@dry_run_option
@verbose_option
@common_options
def distill(traces: tuple[str, ...], approved: str | None, as_json: bool, **options: Any) -> None:
    """Draft skills from what successful runs did and failed ones did not, and patterns from recoveries.

    TRACES are files or folders: the sessions of agent hosts, chat logs, SWE-agent's files, trajectories,
    or the traces of `eval tasks`. No model is used without --harness. Candidates wait in
    knowledge/distill/. Read one, then run the same command with --approve.
    """
    if not bool(approved) == bool(options["by"]) == bool(options["reason"]):
        raise UsageError("--approve NAME, --by PERSON and --reason TEXT go together")
    if options["model"] and not options["harness"]:
        raise UsageError("--model needs --harness")
    work = open_sources(".", dry_run=options["dry_run"])
    succeeded = options["outcome"] == "success" if options["outcome"] else None
    runs, skipped = read_runs(traces, options["failed"], succeeded, options["task"])
    audit, candidates = Audit(work), distil(runs, options["family"], options["name"])
    if options["brief"]:
        _show_briefs(candidates, as_json)
    if not (options["force"] and options["harness"] and not approved):
        candidates = [as_written_earlier(work, audit, one) or one for one in candidates]
    if approved:
        _approve(work, candidates, approved, options, as_json)
        return
    if options["harness"]:
        candidates = _written(work, audit, candidates, options, as_json)
    patterns = draft(work, audit, candidates, force=options["force"], dry_run=options["dry_run"])
    drafted = [candidate for candidate in candidates if candidate.entry or candidate.model]
    ok = bool(drafted or patterns) and all(one.ready for one in drafted) and "unsafe" not in patterns.values()
    if as_json:
        say_json(
            {
                "ok": ok,
                "dryRun": options["dry_run"],
                **report.as_json(runs, skipped, candidates, audit, patterns),
            }
        )
        finish(ok)
    report.show_traces(runs, skipped, options["verbose"])
    report.show_candidates(candidates, audit, patterns, options["verbose"])
    if options["dry_run"]:
        say("\nNothing was written.")
    finish(ok)


def _written(
    work: WorkTree, audit: Audit, candidates: list[Candidate], options: dict[str, Any], as_json: bool
) -> list[Candidate]:
    """Each is saved as soon as it is written, so that the same command resumes."""
    from skillc.cli.evaluate.eval_options import resumable, stop_blocked
    from skillc.core.engine.compile import valid_library
    from skillc.evaluate.harness.registry import choose

    harness = choose(valid_library(work), work.root, options["harness"], model=options["model"])
    done, doing = [], "would write" if options["dry_run"] else "is writing"
    with stop_blocked(as_json), resumable():
        for candidate in candidates:
            if not candidate.model and is_worth_writing(candidate):
                say(
                    f"{harness.name} {doing} {candidate.name}.",
                    err=True,
                )
                if not options["dry_run"]:
                    candidate = written_by(harness, candidate)
                    draft(work, audit, [candidate], force=options["force"], dry_run=False)
                    work.refresh()
            done.append(candidate)
    return done


def _show_briefs(candidates: list[Candidate], as_json: bool) -> NoReturn:
    briefs = {one.name: write_brief(one) for one in candidates if is_worth_writing(one)}
    if as_json:
        say_json({"ok": bool(briefs), "briefs": briefs})
    else:
        say("\n".join(briefs.values()) or "No family has the evidence; leave --brief out to see why.")
    finish(bool(briefs))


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
