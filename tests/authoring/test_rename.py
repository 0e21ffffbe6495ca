import os
import signal

import pytest

FILES = {
    "skill-src/team/user/SKILL.md": (
        "---\nname: user\ndescription: Use when: asked\n---\n"
        "[@](../@/SKILL.md#top) [flat](../../@/notes.md)\n\n[ref]: <../@>\n\nUse [ref].\n"
    ),
    "skill-src/top/SKILL.md.j2": '---\nname: top\ndescription: Top.\n---\n{% include "part.md" %}\n',
    "skill-src/_shared/part.md": "See [it](../team/@/SKILL.md) and [flat](../@/notes.md).\n",
    "skill-src/top/skill.contract.yaml": "routing:\n  confusableWith:\n    - '@'   # close\n",
    "skill-src/taxonomy.yaml": "nodes:\n  - id: work\n    keywords: [old-name]\n    skills: [@, top]\n",
    "skillc.yaml": "# ours\r\ntargets:\r\n  agents: {pinned: [@]}\r\n",
    "packs/flow.yaml": "atoms: [&a @, user]\nordering:\n  - {before: *a, after: user}\n",
    "knowledge/patterns/p.yaml": "summary: s\nproblem: p\nrootCause: r\nresponse: r\nscope:\n  skills: @\n",
    "evals/datasets/dev.yaml": (
        'examples:\n  - prompt: old-name\n    expectedAtoms: ["@"]\n    acceptableAtomGroups: [[top, @]]\n'
    ),
    "README.md": "[source](skill-src/team/@/SKILL.md)\n",
    "skill-src/team/@/SKILL.md": '---\nname: "@" # the id\ndescription: Old name.\n---\n[n](../@/notes.md)\n',
    "skill-src/team/@/notes.md": "Notes\n",
    "skill-src/team/@/skill.contract.yaml": "id: @\n",
    "skill-src/team/@/agents/openai.yaml": "interface:\n  default_prompt: Use $@ now\n",
    "skill-src/team/@/evals/evals.json": '{"skill_name": "@", "evals": []}\n',
}


def named(name):
    files = {path.replace("@", name): text.replace("@", name).encode() for path, text in FILES.items()}
    return files | {
        "skill-src/team/user/SKILL.md": files["skill-src/team/user/SKILL.md"].replace(b"../../", b"../")
    }


@pytest.fixture
def full(lib):
    for path, content in named("old-name").items():
        lib.write(path, content)
    (lib / "skill-src/top/notes.md").symlink_to("../team/old-name/notes.md")
    return lib


def is_renamed(lib):
    expected = named("new-name")
    expected["packs/flow.yaml"] = expected["packs/flow.yaml"].replace(b"*a", b"new-name")
    assert {path: (lib / path).read_bytes() for path in expected} == expected
    assert os.readlink(lib / "skill-src/top/notes.md") == "../team/new-name/notes.md"
    assert not (lib / "skill-src/team/old-name").exists()
    assert lib.run("build", "--json").json["diagnostics"] == []


def test_the_name_changes_everywhere_and_nothing_else_does(full):
    full.commit()
    full.run("rename", "old-name", "new-name")
    is_renamed(full)
    assert not (full / ".agents/skills/old-name").exists()


def test_a_baseline_still_holds_and_the_readme_table_is_left_to_the_build(full):
    full.append("README.md", "\n<!-- skillc:skills -->\n<!-- /skillc:skills -->\n")
    full.commit()
    full.run("eval", "routing", "--record")
    assert "old-name" in full.read("evals/baselines/routing.yaml")
    full.run("rename", "old-name", "old-name-two")
    full.run("build")
    assert ": old-name-two" in full.read("evals/baselines/routing.yaml")
    full.run("eval", "routing")


def test_prose_and_code_are_reported_and_left(lib):
    lib.skill("old-name", "Does a job.")
    lib.skill("user", body="Run `[a](../old-name/SKILL.md)`, not old-name-two.\n")
    before = lib.read("skill-src/user/SKILL.md")
    [warning] = lib.run("rename", "old-name", "fresh", "--json").json["diagnostics"]
    assert (warning["code"], warning["path"], warning["line"]) == ("W_OLD_NAME", "skill-src/user/SKILL.md", 5)
    assert lib.read("skill-src/user/SKILL.md") == before


