"""Finds held-out prompts that the router, or a skill's author, has already seen."""

from collections.abc import Collection

from skillc.base.diagnostics import Diagnostic
from skillc.base.text import shorten
from skillc.base.words import words
from skillc.core.source.model import Library
from skillc.core.source.records import YamlLoader
from skillc.evaluate.evals import rules
from skillc.evaluate.evals.datasets import Dataset
from skillc.explore.routing.profiles import triggers
from skillc.explore.routing.tokens import terms

_FEWEST_TERMS = 3


def fingerprint(prompt: str) -> str:
    """The same for prompts that differ in case, punctuation, word order, endings or stop words alone."""
    found = set(terms(prompt))
    return " ".join(sorted(found) if len(found) >= _FEWEST_TERMS else words(prompt))


def find_leaks(library: Library, datasets: Collection[Dataset]) -> list[Diagnostic]:
    """The datasets are those of the library's own tree."""
    if not any(dataset.held_out for dataset in datasets):
        return []
    seen = {
        fingerprint(example["prompt"]): f"{example['id']} in the {dataset.split} set {dataset.id}"
        for dataset in datasets
        if not dataset.held_out
        for example in dataset.examples
    }
    for skill in library.skills.values():
        for kind in ("negative", "positive"):
            seen |= {fingerprint(text): f"a {kind} trigger of {skill.name}" for text in triggers(skill, kind)}
    records = YamlLoader(library.tree)
    for dataset in (dataset for dataset in datasets if dataset.held_out):
        for number, example in enumerate(dataset.examples):
            if (key := fingerprint(example["prompt"])) and key in seen:
                message = f'"{shorten(example["prompt"], 60)}" repeats {seen[key]}'
                records.report(rules.LEAK, dataset.path, ("examples", number, "prompt"), message)
    return records.diagnostics
