"""Where skills are installed, a project or a user's home, and the lock file that lists them."""

import os
from collections.abc import Iterable, Iterator, Sequence

from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import CONFIG, ENTRY, SOURCE, basename, is_within, join, parent
from skillc.core.hosts.table import Host, declared_hosts, host_table
from skillc.core.source.address import Address, is_url
from skillc.core.source.documents import read_entry
from skillc.core.source.model import Record
from skillc.core.trees.tree import FILE, FOLDER, File
from skillc.core.trees.work import WorkTree
from skillc.ship import records, rules
from skillc.ship.bundle import BUNDLE_MANIFEST, is_manifest
from skillc.ship.carrying import HostFolder
from skillc.ship.choice import named
from skillc.ship.verify import check_folder, is_as_listed

LOCK = "skillc-lock.json"
USER_LOCK = f".agents/{LOCK}"
_COMPONENT_FOLDERS = ("commands", "prompts", "agents", "skills", "skillc")

Lock = dict[str, Record]  # each installed skill's entry; see schemas/lock.json


class Destination:
    def __init__(self, root: str, *, user: bool, variable: str = "") -> None:
        """A folder that a `variable` moves a host's settings to has a lock file of its own."""
        self.tree, self.user, self.variable = WorkTree(root), user, variable
        self.root = self.tree.root
        self.settings: Record = {}
        self.were_empty: set[str] = set()  # before the first install, as the lock file has it
        if not user and self.tree.kind(CONFIG):
            from skillc.core.source.records import YamlLoader

            self.settings = YamlLoader(self.tree).read(CONFIG, "settings") or {}
        self.hosts = host_table(self.settings)

    @classmethod
    def find(cls, *, user: bool) -> Destination:
        """A project is the nearest folder with a lock file or a repository, or else this one."""
        home = os.path.realpath(os.path.expanduser("~"))
        marked = (
            folder
            for folder in _upwards(os.getcwd())
            if folder != home and any(os.path.lexists(f"{folder}/{name}") for name in (LOCK, ".git"))
        )
        root = home if user else next(marked, os.getcwd())
        return cls(root, user=root == home)

    def moved(self) -> list[Destination]:
        """The folders that the environment puts in place of ones in the user's home."""
        variables = dict.fromkeys(filter(None, map(self.variable_moving, self.hosts.values())))
        return [
            Destination(os.path.expanduser(os.environ[name]), user=True, variable=name) for name in variables
        ]

    def shared_out(self, hosts: list[Host]) -> list[tuple[Destination, list[Host]]]:
        """Where each of these hosts reads its skills. No hosts stands for the default ones."""
        if not (moved := self.moved()):
            return [(self, hosts)]
        shares = (
            (
                place,
                [
                    host
                    for host in hosts or self.default_hosts()
                    if self.variable_moving(host) == place.variable
                ],
            )
            for place in (self, *moved)
        )
        return [(place, some) for place, some in shares if some]

    def with_skills(self, selectors: Sequence[str]) -> dict[Destination, list[str]]:
        """Those of this and the moved folders that have such skills, each with their names."""
        if not (moved := self.moved()):
            return {self: list(selectors)}
        locks = {place: lock for place in (self, *moved) if (lock := place.read_lock())}
        everything = {name for lock in locks.values() for name in lock}
        names = {name for one in selectors for name in named(one, everything, everything)}
        found = {place: sorted(names & lock.keys()) for place, lock in locks.items()}
        return {place: some for place, some in found.items() if some or not selectors} or {self: []}

    def variable_moving(self, host: Host) -> str:
        """The variable, if one is set, that moves the folder in which a host's skills would go."""
        for name, usual in host.folder_variables.items() if self.user and host.user_folders else ():
            is_read = name in host.isolating_variables or is_within(host.user_folders[0], usual)
            if is_read and _is_moved(usual, name):
                return name
        return ""

    @property
    def lock_path(self) -> str:
        return self.real(USER_LOCK if self.user else LOCK)

    def real(self, path: str) -> str:
        """A host's folder is often a symlink to another's."""
        real = self.tree.resolve(path)
        if not real or is_within(real, SOURCE) or ".git" in real.split("/"):
            raise UsageError(f"{path} is a symlink that leads out of {self.root}, or into its sources")
        return real

    def real_file(self, path: str) -> str:
        return join(self.real(parent(path)), basename(path))

    def home_of(self, host: Host) -> str | None:
        """The folder of a host's commands and subagents, if it is in this destination."""
        from skillc.core.hosts.translation.model import PROJECT, USER, forms

        if host.id not in forms():
            return None
        folder: str = forms()[host.id][USER if self.user else PROJECT]["home"]
        for name, usual in host.folder_variables.items() if self.user else ():
            if _is_moved(usual, name):
                return f"~/{folder}"[len(usual) + 1 :] if name == self.variable else None
        return folder

    def _holds_components(self, path: str) -> bool:
        """Never a host's settings, nor a folder whose code it runs."""
        homes = (home for home in map(self.home_of, self.hosts.values()) if home is not None)
        folders = (join(home, name) for home in homes for name in _COMPONENT_FOLDERS)
        return any(path.startswith(f"{self.tree.resolve(folder) or folder}/") for folder in folders)

    def default_hosts(self) -> list[Host]:
        known = [host for host in self.hosts.values() if self._folders(host)]
        return declared_hosts(self.settings) or known

    def folders_for(self, hosts: Iterable[Host]) -> list[str]:
        """The fewest folders that reach these hosts."""
        chosen: list[str] = []
        for host in sorted(hosts, key=lambda host: len(self._folders(host))):
            if not (own := self._folders(host)):
                raise UsageError(f"{host.label} has no folder for skills here")
            chosen += own[:1] if {*own}.isdisjoint(chosen) else []
        return sorted(chosen)

    def host_folders(self, folders: Iterable[str], host_ids: Iterable[str]) -> list[HostFolder]:
        """Each folder, with those of the hosts whose first choice it is."""
        folders, hosts = list(folders), [self.hosts[name] for name in sorted(host_ids) if name in self.hosts]
        first = {host.id: next((one for one in self._folders(host) if one in folders), "") for host in hosts}
        top = f"{self.root}/" if self.variable else "~/" * self.user
        return [
            HostFolder(
                folder,
                top + folder,
                tuple(host.id for host in hosts if first[host.id] == folder),
                any(host.expands_body for host in hosts if first[host.id] == folder),
            )
            for folder in folders
        ]

    def copies(self, name: str, entry: Record) -> dict[str, Record]:
        """The real folder of each copy of a skill, to its entry as that copy has it."""
        found: dict[str, Record] = {}
        for folder in entry["folders"]:
            variant = entry.get("variants", {}).get(folder)
            own = entry | {"lfDigests": {}} | variant if variant else entry
            found.setdefault(f"{self.real(folder)}/{name}", own | {"name": name})
        return found

    def places(self, name: str, entry: Record) -> list[str]:
        """The real folder of each copy of a skill."""
        return sorted(self.copies(name, entry))

    def description_of(self, name: str, entry: Record) -> str:
        """As an installed copy states it."""
        copies = filter(None, (self.tree.find(f"{place}/{ENTRY}") for place in self.places(name, entry)))
        parsed = (real := next(copies, None)) and self.tree.parsed(self.tree.file(real), read_entry)[0]
        return str(parsed[0].get("description", "")).strip() if parsed else ""

    def differing(self, name: str, entry: Record) -> list[str]:
        """The installed paths of a skill that are not as its lock entry says."""
        if entry.get("plugin"):
            there = self.tree.files(path for path in entry["files"] if self.tree.kind(path) == FILE)
            return [
                p for p in entry["files"] if p not in there or not is_as_listed(self.tree, there[p], p, entry)
            ]
        checks = (check_folder(self.tree, place, own) for place, own in self.copies(name, entry).items())
        return sorted({found.path for check in checks for found in errors(check.diagnostics)})

    def unlisted(self, lock: Lock) -> Iterator[str]:
        """The skill folders that have skillc's manifest, and that a lock file does not list."""
        folders = {self.tree.resolve(one) for host in self.hosts.values() for one in self._folders(host)}
        for folder in filter(None, folders):
            for name in self.tree.entries(folder).keys() - lock.keys():
                manifest = f"{folder}/{name}/{BUNDLE_MANIFEST}"
                if self.tree.kind(manifest) == FILE and is_manifest(self.tree, self.tree.file(manifest)):
                    yield f"{folder}/{name}"

    def read_lock(self) -> Lock:
        path = self.lock_path
        if (kind := self.tree.kind(path)) is None:
            return {}
        if kind != FILE:
            raise Refusal(rules.LOCK.at(path, "this is not a file"))
        record = self.parse_lock(self.tree.file(path))
        self.were_empty = set(record.get("emptyFolders", ()))
        return dict(record["skills"])

    def parse_lock(self, file: File) -> Record:
        record = records.read(self.tree, file, "lock", rules.LOCK)
        # Anyone can edit a lock file, so it may reach no further than a host's skill folder.
        allowed = {folder for host in self.hosts.values() for folder in self._folders(host)}
        for name, entry in record["skills"].items():
            strange = [f'"{one}" is no host\'s folder' for one in entry["folders"] if one not in allowed]
            strange += [
                records.path_problem(one["files"]) for one in (entry, *entry.get("variants", {}).values())
            ]
            strange += [
                f'"{path}" is no place for a component'
                for path in (entry["files"] if entry.get("plugin") else ())
                if not self._holds_components(path)
            ]
            if not entry["folders"] and not entry.get("plugin"):
                strange.append("it is in no folder")
            if problem := next(filter(None, strange), ""):
                raise Refusal(rules.LOCK.at(file.source, f"{name}: {problem}"))
        return record

    def stored_source(self, location: str) -> str:
        """A project's lock file is committed, so it names a folder relative to itself."""
        if self.user or not os.path.isabs(location):
            return location
        relative = os.path.relpath(os.path.realpath(location), self.root).replace(os.sep, "/")
        return relative if relative.startswith(".") else f"./{relative}"

    def source_of(self, entry: Record) -> Address:
        source: str = entry["source"]
        place = source if is_url(source) else os.path.normpath(os.path.join(self.root, source))
        return Address(place, entry.get("ref"), entry.get("path", ""))

    def _folders(self, host: Host) -> list[str]:
        if self.variable:
            usual = host.folder_variables.get(self.variable)
            return [one[len(usual) + 1 :] for one in host.user_folders if usual and is_within(one, usual)]
        return [one.removeprefix("~/") for one in (host.user_folders if self.user else host.project_folders)]


