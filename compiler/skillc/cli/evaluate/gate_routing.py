"""Runs and prints the routing gate, for `gate`."""

from skillc.base.text import count
from skillc.cli.output import diagnostics_json, say, say_json, show_diagnostics
from skillc.core.engine.workspace import open_library
from skillc.evaluate.evals.baselines import gates_in_force
from skillc.evaluate.evals.datasets import GATES


def run_routing_gate(*, base: str | None, strict: bool, as_json: bool) -> bool:
    """Whether the gate passes."""
    with open_library(".") as work:
        gates = gates_in_force(work)
        if gates is None:
            if as_json:
                say_json({"ok": True, "configured": False, "failures": []})
            else:
                say(f"Nothing is configured: there is no {GATES}, and no recorded baseline.")
            return True
        from skillc.evaluate.evals.routing_report import check_gate, excusing

        verdict = check_gate(work, gates)
        if base and verdict.failures:
            from skillc.govern.revisions import Revisions

            verdict = excusing(verdict, Revisions(work).committed(base).before)
    passed = verdict.passed and not (strict and verdict.leaks)
    if as_json:
        metrics = {
            dataset_id: {metric: rate.as_json() for metric, rate in rates.items()}
            for dataset_id, rates in verdict.measured.items()
        }
        say_json(
            {
                "ok": passed,
                "configured": True,
                "failures": [failure._asdict() for failure in verdict.failures],
                "metrics": metrics,
                "notes": verdict.notes,
                "diagnostics": diagnostics_json(verdict.leaks),
            }
        )
        return passed
    show_diagnostics(verdict.leaks)
    for note in verdict.notes:
        say(f"note: {note}", "yellow")
    for failure in verdict.failures:
        say(f"fail: {failure.message}", "red")
    datasets = sum(any(rate.cases for rate in rates.values()) for rates in verdict.measured.values())
    if passed and not datasets:
        say("Nothing was measured: there are no routing floors, and no datasets with routing cases.")
    elif passed:
        floors = count(len(gates["minimum"]), "floor") if gates.get("minimum") else "no fall from a baseline"
        say(f"The gate passes: {floors} on {count(datasets, 'dataset')}.", "green")
    else:
        found = (
            count(len(verdict.failures), "failure") if verdict.failures else count(len(verdict.leaks), "leak")
        )
        say(f"The gate fails: {found}. `skillc eval routing` shows the cases.", "red", bold=True)
    return passed
