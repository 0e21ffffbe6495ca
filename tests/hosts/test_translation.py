"""Plugins compiled for other hosts. conformance/ runs the same kinds of output in the real ones."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest

from support.library import Library

HOSTS = ["codex", "gemini-cli", "opencode", "pi", "copilot", "cursor"]
NODE, SYSTEM = shutil.which("node"), {"PATH": os.defpath}


@pytest.fixture
def kit(lib):
    """A marketplace's plugin, adopted in place."""
    lib.remove("skill-src")
    lib.write("plugins/kit/.claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
    lib.write("plugins/kit/skills/tally/SKILL.md", "---\nname: tally\ndescription: Tallies.\n---\nCount.\n")
    configure(lib, HOSTS)
    return lib


def configure(lib, targets):
    lib.write("skillc.yaml", {"sources": ["plugins/*/skills"], "targets": targets})


def command(lib, body, front="", name="go", plugin="kit"):
    lib.write(
        f"plugins/{plugin}/commands/{name}.md", f"---\ndescription: Goes.\n{front}\n---\n{body}\n".encode()
    )


def subagent(lib, front, name="aide"):
    lib.write(f"plugins/kit/agents/{name}.md", f"---\nname: {name}\ndescription: Aids.\n{front}\n---\nAid.\n")


def hooks(lib, event, matcher, **handler):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": "true"} | handler]}
    lib.write("plugins/kit/hooks/hooks.json", {"hooks": {event: [group]}})


def answers(lib):
    plugins = lib.run("hosts", "--json").json["plugins"]
    return {one["host"]: [c["support"] for c in one["components"]] for one in plugins if one["name"] == "kit"}


def prompts(lib):
    lib.run("build")
    return (
        lib.read("out/opencode/kit/.opencode/commands/go.md"),
        lib.read("out/pi/kit/prompts/go.md"),
        tomllib.loads(lib.read("out/gemini-cli/kit/commands/go.toml"))["prompt"],
    )


def test_arguments_are_renumbered_and_prices_are_not(kit):
    command(
        kit, "$0, $ARGUMENTS[1] and $what of $ARGUMENTS cost $1.50, $7 or \\$0.", "arguments: [a, b, what]"
    )
    opencode, pi, gemini = prompts(kit)
    assert "$1, $2 and $3 of $ARGUMENTS cost $ 1.50, ${7} or ${0}." in opencode
    assert "$1, $2 and $3 of $ARGUMENTS cost ${999:-$}1.50, ${999:-$}7 or ${999:-$}0." in pi
    assert "<argument 1>, <argument 2> and <argument 3> of {{args}} cost $1.50, $7 or $0." in gemini
    assert "disable-model-invocation: true" in kit.read("out/codex/kit/skills/go/SKILL.md")
    assert "allow_implicit_invocation: false" in kit.read("out/codex/kit/skills/go/agents/openai.yaml")


def test_only_approved_inline_shell_runs_unasked_and_plain_text_never_does(kit):
    body = "!`git status` !`rm -r x` !`git log; rm x`\n`vec!` or `b` !{date} @{a=1} ''' \"\"\" \\n"
    command(kit, body, "allowed-tools: Bash(git:*)")
    opencode, pi, gemini = prompts(kit)
    assert opencode.count("!`") == 1 and "!`git status` (run `rm -r x` and use its output)" in opencode
    assert "!`git" not in pi
    command(kit, "!`echo hi!` and `b`, @$ARGUMENTS")
    assert not any("!`" in text or "@{" in text for text in prompts(kit))
    assert gemini.count("!{") == 3 and "!\\{date} @\\{a=1} ''' \"\"\" \\n" in gemini


def test_a_tool_limit_is_kept_or_the_subagent_is_left_out(kit):
    subagent(kit, "tools: Read, Bash, Write(*.md), mcp__plugin_kit_db__query\ncolor: red")
    report = kit.run("build", "--json").json
    assert [d["message"].split()[0] for d in report["diagnostics"]] == ["Codex", "Cursor", "Pi"]
    gemini = kit.read("out/gemini-cli/kit/agents/aide.md")
    assert '["read_file", "run_shell_command", "mcp_db_query"]' in gemini and "color" not in gemini
    rules = json.loads(
        kit.read("out/opencode/kit/.opencode/agents/aide.md").split("permission: ")[1].split("\n")[0]
    )
    assert (next(iter(rules.items())), rules["bash"], "edit" in rules) == (("*", "deny"), "ask", False)
    assert not (kit / "out/codex/kit/.codex").exists() and answers(kit)["codex"] == ["unsupported"]

    subagent(kit, "tools: Read\nhosts: {codex: {allowWider: true, model: mini}, pi: false, cursor: false}")
    assert "W_COMPONENT_LEFT_OUT" not in kit.run("build", "--json").codes
    written = tomllib.loads(kit.read("out/codex/kit/.codex/agents/aide.toml"))
    assert (written["sandbox_mode"], written["model"]) == ("read-only", "mini")

    subagent(kit, "hosts: {codx: false}")
    assert 'did you mean "codex"' in kit.run("build", code=1).err


def test_a_denied_tool_stays_denied(kit):
    subagent(kit, "disallowedTools: Bash(rm *), Write")
    kit.run("build")
    assert "shell" not in kit.read("out/gemini-cli/kit/agents/aide.md")
    assert "Bash" not in kit.read("out/copilot/kit/agents/aide.agent.md")
    assert '{"bash": "deny", "shell": "deny", "edit": "deny"}' in kit.read(
        "out/opencode/kit/.opencode/agents/aide.md"
    )


def test_a_hook_gets_the_hosts_event_matcher_and_unit_once(kit):
    hooks(kit, "PreToolUse", "Edit|Write", timeout=5)
    kit.write("plugins/kit/hooks/again.json", kit.read("plugins/kit/hooks/hooks.json"))
    kit.write("plugins/kit/.claude-plugin/plugin.json", {"name": "kit", "hooks": "./hooks/again.json"})
    kit.run("build")
    [group] = kit.json("out/gemini-cli/kit/hooks/hooks.json")["hooks"]["BeforeTool"]
    assert (group["matcher"], group["hooks"][0]["timeout"]) == ("write_file|replace", 5000)
    assert answers(kit)["codex"] == ["unsupported"]  # its hooks see a patch, and no path
    hooks(kit, "Stop", "")
    kit.remove("plugins/kit/hooks/again.json")
    kit.write("plugins/kit/.claude-plugin/plugin.json", {"name": "kit"})
    assert answers(kit)["opencode"] == ["unsupported"]
    configure(kit, {"opencode": {"allowWider": True}})
    assert answers(kit)["opencode"] == ["degraded"]


@pytest.mark.skipif(not NODE, reason="needs Node.js")
def test_a_bridged_hook_sees_claude_codes_input(kit):
    hooks(kit, "PreToolUse", "Write", command='grep -o \'"file_path":"[^"]*"\' >&2; exit 2')
    kit.run("build")
    call = {"cwd": str(kit.root), "tool_name": "Write", "tool_input": {"path": "a.txt"}}
    done = subprocess.run(
        [NODE, kit / "out/copilot/kit/skillc/run.mjs", "0"],
        env=SYSTEM,
        input=json.dumps(call),
        capture_output=True,
        text=True,
    )
    reason = f'"file_path":"{kit / "a.txt"}"'
    assert json.loads(done.stdout) == {"permissionDecision": "deny", "permissionDecisionReason": reason}


def test_a_servers_variables_are_read_when_it_starts(kit):
    local = {"command": "printenv", "args": ["A"], "env": {"A": "it's ${TEAM:-$no} ${KEY}"}}
    remote = {
        "type": "http",
        "url": "https://a.invalid/{file:x}",
        "headers": {"Authorization": "Bearer ${KEY}"},
    }
    kit.write("plugins/kit/.mcp.json", {"mcpServers": {"local": local, "remote": remote}})
    kit.run("build", env={"KEY": "from-the-build"})
    codex = kit.json("out/codex/kit/.mcp.json")["mcpServers"]
    assert (codex["local"]["env_vars"], codex["remote"]["bearer_token_env_var"]) == (["TEAM", "KEY"], "KEY")
    opencode = kit.json("out/opencode/kit/opencode.json")["mcp"]
    assert opencode["remote"]["headers"] == {"Authorization": "Bearer {env:KEY}"}
    assert "{file:" not in kit.read("out/opencode/kit/opencode.json")
    env = SYSTEM | {"KEY": "k"}
    assert subprocess.check_output(opencode["local"]["command"], env=env) == b"it's $no k\n"
    assert "httpUrl" in kit.json("out/gemini-cli/kit/gemini-extension.json")["mcpServers"]["remote"]


def test_a_plugin_that_loads_as_it_is_gets_only_manifests(kit):
    assert "Gemini CLI needs no copy of kit" in kit.run("build", "--strict").err
    assert kit.json("plugins/kit/gemini-extension.json")["name"] == "kit"
    assert [path.name for path in (kit / "out").iterdir()] == ["opencode"]
    command(kit, "Go.")
    kit.run("build")
    assert not (kit / "plugins/kit/gemini-extension.json").exists()
    assert kit.json(".agents/plugins/marketplace.json")["plugins"][0]["source"]["path"] == "./out/codex/kit"


def test_what_cannot_be_read_or_kept_is_named(kit):
    kit.write("plugins/kit/hooks/hooks.json", '{"hooks": {},}')
    kit.write("plugins/kit/commands/go.md", "---\ndisallowed-tools: Bash\n---\nGo.\n")
    [plugin] = kit.run("package", "--host", "pi", "--out", "dist", "--json").json["plugins"]
    limit, broken = (one["reasons"][0]["note"] for one in plugin["components"])
    assert "cannot keep its `disallowed-tools`" in limit and "hooks.json:1 cannot be read" in broken


def test_no_name_hides_another(kit):
    kit.write("plugins/other/.claude-plugin/plugin.json", {"name": "other"})
    for plugin in ("kit", "other"):
        command(kit, "Go.", plugin=plugin)
    command(kit, "Go.", name="tally")
    subagent(kit, "", name="build")
    kit.run("build")
    assert (kit / "out/pi/other/prompts/other-go.md").exists()
    assert (kit / "out/opencode/kit/.opencode/agents/kit-build.md").exists()
    assert {path.name for path in (kit / "out/codex/kit/skills").iterdir()} == {
        "go",
        "tally",
        "tally-command",
    }


@pytest.mark.parametrize("layout", ["in place", "compiled"])
def test_incremental_equals_clean_and_check_and_clean_follow(lib, tmp_path, layout):
    top, skills = ("plugins/kit/", "plugins/kit/skills") if layout == "in place" else ("", "skill-src")
    head = "---\nname: tally\ndescription: Tallies.\n---\n"
    if top:
        lib.remove("skill-src")
        lib.write(f"{top}.claude-plugin/plugin.json", {"name": "kit"})
    lib.write("skillc.yaml", {"targets": HOSTS} | ({"sources": [skills]} if top else {"name": "kit"}))
    lib.write(f"{top}scripts/run.sh", "true\n", executable=True)
    lib.write(f"{top}scripts/.env", "KEY=private\n")
    edits = [
        (f"{skills}/tally/SKILL.md", head + "Count.\n"),
        (f"{top}commands/go.md", "Run ${CLAUDE_PLUGIN_ROOT}/scripts/run.sh $0\n"),
        (f"{skills}/tally/SKILL.md", head + "Count again.\n"),
        (f"{skills}/tally/SKILL.md", head + "Look in $CLAUDE_PLUGIN_ROOT first.\n"),
        (f"{skills}/tally/SKILL.md", head + "Look in $CLAUDE_PLUGIN_ROOT last.\n"),
        (f"{top}commands/go.md", "Run ${CLAUDE_PLUGIN_ROOT}/scripts/run.sh $1\n"),
    ]
    for number, (path, text) in enumerate(edits):
        lib.write(path, text)
        lib.commit()
        clone = lib.clone(tmp_path / f"clone-{number}")
        clone.run("check")
    files = lib.snapshot("out")
    assert files["out/pi/kit/scripts/run.sh"] == (b"true\n", True) and "out/pi/kit/scripts/.env" not in files
    assert b"CLAUDE_PLUGIN_ROOT" not in files["out/pi/kit/skills/tally/SKILL.md"][0]
    lib.append("out/pi/kit/prompts/go.md", "Mine.\n")
    assert "out/pi/kit/prompts/go.md" in lib.run("check", code=1).text
    lib.git("checkout", "out")
    lib.write("out/pi/notes.txt", "Mine.\n")
    lib.run("clean")
    assert list(lib.snapshot("out")) == ["out/pi/notes.txt"]


def test_a_target_needs_a_plugin_and_a_folder_of_its_own(lib):
    lib.skill("alpha")
    lib.write("skillc.yaml", {"targets": ["pi"]})
    assert "no plugin to compile for Pi" in lib.run("build", code=1).err
    lib.write("skillc.yaml", {"name": "kit", "targets": {"pi": {"path": "out"}, "codex": {"path": "out"}}})
    assert lib.run("build", "--json", code=1).codes == ["E_OUTPUT_PATH"]


def test_an_untried_major_version_of_a_host_is_refused(lib, tmp_path):
    lib.skill("alpha")
    lib.write("skill-src/alpha/eval_queries.json", [{"query": "go", "should_trigger": True}])
    program = lib.write(
        "opencode", f'#!/bin/sh\n[ "$1" = --version ] || touch {tmp_path}/ran\necho 3.0.0\n', True
    )
    lib.write("skillc.yaml", {"harnesses": {"opencode": {"command": [str(program)]}}})
    assert "opencode 3.0.0" in lib.run("eval", "triggers", code=2).text and not (tmp_path / "ran").exists()


def test_a_forked_command_keeps_its_subagents_limit_or_is_left_out(kit):
    subagent(kit, "tools: Read", name="plan")
    command(kit, "Go.", "context: fork\nagent: kit:plan")
    kit.run("build")
    assert "kit-plan" in kit.read("out/opencode/kit/.opencode/commands/go.md").split("\nagent: ")[1]
    assert {host for host in HOSTS if answers(kit)[host][0] != "unsupported"} == {"opencode"}
    command(kit, "Go.", "context: fork\nagent: Explore")
    assert answers(kit)["opencode"][0] == "unsupported"
    command(kit, "Go.", "context: fork\nagent: general-purpose")
    assert answers(kit)["pi"][0] == "degraded"


@pytest.mark.parametrize(
    "limit", ["disallowed-tools: Bash", "hooks: {Stop: []}", "context: fork\nagent: Plan"]
)
def test_a_skill_whose_limit_a_host_ignores_is_left_out(kit, limit):
    def given_to(front):
        kit.write("plugins/kit/skills/safe/SKILL.md", f"---\nname: safe\ndescription: Safe.\n{front}\n---\n")
        kit.run("build")
        return {path.split("/")[1] for path in kit.snapshot("out") if path.endswith("/safe/SKILL.md")}

    assert given_to(limit) == set() and (kit / "out/pi/kit/skills/tally/SKILL.md").exists()
    assert not (kit / "plugins/kit/gemini-extension.json").exists()  # or it would load the source
    assert all(answers(kit)[host] == ["unsupported"] for host in HOSTS)
    assert given_to(limit + "\nhosts: {opencode: {allowWider: true}}") == {"opencode"}


def test_a_limited_command_is_installed_where_only_claude_code_loads_it(kit, tmp_path):
    command(kit, "Go.", "disallowed-tools: Bash")
    command(kit, "Go.", name="free")
    (project := Library.create(tmp_path / "project")).remove("skill-src")
    project.run("install", kit.root, "--plugin", "kit", "--host", "claude")
    assert {*project.snapshot(".claude/commands")} == {f".claude/commands/{n}.md" for n in ("free", "kit/go")}


def test_frontmatter_that_copilot_drops_is_repaired_in_its_folder(kit):
    head = f"---\nname: tally\ndescription: {'word ' * 300}end\nargument-hint: [file]\nlicense:\n---\n"
    for body in ("Count.\n", "Count again.\n"):
        kit.write("plugins/kit/skills/tally/SKILL.md", head + body)
        kit.run("build")
        text = kit.read("out/copilot/kit/skills/tally/SKILL.md")
        assert text.endswith(f'argument-hint: "[file]"\n---\n{body}') and len(text) < 1120
    assert answers(kit)["copilot"] == ["degraded"]


def test_personal_files_and_outside_links_are_not_copied(kit):
    command(kit, "Run ${CLAUDE_PLUGIN_ROOT}/run.sh")
    private = (".npmrc", ".claude/settings.local.json", ".claude/kit.local.md", "CLAUDE.local.md")
    for path in ("run.sh", "skills/tally/CLAUDE.local.md", *private):
        kit.write(f"plugins/kit/{path}", "mine\n")
    kit.write("plugins/kit/deploy.txt", "AGE-SECRET-KEY-1" + "Q" * 58)
    (kit / "plugins/kit/link").symlink_to("../../../elsewhere")
    found = kit.run("build", "--json").json["diagnostics"]
    copied = {path.name for path in (kit / "out").rglob("*")}
    assert "run.sh" in copied and copied.isdisjoint(map(os.path.basename, private))
    assert "deploy.txt" not in copied
    assert "plugins/kit/link" in [d["path"] for d in found if d["code"] == "W_PLUGIN_FILE_LEFT_OUT"]


def test_text_in_a_server_is_escaped_where_it_would_be_expanded(kit):
    server = {"command": "db", "args": ["$HOME {env:HOME}"], "env": {"L": "pa$sword ${V}"}}
    kit.write("plugins/kit/.mcp.json", {"mcpServers": {"db": server}})
    kit.run("build")
    gemini = kit.json("out/gemini-cli/kit/gemini-extension.json")["mcpServers"]["db"]
    assert gemini["args"] == ["${SKILLC_UNSET:-$}HOME {env:HOME}"]
    assert gemini["env"] == {"L": "pa${SKILLC_UNSET:-\\$}sword ${V}"}
    assert "{env:HOME}" not in kit.read("out/opencode/kit/opencode.json")
    assert kit.json("out/opencode/kit/opencode.json")["mcp"]["db"]["command"] == ["db", *server["args"]]


@pytest.mark.parametrize("block", [{"matcher": "("}, {"command": None}, {"timeout": "x"}, {"n": [1, None]}])
def test_a_block_that_cannot_be_used_fails_the_build(kit, block):
    hooks(kit, "PreToolUse", "Bash", hosts={"gemini-cli": block})
    assert "E_HOST_BLOCK" in kit.run("build", "--json", code=1).codes


def test_an_events_row_counts_the_hooks_that_fare_worst(kit):
    handlers = [{"type": "command", "command": "true"}, {"type": "prompt", "prompt": "Safe?"}]
    kit.write("plugins/kit/hooks/hooks.json", {"hooks": {"PreToolUse": [{"hooks": handlers}]}})
    assert "1 of 2 unsupported" in kit.run("hosts").out


def test_a_server_with_a_nested_value_is_left_out(kit):
    server = {"type": "http", "url": "https://a.invalid", "headers": {"A": ["b"]}}
    kit.write("plugins/kit/.mcp.json", {"mcpServers": {"db": server}})
    assert answers(kit)["codex"] == ["unsupported"]


def test_a_subagent_that_was_written_for_copilot_keeps_its_tools(kit):
    text = "---\nname: aide\ndescription: Aids.\ntools: ['read', 'search', 'ask_user']\n---\nAid.\n"
    kit.write("plugins/kit/agents/aide.agent.md", text)
    kit.run("package", "--host", "copilot", "--host", "gemini", "--out", "dist")
    assert '["read", "search", "ask_user"]' in kit.read("dist/copilot/kit/agents/aide.agent.md")
    assert '["read_file", "grep_search", "glob"' in kit.read("dist/gemini-cli/kit/agents/aide.md")
    assert answers(kit)["claude-code"] == ["degraded"]
    kit.write("plugins/kit/agents/aide.agent.md", text.replace("'read', 'search', ", ""))
    assert answers(kit)["gemini-cli"] == ["unsupported"]


def test_a_file_that_a_command_names_is_there_or_is_reported(kit):
    subagent(kit, "")
    command(kit, "${CLAUDE_PLUGIN_ROOT}/skills/tally/SKILL.md ${CLAUDE_PLUGIN_ROOT}/agents/aide.md")
    found = kit.run("build", "--json").json["diagnostics"]
    paths = kit.read("out/opencode/kit/.opencode/commands/go.md").split()[-2:]
    assert all((kit / f"out/opencode/kit/{path}").is_file() for path in paths)
    lost = [one["message"] for one in found if one["code"] == "W_NAMED_FILE_LOST"]
    assert lost == [f"the folder for {host} has no agents/aide.md" for host in ("Codex", "Copilot", "Pi")]
