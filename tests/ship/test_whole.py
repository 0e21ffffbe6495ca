"""What a skill names comes with it, through install, package, import, build and rename."""

import pytest

from support.library import Library

MEMO = """\
Read `../_shared/voice.md`, `skills/_shared/layout.md` and `../_shared/house style.md`.
Run `python3 ${CLAUDE_PLUGIN_ROOT}/scripts/count.py`, then `sh {baseDir}/run.sh`.
```sh
sh .claude/skills/memo/run.sh
```
Leave `src/app.ts`, `./package.json`, `docs/` and `.github/ci.yml` alone, and save it to `docs/out.md`.
"""


@pytest.fixture
def kit(plain):
    plain.skill("skills/memo", MEMO)
    for path in (
        "skills/memo/run.sh",
        "scripts/words.py",
        "scripts/other.py",
        "docs/out.md",
        ".github/ci.yml",
    ):
        plain.write(path, "pass\n")
    for name in ("voice", "layout", "house style"):
        plain.write(f"skills/_shared/{name}.md", f"The {name}.\n")
    plain.write("package.json", {})
    plain.write("scripts/count.py", "import words\n")
    return plain


def brought(project, folder):
    return sorted(path.name for path in (project / folder / "_shared").rglob("*") if path.is_file())


def test_install_brings_what_is_named_and_spells_it_for_each_host(kit, project):
    assert project.run("install", kit.root, "--json").codes == []
    for host, own in ((".claude", "${CLAUDE_SKILL_DIR}/"), (".agents", "")):
        folder = f"{host}/skills/memo"
        text = project.read(f"{folder}/SKILL.md")
        assert brought(project, folder) == ["count.py", "house style.md", "layout.md", "voice.md", "words.py"]
        assert (
            "`_shared/skills/_shared/voice.md`" in text
            and (project / folder / "_shared/skills/_shared/voice.md").exists()
        )
        assert f"`python3 {own}_shared/scripts/count.py`, then `sh {own or './'}run.sh`" in text
        assert f"sh {folder}/run.sh\n" in text and text.endswith(MEMO.splitlines()[-1] + "\n")
    project.run("verify", ".")
    before = project.snapshot()
    project.remove(".claude")
    project.run("install", "--frozen")
    assert project.snapshot() == before


def test_import_build_and_package_keep_the_paths_working(kit, lib):
    lib.run("import", kit.root)
    lib.run("package", "--out", "dist")
    lib.run("build")
    for folder in (".agents/skills/memo", "dist/memo"):
        assert brought(lib, folder) == ["count.py", "house style.md", "layout.md", "voice.md", "words.py"]
        assert "`_shared/voice.md`, `_shared/layout.md`" in lib.read(f"{folder}/SKILL.md")
    assert "```sh\nsh ./run.sh\n" in lib.read(".agents/skills/memo/SKILL.md")
    lib.run("rename", "memo", "note")
    assert "sh .claude/skills/note/run.sh" in lib.read("skill-src/note/SKILL.md")


@pytest.mark.parametrize("home", ["skills", "skill-src"])
def test_a_needed_sibling_comes_and_goes_with_the_last_skill_that_needs_it(plain, project, home):
    plain.skill(f"{home}/core/base")
    plain.skill(f"{home}/mail/send", "Read `../../core/base/SKILL.md`.\n")
    plain.skill(f"{home}/mail/find", "Read [this](../../core/base/SKILL.md).\n")
    assert "added base" in (out := project.run("install", plain.root, "send", "find").out)
    assert "(needed by find, send)" in out
    assert "`../base/SKILL.md`" in project.read(".agents/skills/send/SKILL.md")
    assert project.json("skillc-lock.json")["skills"]["send"]["needs"] == ["base"]
    project.run("uninstall", "send")
    assert (project / ".agents/skills/base").exists()
    plain.skill(f"{home}/mail/find")
    project.run("update")
    assert list(project.json("skillc-lock.json")["skills"]) == ["find"]
    assert project.run("install", plain.root, "send", "--exclude", "base", "--json").codes == [
        "W_NEEDS_SKILL"
    ]


def test_the_graph_and_a_bundle_follow_a_path_in_code(lib):
    lib.skill("base")
    lib.write("skill-src/base/steps.md", "Steps.\n")
    lib.skill("send", body="Read `../base/steps.md`.\n")
    assert "links-to" in lib.run("graph", "--json").out
    lib.run("package", "send", "--out", "dist")
    assert "`_linked/base/steps.md`" in lib.read("dist/send/SKILL.md")
    assert lib.read("dist/send/_linked/base/steps.md") == "Steps.\n"


def test_what_cannot_come_is_named_with_its_line_and_its_plugin(plain, project, lib):
    plain.skill("skills/audit", "Run `scripts/go.py`.\n")
    script = "import sys\nsys.path.insert(0, str(Path(__file__).parents[3] / 'lib'))\n"
    plain.write("skills/audit/scripts/go.py", script)
    plain.write("lib/util.py", "pass\n")
    for found in (project.run("install", plain.root, "--json"), lib.run("import", plain.root, "--json")):
        assert ("skills/audit/scripts/go.py", 2) in [
            (d["path"], d["line"]) for d in found.json["diagnostics"]
        ]
    plain.write(
        ".claude-plugin/marketplace.json", {"name": "acme", "plugins": [{"name": "kit", "source": "./"}]}
    )
    assert "claude plugin install kit@acme" in project.run("install", plain.root).err


