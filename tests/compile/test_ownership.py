import hashlib
import json

import pytest

OUTPUT = ".claude/skills/alpha/SKILL.md"


@pytest.fixture
def built(lib):
    lib.skill("alpha")
    lib.write("skill-src/alpha/references/notes.md", "Notes\n")
    lib.skill("beta")
    lib.commit()
    return lib


def drift(lib, *options):
    return {one["path"]: one["status"] for one in lib.run("check", "--json", *options, code=1).json["drift"]}


def test_someone_elses_skill_is_left_alone_and_is_not_drift(built):
    built.write(".claude/skills/theirs/SKILL.md", "theirs")
    built.run("check")
    built.run("build", "--force")
    built.run("clean")
    assert built.snapshot(".claude") == {".claude/skills/theirs/SKILL.md": (b"theirs", False)}


def test_a_colliding_name_is_refused_unless_the_content_is_identical(built):
    built.write(".claude/skills/gamma/SKILL.md", "theirs")
    built.skill("gamma")
    before = built.snapshot()
    for options in ((), ("--force",)):
        assert built.run("build", "--json", *options, code=1).codes == ["E_COLLISION"]
    assert built.snapshot() == before
    built.write(".claude/skills/gamma/SKILL.md", built.read("skill-src/gamma/SKILL.md"))
    built.run("build")
    built.run("check")


def test_a_hand_edit_stops_the_build_and_force_saves_a_copy(built):
    built.append(OUTPUT, "My edit.\n")
    built.skill("beta", body="Changed.\n")
    before = built.snapshot()
    assert "skill-src/alpha/SKILL.md" in built.run("build", code=1).err
    built.run("clean", code=1)
    assert built.snapshot() == before
    assert ".skillc/backups/" in built.run("build", "--force").out
    assert built.backups() == [before[OUTPUT][0]]
    built.run("check")


def test_an_edited_output_outlives_its_source(built):
    built.append(OUTPUT, "My edit.\n")
    built.remove("skill-src/alpha")
    assert built.run("build", "--json", code=1).codes == ["E_HAND_EDIT"]


def test_an_output_that_matches_the_plan_or_head_is_not_a_hand_edit(built):
    built.append("skill-src/alpha/SKILL.md", "One.\n")
    built.append(OUTPUT, "One.\n")
    built.run("build")
    built.git("checkout", "--", OUTPUT)
    built.run("build")
    assert built.read(OUTPUT).endswith("One.\n")


def test_an_added_file_is_kept_and_reported_and_junk_is_neither_drift_nor_removed(built):
    built.write(".claude/skills/alpha/__pycache__/x.pyc", "x")
    built.write(".gitignore", "*.log\n")
    built.write(".claude/skills/alpha/run.log", "x")
    built.run("check")
    built.write(".claude/skills/alpha/mine.md", "mine")
    assert built.run("build", "--json").codes == ["W_EXTRA_FILE"]
    assert drift(built) == {".claude/skills/alpha/mine.md": "extra"}
    built.remove("skill-src/alpha")
    built.run("build")
    assert sorted(path.rpartition("/")[2] for path in built.snapshot(".claude/skills/alpha")) == [
        "mine.md",
        "run.log",
        "x.pyc",
    ]


def test_removal_takes_exactly_what_was_generated_even_in_a_fresh_clone(built, tmp_path):
    built.write(".claude/settings.json", "{}")
    built.write("skillc.yaml", "targets: {agents: , claude: , plugin: {path: out/here}}\n")
    built.commit()
    clone = built.clone(tmp_path / "clone")
    clone.remove("skill-src/beta")
    clone.remove("skill-src/alpha/references")
    clone.write("skillc.yaml", "targets: [agents]\n")
    clone.commit(build=False)
    clone.run("build")
    outputs = {
        path for path in clone.snapshot() if not path.startswith(("skill-src", "skillc.yaml", "build/"))
    }
    assert outputs == {".agents/skills/alpha/SKILL.md", ".claude/settings.json"}


def test_a_file_and_a_folder_can_swap_places(built):
    built.remove("skill-src/alpha/references")
    built.write("skill-src/alpha/references", "now a file")
    built.run("build")
    built.remove("skill-src/alpha/references")
    built.write("skill-src/alpha/references/deep/again.md", "now a folder")
    built.run("build")
    built.run("check")
    assert built.backups() == []


VICTIMS = (
    "../outside.txt README.md skill-src/beta/SKILL.md src/app/SKILL.md .git/description skills/link/x.txt"
)


@pytest.mark.parametrize(
    "path", [*VICTIMS.split(), "skills/../README.md", "skills/README.md", "skills/x/.env"]
)
@pytest.mark.parametrize("command", [("build", "--force"), ("clean", "--force")])
def test_no_manifest_entry_reaches_a_path_that_could_not_be_generated(built, path, command):
    (built / "elsewhere").mkdir()
    (built / "skills/link").symlink_to("../elsewhere")
    victim = built / path if (built / path).exists() else built.write(path, "precious")
    victim, content = victim.resolve(), victim.read_bytes()
    manifest = built.json("build/manifest.json")
    manifest["files"][path] = {"digest": f"sha256:{hashlib.sha256(content).hexdigest()}", "mode": "100644"}
    built.write("build/manifest.json", json.dumps(manifest))
    built.run(*command)
    assert victim.read_bytes() == content


