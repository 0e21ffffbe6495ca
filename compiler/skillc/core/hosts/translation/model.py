"""What the parts of a translation share: the host's facts, where files go, and each component's status."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import join
from skillc.base.secrets import mask
from skillc.base.text import did_you_mean
from skillc.core.hosts import rules
from skillc.core.hosts.table import ADAPTED, DEGRADED, NATIVE, SUPPORT, UNSUPPORTED, Host, host_id
from skillc.core.hosts.translation.blocks import block_problem
from skillc.core.source.model import Component, Library, Plugin, Record
from skillc.core.trees.tree import File

# A folder that the host installs; or files for a project's or a user's own folders.
PACKAGE, PROJECT, USER = "package", "project", "user"
OVERRIDES, ALLOW_WIDER = "hosts", "allowWider"
ROOT = r"\$\{CLAUDE_PLUGIN_ROOT\}|\$CLAUDE_PLUGIN_ROOT\b"
SKILL = "skill"  # as a kind, beside those of components

_UNSET: tuple[object, ...] = (None, "inherit", [], {})
_masked = lru_cache(1024)(mask)  # most reasons recur


@cache
def forms() -> Record:
    """By host id: how it writes each kind of component. docs/plugins.md has the same facts in words."""
    table: Record = json.loads(Path(__file__).with_name("table.json").read_bytes())
    return table


class Status(NamedTuple):
    kind: str
    name: str
    source: str
    support: str  # one of SUPPORT
    reasons: tuple[tuple[str, str], ...]  # each with its own support, the worst first
    path: str = ""  # the file that holds it; empty if it is left out
    known_as: str = ""  # what the host calls it
    by_choice: bool = False  # its author left it out

    def as_record(self) -> Record:
        reasons = [{"support": support, "note": note} for support, note in self.reasons]
        about = {"kind": self.kind, "name": self.name, "source": self.source, "support": self.support}
        return about | {"reasons": reasons, "path": self.path or None, "knownAs": self.known_as or None}


class Translation(NamedTuple):
    plugin: str
    host: str
    files: dict[str, File]  # by path in the plugin's folder, the project or the home
    settings: dict[str, str]  # outside a package: what a user must add to each of the host's shared files
    skill_folders: list[str]
    statuses: list[Status]
    diagnostics: list[Diagnostic]
    loads_as_is: bool  # the host reads the source correctly, once it has a manifest


class Notes:
    """How one component fares, gathered while it is translated."""

    def __init__(self, component: Component, name: str, overrides: Record, allow_wider: bool) -> None:
        self.component, self.name = component, name
        self.allow_wider = overrides.get(ALLOW_WIDER, allow_wider) is True
        self.overrides = {key: value for key, value in overrides.items() if key != ALLOW_WIDER}
        self.found: list[tuple[str, str]] = []
        self.by_choice = self.has_own_prompt = False
        if self.overrides:
            self.adapted(f"its `{OVERRIDES}` block sets {', '.join(self.overrides)}")

    def adapted(self, reason: str) -> None:
        self.found.append((ADAPTED, reason))

    def degraded(self, reason: str) -> None:
        self.found.append((DEGRADED, reason))

    def unsupported(self, reason: str) -> None:
        self.found.append((UNSUPPORTED, reason))

    def widens(self, reason: str) -> None:
        """A limit that the host cannot keep."""
        if self.allow_wider:
            self.degraded(f"{reason}; kept because of `{ALLOW_WIDER}`")
        else:
            self.unsupported(f"{reason}; set `{ALLOW_WIDER}: true` to include it anyway")

    def dropped(self, fields: Record, fallbacks: Mapping[str, str]) -> None:
        """Frontmatter that the host is not given. `fallbacks` says what happens without each key."""
        keys = [key for key, value in fields.items() if key not in self.overrides and value not in _UNSET]
        for key in keys:
            if key in fallbacks:
                self.degraded(fallbacks[key])
        if unused := [f"`{key}`" for key in keys if key not in fallbacks]:
            self.adapted(f"the host has no use for {', '.join(unused)}")

    @property
    def support(self) -> str:
        return max((support for support, _ in self.found), key=SUPPORT.index, default=NATIVE)

    @property
    def is_left_out(self) -> bool:
        return self.support == UNSUPPORTED

    def overridden(self, fields: Record) -> Record:
        """A null takes a field away."""
        return {key: value for key, value in (fields | self.overrides).items() if value is not None}


class Job:
    """One plugin on its way to one host."""

    def __init__(self, library: Library, plugin: Plugin, host: Host, scope: str, allow_wider: bool) -> None:
        self.library, self.tree, self.plugin, self.host = library, library.tree, plugin, host
        self.scope, self.allow_wider, self.form = scope, allow_wider, forms()[host.id]
        self.name = slug(plugin.name)
        self.read: Callable[[str], bytes] = self.tree.read  # hosts can share one that remembers
        self.files: dict[str, File] = {}
        self.settings: dict[str, Record | str] = {}
        self.statuses: list[Status] = []
        self.diagnostics: list[Diagnostic] = []
        self.skill_folders: list[str] = []
        self.shared_names: Counter[tuple[str, str]] = Counter()  # how many plugins have each kind and name
        self.home: str = self.form[scope]["home"]  # the host's own folder
        self.is_plugin = scope == PACKAGE and not self.home
        self.own_folder = ""  # where the plugin's other files go
        self.skills_folder = "skills"
        self.root = self.form.get("rootVariable", "")  # what the host's settings call `own_folder`
        self.uses_root = False
        self.own_keys: set[str] = set()  # of its own manifest for this host, which stay as they are
        self._taken: set[tuple[str, str]] = set()

    def place(self, kind: str) -> str:
        return posixpath.normpath(join(self.home, self.form[self.scope][kind].format(plugin=self.name)))

    def components(self, kind: str) -> list[Component]:
        return [one for one in self.plugin.components if one.kind == kind]

    def notes(self, component: Component, *records: Record, name: str = "") -> Notes:
        """`records` may each have a block for this host. A later one wins."""
        blocks = [self._block(component, record) for record in records or (component.data,)]
        overrides = {key: value for block in blocks for key, value in (block or {}).items()}
        notes = Notes(component, name or component.name, overrides, self.allow_wider)
        if None in blocks:
            notes.unsupported(f"its `{OVERRIDES}` block leaves it out")
            notes.by_choice = True
        return notes

    def _block(self, component: Component, record: Record) -> Record | None:
        stated, found = record.get(OVERRIDES) or {}, Record()
        if not isinstance(stated, dict):
            self._refuse(component, f"`{OVERRIDES}` must map each host to its settings, or to false")
            return {}
        for name, block in stated.items():
            if host_id(name) not in forms():
                self._refuse(component, f'there is no host "{name}"{did_you_mean(name, forms())}')
            elif not isinstance(block, dict | bool | None):
                self._refuse(component, f"`{OVERRIDES}.{name}` must be a mapping, or false")
            elif host_id(name) == self.host.id and block is False:
                return None
            elif host_id(name) == self.host.id and isinstance(block, dict):
                found = block
        if problem := block_problem(component, found):
            self._refuse(component, f"in `{OVERRIDES}.{self.host.id}`, {problem}")
            return {}
        return found

    def _refuse(self, component: Component, message: str) -> None:
        self.diagnostics.append(rules.HOST_BLOCK.at(component.path, message))

    def record(self, notes: Notes, path: str = "", known_as: str = "") -> None:
        found = [one for one in notes.found if one[0] == UNSUPPORTED] or notes.found
        ranked = sorted(found, key=lambda one: -SUPPORT.index(one[0]))
        reasons = tuple(dict.fromkeys((support, _masked(reason)) for support, reason in ranked))
        one = notes.component
        self.statuses.append(
            Status(one.kind, notes.name, one.path, notes.support, reasons, path, known_as, notes.by_choice)
        )

    def free_name(self, notes: Notes, kind: str, wanted: str, reserved: list[str], *, shared: bool) -> str:
        """A name that hides nothing else. `shared` says that all plugins' names lie side by side."""
        one = notes.component
        name, number = wanted, 1
        if wanted in reserved or (shared and self.shared_names[one.kind, one.name] > 1):
            name = f"{self.name}-{wanted}"
        while (kind, name.lower()) in self._taken or (kind == SKILL and len(name) > 64):
            number += 1
            name = f"{wanted[:50].rstrip('-')}-{one.kind}" + f"-{number}" * (number > 2)
        if name != wanted:
            notes.adapted("its own name is taken, so it gets a longer one")
        self.take(kind, name)
        return name

    def take(self, kind: str, name: str) -> None:
        self._taken.add((kind, name.lower()))

    def rooted(self, text: str, root: str | None = None) -> str:
        """With the host's words for the plugin's folder."""
        result, found = re.subn(ROOT, lambda _: self.root if root is None else root, text)
        self.uses_root |= bool(found)
        return result

    def add_setting(self, path: str, content: Record | str) -> None:
        earlier = self.settings.get(path)
        merges = isinstance(earlier, dict) and isinstance(content, dict)
        self.settings[path] = earlier | content if merges else content  # type: ignore[operator]


@cache
def slug(name: str) -> str:
    """A name that every host takes."""
    return "-".join(re.findall(r"[a-z0-9]+", name.lower()))[:64].rstrip("-") or "unnamed"
