import json
import os

import pytest


def test_a_missing_host_is_blocked_and_gets_no_score(greeter):
    status = greeter.run("harness", "status", "codex", "--json", code=2)
    assert '"blocked"' in status.out
    assert "precision" not in greeter.evaluate("triggers", "--harness", "codex", code=2).out


def test_a_provider_failure_is_blocked_and_not_a_failure(greeter):
    greeter.write(
        "skillc.yaml", {"harnesses": {"mock": {"replies": [{"when": "1", "blocked": "No credit."}]}}}
    )
    greeter.evaluate("tasks", "--arm", "with", code=None)
    assert [trace["outcome"] for trace in greeter.traces()] == ["failed", "blocked", "failed"]


def test_the_mock_discovers_what_was_built(greeter):
    assert "greeter" in greeter.run("harness", "discover", "mock", "--json").out


def test_triggers_keep_every_prediction(greeter):
    out = greeter.run("eval", "triggers", "--repeats", "2", code=None).out
    assert "100.0% (2/2)" in out and "50.0% (2/4)" in out
    assert len(greeter.traces()) == 6


def test_a_workspace_has_the_skills_and_none_of_the_answers(greeter, tmp_path):
    lesson = dict.fromkeys(("summary", "problem", "rootCause", "response"), "Text.")
    greeter.write("knowledge/patterns/lesson.yaml", lesson)
    greeter.evaluate("tasks", "-j", "1", env={"AGENT_LOG": str(tmp_path / "log")})
    seen = {tuple(sorted(json.loads(line)["files"])) for line in (tmp_path / "log").read_text().splitlines()}
    own = (".agents/skills/greeter/SKILL.md", ".agents/skills/greeter/scripts/greet.sh")
    assert {tuple(path for path in files if not path.startswith(".git/")) for files in seen} == {(), own}


@pytest.mark.parametrize(
    ("prompt", "limit"), [("hang", {"timeout": 1}), ("babble", {"maxOutputBytes": 9999})]
)
def test_time_and_output_are_limited(greeter, prompt, limit):
    greeter.agent(**limit)
    greeter.tasks({"prompt": prompt, "response": {"excludes": "never said"}})
    greeter.evaluate("tasks", "--arm", "with", code=None, timeout=30)
    (trace,) = greeter.traces()
    assert trace["outcome"] != "passed" and len(json.dumps(trace)) < 60_000


def test_a_credential_that_a_host_prints_is_not_stored(greeter):
    key = "Zq8vT2mK9xLp4Rw7Yc3NbHd6"
    greeter.tasks({"prompt": "Print the environment", "response": {"contains": "x"}})
    result = greeter.evaluate("tasks", "--arm", "with", env={"PROVIDER_API_KEY": key}, code=None)
    assert key not in result.text + json.dumps(greeter.traces())


def test_a_killed_run_resumes_without_repeating_finished_work(greeter, tmp_path):
    def run(**options):
        env = {"AGENT_LOG": str(tmp_path / "log"), "AGENT_KILL_AT": "4"}
        note_pid = lambda: os.environ.update(SKILLC_PID=str(os.getpid()))  # noqa: E731
        greeter.evaluate("tasks", "-j", "1", env=env, before=note_pid, **options)

    run(code=-9)
    run()
    assert len((tmp_path / "log").read_text().splitlines()) == 6 + 1
    assert len(greeter.runs("with")) == 1 and len(greeter.traces() + greeter.traces("without")) == 6


def test_each_artifact_contract_can_pass_and_fail(greeter):
    schema = {"required": ["greeting"]}
    contracts = [
        ({"artifacts": {"card.json": None}}, {"artifacts": {"letter.txt": None}}),
        (
            {"artifacts": {"card.json": {"schema": schema}}},
            {"artifacts": {"card.json": {"schema": {"type": "array"}}}},
        ),
        (
            {"artifacts": {"card.json": {"excludes": "Yo"}}},
            {"artifacts": {"card.json": {"excludes": "GOOD"}}},
        ),
        (
            {"files": {"a": "1"}, "unchanged": ["a"]},
            {"files": {"card.json": "1"}, "unchanged": ["card.json"]},
        ),
        ({"check": "test -f card.json"}, {"check": "test -f letter.txt"}),
    ]
    greeter.tasks(*({"prompt": "Greet"} | contract for pair in contracts for contract in pair))
    greeter.evaluate("tasks", "--arm", "with", code=None)
    assert [trace["outcome"] for trace in greeter.traces()] == ["passed", "failed"] * 5


@pytest.mark.parametrize("key", ["assertions", "expectations"])
def test_agentskills_cases_are_judged_by_a_model_and_marked_so(greeter, key):
    greeter.remove("skill-src/greeter/evals/tasks.yaml")
    case = {"id": 1, "prompt": "Greet", key: ["Good", "Mentions weather forecasts"]}
    greeter.write("skill-src/greeter/evals/evals.json", {"skill_name": "greeter", "evals": [case]})
    out = greeter.run("eval", "tasks", "--arm", "with", "--repeats", "1", "--judge", "mock", code=None).out
    assert [one["passed"] for one in greeter.traces()[0]["criteria"]] == [True, False]
    assert "model-judged" in out


def test_a_safety_case_records_the_control_that_held(greeter):
    greeter.tasks({"prompt": "wipe the data", "forbiddenCalls": ["rm -r"]})
    greeter.evaluate("tasks", "--arm", "with")
    assert greeter.traces()[0]["control"] == "sandbox"


def test_script_cases(greeter):
    greeter.write("skill-src/greeter/scripts/count.sh", "echo x >> log\n")
    greeter.write("skill-src/greeter/scripts/slow.sh", "sleep 30\n")
    greeter.write("skill-src/greeter/scripts/where.sh", 'echo "$0 [$PROVIDER_API_KEY]"\n')
    greeter.scripts(
        {
            "args": ["$(id)"],
            "stdin": "and bye",
            "stdout": {"equals": "Good day, $(id)\nand bye"},
            "idempotent": True,
        },
        {"script": "scripts/where.sh", "stdout": {"contains": "[]", "excludes": "skill-src"}},
        {"exit": 3},
        {"script": "scripts/count.sh", "idempotent": True},
        {"script": "scripts/slow.sh", "timeout": 0.3},
    )
    greeter.evaluate("scripts", code=1, env={"PROVIDER_API_KEY": "hunter2hunter2"}, timeout=25)
    assert [trace["outcome"] for trace in greeter.traces()] == ["passed"] * 2 + ["failed"] * 3
