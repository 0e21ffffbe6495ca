"""`proposal approve`, `promote`, `reject` and `rollback`."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import click

from skillc.base.text import count
from skillc.cli.options import common_options, dry_run_option
from skillc.cli.output import FEW, say, say_json
from skillc.core.engine.workspace import open_library

if TYPE_CHECKING:
    from skillc.core.trees.work import WorkTree
    from skillc.govern.approvals import Approved
    from skillc.govern.decisions import Decided, Decider

UNVERIFIED = "Names are unverified: skillc.yaml lists no maintainer's SSH key, so nothing is signed."

_base_option = click.option(
    "--base",
    metavar="REV",
    help="Take the change from the merge base with REV, instead of searching the history for it.",
)
key_option = click.option(
    "--key",
    type=click.Path(exists=True, dir_okay=False),
    help="The SSH key to sign with; by default Git's own, if it signs with SSH.",
)


def _name(work: WorkTree, by: str | None) -> str:
    from skillc.govern.policy import current_user, policy_in

    return current_user(work.root, policy_in(work), "--by") if by is None else by


def if_own(record: Mapping[str, object]) -> str:
    return " (self-approved)" if record.get("selfApproved") else ""


def _signed[F: Callable[..., Any]](function: F) -> F:
    """The proposal, who decides, why, and with which key."""
    options = (
        click.argument("proposal_id", metavar="ID"),
        click.option("--by", metavar="NAME", help="Who is deciding; by default Git's user."),
        click.option("--reason", metavar="TEXT", help="The reason, for the record."),
        key_option,
    )

    for option in reversed(options):
        function = option(function)
    return function


@click.command()
@_signed
@click.option(
    "--type",
    "kinds",
    type=click.Choice(["permission-expansion", "destructive-maintenance", "policy-change", "promotion"]),
    multiple=True,
    help="What is approved; by default all that the change needs, or else its promotion.",
)
@_base_option
@common_options
def approve(
    proposal_id: str,
    by: str | None,
    reason: str | None,
    key: str | None,
    kinds: tuple[str, ...],
    base: str | None,
    as_json: bool,
) -> None:
    """Add an approval to a proposal. Editing the change or the proposal cancels it."""
    from skillc.govern.approvals import approve as add_approvals

    with open_library(".", save=False) as work:
        by = _name(work, by)
        approved = add_approvals(work, proposal_id, by=by, reason=reason, kinds=kinds, key=key, base=base)
    proposal, added, allowed, policy = approved
    allows = [demand.diagnostic.message for demand in allowed]
    if as_json:
        names = "verified" if policy.has_keys else "unverified"
        say_json(
            {
                "ok": True,
                "path": proposal.path,
                "changed": bool(added),
                "approvals": added,
                "allows": allows,
                "names": names,
            }
        )
        return
    show_approval(approved, by)
    if added and (failures := added[0]["evaluation"]["failures"]):
        say(f"The check still finds {count(len(failures), 'violation')}:", "yellow")
        for line in failures[:FEW]:
            say(f"  {line}")


def show_approval(approved: Approved, by: str) -> None:
    proposal, added, allowed, policy = approved
    if not added:
        say(f"{by} has already approved this; nothing changed.")
        return
    own = if_own(added[0])
    say(f"{by} approved {' and '.join(one['type'] for one in added)} in {proposal.path}{own}.", "green")
    for required in allowed:
        say(f"  {required.diagnostic.path}: {required.diagnostic.message}")
    if not policy.has_keys and not own:
        say(UNVERIFIED)


@click.command()
@_signed
@click.option(
    "--canary",
    metavar="TARGET",
    multiple=True,
    help="Give the change to this target alone (plugin, agents or claude) until it is promoted in full.",
)
@_base_option
@dry_run_option
@common_options
def promote(
    proposal_id: str,
    by: str | None,
    reason: str | None,
    key: str | None,
    canary: tuple[str, ...],
    base: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Record that a committed change is accepted, with its evaluation and the commit to roll back to."""
    targets = [name.strip() for names in canary for name in names.split(",")]
    _decide(lambda decider: decider.promote(targets, base), proposal_id, by, reason, key, dry_run, as_json)


@click.command()
@_signed
@_base_option
@dry_run_option
@common_options
def reject(
    proposal_id: str,
    by: str | None,
    reason: str | None,
    key: str | None,
    base: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Record that a change is turned down. The check then fails while the change is in the diff."""
    _decide(lambda decider: decider.reject(base), proposal_id, by, reason, key, dry_run, as_json)


@click.command()
@_signed
@dry_run_option
@common_options
def rollback(
    proposal_id: str, by: str | None, reason: str | None, key: str | None, dry_run: bool, as_json: bool
) -> None:
    """Restore the sources from before a change, rebuild, and record it. It never undoes later work."""
    _decide(lambda decider: decider.rollback(), proposal_id, by, reason, key, dry_run, as_json)


def _decide(
    act: Callable[[Decider], Decided],
    proposal_id: str,
    by: str | None,
    reason: str | None,
    key: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    from skillc.govern.decisions import Decider
    from skillc.govern.ledger import state_after
    from skillc.govern.policy import Signer

    with open_library(".", save=not dry_run) as work:
        decision, is_new, policy, restored = act(
            Decider(work, proposal_id, Signer(_name(work, by), key), reason, dry_run)
        )
    if as_json:
        facts = {"changed": is_new and not dry_run, "names": "verified" if policy.has_keys else "unverified"}
        say_json(
            {
                "ok": True,
                "path": decision.path,
                "decision": decision.data,
                "restored": [file.path for file in restored],
                **facts,
            }
        )
        return
    targets = decision.data.get("canary")
    state = f"promoted to {' and '.join(targets)} alone" if targets else state_after(decision)
    if not is_new:
        say(f"{proposal_id} is already {state}, in {decision.path}; nothing changed.")
        return
    for file in restored[: 4 * FEW]:
        verb = "restore" if file.new else "remove"
        say(f"would {verb} {file.path}" if dry_run else f"{verb}d {file.path}")
    if len(restored) > 4 * FEW:
        say(f"... and {len(restored) - 4 * FEW:,} more (--json lists them)")
    own = if_own(decision.data)
    ending = "" if dry_run else " Commit what changed."
    say(f"{proposal_id} {'would be' if dry_run else 'is'} {state}{own}: {decision.path}.{ending}", "green")
    if restored and not dry_run:
        say("If the change was released, run `skillc bump` too: hosts update only to a higher version.")
    if not policy.has_keys and not own:
        say(UNVERIFIED)
