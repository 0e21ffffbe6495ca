import os
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

SKILLC = str(Path(sys.executable).with_name("skillc"))
REAL_ENVIRONMENT = dict(os.environ)  # from before the tests seal it


class Session:
    """The SDK's own client, for tests that are not async."""

    def __init__(self, portal, client, log):
        from mcp.extensions.skills.client import SkillsClientExtension

        self.wait, self.client, self.log = portal.call, client, log
        self.skills = client.extension(SkillsClientExtension)

    def call(self, tool, **arguments):
        return self.wait(self.client.call_tool, tool, arguments)

    def search(self, query, **more):
        result = self.call("search_skills", query=query, **more)
        assert not result.is_error, result.content
        return result.structured_content

    def found(self, query, **more):
        return [one["name"] for one in self.search(query, **more)["results"]]

    def read(self, name, **more):
        result = self.call("read_skill", name=name, **more)
        assert not result.is_error, result.content
        return "\n".join(block.text for block in result.content)

    def refusal(self, tool, **arguments):
        result = self.call(tool, **arguments)
        assert result.is_error, result.content
        return result.content[0].text

    def listed(self):
        return {skill.name: skill for skill in self.wait(self.skills.list_skills).skills}

    def verified(self, skill, path="SKILL.md"):
        return self.wait(self.skills.read_file, skill, path).content


@pytest.fixture
def connect(tmp_path):
    """Starts `skillc mcp` with some arguments, or connects to a `url`."""
    from anyio.from_thread import start_blocking_portal
    from mcp import Client, StdioServerParameters, stdio_client
    from mcp.extensions.skills.client import SkillsClientExtension

    with ExitStack() as stack:
        portal = stack.enter_context(start_blocking_portal())

        def start(*arguments, url=None, command=(SKILLC, "mcp")):
            program, *rest = map(str, (*command, *arguments))
            server = StdioServerParameters(command=program, args=rest, env=dict(os.environ), cwd=tmp_path)
            log = tmp_path / "server.log"
            transport = url or stdio_client(server, stack.enter_context(log.open("w")))
            client = Client(transport, extensions=[SkillsClientExtension()], read_timeout_seconds=120)
            return Session(portal, stack.enter_context(portal.wrap_async_context_manager(client)), log)

        yield start


@pytest.fixture(scope="session")
def embedding_model():
    """The folder of the default model, which is downloaded once, with the user's own settings."""
    fetch = (
        "from skillc.explore.routing.semantic import DEFAULT_MODEL, Model\n"
        "print(Model(DEFAULT_MODEL).identity[0][0])"
    )
    done = subprocess.run([sys.executable, "-c", fetch], env=REAL_ENVIRONMENT, capture_output=True, text=True)
    if "could not be fetched" in done.stderr:
        pytest.skip("the embedding model could not be downloaded")
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip()).parent
