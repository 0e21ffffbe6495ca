import json

import pytest

from support.samples import FAKE_TOKEN

MARKET = ".claude-plugin/marketplace.json"
RANDOM = "xK9fQ2mZ7pL4vB8nR5tY"
RED = "plugins/red/.claude-plugin/plugin.json"


def versions(repo):
    return {entry["name"]: entry.get("version") for entry in repo.json(MARKET)["plugins"]}


def test_a_manifest_keeps_every_byte_but_its_version(repo):
    repo.put("skills/one")
    text = '{\r\n\t"x-own": [1,2],  "version" : "1.0.0", "name":"kit"\r\n}'
    repo.write(".claude-plugin/plugin.json", text.encode())
    repo.write("package.json", {"name": "kit", "version": "1.0.0"})
    repo.adopt()
    repo.append("skills/one/SKILL.md", "More.\n")
    repo.run("bump")
    assert repo.read(".claude-plugin/plugin.json") == text.replace("1.0.0", "1.0.1")
    assert repo.json("package.json")["version"] == "1.0.1"


def test_disagreement_is_a_warning_on_adoption_and_drift_later(repo):
    for name, version in (("red", "1.1.0"), ("blue", "1.0.0")):
        repo.plugin(name, version)
        repo.put(f"plugins/{name}/skills/{name}-paint")
    repo.marketplace("red", "blue")
    repo.adopt()
    assert repo.run("check", "--json").codes == ["W_KNOWN_ISSUE"]
    repo.plugin("blue", "2.0.0")
    repo.run("check", code=1)
    repo.run("build")
    assert versions(repo) == {"red": "1.0.0", "blue": "2.0.0"}


def test_a_marketplace_follows_its_plugins(market):
    market.run("new", "green", "--type", "plugin")
    market.run("new", "wave", "--type", "command", "--plugin", "green")
    market.run("new", "judge", "--type", "subagent", "--plugin", "green")
    market.commit()
    assert "green" in versions(market)
    assert "wave" in market.run("list").out and "judge" in market.read("build/graph.json")
    assert market.run("lint", "--json").codes == ["W_PLACEHOLDER"]


def test_bump_raises_the_plugins_that_changed(market):
    market.append("plugins/red/commands/go.md", "Quickly.\n")
    market.commit()
    assert "skillc bump" in market.run("diff").out
    market.run("bump")
    market.commit()
    assert versions(market) == {"red": "1.0.1", "blue": "1.0.0"} and market.json(RED)["version"] == "1.0.1"
    market.run("bump")
    assert market.git("status", "--short") == ""


def test_a_manifest_is_generated_for_a_host_that_is_asked_for(market):
    market.append("skillc.yaml", "manifests: {cursor: {displayName: Paints}, copilot: {}}\n")
    market.commit()
    assert market.json("plugins/red/.cursor-plugin/plugin.json")["displayName"] == "Paints"
    assert market.json("plugins/blue/.github/plugin/plugin.json")["version"] == "1.0.0"


@pytest.mark.parametrize("layout", ["in place", "compiled"])
@pytest.mark.parametrize("edit", ["body", "description", "version"])
def test_branches_that_change_neighbours_merge(repo, layout, edit):
    root = "skills" if layout == "in place" else "skill-src"
    for name in "abcd":
        repo.put(f"{root}/{name}", front="metadata: {version: 1.0.0}\n")
    if layout == "compiled":
        repo.write("skillc.yaml", "name: kit\n")
        repo.write("skill-src/taxonomy.yaml", "nodes: [{id: all}]\n")
        for name in "abcd":
            repo.write(f"skill-src/{name}/skill.contract.yaml", "taxonomy: {primaryCategory: all}\n")
    repo.adopt()
    old, new = {"body": ("work.", "rest."), "description": ("job.", "task."), "version": ("1.0.0", "1.1.0")}[
        edit
    ]
    for name in "bc":
        repo.git("switch", "-qc", name, "main")
        repo.write(entry := f"{root}/{name}/SKILL.md", repo.read(entry).replace(old, new))
        repo.commit()
    repo.git("merge", "--no-edit", "b")
    repo.run("check")


