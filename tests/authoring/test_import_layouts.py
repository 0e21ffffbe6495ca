import shutil
import zipfile

import pytest


def outcome(result):
    return {skill["name"]: skill["destination"] for skill in result.json["skills"]}


def builds(library):
    assert library.run("build", "--json").json["diagnostics"] == []
    library.run("check")


def test_flat_category_and_plugin_layouts_keep_their_groups(lib, repo):
    repo.put("skills/flat")
    repo.put("skills/writing/essay")
    repo.put("plugins/db/skills/migrate")
    repo.put("plugins/solo/skills/solo")
    repo.write("skills/flat/scripts/run.sh", "#!/bin/sh\n", executable=True)
    repo.write("skills/flat/logo.png", b"\x89PNG\r\n\0\xff")
    before = repo.snapshot()
    assert outcome(lib.run("import", repo.root, "--json")) == {
        "flat": "skill-src/flat",
        "essay": "skill-src/writing/essay",
        "migrate": "skill-src/db/migrate",
        "solo": "skill-src/solo",
    }
    builds(lib)
    assert lib.snapshot("skills/flat") == repo.snapshot("skills/flat")
    assert repo.snapshot() == before and not (repo / ".skillc").exists()


def test_copies_and_symlinks_become_one_skill(lib, repo):
    repo.put("team/report")
    repo.write("team/report/notes.md", "Notes\n")
    shutil.copytree(repo / "team/report", repo / ".claude/skills/report")
    repo.link(".codex/skills/report", "../../team/report")
    repo.link(".gemini/skills/report/SKILL.md", "../../../team/report/SKILL.md")
    repo.link(".gemini/skills/gone/SKILL.md", "../../../team/gone/SKILL.md")
    result = lib.run("import", repo.root, "--json")
    [skill] = result.json["skills"]
    assert skill["origin"] == "team/report"
    assert skill["copies"] == [".claude/skills/report", ".codex/skills/report", ".gemini/skills/report"]
    assert result.codes == ["W_LICENSE", "W_NOT_IMPORTED"]


def test_a_host_folder_of_symlinks_to_its_sibling(lib, repo):
    repo.put(".agents/skills/report")
    repo.write("private.txt", "mine\n")
    repo.link(".agents/skills/report/leak.txt", "../../../private.txt")
    repo.link(".claude/skills/report", "../../.agents/skills/report")
    result = lib.run("import", repo / ".claude/skills", "--json")
    assert outcome(result) == {"report": "skill-src/report"}
    assert list(lib.snapshot("skill-src")) == ["skill-src/report/SKILL.md"]


def test_one_name_in_two_plugins_takes_each_plugins_name(lib, repo):
    repo.put("plugins/hub/skills/init", "Hub.\n")
    repo.put("plugins/hub/skills/run", "First [start](../init/SKILL.md#top).\n")
    repo.put("plugins/web/skills/init", "Web.\n")
    assert set(outcome(lib.run("import", repo.root, "--json"))) == {"hub-init", "web-init", "run"}
    builds(lib)
    assert "(../hub-init/SKILL.md#top)" in lib.read("skills/run/SKILL.md")
    assert lib.run("import", repo.root, "--json").json["present"] == 3


def test_inner_skills_move_out_and_a_sample_stays(lib, repo):
    repo.put("skills/db", "[tune](tuning/SKILL.md) [sample](assets/sample/SKILL.md) `[a](tuning/SKILL.md)`\n")
    repo.put("skills/db/tuning", "[up](../SKILL.md)\n", name="db-tuning")
    repo.write("skills/db/assets/sample/SKILL.md", "# No frontmatter\n")
    assert outcome(lib.run("import", repo.root, "--json")) == {
        "db": "skill-src/db",
        "db-tuning": "skill-src/db-tuning",
    }
    builds(lib)
    assert lib.read("skills/db/SKILL.md").endswith(
        "[tune](../db-tuning/SKILL.md) [sample](assets/sample/SKILL.sample.md) `[a](tuning/SKILL.md)`\n"
    )


def test_linked_files_outside_a_skill_become_shared_but_private_ones_do_not(lib, repo):
    links = (
        "[a](../../references/a.md) [b](../../../../.env) [c](../../secret.md) [d](../../../../README.md)\n"
    )
    repo.put("plugins/p/skills/one", links)
    repo.write("plugins/p/references/a.md", "See [b](b.md).\n")
    repo.write("plugins/p/references/b.md", "Back to [a](a.md).\n")
    for path in (".env", "plugins/p/secret.md", "README.md"):
        repo.write(path, "private\n")
    repo.write(".gitignore", "secret.md\n")
    lib.run("import", repo.root)
    lib.run("build")
    assert sorted(lib.snapshot("skills/one")) == [
        "skills/one/SKILL.md",
        "skills/one/_shared/p/references/a.md",
        "skills/one/_shared/p/references/b.md",
    ]
    assert lib.run("import", repo.root, "--json").json["present"] == 1


