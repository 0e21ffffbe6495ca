"""The shapes of repository that people really have."""

import shutil

from support.governed import Governed

ZEROS = "0" * 40


def test_a_root_commit_starts_the_library(tmp_path):
    repo = Governed.create(tmp_path / "new")
    repo.widen()
    repo.settings(requireProposal=True)
    assert "no commit yet" in repo.run("proposal", "check", code=2).err
    repo.propose()
    repo.save()
    assert repo.check().codes == repo.check("--base", ZEROS).codes == ["W_UNGOVERNED_START"]
    assert repo.run("diff", "--json").json["skills"][0]["status"] == "added"
    assert "no commit before it" in repo.decide("promote", code=1).out


def test_a_merge_commit_stands_for_its_branch(repo):
    repo.git("switch", "-qc", "topic")
    repo.widen()
    repo.commit()
    repo.write("README.md", "Innocent.\n")
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.edit("sql-tune", front="allowed-tools: Read")
    base = repo.commit()
    assert [one["name"] for one in repo.run("diff", "main..topic", "--json").json["skills"]] == ["pdf-merge"]
    repo.git("merge", "-q", "--no-edit", "topic")
    assert repo.violations() == ["E_AUTHORITY_WIDENED"]
    repo.draft()
    repo.decide("approve")
    assert repo.decide("promote").json["decision"]["rollbackRevision"] == base
    assert repo.violations() == []


def test_a_subfolder_of_a_linked_worktree_with_non_ascii_paths(repo, tmp_path):
    outer = Governed(tmp_path / "outer")
    shutil.copytree(repo.root, outer / "技能 库", ignore=shutil.ignore_patterns(".git"))
    outer.git("init", "-q")
    outer.save()
    outer.git("worktree", "add", "-q", tmp_path / "linked")
    inner = Governed(tmp_path / "linked" / "技能 库")
    script = "skill-src/pdf-merge/scripts/合并 [é]*.sh"
    inner.write(script, "id\n")
    inner.write("../outside.txt", "Not the library's.\n")
    inner.propose()
    assert inner.load("knowledge/proposals/p.yaml")["changedFiles"] == [script]
    inner.decide("approve")
    inner.save()
    assert inner.check().codes == []
    inner.append(script, "more\n")
    assert [one["path"] for one in inner.check().json["diagnostics"]] == [script]
    inner.git("restore", ".")
    inner.decide("promote", "--canary", "agents")
    inner.save()
    inner.decide("rollback")
    inner.save()
    assert not (inner / script).exists() and inner.violations() == []
    assert inner.run("proposal", "log", "pdf-merge").out.count("commit") == 3


def test_moving_the_library_does_not_start_it_afresh(repo):
    repo.widen()
    repo.stage()
    (repo / "moved").mkdir()
    repo.git("mv", "skill-src", "skills", ".agents", ".claude", "build", "moved")
    repo.save()
    assert Governed(repo / "moved").violations() == ["E_AUTHORITY_WIDENED"]


def test_a_shallow_clone_gets_the_command_that_fixes_it(repo, tmp_path):
    base = repo.git("rev-parse", "HEAD")
    repo.widen()
    repo.commit()
    repo.git("clone", "-q", "--depth=1", repo.root.as_uri(), tmp_path / "shallow")
    shallow = Governed(tmp_path / "shallow")
    for command in (
        ("diff",),
        ("proposal", "check"),
        *(("proposal", "check", "--base", rev) for rev in (base, ZEROS)),
    ):
        assert "git fetch --unshallow" in shallow.run(*command, code=2).err
    shallow.git("fetch", "-q", "--unshallow")
    assert shallow.violations() == ["E_AUTHORITY_WIDENED"]


def test_a_new_or_force_pushed_branch_is_judged_from_the_default_branch(repo, tmp_path):
    clone = Governed(repo.clone(tmp_path / "clone").root)
    assert "is not a commit" in clone.run("proposal", "check", "--base", "f" * 40, code=2).err
    clone.git("switch", "-qc", "topic")
    clone.widen()
    clone.commit()
    clone.save()
    assert (
        clone.violations("--base", ZEROS) == clone.violations("--base", "f" * 40) == ["E_AUTHORITY_WIDENED"]
    )


def test_a_checkout_with_crlf_line_ends(repo, tmp_path):
    clone = Governed(repo.clone(tmp_path / "clone", "-c", "core.autocrlf=true").root)
    entry = "skill-src/pdf-merge/SKILL.md"
    original = clone.read(entry)
    clone.append(entry, "More.\r\n")
    clone.propose()
    clone.save()
    clone.decide("promote", "--canary", "claude")
    clone.save()
    for folder in ("knowledge", "skill-src"):
        clone.remove(folder)
    clone.git("restore", ".")
    clone.run("check")
    clone.decide("rollback")
    assert clone.read(entry) == original and "\r\n" in original
    clone.save()
    assert clone.violations() == []


def test_without_git_it_says_so(tmp_path):
    folder = Governed.create(tmp_path / "folder", git=False)
    assert "git init" in folder.run("diff", code=2).err
