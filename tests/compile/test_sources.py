import os

import pytest

from support.library import Library
from support.samples import full_library

CONTRACT, TAXONOMY, PACK = "skill-src/alpha/skill.contract.yaml", "skill-src/taxonomy.yaml", "packs/flow.yaml"
LESSON = "summary: s\nproblem: p\nrootCause: r\nresponse: r\n"

# The file to write, its text, then the code, the line and words of the message.
MISTAKES = {
    "unknown key": (
        CONTRACT,
        "version: 1.0.0\npermisions: {}\n",
        "E_SCHEMA",
        2,
        'did you mean "permissions"',
    ),
    "unknown value": (CONTRACT, "permissions:\n  network: reed\n", "E_SCHEMA", 2, 'did you mean "read"'),
    "unknown setting": ("skillc.yaml", "target: [agents]\n", "E_SCHEMA", 1, 'did you mean "targets"'),
    "unknown target": ("skillc.yaml", "targets: [claud]\n", "E_SCHEMA", 1, 'did you mean "claude"'),
    "unknown rival": (CONTRACT, "routing:\n  confusableWith:\n    - betta\n", "E_UNKNOWN_ID", 3, '"beta"'),
    "unknown category": (CONTRACT, "taxonomy:\n  primaryCategory: tool\n", "E_UNKNOWN_ID", 2, '"tools"'),
    "other id": (CONTRACT, "id: gamma\n", "E_CONTRADICTION", 1, "alpha"),
    "two outcomes": (CONTRACT, "outcomes: [a, b]\n", "E_CONTRADICTION", 1, "one outcome"),
    "cut trigger": (CONTRACT, "outcomes:\n  - fix issue #12\n", "E_COMMENT_CUTS_TEXT", 2, "fix issue"),
    "colon": (CONTRACT, "kind: atom\nsummary: Use when: asked\n", "E_YAML", 2, "needs quotes"),
    "no-break space": (CONTRACT, "kind:\xa0atom\nsummary: x\n", "E_YAML", 2, "no-break space"),
    "unknown member": (PACK, "atoms: [alpha, nope]\n", "E_UNKNOWN_ID", 1, "nope"),
    "wrong kind": (PACK, "specialSkills: [alpha]\n", "E_CONTRADICTION", 1, "atom"),
    "order of a stranger": (
        PACK,
        "atoms: [alpha]\nordering:\n- {before: alpha, after: beta}\n",
        "E_UNKNOWN_ID",
        3,
        "beta",
    ),
    "pack cycle": (
        PACK,
        "atoms: [alpha, beta]\nordering: [{before: alpha, after: beta}, {before: beta, after: alpha}]\n",
        "E_CYCLE",
        2,
        "alpha > beta",
    ),
    "pack twice": ("packs/other.yaml", "id: flow\n", "E_DUPLICATE_ID", 1, "packs/flow.yaml"),
    "state outside": (
        PACK,
        "runtimeState:\n  stateSchema: ../x.json\n  initialState: skillc.yaml\n",
        "E_MISSING_FILE",
        2,
        "x.json",
    ),
    "category cycle": (
        TAXONOMY,
        "nodes:\n- {id: tools, parent: b}\n- {id: b, parent: tools}\n",
        "E_CYCLE",
        2,
        "tools",
    ),
    "category twice": (TAXONOMY, "nodes:\n- id: tools\n- id: tools\n", "E_DUPLICATE_ID", 3, "tools"),
    "too deep": (
        TAXONOMY,
        "maxDepth: 1\nnodes:\n- id: b\n- {id: tools, parent: b}\n",
        "E_CONTRADICTION",
        4,
        "maxDepth",
    ),
    "supersession cycle": ("knowledge/patterns/a.yaml", LESSON + "supersedes: [a]\n", "E_CYCLE", 5, "a > a"),
    "incomplete pattern": ("knowledge/patterns/a.yaml", "summary: s\n", "E_SCHEMA", 1, "rootCause"),
    "name twice": (
        "skill-src/z/alpha/SKILL.md",
        "---\nname: alpha\ndescription: D\n---\n",
        "E_DUPLICATE_ID",
        2,
        "skill-src/alpha",
    ),
    "lowercase entry": (
        "skill-src/gamma/skill.md",
        "---\nname: gamma\ndescription: D\n---\n",
        "E_ENTRY",
        1,
        "SKILL.md",
    ),
    "contract alone": ("skill-src/gamma/skill.contract.yaml", "kind: atom\n", "E_ENTRY", 1, "SKILL.md"),
    "entry at the top": (
        "skill-src/SKILL.md",
        "---\nname: top\ndescription: D\n---\n",
        "E_ENTRY",
        1,
        "folder",
    ),
    "case": ("skill-src/alpha/skill.MD", "x", "E_CASE_COLLISION", 1, "SKILL.md"),
}


@pytest.mark.parametrize("case", MISTAKES)
def test_a_mistake_is_one_error_at_its_line_and_nothing_is_written(lib, case):
    path, text, code, line, words = MISTAKES[case]
    full_library(lib)
    lib.write(path, text)
    before = lib.snapshot()
    [found] = lib.run("build", "--json", code=1).json["diagnostics"]
    assert (found["code"], found["path"], found["line"]) == (code, path, line)
    assert words in found["message"]
    assert lib.snapshot() == before


def test_one_run_reports_every_problem_without_burying_any(lib):
    for number in range(60):
        lib.write(f"skill-src/bad-{number}/SKILL.md", "no frontmatter")
    lib.write("skill-src/odd/SKILL.md", "---\nname: Odd\ndescription: D\n---\n")
    text = lib.run("build", code=1).err
    assert "E_NAME" in text
    assert "40 more E_NO_FRONTMATTER" in text
    assert len(lib.run("build", "--json", code=1).json["diagnostics"]) == 61


