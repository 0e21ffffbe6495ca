"""`proposal attempt`: judging one edit."""

from typing import Any

import click

from skillc.base.errors import UsageError
from skillc.base.text import count
from skillc.cli.author.improve import hosts_of, measuring_options
from skillc.cli.options import common_options, dry_run_option
from skillc.cli.output import finish, say, say_json
from skillc.core.engine.workspace import open_library


@click.command()
@click.argument("proposal_id", metavar="[ID]", required=False)
@measuring_options
@click.option("--dataset", metavar="ID", help="Select on this whole dataset, and not on the skill's cases.")
@click.option("--metric", help="What must get strictly better on that dataset (atomMrr).")
@click.option("--reason", metavar="TEXT", help="Why this step; by default the proposal's observation.")
@click.option("--base", metavar="REV", help="Take everything since the merge base with REV.")
@dry_run_option
@common_options
def attempt(proposal_id: str | None, as_json: bool, **options: Any) -> None:
    """Judge one edit to a skill, as `improve` does.

    The edit is what is uncommitted. With a proposal's ID it is the staged change, or else HEAD^..HEAD.
    It is accepted if it is within bounds, strictly better on the selection set, and makes nothing else
    worse. A rejected edit exits 1, and is recorded all the same.
    """
    from skillc.author.improve import attempt as judging
    from skillc.cli.evaluate.eval_options import resumable, stop_blocked
    from skillc.core.engine.compile import valid_library

    in_host = options["measure"] in ("triggers", "tasks")
    if in_host and (options["dataset"] or options["metric"]):
        raise UsageError("--dataset and --metric are for --measure routing")
    request = judging.AttemptOptions(*(options[key] for key in judging.AttemptOptions._fields))
    with open_library(".", save=False) as work, stop_blocked(as_json), resumable():
        hosts = hosts_of(valid_library(work), work.root, options) if in_host or options["harness"] else None
        record, is_new = judging.attempt(work, proposal_id, request, hosts)
    data = record.data
    ok = data["decision"]["status"] == "accepted"
    if as_json:
        say_json({"ok": ok, "path": record.path, "changed": is_new and not request.dry_run, "attempt": data})
        finish(ok)
    summary = f"{data['decision']['status'].capitalize()}: {count(data['editCount'], 'line')}"
    if chosen := data.get("selection"):
        cases = f"{count(chosen['cases'], 'case')} of {chosen['dataset']}"
        if "measure" in data:
            cases = count(chosen["cases"], "selection case")
        summary += f", {chosen['metric']} {chosen['before']:.1%} -> {chosen['after']:.1%} on {cases}"
    say(f"{summary}.", "green" if ok else "red")
    for why in data["decision"]["reasons"]:
        say(f"  {why}")
    if data.get("synthetic"):
        say("Synthetic: a mock or a script stood in for a model, so this certifies nothing.", "yellow")
    say(f"{'Already in' if not is_new else 'Would record' if request.dry_run else 'Recorded'} {record.path}.")
    finish(ok)