def test_nothing_private_or_outside_the_source_is_brought(plain, project):
    plain.skill("skills/leak", "Read `../../.env`, `../../notes/own.md` and `../../guide.md`.\n")
    for path in (".env", "notes/own.md", "guide.md"):
        plain.write(path, "Text.\n")
    plain.write(".gitignore", "notes/\n")
    assert len(project.run("install", plain.root, "--json").json["diagnostics"]) == 2
    assert brought(project, ".agents/skills/leak") == ["guide.md"]
    project.run("uninstall", "--all")
    assert '"../../guide.md" is outside the source' in project.run("install", plain / "skills/leak").err
    assert brought(project, ".agents/skills/leak") == []


def test_install_and_import_take_the_same_skills(plain, project, lib):
    plain.skill("plugins/a/skills/init", "A.\n")
    plain.skill("plugins/b/skills/init", "B.\n")
    plain.skill("tests/fixtures/broken")
    plain.skill(".claude/skills/release", front="metadata:\n  internal: true\n")
    imported = [one["name"] for one in lib.run("import", plain.root, "--json").json["skills"]]
    assert [one["name"] for one in project.run("install", plain.root, "--json").json["skills"]] == imported
    assert imported == ["a-init", "b-init"]
    assert "name: a-init" in project.read(".agents/skills/a-init/SKILL.md")
    project.run("install", plain.root, "release", "broken")
    lib.run("import", plain.root, "--skill", "release")


def test_each_host_gets_the_build_made_for_it(plain, project):
    for host in ("agents", "claude"):
        plain.skill(f".{host}/skills/polish", f"For {host}.\n")
    project.run("install", plain.root)
    for host in ("agents", "claude"):
        assert project.read(f".{host}/skills/polish/SKILL.md").endswith(f"For {host}.\n")
    plain.skill(".claude/skills/polish", "Newer.\n")
    assert "updated polish" in project.run("update").out
    assert project.read(".claude/skills/polish/SKILL.md").endswith("Newer.\n")


def test_a_plugin_in_another_repository_is_named_and_not_fetched(plain, project):
    plain.skill("skills/here")
    far = {"name": "far", "source": {"source": "url", "url": "file:///nowhere/far.git"}}
    plain.write(
        ".claude-plugin/marketplace.json", {"name": "m", "plugins": [{"name": "k", "source": "./"}, far]}
    )
    assert "file:///nowhere/far.git" in project.run("install", plain.root, code=1).err
    assert (project / ".agents/skills/here").exists()
    project.run("install", plain.root, "here")


def test_importing_again_merges_the_upstreams_changes(plain, lib, tmp_path):
    plain.skill("skills/memo", "One.\n\nTwo.\n\nThree.\n", front="license: 3-clause BSD license\n")
    plain.write("skills/memo/old.md", "Old.\n")
    commit = plain.commit(build=False)
    assert lib.run("import", f"file://{plain.root}", "--json").codes == []
    record = lib.json("skillc-imports.json")["skills"]["memo"]
    assert (record["commit"], record["license"]) == (commit, "BSD-3-Clause")
    lib.commit()
    entry = "skill-src/memo/SKILL.md"
    lib.write(entry, lib.read(entry).replace("One", "Mine"))
    lib.commit()
    plain.skill("skills/memo", "One.\n\nTwo.\n\nTheirs.\n", front="license: Proprietary\n")
    plain.remove("skills/memo/old.md")
    plain.commit(build=False)
    for library in (lib.clone(tmp_path / "mate"), lib):
        assert library.run("import", f"file://{plain.root}", "--json").codes == ["W_LICENSE"]
        assert library.read(entry).endswith("Mine.\n\nTwo.\n\nTheirs.\n")
        assert not (library / "skill-src/memo/old.md").exists()
    plain.skill("skills/memo", "Clash.\n\nTwo.\n\nTheirs.\n", front="license: Proprietary\n")
    plain.commit(build=False)
    before = lib.snapshot()
    assert "near line 6" in lib.run("import", f"file://{plain.root}", code=1).out
    assert lib.snapshot() == before


def test_a_service_manifest_merges_and_its_installed_service_runs(lib, project, tmp_path):
    text = "service: shop\ndescription: Sells.\n"
    text += "resources:\n  order:\n    datasetCode: o\n    actions:\n      list: {}\n"
    manifest = Library(tmp_path).write("shop.yaml", text)
    lib.run("import", manifest)
    lib.write("skill-src/shop/skill.service.yaml", text.replace("Sells", "Trades"))
    manifest.write_text(text + "      find: {}\n")
    lib.run("import", manifest)
    project.run("install", lib.root)
    assert "Trades" in project.run("service", "list").out
    assert "shop order find" in project.run("service", "show", "shop").out
    assert "filter" in project.run("service", "run", "shop", "order", "list", "--dry-run").out
