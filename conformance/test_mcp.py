"""Each real host, set up by `skillc mcp --print-config`, searches and reads. A script plays its model."""

import json
import re
import subprocess
from contextlib import contextmanager, nullcontext

import pytest

from conformance.local_model import point_at
from conformance.scripted_endpoint import serve
from skillc.core.hosts.probes import bare_environment

# How each host runs one prompt, and what it puts in front of the server's tools.
HOSTS = {
    "claude-code": ("claude -p --allowedTools mcp__skills", "mcp__skills__"),
    "codex": ("codex exec --skip-git-repo-check -m m", "mcp__skills."),
    "gemini-cli": ("gemini -m m --approval-mode yolo", "mcp_skills_"),
    "opencode": ("opencode run --title t -m local/m", "skills_"),
    "pi": ("pi -p --offline --no-session -a --model local/m", "mcp__skills__"),
    "copilot": ("copilot --allow-all-tools --trust-folder", "skills-"),
}


@contextmanager
def http_server(lib):
    """Yields its port."""
    with subprocess.Popen(["skillc", "mcp", "--port", "0"], cwd=lib.root, stderr=subprocess.PIPE) as server:
        try:
            yield re.search(rb":(\d+)/mcp", server.stderr.readline())[1].decode()
        finally:
            server.terminate()


def script_for(prefix):
    def script(body, done):
        """The skill's name comes from the search's answer, and the word from the read's."""
        seen = json.dumps(body)
        if "search_skills" not in seen:
            return "There is no tool."
        if done == 0:
            return f"{prefix}search_skills", {"query": "write a tally note"}
        if done == 1:
            found = re.search(r'([\w-]+)\\*", ?\\*"description\\*": ?\\*"Writes a tally', seen)
            return f"{prefix}read_skill", {"name": found[1] if found else "none"}
        word = re.search(r"The house word is (\w+)", seen)
        return f"I read {word[1] if word else 'nothing'}."

    return script


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("host", HOSTS)
def test_the_host_connects_searches_and_reads(lib, tmp_path, host, transport):
    lib.skill("tally-notes", "Writes a tally note in the house style.", "The house word is marzipan.\n")
    lib.skill("other-skill")
    home, project, (command, prefix) = tmp_path / "home", tmp_path / "project", HOSTS[host]
    with (
        http_server(lib) if transport == "http" else nullcontext() as port,
        serve(script_for(prefix)) as model,
    ):
        config = lib.run("mcp", "--print-config", host, "--json", *(["--port", port] if port else [])).json
        (project / config["file"]).parent.mkdir(parents=True)
        (project / config["file"]).write_text(config["text"])
        settings = point_at(host, home, f"http://127.0.0.1:{model.server_port}")["env"]
        if host == "codex":
            with open(home / ".codex/config.toml", "a") as stream:
                stream.write(f'[projects."{project}"]\ntrust_level = "trusted"\n')
        done = subprocess.run(
            command.split(),
            cwd=project,
            env=bare_environment(home) | settings,
            input="Tally these up.",
            capture_output=True,
            text=True,
            timeout=300,
        )
    assert "I read marzipan." in done.stdout, done.stdout + done.stderr
    assert "other-skill, tally-notes" in json.dumps(model.requests)  # the model is told the subjects
