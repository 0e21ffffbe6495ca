import pytest

LAYOUTS = {
    "skills": ["skills/one", "skills/two"],
    "plugins": ["plugins/a/skills/one", "plugins/b/skills/two"],
    "categories": ["skills/code/one", "skills/prose/two"],
    "top folders": ["one", "two"],
    "categories at the top": ["code/one", "prose/two"],
    "host folder": [".claude/skills/one", ".claude/skills/two"],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_adoption_changes_no_file_and_guards_what_ships(repo, layout):
    for folder in LAYOUTS[layout]:
        repo.put(folder)
    repo.put("tests/fixtures/sample")
    before = repo.snapshot()
    assert "Passed over tests/fixtures/sample" in repo.adopt()
    after = repo.snapshot()
    assert {path: after[path] for path in before} == before and len(after) - len(before) <= 12
    assert repo.names() == ["one", "two"]
    repo.write(LAYOUTS[layout][0].replace("one", "bad") + "/SKILL.md", "No frontmatter.\n")
    repo.run("check", code=1)


def test_skill_folders_beside_a_root_skill(repo):
    repo.put("")
    repo.put("one")
    repo.adopt()
    assert repo.names() == ["one", "top"]


def test_several_plugins_over_one_folder(repo):
    for name in ("one", "two"):
        repo.put(f"skills/{name}")
    entries = [{"name": f"{n}-kit", "source": "./", "skills": [f"./skills/{n}"]} for n in ("one", "two")]
    repo.write(".claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "Us"}, "plugins": entries})
    assert "2 plugins" in repo.adopt()
    assert repo.git("diff", "--name-only", "--diff-filter=M", "HEAD^") == ""


def test_contributor_skills_are_checked_and_never_shipped(repo):
    repo.put("skills/public")
    repo.put("skills/private", front="metadata: {internal: true}\n")
    repo.put(".claude/skills/release")
    repo.adopt()
    repo.run("package", "--out", "dist")
    shipped = " ".join(repo.snapshot("dist"))
    assert "public" in shipped and "private" not in shipped and "release" not in shipped
    repo.write(".claude/skills/release/SKILL.md", "Broken.\n")
    repo.run("check", code=1)


def test_build_repairs_no_source_and_lint_does(repo):
    repo.put("skills/one")
    repo.adopt()
    repo.write("skills/two/SKILL.md", entry := "---\nname: two\ndescription: Use when: asked.\n---\nWork.\n")
    assert repo.run("build", "--json").codes == ["W_NEEDS_REPAIR"]
    assert repo.read("skills/two/SKILL.md") == entry
    repo.run("check", code=1)
    repo.run("lint", "--fix")
    repo.run("build")
    repo.run("check")


def test_what_was_wrong_before_does_not_block_adoption(repo):
    repo.put("skills/one")
    repo.write("skills/old/SKILL.md", "No frontmatter.\n")
    assert "1 known issue" in repo.adopt()
    repo.write("skills/new/SKILL.md", "No frontmatter.\n")
    assert "skills/new" in repo.run("check", code=1).err


def test_a_link_is_sound_inside_its_plugin(market):
    market.write("plugins/red/docs/guide.md", "Guide.\n")
    market.put("plugins/red/skills/near", "[guide](../../docs/guide.md)\n")
    assert market.run("build", "--json").codes == []
    market.put("plugins/blue/skills/far", "[guide](../../../red/docs/guide.md)\n")
    assert market.run("build", "--json").codes == ["W_LINK_OUTSIDE"]


def test_two_plugins_may_have_one_name(market):
    assert market.names() == ["blue-paint", "blue:init", "red-paint", "red:init"]
    market.run("rename", "red:init", "start")
    assert (market / "plugins/red/skills/start/SKILL.md").exists()
    assert (market / "plugins/blue/skills/init/SKILL.md").exists()


@pytest.mark.parametrize(
    "command",
    [
        *("list", "graph", "hosts", "lint", "route paint", "diff", "proposal check", "gate", "clean"),
        *("site --out ../site", "package --out ../dist", "check --staged", "check --rev HEAD", "bump"),
        *("knowledge list", "harness status", "service list", "init --hook"),
    ],
)
def test_every_command_works_in_place(market, command):
    before = market.snapshot("plugins")
    market.run(*command.split())
    assert market.snapshot("plugins") == before


def test_the_proposal_check_sees_wider_authority(market):
    market.put("plugins/red/skills/red-paint", front="allowed-tools: Bash\n")
    market.commit()
    assert "E_AUTHORITY_WIDENED" in market.run("proposal", "check", "--json", code=1).codes


def test_import_after_init_leaves_no_stale_copy(market):
    market.run("import", ".")
    market.commit()
    source = next((market / "skill-src").rglob("red-paint/SKILL.md"))
    market.append(source.relative_to(market.root), "More.\n")
    market.run("check", code=1)
    market.run("build")
    assert market.read("plugins/red/skills/red-paint/SKILL.md").endswith("More.\n")
    assert "name: init\n" in market.read("plugins/blue/skills/init/SKILL.md")


def test_a_copied_folder_is_a_duplicate_and_renames_nothing(repo):
    repo.put("skills/one")
    repo.adopt()
    repo.write("skills/two/SKILL.md", repo.read("skills/one/SKILL.md"))
    assert '"one" is also the name of skills/one' in repo.run("check", code=1).err


def test_another_worktree_is_no_source(repo):
    for name in ("alpha", "beta"):
        repo.put(name)
    repo.adopt()
    repo.git("worktree", "add", "-q", "other", "-b", "other")
    assert repo.run("build", "--json").codes == []
    assert repo.names() == ["alpha", "beta"]


def test_at_the_top_a_command_points_to_the_library_below(repo):
    repo.put("tools/kit/skill-src/alpha")
    assert "-C tools/kit" in repo.run("build", code=2).err
    repo.run("build", "-C", "tools/kit")
    assert "-C tools/kit" in repo.run("init", code=2).err


def test_init_never_starts_an_empty_library_beside_skills_that_ship(market):
    market.write("skillc.yaml", "locale: en\n")
    assert "does not list the skills" in market.run("init", code=2).err
    market.write("skillc.yaml", "")
    market.run("init")
    market.run("build")
    assert "red-paint" in market.names()
