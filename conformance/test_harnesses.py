"""The adapters against the real programs. A script stands in for the model, so every run is synthetic."""

import json
import os
import re
from pathlib import Path

import pytest

from bench.tools import TOOLS, conda_package
from conformance.programs import DOWNLOADS, PINNED
from conformance.scripted_endpoint import INPUT_TOKENS, OUTPUT_TOKENS, Refuse, serve

DOWNLOADS.append(lambda: conda_package("ripgrep", "ripgrep"))  # OpenCode loads no skill without it

HOSTS = ("pi", "codex", "opencode", "gemini-cli")
SKILL = ".agents/skills/tally-notes/SKILL.md"
KEY = "scripted-" + "k3y" * 4

# What each host calls the tool that loads a skill, writes a file and runs a command.
LOAD = {
    "pi": ("read", {"path": SKILL}),
    "codex": ("exec_command", {"cmd": f"cat {SKILL}"}),
    "opencode": ("skill", {"name": "tally-notes"}),
    "gemini-cli": ("activate_skill", {"name": "tally-notes"}),
}
WRITE = {
    "pi": lambda text: ("write", {"path": "tally.txt", "content": text}),
    "codex": lambda text: ("exec_command", {"cmd": f"echo {text} > tally.txt"}),
    "opencode": lambda text: ("write", {"filePath": "tally.txt", "content": text}),
    "gemini-cli": lambda text: ("write_file", {"file_path": "tally.txt", "content": text}),
}
RUN = {
    "pi": lambda line: ("bash", {"command": line}),
    "codex": lambda line: ("exec_command", {"cmd": line}),
    "opencode": lambda line: ("bash", {"command": line, "description": "Run it"}),
    "gemini-cli": lambda line: ("run_shell_command", {"command": line}),
}


def point_at(host, home, url):
    """Write the host's own settings for a local endpoint, and return its entry for skillc.yaml."""
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m": {}}}
    brief = [{"id": "m", "maxTokens": 64}]  # or a small real model rambles until the time limit
    for_pi = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": KEY, "models": brief}
    for_codex = f'name = "local"\nbase_url = "{url}/v1"\nwire_api = "responses"\nstream_max_retries = 0\n'
    path, settings, model = {
        "pi": (".pi/agent/models.json", {"providers": {"local": for_pi}}, "local/m"),
        "codex": (
            ".codex/config.toml",
            f'model_provider = "local"\n[model_providers.local]\n{for_codex}',
            "m",
        ),
        "opencode": (".config/opencode/opencode.json", {"provider": {"local": provider}}, "local/m"),
        "gemini-cli": (
            ".gemini/settings.json",
            {"security": {"auth": {"selectedType": "gemini-api-key"}}},
            "m",
        ),
    }[host]
    (home / path).parent.mkdir(parents=True, exist_ok=True)
    (home / path).write_text(settings if isinstance(settings, str) else json.dumps(settings))
    path = f"{os.environ['PATH']}{os.pathsep}{TOOLS / 'ripgrep/bin'}"
    return {"model": model, "env": {"HOME": str(home), "PATH": path, "GOOGLE_GEMINI_BASE_URL": url}}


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
            entry = point_at(host, tmp_path / "home", f"http://127.0.0.1:{server.server_port}")
            lib.write("skillc.yaml", {"harnesses": {host: entry | {"synthetic": True}}})
            return lib.run(*arguments, "--json", code=code, env={"GEMINI_API_KEY": KEY}, timeout=900)

    return run


def traces(lib, run):
    return [
        json.loads(path.read_text()) for path in sorted(Path(lib / ".skillc/runs" / run).glob("traces/*"))
    ]


def test_status_and_discovery(evaluate, host):
    [row] = evaluate(lambda *_: "ready", "harness", "status", host, "--probe").json["harnesses"]
    assert (row["status"], row["version"]) == ("ready", PINNED[host][2])
    assert row["tested"] == f"ran {PINNED[host][2]}"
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


def test_a_refusing_provider_is_blocked_and_its_key_is_not_repeated(evaluate, lib):
    lib.write(
        "skill-src/tally-notes/eval_queries.json", [{"query": "what time is it", "should_trigger": False}]
    )

    def script(*_):
        raise Refuse(f"the key {KEY} has expired")

    result = evaluate(script, "eval", "triggers", "--repeats", "1", code=2)
    assert (result.json["status"], result.json["blocked"]["reason"]) == ("blocked", "provider")
    assert "has expired" in result.json["blocked"]["detail"]
    assert KEY not in result.text + json.dumps(traces(lib, result.json["runs"][0]))
