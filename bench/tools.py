"""Installs other programs into `.tools/` when a benchmark or a conformance run first needs them."""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
OLDEST_NODE = 26


@cache
def node_folder() -> Path:
    """The folder of a recent enough `node`: this machine's, or else one from conda-forge."""
    own = TOOLS / "node" / "bin"
    if (own / "node").exists():
        return own
    if node := shutil.which("node"):
        version = subprocess.run([node, "--version"], capture_output=True, text=True, check=True).stdout
        if int(version.lstrip("v").partition(".")[0]) >= OLDEST_NODE:
            return Path(node).parent
    return conda_package("node", "nodejs=26")


def conda_package(name: str, requirement: str) -> Path:
    """Install from conda-forge, and return the folder of its programs."""
    if not (TOOLS / name / "bin").exists():
        if not shutil.which("micromamba"):
            raise SystemExit(f"this needs {requirement}; install it, or micromamba, which can fetch it")
        _install(["micromamba", "create", "-qy", "-p", TOOLS / name, "-c", "conda-forge", requirement])
    return TOOLS / name / "bin"


def npm_package(package: str, version: str) -> Path:
    """Install one pinned package without running its scripts, and return its `node_modules`."""
    folder = TOOLS / f"npm-{package.strip('@').replace('/', '-')}-{version}"
    if not (folder / ".ready").exists():
        path = {"PATH": f"{node_folder()}{os.pathsep}{os.environ['PATH']}"}
        _install(
            ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, f"{package}@{version}"],
            path,
        )
        (folder / ".ready").touch()
    return folder / "node_modules"


def python_package(package: str, version: str) -> Path:
    """Install one pinned package in an environment of its own, and return the folder of its programs."""
    folder = TOOLS / f"pip-{package}-{version}"
    if not (folder / ".ready").exists():
        _install([sys.executable, "-m", "venv", folder])
        _install([folder / "bin" / "python", "-m", "pip", "install", "--quiet", f"{package}=={version}"])
        (folder / ".ready").touch()
    return folder / "bin"


def _install(command: list[str | Path], env: dict[str, str] | None = None) -> None:
    print(f"installing: {' '.join(map(str, command[-1:]))}", file=sys.stderr)
    done = subprocess.run(command, env=os.environ | (env or {}), capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stdout + done.stderr)
