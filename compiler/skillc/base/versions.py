"""The order of versions."""

import re


def version_order(version: str) -> tuple[tuple[int, ...], bool, tuple[str, ...]]:
    """A key by which 1.2 equals 1.2.0, 1.10 follows 1.9, and a prerelease comes before its release."""
    release, _, early = version.partition("+")[0].partition("-")
    numbers = tuple(int(number) for number in re.findall("[0-9]{1,18}", release))
    return numbers + (0,) * (3 - len(numbers)), not early, tuple(p.zfill(20) for p in early.split("."))