def test_yaml_as_people_type_it_means_the_same(lib):
    lib.skill(
        "alpha",
        contract="\ufeff---\r\nversion: 1.10\r\npinned: yes\r\nsideEffects: none\r\noutcomes:\r\n"
        "summary: 404\r\nkind: Atom\r\n",
    )
    lib.write("skillc.yaml", "targets: agents  # just one\n")
    lib.run("build")
    [record] = lib.json("build/index.json")["skills"]
    assert (record["version"], record["sideEffects"], record["summary"]) == ("1.10", ["none"], "404")
    assert not (lib / "skills").exists()


def test_doubtful_sources_build_with_warnings_unless_strict(lib):
    lib.write(
        "skill-src/folder/SKILL.md", f"---\nname: other\ndescription: {'x' * 1025}\n---\n[a](gone.md)\n"
    )
    lib.skill("outer", body="[inner](parts/inner/SKILL.md)\n", contract={"evaluations": ["none-such"]})
    lib.skill("outer/parts/inner")
    lib.write("skill-src/draft/notes.md", "Not a skill yet.")
    lib.run("build", "--strict", code=1)
    assert not (lib / "skills").exists()
    expected = [
        "W_BROKEN_LINK",
        "W_LONG_DESCRIPTION",
        "W_NAME_MISMATCH",
        "W_NESTED_SKILL",
        "W_NOT_BUILT",
        "W_UNKNOWN_DATASET",
    ]
    for _ in ("built", "replayed"):
        assert lib.run("build", "--json").codes == expected
    lib.run("build", "--strict", code=1)
    assert sorted(lib.snapshot("skills")) == [
        f"skills/{name}/SKILL.md" for name in ("inner", "other", "outer")
    ]
    assert "[inner](../inner/SKILL.md)" in lib.read("skills/outer/SKILL.md")


@pytest.mark.parametrize("git", [True, False])
def test_private_and_ignored_files_are_not_projected(tmp_path, git):
    lib = Library.create(tmp_path / "library", git=git)
    lib.skill("alpha", body="[cases](evals/linked.json)\n")
    lib.write(".gitignore", "*.key\nnode_modules/\n")
    lib.write("skill-src/alpha/sub/.gitignore", "local.txt\n")
    left = ".env .env.local a.key node_modules/x/i.js __pycache__/a.pyc .DS_Store a~ .a.swp #a# sub/local.txt"
    kept = ".env.example .prettierrc evals/linked.json references/evals/x.md"
    for name in f"{left} {kept} evals/evals.json eval_queries.json".split():
        lib.write(f"skill-src/alpha/{name}", "x")
    lib.run("build")
    built = {path.removeprefix("skills/alpha/") for path in lib.snapshot("skills")}
    assert built == {"SKILL.md", "sub/.gitignore", *kept.split()}
    lib.write("skillc.yaml", "projectEvals: true\n")
    lib.run("build")
    assert (lib / "skills/alpha/eval_queries.json").exists()


def test_a_tracked_file_is_projected_though_a_gitignore_matches_it(lib):
    lib.skill("alpha")
    lib.write(".gitignore", "/skill-src/alpha/data/\n")
    for name in ("kept.csv", "other.csv"):
        lib.write(f"skill-src/alpha/data/{name}", "x")
    lib.run("build")
    lib.git("add", "--force", "skill-src/alpha/data/kept.csv")
    lib.run("build")
    assert sorted(lib.snapshot("skills/alpha/data")) == ["skills/alpha/data/kept.csv"]


def test_an_ignored_skill_is_not_skipped_in_silence(lib):
    lib.skill("build")
    lib.write(".gitignore", "/skill-src/build/\n")
    assert lib.run("build", "--json").codes == ["W_NOT_BUILT"]


def test_symlinks_inside_the_sources_become_files(lib):
    lib.skill("alpha")
    lib.write("skill-src/_shared/tools/run.sh", "#!/bin/sh\n", executable=True)
    (lib / "skill-src/alpha/run.sh").symlink_to("../_shared/tools/run.sh")
    (lib / "skill-src/alpha/tools").symlink_to("../_shared/tools")
    lib.commit()
    built = lib.snapshot("skills")
    assert built["skills/alpha/run.sh"] == built["skills/alpha/tools/run.sh"] == (b"#!/bin/sh\n", True)
    lib.run("check", "--rev", "HEAD")


@pytest.mark.parametrize(
    "target", ["../../secret.txt", "../../../outside.txt", "nowhere", ".env", "..", "link"]
)
def test_other_symlinks_are_errors(lib, target):
    lib.skill("alpha")
    for path in ("secret.txt", "../outside.txt", "skill-src/alpha/.env"):
        lib.write(path, "secret")
    (lib / "skill-src/alpha/link").symlink_to(target)
    assert lib.run("build", "--json", code=1).codes == ["E_SYMLINK", "W_CREDENTIAL_FILE"]


def test_special_files_and_names_are_errors(lib):
    lib.skill("alpha")
    os.mkfifo(lib / "skill-src/alpha/pipe")
    lib.write("skill-src/alpha/a\x1b[2Jb.md", "x")
    result = lib.run("build", code=1)
    assert result.err.count("E_PATH") == 2
    assert "\x1b" not in result.text


def test_commands_find_the_library_or_say_how_to_start_one(lib, tmp_path):
    lib.skill("alpha")
    lib.run("build", cwd=lib / "skill-src/alpha")
    lib.run("-C", lib.root, "check", cwd=tmp_path)
    lib.run("check", "-C", lib.root, cwd=tmp_path)
    assert "skillc init" in lib.run("build", cwd=tmp_path, code=2).err
    assert '"build"' in lib.run("biuld", code=2).err
