import shutil

import pytest


def adopted(repo, *source, code=0):
    result = repo.run("import", *(source or ["."]), "--json", code=code)
    assert repo.run("build", "--json").json["diagnostics"] == []
    repo.commit(build=False)
    repo.clone(repo.root.parent / "clone").run("check")
    return result.json


def test_two_commands_and_identical_originals_stay_untouched(repo):
    repo.put("skills/one")
    repo.write("skills/one/references/a.md", "A\n")
    before = repo.snapshot("skills")
    repo.commit(build=False)
    adopted(repo)
    assert repo.snapshot("skills") == before and repo.backups() == []
    repo.append("skill-src/one/SKILL.md", "More.\n")
    repo.run("build")
    assert repo.read("skills/one/SKILL.md").endswith("More.\n")


def test_originals_that_change_or_move_are_saved_first(repo):
    repo.put("skills/prose", description="Use when: asked")
    repo.put("skills/team/nested")
    repo.put(".claude/skills/folder", name="other-name")
    repo.write("skills/README.md", "Ours\n")
    originals = {
        repo.read(f"{f}/SKILL.md").encode()
        for f in ("skills/prose", "skills/team/nested", ".claude/skills/folder")
    }
    adopted(repo)
    assert set(repo.backups()) == originals
    assert sorted(path.name for path in (repo / "skills").iterdir()) == [
        "README.md",
        "nested",
        "other-name",
        "prose",
    ]


@pytest.mark.parametrize("source", [".", "skills", ".claude/skills", "skills/one", "skills/one/SKILL.md"])
def test_symlinks_and_copies_in_other_outputs_do_not_block_the_build(repo, source):
    repo.put("skills/one")
    repo.link(".claude/skills/one", "../../skills/one")
    shutil.copytree(repo / "skills/one", repo / ".agents/skills/one")
    assert adopted(repo, source)["imported"] == 1
    assert not (repo / ".claude/skills/one").is_symlink()


def test_an_output_folder_that_is_a_symlink_to_another(repo):
    repo.put(".agents/skills/one")
    repo.link(".claude/skills", "../.agents/skills")
    assert adopted(repo)["found"] == 1


def test_a_symlinked_entry_and_a_dangling_link_are_replaced(repo):
    repo.put("team/one")
    repo.link(".claude/skills/one/SKILL.md", "../../../team/one/SKILL.md")
    repo.link(".agents/skills/one", "../../moved/one")
    adopted(repo)


def test_a_copy_that_has_drifted_is_skipped_and_saved(repo):
    repo.put("skills/one", "New.\n")
    repo.put(".claude/skills/one", "Old.\n")
    [skipped] = [skill for skill in adopted(repo, code=1)["skills"] if skill["status"] == "skipped"]
    assert skipped["origin"] == ".claude/skills/one" and "saves a copy" in skipped["reason"]
    assert [copy.endswith(b"Old.\n") for copy in repo.backups()] == [True]


def test_a_skipped_skill_stays_where_it_is(repo):
    repo.put("skills/one")
    repo.put("skills/pasted", "Other text.\n", name="one")
    repo.write("skills/broken/SKILL.md", "No frontmatter\n")
    before = repo.snapshot("skills")
    assert repo.run("import", ".", "--json", code=1).json["skipped"] == 2
    assert repo.run("build", "--json").codes == ["W_FOREIGN_SKILL"]
    repo.run("check", code=1)  # it still ships
    assert repo.snapshot("skills") == before


def test_a_skill_that_would_land_on_another_is_skipped(lib, repo):
    lib.write(".claude/skills/one/SKILL.md", "---\nname: one\ndescription: Installed by hand.\n---\n")
    repo.put("one")
    assert ".claude/skills/one, which holds something else" in lib.run("import", repo.root, code=1).out


def test_a_second_import_takes_only_new_skills_and_spares_hand_edits(repo):
    repo.put("skills/one")
    adopted(repo)
    repo.append("skills/one/SKILL.md", "By hand.\n")
    repo.put(".claude/skills/two")
    result = repo.run("import", ".", "--json").json
    assert (result["imported"], result["present"]) == (1, 1)
    assert repo.run("build", "--json", code=1).codes == ["E_HAND_EDIT"]


def test_an_original_that_is_edited_before_the_build_is_not_lost(repo):
    repo.put("skills/one")
    repo.run("import", ".")
    repo.append("skills/one/SKILL.md", "Later.\n")
    repo.run("build", code=1)
    repo.run("adopt", "skills/one/SKILL.md")
    repo.run("build")
    assert repo.read(".claude/skills/one/SKILL.md").endswith("Later.\n")


def test_a_stock_gitignore_hides_neither_the_manifest_nor_a_tracked_file(repo):
    repo.put("skills/one")
    repo.write("skills/one/scripts/lib/util.py", "pass\n")
    repo.commit(build=False)
    repo.write(".gitignore", "build/\nlib/\n")
    repo.write("build/artifact.o", "ours")
    adopted(repo)
    tracked = repo.git("ls-files").split()
    assert ".claude/skills/one/scripts/lib/util.py" in tracked and "build/artifact.o" not in tracked


def test_a_file_that_was_never_in_git_stays_ignored(lib, repo):
    repo.put("one")
    repo.write("one/id.pem", "key")
    lib.write(".gitignore", "*.pem\n")
    assert lib.run("import", repo.root, "--json").codes == ["W_IGNORED_SOURCE", "W_LICENSE"]
    assert lib.read(".gitignore") == "*.pem\n"


def test_a_project_skill_keeps_its_link_to_the_projects_own_docs(repo):
    repo.put(".claude/skills/one", "[design](../../../docs/design.md)\n")
    repo.write("docs/design.md", "Living.\n")
    repo.run("import", ".")
    assert repo.read("skill-src/one/SKILL.md") == repo.read(".claude/skills/one/SKILL.md")


def test_a_repository_that_is_one_skill(repo):
    repo.put("", name="whole")
    repo.write("scripts/go.sh", "true\n")
    adopted(repo)
    assert sorted(repo.snapshot("skill-src")) == ["skill-src/whole/SKILL.md", "skill-src/whole/scripts/go.sh"]
    assert repo.run("import", ".", "--json").json["present"] == 1


def test_a_hooks_script_stays_one_file_and_the_lint_baseline_follows_the_skill(lib):
    script, kit = "${CLAUDE_PLUGIN_ROOT}/scripts/x.sh", "plugins/kit"
    hook = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": script}]}]}}
    lib.remove("skill-src")
    lib.write(f"{kit}/.claude-plugin/plugin.json", {"name": "kit"})
    lib.write(f"{kit}/hooks/hooks.json", hook)
    lib.write(f"{kit}/scripts/x.sh", "#!/bin/sh\n", executable=True)
    lib.write(f"{kit}/skills/a/SKILL.md", f"---\nname: a\ndescription: Does a.\n---\nRun `{script}`.\n")
    lib.write(f"{kit}/skills/a/orphan.md", "Nothing leads here.\n")
    lib.run("init")
    lib.run("lint", "--write-baseline")
    assert lib.run("import", ".", "--json").codes == []
    lib.run("build")
    assert len(list(lib.root.rglob("x.sh"))) == 1 and script in lib.read(f"{kit}/skills/a/SKILL.md")
    assert lib.run("lint", "--json").codes == []
    assert f"/{kit}/skills/** linguist-generated" in lib.read(".gitattributes")
