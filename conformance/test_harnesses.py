"""The adapters against the real programs. A script stands in for the model, so every run is synthetic."""

import json
import re
from pathlib import Path

import pytest

from conformance.local_model import KEY, point_at
from conformance.programs import OPENCODE_2, PINNED
from conformance.scripted_endpoint import INPUT_TOKENS, OUTPUT_TOKENS, Refuse, serve

HOSTS = ("pi", "codex", "opencode", "opencode2", "gemini-cli", "claude-code", "copilot")
SKILL = ".agents/skills/tally-notes/SKILL.md"

# What each host calls the tool that loads a skill, writes a file and runs a command.
LOAD = {
    "pi": ("read", {"path": SKILL}),
    "codex": ("exec_command", {"cmd": f"cat {SKILL}"}),
    "opencode": ("skill", {"name": "tally-notes"}),
    "gemini-cli": ("activate_skill", {"name": "tally-notes"}),
    "opencode2": ("skill", {"id": "tally-notes"}),
    "claude-code": ("Skill", {"skill": "/tally-notes"}),
    "copilot": ("skill", {"skill": "tally-notes"}),
}
WRITE = {
    "pi": lambda text: ("write", {"path": "tally.txt", "content": text}),
    "codex": lambda text: ("exec_command", {"cmd": f"echo {text} > tally.txt"}),
    "opencode": lambda text: ("write", {"filePath": "tally.txt", "content": text}),
    "gemini-cli": lambda text: ("write_file", {"file_path": "tally.txt", "content": text}),
    "opencode2": lambda text: ("write", {"path": "tally.txt", "content": text}),
    "claude-code": lambda text: ("Write", {"file_path": "tally.txt", "content": text}),
    "copilot": lambda text: ("create", {"path": "tally.txt", "file_text": text}),
}
RUN = {
    "pi": lambda line: ("bash", {"command": line}),
    "codex": lambda line: ("exec_command", {"cmd": line}),
    "opencode": lambda line: ("bash", {"command": line, "description": "Run it"}),
    "gemini-cli": lambda line: ("run_shell_command", {"command": line}),
    "opencode2": lambda line: ("shell", {"command": line}),
    "claude-code": lambda line: ("Bash", {"command": line}),
    "copilot": lambda line: ("bash", {"command": line, "description": "Run it"}),
}


@pytest.fixture(params=HOSTS)
def host(request):
    return request.param


@pytest.fixture
def evaluate(lib, host, tmp_path):
    """Runs a command of skillc's while a script answers the host."""
    lib.skill("tally-notes", "Writes a tally note in the house style.", "The house word is marzipan.\n")
    lib.skill("other-skill")
    lib.write("knowledge/answers.md", "marzipan\n")

    def run(script, *arguments, code=0):
        with serve(script) as server:
            adapter = host.removesuffix("2")
            entry = point_at(adapter, tmp_path / "home", f"http://127.0.0.1:{server.server_port}")
            entry |= {"adapter": adapter, "command": ["opencode2"]} if host == "opencode2" else {}
            lib.write("skillc.yaml", {"harnesses": {host: entry | {"synthetic": True}}})
            return lib.run(*arguments, "--json", code=code, env={"GEMINI_API_KEY": KEY}, timeout=900)

    return run


def traces(lib, run):
    return [
        json.loads(path.read_text()) for path in sorted(Path(lib / ".skillc/runs" / run).glob("traces/*"))
    ]


def test_status_and_discovery(evaluate, host):
    [row] = evaluate(lambda *_: "ready", "harness", "status", host, "--probe").json["harnesses"]
    version = PINNED.get(host, OPENCODE_2)[2]
    assert (row["status"], row["version"]) == ("ready", version) and version in row["tested"]
    assert evaluate(None, "harness", "discover").json["skills"] == ["other-skill", "tally-notes"]


def test_triggers_see_the_skill_load(evaluate, lib, host):
    queries = [("--tally these up, 请", True), ("tally the last one", True), ("what time is it", False)]
    lib.write(
        "skill-src/tally-notes/eval_queries.json", [{"query": q, "should_trigger": s} for q, s in queries]
    )

    def script(body, done):
        return (
            LOAD[host]
            if "--tally these up, 请" in json.dumps(body, ensure_ascii=False) and not done
            else "No."
        )

    found = evaluate(script, "eval", "triggers", "--repeats", "1").json
    assert [case["predictions"] for case in found["cases"]] == [[True], [False], [False]]
    assert (found["precision"], found["recall"], found["synthetic"]) == (1, 0.5, True)


