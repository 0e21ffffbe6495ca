import importlib

import pytest

from support.library import Library

# Imported once here, not in each forked command.
for module in "adoption importing.importer renaming scaffold init taxonomy.drafting versions".split():  # noqa: SIM905
    importlib.import_module(f"skillc.author.editing.{module}")


class Repository(Library):
    """Someone's repository of skills, from before skillc."""

    def put(self, folder, body="Do the work.\n", name=None, description="Does a job."):
        name = folder.rpartition("/")[2] if name is None else name
        head = (f"name: {name}\n" if name else "") + f"description: {description}\n"
        self.write(f"{folder}/SKILL.md".lstrip("/"), f"---\n{head}---\n{body}")

    def link(self, path, target):
        (self / path).parent.mkdir(parents=True, exist_ok=True)
        (self / path).symlink_to(target)


@pytest.fixture
def repo(tmp_path):
    made = Repository.create(tmp_path / "upstream")
    made.remove("skill-src")
    return made
