#!/usr/bin/env python3
"""Checks the facts of a release that need no judgement. It reads the repository and changes nothing."""

import argparse
import json
import re
import subprocess
import sys
from pathlib import Path

VERSION_FILES = {
    "pyproject.toml": r'(?m)^version\s*=\s*"([^"]+)"',
    "Cargo.toml": r'(?m)^version\s*=\s*"([^"]+)"',
    "package.json": r'"version"\s*:\s*"([^"]+)"',
}


def git(repository: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(repository), *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def blockers(repository: Path, version: str) -> list[str]:
    found = []
    if git(repository, "status", "--porcelain"):
        found.append("The working tree has uncommitted changes.")
    if tag := git(repository, "tag", "--list", version, f"v{version}"):
        found.append(f"The tag {tag.split()[0]} already exists.")
    for name, pattern in VERSION_FILES.items():
        file = repository / name
        stated = re.search(pattern, file.read_text("utf-8", "replace")) if file.is_file() else None
        if stated and stated[1] != version:
            found.append(f"{name} says {stated[1]}, not {version}.")
    logs = [file for file in sorted(repository.iterdir()) if re.match("change|history|news", file.name, re.I)]
    mention = rf"(?<![\d.]){re.escape(version)}(?![.-]?\w)"
    if not any(file.is_file() and re.search(mention, file.read_text("utf-8", "replace")) for file in logs):
        found.append(f"No changelog mentions {version}.")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("version")
    options = parser.parse_args()
    version = options.version.removeprefix("v")
    try:
        found = blockers(options.repository, version)
        tags = git(options.repository, "tag", "--merged", "HEAD", "--sort=-version:refname").split()
    except (OSError, subprocess.CalledProcessError) as error:
        print(json.dumps({"error": (getattr(error, "stderr", "") or str(error)).strip()}))
        return 2
    previous = next((tag for tag in tags if tag.removeprefix("v") != version), None)
    print(json.dumps({"version": version, "ready": not found, "blockers": found, "previousTag": previous}))
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
