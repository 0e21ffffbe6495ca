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
        self._base: dict[str, Table] = {}
        self._changes: dict[str, Table] = {}
        if head := load_cache(root, name):
            self._base_name, self._changes, self.small = head
        # All are read now, since another process may replace the base.
        self._packed = {table: load_cache(root, f"{self._base_name}.{table}") for table in self._changes}
        if None in self._packed.values():
            self._base_name, self._changes, self.small, self._packed = "", {}, None, {}

    def table(self, name: str) -> Table:
        """Unpacked only when it is asked for, which is once. Its values must be replaced, never changed."""
        self._base[name] = marshal.loads(self._packed.pop(name)) if name in self._packed else {}
        changes = self._changes.get(name, {})
        table = self._base[name] | changes
        for key in (key for key, value in changes.items() if value is None):
            del table[key]
        return table

    def save(self, tables: dict[str, Table], small: Any) -> None:
        """`tables` are those that were asked for."""
        files = (cache_path(self.root, f"{self._base_name}.{name}") for name in {*tables, *self._packed})
        if is_there := all(map(os.path.exists, files)):
            self._changes |= {name: _changes(self._base[name], table) for name, table in tables.items()}
        if not is_there or any(len(self._changes[name]) > _MOST_CHANGES for name in tables):
            self._base_name = f"{self.name}.base.{os.urandom(8).hex()}"
            for name, packed in self._packed.items():
                save_cache(self.root, f"{self._base_name}.{name}", packed)
            for name, table in tables.items():
                save_cache(self.root, f"{self._base_name}.{name}", marshal.dumps(table))
                self._base[name], self._changes[name] = dict(table), {}
        save_cache(self.root, self.name, (self._base_name, self._changes, small))
        remove_cache_files(
            self.root, f"{self.name}.base.", [f"{self._base_name}.{one}" for one in self._changes]
        )


def _changes(base: Table, table: Table) -> Table:
    changed = {
        key: value for key, value in table.items() if (was := base.get(key)) is not value and was != value
    }
    return changed | dict.fromkeys(base.keys() - table.keys())
