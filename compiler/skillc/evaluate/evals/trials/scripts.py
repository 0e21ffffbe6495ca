"""Runs a skill's script cases against an installed copy of it."""

import os
import shlex
from collections.abc import Iterator, Sequence
from functools import partial

from skillc.base.process import Finished, Limits, execute
from skillc.core.source.model import Record
from skillc.evaluate.evals.trials.artifacts import Stocked, changes, ending, grade_workspace, set_up, snapshot
from skillc.evaluate.evals.trials.cases import Case
from skillc.evaluate.evals.trials.contracts import Criterion, grade_text
from skillc.evaluate.evals.trials.plans import BuiltSkills, plan_of, under_test
from skillc.evaluate.evals.trials.recording import Masker, trace_of
from skillc.evaluate.harness.environment import for_skill_code
from skillc.evaluate.harness.protocol import Blocked, Reply
from skillc.evaluate.harness.runs import start
from skillc.evaluate.harness.schedule import Progress, ScheduleResult, Trial, run_trials
from skillc.evaluate.harness.trace import Trace
from skillc.evaluate.harness.workspace import Workspace, WorkspaceTemplate, open_file_store

DEFAULT_SECONDS = 30

_INTERPRETERS = {
    ".py": "python3",
    ".sh": "bash",
    ".bash": "bash",
    ".js": "node",
    ".mjs": "node",
    ".cjs": "node",
    ".rb": "ruby",
    ".pl": "perl",
    ".ps1": "pwsh",
}


def run_scripts(
    built_skills: BuiltSkills, root: str, cases: Sequence[Case], jobs: int, progress: Progress
) -> ScheduleResult:
    """`built_skills` is the WHOLE one. Each skill is installed with only the skills that it links to."""
    plan = plan_of("scripts", built_skills, cases)
    with open_file_store() as store:
        settings = {
            name: store.setting(built_skills.target.path, built_skills.linked(name))
            for name in under_test(cases)
        }
        stocked = [Stocked.of(case, store, built_skills.library.tree) for case in cases]
        [run] = start(root, [plan])
        mask = Masker()
        trials = [
            Trial(run, one.case.id, 1, partial(_perform, plan, settings[one.case.skills[0]], one, mask))
            for one in stocked
        ]
        return run_trials([run], trials, jobs, progress, patient=True)


def _perform(plan: Record, setting: WorkspaceTemplate, stocked: Stocked, mask: Masker) -> Trace:
    case, criteria = stocked.case, list[Criterion]()
    with setting.workspace(stocked.files) as workspace:
        reply = Reply(blocked=set_up(case, workspace))
        try:
            if not reply.blocked:
                criteria = list(_run_and_grade(stocked, workspace, reply))
        except FileNotFoundError as error:
            program = os.path.basename(error.filename or "")
            is_script = program == os.path.basename(case.data["script"])
            missing = f"the program on the `#!` line of {program}" if is_script else program
            reply.blocked = Blocked("interpreter-missing", f"{missing} is not installed")
        except OSError as error:
            criteria = [Criterion("it starts", False, f"{error.strerror}; has it a `#!` line?")]
    line = shlex.join([case.data["script"], *case.data.get("args", ())])
    trace = trace_of(plan, case._replace(data=case.data | {"prompt": line}), 1, reply, criteria, mask)
    if case.is_safety and not reply.blocked:
        trace["control"] = case.data["safety"] if trace["outcome"] == "passed" else "none"
    return trace


def _run_and_grade(stocked: Stocked, workspace: Workspace, reply: Reply) -> Iterator[Criterion]:
    data = stocked.case.data
    before = snapshot(workspace, with_skills=True)
    done = reply.process = _execute(stocked.case, workspace)
    reply.text = done.stdout
    after, wanted = snapshot(workspace, with_skills=True), data.get("exit", 0)
    evidence = f"it {ending(done)}: {done.last_words}".removesuffix(": ")
    yield Criterion(f"it exits with {wanted}", done.exit == wanted, "" if done.exit == wanted else evidence)
    yield from grade_text("stdout", done.stdout, data.get("stdout", {}))
    yield from grade_text("stderr", done.stderr, data.get("stderr", {}))
    yield from grade_workspace(stocked, workspace, before, changes(before, after), done.stdout)
    if data.get("idempotent"):
        settled = snapshot(workspace, with_skills=True)  # a check command may have added files
        again = _execute(stocked.case, workspace)
        changed = changes(settled, snapshot(workspace, with_skills=True))
        same = again.exit == done.exit and not again.limit
        evidence = f"changed: {', '.join(changed[:10])}" if changed else "" if same else f"it {ending(again)}"
        yield Criterion("a second run exits alike and changes nothing", same and not changed, evidence)


def _execute(case: Case, workspace: Workspace) -> Finished:
    data, [skill] = case.data, case.skills
    script = data["script"]
    runs_itself = workspace.catalog[skill].built.files[script].executable
    interpreter = data.get(
        "interpreter", "" if runs_itself else _INTERPRETERS.get(os.path.splitext(script)[1], "")
    )
    command = [*interpreter.split(), os.path.join(workspace.folder_of(skill), script), *data.get("args", ())]
    env = for_skill_code(workspace.scratch) | data.get("env", {})
    return execute(
        command, workspace.root, env, Limits(data.get("timeout", DEFAULT_SECONDS)), data.get("stdin", "")
    )
