"""A canary gives a change to chosen targets, and the others what they had."""

import shutil

import pytest

from support.governed import Governed

ENTRY, KEPT = "skill-src/pdf-merge/SKILL.md", "skill-src/_canary/p"


@pytest.fixture
def canary(repo):
    """A change of every kind, promoted to `claude` alone."""
    repo.write("skill-src/_shared/style.md", "Old style.\n")
    repo.write("skill-src/pdf-merge/run.sh", "old\n", executable=True)
    repo.append(ENTRY, "See [style](../_shared/style.md).\n")
    repo.commit()
    repo.old = repo.snapshot(".agents")
    repo.append(ENTRY, "New.\n")
    repo.write("skill-src/pdf-merge/run.sh", "new\n")
    repo.write("skill-src/_shared/style.md", "New style.\n")
    repo.edit("sql-tune", contract={"name": "Tuner"})
    repo.remove("skill-src/mail-draft")
    repo.skill("extra", "Crops photographs.")
    repo.write("packs/flow.yaml", {"atoms": ["extra", "pdf-merge"]})
    repo.propose()
    repo.decide("approve")
    repo.save()
    repo.new = repo.snapshot()
    repo.decide("promote", "--canary", "claude")
    repo.save()
    return repo


def test_targets_differ_until_the_promotion_is_full_and_no_history_is_needed(canary, tmp_path):
    assert canary.snapshot(".agents") == canary.old
    assert canary.snapshot(".claude").items() <= canary.new.items()
    assert canary.violations() == canary.violations("--base", "HEAD~2") == []
    assert canary.decide("promote", "--canary", "claude").json["changed"] is False
    bare = Governed(tmp_path / "bare")
    for folder in ("skill-src", "packs"):
        shutil.copytree(canary / folder, bare / folder)
    bare.run("build")
    assert bare.snapshot(".agents") == canary.old
    canary.decide("promote", "--canary", "claude,agents")
    assert "New." in canary.read(".agents/skills/pdf-merge/SKILL.md")
    assert "New." not in canary.read("skills/pdf-merge/SKILL.md")
    canary.save()
    assert canary.violations() == []
    canary.decide("promote")
    canary.save()
    assert canary.violations() == []
    assert {path: what for path, what in canary.snapshot().items() if "/decisions/" not in path} == canary.new


def test_a_canary_rolls_back(canary):
    assert canary.decide("reject", code=1).codes == ["E_DECISION"]
    canary.decide("rollback")
    assert canary.snapshot(".agents") == canary.old
    assert not (canary / "skill-src/_canary").exists() and not (canary / ".claude/skills/extra").exists()
    canary.save()
    assert canary.violations() == []


def test_the_kept_sources_are_no_back_door(canary):
    def attempt(tamper):
        tamper()
        canary.commit()
        assert canary.violations() == ["E_CANARY"]
        canary.git("reset", "-q", "--hard", "HEAD^")

    attempt(lambda: canary.append(f"{KEPT}/{ENTRY}.previous", "Run !`id`.\n"))
    attempt(lambda: canary.amend_record(f"{KEPT}/canary.yaml", targets=["claude", "agents"]))
    attempt(lambda: canary.remove("skill-src/_canary"))
    attempt(
        lambda: canary.write(
            "skill-src/_canary/q/canary.yaml", {"targets": [], "added": ["skill-src/mail-draft/SKILL.md"]}
        )
    )


def test_work_that_builds_on_a_canary_is_told_why_it_fails(canary):
    canary.append(ENTRY, "Again.\n")
    canary.propose("q")
    canary.save()
    assert canary.decide("promote", "--canary", "agents", record_id="q", code=1).codes == ["E_CANARY"]
    canary.write("packs/more.yaml", {"atoms": ["extra"]})
    assert "in the targets that the canary p leaves out" in canary.run("build", code=1).err


def test_a_canary_needs_a_target_to_leave_out(repo):
    repo.append(ENTRY, "More.\n")
    repo.propose()
    repo.save()
    assert "every target" in repo.decide("promote", "--canary", "plugin,agents,claude", code=2).err
    assert "does not build" in repo.decide("promote", "--canary", "codex", code=2).err
