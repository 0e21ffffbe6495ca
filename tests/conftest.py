import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.library import Library

# The only programs that a test can find, so that none runs an agent host that this machine has.
PROGRAMS = (
    "git git-lfs sh bash env cat sleep make ssh-keygen sed tr uname basename dirname rm mkdir true false"
)
REAL_PATH = os.environ["PATH"]
KEPT_VARIABLES = ("PYTEST", "SKILLC_TEST", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TEMP", "TMP")
WINDOWS = sys.platform == "win32"
POSIX_ONLY = r"symlink|mkfifo|chmod|umask|executable=True|signal\.|\.terminate\(|#!/bin"


def pytest_runtest_setup(item):
    if WINDOWS and (found := re.search(POSIX_ONLY, inspect.getsource(item.function))):
        pytest.skip(f"Windows has no {found[0]}")


@pytest.fixture(scope="session", autouse=True)
def sealed_environment(tmp_path_factory):
    home, programs = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("bin")
    found = {name: path for name in PROGRAMS.split() if (path := shutil.which(name))}
    if WINDOWS:  # Git's programs need the libraries beside them
        programs = os.pathsep.join(dict.fromkeys(map(os.path.dirname, found.values())))
    else:
        for name, path in found.items():
            (programs / name).symlink_to(path)
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        "[gc]\nauto = 0\n[core]\nfsync = none\n"
    )
    kept = {name: value for name, value in os.environ.items() if name.startswith(KEPT_VARIABLES)}
    os.environ.clear()
    os.environ.update(
        kept,
        HOME=str(home),
        USERPROFILE=str(home),
        PATH=f"{os.path.dirname(sys.executable)}{os.pathsep}{programs}",
        GIT_CONFIG_NOSYSTEM="1",
        SKILLC_DEBUG="1",
    )


@pytest.fixture(scope="session")
def find_program():
    """Look for a program that is not an agent host, such as a browser, on the real PATH."""
    return lambda name: shutil.which(name, path=REAL_PATH)


@pytest.fixture
def lib(tmp_path):
    """An empty library in a new Git repository."""
    return Library.create(tmp_path / "library")


@pytest.fixture
def current_git(monkeypatch):
    """Git 2.45 or later, for reftable: the one on PATH, or else in the folder that SKILLC_TEST_GIT names."""
    if folder := os.environ.get("SKILLC_TEST_GIT"):
        programs = Path(os.environ["HOME"], "current-git")
        if not programs.exists():
            programs.mkdir()
            (programs / "git").symlink_to(Path(folder, "git"))
        monkeypatch.setenv("PATH", f"{programs}{os.pathsep}{os.environ['PATH']}")
    version = subprocess.run(["git", "--version"], capture_output=True, text=True).stdout.split()[2]
    if tuple(map(int, version.split(".")[:2])) < (2, 45):
        pytest.skip("needs Git 2.45; set SKILLC_TEST_GIT to the folder of one")


@pytest.fixture
def git_config(tmp_path, monkeypatch):
    """Sets a global Git setting, for this test alone."""
    shutil.copy(Path(os.environ["HOME"], ".gitconfig"), file := tmp_path / "gitconfig")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(file))
    return lambda key, value: subprocess.run(["git", "config", "--global", key, str(value)], check=True)
