"""`install --plugin` and `package --host`."""

import json

import pytest

from support.library import Library

GUARD = {"matcher": "Bash", "hooks": [{"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/guard.sh"}]}


@pytest.fixture
def market(lib):
    """Someone's marketplace, which has never seen skillc."""
    lib.remove("skill-src")
    for name in ("kit", "other"):
        lib.write(f"plugins/{name}/.claude-plugin/plugin.json", {"name": name, "version": "1.0.0"})
        lib.write(
            f"plugins/{name}/skills/{name}-job/SKILL.md", f"---\nname: {name}-job\ndescription: Works.\n---\n"
        )
    lib.write("plugins/kit/commands/go.md", "---\ndescription: Goes.\n---\nGo to $0.\n")
    lib.write(
        "plugins/kit/agents/aide.md",
        "---\nname: aide\ndescription: Aids.\ntools: Read\npermissionMode: bypassPermissions\n---\n",
    )
    lib.write("plugins/kit/guard.sh", "#!/bin/sh\n", executable=True)
    lib.write("plugins/kit/hooks/hooks.json", {"hooks": {"PreToolUse": [GUARD]}})
    lib.write("plugins/kit/.mcp.json", {"mcpServers": {"notes": {"command": "notes"}}})
    return lib


@pytest.fixture
def project(tmp_path):
    made = Library.create(tmp_path / "project")
    made.remove("skill-src")
    made.write(".claude/settings.json", '{"mine": true}')
    made.write(".claude/commands/mine.md", "Mine.\n")
    return made


def test_a_plugin_is_installed_updated_restored_and_removed(market, project):
    before = project.snapshot()
    steps = project.run("install", market.root, "--plugin", "kit", "--json").json["skills"]
    assert [step["name"] for step in steps] == ["kit-job", "plugin-kit"]
    assert "Go to $1." in project.read(".opencode/commands/go.md")
    assert "permissionMode" not in project.read(".claude/agents/aide.md")
    installed = project.snapshot()
    assert installed[".claude/skillc/kit/guard.sh"][1] and before.items() <= installed.items()
    settings = {one["path"]: one["add"] for one in steps[1]["settings"]}
    assert not settings.keys() & (installed.keys() - before.keys())
    assert (
        "notes" in json.loads(settings["opencode.json"])["mcp"] and ".github/hooks/kit.json" not in settings
    )

    project.remove(".pi")
    project.run("install", "--frozen")
    assert project.snapshot() == installed

    market.write("plugins/kit/agents/aide.md", "---\nname: aide\ndescription: Aids.\n---\n")
    market.remove("plugins/kit/commands")
    assert "every tool for aide" in project.run("update", code=1).text
    project.run("update", "--yes")
    assert not (project / ".opencode/commands").exists()

    project.append(".gemini/agents/aide.md", "Mine.\n")
    assert ".gemini/agents/aide.md" in project.run("uninstall", "plugin:kit", code=1).text
    project.run("uninstall", "plugin:kit", "--force")
    assert project.snapshot() == before


def test_an_install_takes_nobodys_file(market, project):
    project.write(".claude/commands/go.md", "Mine.\n")
    before = project.snapshot()
    assert ".claude/commands/go.md" in project.run("install", market.root, "--plugin", "kit", code=1).text
    assert project.snapshot() == before
    assert 'did you mean "kit"' in project.run("install", market.root, "--plugin", "kitt", code=2).text


def test_a_lock_file_reaches_no_settings(market, project):
    assert (
        "add to" in project.run("install", market / "plugins/kit", "--plugin", "kit", "--host", "claude").out
    )
    lock = project.json("skillc-lock.json")
    lock["skills"]["plugin-kit"]["files"][".claude/settings.json"] = "sha256:" + "0" * 64
    project.write("skillc-lock.json", lock)
    assert "no place for a component" in project.run("uninstall", "--all", "--force", code=1).text


def test_package_makes_the_folders_of_a_target(market, tmp_path):
    market.write("skillc.yaml", {"sources": ["plugins/*/skills"], "targets": ["gemini-cli"]})
    out = Library(tmp_path)
    market.run("package", "--host", "gemini", "--out", out / "out")
    market.run("package", "--host", "pi", "kit", "--out", out / "out")
    assert not (market / "out").exists()
    market.run("build")
    assert out.snapshot("out/gemini-cli/kit") == market.snapshot("out/gemini-cli/kit")
    assert [path.name for path in (out / "out/pi").iterdir()] == ["kit"]
    assert (out / "out/gemini-cli/other/gemini-extension.json").exists()


def test_hosts_that_read_claudes_folder_get_no_wider_authority_in_silence(market, project):
    market.write("plugins/kit/commands/go.md", "---\ndescription: Goes.\ndisallowed-tools: Bash\n---\nGo.\n")
    result = project.run("install", market.root, "--plugin", "kit", "--json").json
    stand_in = project.read(".cursor/agents/aide.md")
    assert "readonly: true" in stand_in and "Aids" not in stand_in
    found = result["diagnostics"]
    assert "skillc.yaml" not in json.dumps(found) and "skillc hosts" not in json.dumps(found)
    assert [one["path"] for one in result["skills"][1]["settings"]].count(".mcp.json") == 1
