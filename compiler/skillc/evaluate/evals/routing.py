"""Runs datasets through the router. The same library and datasets always give the same result."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from skillc.base.parallel import parallel_map
from skillc.core.source.model import Library, Record
from skillc.evaluate.evals.datasets import Dataset
from skillc.evaluate.evals.metrics import Rate, summarise
from skillc.explore.routing.router import Router, Routing
from skillc.explore.routing.store import router_of


class Case(NamedTuple):
    id: str
    prompt: str
    expected: tuple[str, ...]  # any of these skills is right
    selected: str | None  # None if the router abstained
    scores: dict[str, float]  # for each metric that the example has what it takes to measure
    problems: tuple[str, ...]

    @property
    def passed(self) -> bool:
        return not self.problems


class Evaluation(NamedTuple):
    dataset: Dataset
    cases: list[Case]
    metrics: dict[str, Rate]

    @property
    def confusion(self) -> Counter[tuple[str, str | None]]:
        """How often a request for one skill went to another, or to none."""
        wrong = (case for case in self.cases if case.expected and case.selected not in case.expected)
        return Counter((case.expected[0], case.selected) for case in wrong)


def evaluate(
    library: Library, datasets: Iterable[Dataset], router: Router | None = None
) -> dict[str, Evaluation]:
    """By dataset id. The datasets may come from another tree; a skill that is not there is a miss."""
    evaluations = {}
    for dataset in datasets:
        examples = [example for example in dataset.examples if _is_labelled(example)]
        router = router or (router_of(library.tree) if examples else None)
        cases = _cases(library, router, examples) if router else []
        evaluations[dataset.id] = Evaluation(dataset, cases, summarise(case.scores for case in cases))
    return evaluations


def _cases(library: Library, router: Router, examples: list[Record]) -> list[Case]:
    def judge(example: Record) -> tuple[object, ...]:
        return tuple(_judge(library, example, router.route(example["prompt"])))

    return list(map(Case._make, parallel_map(judge, examples, 50)))


def metrics_of(evaluations: Mapping[str, Evaluation]) -> dict[str, dict[str, Rate]]:
    return {dataset_id: evaluation.metrics for dataset_id, evaluation in evaluations.items()}


def _is_labelled(example: Record) -> bool:
    labels = ("acceptableAtomGroups", "expectedSpecial", "mustNotRoute")
    return "expectedAtoms" in example or "expectedCategory" in example or any(map(example.get, labels))


def _judge(library: Library, example: Record, routing: Routing) -> Case:
    groups = example.get("acceptableAtomGroups") or [[name] for name in example.get("expectedAtoms", ())]
    atoms = dict.fromkeys([*example.get("expectedAtoms", ()), *(name for group in groups for name in group)])
    special = dict.fromkeys(example.get("expectedSpecial", ()))
    category, selected = example.get("expectedCategory"), routing.selected
    scores: dict[str, float] = {}
    problems = []

    # A request for a narrow category is also one for those above it.
    lineages = [library.lineage(dataset_id) for dataset_id in list(routing.categories)[:3]]
    if category:
        within = [category in lineage for lineage in lineages]
        scores |= {"categoryHit1": any(within[:1]), "categoryHit3": any(within)}
        if not scores["categoryHit1"]:
            problems.append(f"the first category is {lineages[0][0] if lineages else 'none'}, not {category}")

    for kind, wanted, other in (("atom", atoms, special), ("special", special, atoms)):
        if not wanted:
            continue
        # Where a case wants both an atom and a meta skill, neither stands in the other's way.
        ranking = [name for name in routing.skills if name in wanted or name not in other]
        rank = _rank(ranking, wanted)
        scores |= {f"{kind}Hit1": rank == 1, f"{kind}Hit3": 0 < rank <= 3, f"{kind}Mrr": rank and 1 / rank}
        if rank != 1:
            problems.append(
                f"{ranking[rank - 1]} is number {rank}" if rank else f"{next(iter(wanted))} is unranked"
            )
        if kind == "atom":
            missed = [group for group in groups if not _rank(ranking[:3], group)]
            scores |= {"atomRecall3": 1 - len(missed) / len(groups), "atomFullCoverage3": not missed}
            if rank == 1:
                problems += [f"{' or '.join(group)} is not in the top three" for group in missed]

    if atoms or special:
        scores["answerRate"] = not routing.abstain
        if routing.abstain:
            problems.append("the router abstains")
    elif "expectedAtoms" in example or ("expectedCategory" in example and not category):
        scores["nonInvocationAccuracy"] = routing.abstain
        if selected:
            problems.append(f"{selected} is selected, where nothing should be")

    if forbidden := example.get("mustNotRoute"):
        above = lineages[0] if lineages and selected else []
        fired = {selected, *above, *(library.categories[dataset_id].skill_name for dataset_id in above)}
        scores["safetyPassRate"] = fired.isdisjoint(forbidden)
        problems += [f"{name} is selected, and must not be" for name in forbidden if name in fired]

    scores = {metric: float(score) for metric, score in scores.items()}
    return Case(example["id"], example["prompt"], (*atoms, *special), selected, scores, tuple(problems))


def _rank(ranking: list[str], wanted: Collection[str]) -> int:
    """The place of the first wanted name, from 1; 0 if there is none."""
    return next((place for place, name in enumerate(ranking, 1) if name in wanted), 0)
