"""From one family's runs to a candidate skill and the verdict of each gate."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from skillc.author.distill.agreement import (
    FEWEST_RUNS,
    FEWEST_STEPS,
    Path,
    Vocabulary,
    common_procedure,
    follows,
)
from skillc.author.distill.intents import shared_wording
from skillc.author.distill.recoveries import draft_patterns, within
from skillc.author.distill.runs import HELD_OUT, TRAIN, Run, Step
from skillc.base.errors import UsageError
from skillc.base.paths import CONTRACT, ENTRY, is_skill_name
from skillc.base.secrets import mask
from skillc.base.text import count, did_you_mean, for_markdown, for_yaml, shorten
from skillc.base.words import normalise
from skillc.core.formats.yaml import dump_yaml
from skillc.core.trees.tree import digest_of
from skillc.evaluate.lint.safety import scan_file


class Gate(NamedTuple):
    name: str
    passed: bool
    detail: str


class Candidate(NamedTuple):
    name: str
    steps: list[dict[str, Any]]  # `intent` and `tools`; none if the runs do not agree
    sources: list[str]  # the digests of the training runs that agree
    held_out: list[str]  # and of the held-out runs that reproduce it
    entry: str  # its SKILL.md
    gates: list[Gate]
    patterns: dict[str, dict[str, Any]]

    @property
    def ready(self) -> bool:
        return all(gate.passed for gate in self.gates)

    def files(self, version: int) -> dict[str, bytes]:
        provenance = {"origin": "distilled from successful runs", "derivedFrom": self.sources}
        contract = {"schemaVersion": 1, "version": f"{version}.0.0", "provenance": provenance}
        return {ENTRY: self.entry.encode(), CONTRACT: dump_yaml(contract).encode()}


def distil(runs: Sequence[Run], family: str | None = None, name: str | None = None) -> list[Candidate]:
    """One for each family that has a training run, or only for `family`, under `name` if there is one."""
    families: dict[str, list[Run]] = {}
    for run in runs:
        families.setdefault(_skill_name(run.family), []).append(run)
    if name and not (family and is_skill_name(name)):
        raise UsageError("--name needs --family, and takes lowercase letters, digits and single hyphens")
    if family:
        if (key := _skill_name(family)) not in families:
            raise UsageError(f'no trace is of the family "{family}"{did_you_mean(key, families)}')
        families = {name or key: families[key]}
    return [
        _candidate(its_name, own)
        for its_name, own in sorted(families.items())
        if any(run.split == TRAIN for run in own)
    ]


def _skill_name(family: str) -> str:
    """A family that a name cannot spell, or that looks like a path or a secret, is told by its digest."""
    text = normalise(family[:200]).strip()
    name = "-".join(re.findall(r"[a-z0-9]+", text))
    if is_skill_name(name) and re.fullmatch(r"\w[\w .:-]*", text, re.ASCII) and mask(family) == family:
        return name
    return f"task-{digest_of(family.encode(errors='replace'))[7:15]}"


def _candidate(name: str, runs: list[Run]) -> Candidate:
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
        return Candidate(name, [], [], [], "", [Gate("agreement", False, detail)], patterns)
    sources = [run for run, path in zip(eligible, paths, strict=True) if follows(path, procedure)]
    trials = [run for run in runs if run.split == HELD_OUT and run.succeeded]
    reproduced = [run for run in trials if follows(vocabulary.path(run), procedure)]
    steps = _steps(procedure, sources, vocabulary)
    entry = _entry(name, steps)
    findings = sorted({found.code for found in scan_file(entry.encode(), ENTRY)})
    synthetic = sum(run.synthetic for run in (*sources, *reproduced))
    agreed = f"{len(sources)} of {len(eligible)} successful training traces take these steps"
    detours = {step for path in paths if follows(path, procedure) for step in path} - set(procedure)
    gates = [
        Gate("agreement", True, f"{agreed}; {count(len(detours), 'other step')} left out"),
        Gate(
            "held-out",
            bool(reproduced),
            f"{len(reproduced)} of {len(trials)} successful held-out traces take them",
        ),
        Gate("safety", not findings, f"the safety lint found {', '.join(findings) or 'nothing'}"),
        Gate("real-evidence", not synthetic, f"{synthetic} of those traces are synthetic"),
    ]
    sources_digests, held_out = (sorted(run.digest for run in some) for some in (sources, reproduced))
    return Candidate(name, steps, sources_digests, held_out, entry, gates, patterns)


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
    description = f"Carries out the {task} procedure: {shorten(doing, 600)}. Use when the task is {task}."
    lines = [
        f"---\nname: {for_yaml(name)}\ndescription: {for_yaml(description)}\n---\n",
        f"# {task.capitalize()}\n",
        "Take these steps in order. If one fails, find out why before you go on.\n",
    ]
    for number, step in enumerate(steps, 1):
        tools = " or ".join(f"`{tool}`" for tool in step["tools"])
        lines.append(f"{number}. {for_markdown(step['intent'])} (with {tools}).")
    return "\n".join(lines) + "\n"
