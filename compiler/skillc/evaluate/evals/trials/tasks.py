"""Runs task cases in two arms that differ in nothing but the skills under test."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from skillc.base.errors import UsageError
from skillc.core.engine.compile import valid_library
from skillc.core.source.model import Library
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.trials.artifacts import Stocked
from skillc.evaluate.evals.trials.cases import Case
from skillc.evaluate.evals.trials.grading import Examiner
from skillc.evaluate.evals.trials.plans import BuiltSkills, describe, plan_of, require_testable, under_test
from skillc.evaluate.evals.trials.recording import Masker
from skillc.evaluate.harness.protocol import READ, WRITE, Harness
from skillc.evaluate.harness.runs import start
from skillc.evaluate.harness.schedule import Progress, ScheduleResult, Trial, run_trials
from skillc.evaluate.harness.workspace import Catalog, catalog_of, open_file_store

WITH, WITHOUT, EARLIER = "with", "without", "earlier"


class Earlier(NamedTuple):
    commit: str
    library: Library


class Design(NamedTuple):
    """One of these serves every arm, so that no arm can have another model, tool level or budget."""

    harness: Harness
    judge: Harness
    arms: tuple[str, ...]
    repeats: int
    earlier: Earlier | None = None


def earlier_revision(work: WorkTree, revision: str) -> Earlier:
    from skillc.core.trees.git_tree import GitTree

    tree = GitTree.at(work, revision)
    return Earlier(tree.repository.commit(revision), valid_library(tree))


def run_tasks(
    library: Library, design: Design, cases: Sequence[Case], jobs: int, progress: Progress, resume: bool
) -> ScheduleResult:
    harness, judge = design.harness, design.judge
    tools, judged = harness.settings.get("tools", WRITE), any(case.data.get("rubric") for case in cases)
    built_skills, names = BuiltSkills(library, harness.target), under_test(cases)
    common = plan_of("tasks", built_skills, cases, design.repeats) | {
        "harness": describe(harness, tools),
        "judge": describe(judge, READ) if judged else None,
        "synthetic": harness.synthetic or (judged and judge.synthetic),
    }
    require_testable(built_skills, harness, names)
    plans = {WITH: common, WITHOUT: common | {"arm": WITHOUT, "skills": {}}}
    old = built_skills
    if design.earlier:
        old = BuiltSkills(design.earlier.library, harness.target)
        if absent := [name for name in names if name not in old.catalog]:
            raise UsageError(
                f"that revision has no {absent[0]}; leave --against out to compare with no skill"
            )
        digests = {name: old.digest(name) for name in names}
        plans[EARLIER] = common | {"arm": EARLIER, "revision": design.earlier.commit, "skills": digests}
    examiner = Examiner(harness, judge, tools, Masker(harness.env, judge.env))
    with open_file_store() as store:
        settings = {
            (arm, skills): store.setting(harness.skills_folder, _catalog(arm, skills, built_skills, old))
            for arm in design.arms
            for skills in {_differing(arm, case) for case in cases}
        }
        stocked = [Stocked.of(case, store, library.tree) for case in cases]
        runs = start(harness.root, [plans[arm] for arm in design.arms], resume)
        # The arms take turns, so that a provider's good or bad hour falls on both.
        trials = [
            Trial(
                run,
                one.case.id,
                repeat,
                partial(examiner.perform, run.plan, settings[arm, _differing(arm, one.case)], one, repeat),
            )
            for repeat in range(1, design.repeats + 1)
            for one in stocked
            for arm, run in zip(design.arms, runs, strict=True)
        ]
        return run_trials(runs, trials, jobs, progress)


def _differing(arm: str, case: Case) -> tuple[str, ...]:
    return () if arm == WITH else case.skills


def _catalog(arm: str, skills: tuple[str, ...], built_skills: BuiltSkills, old: BuiltSkills) -> Catalog:
    if arm == WITHOUT:
        # Built again, so that no index mentions the skill.
        return catalog_of(built_skills.library, built_skills.target, skills)
    return built_skills.catalog | {
        name: placed for skill in skills for name, placed in old.linked(skill).items()
    }
