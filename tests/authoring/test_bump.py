import pytest


def bumped(lib, *arguments):
    return {one["name"]: one["after"] for one in lib.run("bump", *arguments, "--json").json["bumped"]}


def test_only_skills_whose_built_content_changed(lib):
    lib.write("skill-src/_shared/rule.md", "One\n")
    lib.skill("linker", body="[rule](../_shared/rule.md)\n", contract="# ours\nversion: 1.2.3  # now\n")
    lib.write("skill-src/claude/SKILL.md.j2", "---\nname: claude\ndescription: D.\n---\n")
    for name in ("still", "cases", "moved"):
        lib.skill(name, contract={"version": "1.0.0"})
    lib.commit()
    lib.write("skill-src/_shared/rule.md", "Two\n")
    lib.append("skill-src/claude/SKILL.md.j2", "{% if target == 'claude' %}\nMore\n{% endif %}\n")
    lib.write("skill-src/cases/eval_queries.json", [])
    (lib / "skill-src/team").mkdir()
    (lib / "skill-src/moved").rename(lib / "skill-src/team/moved")
    lib.skill("added")
    assert bumped(lib) == {"linker": "1.2.4", "claude": "0.1.1"}
    assert lib.read("skill-src/linker/skill.contract.yaml") == "# ours\nversion: 1.2.4  # now\n"
    assert bumped(lib) == {}
    assert bumped(lib, "linker", "--part", "minor") == {"linker": "1.3.0"}
    assert bumped(lib) == {}


@pytest.mark.parametrize(
    ("front", "part", "after"),
    [
        ("", "patch", "metadata:\n  version: 0.1.1"),
        ("metadata:\n  author: Us", "major", "metadata:\n  author: Us\n  version: 1.0.0"),
        ("metadata: {version: '1.9'}", "minor", "metadata: {version: '1.10.0'}"),
        ("version: 1.10", "patch", "version: 1.10.1"),
        ("version: v2.0.0-rc.1", "patch", "version: v2.0.0"),
    ],
)
def test_the_version_is_raised_where_it_is_stated(lib, front, part, after):
    lib.skill("one", front=front)
    base = lib.commit(build=False)
    lib.append("skill-src/one/SKILL.md", "More.\n")
    lib.commit(build=False)
    assert bumped(lib, "--base", "HEAD") == {}
    assert len(bumped(lib, "--part", part)) == 1
    assert lib.read("skill-src/one/SKILL.md").endswith(f'"\n{after}\n---\nDo the work.\nMore.\n')
    assert bumped(lib, "--base", base, "--part", part) == {}


def test_one_version_that_cannot_be_raised_stops_all(lib):
    lib.skill("a", front="version: 1.0.0")
    lib.skill("b", front="version: latest")
    lib.commit(build=False)
    for name in "ab":
        lib.append(f"skill-src/{name}/SKILL.md", "More.\n")
    before = lib.snapshot()
    assert lib.run("bump", "--json", code=1).codes == ["E_CANNOT_BUMP"]
    lib.run("bump", "--base", "nowhere", code=2)
    assert lib.snapshot() == before


def test_a_base_with_errors_can_still_be_compared(lib):
    lib.skill("a", body="[b](../b/SKILL.md)\n")
    lib.write("skill-src/b/SKILL.md", "Broken\n")
    lib.write("packs/p.yaml", {"atoms": ["a", "b"]})
    lib.commit(build=False)
    lib.skill("b")
    lib.append("skill-src/a/SKILL.md", "More.\n")
    assert bumped(lib) == {"a": "0.1.1"}
