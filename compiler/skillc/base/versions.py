"""Versions, as people write them: semantic, but perhaps with a `v`, leading zeros or fewer parts."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from semver import Version


def parse_version(version: str) -> Version | None:
    from semver import Version

    plain = re.sub(r"(?<![0-9A-Za-z])0+(?=[0-9]+(?![0-9A-Za-z]))", "", version.removeprefix("v"))
    try:
        return Version.parse(plain, optional_minor_and_patch=True)
    except ValueError:
        return None


def version_order(version: str) -> tuple[Version, list[int]]:
    """A key by which 1.2 equals 1.2.0. A version in any other form goes by its numbers."""
    from semver import Version

    if parsed := parse_version(version):
        return parsed, []
    numbers = [int(number) for number in re.findall("[0-9]{1,18}", version)]
    major, minor, patch = (*numbers, 0, 0, 0)[:3]
    return Version(major, minor, patch), numbers[3:]


def three_parts(version: str) -> str:
    return version if re.match(r"\d+\.\d+\.", version) else str(parse_version(version) or version)
