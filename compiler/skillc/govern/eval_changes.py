"""How a change alters what skills are graded by: gates, baselines, held-out data and governance."""

from collections import Counter
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.canonical_json import canonical
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONFIG, is_within
from skillc.base.text import count
from skillc.evaluate.evals.datasets import GATES, Dataset
from skillc.evaluate.evals.trigger_cases import TriggerCase, trigger_cases
from skillc.govern import policy, rules
from skillc.govern.change import Change
from skillc.govern.eval_config import GATE_FILES, EvalConfig, carried, fixtures_of, is_about, names_in

if TYPE_CHECKING:
    from skillc.govern.measure import Measurement

_ROUNDING = 1e-6


class Alteration(NamedTuple):
    path: str
    what: str
    weakenings: list[str]


class EvalChanges:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.before, self.after = EvalConfig(change.span.before), EvalConfig(change.span.after)

    @cached_property
    def measurement(self) -> Measurement | None:
        """None if no skill changes, or the base has nothing to measure with."""
        if not self.change.touches_skills:
            return None
        triggers: list[TriggerCase] = (
            self.before.read(lambda _: trigger_cases(self.change.before, with_tasks=True)) or []
        )
        if not (self.before.datasets or self.before.gates or triggers):
            return None
        from skillc.govern.measure import measure

        return measure(self.change, self.before, triggers)

    def problems(self) -> list[Diagnostic]:
        """Ask last. Data that cannot be read must not open the gate."""
        found = list(set(self.after.problems) - set(self.before.problems))
        for one in self.before.problems if self.change.touches_skills else ():
            message = f"the base's data cannot be read, so nothing was measured: {one.message}"
            found.append(rules.GATE_MISSED.at(one.path, message, fix="Fix it first, in a change of its own."))
        return found

    @cached_property
    def alterations(self) -> list[Alteration]:
        """Carrying a rename through, or dropping a deleted skill's cases, is none."""
        found, old, new = list[Alteration](), self.before.files, self.after.files
        if not self.after.problems:
            ids = sorted(self.before.datasets.keys() | self.after.datasets.keys())
            found += filter(
                None, (self._dataset(self.before.datasets.get(i), self.after.datasets.get(i)) for i in ids)
            )
        found += self._fixtures()
        for path in _differing(old, new):
            what = "changes" if path in old and path in new else "is added" if path in new else "is removed"
            if path in GATE_FILES:
                found.append(Alteration(path, f"this gate {what}", self._weaker_gates(path)))
            elif (weaker := self._weaker_baseline(path)) is not None:
                found.append(Alteration(path, f"this baseline {what}", weaker))
        was, now = (policy.policy_of(library.settings) for library in (self.change.before, self.change.after))
        if was != now:
            found.append(Alteration(CONFIG, "`governance` changes", list(policy.weakenings(was, now))))
        return found

    def _dataset(self, old: Dataset | None, new: Dataset | None) -> Alteration | None:
        dataset, change = old or new, self.change
        if not dataset or not any(one and (one.held_out or one.protected) for one in (old, new)):
            return None
        if old is None:
            return Alteration(dataset.path, f"the held-out or protected set {dataset.id} is added", [])
        if new and (old.path, old.file_digest) == (new.path, new.file_digest):
            return None
        dropped = {
            carried(one, change.renamed, ())["prompt"]
            for one in old.examples
            if is_about(one, change.removed)
        }

        def cases(one: Dataset | None) -> Counter[bytes]:
            examples = (
                carried(e, change.renamed, change.removed) for e in (one.data["examples"] if one else ())
            )
            return Counter(canonical(example) for example in examples if example["prompt"] not in dropped)

        was, now = cases(old), cases(new)
        in_place = not new or (old.path, old.data | {"examples": []}) == (
            new.path,
            new.data | {"examples": []},
        )
        if was == now and in_place and self._mentions(old):
            return None
        weaker = []
        if old.held_out or old.protected:
            if new is None:
                weaker.append(f"the {old.split} set {old.id} is removed or renamed")
            elif lost := (was - now).total():
                weaker.append(f"{old.id}: {count(lost, 'case')} removed or altered")
            if new and old.held_out and not new.held_out:
                weaker.append(f"{old.id} is relabelled from {old.split} to {new.split}")
            if new and old.protected and not new.protected:
                weaker.append(f"{old.id} is no longer protected")
        return Alteration(
            old.path, f"the {old.split} set {old.id} {'changes' if new else 'is removed'}", weaker
        )

    def _mentions(self, dataset: Dataset) -> bool:
        """Whether it names a skill that the change renames or deletes."""
        gone = self.change.removed | self.change.renamed.keys()
        return any(
            gone & names_in(one) or carried(one, self.change.renamed, ())["prompt"] != one["prompt"]
            for one in dataset.examples
        )

    def _fixtures(self) -> Iterator[Alteration]:
        for dataset in self.before.held_out.values():
            kept = (example for example in dataset.examples if not is_about(example, self.change.removed))
            # A skill's own files are what is under test.
            places = {
                place
                for one in kept
                for place in fixtures_of(one)
                if not any(is_within(place, root) for root in self.change.before.settings.sources)
            }
            for path in _differing(self.before.digests(places), self.after.digests(places)):
                what = f"a fixture of the held-out set {dataset.id} changes"
                yield Alteration(path, what, [what])

    def _weaker_gates(self, path: str) -> list[str]:
        if path not in self.after.files:
            return ["the gate is removed"]
        old, new = self.before.thresholds, self.after.thresholds
        own = (
            name for name in sorted(old.keys() | new.keys()) if path == GATES or name.startswith("effect.")
        )
        return [
            f"{name} goes from {old.get(name, 'no limit')} to {new.get(name, 'no limit')}"
            for name in own
            if _is_looser(name.rpartition(".")[2], old.get(name), new.get(name))
        ]

    def _weaker_baseline(self, path: str) -> list[str] | None:
        """None if it is only recorded again, truthfully, for a rename or deletion."""
        from skillc.evaluate.evals.baselines import BASELINE, load_baseline

        if path != BASELINE:
            return ["a baseline is edited or removed"] if path in self.before.files else []
        old, new = (side.read(load_baseline) or {} for side in (self.before, self.after))
        follows = bool(old and (self.change.removed or self.change.renamed))
        measured = self.measurement.after.measurements if follows and self.measurement else {}
        weaker = []
        for dataset_id, entry in old.items():
            for metric, was in entry["metrics"].items():
                now, rate = (
                    new.get(dataset_id, {}).get("metrics", {}).get(metric),
                    measured.get(dataset_id, {}).get(metric),
                )
                if rate and rate.value is None:
                    continue  # its cases went with the skill
                if now is None or now < min(was, rate.value or 0 if rate else was) - _ROUNDING:
                    weaker.append(
                        f"{dataset_id}: {metric} goes from {was} to {'nothing' if now is None else now}"
                    )
        return None if follows and not weaker else weaker

    def still_expecting(self, gone: Collection[str]) -> Iterator[tuple[str, str]]:
        for dataset in self.after.datasets.values() if gone else ():
            named = Counter(name for one in dataset.examples for name in names_in(one) if name in gone)
            yield from (
                (dataset.path, f"this names {name} in {count(n, 'case')}") for name, n in named.items()
            )


def _is_looser(key: str, old: float | None, new: float | None) -> bool:
    """None is no limit. A switch is a floor of 0 or 1, as is any number that is not a maximum."""
    if old is None or new is None:
        return old is not None
    return new > old if key.startswith("maximum") else new < old


def _differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