def lock_file(lock: Lock, were_empty: Iterable[str]) -> File:
    empty = {"emptyFolders": sorted(were_empty)} if were_empty else {}
    return records.render({"lockVersion": 1, **empty, "skills": dict(sorted(lock.items()))})


def locked_folders(path: str) -> dict[str, Record]:
    """The lock entry of each installed skill at or below a folder, by its path from that folder."""
    real, found = os.path.realpath(path), {}
    for root in _upwards(real):
        for user in (
            user for user in (False, True) if os.path.isfile(f"{root}/{USER_LOCK if user else LOCK}")
        ):
            destination, below = Destination(root, user=user), real[len(root) :].lstrip(os.sep)
            if user:
                destination = next((one for one in destination.moved() if one.root == root), destination)
            for name, entry in destination.read_lock().items():
                for place, own in destination.copies(name, entry).items():
                    if is_within(place, below) and destination.tree.kind(place) in (FOLDER, None):
                        found[place[len(below) :].lstrip("/")] = own
    return found


def _is_moved(usual: str, variable: str) -> bool:
    places = (usual, os.environ.get(variable) or usual)
    return len({os.path.realpath(os.path.expanduser(place)) for place in places}) > 1


def _upwards(folder: str) -> Iterator[str]:
    yield folder
    while folder != (folder := os.path.dirname(folder)):
        yield folder
