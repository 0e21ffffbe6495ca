"""One version of a skill that a source has, before its files are read."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from skillc.ship.bundle import Bundle


class AvailableVersion(NamedTuple):
    version: str
    description: str
    requires: Sequence[str]
    bundle: Callable[[], Bundle]  # verifies it
    commit: str | None
    scope: str | None = None
    internal: bool = False  # installed only by its exact name
