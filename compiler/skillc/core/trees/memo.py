"""Results of pure functions, keyed by the digests of their inputs."""

from collections.abc import Callable, Hashable
from typing import Any


class Memo:
    """Values are plain data (what `marshal` stores), never None, and never changed once stored."""

    def __init__(self, stored: dict[Hashable, Any] | None = None) -> None:
        self.stored = stored or {}
        self.used: dict[Hashable, Any] = {}
        self.grew = False

    def get(self, key: Hashable) -> Any:
        value = self.stored.get(key)
        if value is not None:
            self.used[key] = value
        return value

    def put[T](self, key: Hashable, value: T) -> T:
        self.stored[key] = self.used[key] = value
        self.grew = True
        return value

    def remember[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        value: T | None = self.get(key)
        return self.put(key, compute()) if value is None else value

    def forget_unused(self) -> None:
        """After a whole build, so that the cache does not grow with every edit."""
        self.stored, self.used = self.used, {}
