"""`proposal`: drafting, checking and looking back. The decisions are in `proposal_decisions`."""

import click

from skillc.base.diagnostics import Diagnostic
from skillc.base.text import count, shorten, some
from skillc.cli.govern import proposal_decisions as decisions
from skillc.cli.govern.attempt import attempt
from skillc.cli.options import common_options, directory_option, dry_run_option, verbose_option
from skillc.cli.output import diagnostics_json, finish, say, say_json, say_table, show_diagnostics, tally
from skillc.core.engine.workspace import open_library

_start_option = click.option(
    "--base", metavar="REV", help="Cover every commit since the merge base with REV."
)


@click.group(commands=[attempt, decisions.approve, decisions.promote, decisions.reject, decisions.rollback])
@directory_option
def proposal() -> None:
    """Record, approve and check the changes that need an approval, such as a wider permission."""


@proposal.command()
@click.argument("proposal_id", metavar="[ID]", required=False)
@click.option("--observation", metavar="TEXT", required=True, help="Why the change is needed.")
@click.option("--approve", is_flag=True, help="Approve it too. With several maintainers, you cannot.")
@decisions.key_option
@click.option("--target", metavar="SKILL", help="The skill that it is about; by default, one that changed.")
@click.option("--author", metavar="NAME", help="Who made the change; by default Git's user.")
@click.option(
    "--authorship",
    type=click.Choice(["human", "model-assisted", "model-generated"]),
    help="Who wrote it; by default `human`, or `model-assisted` with --generator.",
)
@click.option("--generator", metavar="MODEL", help="The model that wrote it, or helped to.")
@click.option(
    "--pattern", "patterns", metavar="ID", multiple=True, help="A knowledge pattern that it applies."
)
@click.option("--generation-dataset", "seen", metavar="ID", multiple=True, help="A dataset used to make it.")
@click.option(
    "--allow", metavar="GLOB", multiple=True, help="Files that it may change; by default, those changed."
)
@_start_option
@click.option("--force", is_flag=True, help="Draft an undecided proposal again, dropping its approvals.")
@dry_run_option
@common_options
def new(
    proposal_id: str | None,
    observation: str,
    approve: bool,
    key: str | None,
    target: str | None,
    author: str | None,
    authorship: str | None,
    generator: str | None,
    patterns: tuple[str, ...],
    seen: tuple[str, ...],
    allow: tuple[str, ...],
    base: str | None,
    force: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Draft a proposal for your staged changes, else your unstaged ones, else the last commit.

    On a branch it covers the whole branch, and running it again drafts it again. It is bound to a
    digest of the diff, so it can go in the commit that it describes.
    """
    from skillc.govern.approvals import approve as add_approvals
    from skillc.govern.policy import approver_problem, authorship_of, current_user, policy_in
    from skillc.govern.proposals import Authorship, draft_proposal, new_lint_errors, obstacles
    from skillc.govern.rules import NOT_COMPILED

    with open_library(".", save=False) as work:
        author = author or current_user(work.root, policy_in(work), "--author")
        draft = draft_proposal(
            work,
            proposal_id,
            target=target,
            observation=observation,
            authorship=Authorship(
                authorship or ("model-assisted" if generator else "human"), author, generator
            ),
            patterns=patterns,
            generation_datasets=seen,
            allowed=allow,
            base=base,
            force=force,
            dry_run=dry_run,
        )
        span, left, approved = draft.change.span, obstacles(work, draft), None
        policy, lint_errors = policy_in(span.before), new_lint_errors(draft.change)
        authors, by = authorship_of(policy, draft.data, span), policy.person(author)
        refusal = approver_problem(policy, authors, by)
        is_blocked = any(one.code != NOT_COMPILED.code for one in left)
        if is_blocked and not refusal:
            refusal = "the change would still fail"
        if approve and not refusal and not dry_run:
            approved = add_approvals(work, draft.id, by=by, kinds=draft.needs, key=key, span=span)
    ok = not (approve and (is_blocked or (refusal and draft.needs)))
    if as_json:
        approvals = [*draft.data["approvals"], *(approved.added if approved else ())]
        say_json(
            {
                "ok": ok,
                "path": draft.path,
                "proposal": draft.data | {"approvals": approvals},
                "approvalsNeeded": draft.needs,
                "refusal": None if ok else refusal,
                "obstacles": diagnostics_json(left),
                "lintErrors": diagnostics_json(lint_errors),
            }
        )
        finish(ok)
    files = draft.data["changedFiles"]
    say(f"{'Would draft' if dry_run else 'Drafted'} {draft.path} for {some(files)} in {span}.", "green")
    if approved:
        decisions.show_approval(approved, by)
    elif is_blocked and approve:
        say("It is not approved, since the change would still fail.", "red")
    elif draft.needs and not is_blocked:
        others = [name for name in policy.maintainers if not approver_problem(policy, authors, name)]
        who = " or ".join(others) or "a maintainer who did not write it" if refusal else "you"
        if not ok:
            say(f"It is not approved: {refusal}.", "red")
        needs = f"It needs {' and '.join(draft.needs)}"
        if policy.is_team and not others:
            say(
                f"{needs}, which nobody can give: every maintainer is the author of it or of a commit in it.",
                "red",
            )
            say("If you only drafted it for someone else's commits, run this again with --author THEIR_NAME.")
        else:
            say(f"{needs}, which {who} can give: skillc proposal approve {draft.id}")
    if lint_errors:
        say("The change makes `skillc lint` fail. Correct these, then run this command again:", "yellow")
        show_diagnostics(lint_errors)
    if is_blocked or not lint_errors:
        _show_next_steps(left, is_committed=bool(span.head), dry_run=dry_run)
    finish(ok)


def _show_next_steps(left: list[Diagnostic], *, is_committed: bool, dry_run: bool) -> None:
    from skillc.govern.rules import NOT_COMPILED

    if others := [one for one in left if one.code != NOT_COMPILED.code]:
        say("No approval can allow these, so correct them first:", "yellow")
        show_diagnostics(others)
    elif not dry_run:
        what = "the proposal" if is_committed and not left else "the change with its proposal"
        say(f"Run `skillc build`, then commit {what}." if left else f"Commit {what}.")


@proposal.command()
@click.option(
    "--base", metavar="REV", help="Judge everything since the merge base with REV, not just HEAD^..HEAD."
)
@click.option("--staged", is_flag=True, help="Judge the Git index, as the next commit would have it.")
@click.option(
    "--landed",
    is_flag=True,
    envvar="SKILLC_LANDED",
    help="With --base, for a push to the default branch: allow several separately approved changes.",
)
@verbose_option
@common_options
def check(base: str | None, staged: bool, landed: bool, verbose: bool, as_json: bool) -> None:
    """Fail if a change breaks a rule of governance. This is the command for CI.

    A change that widens authority, deletes a skill or weakens a check needs an approved proposal. Others
    need none, unless skillc.yaml requires one. Settings and datasets are read from before the change.
    With no --base it checks the last commit, and also fails on a violation earlier on the branch.
    """
    from skillc.govern.reports import check_report
    from skillc.govern.revisions import Revisions

    with open_library(".") as work:
        revisions = Revisions(work)
        span = revisions.staged(base) if staged else revisions.committed(base)
        diagnostics, skills, facts = check_report(
            revisions, span, has_base=bool(base), landed=landed, with_routing=as_json
        )
    ok = facts["ok"]
    if as_json:
        say_json(facts | {"diagnostics": diagnostics_json(diagnostics)})
        finish(ok)
    show_diagnostics(diagnostics, verbose=verbose)
    for one in facts["approvals"] if ok else ():
        say(f"{one['proposal']}: {one['type']} approved by {one['approvedBy']}{decisions.if_own(one)}")
    if facts["names"] != "verified" and facts["proposals"]:
        say(decisions.UNVERIFIED)
    what = f"{count(skills, 'skill')} in {span}, {', '.join(facts['proposals']) or 'no proposal'}"
    problems = tally(diagnostics)
    say(
        f"{'Passed' if ok else 'Failed'}: {what}{'; ' + problems if problems else ''}.",
        "green" if ok else "red",
    )
    finish(ok)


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
