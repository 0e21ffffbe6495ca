"""What users stored with the first release still works.

Each fixture is the `git fast-export` of a repository that commit cb595e0 wrote. Never make them again.
"""

import subprocess
from pathlib import Path

import pytest

from support.governed import Governed


@pytest.fixture
def stored(tmp_path):
    found = {}
    for name in ("library", "registry", "project"):
        (folder := tmp_path / name).mkdir()
        repository = found[name] = Governed(folder)
        repository.git("init", "-q", *["--bare"] * (name == "registry"))
        stream = Path(__file__).with_name("release-1") / f"{name}.export"
        subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream.read_bytes(), check=True)
        if name != "registry":
            repository.git("reset", "-q", "--hard")
    return found


def test_a_library_and_its_bundles(stored):
    lib = stored["library"]
    for command in ("check", "check --rev HEAD", "gate", "lint", "verify dist", "catalog stats"):
        lib.run(*command.split())
    lib.run("build")
    lib.run("package", "--out", "dist")
    assert lib.git("status", "--short") == ""


def test_a_proposal_with_its_approval(stored):
    lib = stored["library"]
    assert lib.violations() == []
    lib.decide("promote")
    lib.save()
    lib.decide("rollback")
    assert "Bash" not in lib.read("skills/pdf-merge/SKILL.md")


def test_a_registry_and_a_lock_file(stored):
    project = stored["project"]
    installed = project.snapshot()
    project.run("verify", ".")
    project.remove(".claude")
    project.run("install", "--frozen")
    project.run("update")
    assert project.snapshot() == installed
    result = stored["library"].run("publish", stored["registry"].root, "--confirm-warnings", "--json").json
    assert [skill["new"] for skill in result["skills"]] == [False, False]