def hook(command="true", event="PreToolUse", matcher="Bash"):
    group = {"matcher": matcher, "hooks": [{"type": "command", "command": command}]}
    return json.dumps({"hooks": {event: [group]}})


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("plugins/red/hooks/hooks.json", hook(event="PreToolUsed"), "PreToolUsed"),
        ("plugins/red/hooks/hooks.json", hook(matcher="Bash("), "Bash("),
        ("plugins/red/hooks/hooks.json", hook("${CLAUDE_PLUGIN_ROOT}/gone.sh"), "gone.sh"),
        ("plugins/red/hooks/hooks.json", hook("${CLAUDE_PLUGIN_ROOT}/commands/go.md"), "executable"),
        ("plugins/red/commands/read.md", "Read ${CLAUDE_PLUGIN_ROOT}/gone.md\n", "gone.md"),
        (RED, json.dumps({"name": "red", "version": "1.0.0", "agents": ["./agents"]}), "the folder"),
        ("plugins/red/agents/odd.md", "---\nname: [\n---\n", "odd.md"),
        (
            "plugins/red/.mcp.json",
            json.dumps({"mcpServers": {"db": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/db.js"]}}}),
            "db.js",
        ),
    ],
)
def test_lint_knows_components(market, path, content, said):
    market.run("lint", "--strict")
    market.write(path, content)
    result = market.run("lint", "--strict", code=1)
    assert said in result.out + result.err


def test_a_broken_component_fails_check(market):
    market.write("plugins/red/hooks/hooks.json", "{")
    assert market.run("build", "--json").codes == ["W_BROKEN_PLUGIN"]
    market.run("check", code=1)


def test_plugins_keep_their_skills_and_versions_after_import(market):
    market.put(".claude/skills/release")
    market.write("skillc.yaml", {"sources": ["plugins/*/skills", ".claude/skills"]})
    market.commit()
    market.run("import", ".")
    market.commit()
    market.run("package", "--out", "../dist")
    assert not (market / "../dist/release").exists() and (market / ".claude/skills/release/SKILL.md").exists()
    assert market.json("../dist/red-paint/assets/manifest.json")["version"] == "1.0.0"
    market.run("bump")
    market.commit()
    was = versions(market)
    market.append(next((market / "skill-src").rglob("red-paint/SKILL.md")), "More.\n")
    market.run("bump")
    assert [name for name, version in versions(market).items() if version != was[name]] == ["red"]


@pytest.mark.parametrize("imported", [False, True])
def test_rename_follows_into_marketplaces_and_symlinks(repo, imported):
    for name in ("one", "two"):
        repo.put(f"skills/{name}")
    entries = [{"name": f"{n}-kit", "source": "./", "skills": [f"./skills/{n}"]} for n in ("one", "two")]
    repo.write(MARKET, {"name": "m", "owner": {"name": "Us"}, "plugins": entries})
    (repo / ".gemini/skills").mkdir(parents=True)
    (repo / ".gemini/skills/one").symlink_to("../../skills/one")
    repo.adopt()
    if imported:
        repo.run("import", ".")
        repo.commit()
    repo.run("rename", "one", "uno")
    repo.commit()
    repo.run("check")
    assert repo.json(MARKET)["plugins"][0]["skills"] == ["./skills/uno"]
    assert (repo / ".gemini/skills/one/SKILL.md").exists()


def test_skills_from_the_top_get_an_output_on_import(repo):
    repo.put("one")
    repo.adopt()
    assert "W_LEFT_BEHIND" in repo.run("import", ".", "--json").codes
    repo.remove("one")
    repo.run("build")
    assert (repo / "skills/one/SKILL.md").exists()


def test_a_moved_plugin_keeps_its_marketplace_entry(market):
    data = market.json(MARKET)
    data["plugins"][1]["tags"] = ["keep"]
    market.write(MARKET, data)
    market.git("mv", "plugins/blue", "plugins/navy")
    market.run("build")
    data["plugins"][1]["source"] = "./plugins/navy"
    assert market.json(MARKET) == data
    market.run("check")


def test_a_plugin_is_gone_though_its_folder_holds_ignored_files(market):
    market.write(".gitignore", "*.log\n")
    market.write("plugins/blue/logs/run.log", "left behind")
    market.git("rm", "-rq", "plugins/blue")
    market.commit()
    assert [one["name"] for one in market.json(MARKET)["plugins"]] == ["red"]
    market.run("check", "--rev", "HEAD")


@pytest.mark.parametrize(
    ("text", "cause"), [("", "is empty"), ("// ours\n{}", "no comments"), ("```json\n{}\n```", "code fence")]
)
def test_a_manifest_that_is_no_json_is_told_why(market, text, cause):
    market.write(RED, text)
    assert cause in market.run("check", code=1).text


def test_a_command_in_utf_16_fails_check(market):
    market.write("plugins/red/commands/go.md", "---\ndescription: Goes.\n---\nGo.\n".encode("utf-16"))
    assert "UTF-8" in market.run("check", code=1).text


def test_lint_reads_every_file_that_a_plugin_ships(market):
    market.write("plugins/red/scripts/run.sh", f"#!/bin/sh\r\nkey={FAKE_TOKEN}\r\n".encode())
    market.write("plugins/red/.env", f"KEY={FAKE_TOKEN}\n")
    market.write("plugins/red/skills/init/.netrc", "machine host\n")
    market.write(
        "plugins/red/.mcp.json", {"mcpServers": {"db": {"command": "db", "args": ["--api-key", RANDOM]}}}
    )
    market.write("docs/notes.md", FAKE_TOKEN)
    found = market.run("lint", "--json", code=1).json["diagnostics"]
    assert {(one["path"].removeprefix("plugins/red/"), one["code"]) for one in found} >= {
        ("scripts/run.sh", "E_SECRET"),
        ("scripts/run.sh", "W_CRLF_SHEBANG"),
        (".env", "E_SECRET"),
        (".env", "W_SHIPPED_CREDENTIAL"),
        ("skills/init/.netrc", "W_SHIPPED_CREDENTIAL"),
        (".mcp.json", "W_POSSIBLE_SECRET"),
    }
    assert all(one["path"].startswith("plugins/") for one in found)
    market.run("build")
    assert RANDOM not in market.read("build/index.json")


@pytest.mark.parametrize("field", [{"version": "1.1.O"}, {"version": 1.1}, {"name": "rouge"}])
def test_a_mistyped_version_or_name_is_reported(market, field):
    market.write(RED, market.json(RED) | field)
    assert "W_PLUGIN_FIELD" in market.run("lint", "--json").codes


def test_a_skill_in_a_plugin_folder_with_no_manifest_is_reported(market):
    market.put("plugins/green/skills/green-paint")
    assert "W_UNLISTED_SKILL" in market.run("lint", "--json").codes
