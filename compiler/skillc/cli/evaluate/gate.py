"""`gate`."""

import click

from skillc.cli.options import common_options, strict_option, verbose_option
from skillc.cli.output import finish


@click.command()
@click.argument("skills", metavar="[SKILL]...", nargs=-1)
@click.option(
    "--base", metavar="REV", help="Allow a minimum that was already missed at REV, if it is no worse now."
)
@click.option("--release", is_flag=True, help="Judge all six layers, for the named skills or for all.")
@click.option(
    "--fixture", is_flag=True, help="Accept synthetic runs and need no attestation; certifies nothing."
)
@click.option(
    "--attestation", metavar="FILE", help="A file outside the library that approves the evidence root."
)
@click.option("--trusted-attestation-sha256", "trusted", metavar="HEX", help="The SHA-256 of that file.")
@click.option("--out", metavar="FILE", help="Where to write the HTML report (.skillc/release/report.html).")
@strict_option
@verbose_option
@common_options
def gate(
    skills: tuple[str, ...],
    base: str | None,
    release: bool,
    fixture: bool,
    attestation: str | None,
    trusted: str | None,
    out: str | None,
    strict: bool,
    verbose: bool,
    as_json: bool,
) -> None:
    """Fail if an evaluation is below its minimum in evals/gates.yaml, or its committed baseline.

    Each metric of each dataset is judged alone, and every one that fails is listed.
    `skillc eval routing --record` records the baseline.

    With --release it judges structure, routing, behaviour, scripts, safety and packaging separately.
    That executes skill code: it runs the script cases, as you and with no sandbox. What hosts did is
    read from the runs of `eval triggers` and `eval tasks`.
    """
    if release and base:
        raise click.UsageError("A release must meet every floor, so --base cannot go with --release.")
    if release:
        from skillc.cli.evaluate.gate_release import ReleaseOptions, run_release_gate

        finish(
            run_release_gate(
                ReleaseOptions(skills, fixture, attestation, trusted, out, strict, verbose, as_json)
            )
        )
    if skills or fixture or attestation or trusted or out:
        raise click.UsageError("A skill's name, --fixture, --out and the attestation options need --release.")
    from skillc.cli.evaluate.gate_routing import run_routing_gate

    finish(run_routing_gate(base=base, strict=strict, as_json=as_json))
