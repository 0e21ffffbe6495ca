"""Every command in the kinds of Git repository that people have."""

import shlex
import shutil

import pytest

from support.governed import Governed
from support.library import Library

ROT13 = "tr A-Za-z N-ZA-Mn-za-m"


@pytest.fixture
def project(tmp_path):
    return Library.create(tmp_path / "project")


def agrees(lib):
    """Change a skill and commit, and see every check pass."""
    lib.append("skill-src/alpha/SKILL.md", "More.\n")
    lib.commit()
    for command in (
        "check",
        "check --staged",
        "check --rev HEAD",
        "check --rev HEAD^",
        "proposal check",
        "diff",
    ):
        lib.run(*command.split())


@pytest.mark.parametrize("option", ["--object-format=sha256", "--ref-format=reftable"])
def test_newer_repository_formats(current_git, tmp_path, project, option):
    lib = Governed.create(tmp_path / "library", git=False)
    lib.git("init", "-q", option)
    lib.skill("alpha")
    lib.commit()
    agrees(lib)
    lib.skill("alpha", body="Changed.\n")
    lib.propose(target="alpha")
    lib.save()
    lib.decide("promote")
    lib.save()
    lib.decide("rollback")
    assert "More." in lib.read("skills/alpha/SKILL.md")
    lib.save()
    lib.git("init", "-q", "--bare", option, registry := tmp_path / "registry.git")
    lib.run("publish", registry, "--confirm-warnings")
    for source in (registry, f"file://{lib.root}"):
        project.run("install", source, "--yes")
        project.run("uninstall", "--all")
    project.run("import", f"file://{lib.root}")


def test_a_partial_clone_fetches_what_it_lacks(lib, tmp_path):
    lib.skill("alpha")
    lib.skill("beta")
    lib.commit()
    for name in ("alpha", "beta"):
        lib.append(f"skill-src/{name}/SKILL.md", "Later.\n")
    lib.commit()
    lib.git("config", "uploadpack.allowFilter", "true")
    lib.git("clone", "-q", "--filter=blob:none", f"file://{lib.root}", tmp_path / "clone")
    clone = Library(tmp_path / "clone")
    assert "?" in clone.git("rev-list", "--objects", "--missing=print", "HEAD")
    clone.run("check", "--rev", "HEAD^")
    agrees(clone)


@pytest.mark.parametrize("left_out", ["skill-src/beta", "skill-src/alpha/data", "packs", "skill-src", None])
def test_a_sparse_checkout_stops_the_build_with_a_fix_that_works(lib, left_out):
    lib.skill("alpha")
    lib.skill("beta")
    lib.write("skill-src/alpha/data/a.txt", "a")
    lib.write("packs/flow.yaml", {"atoms": ["alpha"]})
    lib.write("skillc.yaml", "")
    lib.commit()
    cone = ("--cone", "skill-src/alpha", "packs", "skills", ".agents", ".claude", "build")
    lib.git("sparse-checkout", "set", *(("--no-cone", "/*", f"!/{left_out}/") if left_out else cone))
    before = lib.snapshot()
    [found] = lib.run("build", "--json", code=1).json["diagnostics"]
    assert found["code"] == "E_NOT_FETCHED" and lib.snapshot() == before
    lib.run("check", "--staged")
    lib.git(*shlex.split(found["fix"].split("`")[1])[1:])
    assert lib.run("build", "--json").json["changes"] == []


def test_a_submodule_is_a_source_once_it_is_fetched(lib, tmp_path, git_config, project):
    git_config("protocol.file.allow", "always")
    upstream = Library.create(tmp_path / "upstream")
    upstream.skill("vendored")
    upstream.commit(build=False)
    lib.skill("alpha")
    lib.git("submodule", "add", "-q", "../upstream", "skill-src/vendor")
    lib.commit()
    agrees(lib)
    upstream.append("skill-src/vendored/SKILL.md", "Newer.\n")
    upstream.commit(build=False)
    lib.git("submodule", "update", "-q", "--remote")
    lib.commit()
    assert "vendored" in lib.run("diff").out
    project.run("install", f"file://{lib.root}", "--yes")
    assert project.read(".claude/skills/vendored/SKILL.md").endswith("Newer.\n")
    clone = lib.clone(tmp_path / "clone")
    [found] = clone.run("build", "--json", code=1).json["diagnostics"]
    assert clone.git("status", "--short") == ""
    clone.git(*shlex.split(found["fix"].split("`")[1])[1:])
    assert clone.run("build", "--json").json["changes"] == []


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
@pytest.mark.parametrize("pattern", ["*.png", "skill-src/**/*.png"])
def test_git_lfs(lib, tmp_path, git_config, project, monkeypatch, pattern):
    picture = bytes(range(256)) * 20
    lib.git("lfs", "install", "--skip-repo")
    lib.git("lfs", "track", pattern)
    lib.skill("alpha", body="![p](p.png)\n")
    lib.write("skill-src/alpha/p.png", picture)
    lib.commit()
    agrees(lib)
    project.run("install", f"file://{lib.root}")
    assert (project / ".claude/skills/alpha/p.png").read_bytes() == picture
    monkeypatch.setenv("GIT_LFS_SKIP_SMUDGE", "1")
    clone = lib.clone(tmp_path / "clone")
    clone.run("check")
    clone.run("lint")
    assert clone.run("package", "--out", "dist", "--json", code=1).codes == ["E_NOT_FETCHED"]
    clone.remove("skills")
    assert clone.run("build", "--json", code=1).codes == ["E_NOT_FETCHED"]
    clone.git("lfs", "pull")
    clone.run("build")
    assert (clone / "skills/alpha/p.png").read_bytes() == picture


