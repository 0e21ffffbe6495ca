"""`gate`."""

import click

from skillc.cli.options import common_options, strict_option
from skillc.cli.output import finish


@click.command()
@strict_option
@common_options
def gate(strict: bool, as_json: bool) -> None:
    """Hold the measurements to the floors in evals/gates.yaml, and to the committed baseline.

    Each metric of each dataset is judged alone, and every one that fails is listed.
    `skillc eval routing --record` records the baseline.
    """
    from skillc.cli.gate_routing import run_routing_gate

    finish(run_routing_gate(strict=strict, as_json=as_json))
