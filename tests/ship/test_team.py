"""A lock file that others share, and what is looked at before it lands."""

import hashlib
import os
import re
import shlex

import pytest


@pytest.mark.parametrize("command", [("update",), ("install", "--frozen")])
def test_a_teammates_newer_lock_brings_the_pinned_version(plain, project, tmp_path, command):
    plain.skill("skills/a", "v1\n")
    plain.write("skills/a/old.md", "Old.\n")
    project.write(".gitignore", ".claude/\n.agents/\n")
    project.run("install", plain.root)
    project.commit(build=False)
    (mate := project.clone(tmp_path / "mate")).run("install", "--frozen")
    plain.skill("skills/a", "v2\n")
    plain.remove("skills/a/old.md")
    project.run("update")
    project.commit(build=False)
    mate.git("pull", "-q")
    mate.run(*command)
    assert mate.snapshot(".claude") == project.snapshot(".claude")


def test_line_ends_that_git_normalised_are_no_edit(plain, project, tmp_path):
    plain.skill("skills/a")
    plain.write("skills/a/notes.md", b"One.\r\nTwo.\n")
    project.write(".gitattributes", "* text=auto\n")
    project.run("install", plain.root)
    project.commit(build=False)
    mate = project.clone(tmp_path / "mate")
    assert mate.read(".agents/skills/a/notes.md") == "One.\nTwo.\n"
    mate.run("verify", ".")
    assert mate.run("update", "--json").codes == [] and not mate.git("status", "--short")
    mate.append(".agents/skills/a/notes.md", "Three.\n")
    mate.run("verify", ".", code=1)


@pytest.mark.parametrize(
    "damage",
    [
        {"hosts": []},
        {"hosts": [" "]},
        {"source": ""},
        {"source": "a\0"},
        {"folders": []},
        {"variants": {"x": {}}},
    ],
)
def test_a_damaged_lock_gets_a_message(plain, project, damage):
    plain.skill("skills/a")
    project.run("install", plain.root)
    lock = project.json("skillc-lock.json")
    lock["skills"]["a"] |= damage
    project.write("skillc-lock.json", lock)
    assert project.run("update", "--json", code=1).codes == ["E_LOCK"]


def test_a_safety_error_needs_agreement(plain, project):
    plain.skill("skills/a", "Be \u202ekind.\n")
    assert project.run("install", plain.root, "--json", code=1).codes == ["E_HIDDEN_TEXT", "E_NOT_ACCEPTED"]
    assert not (project / ".agents").exists()
    assert "E_HIDDEN_TEXT" in project.run("install", plain.root, "--yes").err
    project.run("update")


def test_a_changed_script_that_runs_unasked_is_wider_authority(plain, project):
    plain.skill("skills/asks", "Run `sh go.sh`.\n")
    plain.skill("skills/runs", "Now: !`sh ${CLAUDE_SKILL_DIR}/go.sh`\n")
    for name in ("asks", "runs"):
        plain.write(f"skills/{name}/go.sh", "echo one\n")
    project.run("install", plain.root)
    for name in ("asks", "runs"):
        plain.write(f"skills/{name}/go.sh", "echo two\n")
    project.run("update", "asks")
    assert "without asking: go.sh" in project.run("update", code=1).err


def test_lint_knows_what_stops_a_skill_and_accepts_an_installed_one(plain, project):
    plain.skill("skills/good", "Now: !`git status`, and `a != b`.\n", "displayName: Good\nexample: Do it\n")
    project.run("install", plain.root)
    project.run("lint", "--strict", ".claude/skills")
    plain.skill("skills/bad", "Say `hotfix !` or `fix`. Run `go.sh`.\n", "metadata:\n  type: both\n")
    plain.write("skills/bad/go.sh", b"#!/bin/sh\r\necho\r\n")
    codes = plain.run("lint", "skills/bad", "--json").codes
    assert codes == ["W_CRLF_SHEBANG", "W_INLINE_COMMAND", "W_LISTING_FIELD"]


def test_a_bundle_may_name_capabilities_as_other_tools_do(plain, project):
    plain.skill("ready")
    digest = "sha256:" + hashlib.sha256((plain / "ready/SKILL.md").read_bytes()).hexdigest()
    manifest = {"manifestVersion": 1, "algorithm": "sha256", "name": "ready", "files": {"SKILL.md": digest}}
    plain.write(
        "ready/assets/manifest.json", manifest | {"required_capabilities": ["filesystem.read", "process.run"]}
    )
    project.run("install", plain / "ready")


def test_a_scope_of_a_registry_can_be_asked_for(source, registry, project):
    source.run("publish", registry.root, "gamma")
    project.run("install", registry.root, "--scope", "company", code=1)
    assert "(personal)" in project.run("install", registry.root, "--scope", "personal").out


def test_a_lock_is_restored_from_a_copy_that_is_no_longer_the_published_one(plain, project):
    plain.skill("addons/skills/poster", "The add-on's.\n")
    project.run("install", plain.root)
    plain.skill("skills/poster", "The plugin's.\n")
    plain.write(".claude-plugin/plugin.json", {"name": "kit"})
    project.remove(".claude")
    project.run("install", "--frozen")
    assert project.read(".claude/skills/poster/SKILL.md").endswith("The add-on's.\n")


@pytest.mark.parametrize("command", [("update",), ("install", "--frozen")])
def test_a_skill_that_a_teammate_removed_goes_unless_it_was_edited(plain, project, tmp_path, command):
    for name in ("stays", "goes", "edited"):
        plain.skill(f"skills/{name}")
    project.write(".gitignore", ".claude/\n.agents/\n")
    project.run("install", plain.root, "--host", "claude-code")
    project.commit(build=False)
    (mate := project.clone(tmp_path / "mate")).run("install", "--frozen")
    mate.append(".claude/skills/edited/SKILL.md", "Mine.\n")
    project.run("uninstall", "goes", "edited")
    project.commit(build=False)
    mate.git("pull", "-q")
    assert mate.run(*command, "--json").codes == ["W_NOT_LOCKED"]
    assert sorted(os.listdir(mate / ".claude/skills")) == ["edited", "stays"]
    assert not mate.git("status", "--short")


def test_update_names_the_successor_of_a_renamed_skill_and_is_quiet_about_a_members(source, project):
    project.run("install", source.root, "gamma", "pack:duo")
    source.run("rename", "gamma", "delta")
    source.run("rename", "beta", "epsilon")
    [lost] = project.run("update", "--yes", "--json").json["diagnostics"]
    for command in re.findall(r"`skillc (.*?)`", lost["fix"]):
        project.run(*shlex.split(command))
    assert sorted(project.json("skillc-lock.json")["skills"]) == ["alpha", "delta", "epsilon", "pack-duo"]
