"""One change costs the change. These count what is opened, and time nothing."""

import os
import sys

import pytest

from skillc.base import limits
from skillc.core.engine.build import build
from skillc.core.trees.work import WorkTree


def opened_by(lib, *arguments):
    def arm():
        def hook(event, given):
            if event == "open" and isinstance(given[0], str) and "/skill-src/" in given[0]:
                os.write(2, f"opened {given[0].partition('/skill-src/')[2]}\n".encode())

        sys.addaudithook(hook)
        from skillc.core.source import loader

        loader._load_tree = lambda tree, load=loader._load_tree: (
            os.write(2, b"opened everything\n"),
            load(tree),
        )[1]

    said = lib.run(*arguments, before=arm).err
    return {line.removeprefix("opened ") for line in said.splitlines() if line.startswith("opened ")}


@pytest.fixture
def built(lib):
    lib.write("skillc.yaml", "name: demo\n")
    lib.write("skill-src/_shared/rule.md", "Rule.\n")
    for name in ("alpha", "beta"):
        lib.skill(
            name, f"Does the {name} {name} job. Use when asked.", body="See [it](../_shared/rule.md).\n"
        )
    lib.commit()
    return lib


@pytest.mark.parametrize("command", ["build", "list", "graph", "lint", "knowledge list"])
def test_an_edited_body_loads_no_library(built, command):
    built.run(*command.split())
    built.write(
        "skill-src/alpha/SKILL.md", built.read("skill-src/alpha/SKILL.md").replace("See", "New.\nSee")
    )
    assert "everything" not in opened_by(built, *command.split())
    built.skill("alpha", "Does something else. Use when asked.")
    assert "everything" in opened_by(built, *command.split())


def test_an_edited_shared_file_reaches_its_copies_alone(built):
    built.append("skill-src/_shared/rule.md", "More.\n")
    assert "everything" not in opened_by(built, "build")
    built.commit(build=False)
    built.run("check", "--rev", "HEAD")


def test_explain_gives_the_cause_of_each_file(built):
    built.append("skill-src/alpha/SKILL.md", "More.\n")
    built.skill("beta", "Does something else.", body="See [it](../_shared/rule.md).\n")
    reasons = {one["path"]: one["reason"] for one in built.run("build", "--json").json["changes"]}
    assert reasons["skills/alpha/SKILL.md"] == "skill-src/alpha/SKILL.md changed"
    assert reasons["build/index.json"] == "skill-src/beta/SKILL.md changed"


def test_a_diff_starts_from_the_last_one(built, tmp_path):
    built.write("evals/datasets/d.yaml", {"examples": [{"prompt": "brew tea", "expectedAtoms": ["beta"]}]})
    for number, description in enumerate(("Paints walls.", "Brews tea.", "Mends shoes.")):
        built.skill("beta", description)
        built.commit()
        clone = built.clone(tmp_path / f"clone-{number}")
        assert built.run("diff", "--json").json == clone.run("diff", "--json").json
    assert built.run("diff", "--json").json["flips"]


def test_a_lost_cache_file_only_costs_time(lib):
    for number in range(400):
        lib.skill(f"skill-{number}", f"Does job {number}. " * 50)
    listed = lib.run("list").out
    large = list((lib / ".skillc/cache").glob("snapshot-*"))
    assert large
    lib.run("build")
    for file in (lib / ".skillc/cache").glob("snapshot-*"):
        file.unlink()
    lib.append("skill-src/skill-1/SKILL.md", "More.\n")
    assert lib.run("list").out == listed
    lib.run("build")
    lib.run("check")


def test_explain_looks_past_a_change_in_gits_settings(built):
    built.git("config", "user.name", "Other")
    built.skill("beta", "Does something else.")
    reasons = {one["path"]: one["reason"] for one in built.run("build", "--json").json["changes"]}
    assert reasons["skills/beta/SKILL.md"] == reasons["build/index.md"] == "skill-src/beta/SKILL.md changed"


@pytest.mark.parametrize(
    "replaced", ["skills", "skills/alpha", "skills/alpha/SKILL.md", "build/manifest.json"]
)
def test_a_save_does_not_write_through_an_output_that_became_a_symlink(built, tmp_path, replaced):
    """`saved` is what a watcher passes, which has seen nothing of the outputs."""
    assert not build(tree := WorkTree(str(built.root), writable=True)).failed()
    (built / replaced).rename(tmp_path / "outside")
    (built / replaced).symlink_to(tmp_path / "outside")
    built.append("skill-src/alpha/SKILL.md", "More.\n")
    before = built.snapshot()
    assert build(tree, saved=["skill-src/alpha/SKILL.md"]).failed()
    assert built.snapshot() == before and "More." not in built.read("skills/alpha/SKILL.md")


def test_staging_does_not_make_lint_read_every_skill(built):
    built.write(".gitignore", "*.log\n")
    built.write("skill-src/alpha/run.log", "Ignored, so the index is consulted.\n")
    built.run("lint")
    built.git("add", "-A")
    assert "beta/SKILL.md" not in opened_by(built, "lint")
    built.git("add", "-f", "skill-src/alpha/run.log")
    built.run("build")
    assert (built / "skills/alpha/run.log").exists()


def test_each_template_makes_its_own_imports(lib):
    lib.write("skill-src/_shared/outer.j2", '{% import "local.j2" as own %}{% set word = own.word %}')
    for name in ("alpha", "beta"):
        body = '{% import "outer.j2" as outer %}{{ outer.word }}\n'
        lib.write(f"skill-src/{name}/SKILL.md.j2", f"---\nname: {name}\ndescription: D.\n---\n{body}")
        lib.write(f"skill-src/{name}/local.j2", f'{{% set word = "of {name}" %}}')
    lib.run("build")
    assert lib.read("skills/beta/SKILL.md").endswith("of beta\n")


def test_a_link_that_an_absolute_link_leads_through(built):
    for version in ("one", "two"):
        built.write(f"skill-src/_shared/{version}.md", version)
    (current := built / "skill-src/_shared/current.md").symlink_to("one.md")
    (built / "skill-src/alpha/notes.md").symlink_to(current)
    built.run("build")
    current.unlink()
    current.symlink_to("two.md")
    built.run("build")
    assert built.read("skills/alpha/notes.md") == "two"


def test_a_manifest_too_long_to_read_at_once_is_still_known(built):
    def shrink():
        limits.MARKDOWN_BYTES = 1000

    assert len(built.read("build/manifest.json")) > 1000
    for _ in range(2):
        built.append("skill-src/alpha/SKILL.md", "More.\n")
        built.run("build", before=shrink)
    assert "everything" not in opened_by(built, "build")
