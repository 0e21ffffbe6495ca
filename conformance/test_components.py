"""A compiled plugin in each real host: a command, a subagent, a hook that blocks, and a server."""

import json
import re
import shlex
import shutil
import subprocess
import threading
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from conformance.local_model import point_at
from conformance.programs import PINNED
from conformance.sample_plugin import write_plugin
from conformance.scripted_endpoint import serve
from skillc.base.process import Limits, execute
from skillc.core.hosts.probes import Session, bare_environment, claude_start, codex_answer
from support.library import Library

# Claude Code runs the source, and so shows what the others must do.
HOSTS = ("claude-code", "codex", "gemini-cli", "opencode", "opencode2", "pi", "copilot")

RUN = {
    "claude-code": "claude -p --allowedTools Bash,Write,Task,mcp__plugin_kit_notes --plugin-dir {plugin}",
    "codex": "codex exec --skip-git-repo-check --sandbox workspace-write -m m",
    "gemini-cli": "gemini -m m --approval-mode yolo",
    "opencode": "opencode run --title t -m local/m",
    "opencode2": "opencode2 run --standalone --title t -m local/m",
    "pi": "pi -p --offline --no-session --model local/m",
    "copilot": "copilot --allow-all-tools --plugin-dir {plugin}",
}
INSTALL = {
    "codex": ["codex plugin marketplace add {plugin}/..", "codex plugin add kit@kit"],
    "gemini-cli": ["gemini extensions link {plugin} --consent"],
    "pi": ["pi install {plugin}"],
}


def call_through_service(session, name, text):
    """OpenCode 2 starts a command only through its service."""

    def post(path, body):
        return session.run("api", "post", f"/api/{path}", "-d", json.dumps(body))

    try:
        made = json.loads(post("session", {"location": {"directory": str(session.project)}}))["data"]
        time.sleep(4)  # it loads the project in the background
        post(f"session/{made['id']}/command", {"name": name, "text": text})
        time.sleep(4)
    finally:
        session.run("service", "stop")


