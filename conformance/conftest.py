"""Runs real agent hosts: pinned copies only, with an empty environment and no network but loopback."""

import os
import sys
from pathlib import Path

import pytest

from conformance import programs
from support.library import Library


def pytest_addoption(parser):
    parser.addoption(
        "--library",
        type=Path,
        default=os.environ.get("SKILLC_TEST_LIBRARY"),
        help="a library of real skills, with a skill-src/ (default: $SKILLC_TEST_LIBRARY)",
    )


def pytest_configure(config):
    config.option.reportchars += "s"  # a part that skips says why


@pytest.fixture(scope="session")
def real_library(request):
    if not (path := request.config.getoption("--library")):
        pytest.skip("no real skills were given: make conformance ARGS=--library=DIR")
    return request.config.invocation_params.dir / path


@pytest.fixture(scope="session", autouse=True)
def host_programs(tmp_path_factory):
    """The folder that is the whole PATH. Once this has run, nothing can be downloaded."""
    if sys.platform != "linux":
        pytest.exit("conformance needs Linux, for a network namespace", 2)
    home, folder = tmp_path_factory.mktemp("home"), tmp_path_factory.mktemp("bin")
    programs.link_programs(folder)
    for download in programs.DOWNLOADS:
        download()
    try:
        programs.leave_network()
    except OSError as error:
        pytest.exit(f"cannot make a network namespace ({error}), and no host is run without one", 2)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")
    kept = {name: value for name, value in os.environ.items() if name.startswith(("PYTEST", "SKILLC_TEST"))}
    os.environ.clear()
    os.environ.update(kept, HOME=str(home), PATH=str(folder), GIT_CONFIG_NOSYSTEM="1", SKILLC_DEBUG="1")
    return folder


@pytest.fixture
def lib(tmp_path):
    """An empty library in a new Git repository."""
    return Library.create(tmp_path / "library")
