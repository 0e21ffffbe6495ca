"""What a tree holds skills to: its datasets, gates and baselines."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cached_property

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import EVALS
from skillc.core.source.model import Record
from skillc.core.trees.tree import FOLDER, Tree
from skillc.evaluate.evals.datasets import GATES, Dataset, load_datasets, load_gates, read_optional
from skillc.evaluate.evals.thresholds import EFFECT_GATES, thresholds_of

BASELINES = f"{EVALS}/baselines"
GATE_FILES = (GATES, EFFECT_GATES)

_EXPECTING = ("expectedAtoms", "expectedSpecial")


class EvalConfig:
    """What cannot be read counts as absent, and is in `problems`."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.problems: list[Diagnostic] = []
        self.datasets: dict[str, Dataset] = self.read(load_datasets) or {}
        self.gates = self.read(load_gates)
        self.effect_gates = self.read(lambda _: read_optional(tree, EFFECT_GATES, "effect-gates"))
        self.held_out = {dataset_id: one for dataset_id, one in self.datasets.items() if one.held_out}

    def read[T](self, load: Callable[[Tree], T]) -> T | None:
        try:
            return load(self.tree)
        except Refusal as refusal:
            self.problems += refusal.diagnostics
            return None

    @cached_property
    def thresholds(self) -> dict[str, float]:
        """Every limit in force, stated or by default, under names such as `minimum.atomHit1`."""
        found = thresholds_of(self.gates or {}, self.effect_gates or {})
        for section in ("minimum", "effect", "release"):
            found |= {
                f"{section}.{key}": value for key, value in found.pop(section).items() if value is not None
            }
        return found

    def digests(self, places: Iterable[str]) -> dict[str, str]:
        """Of each file at or below these paths, as it reads through any symlink."""
        paths = []
        for place in places:
            folder = self.tree.find(place, FOLDER)
            paths += (
                [place + path[len(folder) :] for path, _ in self.tree.walk(folder)] if folder else [place]
            )
        return {path: self.tree.file(real).digest for path in paths if (real := self.tree.find(path))}

    @cached_property
    def files(self) -> dict[str, str]:
        """The digest of each gate and baseline file."""
        return self.digests((*GATE_FILES, BASELINES))


def fixtures_of(example: Record) -> list[str]:
    """The files and folders of the library that a task starts from, or is checked with."""
    task = example["task"] if isinstance(example.get("task"), dict) else {}
    given = (*task.get("files", {}).values(), *task.get("checkFiles", {}).values())
    return [posixpath.normpath(one["from"]) for one in given if isinstance(one, dict)]


def _under_test(example: Record) -> list[str]:
    return example["task"].get("skills", []) if isinstance(example.get("task"), dict) else []


def names_in(example: Record) -> set[str]:
    groups = (
        *example.get("acceptableAtomGroups", ()),
        *(example.get(k, ()) for k in (*_EXPECTING, "mustNotRoute")),
    )
    return {name for group in (*groups, _under_test(example)) for name in group}


def is_about(example: Record, removed: Collection[str]) -> bool:
    """Whether a case loses its meaning without these skills."""
    groups = example.get("acceptableAtomGroups", ())
    expected = (*_under_test(example), *(name for key in _EXPECTING for name in example.get(key, ())))
    if any(name in removed for name in expected):
        return True
    if any(all(name in removed for name in group) for group in groups):
        return True
    only_forbids = not groups and example.keys().isdisjoint((*_EXPECTING, "expectedCategory", "task"))
    return only_forbids and bool(names := names_in(example)) and all(name in removed for name in names)


def carried(example: Record, renamed: Mapping[str, str], removed: Collection[str]) -> Record:
    """A case with skills renamed, and with those that are gone left out of its lists."""
    if not renamed and not removed:
        return example

    def carry(names: list[str]) -> list[str]:
        return [renamed.get(name, name) for name in names if name not in removed]

    result = example | {key: carry(example[key]) for key in _EXPECTING if key in example}
    result["mustNotRoute"] = carry(example.get("mustNotRoute", []))
    result["acceptableAtomGroups"] = [carry(group) for group in example.get("acceptableAtomGroups", ())]
    if _under_test(example):
        result["task"] = example["task"] | {"skills": carry(_under_test(example))}
    # A name with a hyphen is the skill; one word may just be a word.
    result["prompt"] = re.sub(
        r"(?<![A-Za-z0-9-])[a-z0-9]+(?:-[a-z0-9]+)+",
        lambda name: renamed.get(name[0], name[0]),
        example["prompt"],
    )
    return result
