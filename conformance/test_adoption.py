"""Hosts and installers see the same plugins and skills before and after a repository is adopted."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conformance.test_installer import installer
from support.library import Library


def run(command, folder, home):
    home.mkdir(exist_ok=True)
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "DISABLE_TELEMETRY": "1", "NO_COLOR": "1"}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=120).stdout


def seen_by_hosts(root, home):
    shutil.rmtree(home, ignore_errors=True)
    listing = run([installer() / ".bin/skills", "add", root, "--list"], root.parent, home)
    claude = [
        json.loads(run(["claude", "plugin", "validate", folder, "--json"], root.parent, home))
        for folder in (root, *sorted(root.glob("plugins/*/"))[:12])
    ]
    run(["codex", "plugin", "marketplace", "add", root], root.parent, home)
    offered = run(["codex", "plugin", "list"], root.parent, home)
    for plugin in re.findall(r"(?m)^\s*([\w-]+@[\w-]+)", offered)[:12]:
        run(["codex", "plugin", "add", plugin], root.parent, home)
    prompt = run(["codex", "debug", "prompt-input", "hi"], root, home)
    return {
        "installer": re.findall(r"(?m)^│ {4}(\S+)$", listing),
        "claude": [(one.get("success"), one.get("provides")) for one in claude],
        "codex plugins": re.findall(r"(?m)^\s*([\w-]+@[\w-]+)", offered),
        "codex skills": re.findall(r"\\n- ([\w:-]+)", prompt),
    }


@pytest.mark.parametrize("given", ["", *os.environ.get("SKILLC_TEST_REPOSITORIES", "").split()])
def test_users_notice_nothing(tmp_path, given):
    repo = Library(tmp_path / "repo")
    if given:
        shutil.copytree(Path(given), repo.root, symlinks=True)
    else:
        repo.write(
            "plugins/kit/skills/one/SKILL.md", "---\nname: one\ndescription: Does one thing.\n---\nGo.\n"
        )
        repo.write("plugins/kit/.claude-plugin/plugin.json", {"name": "kit", "version": "1.0.0"})
        entry = {"name": "kit", "source": "./plugins/kit"}
        repo.write(
            ".claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "Us"}, "plugins": [entry]}
        )
    repo.git("init", "-q")
    repo.commit(build=False)
    before = seen_by_hosts(repo.root, tmp_path / "home")
    print(given, {host: len(found) for host, found in before.items()})
    assert before["installer"] and before["codex skills"]
    repo.run("init")
    repo.commit()
    assert seen_by_hosts(repo.root, tmp_path / "home") == before
