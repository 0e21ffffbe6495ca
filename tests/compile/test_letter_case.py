"""Names on a disk that ignores case, as those of macOS and Windows do."""

import re
import shlex
import sys

import pytest


@pytest.fixture
def caseless(lib):
    if not (lib / "SKILL-SRC").exists():
        pytest.skip("needs a disk that ignores case; point pytest's --basetemp at one")
    return lib


def respell(lib, old, new):
    (lib / old).rename(lib / "between")
    (lib / "between").rename(lib / new)


def built(lib, path):
    lib.write("skillc.yaml", "targets: [agents]\n")
    lib.skill("alpha")
    lib.write(f"skill-src/alpha/{path}", "Text.\n")
    lib.commit()


@pytest.mark.parametrize(
    ("path", "old", "new"), [("Forms.md", "Forms.md", "forms.md"), ("Docs/a.md", "Docs", "docs")]
)
def test_a_rename_that_git_misses_is_reported_and_its_fix_makes_the_commit_whole(lib, path, old, new):
    built(lib, path)
    lib.git("config", "core.ignorecase", "true")
    respell(lib, f"skill-src/alpha/{old}", f"skill-src/alpha/{new}")
    [found] = lib.run("build", "--json").json["diagnostics"]
    assert found["code"] == "W_CASE_NOT_STORED"
    for command in re.findall(r"`git (.*?)`", found["fix"]):
        lib.git(*shlex.split(command))
    lib.commit(build=False)
    assert lib.run("check", "--json").codes == []
    lib.run("check", "--rev", "HEAD")
    assert f".agents/skills/alpha/{path.replace(old, new)}" in lib.git("ls-files").splitlines()


def test_a_folder_takes_its_new_spelling_though_it_holds_a_file_of_the_system(caseless):
    built(caseless, "Docs/a.md")
    caseless.write(".agents/skills/alpha/Docs/.DS_Store", "view")
    respell(caseless, "skill-src/alpha/Docs", "skill-src/alpha/docs")
    caseless.run("build")
    assert sorted(caseless.snapshot(".agents/skills/alpha")) == [
        f".agents/skills/alpha/{path}" for path in ("SKILL.md", "docs/.DS_Store", "docs/a.md")
    ]


def test_another_skill_that_differs_only_in_case_is_a_collision(caseless):
    built(caseless, "a.md")
    caseless.write(".agents/skills/Beta/SKILL.md", "Someone else's.\n")
    caseless.skill("beta")
    before = caseless.snapshot()
    assert caseless.run("build", "--json", code=1).codes == ["E_COLLISION"]
    assert caseless.snapshot() == before


def test_on_macos_an_accent_is_spelt_as_git_stores_it(lib):
    def as_on_macos():
        sys.platform = "darwin"

    lib.write("skillc.yaml", "targets: [agents]\n")
    lib.skill("alpha")
    lib.write("skill-src/alpha/cafe\u0301.md", "Text.\n")
    if not (lib / "skill-src/alpha/caf\u00e9.md").exists():
        pytest.skip("needs a disk on which both forms of an accent open one file")
    lib.run("build", before=as_on_macos if sys.platform == "linux" else None)
    assert ".agents/skills/alpha/caf\u00e9.md" in lib.json("build/manifest.json")["files"]
