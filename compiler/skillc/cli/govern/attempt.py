"""`proposal attempt`: measuring one step towards a proposal."""

import click

from skillc.base.text import count
from skillc.cli.options import common_options, dry_run_option
from skillc.cli.output import finish, say, say_json
from skillc.core.engine.workspace import open_library


@click.command()
@click.argument("proposal_id", metavar="ID")
@click.option("--dataset", metavar="ID", help="The selection set; by default the base's one dev set.")
@click.option("--metric", default="atomMrr", show_default=True, help="What must get strictly better on it.")
@click.option(
    "--budget",
    type=click.IntRange(1),
    default=8,
    show_default=True,
    help="The most lines that the step may change.",
)
@click.option("--reason", metavar="TEXT", help="Why this step; by default the proposal's observation.")
@click.option("--base", metavar="REV", help="Take everything since the merge base with REV.")
@dry_run_option
@common_options
def attempt(
    proposal_id: str,
    dataset: str | None,
    metric: str,
    budget: int,
    reason: str | None,
    base: str | None,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Measure one step towards a proposal: the staged change, or else HEAD^..HEAD.

    It is accepted if it is within budget, strictly better on the selection set, and lowers no
    protected metric. A rejected step exits 1, and is recorded all the same.
    """
    from skillc.govern.attempts import attempt as measure_step

    with open_library(".", save=False) as work:
        record, is_new = measure_step(
            work,
            proposal_id,
            budget=budget,
            metric=metric,
            dataset=dataset,
            rationale=reason,
            base=base,
            dry_run=dry_run,
        )
    outcome, chosen = record.data["decision"], record.data["selection"]
    ok = outcome["status"] == "accepted"
    if as_json:
        say_json({"ok": ok, "path": record.path, "changed": is_new and not dry_run, "attempt": record.data})
        finish(ok)
    cases = f"{count(chosen['cases'], 'case')} of {chosen['dataset']}"
    score = f"{metric} {chosen['before']:.1%} -> {chosen['after']:.1%} on {cases}"
    say(
        f"{outcome['status'].capitalize()}: {count(record.data['editCount'], 'edit')}, {score}.",
        "green" if ok else "red",
    )
    for why in outcome["reasons"]:
        say(f"  {why}")
    say(f"{'Already in' if not is_new else 'Would record' if dry_run else 'Recorded'} {record.path}.")
    finish(ok)
