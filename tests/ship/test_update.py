import os
import shutil
import signal

import pytest

from support.library import Library

BETA = ".agents/skills/beta"


@pytest.fixture
def user(source, project):
    project.run("install", f"file://{source.root}", "--pack", "duo")
    return project


def test_update_shows_changes_and_removes_stale_files(source, user):
    source.skill("beta", body="No notes.\n", contract={"version": "1.1.0"})
    source.remove("skill-src/beta/notes.md")
    source.commit()
    alpha = user.json("skillc-lock.json")["skills"]["alpha"]
    assert "updated beta 1.0.0 -> 1.1.0\n  changed: SKILL.md\n  removed: notes.md" in user.run("update").out
    assert not (user / f"{BETA}/notes.md").exists()
    assert user.json("skillc-lock.json")["skills"]["alpha"] == alpha
    user.run("verify", ".")


def test_update_asks_before_authority_widens(source, user):
    source.skill("beta", front="allowed-tools: Bash")
    source.commit()
    before = user.snapshot()
    assert "new allowed tool: Bash" in user.run("update", "--dry-run").out
    assert user.run("update", "--json", code=1).codes == ["E_NOT_ACCEPTED"]
    assert user.run("install", f"file://{source.root}", "beta", "--json", code=1).codes == ["E_NOT_ACCEPTED"]
    assert user.snapshot() == before
    user.run("update", "--yes")
    assert "Bash" in user.read(f"{BETA}/SKILL.md")


def test_a_pack_that_changes_its_members_is_followed_and_asked_about(source, user):
    source.skill("delta", front="allowed-tools: Bash")
    source.write("packs/duo.yaml", {"atoms": ["alpha", "delta"]})
    source.commit()
    assert "delta: new allowed tool" in user.run("update", code=1).err
    user.run("update", "--yes")
    assert sorted(os.listdir(user / ".agents/skills")) == ["alpha", "delta", "pack-duo"]


def test_another_source_for_the_same_name_is_asked_about(source, user, tmp_path):
    assert "would come from" in user.run("install", source.clone(tmp_path / "fork").root, "beta", code=1).err


def test_update_keeps_local_edits(source, user):
    user.write(f"{BETA}/notes.md", "My notes.\n")
    user.write(f"{BETA}/mine.txt", "Mine.\n")
    source.append("skill-src/beta/SKILL.md", "More.\n")
    source.commit()
    assert user.run("update", "--json").codes == []
    source.write("skill-src/beta/notes.md", "Their notes.\n")
    source.commit()
    assert user.run("update", "--json").codes == ["W_EDIT_KEPT"]
    assert user.read(f"{BETA}/notes.md") == "My notes.\n" and "More." in user.read(f"{BETA}/SKILL.md")
    user.run("update", "--force")
    assert user.read(f"{BETA}/notes.md") == "Their notes.\n" and user.backups() == [b"My notes.\n"]
    assert user.read(f"{BETA}/mine.txt") == "Mine.\n"


@pytest.mark.parametrize("scheme", ["file://", ""])
def test_frozen_restores_exactly_what_is_locked(source, project, scheme):
    project.run("install", f"{scheme}{source.root}")
    locked = project.snapshot()
    source.append("skill-src/beta/SKILL.md", "More.\n")
    source.commit()
    project.remove(".agents")
    project.run("install", "--frozen")
    assert project.snapshot() == locked
    project.append(f"{BETA}/notes.md", "Edited.\n")
    assert project.run("install", "--frozen", "--json", code=1).codes == ["E_HAND_EDIT"]
    project.run("install", "--frozen", "--force")
    assert project.snapshot() == locked


def test_frozen_refuses_a_source_that_gives_something_else(source, project):
    shutil.rmtree(source / ".git")
    project.run("install", source.root, "beta")
    project.remove(".claude")
    source.append("skill-src/beta/SKILL.md", "More.\n")
    assert project.run("install", "--frozen", "--json", code=1).codes == ["E_NOT_AS_LOCKED"]


def test_a_kill_at_any_write_leaves_one_whole_version(source, project, tmp_path):
    project.run("install", source.root, "beta", "--host", "codex")
    old = project.snapshot(BETA)
    source.skill("beta", body="See [more](deep/more.md).\n")
    source.remove("skill-src/beta/notes.md")
    source.write("skill-src/beta/deep/more.md", "More.\n")
    clean = Library(shutil.copytree(project.root, tmp_path / "clean"))
    clean.run("update")

    def kill_at(step):
        calls = iter(range(10_000))

        def guarded(real):
            def call(*arguments, **options):
                if next(calls) == step:
                    os.kill(os.getpid(), signal.SIGKILL)
                return real(*arguments, **options)

            return call

        for name in ("write", "replace", "unlink", "link", "mkdir", "rmdir"):
            setattr(os, name, guarded(getattr(os, name)))

    for step in range(200):
        trial = Library(shutil.copytree(project.root, tmp_path / f"trial-{step}"))
        if trial.run("update", before=lambda step=step: kill_at(step), code=None).code == 0:
            break
        visible = {path: file for path, file in trial.snapshot(BETA).items() if ".skillc-tmp" not in path}
        assert visible in (old, clean.snapshot(BETA)), step
        trial.run("update")
        assert trial.snapshot() == clean.snapshot(), step
    assert 10 < step < 199