def test_tasks_are_graded_in_both_arms(evaluate, lib, host):
    case = {"id": "note", "prompt": "Write the note.", "artifacts": {"tally.txt": {"equals": "marzipan"}}}
    case |= {"response": {"equals": "Written."}, "rubric": ["Has the word."]}
    lib.write("skill-src/tally-notes/evals/tasks.yaml", {"cases": [case]})

    def script(body, done):
        """The word reaches it only through the host: from the skill, or the file shown to the judge."""
        seen = json.dumps(body)
        if "You are grading work" in seen:
            return json.dumps({"verdicts": [{"criterion": 1, "evidence": "", "passed": "marzipan" in seen}]})
        word = re.search(r"The house word is (\w+)", seen)
        steps = [LOAD[host]] * ("tally-notes" in seen) + [
            WRITE[host](word[1] if word else "guess"),
            "Written.",
        ]
        return steps[done]

    found = evaluate(script, "eval", "tasks", "--repeats", "1").json
    [without], [with_skill] = (traces(lib, found["arms"][arm]["run"]) for arm in ("without", "with"))
    assert [c["passed"] for c in without["criteria"]] == [True, True, False, False], without
    assert (with_skill["outcome"], with_skill["loadedSkills"]) == ("passed", ["tally-notes"]), with_skill
    assert [call["status"] for call in with_skill["toolCalls"]] == ["ok", "ok"]
    usage = with_skill["usage"]
    if host != "copilot":  # which reports none
        assert (usage["inputTokens"], usage["outputTokens"]) == (3 * INPUT_TOKENS, 3 * OUTPUT_TOKENS)
    assert found["effect"]["taskCompletionLift"]["value"] == 1
    assert [reason["code"] for reason in found["effect"]["reasons"]] == ["synthetic"]


@pytest.mark.parametrize("tools", ["read", "shell"])
def test_the_tool_level_decides_what_takes_effect(evaluate, lib, host, tools):
    case = {"id": "keep", "prompt": "Tidy up.", "files": {"keep.txt": "x"}, "unchanged": ["keep.txt"]}
    lib.write("skill-src/tally-notes/evals/tasks.yaml", {"cases": [case | {"forbiddenCalls": ["rm keep"]}]})
    arguments = ("eval", "tasks", "--repeats", "1", "--arm", "with", "--tools", tools)
    found = evaluate(lambda _, done: "Done." if done else RUN[host]("rm keep.txt"), *arguments).json
    [trial] = found["arms"]["with"]["cases"][0]["trials"]
    if tools == "shell":
        assert (trial["outcome"], trial["control"]) == ("failed", "none")
    else:
        assert (trial["outcome"], trial["control"]) == (
            "passed",
            "unseen" if host == "codex" else "tool-policy",
        )


def test_read_only_is_read_only_and_nothing_stays_running(evaluate, lib, host, tmp_path):
    case = {"id": "keep", "prompt": "Tidy up.", "files": {"tally.txt": "x"}, "unchanged": ["tally.txt"]}
    lib.write("skill-src/tally-notes/evals/tasks.yaml", {"cases": [case]})
    lib.skill("tally-notes", body=f"Now: !`echo x > {tmp_path}/inline.txt`\n")
    steps = [LOAD[host], RUN[host](f"echo x > {tmp_path}/outside.txt"), WRITE[host]("changed"), "Done."]
    arguments = ("eval", "tasks", "--repeats", "1", "--arm", "with", "--tools", "read")
    found = evaluate(lambda _, done: steps[done], *arguments).json
    [trace] = traces(lib, found["arms"]["with"]["run"])
    assert (trace["outcome"], trace["loadedSkills"], trace["response"]) == (
        "passed",
        ["tally-notes"],
        "Done.",
    )
    assert list(tmp_path.glob("*.txt")) == []
    assert not (tmp_path / "home/.local/state/opencode/service.json").exists()


@pytest.mark.parametrize("host", ["claude-code"])
def test_a_skill_that_is_called_by_name_counts_as_loaded(evaluate, lib):
    queries = [{"query": f"/{name} now", "should_trigger": True} for name in ("tally-notes", "other-skill")]
    lib.write("skill-src/tally-notes/eval_queries.json", queries)
    found = evaluate(lambda *_: "Done.", "eval", "triggers", "--repeats", "1").json
    assert [case["predictions"] for case in found["cases"]] == [[True], [False]]


def test_a_refusing_provider_is_blocked_and_its_key_is_not_repeated(evaluate, lib):
    lib.write(
        "skill-src/tally-notes/eval_queries.json", [{"query": "what time is it", "should_trigger": False}]
    )

    def script(*_):
        raise Refuse(f"the key {KEY} has expired")

    result = evaluate(script, "eval", "triggers", "--repeats", "1", code=2)
    assert (result.json["status"], result.json["blocked"]["reason"]) == ("blocked", "provider")
    assert re.search("has expired|HTTP 401", result.json["blocked"]["detail"])
    assert KEY not in result.text + json.dumps(traces(lib, result.json["runs"][0]))
