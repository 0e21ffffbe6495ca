"""Gathers the six layers for each skill, and says what they allow."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import UsageError
from skillc.base.paths import basename
from skillc.core.emit.plan import Plan
from skillc.core.engine.compile import compile_tree
from skillc.core.hosts.matrix import matrix
from skillc.core.hosts.table import declared_hosts
from skillc.core.hosts.views import supported_hosts
from skillc.core.source.authority import authority_of
from skillc.core.source.model import Library, Record
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.baselines import gates_in_force
from skillc.evaluate.evals.thresholds import load_thresholds
from skillc.evaluate.evals.trials import triggers
from skillc.evaluate.evals.trials.cases import Case, script_cases, task_cases
from skillc.evaluate.evals.trials.effect import Effect
from skillc.evaluate.evals.trials.plans import WHOLE, BuiltSkills, chosen_skills
from skillc.evaluate.evals.trials.scripts import run_scripts
from skillc.evaluate.harness.runs import RUNS, Run, digest_of_data
from skillc.evaluate.harness.schedule import Progress
from skillc.evaluate.harness.trace import Trace
from skillc.evaluate.release import packaging, run_checks, static_checks
from skillc.evaluate.release.attestation import refusal_of
from skillc.evaluate.release.evidence import Archive
from skillc.evaluate.release.model import ALTERED, FAILED, GOOD, LAYERS, MISSING, Check, verdict, worst
from skillc.evaluate.release.run_checks import Trials

ROOT_VERSION = 1


class Candidate(NamedTuple):
    """One skill, as it would be released."""

    name: str
    digest: str  # of its bundle
    layers: dict[str, list[Check]]
    trials: Sequence[Trials] = ()
    effect: Effect | None = None
    warnings: Sequence[Diagnostic] = ()

    @property
    def queries(self) -> list[triggers.Predictions]:
        """Each trigger case, with what the host did."""
        cases, source = self.trials[0] if self.trials else ((), None)
        return triggers.predictions(cases, source) if isinstance(source, Run) else []

    @property
    def traces(self) -> list[Trace]:
        without = [trace for pair in self.effect.pairs for trace in pair.before] if self.effect else []
        return without + [trace for trials in self.trials for trace in trials.traces]


class Release:
    def __init__(
        self, candidates: list[Candidate], thresholds: Record, diagnostics: Sequence[Diagnostic] = ()
    ) -> None:
        self.candidates, self.thresholds, self.diagnostics = candidates, thresholds, diagnostics

    def checks(self, layer: str = "") -> Iterator[Check]:
        for candidate in self.candidates:
            for name in (layer,) if layer else LAYERS:
                yield from candidate.layers[name]

    def status(self, layer: str) -> str:
        return worst(self.checks(layer))

    def synthetic(self, layer: str = "") -> bool:
        return any(check.synthetic for check in self.checks(layer))

    @property
    def checks_passed(self) -> bool:
        """Every layer has evidence for this content, and it meets the thresholds."""
        return all(check.status in (*GOOD, ALTERED) for check in self.checks())

    @property
    def fixture_passed(self) -> bool:
        """That, and no record was altered. Synthetic runs count."""
        return all(check.status in GOOD for check in self.checks())

    @property
    def local_evidence_ready(self) -> bool:
        """All the evidence is there, real and unaltered, whatever it shows."""
        return not self.synthetic() and all(check.status in (*GOOD, FAILED) for check in self.checks())

    @cached_property
    def runs(self) -> list[Run]:
        return sorted({run for check in self.checks() for run in check.runs}, key=lambda run: run.id)

    @cached_property
    def evidence_root(self) -> str:
        """Scripts run anew each time, so their cases and verdicts count, and not their traces."""
        skills = {
            one.name: [
                one.digest,
                [case.digest for trials in one.trials for case in trials.cases],
                {
                    layer: [(check.name, check.status) for check in checks]
                    for layer, checks in one.layers.items()
                },
            ]
            for one in self.candidates
        }
        recorded = [run.digest for run in self.runs if run.plan["kind"] != "scripts"]
        return digest_of_data([ROOT_VERSION, self.thresholds, skills, recorded])

    def as_json(self) -> Record:
        return {
            "checksPassed": self.checks_passed,
            "fixturePassed": self.fixture_passed,
            "localEvidenceReady": self.local_evidence_ready,
            "evidenceRoot": self.evidence_root,
            "layers": {layer: _layer_json(list(self.checks(layer))) for layer in LAYERS},
            "skills": {one.name: _candidate_json(one) for one in self.candidates},
            "evidence": list(map(_run_json, self.runs)),
            "thresholds": self.thresholds,
        }


def decide(
    release: Release, root: str, attestation: str | None, trusted: str | None, *, fixture: bool
) -> tuple[Record, list[Diagnostic]]:
    """The verdict, with the evidence. A fixture can pass, and only an attestation makes a release ready."""
    refusal, offered = (
        refusal_of(attestation, trusted, root, release.evidence_root),
        bool(attestation or trusted),
    )
    ready = release.fixture_passed and release.local_evidence_ready and not refusal
    passed = release.fixture_passed if fixture else ready
    verdicts = {"ok": passed, "passed": passed, "productionReady": ready, "fixture": fixture}
    status = "accepted" if not refusal else "refused" if offered else "missing"
    found = (
        verdicts
        | release.as_json()
        | {"attestation": {"status": status, "reason": refusal and refusal.message}}
    )
    return found, [*release.diagnostics, *([refusal] if refusal and offered else ())]


def assess(work: WorkTree, names: Sequence[str], progress: Progress, *, strict: bool = False) -> Release:
    """Runs the skills' script cases, and reads what hosts did from `.skillc/runs/`."""
    gates = gates_in_force(work)
    thresholds = load_thresholds(work)
    thresholds["release"] |= {"maximumLintWarnings": 0} if strict else {}
    library, plan, diagnostics = compile_tree(work)
    if plan is None:
        unknown = [Check("evidence", MISSING, "the library does not build")]
        broken = [verdict("builds and lints", static_checks.spelt(errors(diagnostics)), "")]
        layers = dict.fromkeys(LAYERS, unknown) | {"structure": broken}
        return Release(
            [Candidate(", ".join(names) or "the library", "", layers)], thresholds, errors(diagnostics)
        )
    if not (chosen := chosen_skills(library, names)):
        raise UsageError("this library has no skill to release")
    assessor = _Assessor(work, library, plan, list(chosen), thresholds, gates, progress)
    return Release([assessor.candidate(name) for name in chosen], thresholds)


