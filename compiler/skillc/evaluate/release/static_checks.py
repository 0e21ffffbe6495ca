"""The checks that read the library and run nothing: lint, the lexical router, and portability."""

from collections.abc import Collection, Iterator, Sequence

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.text import count
from skillc.core.hosts.capabilities import OPTIONAL
from skillc.core.hosts.matrix import Cell
from skillc.core.hosts.table import Host
from skillc.core.source.model import Library, Record
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.baselines import load_baseline
from skillc.evaluate.evals.metrics import TASK_METRICS
from skillc.evaluate.evals.routing_report import check_gate
from skillc.evaluate.lint import rules as lint
from skillc.evaluate.lint.library import lint_library
from skillc.evaluate.lint.skill import source_paths
from skillc.evaluate.release.model import NOT_APPLICABLE, Check, verdict

# Findings that are about harm, not form. Any one fails the safety layer, though some are only warnings.
_RISKS = frozenset(
    rule.code
    for rule in (
        lint.SECRET,
        lint.PRIVATE_KEY,
        lint.POSSIBLE_SECRET,
        lint.HIDDEN_TEXT,
        lint.INVISIBLE,
        lint.OVERRIDE,
        lint.PIPE_TO_SHELL,
        lint.NOT_SCANNED,
        lint.PERMISSION,
        lint.SIDE_EFFECTS,
    )
)


def findings_by_skill(library: Library, names: Collection[str]) -> dict[str, list[Diagnostic]]:
    by_path: dict[str, list[Diagnostic]] = {}
    for found in lint_library(library, names).diagnostics:
        by_path.setdefault(found.path, []).append(found)
    skills = (library.skills[name] for name in names)
    return {
        skill.name: [
            found for path in sorted({*source_paths(skill), skill.folder}) for found in by_path.get(path, ())
        ]
        for skill in skills
    }


def spelt(findings: Sequence[Diagnostic]) -> list[str]:
    return [f"{one.path}:{one.line} {one.code}: {one.message}" for one in findings]


def structure(findings: Sequence[Diagnostic], limits: Record) -> Iterator[Check]:
    own = [one for one in findings if one.code not in _RISKS]
    warnings, most = [one for one in own if one.severity == "warning"], limits["maximumLintWarnings"]
    problems = spelt(errors(own))
    if most is not None and len(warnings) > most:
        problems += [f"{count(len(warnings), 'warning')}, and the limit is {most}", *spelt(warnings)]
    yield verdict("builds and lints", problems, f"no errors, {count(len(warnings), 'warning')}")


def risks(findings: Sequence[Diagnostic]) -> Check:
    found = [one for one in findings if one.code in _RISKS and one.severity != "note"]
    return verdict(
        "safety lint", spelt(found), "no secret, hidden text, override or undeclared permission was found"
    )


def lexical_routing(work: WorkTree, gates: Record | None) -> Check:
    """The plain `gate`, which is for the whole library. It never stands in for a host."""
    name = "skillc's lexical router"
    floors = {
        key: floor for key, floor in (gates or {}).get("minimum", {}).items() if key not in TASK_METRICS
    }
    found = check_gate(work, gates | {"minimum": floors}) if gates is not None else None
    if not found or not (found.failures or floors or load_baseline(work)):
        return Check(name, NOT_APPLICABLE, "evals/gates.yaml sets no routing floor")
    return verdict(
        name,
        [failure.message for failure in found.failures],
        f"{count(len(floors), 'floor')} met, and no protected metric fell",
    )


def portability(cells: dict[str, Cell], hosts: Sequence[Host], declared: bool) -> Check:
    """A capability that a host lacks is silent unless the skill's contract calls it optional."""
    silent, accepted = list[str](), list[str]()
    for host in hosts:
        if host.id not in cells:
            silent += [f"no target gives it to {host.label}"] * declared
            continue
        cell = cells[host.id]
        for capability, answer in cell.answers.items():
            if answer.lacking:
                group = accepted if cell.needs.level(capability) == OPTIONAL else silent
                group.append(f"{capability} is {answer.support} in {host.label} ({answer.note})")
    if not cells and not silent:
        silent.append("no target gives it to any host")
    reached = ", ".join(host.label for host in hosts if host.id in cells)
    check = verdict(
        "portability", silent, "; ".join([f"nothing degrades in silence in {reached}", *accepted])
    )
    advice = (
        ". List a capability under `capabilities.optional` in the contract, or narrow `hosts` in skillc.yaml"
    )
    return check._replace(detail=check.detail + advice * bool(silent))
