import pytest

OUT, SOURCE = ".claude/skills/one/SKILL.md", "skill-src/one/SKILL.md"


def replace(lib, path, old, new):
    assert old in lib.read(path)
    lib.write(path, lib.read(path).replace(old, new).encode())


def refused(lib, *paths):
    before = lib.snapshot()
    [problem] = lib.run("adopt", *paths, "--json", code=1).json["diagnostics"]
    assert lib.snapshot() == before
    return problem["message"]


def test_edits_and_new_files_go_to_the_source_and_on_to_every_target(lib):
    lib.skill("team/one")
    lib.write("skill-src/team/one/logo.png", b"\0\1")
    lib.run("build")
    lib.append(OUT, "By hand.\n")
    lib.write("skills/one/logo.png", b"\0\2")
    lib.write("skills/one/scripts/new.sh", "true\n", executable=True)
    assert len(lib.run("adopt", "--json").json["adopted"]) == 3
    lib.run("build")
    lib.run("check")
    assert lib.read(".agents/skills/one/SKILL.md").endswith("By hand.\n") and lib.backups() == []
    assert lib.snapshot()[".agents/skills/one/scripts/new.sh"] == (b"true\n", True)
    assert "no hand edit" in lib.run("adopt", OUT).out


def test_links_and_repairs_are_undone_on_the_way_back(lib):
    source = "\ufeff---\r\nname: one\r\ndescription: Use: so\r\n---\r\nRead [a](../_shared/a.md) first.\r\n"
    lib.write(SOURCE, source.encode())
    lib.write("skill-src/_shared/a.md", "Shared\n")
    lib.run("build")
    replace(lib, OUT, "first", "twice")
    lib.append("skills/one/_shared/a.md", "More\n")
    lib.run("adopt", "SKILL.md", "../../../skills", cwd=lib / ".claude/skills/one")
    assert lib.read(SOURCE) == source.replace("first", "twice")
    assert lib.read("skill-src/_shared/a.md") == "Shared\nMore\n"
    assert lib.run("build", "--json").json["diagnostics"] == []


@pytest.mark.parametrize("targets", ["[claude]", "[claude, agents]"])
def test_a_source_that_changed_too_is_merged(lib, targets):
    lib.write("skillc.yaml", f"targets: {targets}\n")
    lib.skill("one", body="A\nB\nC\n")
    lib.commit() if targets == "[claude]" else lib.run("build")
    replace(lib, OUT, "A\n", "A by hand\n")
    replace(lib, SOURCE, "B\n", "B in source\n")
    lib.run("adopt", OUT)
    lib.run("build")
    assert lib.read(OUT).endswith("A by hand\nB in source\nC\n")


def test_two_edits_of_one_line_are_refused_together(lib):
    lib.skill("one", body="A\n")
    lib.run("build")
    replace(lib, OUT, "A\n", "B\n")
    replace(lib, "skills/one/SKILL.md", "A\n", "C\n")
    assert "has other text here" in refused(lib)
    lib.run("adopt", OUT)
    assert "has other text here" in refused(lib, "skills/one/SKILL.md")


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("Plain.", "Plainer.", None),
        ("For claude.", "For all.", "template expression"),
        ("Ask.", "Tell.", "skill-src/_shared/ask.md"),
        ("Plain.", "{{ 1 + 1 }}", "would render something else"),
    ],
)
def test_templates_take_edits_to_their_plain_lines(lib, old, new, problem):
    template = '---\nname: one\ndescription: D.\n---\nFor {{ target }}.\nPlain.\n{% include "ask.md" %}\n'
    lib.write(f"{SOURCE}.j2", template)
    lib.write("skill-src/_shared/ask.md", "Ask.\n")
    lib.run("build")
    replace(lib, OUT, old, new)
    if problem:
        assert problem in refused(lib, OUT)
    else:
        lib.run("adopt", OUT)
        assert lib.read(f"{SOURCE}.j2") == template.replace(old, new)


def test_it_says_why_it_cannot(lib):
    lib.skill("one", contract={"summary": "One"})
    lib.write("packs/p.yaml", {"atoms": ["one"]})
    lib.run("build")
    for path, origin in (
        ("skills/pack-p/SKILL.md", "packs/p.yaml"),
        ("skills/one/agents/openai.yaml", "skill.contract.yaml"),
        ("build/index.md", "skill-src"),
    ):
        lib.append(path, "# edit\n")
        assert origin in refused(lib, path)
    assert "is a source" in refused(lib, SOURCE)
    lib.write("skills/other/SKILL.md", "Theirs\n")
    assert "nothing in the sources" in refused(lib, "skills/other")
    replace(lib, OUT, "description", "descripton")
    assert "misspelt" in refused(lib, OUT)
    lib.remove(OUT)
    assert "deletes no source" in refused(lib, OUT)
    lib.run("adopt", "nowhere", code=2)
