import os
import shutil
import sys

import pytest

from support.library import Library

# The only programs that a test can find, so that none runs an agent host that this machine has.
PROGRAMS = "git sh bash env cat sleep make ssh-keygen sed uname basename dirname rm mkdir true false"
REAL_PATH = os.environ["PATH"]


@pytest.fixture(scope="session", autouse=True)
def sealed_environment(tmp_path_factory):
    home, programs = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("bin")
    for name in PROGRAMS.split():
        if found := shutil.which(name):
            (programs / name).symlink_to(found)
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"
        "[gc]\nauto = 0\n[core]\nfsync = none\n"
    )
    kept = {name: value for name, value in os.environ.items() if name.startswith(("PYTEST", "SKILLC_TEST"))}
    os.environ.clear()
    os.environ.update(
        kept,
        HOME=str(home),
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
