"""`lint`."""

import os

import click

from skillc.base.diagnostics import Diagnostic
from skillc.base.text import count
from skillc.cli.author.lint_explain import all_rules, explain
from skillc.cli.options import common_options, dry_run_option, strict_option, verbose_option
from skillc.cli.output import diagnostics_json, finish, say, say_json, show_diagnostics, tally
from skillc.core.engine.workspace import find_root
from skillc.evaluate.lint.run import LintReport, Options, run

__all__ = ["explain", "lint"]


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True))
@click.option("--fix", is_flag=True, help="Make the repairs that are certain, keeping comments and layout.")
@dry_run_option
@strict_option
@click.option("--spec", is_flag=True, help="Check only the specification, and fail where `skills-ref` does.")
@click.option("--no-ignore", is_flag=True, help="Disregard suppressions, severity settings and the baseline.")
@click.option("--baseline", metavar="FILE", help="The file of accepted findings, in place of the library's.")
@click.option(
    "--write-baseline", is_flag=True, help="Accept the present findings, so that only new ones show."
)
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "json", "sarif", "github"]),
    default="text",
    help="`github` prints annotations for GitHub Actions.",
)
@verbose_option
@common_options
def lint(
    paths: tuple[str, ...],
    fix: bool,
    dry_run: bool,
    strict: bool,
    spec: bool,
    no_ignore: bool,
    baseline: str | None,
    write_baseline: bool,
    style: str,
    verbose: bool,
    as_json: bool,
) -> None:
    """Find mistakes and risks, such as dead links, secrets and hidden text.

    It lints the library, or each PATH: a file, a skill folder, or any folder with skills below it,
    in a library or not. An error fails it; with --strict, so does a warning.
    """
    if as_json and style not in ("text", "json"):
        raise click.UsageError(f"--json and --format {style} cannot be used together")
    if (spec or no_ignore) and (baseline or write_baseline):
        raise click.UsageError("--spec and --no-ignore use no baseline")
    if baseline and not write_baseline and not os.path.isfile(baseline):
        raise click.UsageError(f"there is no baseline {baseline}; --write-baseline makes one")
    report = run(paths, Options(fix, dry_run, spec, not no_ignore, baseline, write_baseline))
    ok = not report.failed(strict)
    if style in ("sarif", "github"):
        _show_for_code_host(report, style, strict)
    else:
        report = _relative(report, find_root(".") or os.getcwd())
        if as_json or style == "json":
            _show_json(report, ok, dry_run)
        else:
            show_diagnostics(report.diagnostics, verbose=verbose)
            _show_summary(report, strict, dry_run)
    finish(ok)


def _relative(report: LintReport, top: str) -> LintReport:
    prefix = os.path.join(top, "")

    def shown(path: str) -> str:
        return (path[len(prefix) :] if path.startswith(prefix) else os.path.relpath(path, top)).replace(
            os.sep, "/"
        )

    return report._replace(
        diagnostics=[found.moved(shown(found.path)) for found in report.diagnostics],
        fixed={shown(path): codes for path, codes in sorted(report.fixed.items())},
        baselines=list(map(shown, report.baselines)),
        errors_accepted=[found.moved(shown(found.path)) for found in report.errors_accepted],
    )


def _show_for_code_host(report: LintReport, style: str, strict: bool) -> None:
    from skillc.core.trees.work import WorkTree
    from skillc.evaluate.lint.reports import github_annotation, sarif

    checkout = WorkTree(".", look=False).checkout
    report = _relative(report, checkout.top if checkout else find_root(".") or os.getcwd())
    if style == "sarif":
        say_json(sarif(report.diagnostics, all_rules()))
        return
    # GitHub shows only the first few annotations of a step.
    for found in sorted(report.diagnostics, key=_is_not_error):
        say(github_annotation(found))
    _show_summary(report._replace(fixed={}, baselines=[]), strict, False)


def _is_not_error(found: Diagnostic) -> bool:
    return found.severity != "error"


def _show_json(report: LintReport, ok: bool, dry_run: bool) -> None:
    say_json(
        {
            "ok": ok,
            "skills": report.skills,
            "diagnostics": diagnostics_json(report.diagnostics),
            "suppressed": report.suppressed,
            "baseline": {
                "accepted": report.accepted,
                "stale": report.stale,
                "written": report.baselines,
                "errorsAccepted": diagnostics_json(list(report.errors_accepted)),
            },
            "fixed": [{"path": path, "codes": sorted(codes)} for path, codes in report.fixed.items()],
            "dryRun": dry_run,
        }
    )


def _show_summary(report: LintReport, strict: bool, dry_run: bool) -> None:
    for path, codes in report.fixed.items():
        say(f"{'Would fix' if dry_run else 'Fixed'} {path}: {', '.join(sorted(codes))}")
    for path in report.baselines:
        say(f"{'Would write' if dry_run else 'Wrote'} {path}.")
    for found in report.errors_accepted:
        say(f"It now accepts an error, {found.code} at {found.path}:{found.line}. {found.fix}", "yellow")
    if report.stale:
        say(f"The baseline has {count(report.stale, 'fixed finding')}; --write-baseline updates it.")
    notes = sum(found.severity == "note" for found in report.diagnostics)
    problems = (
        ", ".join(filter(None, (tally(report.diagnostics), count(notes, "note") if notes else "")))
        or "no findings"
    )
    aside = [
        f"{n:,} {how}"
        for n, how in ((report.suppressed, "suppressed"), (report.accepted, "in the baseline"))
        if n
    ]
    verdict = "; failed with --strict" if report.failed(strict) and not report.failed(False) else ""
    subject = count(report.skills, "skill") if report.skills else "Checked"
    say(
        f"{subject}: {problems}{' (' + ', '.join(aside) + ')' if aside else ''}{verdict}.",
        "red" if report.failed(strict) else "green",
    )