def test_a_template_and_a_folder_unlike_its_name(lib):
    lib.write("skill-src/dir/SKILL.md.j2", "---\nname: one\ndescription: {{ skill.name }}\n---\nname: one\n")
    lib.skill("user", body="[a](../dir/SKILL.md) [b](../one/SKILL.md)\n")
    lib.run("rename", "one", "two")
    assert (
        lib.read("skill-src/two/SKILL.md.j2")
        == "---\nname: two\ndescription: {{ skill.name }}\n---\nname: one\n"
    )
    assert lib.run("build", "--json").json["diagnostics"] == []


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (("old-name", "user"), 1),
        (("old-name", "Bad Name"), 1),
        (("old-name", "synced"), 1),
        (("old-name", "pack-flow"), 1),
        (("old-name", "dist"), 1),
        (("old-nam", "x"), 2),
        (("old-name", "new-name", "--dry-run"), 0),
    ],
)
def test_refusals_and_dry_runs_change_nothing(full, arguments, code):
    full.write(".gitignore", "dist/\n")
    before = full.snapshot()
    full.run("rename", *arguments, code=code)
    assert full.snapshot() == before


def at_rename(number, action):
    def arrange():
        real, calls = os.replace, iter(range(1000))

        def replace(*arguments):
            if next(calls) == number:
                action()
            real(*arguments)

        os.replace = replace

    return arrange


def disk_error():
    raise OSError(5, "Input/output error")


def kill():
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize("step", [0, 1, 2, 8, 14])
def test_an_error_undoes_everything_and_a_kill_is_undone_by_the_next_run(full, step):
    before = full.snapshot()
    full.run(
        "rename", "old-name", "new-name", before=at_rename(step, disk_error), env={"SKILLC_DEBUG": ""}, code=2
    )
    assert full.snapshot() == before
    full.run("rename", "old-name", "new-name", before=at_rename(step, kill), code=-signal.SIGKILL)
    full.run("rename", "old-name", "new-name")
    is_renamed(full)


@pytest.mark.parametrize("step", [2, 3, 8])
@pytest.mark.parametrize("undo", [(), ("checkout", "."), ("reset", "--hard"), ("stash", "-u")])
def test_a_killed_edit_is_never_built_or_done_again(full, step, undo):
    full.commit()
    before = full.snapshot()
    full.run("rename", "old-name", "new-name", before=at_rename(step, kill), code=-signal.SIGKILL)
    assert "`skillc build` undoes it" in full.run("check", code=2).err
    if undo:
        full.git(*undo)
    full.run("build")
    assert full.snapshot() == before


def test_undoing_spares_a_file_that_was_edited_after_the_kill(full):
    full.commit()
    full.run("rename", "old-name", "new-name", before=at_rename(14, kill), code=-signal.SIGKILL)
    full.append("packs/flow.yaml", "# mine\n")
    halfway = full.snapshot()
    for command in (("build",), ("new", "other"), ("build",)):
        assert full.run(*command, "--json", code=1).codes == ["E_INTERRUPTED_EDIT"]
    assert full.snapshot() == halfway


def test_the_whole_repository_is_searched_and_accepted_findings_follow(lib):
    lib.skill("old-name")
    lib.write("skill-src/old-name/orphan.md", "Nothing leads here.\n")
    lib.write("GEMINI.md", "@./.agents/skills/old-name/SKILL.md\n")
    lib.write(".pi/load.ts", 'load("old-name")\n')
    lib.write("CHANGELOG.md", "Added old-name.\n")
    lib.run("lint", "--write-baseline")
    lib.commit()
    warnings = lib.run("rename", "old-name", "new-name", "--json").json["diagnostics"]
    assert {one["path"] for one in warnings} - {"skill-src/new-name/SKILL.md"} == {".pi/load.ts"}
    assert lib.read("GEMINI.md") == "@./.agents/skills/new-name/SKILL.md\n"
    assert "W_ORPHAN" not in lib.run("lint", "--json").codes


def test_a_folder_can_change_only_its_letter_case(lib):
    """Point pytest's --basetemp at a disk that ignores case to see what this is for."""
    lib.write("skill-src/Notes/SKILL.md", "---\nname: jotter\ndescription: Jots things down.\n---\nJot.\n")
    before = lib.snapshot("skill-src")
    lib.run("rename", "jotter", "notes", before=at_rename(2, disk_error), env={"SKILLC_DEBUG": ""}, code=2)
    assert lib.snapshot("skill-src") == before
    lib.run("rename", "jotter", "notes", before=at_rename(2, kill), code=-signal.SIGKILL)
    assert "have been undone" in lib.run("build").err and lib.snapshot("skill-src") == before
    lib.run("rename", "jotter", "notes")
    assert [path.name for path in (lib / "skill-src").iterdir() if path.is_dir()] == ["notes"]
    assert "name: notes" in lib.read("skill-src/notes/SKILL.md")
