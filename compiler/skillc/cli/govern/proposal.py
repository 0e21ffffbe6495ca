"""`proposal`: drafting, checking and looking back. The decisions are in `proposal_decisions`."""

import click

from skillc.base.text import count, shorten
from skillc.cli.govern import proposal_decisions as decisions
from skillc.cli.govern.attempt import attempt
from skillc.cli.options import common_options, directory_option, dry_run_option, verbose_option
from skillc.cli.output import diagnostics_json, finish, say, say_json, say_table, show_diagnostics, tally
from skillc.core.engine.workspace import open_library

_start_option = click.option("--base", metavar="REV", help="Take everything since the merge base with REV.")


@click.group(commands=[attempt, decisions.approve, decisions.promote, decisions.reject, decisions.rollback])
@directory_option
def proposal() -> None:
    """Draft, check and decide proposals. What a change does is computed from Git, never declared."""


@proposal.command()
@click.argument("proposal_id", metavar="ID")
@click.option("--target", metavar="SKILL", required=True, help="The skill that the change is about.")
@click.option("--observation", metavar="TEXT", required=True, help="What was seen that calls for it.")
@click.option("--author", metavar="NAME", required=True, help="The person who answers for it.")
@click.option(
    "--authorship",
    type=click.Choice(["human", "model-assisted", "model-generated"]),
    required=True,
    help="Who wrote it.",
)
@click.option("--generator", metavar="MODEL", help="The model, unless the authorship is human.")
@click.option("--pattern", "patterns", metavar="ID", multiple=True, help="A pattern that it acts on.")
@click.option("--generation-dataset", "seen", metavar="ID", multiple=True, help="A dataset used to make it.")
@click.option(
    "--allow", metavar="GLOB", multiple=True, help="Files that it may touch; by default, those it does."
)
@_start_option
@click.option("--force", is_flag=True, help="Draft an undecided proposal again, dropping its approvals.")
@dry_run_option
@common_options
def new(
    proposal_id: str,
    target: str,
    observation: str,
    author: str,
    authorship: str,
    generator: str | None,
    patterns: tuple[str, ...],
    seen: tuple[str, ...],
    allow: tuple[str, ...],
    base: str | None,
    force: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Draft a proposal for the staged change, or else for HEAD^..HEAD.

    It is bound to a digest of the diff, so it can go in the commit that it describes.
    """
    from skillc.govern.proposals import Authorship, draft_proposal

    with open_library(".", save=False) as work:
        draft = draft_proposal(
            work,
            proposal_id,
            target=target,
            observation=observation,
            authorship=Authorship(authorship, author, generator),
            patterns=patterns,
            generation_datasets=seen,
            allowed=allow,
            base=base,
            force=force,
            dry_run=dry_run,
        )
    if as_json:
        say_json({"ok": True, "path": draft.path, "proposal": draft.data, "approvalsNeeded": draft.needs})
        return
    files = count(len(draft.data["changedFiles"]), "file")
    say(f"{'Would draft' if dry_run else 'Drafted'} {draft.path}: {files} in {draft.span}.", "green")
    if draft.needs:
        say(f"It needs {' and '.join(draft.needs)}: skillc proposal approve {draft.id} --by NAME")


@proposal.command()
@click.option(
    "--base", metavar="REV", help="Judge everything since the merge base with REV, not just HEAD^..HEAD."
)
@click.option("--staged", is_flag=True, help="Judge the Git index, as the next commit would have it.")
@verbose_option
@common_options
def check(base: str | None, staged: bool, verbose: bool, as_json: bool) -> None:
    """Fail if a change breaks a rule of governance. This is the command for CI.

    A harmless change needs no proposal, unless skillc.yaml requires one. Policy, splits and held-out
    data come from the base.
    """
    from skillc.govern.check import check as run_check
    from skillc.govern.revisions import Revisions, change_digest

    with open_library(".") as work:
        revisions = Revisions(work)
        span = revisions.staged(base) if staged else revisions.committed(base)
        report = run_check(revisions, span)
    ids, verified = [one.id for one in report.proposals], report.policy.has_keys
    approvals = [(one.id, approval) for one in report.proposals for approval in one.data.get("approvals", ())]
    if as_json:
        say_json(
            {
                "ok": report.ok,
                "base": span.base,
                "head": span.head,
                "digest": change_digest(report.change.files),
                "changedFiles": sorted(report.change.paths),
                "proposals": ids,
                "approvals": [{"proposal": proposal_id, **approval} for proposal_id, approval in approvals],
                "approvalsNeeded": sorted({demand.approval for demand in report.verdict.required_approvals}),
                "names": "verified" if verified else "unverified",
                "routing": report.verdict.evaluation()["routing"],
                "diagnostics": diagnostics_json(report.diagnostics),
            }
        )
        finish(report.ok)
    show_diagnostics(report.diagnostics, verbose=verbose)
    for proposal_id, one in approvals if report.ok else ():
        say(f"{proposal_id}: {one['type']} approved by {one['approvedBy']}{decisions.if_own(one)}")
    if not verified:
        say(decisions.UNVERIFIED)
    what = f"{count(len(report.change.skills), 'skill')} in {span}, {', '.join(ids) or 'no proposal'}"
    problems = tally(report.diagnostics)
    say(
        f"{'Passed' if report.ok else 'Failed'}: {what}{'; ' + problems if problems else ''}.",
        "green" if report.ok else "red",
    )
    finish(report.ok)


@proposal.command()
@click.argument("skill", required=False)
@common_options
def log(skill: str | None, as_json: bool) -> None:
    """Show a skill's commits, proposals, approvals, decisions, attempts and reviews, newest first.

    With no skill, show every record.
    """
    from skillc.govern.timeline import timeline

    with open_library(".", save=False) as work:
        events, ledger = timeline(work, skill)
    unread = sorted(set(ledger.records.diagnostics))
    if as_json:
        say_json(
            {
                "ok": not unread,
                "events": [one._asdict() for one in events],
                "diagnostics": diagnostics_json(unread),
            }
        )
        finish(not unread)
    show_diagnostics(unread)
    if events:
        rows = [(e.date[:16].replace("T", " "), e.kind, e.id, e.by, shorten(e.summary, 200)) for e in events]
        say_table(("WHEN", "WHAT", "ID", "BY", "SUMMARY"), rows)
    else:
        say("Nothing is recorded yet.")
    finish(not unread)
