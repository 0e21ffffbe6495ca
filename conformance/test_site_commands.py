"""Each install command that the site shows, run as it is shown, by the real installer."""

import os
import subprocess

import pytest

from conformance.test_installer import installer
from support.library import Library
from support.samples import full_library
from support.site import install_commands, marketplace

ADDRESS = "https://git.invalid/team/skills.git"


def compiled(lib):
    full_library(lib)


def one_plugin_a_pack(lib):
    full_library(lib)
    lib.write("skillc.yaml", {"name": "demo", "plugins": "packs"})


@pytest.mark.parametrize(
    ("make", "page", "text", "installers"),
    [
        (
            compiled,
            "skills/beta/index.html",
            "name: beta",
            "skillc, Claude Code, Codex, Gemini CLI, npx skills",
        ),
        (compiled, "plugins/demo/index.html", "name: alpha", "Claude Code, Codex, Gemini CLI, skillc"),
        (one_plugin_a_pack, "packs/flow.html", "name: pack-flow", "skillc, Claude Code, Codex, npx skills"),
        (
            marketplace,
            "skills/garden-init/index.html",
            "For garden.",
            "skillc, Claude Code, Codex, Gemini CLI",
        ),
    ],
)
def test_the_command_installs(lib, tmp_path, make, page, text, installers):
    make(lib)
    lib.commit()
    lib.run("site", "--source", ADDRESS)
    commands = install_commands(lib, page)
    assert ", ".join(commands) == installers
    for number, command in enumerate(commands.values()):
        home = Library.create(tmp_path / f"home-{number}")
        home.write(".gitconfig", f'[url "{lib.root.as_uri()}"]\ninsteadOf = {ADDRESS}\n')
        env = {"PATH": os.environ["PATH"], "HOME": str(home.root), "DISABLE_TELEMETRY": "1"}
        # In place of the answers that a person gives.
        if command.startswith("npx"):
            command = command.replace("npx skills", f"{installer()}/.bin/skills") + " --yes --agent codex"
        elif command.startswith("gemini"):
            command += " --consent"
        done = subprocess.run(
            ["sh", "-ec", command],
            cwd=home.root,
            env=env,
            input="y\n",
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        # Adding a marketplace alone leaves a clone of it.
        entries = [path for path in home.root.rglob("SKILL.md") if "marketplaces" not in path.parts]
        assert any(text in path.read_text() for path in entries), (command, done.stdout)