class _Assessor:
    """Does once what every skill's layers draw on."""

    def __init__(
        self,
        work: WorkTree,
        library: Library,
        plan: Plan,
        names: list[str],
        thresholds: Record,
        gates: Record | None,
        progress: Progress,
    ) -> None:
        self.library, self.thresholds, chosen = library, thresholds, dict.fromkeys(names)
        scripted = script_cases(library, chosen)
        self.cases = {
            "triggers": _by_skill(triggers.cases_of(library, chosen)),
            "tasks": _by_skill(task_cases(library, chosen)),
            "scripts": _by_skill(scripted),
        }
        self.findings = static_checks.findings_by_skill(library, chosen)
        self.lexical = static_checks.lexical_routing(work, gates)
        self.hosts = supported_hosts(library)
        self.declared = bool(declared_hosts(library.settings.data))
        self.cells = matrix(library, plan, self.hosts)
        self.installed = packaging.install_cleanly(library, names)
        self.outputs = packaging.outputs_current(work)
        self.archive = Archive(library, work.root)
        self.script_run: Run | Check = Check("script cases", MISSING, "there are none")
        if scripted:
            self.script_run = run_scripts(BuiltSkills(library, WHOLE), work.root, scripted, 4, progress).runs[
                0
            ]

    def candidate(self, name: str) -> Candidate:
        skill, limits, findings = self.library.skills[name], self.thresholds["release"], self.findings[name]
        triggered, tasks, scripted = (self._trials(kind, name) for kind in self.cases)
        behaviour, effect = run_checks.behaviour(tasks, self.archive, self.thresholds)
        scripts = [
            p for p in authority_of(self.library, skill).get("scripts", ()) if not p.startswith("evals/")
        ]
        body = self.library.body(skill) if scripted.cases else ""
        named = [path for path in scripts if basename(path) in body]
        warnings = [one for one in findings if one.severity == "warning"]
        digest, installed = self.installed[name]
        layers = {
            "structure": [*static_checks.structure(findings, limits)],
            "routing": [self.lexical, *run_checks.triggering(skill, triggered, limits)],
            "behaviour": behaviour,
            "scripts": [*run_checks.scripts(scripts, scripted), *run_checks.uncovered(named, scripted)],
            "safety": [static_checks.risks(findings), *run_checks.safety_cases((tasks, scripted), limits)],
            "packaging": [
                installed,
                self.outputs,
                static_checks.portability(self.cells[name], self.hosts, self.declared),
            ],
        }
        return Candidate(name, digest, layers, (triggered, tasks, scripted), effect, warnings)

    def _trials(self, kind: str, name: str) -> Trials:
        cases = self.cases[kind].get(name, [])
        return Trials(cases, self.script_run if kind == "scripts" else self.archive.latest(kind, name, cases))


def _by_skill(cases: Sequence[Case]) -> dict[str, list[Case]]:
    grouped: dict[str, list[Case]] = {}
    for case in cases:
        for name in case.skills:
            grouped.setdefault(name, []).append(case)
    return grouped


def _layer_json(checks: list[Check]) -> Record:
    status = worst(checks)
    return {"status": status, "passed": status in GOOD, "synthetic": any(check.synthetic for check in checks)}


def _candidate_json(candidate: Candidate) -> Record:
    layers = {
        layer: _layer_json(checks) | {"checks": [check.as_json() for check in checks]}
        for layer, checks in candidate.layers.items()
    }
    return {
        "digest": candidate.digest,
        "layers": layers,
        "effect": candidate.effect and candidate.effect.as_json(),
    }


def _run_json(run: Run) -> Record:
    kept = {key: run.plan[key] for key in ("kind", "arm", "synthetic", "harness", "judge", "datasetDigest")}
    sources = sorted({case["source"] for case in run.plan["cases"].values()})
    found = {
        "run": run.id,
        "path": f"{RUNS}/{run.id}",
        "digest": run.digest,
        "intact": not run.contents.problems,
    }
    return found | kept | {"sources": sources}
