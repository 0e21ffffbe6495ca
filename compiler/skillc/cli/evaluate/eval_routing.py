"""`eval routing`."""

from collections.abc import Mapping

import click

from skillc.base.errors import Refusal, UsageError
from skillc.base.text import count, did_you_mean, shorten
from skillc.cli.explore.route import semantic_options, show_routing, with_options
from skillc.cli.options import common_options, strict_option, verbose_option
from skillc.cli.output import FEW, diagnostics_json, finish, say, say_json, say_table, show_diagnostics
from skillc.core.engine.workspace import open_library
from skillc.core.source.model import Record
from skillc.evaluate.evals import baselines
from skillc.evaluate.evals.metrics import Rate
from skillc.evaluate.evals.routing import Evaluation
from skillc.evaluate.evals.routing_report import RoutingReport, measure, read_inputs
from skillc.evaluate.evals.trigger_cases import TriggerCase, tally_by_type
from skillc.explore.routing.explanation import explain
from skillc.explore.routing.router import Router
from skillc.explore.routing.store import router_of

_EXPLAINED = 3  # results in each failing case's explanation


@click.command()
@click.argument("ids", metavar="[DATASET]...", nargs=-1)
@click.option("--record", is_flag=True, help="Save the results as the baseline that `gate` compares with.")
@semantic_options
@strict_option
@verbose_option
@common_options
def routing(
    ids: tuple[str, ...],
    record: bool,
    semantic: bool,
    model: str | None,
    strict: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Run evals/datasets/ and the skills' own trigger cases through skillc's router.

    It gives each metric, the failing cases, and the requests that moved since the baseline. It only
    reports; `skillc gate` passes or fails. It runs no host and no skill code.
    """
    if record and (semantic or model):
        raise click.UsageError("A baseline is recorded without --semantic, since the gate uses no model.")
    with open_library(".") as work:
        inputs = read_inputs(work)
        for dataset_id in (dataset_id for dataset_id in ids if dataset_id not in inputs.datasets):
            raise UsageError(f'there is no dataset "{dataset_id}"{did_you_mean(dataset_id, inputs.datasets)}')
        try:
            baseline = baselines.load_baseline(work)
        except Refusal:
            if ids or not record:
                raise
            baseline = {}  # recording all of it anew is how a merge conflict in it is settled
        if ids:
            inputs = inputs._replace(datasets={one: inputs.datasets[one] for one in ids}, trigger_cases=[])
        router = with_options(router_of(work), work.root, semantic, model)
        report = measure(inputs, router)
        if record:
            baselines.record(work, (baseline if ids else {}) | baselines.entries_for(report.evaluations))
    moved = baselines.moves(baseline, report.evaluations)
    ok = not (strict and inputs.leaks)
    if as_json:
        say_json(
            {
                "ok": ok,
                "datasets": [_dataset_json(one, router) for one in report.evaluations.values()],
                "triggers": _triggers_json(report, router),
                "moved": [
                    {
                        "dataset": dataset_id,
                        "id": case.id,
                        "prompt": case.prompt,
                        "was": was,
                        "now": case.selected,
                    }
                    for dataset_id, case, was in moved
                ],
                "recorded": baselines.BASELINE if record else None,
                "diagnostics": diagnostics_json(inputs.leaks),
            }
        )
        finish(ok)
    most = None if verbose else FEW
    for evaluation in report.evaluations.values():
        _show_dataset(evaluation, router, most)
    if report.triggered:
        _show_triggers(report, most)
    if moved:
        say(f"{count(len(moved), 'request')} moved since the baseline", bold=True)
    for dataset_id, case, was in moved:
        line = f'  {dataset_id}: "{shorten(case.prompt, 70)}": {was or "none"} -> {case.selected or "none"}'
        say(line, "green" if case.passed else "red")
    show_diagnostics(inputs.leaks, verbose=verbose)
    if not report.evaluations and not report.triggered:
        say("Nothing to measure: there is no dataset in evals/datasets/, and no skill has trigger cases.")
    elif record:
        say(f"Recorded {baselines.BASELINE}; commit it.", "green")
    finish(ok)


def _explained(router: Router, prompt: str) -> Record:
    return explain(router, router.route(prompt), _EXPLAINED)


def _dataset_json(evaluation: Evaluation, router: Router) -> Record:
    dataset = evaluation.dataset
    return {
        "id": dataset.id,
        "split": dataset.split,
        "protected": dataset.protected,
        "labelledBy": dataset.data.get("labelledBy"),
        "digest": dataset.digest,
        "cases": len(evaluation.cases),
        "metrics": {metric: rate.as_json() for metric, rate in evaluation.metrics.items()},
        "confusion": [
            {"expected": expected, "selected": selected, "cases": cases}
            for (expected, selected), cases in evaluation.confusion.most_common()
        ],
        "failures": [
            case._asdict() | {"explanation": _explained(router, case.prompt)}
            for case in evaluation.cases
            if not case.passed
        ],
    }


def _triggers_json(report: RoutingReport, router: Router) -> Record:
    by_skill: dict[str, list[tuple[TriggerCase, bool]]] = {}
    for case, fired in report.fired:
        by_skill.setdefault(case.skill, []).append((case, fired))
    return {
        "byType": {kind: tally.as_json() for kind, tally in tally_by_type(report.fired).items()},
        "bySkill": {skill: tally_by_type(pairs)["all"].as_json() for skill, pairs in by_skill.items()},
        "failures": [
            {"skill": case.skill, "query": case.query, "should_trigger": case.should_trigger}
            | {"type": case.type, "explanation": _explained(router, case.query)}
            for case, fired in report.fired
            if fired != case.should_trigger
        ],
    }


def _show_dataset(evaluation: Evaluation, router: Router, most: int | None) -> None:
    dataset = evaluation.dataset
    labelled = dataset.data.get("labelledBy")
    about = [dataset.split, count(len(evaluation.cases), "case"), *[f"{labelled}-labelled"] * bool(labelled)]
    say(f"{dataset.id}: {', '.join(about)}", "cyan", bold=True)
    _show_rates(evaluation.metrics)
    for (expected, selected), cases in evaluation.confusion.most_common(most):
        say(f"Confused: {expected} -> {selected or 'none'}, {count(cases, 'time')}")
    failing = [case for case in evaluation.cases if not case.passed]
    for case in failing[:most]:
        say(f'{case.id}: "{shorten(case.prompt, 100)}": {"; ".join(case.problems)}', "red")
        show_routing(_explained(router, case.prompt), "    ")
    _show_rest(len(failing), most)
    say()


def _show_rates(rates: Mapping[str, Rate]) -> None:
    rows = [
        (metric, rate, "{:.1%} to {:.1%}".format(*rate.interval) if rate.interval else "")
        for metric, rate in rates.items()
    ]
    say_table(("METRIC", "VALUE", "95% INTERVAL"), rows)


def _show_triggers(report: RoutingReport, most: int | None) -> None:
    say(f"The skills' own trigger cases: {len(report.triggered):,}", "cyan", bold=True)
    rows = (
        (
            kind,
            *tally,
            tally.precision,
            tally.recall,
            "n/a" if tally.f1.value is None else f"{tally.f1.value:.1%}",
        )
        for kind, tally in tally_by_type(report.fired).items()
    )
    say_table(("TYPE", "TP", "FP", "FN", "TN", "PRECISION", "RECALL", "F1"), rows)
    wrong = [(case, got) for case, got in report.triggered if (got == case.skill) != case.should_trigger]
    for case, selected in wrong[:most]:
        outcome = f"goes to {selected or 'no skill'}" if case.should_trigger else "fires, and should not"
        say(f'{case.skill}: "{shorten(case.query, 100)}" ({case.type}) {outcome}', "red")
    _show_rest(len(wrong), most)
    say()


def _show_rest(failing: int, most: int | None) -> None:
    if most and failing > most:
        say(f"... and {count(failing - most, 'more failing case')} (--verbose or --json lists them)")
