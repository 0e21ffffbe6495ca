"""How a change alters what skills are graded by: gates, baselines, cases, lint, CI and governance."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.canonical_json import canonical
from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.paths import CONFIG, is_within
from skillc.base.text import count
from skillc.evaluate.evals.datasets import GATES, Dataset
from skillc.evaluate.evals.metrics import ROUTING_METRICS, TASK_METRICS
from skillc.evaluate.evals.trigger_cases import TriggerCase, trigger_cases
from skillc.govern import policy, rules
from skillc.govern.case_changes import case_weakenings, is_case_file
from skillc.govern.change import Change
from skillc.govern.eval_config import GATE_FILES, EvalConfig, carried, fixtures_of, is_about, names_in
from skillc.govern.lint_changes import lint_weakenings, only_suppresses

if TYPE_CHECKING:
    from skillc.govern.measure import Measurement

_ROUNDING = 1e-6


class Alteration(NamedTuple):
    path: str
    what: str
    weakenings: list[str]
    only_adds: bool = False  # so it may come with a skill


class EvalChanges:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.before, self.after = EvalConfig(change.span.before), EvalConfig(change.span.after)

    @cached_property
    def measurement(self) -> Measurement | None:
        """None if no skill changes, the candidate has errors, or the base has nothing to measure with."""
        if not self.change.touches_skills:
            return None
        triggers: list[TriggerCase] = (
            self.before.read(lambda _: trigger_cases(self.change.before, with_tasks=True)) or []
        )
        if not (self.before.datasets or self.before.gates or triggers):
            return None
        from skillc.govern.measure import Measurement

        return (
            None if errors(self.change.after.diagnostics) else Measurement(self.change, self.before, triggers)
        )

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
                found.append(Alteration(path, f"this baseline {what}", weaker, only_adds=not weaker))
        was, now = (policy.policy_of(library.settings) for library in (self.change.before, self.change.after))
        if was != now:
            found.append(Alteration(CONFIG, "`governance` changes", list(policy.weakenings(was, now))))
        found += _by_path("a harness is trusted further", _harness_weakenings(self.change))
        found += _by_path("lint is weakened", lint_weakenings(self.change))
        found += _by_path("a skill's own cases are weakened", case_weakenings(self.change))
        return found + _by_path("CI changes", self.change.workflows)

    @cached_property
    def alters_skills(self) -> bool:
        """Whether more changes than the skills' own cases and suppressions, which are policy."""
        return self.change.touches_more or any(
            one.status != "changed"
            or not all(is_case_file(path) or only_suppresses(self.change, one, path) for path in one.files)
            for one in self.change.skills
        )

    def _has_floor(self, dataset: Dataset) -> bool:
        """Whether one of the base's floors is measured on it."""
        floors = (self.before.gates or {}).get("minimum", {})
        on_tasks = any(metric in TASK_METRICS for metric in floors)
        has_tasks = any("task" in example or "rubric" in example for example in dataset.examples)
        return any(metric in ROUTING_METRICS for metric in floors) or (on_tasks and has_tasks)

    def _dataset(self, old: Dataset | None, new: Dataset | None) -> Alteration | None:
        dataset, change = old or new, self.change
        is_policy = bool(old and (old.held_out or old.protected or self._has_floor(old)))
        if not dataset or not (is_policy or (new and (new.held_out or new.protected))):
            return None
        if old is None:
            what = f"the held-out or protected set {dataset.id} is added"
            return Alteration(dataset.path, what, [], only_adds=True)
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
        if is_policy:
            if new is None:
                weaker.append(f"the {old.split} set {old.id} is removed or renamed")
            elif lost := (was - now).total():
                weaker.append(f"{old.id}: {count(lost, 'case')} removed or altered")
            if new and old.held_out and not new.held_out:
                weaker.append(f"{old.id} is relabelled from {old.split} to {new.split}")
            if new and old.protected and not new.protected:
                weaker.append(f"{old.id} is no longer protected")
        return Alteration(
            old.path, f"the {old.split} set {old.id} {'changes' if new else 'is removed'}", weaker, not weaker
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
        """None if it is only recorded again, truthfully, for a rename, a deletion or new cases."""
        from skillc.evaluate.evals.baselines import BASELINE, load_baseline

        if path != BASELINE:
            return ["a baseline is edited or removed"] if path in self.before.files else []
        old, new = (side.read(load_baseline) or {} for side in (self.before, self.after))
        gone = self.change.removed or self.change.renamed
        measured = dict(self.measurement.after.measurements) if old and gone and self.measurement else {}
        grown = {
            key: one
            for key, one in self.after.datasets.items()
            if key in old.keys() & self.before.datasets.keys()
            and len(one.examples) > len(self.before.datasets[key].examples)
        }
        if grown and not self.change.errors:
            from skillc.govern.measure import routed

            measured |= routed(self.change.after.tree, "", grown, []).measurements
        follows = bool(old and (gone or grown))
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


def _harness_weakenings(change: Change) -> Iterator[tuple[str, str]]:
    """A harness is given CI's secrets, and its word is the evidence."""
    was, now = (library.settings.data.get("harnesses", {}) for library in (change.before, change.after))
    for name, new in now.items():
        old = was.get(name, {})
        if more := sorted({*new.get("passEnv", ())} - {*old.get("passEnv", ())}):
            yield CONFIG, f"the harness {name} is also given {', '.join(more)}"
        for key in ("command", "reportsCalls", "synthetic") if name in was else ():
            if (old.get(key) or None) != (new.get(key) or None):
                yield CONFIG, f"`{key}` of the harness {name} changes"


def _by_path(what: str, weakenings: Iterable[tuple[str, str]]) -> list[Alteration]:
    found: dict[str, dict[str, None]] = {}
    for path, message in weakenings:
        found.setdefault(path, {})[message] = None
    return [Alteration(path, what, list(messages)) for path, messages in found.items()]


def _is_looser(key: str, old: float | None, new: float | None) -> bool:
    """None is no limit. A switch is a floor of 0 or 1, as is any number that is not a maximum."""
    if old is None or new is None:
        return old is not None
    return new > old if key.startswith("maximum") else new < old


def _differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
