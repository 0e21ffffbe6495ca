"""One query's result, with its arguments and reads. It is unpacked only when someone needs it."""

import hashlib
import pickle
from typing import Any

from skillc.core.queries.files import load_cache, save_cache

# The reads, the pickled arguments, and the pickled result or the name of the file that has it.
Row = tuple[tuple[str, ...], bytes, bytes | str]

_LARGEST_INLINE = 128 * 1024
_PACKED = object()


class Lost(Exception):
    """The file with a large result is gone or damaged."""


class Record:
    __slots__ = ("_packed", "_root", "_value", "arguments", "reads")

    def __init__(
        self, reads: tuple[str, ...], arguments: bytes, value: Any, packed: bytes | str = b"", root: str = ""
    ) -> None:
        self.reads, self.arguments = reads, arguments
        self._value, self._packed, self._root = value, packed, root

    @classmethod
    def of(cls, row: Row, root: str) -> Record:
        return cls(row[0], row[1], _PACKED, row[2], root)

    @property
    def value(self) -> Any:
        if self._value is _PACKED:
            packed = self._packed if isinstance(self._packed, bytes) else load_cache(self._root, self._packed)
            if packed is None:
                raise Lost
            self._value = pickle.loads(packed)
        return self._value

    def is_readable(self) -> bool:
        try:
            return self.value is not _PACKED
        except Lost:
            return False

    def row(self, root: str = "", folder: str = "") -> Row:
        """With a `root`, a large result goes to a file of its own, which most commands never open."""
        self._packed = self._packed or pickle.dumps(self._value, pickle.HIGHEST_PROTOCOL)
        if root and isinstance(self._packed, bytes) and len(self._packed) > _LARGEST_INLINE:
            name = f"{folder}-{hashlib.sha256(self._packed).hexdigest()[:32]}"
            save_cache(root, name, self._packed)
            self._packed, self._root = name, root
        return self.reads, self.arguments, self._packed
