"""Finds the recorded runs that speak for a skill as it is now."""

from collections.abc import Iterator, Sequence
from functools import cache

from skillc.core.source.model import Library
from skillc.evaluate.evals.trials.cases import Case
from skillc.evaluate.evals.trials.effect import unlike
from skillc.evaluate.evals.trials.plans import BuiltSkills
from skillc.evaluate.harness.runs import Run, all_runs
from skillc.evaluate.release.model import ALTERED, MISSING, STALE, Check


class Archive:
    """The finished runs of a library, newest first."""

    def __init__(self, library: Library, root: str) -> None:
        self._built_skills = cache(lambda target: BuiltSkills(library, target))
        self._runs = [run for run in all_runs(root) if run.finished and run.plan["kind"] != "scripts"]
        self._against = {run.plan["batch"] for run in self._runs if run.plan["arm"] == "earlier"}
        self._covered: dict[tuple[str, str], dict[Run, dict[str, str]]] = {}
        for run in (run for run in self._runs if run.plan["arm"] == "with"):
            for record_id, case in run.plan["cases"].items():
                for skill in case["skills"]:
                    runs = self._covered.setdefault((run.plan["kind"], skill), {})
                    runs.setdefault(run, {})[record_id] = case["digest"]

    def latest(self, kind: str, skill: str, cases: Sequence[Case]) -> Run | Check:
        """The newest run for today's content, a real one before a synthetic one; or why there is none."""
        name, command = f"{kind} in a host", f"`skillc eval {kind} {skill}`"
        runs = self._covered.get((kind, skill), {})
        if not runs:
            return Check(name, MISSING, f"there is no finished run; run {command}")
        wanted = {case.id: case.digest for case in cases}
        changed = {run: self._what_changed(run, covered == wanted, cases) for run, covered in runs.items()}
        current = [run for run in runs if not changed[run]]
        if not current:
            newest = next(iter(runs))
            return Check(name, STALE, f"{changed[newest]} changed since {newest.id}; run {command} again")
        return min(current, key=lambda run: (run.plan["synthetic"], run.plan["batch"] in self._against))

    def baseline(self, treated: Run) -> Run | Check:
        """The `without` arm of the same command, or else the newest that can be compared with it."""
        others = [run for run in self._runs if run.plan["arm"] == "without" and not any(unlike(run, treated))]
        if not others:
            return Check("lift", MISSING, f"no run without the skill is like {treated.id}; run both arms")
        return min(others, key=lambda run: run.plan["batch"] != treated.plan["batch"])

    def _what_changed(self, run: Run, same_cases: bool, cases: Sequence[Case]) -> str:
        if run.plan["target"] not in ("agents", "claude"):
            return "its target"
        built_skills = self._built_skills(run.plan["target"])
        if not same_cases:
            return "its cases"
        for name in sorted({name for case in cases for name in case.skills}):
            if run.plan["skills"].get(name) != built_skills.digest(name):
                return name
        if run.plan["kind"] == "triggers" and run.plan["listingDigest"] != built_skills.listing_digest:
            return "the descriptions that it competes with"
        return ""


def integrity(*runs: Run) -> Iterator[Check]:
    for run in runs:
        if problems := run.contents.problems:
            yield Check("records", ALTERED, f"in {run.id}, {problems[0]}", (run,))