def test_another_programs_files_are_not_taken_for_ours(lib):
    lib.skill("alpha")
    lib.write("build/manifest.json", {"short_name": "A web app"})
    lib.write("build/app.js", "x")
    assert lib.run("build", "--json", code=1).codes == ["E_HAND_EDIT"]
    lib.run("clean")
    assert lib.json("build/manifest.json") == {"short_name": "A web app"}


@pytest.mark.parametrize("target", ["../skill-src", "../../outside", "..", "../.git"])
def test_an_output_folder_may_not_lead_into_the_sources_or_out(lib, target):
    lib.skill("alpha")
    (lib / "../outside").mkdir()
    (lib / ".claude").mkdir()
    (lib / ".claude/skills").symlink_to(target)
    before = lib.snapshot("..")
    assert lib.run("build", "--force", "--json", code=1).codes == ["E_OUTPUT_PATH"]
    assert lib.snapshot("..") == before


@pytest.mark.parametrize("path", [".claude/skills/alpha", ".claude/skills/alpha/references", OUTPUT, "build"])
def test_nothing_is_written_through_a_symlink(built, path):
    moved = built / "../moved"
    (built / path).rename(moved)
    (built / path).symlink_to(moved)
    built.skill("alpha", "Changed.")
    built.write("skill-src/alpha/references/notes.md", "Changed\n")
    before = built.snapshot("..")
    built.run("build", code=1)
    built.run("build", "--force")
    built.run("check")
    assert all(built.snapshot("..")[name] == was for name, was in before.items() if "moved" in name)


def test_two_targets_in_one_folder_work_as_one(built):
    built.remove(".claude/skills")
    (built / ".claude/skills").symlink_to("../.agents/skills")
    assert built.run("build", "--json").codes == []
    assert (built / OUTPUT).exists()
    built.commit()
    built.run("check", "--rev", "HEAD")


def test_check_names_each_kind_of_drift_and_changes_nothing(built):
    built.append("skills/alpha/SKILL.md", "Edit.\n")
    built.remove("skills/alpha/references/notes.md")
    built.write("skills/alpha/added.md", "x")
    (built / OUTPUT).chmod(0o755)
    built.remove("skill-src/beta")
    built.remove(".skillc")
    before = built.snapshot()
    expected = {
        "skills/alpha/SKILL.md": "changed",
        "skills/alpha/references/notes.md": "missing",
        "skills/alpha/added.md": "extra",
        OUTPUT: "mode-changed",
        "skills/beta/SKILL.md": "stale",
    }
    assert expected.items() <= drift(built).items()
    text = built.run("check", code=1).out
    assert "-Edit." in text
    assert "skillc build" in text
    built.run("build", "--dry-run", "--force")
    assert built.snapshot() == before
    assert not (built / ".skillc").exists()
    built.commit(build=False)
    assert drift(built, "--rev", "HEAD") == drift(built, "--staged") == drift(built)


def test_clean_removes_outputs_and_the_cache_even_with_broken_sources(built):
    built.write(".skillc/runs/one.json", "{}")
    built.write("skill-src/beta/SKILL.md", "broken")
    built.run("clean")
    assert all(path.startswith("skill-src/") for path in built.snapshot())
    assert (built / ".skillc/runs/one.json").exists()
    assert not (built / ".skillc/cache").exists()


@pytest.mark.parametrize("theirs", ['{"short_name": "App",}', "{}", "<html>"])
def test_an_unreadable_manifest_of_another_tool_is_not_replaced(lib, theirs):
    lib.skill("alpha")
    lib.write("build/manifest.json", theirs)
    lib.write(".claude/skills/alpha/SKILL.md", "Theirs.\n")
    before = lib.snapshot()
    assert lib.run("build", "--json", code=1).codes == ["E_COLLISION", "E_HAND_EDIT"]
    lib.run("clean")
    assert lib.snapshot() == before


def test_conflict_markers_in_a_hand_edit_do_not_make_it_a_conflict(lib):
    lib.skill("alpha")
    lib.commit()
    lib.append("skills/alpha/SKILL.md", "<<<<<<< HEAD\nx\n=======\ny\n>>>>>>> b\n")
    assert lib.run("build", "--json", code=1).codes == ["E_HAND_EDIT"]


def test_a_skill_that_another_branch_tracks_by_hand_is_left_alone(lib):
    lib.skill("alpha")
    lib.write("skills/beta/SKILL.md", "---\nname: beta\ndescription: By hand.\n---\n")
    lib.commit()
    lib.git("checkout", "-qb", "imported")
    lib.run("import", ".")
    lib.commit()
    lib.git("checkout", "-q", "main")
    assert lib.run("build", "--json").json["changes"] == []


@pytest.mark.parametrize(("path", "adopts"), [("skills/alpha/SKILL.md", True), ("build/index.md", False)])
def test_a_hand_edit_is_offered_adopt_only_where_that_works(lib, path, adopts):
    lib.skill("alpha")
    lib.commit()
    lib.append(path, "Mine.\n")
    for command in ("check", "build"):
        assert (f"`skillc adopt {path}`" in lib.run(command, code=1).text) == adopts
    lib.run("adopt", path, code=0 if adopts else 1)
