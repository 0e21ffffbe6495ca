"""Results of pure functions, keyed by the digests of their inputs. Nothing can make one stale."""

from collections.abc import Callable, Hashable
from functools import cached_property
from itertools import islice
from typing import Any

from skillc.core.queries.files import load_cache, save_cache

_NAME = "memo"


class Memo:
    """Values are plain data (what `marshal` stores), never None, and never changed once stored."""

    def __init__(self, root: str = "") -> None:
        """With a `root`, it starts from what was saved in that library."""
        self._root, self._saved = root, 0

    @cached_property
    def stored(self) -> dict[Hashable, Any]:
        found: dict[Hashable, Any] = (self._root and load_cache(self._root, _NAME)) or {}
        self._saved = len(found)
        return found

    def get(self, key: Hashable) -> Any:
        return self.stored.get(key)

    def put[T](self, key: Hashable, value: T) -> T:
        self.stored[key] = value
        return value

    def remember[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        value: T | None = self.stored.get(key)
        return self.put(key, compute()) if value is None else value

    def save(self, most: int) -> None:
        """A few new results are quicker to make again than to save. The oldest make room for the rest."""
        if "stored" in self.__dict__ and len(self.stored) > self._saved * 1.005:
            if len(self.stored) > most:
                self.stored = dict(islice(self.stored.items(), len(self.stored) - most * 3 // 4, None))
            save_cache(self._root, _NAME, self.stored)
            self._saved = len(self.stored)
