import pytest

from support.library import Library
from support.samples import full_library


@pytest.fixture
def repo(lib):
    full_library(lib)
    lib.write("skill-src/alpha/run.sh", "#!/bin/sh\necho hi\n", executable=True)
    lib.write("skill-src/alpha/dos.txt", b"stored\r\nwith CRLF\r\n")
    lib.write("skill-src/alpha/data.bin", b"\0\r\n")
    lib.write("skill-src/gamma/SKILL.md", "---\nname: gamma\ndescription: Needs: a repair\n---\nBody\n")
    lib.commit()
    return lib


def on_branches(repo, ours, theirs):
    repo.git("checkout", "-q", "-b", "theirs")
    theirs()
    repo.commit()
    repo.git("checkout", "-q", "main")
    ours()
    repo.commit()


def test_staged_and_rev_read_git_and_not_the_disk(repo):
    repo.append("skill-src/alpha/SKILL.md", "More.\n")
    repo.run("check", "--staged")
    repo.git("add", "skill-src")
    repo.run("build")
    repo.run("check")
    repo.run("check", "--staged", code=1)
    repo.git("commit", "-qm", "Sources only")
    repo.run("check", "--rev", "HEAD", code=1)
    repo.run("check", "--rev", "HEAD^")
    repo.run("check", "--rev", "nonesuch", code=2)


def test_staged_sees_a_removal_that_is_half_staged(repo):
    repo.remove("skill-src/gamma")
    repo.run("build")
    repo.git("add", "skill-src", "build")
    assert "stale" in repo.run("check", "--staged", code=1).out


def test_a_hook_checks_what_commit_all_is_about_to_commit(repo):
    repo.write(".git/hooks/pre-commit", "#!/bin/sh\nexec skillc check --staged\n", executable=True)
    head = repo.git("rev-parse", "HEAD")
    repo.append("skill-src/alpha/SKILL.md", "More.\n")
    repo.git("commit", "-qam", "Unbuilt", check=False)
    assert repo.git("rev-parse", "HEAD") == head
    repo.run("build")
    repo.git("commit", "-qam", "Built")


def test_a_library_in_a_subfolder_of_a_linked_worktree(lib, tmp_path):
    inner = Library.create(lib / "sub/földer", git=False)
    inner.skill("alpha")
    inner.commit()
    lib.git("worktree", "add", "-q", tmp_path / "linked")
    for options in ((), ("--staged",), ("--rev", "HEAD")):
        Library(tmp_path / "linked/sub/földer").run("check", *options)


def test_a_clone_with_autocrlf_passes_and_builds_what_git_would_store(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone", "-c", "core.autocrlf=true")
    assert "\r\n" in clone.read("skill-src/alpha/SKILL.md")
    clone.run("check")
    assert clone.run("build", "--json").json["changes"] == []
    clone.append("skill-src/gamma/SKILL.md", "More.\r\n")
    clone.write("skill-src/gamma/new.md", b"New\r\n")
    clone.commit()
    clone.run("check")
    clone.run("check", "--rev", "HEAD")
    clone.clone(tmp_path / "unix").run("check")


def test_a_change_of_line_ends_is_seen_where_git_would_store_it(repo):
    repo.write("skill-src/alpha/dos.txt", b"stored\nwith CRLF\n")
    repo.run("check", code=1)


def test_a_clone_without_file_modes_takes_them_from_the_index(repo, tmp_path):
    clone = repo.clone(tmp_path / "clone")
    clone.git("config", "core.fileMode", "false")
    for path in clone.snapshot():
        (clone / path).chmod(0o644 if path.endswith(".sh") else 0o755)
    clone.run("check")
    assert clone.run("build", "--json").json["changes"] == []
    clone.git("update-index", "--chmod=-x", "skills/alpha/run.sh")
    assert "git add --chmod=+x" in clone.run("check", code=1).out


def test_edits_to_the_bodies_of_neighbouring_skills_merge_cleanly(repo):
    on_branches(
        repo,
        lambda: repo.append("skill-src/tools/beta/SKILL.md", "Ours.\n"),
        lambda: repo.append("skill-src/alpha/SKILL.md", "Theirs.\n"),
    )
    repo.git("merge", "-q", "theirs", "-m", "Merge")
    repo.run("check")


@pytest.mark.parametrize("how", ["merge", "rebase"])
@pytest.mark.parametrize("take_our_manifest", [False, True])
def test_conflicts_in_generated_files_are_saved_and_repaired(repo, how, take_our_manifest):
    def theirs():
        repo.skill("gamma", "Theirs.")
        repo.skill("zeta")

    on_branches(repo, lambda: (repo.skill("gamma", "Ours."), repo.skill("delta")), theirs)
    repo.git(how, "theirs", check=False)
    assert "<<<<<<<" in repo.read("build/manifest.json")
    repo.run("build", code=1)
    repo.skill("gamma", "Both.")
    if take_our_manifest:
        repo.git("checkout", "--ours", "build/manifest.json")
    repo.run("build")
    assert any(b"<<<<<<<" in copy for copy in repo.backups())
    repo.run("check")


def test_a_conflict_in_a_body_is_not_built(repo):
    path = "skill-src/alpha/SKILL.md"
    on_branches(repo, lambda: repo.append(path, "Ours.\n"), lambda: repo.append(path, "Theirs.\n"))
    repo.git("merge", "theirs", check=False)
    assert repo.run("build", "--json", code=1).codes == ["E_MERGE_CONFLICT"]


def test_ignored_outputs_get_a_warning_that_says_what_ci_will_see(lib):
    lib.skill("alpha")
    lib.run("build")
    lib.write(".gitignore", "build/\n")
    assert '"build/" at .gitignore:1, so CI will see them as missing' in lib.run("build").err
    lib.append(".gitignore", "!/build/\n")
    assert lib.run("build", "--json").codes == []
