"""Reads the YAML sources through the tree's cache, and places diagnostics in them."""

from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, Rule, thaw
from skillc.base.errors import Refusal
from skillc.base.paths import CONFIG, TAXONOMY, is_junk
from skillc.base.text import did_you_mean
from skillc.core.formats.text import check_size, decode
from skillc.core.formats.yaml import Document, Keys, parse_yaml
from skillc.core.source import rules
from skillc.core.trees import rules as tree_rules
from skillc.core.trees.tree import FILE, FOLDER, NOT_FETCHED, PERSONAL, Exclusion, File, Reader, Tree

YAML_SUFFIXES = (".yaml", ".yml")
NEW_CATEGORY = "Correct it, or add the category with `skillc new NAME --type category`."
_STOP_IGNORING = "Stop ignoring it, or `git add --force` it."
_MOST_SUGGESTIONS = 20  # each compares against every known id


def record_reader(schema: str) -> Reader:
    def read(content: bytes) -> Any:
        from skillc.core.formats.schema import read_record

        return read_record(content, schema)

    read.__name__ = f"{schema} record"
    return read


def not_read(path: str, ignore_rule: str) -> Diagnostic:
    return rules.NOT_BUILT.at(path, f"this is not read, because of {ignore_rule}", fix=_STOP_IGNORING)


class YamlLoader:
    """Collects diagnostics while YAML files are read and checked against each other."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.diagnostics: list[Diagnostic] = []
        self._documents: dict[str, Document] = {}
        self._suggested = 0
        self.personal: dict[str, str] = {}  # what personal ignore rules hide, each with its rule

    def add(self, diagnostic: Diagnostic) -> None:
        self.diagnostics.append(diagnostic)

    def real_path(self, path: str) -> str | None:
        """Where a file is, if it exists. A link that leads nowhere in the library is reported."""
        real = self.tree.find(path)
        self.note_excluded(self.tree.not_fetched(path))
        if real is None and self.tree.kind(path) not in (None, FOLDER):
            self.add(
                rules.SYMLINK.at(path, "this is not a file in the library", fix="Replace it with the file.")
            )
        if real is not None and (hidden := self.tree.ignored({path, real})):
            self.note_excluded(hidden)
            return None
        return real

    def note_excluded(self, excluded: Mapping[str, Exclusion]) -> None:
        for path, (reason, detail) in excluded.items():
            if reason == NOT_FETCHED:
                self.add(
                    tree_rules.NOT_FETCHED.at(path, "Git tracks this, and it is not checked out", fix=detail)
                )
            elif path == CONFIG:  # a build with the default settings would remove what these ask for
                self.add(
                    rules.NO_SOURCE.at(path, f"Git ignores this, because of {detail}", fix=_STOP_IGNORING)
                )
            elif reason == PERSONAL:
                self.personal[path] = detail
            elif path == TAXONOMY:
                self.add(not_read(path, detail))

    def read(self, path: str, schema: str) -> Any:
        """A file's validated data; None if it is absent or was reported."""
        real = self.real_path(path)
        return None if real is None else self.parse(self.tree.file(real), record_reader(schema))

    def parse(self, file: File, reader: Reader) -> Any:
        try:
            check_size(file.size, limits.YAML_BYTES, file.source)
        except Refusal as refusal:
            self.diagnostics += refusal.diagnostics
            return None
        data, problems = self.tree.parsed(file, reader)
        if problems:
            self.diagnostics += thaw(problems, file.source)
        return data

    def folders(self, top: str) -> list[str]:
        """A folder and those below it, each once however it is linked to."""
        tree = self.tree
        found, seen = [top], {tree.resolve(top)}
        for folder in found:
            real = tree.find(folder, FOLDER)
            excluded = tree.exclusions(real) if real else {}
            for name in tree.entries(real) if real else ():
                inner = tree.find(path := f"{real}/{name}", FOLDER)
                if inner and inner not in seen and path not in excluded and not is_junk(name):
                    seen.add(inner)
                    found.append(inner)
        return found

    def list_folder(self, folder: str) -> dict[str, str]:
        """The real path of each YAML file in a folder, to its name without the suffix."""
        found, real_folder = {}, self.tree.resolve(folder)
        if real_folder is None:
            self.add(
                rules.SYMLINK.at(folder, "this leads out of the library", fix="Replace it with the folder.")
            )
            return {}
        self.note_excluded(excluded := self.tree.exclusions(real_folder))
        for name, kind in self.tree.entries(real_folder).items():
            path = f"{real_folder}/{name}"
            is_record = name.lower().endswith(YAML_SUFFIXES) and not is_junk(name) and path not in excluded
            if is_record and (real := path if kind == FILE else self.real_path(path)):
                found[real] = name.rpartition(".")[0]
        return found

    def read_folder(self, folder: str, schema: str) -> dict[str, tuple[str, Any]]:
        """Id to path and data, sorted. The data is None where the file was reported."""
        stems, reader = self.list_folder(folder), record_reader(schema)
        found: dict[str, tuple[str, Any]] = {}
        for path, file in self.tree.files(stems, dict.fromkeys(stems, reader)).items():
            data = self.parse(file, reader)
            record_id = (data or {}).get("id", stems[path])
            if record_id in found:
                self.report(
                    rules.DUPLICATE_ID,
                    path,
                    ("id",),
                    f'"{record_id}" is also the id of {found[record_id][0]}',
                )
            else:
                found[record_id] = (path, data)
        return dict(sorted(found.items()))

    def report(self, rule: Rule, path: str, keys: Keys, message: str, fix: str = "") -> None:
        """Add a diagnostic at a value in a YAML file that has been read."""
        file = self.tree.file(self.tree.find(path) or path)

        def locate() -> tuple[int, int]:
            if path not in self._documents:
                self._documents[path] = parse_yaml(decode(self.tree.content(file)))
            return self._documents[path].locate(keys)

        self.add(
            rule.at(path, message, *self.tree.memo.remember(("place", file.digest, keys), locate), fix=fix)
        )

    def known(self, path: str, keys: Keys, record_id: str, ids: Collection[str], noun: str) -> bool:
        """Whether an id exists; it is reported if not."""
        if record_id in ids:
            return True
        self._suggested += 1
        hint = did_you_mean(record_id, ids) if self._suggested <= _MOST_SUGGESTIONS else ""
        rule = rules.UNKNOWN_DATASET if noun == "dataset" else rules.UNKNOWN_ID
        self.report(
            rule, path, keys, f'there is no {noun} "{record_id}"{hint}', NEW_CATEGORY * (noun == "category")
        )
        return False

    def all_known(self, path: str, data: Any, keys: Keys, ids: Collection[str], noun: str) -> list[str]:
        """The ids that exist among those listed at `keys` in `data`."""
        for key in keys:
            data = data[key] if isinstance(key, int) else data.get(key, {})
        return [item for n, item in enumerate(data) if self.known(path, (*keys, n), item, ids, noun)]


def find_cycle(graph: Mapping[str, Iterable[str]]) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
