import json

import pytest

from support.library import Library


class Repository(Library):
    """One that ships its skills from where they are written."""

    def put(self, folder, body="Do the work.\n", front="", description=None):
        name = folder.rpartition("/")[2] or "top"
        about = json.dumps(description or f"Does the {name} job. Use when asked for it.")
        entry = f"---\nname: {name}\ndescription: {about}\n{front}---\n{body}"
        self.write(f"{folder}/SKILL.md".lstrip("/"), entry)

    def plugin(self, name, version="1.0.0", **more):
        self.write(f"plugins/{name}/.claude-plugin/plugin.json", {"name": name, "version": version, **more})

    def marketplace(self, *names):
        entries = [{"name": name, "source": f"./plugins/{name}", "version": "1.0.0"} for name in names]
        market = {"name": "market", "owner": {"name": "Us"}, "plugins": entries}
        self.write(".claude-plugin/marketplace.json", market)

    def adopt(self):
        self.commit(build=False)
        said = self.run("init").out
        self.commit()
        self.run("check")
        return said

    def names(self):
        return [skill["name"] for skill in self.json("build/index.json")["skills"]]


@pytest.fixture
def repo(tmp_path):
    (found := Repository(tmp_path / "repo")).root.mkdir()
    found.git("init", "-q", "--template=", "-b", "main")
    return found


@pytest.fixture
def market(repo):
    """Two adopted plugins, which both have a skill `init`."""
    for name in ("red", "blue"):
        repo.plugin(name)
        repo.put(f"plugins/{name}/skills/init", description=f"Sets up the {name} {name} brush. Use at first.")
        repo.put(f"plugins/{name}/skills/{name}-paint")
    repo.write("plugins/red/commands/go.md", "---\ndescription: Goes.\n---\nGo.\n")
    repo.write("plugins/red/agents/critic.md", "---\nname: critic\ndescription: Finds fault.\n---\nLook.\n")
    repo.marketplace("red", "blue")
    repo.adopt()
    return repo
