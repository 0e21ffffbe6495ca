import importlib
import shutil

import pytest

from support.governed import DEV, HELD_OUT, SKILLS, Governed

# Imported once here, not in each forked command.
for module in ("attempts", "approvals", "decisions", "measure", "summary", "timeline"):
    importlib.import_module(f"skillc.govern.{module}")
for module in (
    "cli.govern.diff",
    "cli.govern.proposal",
    "cli.evaluate.security",
    "evaluate.lint.library",
    "core.source.discovery",
):
    importlib.import_module(f"skillc.{module}")


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    plain = Governed.create(tmp_path_factory.mktemp("plain") / "library")
    for name in SKILLS:
        plain.edit(name)
    plain.commit("Start")
    graded = copy(plain, tmp_path_factory.mktemp("graded"))
    graded.dataset("held", "test", HELD_OUT)
    graded.dataset("dev", "dev", DEV)
    graded.write("evals/gates.yaml", {"minimum": {"atomHit1": 0.5}})
    graded.run("eval", "routing", "--record")
    graded.commit("Add evaluations")
    return plain, graded


def copy(library, folder):
    return Governed(
        shutil.copytree(library.root, folder / "library", ignore=shutil.ignore_patterns(".skillc"))
    )


@pytest.fixture
def repo(originals, tmp_path):
    """Three bare skills, built and committed."""
    return copy(originals[0], tmp_path)


@pytest.fixture
def graded(originals, tmp_path):
    """The same, with a dev set, a held-out set, a floor and a baseline."""
    return copy(originals[1], tmp_path)
