"""From one family's runs to a candidate skill and the verdict of each gate."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from skillc.author.distill.agreement import (
    FEWEST_STEPS,
    Path,
    Vocabulary,
    common_procedure,
    follows,
)
from skillc.author.distill.contrast import contrast
from skillc.author.distill.families import FEWEST_RUNS, skill_name
from skillc.author.distill.intents import is_generic, shared_wording
from skillc.author.distill.recoveries import draft_patterns, within
from skillc.author.distill.runs import Run, Step
from skillc.author.distill.traces.model import HELD_OUT, TRAIN
from skillc.base.errors import UsageError
from skillc.base.paths import CONTRACT, ENTRY, is_skill_name
from skillc.base.text import count, did_you_mean, for_markdown, for_yaml, shorten
from skillc.core.formats.yaml import dump_yaml
from skillc.evaluate.lint.safety import scan_file

SPECIFIC, SAFETY, REAL_EVIDENCE = "specific", "safety", "real-evidence"

_LARGEST_POOL = 1000  # runs; it keeps the work for many families in proportion to the input


class Gate(NamedTuple):
    name: str
    passed: bool
    detail: str


class Candidate(NamedTuple):
    name: str
    steps: list[dict[str, Any]]  # `intent` and `tools`; none if the runs do not agree
    sources: list[str]  # the digests of the training runs that agree
    held_out: list[str]  # and of the held-out runs that reproduce it
    entry: str  # its SKILL.md; empty if there is nothing to draft
    gates: list[Gate]
    patterns: dict[str, dict[str, Any]]
    training: Sequence[Run] = ()
    model: str = ""  # that wrote the entry, if one did

    @property
    def ready(self) -> bool:
        return all(gate.passed for gate in self.gates)

    def files(self, version: int) -> dict[str, bytes]:
        origin = "distilled from successful runs" + (", model-written" if self.model else "")
        provenance = {"origin": origin, "derivedFrom": self.sources}
        contract = {"schemaVersion": 1, "version": f"{version}.0.0", "provenance": provenance}
        return {ENTRY: self.entry.encode(), CONTRACT: dump_yaml(contract).encode()}


def distil(runs: Sequence[Run], family: str | None = None, name: str | None = None) -> list[Candidate]:
    """One for each family that has a training run, or only for `family`, under `name` if there is one."""
    families: dict[str, list[Run]] = {}
    for run in runs:
        families.setdefault(run.family, []).append(run)
    if name and not (family and is_skill_name(name)):
        raise UsageError("--name needs --family, and takes lowercase letters, digits and single hyphens")
    if family:
        if (key := skill_name(family)) not in families:
            raise UsageError(f'no trace is of the family "{family}"{did_you_mean(key, families)}')
        families = {name or key: families[key]}
    pool = [run for run in runs if run.split == TRAIN and not run.synthetic][:_LARGEST_POOL]
    return [
        _candidate(its_name, own, pool)
        for its_name, own in sorted(families.items())
        if any(run.split == TRAIN for run in own)
    ]


def _candidate(name: str, runs: list[Run], pool: list[Run]) -> Candidate:
    if any(run.split == TRAIN and not run.synthetic for run in runs):
        runs = [run for run in runs if not run.synthetic]
    training = [run for run in runs if run.split == TRAIN]
    patterns = draft_patterns(name, training, Vocabulary(training))
    successes = [run for run in training if run.succeeded]
    vocabulary = Vocabulary(successes)
    # What got a run out of repeated failures is a lesson about that failure, not a part of the procedure.
    eligible = [run for run in successes if not any(one.remedy for one in within(run, vocabulary))]
    paths = [vocabulary.path(run) for run in eligible]
    if not (procedure := common_procedure(paths)):
        detail = (
            f"{count(len(eligible), 'successful training trace')} with no recovery; "
            f"{FEWEST_RUNS} must agree on {FEWEST_STEPS} or more steps"
        )
        return Candidate(name, [], [], [], "", [Gate("agreement", False, detail)], patterns, training)
    sources = [run for run, path in zip(eligible, paths, strict=True) if follows(path, procedure)]
    trials = [run for run in runs if run.split == HELD_OUT and run.succeeded]
    reproduced = [run for run in trials if follows(vocabulary.path(run), procedure)]
    steps = _steps(procedure, sources, vocabulary)
    contrasted = Gate("contrast", *contrast(procedure, training, pool, vocabulary))
    is_usual = 2 * len(sources) >= len(eligible)
    specific = specific_gate([step["intent"] for step in steps])
    entry = _entry(name, steps) if is_usual and contrasted.passed and specific.passed else ""
    synthetic = sum(run.synthetic for run in (*sources, *reproduced))
    agreed = f"{len(sources)} of {len(eligible)} successful training traces take these steps"
    detours = {step for path in paths if follows(path, procedure) for step in path} - set(procedure)
    left_out = f"{count(len(detours), 'other step')} left out"
    gates = [
        Gate("agreement", is_usual, f"{agreed}; {left_out if is_usual else 'at least half must'}"),
        contrasted,
        specific,
        Gate(
            "held-out",
            bool(reproduced),
            f"{len(reproduced)} of {len(trials)} successful held-out traces take them",
        ),
        *([safety_gate(entry)] if entry else []),
        Gate(REAL_EVIDENCE, not synthetic, f"{synthetic} of those traces are synthetic"),
    ]
    sources_digests, held_out = (sorted(run.digest for run in some) for some in (sources, reproduced))
    return Candidate(name, steps, sources_digests, held_out, entry, gates, patterns, training)


def specific_gate(steps: Sequence[str]) -> Gate:
    if particular := sum(not is_generic(step) for step in steps):
        return Gate(SPECIFIC, True, f"{particular} of {count(len(steps), 'step')} particular to this task")
    return Gate(SPECIFIC, False, "every step is generic and would fit any task, so they are no evidence")


def safety_gate(entry: str) -> Gate:
    findings = sorted({found.code for found in scan_file(entry.encode(), ENTRY)})
    return Gate(SAFETY, not findings, f"the safety lint found {', '.join(findings) or 'nothing'}")


def _steps(procedure: Path, sources: list[Run], vocabulary: Vocabulary) -> list[dict[str, Any]]:
    taken: dict[int, set[Step]] = {number: set() for number in procedure}
    for step in {step for run in sources for step in run.steps if step.ok}:
        taken.get(vocabulary.number(step), set()).add(step)
    return [
        {
            "intent": shared_wording([step.intent for step in taken[number]]),
            "tools": sorted({step.tool for step in taken[number]}),
        }
        for number in procedure
    ]


def _entry(name: str, steps: list[dict[str, Any]]) -> str:
    task = name.replace("-", " ")
    doing = "; ".join(step["intent"][:1].lower() + step["intent"][1:] for step in steps)
    # A family that only has a number or a digest is told by where its steps lead.
    goal = next(step["intent"] for step in reversed(steps) if not is_generic(step["intent"]))
    when = f"to {goal[:1].lower()}{goal[1:]}" if re.fullmatch(r"task-[0-9a-f]+", name) else task
    description = f"Carries out the {task} procedure: {shorten(doing, 600)}. Use when the task is {when}."
    lines = [
        f"---\nname: {for_yaml(name)}\ndescription: {for_yaml(description)}\n---\n",
        f"# {task.capitalize()}\n",
        "Take these steps in order. If one fails, find out why before you go on.\n",
    ]
    for number, step in enumerate(steps, 1):
        tools = " or ".join(f"`{tool}`" for tool in step["tools"])
        lines.append(f"{number}. {for_markdown(step['intent'])} (with {tools}).")
    return "\n".join(lines) + "\n"
