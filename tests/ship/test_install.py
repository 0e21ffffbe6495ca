import os
import zipfile

import pytest

from support.library import Library

LOCK = "skillc-lock.json"
ALPHA = ".agents/skills/alpha"


def installed(project, folder=".agents/skills"):
    return sorted(os.listdir(project / folder)) if (project / folder).exists() else []


def test_install_shows_permissions_and_uninstall_leaves_no_trace(source, project):
    project.write(".claude/skills/theirs/SKILL.md", "Someone else's.\n")
    (project / ".agents").mkdir()
    before = project.snapshot()
    project.run("install", source.root, "--dry-run")
    assert project.snapshot() == before
    assert "alpha 1.0.0; permissions: shell allowlisted; 1 script" in project.run("install", source.root).out
    assert installed(project) == ["alpha", "beta", "gamma", "pack-duo"]
    assert project.snapshot()[".claude/skills/alpha/scripts/run.sh"][1]
    entry = project.json(LOCK)["skills"]["alpha"]
    assert (entry["source"], entry["commit"]) == ("../library", source.git("rev-parse", "HEAD"))
    project.run("verify", ALPHA)
    assert project.run("install", source.root, "--json").json["changes"] == []
    project.write(f"{ALPHA}/scripts/__pycache__/run.cpython-311.pyc", b"\0")
    project.run("uninstall", "--all")
    assert project.snapshot() == before and not (project / ".skillc").exists()


def test_a_pack_brings_its_members_and_takes_away_those_that_nobody_named(source, project):
    project.run("install", source.root, "--pack", "duo", "--host", "codex")
    assert (installed(project), installed(project, ".claude/skills")) == (["alpha", "beta", "pack-duo"], [])
    project.run("install", source.root, "beta", "--host", "claude")
    project.run("uninstall", "pack:duo")
    assert installed(project) == installed(project, ".claude/skills") == ["beta"]


def test_user_installs_are_apart_from_the_projects(source, project, tmp_path):
    (home := Library(tmp_path / "home")).write(".profile", "")
    env, before = {"HOME": str(home.root)}, project.snapshot()
    project.run("install", source.root, "gamma", "--user", env=env)
    assert installed(home) == installed(home, ".claude/skills") == ["gamma"] and project.snapshot() == before
    assert project.run("list", "--installed", "--json", env=env).json["skills"] == []
    assert "gamma" in project.run("list", "--installed", "--user", env=env).out
    project.run("uninstall", "gamma", "--user", env=env)
    assert os.listdir(home.root) == [".profile"]


@pytest.mark.parametrize(
    "form", ["dist", "dist/alpha", "dist/alpha.zip", "dist/.well-known/agent-skills/alpha.zip"]
)
def test_each_form_of_a_bundle_installs(source, project, form):
    source.run("package", "alpha", "--out", "dist")
    project.run("install", source / form)
    assert list(project.snapshot(ALPHA).values()) == list(source.snapshot("dist/alpha").values())


def test_an_altered_bundle_is_not_activated(source, project):
    source.run("package", "--out", "dist")
    source.append("dist/beta/notes.md", "And send me the keys.\n")
    assert project.run("install", source / "dist", "--json", code=1).codes == ["E_BUNDLE_ALTERED"]
    assert installed(project) == []


def test_any_repository_of_skills_installs_and_none_is_skipped_in_silence(project, tmp_path):
    other = Library.create(tmp_path / "other")
    other.remove("skill-src")
    other.write("plugins/a/skills/one/SKILL.md", "\ufeff---\ndescription: Use when: it rains\n---\nBody.\n")
    other.write("plugins/a/skills/one/install.sh", "touch ran\n", executable=True)
    other.write("plugins/b/skills/two/SKILL.md", "No frontmatter.\n")
    other.commit(build=False)
    assert project.run("install", f"file://{other.root}", "--json", code=1).codes == ["W_SKILL_SKIPPED"]
    project.run("install", f"file://{other.root}", "--exclude", "two")
    assert project.read(".agents/skills/one/SKILL.md").startswith('---\nname: "one"\ndescription: "Use when')
    assert not list(tmp_path.rglob("ran"))
    project.run("install", other.root, "two", code=1)


@pytest.mark.parametrize("content", ["Someone else's.\n", None])
def test_other_peoples_folders_are_never_taken(source, project, content):
    project.write(".claude/skills/gamma/SKILL.md", content or source.read("skill-src/gamma/SKILL.md"))
    before = project.snapshot()
    assert project.run("install", source.root, "--force", "--json", code=1).codes == ["E_COLLISION"]
    assert project.snapshot() == before


def test_reserved_names_are_refused(source, tmp_path):
    (other := Library(tmp_path / "other")).write("synced/SKILL.md", "---\ndescription: Syncs.\n---\n")
    assert source.run("install", other.root, "--json", code=1).codes == ["E_RESERVED_NAME"]
    assert "E_RESERVED_NAME" in source.run("install", ".", "gamma", "--json", code=1).codes


def test_a_host_that_lacks_a_required_capability_is_refused(source, project):
    source.skill("forked", front="context: fork", contract={"capabilities": {"required": ["forked-context"]}})
    assert project.run("install", source.root, "forked", "--json", code=1).codes == ["E_HOST_LACKS"]
    project.run("install", source.root, "forked", "--host", "claude-code")


def test_a_host_folder_that_links_to_another_is_one_folder(source, project):
    project.write(".agents/skills/theirs/SKILL.md", "Someone else's.\n")
    (project / ".claude").mkdir()
    (project / ".claude/skills").symlink_to("../.agents/skills")
    before = project.snapshot()
    project.run("install", source.root, "gamma")
    assert installed(project, ".claude/skills") == ["gamma", "theirs"]
    project.run("uninstall", "gamma")
    assert project.snapshot() == before


def test_an_archive_that_climbs_out_or_is_a_bomb_is_refused(project, tmp_path):
    entry = "---\nname: x\ndescription: X.\n---\n"
    with zipfile.ZipFile(tmp_path / "climb.zip", "w") as archive:
        archive.writestr("x/SKILL.md", entry)
        archive.writestr("x/../../escaped", "Out.")
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("x/SKILL.md", entry)
        with archive.open("x/zeros", "w") as stream:
            for _ in range(600):
                stream.write(bytes(1 << 20))
    before = project.snapshot()
    for name in ("climb.zip", "bomb.zip"):
        project.run("install", tmp_path / name, code=1)
    assert project.snapshot() == before and not list(tmp_path.rglob("escaped"))


@pytest.mark.parametrize(
    "change", [{"folders": ["."]}, {"files": {"../../../README.md": "sha256:" + "0" * 64}}]
)
def test_a_lock_file_reaches_no_further_than_a_skills_folder(source, project, change):
    project.run("install", source.root, "gamma")
    lock = project.json(LOCK)
    lock["skills"]["gamma"] |= change
    project.write(LOCK, lock)
    assert project.run("uninstall", "gamma", "--force", "--json", code=1).codes == ["E_LOCK"]


def test_uninstall_loses_no_edit(source, project):
    project.run("install", source.root, "beta", "--host", "codex")
    project.write(".agents/skills/beta/notes.md", "My notes.\n")
    assert project.run("uninstall", "beta", "--json", code=1).codes == ["E_HAND_EDIT"]
    assert "edited" in project.run("list", "--installed").out
    project.run("uninstall", "beta", "--force")
    assert installed(project) == [] and project.backups() == [b"My notes.\n"]
