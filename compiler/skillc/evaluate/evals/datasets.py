"""Reads `evals/datasets/` and `evals/gates.yaml` from any tree."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from skillc.base.canonical_json import canonical
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import DATASETS, EVALS
from skillc.core.source import rules
from skillc.core.source.model import Library, Record
from skillc.core.source.records import YamlLoader
from skillc.core.trees.tree import Tree, digest_of

GATES = f"{EVALS}/gates.yaml"
HELD_OUT = ("test", "adversarial", "tasks")


class Dataset(NamedTuple):
    id: str
    path: str
    digest: str  # of what it says, so comments, layout and line ends do not count
    file_digest: str
    split: str
    protected: bool
    examples: list[Record]  # as written, each with an `id`
    data: Record

    @property
    def held_out(self) -> bool:
        return self.split in HELD_OUT


def load_datasets(tree: Tree) -> dict[str, Dataset]:
    """By id, sorted. Raises `Refusal` with every problem in the files."""
    records, datasets = YamlLoader(tree), dict[str, Dataset]()
    found = (
        one for folder in records.folders(DATASETS) for one in records.read_folder(folder, "dataset").items()
    )
    for dataset_id, (path, data) in sorted(found, key=lambda one: one[0]):
        if data is None:
            continue
        if other := datasets.get(dataset_id):
            message = f'"{dataset_id}" is also the id of {other.path}'
            records.add(rules.DUPLICATE_ID.at(path, message, fix="Give one of them an `id` of its own."))
        examples = [{"id": _prompt_id(example["prompt"])} | example for example in data["examples"]]
        first: dict[str, int] = {}
        for number, example in enumerate(examples):
            if first.setdefault(example["id"], number) != number:
                what = "id" if "id" in data["examples"][number] else "prompt"
                message = f"example {first[example['id']] + 1} has the same {what}"
                records.report(rules.DUPLICATE_ID, path, ("examples", number, what), message)
        split = data.get("split", "dev")
        digest = digest_of(canonical(data, spaced=True))
        protected = data.get("protected", split in HELD_OUT)
        datasets[dataset_id] = Dataset(
            dataset_id, path, digest, tree.file(path).digest, split, protected, examples, data
        )
    refuse_problems(records)
    return datasets


def load_gates(tree: Tree) -> Record | None:
    """`evals/gates.yaml` as written, or None if there is none."""
    gates: Record | None = read_optional(tree, GATES, "gates")
    return gates


def read_optional(tree: Tree, path: str, schema: str) -> Any:
    """A `.yaml` file's data, or None. A `.yml` in its place is refused: ignoring it would open the gate."""
    records, misnamed = YamlLoader(tree), path.removesuffix("aml") + "ml"
    if tree.kind(misnamed):
        records.add(rules.ENTRY.at(misnamed, f"this is read from {path}", fix="Rename the file."))
    data = records.read(path, schema)
    refuse_problems(records)
    return data


def unknown_ids(library: Library, datasets: Iterable[Dataset]) -> list[Diagnostic]:
    """An error for each skill or category that the datasets name and the library lacks."""
    records, skills, categories = YamlLoader(library.tree), library.skills, library.categories
    generated = (one.skill_name for group in (categories, library.packs) for one in group.values())
    anything = {*skills, *categories, *generated}
    for dataset in datasets:
        path, data = dataset.path, dataset.data
        for number, example in enumerate(dataset.examples):
            at = ("examples", number)
            groups = [
                ("acceptableAtomGroups", n) for n in range(len(example.get("acceptableAtomGroups", ())))
            ]
            for keys in (("expectedAtoms",), ("expectedSpecial",), *groups):
                records.all_known(path, data, (*at, *keys), skills, "skill")
            records.all_known(path, data, (*at, "mustNotRoute"), anything, "skill")
            if category := example.get("expectedCategory"):
                records.known(path, (*at, "expectedCategory"), category, categories, "category")
    return sorted(records.diagnostics)


def refuse_problems(records: YamlLoader) -> None:
    if records.diagnostics:
        raise Refusal(*sorted(set(records.diagnostics)))


def _prompt_id(prompt: str) -> str:
    """Unlike a position, this survives the adding of other examples."""
    return "p-" + digest_of(prompt.encode(errors="replace"))[-8:]
