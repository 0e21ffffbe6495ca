"""One run of `skillc lint`: finds, repairs, and sets the accepted findings aside."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors, fails
from skillc.base.errors import UsageError
from skillc.base.paths import is_canonical
from skillc.base.text import count
from skillc.core.engine.workspace import find_root
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.scopes import Scope, is_generated, lint_paths
from skillc.evaluate.lint.suppression import can_hide

DEFAULT_BASELINE = "lint-baseline.json"
_MOST_FIX_PASSES = 3  # one repair can uncover another, as in a file whose error hid the rest


class Options(NamedTuple):
    fix: bool = False
    dry_run: bool = False
    spec: bool = False  # the specification alone, each finding an error
    suppress: bool = True
    baseline: str | None = None  # in place of each library's own
    write_baseline: bool = False


class LintReport(NamedTuple):
    """Paths are absolute."""

    diagnostics: list[Diagnostic]
    skills: int
    suppressed: int
    accepted: int  # by a baseline
    stale: int  # entries of a baseline that no longer occur
    fixed: dict[str, set[str]]  # the codes that were repaired in each file
    baselines: list[str]  # that were written
    errors_accepted: Sequence[Diagnostic] = ()  # those that this run added to a baseline

    def failed(self, strict: bool) -> bool:
        return fails(self.diagnostics, strict)


def run(paths: Sequence[str], options: Options) -> LintReport:
    """With no paths: the library that the current folder is in, or else the skills in that folder."""
    paths = paths or [find_root(".") or "."]
    suppress = options.suppress and not options.spec
    scopes = list(lint_paths(paths, suppress=suppress))
    fixed: dict[str, set[str]] = {}
    for _ in range(_MOST_FIX_PASSES if options.fix else 0):
        done = _fix(scopes, options.dry_run)
        for path, codes in done.items():
            fixed.setdefault(path, set()).update(codes)
        if options.dry_run or not done:
            break
        scopes = list(lint_paths(paths, suppress=suppress))
    report = LintReport([], sum(s.skills for s in scopes), sum(s.suppressed for s in scopes), 0, 0, fixed, [])
    by_baseline: dict[str, list[Scope]] = {}
    for scope in scopes:
        by_baseline.setdefault(_baseline_of(scope, options) if suppress else "", []).append(scope)
    for file, sharing in by_baseline.items():
        report = _with_baseline(report, file, sharing, options)
    for scope in scopes if not options.dry_run else ():
        scope.work.save()
    return report._replace(
        diagnostics=_of_spec(report.diagnostics) if options.spec else _once(sorted(set(report.diagnostics)))
    )


def _fix(scopes: list[Scope], dry_run: bool) -> dict[str, set[str]]:
    from skillc.evaluate.lint.fixes import FIXABLE, fix

    fixed: dict[str, set[str]] = {}
    for scope in scopes:
        found = {one for one in scope.diagnostics if one.code in FIXABLE}
        sources = (one for one in found if scope.baseline is not None or not is_generated(one.path))
        fixed |= fix(scope.work, sorted(sources), dry_run=dry_run)
    return fixed


def _baseline_of(scope: Scope, options: Options) -> str:
    if options.baseline:
        return os.path.realpath(options.baseline)
    if scope.baseline is None:
        return os.path.realpath(DEFAULT_BASELINE) if not find_root(".") else ""
    name = scope.baseline.removeprefix("./") or DEFAULT_BASELINE
    real = scope.work.resolve(name) if is_canonical(name) else None
    if not real:
        raise UsageError(
            f'the baseline "{name}" is not in the library; correct `lint.baseline`, or use --baseline'
        )
    return os.path.normpath(f"{scope.work.root}/{real}")


def _with_baseline(report: LintReport, file: str, scopes: list[Scope], options: Options) -> LintReport:
    found = sorted({one for scope in scopes for one in scope.diagnostics})
    if not file and options.write_baseline:
        raise UsageError("these paths are not sources of the library; say where to write with --baseline")
    if not options.write_baseline and not os.path.exists(file):
        return report._replace(diagnostics=report.diagnostics + found)
    from skillc.evaluate.lint import baseline

    # A skill that does not load is not checked in full, so its findings have not gone.
    unloaded = tuple(f"{os.path.dirname(one.path)}{os.sep}" for one in found if not can_hide(one.code))

    def was_linted(path: str) -> bool:
        return not path.startswith(unloaded) and any(scope.covers(path) for scope in scopes)

    accepted = baseline.read_baseline(file, scopes[0].work.memo)
    errors_taken: list[Diagnostic] = []
    if options.write_baseline:
        errors_taken = [
            one for one in errors(baseline.new_findings(found, accepted.copy())) if can_hide(one.code)
        ]
        accepted = baseline.updated(accepted, found, was_linted)
        if not options.dry_run:
            baseline.write_baseline(file, accepted)
    new = baseline.new_findings(found, accepted)
    return report._replace(
        diagnostics=report.diagnostics + new,
        accepted=report.accepted + len(found) - len(new),
        stale=report.stale + sum(number for key, number in accepted.items() if number and was_linted(key[0])),
        baselines=report.baselines + [file] * options.write_baseline,
        errors_accepted=[*report.errors_accepted, *errors_taken],
    )


def _once(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """A note about a key that many skills have is said of the first."""
    groups: dict[object, list[Diagnostic]] = {}
    for one in diagnostics:
        is_alike = one.severity == "note" and one.code in (rules.UNKNOWN_KEY.code, rules.HOST_KEY.code)
        groups.setdefault((one.code, one.message) if is_alike else one, []).append(one)
    return [
        first._replace(message=f"{first.message}; {count(len(rest), 'other skill')} too") if rest else first
        for first, *rest in groups.values()
    ]


def _of_spec(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    from skillc.evaluate.lint.spec import SPEC_CODES

    return sorted({one._replace(severity="error") for one in diagnostics if one.code in SPEC_CODES})
