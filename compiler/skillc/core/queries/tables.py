"""Large tables that are saved as a base, which is seldom written, and what has changed since."""

import marshal
import os
from typing import Any

from skillc.core.queries.files import cache_path, load_cache, remove_cache_files, save_cache

Table = dict[str, Any]  # plain data, and no None

_MOST_CHANGES = 500


class SavedTables:
    def __init__(self, root: str, name: str) -> None:
        self.root, self.name = root, name
        self.small: Any = None  # saved whole each time
        self._base_name = ""
        self._packed: dict[str, bytes] = {}
        self._base: dict[str, Table] = {}
        self._changes: dict[str, Table] = {}
        if (head := load_cache(root, name)) and (packed := load_cache(root, head[0])):
            self._packed, (self._base_name, self._changes, self.small) = packed, head

    def table(self, name: str) -> Table:
        """Unpacked only when it is asked for. Its values must be replaced, never changed."""
        self._base[name] = marshal.loads(self._packed[name]) if name in self._packed else {}
        changes = self._changes.get(name, {})
        table = self._base[name] | changes
        for key in (key for key, value in changes.items() if value is None):
            del table[key]
        return table

    def save(self, tables: dict[str, Table], small: Any) -> None:
        """`tables` are those that were asked for."""
        if self._base_name:
            self._changes |= {name: _changes(self._base[name], table) for name, table in tables.items()}
        is_there = self._base_name and os.path.exists(cache_path(self.root, self._base_name))
        if not is_there or sum(map(len, self._changes.values())) > _MOST_CHANGES:
            whole = {name: self.table(name) for name in self._packed.keys() - tables.keys()} | tables
            self._packed = {name: marshal.dumps(table) for name, table in whole.items()}
            self._base, self._changes = {name: dict(table) for name, table in whole.items()}, {}
            self._base_name = f"{self.name}.base.{os.urandom(8).hex()}"
            save_cache(self.root, self._base_name, self._packed)
        save_cache(self.root, self.name, (self._base_name, self._changes, small))
        remove_cache_files(self.root, f"{self.name}.base.", [self._base_name])


def _changes(base: Table, table: Table) -> Table:
    changed = {
        key: value for key, value in table.items() if (was := base.get(key)) is not value and was != value
    }
    return changed | dict.fromkeys(base.keys() - table.keys())
