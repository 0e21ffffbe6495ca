"""What earlier imports of a source brought, and the records that this import adds."""

import os
from collections.abc import Container, Iterable
from functools import cached_property

from skillc.author.editing.importing import provenance
from skillc.author.editing.importing.placement import PRESENT, SKIPPED, Item
from skillc.author.editing.importing.sources import Source
from skillc.author.editing.importing.upstream import merge_upstream
from skillc.base.parallel import parallel_map
from skillc.base.paths import basename, parent
from skillc.core.engine.edit_set import EditSet
from skillc.core.source.address import same_source
from skillc.core.source.model import Record
from skillc.core.trees.tree import File, digest_of
from skillc.core.trees.work import WorkTree
from skillc.explore.catalog.licenses import Licenses


class History:
    """The library's own folder is no upstream, so an import from there has no history."""

    def __init__(self, work: WorkTree, source: Source) -> None:
        self.work, self.source = work, source
        self.skills = provenance.read_imports(work) if source.origin else {}
        self.shared = provenance.read_imports(work, "shared") if source.origin else {}
        self.start_over()

    def start_over(self) -> None:
        self.new_skills: dict[str, Record] = {}
        self.new_shared: dict[str, Record] = {}
        self.arrived: dict[str, dict[str, File]] = {}  # the files of both, as the upstream has them

    @cached_property
    def _licenses(self) -> Licenses:
        return Licenses(self.source.tree)

    def _is_from_source(self, earlier: Record) -> bool:
        return same_source(earlier["source"], self.source.origin["source"])

    def _path_of(self, item: Item) -> str:
        return self.source.origin.get("path", item.origin or ".")

    def earlier(self, item: Item) -> Record | None:
        """The record of a skill's last import, from this folder or from one that has since moved."""
        record = self.skills.get(item.name)
        if not record or not self._is_from_source(record):
            return None
        has_moved = "path" not in self.source.origin and not self.source.tree.kind(record["path"])
        return record if has_moved or record["path"] == self._path_of(item) else None

    def shared_places(self) -> dict[str, str]:
        """Each file of the source that came along with a skill before, to its path in the library."""
        return {one["path"]: there for there, one in self.shared.items() if self._is_from_source(one)}

    def follow_renames(self, items: Iterable[Item], existing: Container[str]) -> None:
        """A skill that has another name here than in its source is merged under that name."""
        names = {
            one["path"]: name
            for name, one in self.skills.items()
            if name in existing and self._is_from_source(one)
        }
        for item in items:
            if not self.earlier(item):
                item.name = names.get(self._path_of(item), item.name)

    def remember(self, item: Item, files: dict[str, File], *, is_new: bool) -> None:
        """A commit that leaves a skill alone leaves its record alone."""
        if self.source.origin:
            record = provenance.record_of(self.source, self._licenses, item, files)
            earlier = {} if is_new else self.skills.get(item.name, {})
            if any(earlier.get(key) != record.get(key) for key in ("files", "executables", "license")):
                self.new_skills[item.name], self.arrived[item.name] = record, files

    def stage_shared(self, edit_set: EditSet, item: Item, file: File) -> None:
        """A file that came along before is merged as a skill's own files are."""
        there, earlier, tree = item.destination, self.shared.get(item.destination), self.source.tree
        files, key = {basename(there): file}, f"_shared-{digest_of(os.fsencode(there))[-16:]}"
        if not edit_set.kind(there):
            edit_set.copy(there, tree, file)
        elif earlier and self._is_from_source(earlier) and (real := self.work.find(there)):
            merged = Item(item.origin, parent(there), key)
            merge_upstream(edit_set, merged, {basename(there): self.work.file(real)}, earlier, tree, files)
            item.status, item.reason = merged.status, merged.reason
        else:
            item.status = PRESENT
            return
        if self.source.origin and item.status != SKIPPED:
            record = {"source": self.source.origin["source"], "path": item.origin} | provenance.listing(files)
            if record != earlier:
                self.new_shared[there], self.arrived[key] = record, files

    def write(self, edit_set: EditSet) -> None:
        if self.new_skills or self.new_shared:
            provenance.write_imports(edit_set, self.skills | self.new_skills, self.new_shared)

    def keep_originals(self) -> None:
        def keep(name: str) -> None:
            provenance.keep_original(self.work, name, self.source.tree, self.arrived[name])

        parallel_map(keep, list(self.arrived))
