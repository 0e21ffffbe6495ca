import importlib

import pytest

from support.library import Library

# Imported once here, not in each forked command.
for module in ("cli.ship.install", "cli.ship.publish", "ship.publish", "ship.package"):
    importlib.import_module(f"skillc.{module}")


@pytest.fixture
def source(lib):
    """A committed library: two skills in a pack, and one outside it."""
    lib.write("skillc.yaml", "version: 1.0.0\n")
    lib.skill("alpha", body="Run [it](scripts/run.sh).\n", contract={"permissions": {"shell": "allowlisted"}})
    lib.write("skill-src/alpha/scripts/run.sh", "#!/bin/sh\necho hi\n", executable=True)
    lib.skill("beta", "Sorts the post into trays.", body="See [notes](notes.md).\n")
    lib.write("skill-src/beta/notes.md", "Notes.\n")
    lib.skill("gamma", "Waters the garden at dusk.")
    lib.write("packs/duo.yaml", {"atoms": ["alpha", "beta"]})
    lib.commit()
    return lib


@pytest.fixture
def project(tmp_path):
    (tmp_path / "project").mkdir()
    project = Library(tmp_path / "project")
    project.git("init", "-q", "--template=")
    project.write("README.md", "A project.\n")
    return project


class Plain(Library):
    """A repository of skills that is no library."""

    def skill(self, folder, body="Do the work.\n", front=""):
        name = folder.rpartition("/")[2]
        self.write(
            f"{folder}/SKILL.md", f"---\nname: {name}\ndescription: Does the {name} job.\n{front}---\n{body}"
        )


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "plain").mkdir()
    plain = Plain(tmp_path / "plain")
    plain.git("init", "-q", "--template=", "-b", "main")
    return plain


@pytest.fixture
def registry(tmp_path):
    (tmp_path / "registry.git").mkdir()
    registry = Library(tmp_path / "registry.git")
    registry.git("init", "-q", "--bare", "--template=")
    return registry