@pytest.mark.parametrize(
    ("rule", "typed", "checked_out"),
    [
        ("*.dat text eol=crlf", b"a\r\nb\r\n", b"a\r\nb\r\n"),
        ("*.dat text eol=crlf", b"a\nb\n", b"a\r\nb\r\n"),
        ("skill-src/**/*.dat eol=crlf", b"a\r\nb\r\n", b"a\r\nb\r\n"),
        ("*.dat working-tree-encoding=UTF-16LE", "é\n".encode("utf-16-le"), "é\n".encode("utf-16-le")),
        ("*.dat filter=crypt", b"plain\n", b"plain\n"),
        ("*.dat filter=strip", b"kept\nlocal\n", b"kept\n"),
        ("skill-src/**/*.dat filter=strip", b"kept\nlocal\n", b"kept\n"),
    ],
)
def test_conversions(lib, tmp_path, git_config, project, rule, typed, checked_out):
    for key, command in {"crypt.clean": ROT13, "crypt.smudge": ROT13, "strip.clean": "sed /local/d"}.items():
        git_config(f"filter.{key}", command)
    lib.write(".gitattributes", rule + "\n")
    lib.skill("alpha")
    lib.write("skill-src/alpha/x.dat", typed)
    lib.commit()
    agrees(lib)
    clone = lib.clone(tmp_path / "clone")
    assert clone.run("build", "--json").json["changes"] == []
    lib.run("package", "--out", "dist")
    project.run("install", f"file://{lib.root}")
    for file in (clone / "skill-src/alpha", lib / "dist/alpha", project / ".claude/skills/alpha"):
        assert (file / "x.dat").read_bytes() == checked_out


@pytest.mark.parametrize(
    ("rules", "exposed"),
    [
        ("skill-src/**/x.dat", "skills/alpha/x.dat"),
        ("SKILL.md", "build/index.json"),
        ("**/_shared/*", "SKILL.md"),
    ],
)
def test_what_a_filter_encrypts_is_not_written_outside_it(lib, git_config, rules, exposed):
    git_config("filter.crypt.clean", ROT13)
    git_config("filter.crypt.smudge", ROT13)
    lib.write(".gitattributes", f"{rules} filter=crypt\n")
    lib.skill("alpha")
    lib.write("skill-src/alpha/x.dat", "hidden\n")
    lib.write("skill-src/_shared/part.md", "hidden\n")
    lib.write("skill-src/beta/SKILL.md.j2", "---\ndescription: B.\n---\n{% include 'part.md' %}")
    result = lib.run("build", "--json", code=1)
    assert result.codes == ["E_UNFILTERED_OUTPUT"] and exposed in result.out
    assert not (lib / "skills").exists()


def test_what_a_filter_encrypts_is_not_published(lib, tmp_path, git_config):
    git_config("filter.crypt.clean", ROT13)
    git_config("filter.crypt.smudge", ROT13)
    lib.skill("alpha", body="See [x](x.dat).\n")
    lib.write("skill-src/alpha/.gitattributes", "x.dat filter=crypt\n")
    lib.write("skill-src/alpha/x.dat", "classified\n")
    lib.commit()
    lib.git("init", "-q", "--bare", tmp_path / "registry.git")
    assert "E_UNFILTERED_OUTPUT" in lib.run("publish", tmp_path / "registry.git", "--json", code=1).codes
    lib.run("site")
    lib.run("package", "--out", "dist")
    lib.git("add", "-A")
    assert lib.git("grep", "--cached", "classified", check=False) == ""
    assert ".zip" not in lib.git("ls-files")


def test_a_sparse_clone_keeps_its_generated_manifests(lib, tmp_path):
    lib.write("skillc.yaml", "name: kit\n")
    lib.skill("alpha")
    lib.commit()
    clone = lib.clone(tmp_path / "clone", "--sparse")
    clone.git("sparse-checkout", "add", "skill-src")
    found = clone.run("build", "--json", code=1).json["diagnostics"]
    assert {one["code"] for one in found} == {"E_NOT_FETCHED"}
    clone.run("clean", code=1)
    for one in found:
        clone.git(*shlex.split(one["fix"].split("`")[1])[1:])
    clone.run("build")
    assert clone.snapshot() == lib.snapshot()


def test_a_checkout_with_no_symlinks_builds_the_same_outputs(lib, tmp_path):
    lib.skill("alpha")
    lib.skill("beta")
    lib.write("skill-src/alpha/docs/guide.md", "The guide.\n")
    (lib / "skill-src/beta/guide.md").symlink_to("../alpha/docs/guide.md")
    (lib / "skill-src/beta/docs").symlink_to("../alpha/docs")
    lib.commit()
    clone = lib.clone(tmp_path / "clone", "-c", "core.symlinks=false")
    clone.run("check")
    clone.run("build")
    clone.append("skill-src/alpha/docs/guide.md", "More.\n")
    clone.run("build")
    assert (
        clone.read("skills/beta/guide.md") == clone.read("skills/beta/docs/guide.md") == "The guide.\nMore.\n"
    )


def test_a_nested_clone_that_is_staged_as_a_bare_link_fails_for_its_author(lib):
    inner = Library.create(lib / "skill-src/vendor")
    inner.skill("alpha")
    inner.commit(build=False)
    lib.run("build")
    lib.git("add", "-A")
    assert "git submodule add" in lib.run("check", "--staged", code=1).text