def test_what_has_one_meaning_is_mended_and_the_rest_is_skipped(lib, repo):
    repo.write(
        "bom/SKILL.md", b"\xef\xbb\xbf---\r\nname: bom\r\ndescription: Use when: asked\r\n---\r\nBody\r\n"
    )
    repo.write("lower/skill.md", "---\ndescription: Lower.\n---\n")
    repo.put("hook-dev", name="Hook Dev")
    repo.write("bare/SKILL.md", "# Nothing\n")
    repo.put("cut", description="Fixes issue #12")
    repo.put("contract")
    repo.write("contract/skill.contract.yaml", "verison: 1\n")
    repo.write("docs/skill.md", "# A page about skills\n")
    result = lib.run("import", repo.root, code=1)
    assert "Found 6 skills: imported 3, skipped 3." in result.out
    for name, code in (
        ("bare", "E_NO_FRONTMATTER"),
        ("cut", "E_COMMENT_CUTS_TEXT"),
        ("contract", "E_SCHEMA"),
    ):
        assert any(line.startswith(f"skipped  {name}:") and code in line for line in result.out.splitlines())
    builds(lib)
    assert (
        lib.read("skill-src/bom/SKILL.md")
        == '---\r\nname: bom\r\ndescription: "Use when: asked"\r\n---\r\nBody\r\n'
    )
    assert sorted(path.name for path in (lib / "skills").iterdir()) == ["bom", "hook-dev", "lower"]


def test_a_source_is_never_overwritten_and_as_keeps_both(lib, repo):
    lib.skill("mine/report")
    repo.put("report", "Theirs.\n")
    repo.put("other")
    before = lib.snapshot("skill-src/mine")
    assert "skill-src/mine/report has this name" in lib.run("import", repo.root, code=1).out
    lib.run("import", repo.root, "--as", "x", code=2)
    lib.run("import", repo.root, "--skill", "report", "--as", "their-report")
    builds(lib)
    assert lib.snapshot("skill-src/mine") == before
    assert lib.read("skills/their-report/SKILL.md").endswith("Theirs.\n")


def test_a_skill_and_a_group_of_one_name_do_not_nest(lib, repo):
    repo.put("skills/data")
    repo.put("plugins/data/skills/clean")
    lib.run("import", repo.root)
    builds(lib)


@pytest.mark.parametrize("form", ["zip", "url"])
def test_archives_and_git_urls(lib, repo, tmp_path, form):
    repo.put("skills/one")
    repo.write("skills/one/run.sh", "#!/bin/sh\n", executable=True)
    repo.commit(build=False)
    source = f"file://{repo.root}"
    if form == "zip":
        repo.git("archive", "--prefix=skills-main/", "-o", source := tmp_path / "skills.zip", "HEAD")
    assert outcome(lib.run("import", source, "--json")) == {"one": "skill-src/one"}
    builds(lib)
    assert lib.snapshot("skills") == repo.snapshot("skills")


def test_an_archive_that_is_one_nameless_skill(lib, tmp_path):
    with zipfile.ZipFile(tmp_path / "PDF Tools.zip", "w") as archive:
        archive.writestr("SKILL.md", "---\ndescription: Reads PDFs.\n---\n")
    assert outcome(lib.run("import", tmp_path / "PDF Tools.zip", "--json")) == {
        "pdf-tools": "skill-src/pdf-tools"
    }


def test_ignored_and_private_files_stay_behind(lib, repo, tmp_path):
    repo.put("skills/one")
    repo.put("drafts/secret")
    repo.put("node_modules/pkg/skills/theirs")
    repo.write(".gitignore", "drafts/\n*.key\n")
    repo.write("skills/one/api.key", "k")
    repo.write("skills/one/.env", "K=1")
    (tmp_path / "outside.txt").write_text("mine")
    repo.link("skills/one/outside.txt", tmp_path / "outside.txt")
    result = lib.run("import", repo.root, "--json")
    assert list(lib.snapshot("skill-src")) == ["skill-src/one/SKILL.md"]
    assert {d["path"] for d in result.json["diagnostics"] if d["code"] != "W_LICENSE"} == {
        "drafts",
        "skills/one/.env",
        "skills/one/api.key",
        "skills/one/outside.txt",
    }
    assert outcome(lib.run("import", repo / "drafts", "--json")) == {"secret": "skill-src/secret"}


def test_nothing_found_and_a_dry_run_write_nothing(repo, tmp_path):
    (empty := tmp_path / "empty").mkdir()
    assert repo.run("import", ".", "--json", cwd=empty, code=1).codes == ["E_NOTHING_FOUND"]
    repo.run("import", "missing", cwd=empty, code=2)
    repo.put("one")
    assert repo.run("import", repo.root, "--dry-run", "--json", cwd=empty).json["imported"] == 1
    assert not list(empty.iterdir())


def test_service_manifests_and_registries(lib, tmp_path):
    def manifest(code):
        return {
            "service": code,
            "description": "Orders.",
            "resources": {"order": {"datasetCode": "d1", "actions": {"list": {}}}},
        }

    lib.run("import", lib.write("one.json", manifest("shop")))
    lib.run("import", lib.write("registry.json", {"services": [manifest("shop-eu"), manifest("shop-us")]}))
    builds(lib)
    assert sorted(path.name for path in (lib / "skills").iterdir()) == ["shop", "shop-eu", "shop-us"]
    lib.run("import", lib.write("bad.json", {"name": "not a service"}), code=1)


def test_catalog_entries_need_a_known_licence(lib, repo):
    repo.write("open/SKILL.md", "---\nname: open\ndescription: Open.\nlicense: MIT\n---\nBody\n")
    repo.put("closed")
    repo.commit(build=False)
    lib.write(
        "knowledge/catalog/sources.yaml", {"sources": [{"id": "up", "repository": f"file://{repo.root}"}]}
    )
    lib.run("catalog", "collect")
    assert lib.run("import", "catalog:closed", "--json", code=1).codes == ["E_CATALOG_LICENSE"]
    assert outcome(lib.run("import", "catalog:open", "--json")) == {"open": "skill-src/open"}
