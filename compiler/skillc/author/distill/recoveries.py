"""Repeated failures followed by a recovery. Each drafts a knowledge pattern."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from skillc.author.distill.agreement import Vocabulary
from skillc.author.distill.intents import is_generic, shared_wording
from skillc.author.distill.runs import Run, Step
from skillc.core.trees.tree import digest_of

FEWEST_FAILURES = 2

_MOST_STEPS_TOLD = 8


class Recovery(NamedTuple):
    failing: list[Step]  # each failure; none where whole runs failed
    remedy: list[Step]
    run: Run


def within(run: Run, vocabulary: Vocabulary) -> Iterator[Recovery]:
    """A step that failed again and again in a successful run, and then worked."""
    failures: dict[int, list[int]] = {}
    for at, step in enumerate(run.steps if run.succeeded else ()):
        if not step.ok:
            failures.setdefault(vocabulary.number(step), []).append(at)
        elif len(places := failures.pop(vocabulary.number(step), [])) >= FEWEST_FAILURES:
            remedy = [later for later in run.steps[places[-1] + 1 : at] if later.ok]
            yield Recovery([run.steps[place] for place in places], remedy, run)


def across(runs: Sequence[Run], vocabulary: Vocabulary) -> Iterator[Recovery]:
    """Each successful run of a task that failed repeatedly, with what it did and no failed run had."""
    failed = [run for run in runs if not run.succeeded]
    tried = {vocabulary.number(step) for one in failed for step in one.steps}
    for run in (run for run in runs if run.succeeded and len(failed) >= FEWEST_FAILURES):
        new = (step for step in run.steps if step.ok and vocabulary.number(step) not in tried)
        yield Recovery([], [step for step in new if not is_generic(step.intent)], run)


def draft_patterns(name: str, runs: Sequence[Run], vocabulary: Vocabulary) -> dict[str, dict[str, Any]]:
    """By id: one for each step that kept failing, and one for whole runs."""
    grouped: dict[int, list[Recovery]] = {}
    for one in (*(found for run in runs for found in within(run, vocabulary)), *across(runs, vocabulary)):
        grouped.setdefault(vocabulary.number(one.failing[0]) if one.failing else -1, []).append(one)
    remedies = {key: _usual_remedy(group, vocabulary) for key, group in grouped.items()}
    failed = [run for run in runs if not run.succeeded]
    # Whole runs that differ in nothing from the ones that failed teach nothing.
    return dict(
        _pattern(name, group, remedies[key], failed)
        for key, group in grouped.items()
        if key >= 0 or remedies[key]
    )


def _usual_remedy(group: list[Recovery], vocabulary: Vocabulary) -> list[str]:
    """The steps that at least half of the recoveries took."""
    wordings: dict[int, list[str]] = {}
    for one in group:
        for number, intent in {vocabulary.number(step): step.intent for step in one.remedy}.items():
            wordings.setdefault(number, []).append(intent)
    return [shared_wording(intents) for intents in wordings.values() if 2 * len(intents) >= len(group)]


def _pattern(
    name: str, group: list[Recovery], remedy: list[str], failed: list[Run]
) -> tuple[str, dict[str, Any]]:
    failing = [step for one in group for step in one.failing]
    done = "; ".join(remedy[:_MOST_STEPS_TOLD])
    if failing:
        what = shared_wording([step.intent for step in failing])
        pattern_id = f"{name}-recovery-{digest_of(what.encode())[7:15]}"
        problem = f'The step "{what}" failed {len(failing)} times in {name} runs.'
    else:
        pattern_id, what = f"{name}-recovery", "the task"
        problem = f"{len(failed)} {name} runs failed, and {len(group)} succeeded."
    runs = {run.digest: run for run in (*(one.run for one in group), *(() if failing else failed))}
    return pattern_id, {
        "schemaVersion": 1,
        "id": pattern_id,
        "summary": f"In {name}, repeated failures ({what}) were followed by a recovery.",
        "problem": problem,
        "rootCause": "Not established: the traces show what was done, and not why it worked.",
        "response": f"Before trying again: {done}."
        if done
        else "Try again; the recoveries had no other step in common.",
        "confidence": "hypothesis",
        "evidence": [
            {"kind": "task-run", "digest": digest, "note": _note(run)} for digest, run in sorted(runs.items())
        ],
    }


def _note(run: Run) -> str:
    return ("recovered" if run.succeeded else "failed") + " (synthetic)" * run.synthetic