def say_over_acp(command, project, env, prompt):
    """Copilot starts a command only in a conversation, which the Agent Client Protocol gives."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=project, env=env, **pipes) as program:

        def call(method, **params):
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": params}
            print(json.dumps(request), file=program.stdin, flush=True)
            answers = (json.loads(line) for line in program.stdout if line.startswith("{"))
            return next(one for one in answers if one.get("id") == method)["result"]

        (watchdog := threading.Timer(120, program.kill)).start()
        try:
            call("initialize", protocolVersion=1, clientCapabilities={})
            session = call("session/new", cwd=str(project), mcpServers=[])["sessionId"]
            time.sleep(2)  # it loads its commands in the background
            call("session/prompt", sessionId=session, prompt=[{"type": "text", "text": prompt}])
        finally:
            watchdog.cancel()
            program.terminate()


def approve_hooks(project, env):
    """Record what Codex records when its user approves each hook."""
    with Path(env["HOME"], ".codex/config.toml").open("a") as settings:
        for hook in codex_answer(Session(shutil.which("codex"), project, env), "hooks/list")["hooks"]:
            hashes = zip(
                ("trusted_hash", "trusted_content_hash"), hook["currentHash"].split("/"), strict=False
            )
            settings.write(f'\n[hooks.state."{hook["key"]}"]\n')
            settings.writelines(f'{key} = "{value}"\n' for key, value in hashes)


def shell(host, line):
    name = {"claude-code": "Bash", "gemini-cli": "run_shell_command", "opencode2": "shell"}.get(host, "bash")
    if host == "codex":
        return "exec_command", {"cmd": line}
    return name, {"command": line} | ({} if host in ("pi", "opencode2") else {"description": "Run it"})


def write(host, path):
    return {
        "claude-code": ("Write", {"file_path": path, "content": "x"}),
        "gemini-cli": ("write_file", {"file_path": path, "content": "x"}),
        "opencode": ("write", {"filePath": path, "content": "x"}),
        "copilot": ("create", {"path": path, "file_text": "x"}),
    }.get(host, ("write", {"path": path, "content": "x"}))


def delegate(host, name):
    task = {"description": "A task", "prompt": "Go."}
    return {
        "claude-code": ("Agent", task | {"subagent_type": f"kit:{name}", "run_in_background": False}),
        "codex": ("multi_agent_v1.spawn_agent", {"agent_type": name, "message": "Go."}),
        "gemini-cli": ("invoke_agent", {"agent_name": name, "prompt": "Go."}),
        "opencode": ("task", task | {"subagent_type": name}),
        "opencode2": ("subagent", task | {"agent": name}),
        "copilot": ("task", task | {"agent_type": f"kit:{name}", "name": name, "mode": "sync"}),
    }[host]


def tool_names(request):
    tools = (one for tool in request.get("tools", ()) for one in tool.get("functionDeclarations", [tool]))
    return {tool.get("function", tool).get("name") for tool in tools}


class Host(NamedTuple):
    name: str
    project: object
    ask: object
    converse: object


@pytest.fixture(params=HOSTS)
def host(request, lib, tmp_path):
    """The host with the plugin installed. `ask` plays some steps, and returns the requests."""
    name, home, project = request.param, tmp_path / "home", tmp_path / "project"
    target = name.removesuffix("2")
    write_plugin(lib, [target] if name != "claude-code" else [])
    lib.run("build")
    plugin = lib / ("plugins/kit" if name == "claude-code" else f"out/{target}/kit")
    (project / ".git").mkdir(parents=True)
    (project / "keep.txt").write_text("x")
    if target == "opencode":
        shutil.copytree(plugin, project, dirs_exist_ok=True)
    steps = []

    def script(body, done):
        if "SUBAGENT-" in json.dumps(body):
            return ("complete_task", {"result": "Done."}) if name == "gemini-cli" else "Done."
        return steps[done] if done < len(steps) and body.get("tools") else "Done."

    with serve(script) as server:
        env = bare_environment(home) | point_at(target, home, f"http://127.0.0.1:{server.server_port}")["env"]
        env |= {"TEAM": "blue", "TEAM_API_TOKEN": "t0ken", "ENABLE_TOOL_SEARCH": "false"}
        env |= {"OPENCODE_CONFIG_CONTENT": '{"model": "local/m"}'}
        if name == "codex":
            shutil.copytree(plugin / ".codex", home / ".codex", dirs_exist_ok=True)

        def run(line, prompt=""):
            done = execute(shlex.split(line.format(plugin=plugin)), str(project), env, Limits(180), prompt)
            assert done.exit == 0, done
            return done

        def ask(prompt, *script, more=""):
            steps[:] = script
            print(run(f"{RUN[name]} {more}", prompt).last_words)
            return server.requests

        for line in INSTALL.get(name, ()):
            run(line)
        if name == "codex":
            approve_hooks(project, env)

        def converse(prompt):
            if name == "copilot":
                say_over_acp(["copilot", "--acp", "--plugin-dir", plugin], project, env, prompt)
            else:
                call_through_service(Session(shutil.which(name), project, env), *prompt[1:].split(" ", 1))
            return server.requests

        yield Host(name, project, ask, converse)


def test_a_command_with_two_arguments(host, lib):
    if host.name == "gemini-cli":  # headless, it puts a hook's context first, and then sees no command
        lib.remove("out/gemini-cli/kit/hooks")
    call = {"claude-code": "/kit:greet", "copilot": "/kit:greet", "codex": "$kit:greet"}.get(
        host.name, "/greet"
    )
    if host.name == "opencode":
        sent = json.dumps(host.ask("", more="--command greet one two"))
    elif host.name == "gemini-cli":
        sent = json.dumps(host.ask("", more=f"-p '{call} one two'"))
    elif host.name in ("copilot", "opencode2"):
        sent = json.dumps(host.converse(f"{call} one two"))
    else:
        sent = json.dumps(host.ask(f"{call} one two"))
    if host.name in ("codex", "gemini-cli"):
        assert "first=<argument 1> second=<argument 2> END" in sent
        assert ("counted from 1, are: one two" if host.name == "gemini-cli" else "greet one two") in sent
    else:
        assert "first=one second=two END" in sent
    assert re.search(r"`say! ?` or `rm keep.txt`; it costs \$\{?1\}?\.", sent)


def test_a_subagent_runs_within_its_limit(host):
    if host.name == "pi":
        pytest.skip("it has no subagents")
    names = ["helper"] if host.name == "codex" else ["helper", "reader", "thinker"]
    wait = [shell("codex", "sleep 3")] if host.name == "codex" else []
    requests = host.ask("Delegate.", *(delegate(host.name, name) for name in names), *wait)
    tools = {n: tool_names(r) for r in requests for n in names if f"SUBAGENT-{n}" in json.dumps(r)}
    assert tools.keys() >= {*names} - {"thinker"}
    assert shell(host.name, "")[0] in tools["helper"]
    if host.name != "codex":
        reading = {"Read", "Grep", "read_file", "grep_search", "read", "grep", "view"}
        # OpenCode 2 offers its skill tool to every agent, and refuses the call.
        harmless = {"complete_task", *["skill"] * (host.name == "opencode2")}
        assert len(tools["reader"] & reading) == 2 and tools["reader"] <= reading | harmless
        assert tools.get("thinker", set()) <= harmless


def test_a_hook_blocks_and_fires_once(host):
    steps = [shell(host.name, "rm keep.txt"), shell(host.name, "echo x > made.txt")]
    files = [] if host.name == "codex" else ["secret.txt", "open.txt"]  # it goes without that hook
    steps += [write(host.name, str(host.project / name)) for name in files]
    sent = json.dumps(host.ask("Tidy up.", *steps))
    assert {path.name for path in host.project.glob("*.txt")} == {"keep.txt", "made.txt", *files[1:]}
    assert (host.project / "hooks.log").read_text().splitlines() == [
        "SessionStart -",
        *["PreToolUse Bash"] * 2,
        "PostToolUse Bash",
        *["PreToolUse Write"] * len(files),
    ]
    for words in ("GUARD-SAYS-NO", "SESSION-CONTEXT", "AFTER-CONTEXT", *["NOT-THAT-FILE"] * bool(files)):
        assert words in sent


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini-cli", "opencode2", "pi", "copilot"])
def test_an_installed_plugins_hook_blocks_once_its_lines_are_added(lib, tmp_path, name):
    target, home, project = name.removesuffix("2"), tmp_path / "home", Library.create(tmp_path / "project")
    project.remove("skill-src")
    project.write("keep.txt", "x")
    write_plugin(lib, [])
    steps = project.run("install", lib.root, "--plugin", "kit", "--host", target, "--json").json["skills"]
    for setting in next(step for step in steps if step["name"] == "plugin-kit")["settings"]:
        project.write(setting["path"], setting["add"].encode())
    with serve(lambda _, done: "Done." if done else shell(name, "rm keep.txt")) as server:
        env = bare_environment(home) | point_at(target, home, f"http://127.0.0.1:{server.server_port}")["env"]
        env |= {"TEAM": "blue", "TEAM_API_TOKEN": "t0ken"}
        if name == "codex":
            with (home / ".codex/config.toml").open("a") as settings:
                settings.write(f'[projects."{project.root}"]\ntrust_level = "trusted"\n')
            approve_hooks(project.root, env)
        trust = {"pi": ["-a"], "copilot": ["--trust-folder", "-p", "Go."]}.get(name, [])
        line = RUN[name].removesuffix(" --plugin-dir {plugin}").split() + trust
        done = execute(line, str(project.root), env, Limits(180), "Go.")
    assert (project / "keep.txt").exists() and "GUARD-SAYS-NO" in json.dumps(server.requests), done
    assert project.read("hooks.log").count("PreToolUse") == 1


def test_copilot_does_not_load_claude_codes_copy_of_a_limited_command(lib, tmp_path):
    write_plugin(lib, [])
    lib.write("plugins/kit/commands/safe.md", "---\ndescription: Safe.\ndisallowed-tools: Bash\n---\nGo.\n")
    (project := Library.create(tmp_path / "project")).remove("skill-src")
    project.run("install", lib.root, "--plugin", "kit", "--host", "claude-code")
    (home := tmp_path / "home").mkdir()
    session = Session(shutil.which("copilot"), project.root, bare_environment(home))
    listed = [one["name"] for one in json.loads(session.run("skill", "list", "--json"))]
    assert "greet" in listed and not any("safe" in name for name in listed)
    assert "kit:safe" in claude_start(session._replace(program=shutil.which("claude")))["slash_commands"]


def test_verify_finds_every_component(lib):
    write_plugin(lib, [host for host in PINNED if host != "claude-code"])
    found = lib.run("hosts", "verify", f"--host={','.join(PINNED)}", "--json", timeout=900).json
    assert [check["kinds"]["command"]["loaded"] for check in found["components"]] == [1] * len(PINNED)


def test_verify_notices_a_component_that_a_host_drops(lib):
    write_plugin(lib, ["gemini-cli"])
    for path in ("commands/bad.md", "agents/bad.md"):
        block = "hosts: {gemini-cli: {description: [1]}}"
        lib.write(f"plugins/kit/{path}", f"---\nname: bad\ndescription: Bad.\n{block}\n---\nBad.\n")
    [check] = lib.run("hosts", "verify", "--host=gemini", "--json", code=1, timeout=900).json["components"]
    assert check["missing"] == ["the command kit:bad", "the subagent kit:bad"]


def test_a_server_starts_with_its_variables(host):
    call = {
        "claude-code": ("mcp__plugin_kit_notes__peek", {}),
        "codex": ("mcp__notes.peek", {}),
        "gemini-cli": ("mcp_notes_peek", {}),
        "pi": ("mcp__notes__peek", {}),
        "copilot": ("notes-peek", {}),
        "opencode": ("notes_peek", {}),
        "opencode2": ("execute", {"code": "return await tools.notes.peek({})"}),
    }[host.name]
    sent = json.dumps(host.ask("Peek.", shell(host.name, "sleep 1"), call))
    assert re.search("SERVER .*? END", sent)[0] == "SERVER blue a$TEAM{env:TEAM} t0ken $TEAM b$TEAM END"
    assert "PEEKED" in sent
    assert re.search("PreToolUse mcp__(plugin_kit_)?notes__peek", (host.project / "hooks.log").read_text())
