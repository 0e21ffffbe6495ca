"""`improve` and `distill` through the real hosts. A script stands in for the model, but for the last test."""

import json
import os
import re
import subprocess

import pytest

from conformance.local_model import point_at
from conformance.scripted_endpoint import serve
from conformance.test_harness_local_model import MODEL, URL, model_server  # noqa: F401
from conformance.test_harnesses import RUN
from improve.stapling import BETTER, ENTRY, OLD, PROMPTS, entry

SKILL = (
    "---\nname: notes\ndescription: Drafts release notes. Use before a release.\n---\n"
    "1. Read the commit history.\n2. Review the changes that are not committed.\n"
)
# As a user starts each host, so that it saves its session; and where that is, from its home folder.
SESSIONS = {
    "pi": ("pi --mode json --offline -p", ".pi/agent/sessions"),
    "codex": ("codex exec --json", ".codex/sessions"),
    "opencode": ("opencode run --format json --title notes", "exports"),
    "gemini-cli": ("gemini -o stream-json --yolo", ".gemini/tmp"),
    "claude-code": (
        "claude -p --verbose --output-format stream-json --allowedTools Bash",
        ".claude/projects",
    ),
}


def steps_that_write(host, text):
    """Some hosts refuse to replace a file that the model has not read."""
    return {
        "pi": [("write", {"path": "SKILL.md", "content": text})],
        "codex": [("exec_command", {"cmd": f"cat > SKILL.md <<'END'\n{text}END"})],
        "opencode": [
            ("read", {"filePath": "SKILL.md"}),
            ("write", {"filePath": "SKILL.md", "content": text}),
        ],
        "gemini-cli": [("write_file", {"file_path": "SKILL.md", "content": text})],
        "claude-code": [
            ("Read", {"file_path": "SKILL.md"}),
            ("Write", {"file_path": "SKILL.md", "content": text}),
        ],
    }[host] + ["Done."]


def use(lib, host, home, url):
    settings = point_at(host, home, url)
    lib.write("skillc.yaml", {"harnesses": {host: settings}})
    return settings


@pytest.fixture
def stapler(lib):
    lib.skill("pdf-merge", OLD)
    lib.write(
        "skill-src/pdf-merge/eval_queries.json", [{"query": q, "should_trigger": True} for q in PROMPTS]
    )
    lib.commit()
    return lib


@pytest.mark.parametrize("host", SESSIONS)
def test_a_host_edits_the_scratch_copy_and_sees_only_training_cases(stapler, host, tmp_path):
    steps = steps_that_write(host, entry(BETTER)["SKILL.md"])
    with serve(lambda _, done: steps[done]) as server:
        use(stapler, host, tmp_path / "home", f"http://127.0.0.1:{server.server_port}")
        result = stapler.run("improve", "pdf-merge", "--json", timeout=900).json
    figures = result["figures"]
    assert BETTER in stapler.read(ENTRY) and figures["held-out"]["after"] == figures["held-out"]["cases"] > 0
    assert sum(prompt in json.dumps(server.requests) for prompt in PROMPTS) == figures["training"]["cases"]


@pytest.mark.parametrize("host", SESSIONS)
def test_a_hosts_own_sessions_become_a_skill_that_it_writes(lib, host, tmp_path):
    home, (command, saved) = tmp_path / "home", SESSIONS[host]
    work = [*map(RUN[host], ("git log -1", "ls nowhere", "git status")), "Done."]
    writing = steps_that_write(host, SKILL)
    lib.commit(build=False)

    def script(body, done):
        return (writing if "# Write the skill" in json.dumps(body) else work)[done]

    with serve(script) as server:
        settings = use(lib, host, home, f"http://127.0.0.1:{server.server_port}")
        env = os.environ | settings["env"] | {"GEMINI_CLI_TRUST_WORKSPACE": "true"}

        def start(*arguments):
            ask = "Draft the release notes."
            return subprocess.check_output(
                arguments, input=ask, text=True, env=env, cwd=lib.root, timeout=300
            )

        (tmp_path / "printed").mkdir()
        for number in range(3):
            printed = start(*command.split(), "--model", settings["model"])
            (tmp_path / f"printed/{number}.jsonl").write_text(printed)
            if host == "opencode":
                (home / saved).mkdir(exist_ok=True)
                session = json.loads(printed.splitlines()[0])["sessionID"]
                (home / saved / f"{number}.json").write_text(start("opencode", "export", session))
        options = ("--outcome", "success", "--task", "notes", "--json")
        for folder in (tmp_path / "printed", home / saved):
            [candidate] = lib.run("distill", folder, *options, "--dry-run").json["candidates"]
            # What Gemini CLI prints has no exit status, so its failed `ls` counts.
            intents = [step["intent"] for step in candidate["steps"] if step["intent"] != "List the files"]
            assert intents == ["Read the commit history", "Review the changes"]
        assert len(candidate["steps"]) == 2
        lib.run("distill", home / saved, *options, "--harness", host, timeout=900)
    assert lib.read("knowledge/distill/candidates/notes/SKILL.md") == SKILL


@pytest.mark.skipif(not MODEL, reason="no model was given: set SKILLC_TEST_MODEL to a GGUF file")
@pytest.mark.usefixtures("model_server")
def test_one_round_on_a_local_model(stapler, tmp_path):
    """It reports what the model made of each brief, and requires no gain."""
    use(stapler, "pi", tmp_path / "home", URL)
    models = tmp_path / "home/.pi/agent/models.json"
    models.write_text(re.sub(r'(?<="maxTokens": )\d+', "256", models.read_text()))  # room to write a file
    result = stapler.run("improve", "pdf-merge", "--rounds", "1", "--json", code=None, timeout=900).json
    print(result)
    assert len(result["rounds"]) == 1 and result["spent"]["tokens"]
    assert bool(stapler.git("status", "--short", "skill-src")) == bool(result["proposal"])

    steps = [{"tool": "bash", "intent": intent} for intent in ("Read the commit history", "Sum the ledger")]
    runs = [{"trace_id": n, "task_family": "notes", "outcome": "success", "steps": steps} for n in range(3)]
    traces = stapler.write("runs.json", runs)
    [candidate] = stapler.run("distill", traces, "--harness", "pi", "--json", code=None, timeout=900).json[
        "candidates"
    ]
    print(candidate)
    assert candidate["model"] and bool(candidate["path"]) == candidate["ready"]
