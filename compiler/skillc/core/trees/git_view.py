"""What Git would make of a working tree: what it ignores, converts and tracks, in each nested repository.

Git is asked only where a rule could apply, and each answer is kept under the rules that it came from.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from shlex import quote
from typing import TYPE_CHECKING, NamedTuple

from skillc.base.paths import ancestors, basename, is_credential, is_junk, join, parent
from skillc.core.git import checkout as git
from skillc.core.git import conversions
from skillc.core.git.checkout import Checkout
from skillc.core.git.command import git as run_git
from skillc.core.queries.reads import note
from skillc.core.trees.rules import BARE_LINK
from skillc.core.trees.stat_cache import GIT_INDEX, GIT_MARKERS
from skillc.core.trees.tree import (
    FILE,
    FOLDER,
    IGNORED,
    LINK,
    NOT_FETCHED,
    PERSONAL,
    WORKTREE,
    Exclusion,
    digest_of,
)

if TYPE_CHECKING:
    from skillc.core.trees.work import WorkTree

_DEEPEST_LOOK = 12  # folders below this are asked about one at a time


class _Rules(NamedTuple):
    """What governs one folder. A key is empty where there is no rule."""

    tops: tuple[tuple[str, bool], ...] = ()  # whose ignore rules apply, and whether each is in a repository
    ignore_key: str = ""
    repository: str = ""  # the folder of the innermost
    attribute_key: str = ""
    converts: bool = False


class GitView:
    """Holds until the tree is refreshed."""

    def __init__(self, work: WorkTree, overrides: str) -> None:
        """`overrides` stands for the settings that Git takes from the environment."""
        self.work, self.stat_cache, self.overrides = work, work.stat_cache, overrides
        self._rules: dict[str, _Rules] = {}
        self._checkouts: dict[str, Checkout | None] = {}
        self._indexes: dict[str, dict[str, int]] = {}
        self._tracked: dict[str, set[str]] = {}
        self._left_out: dict[str, dict[str, set[str]]] = {}
        self._absent: set[str] = set()
        self._answered: dict[str, dict[str, Exclusion]] = {}  # for every entry of these folders
        self._attributes: dict[str, conversions.Attributes] = {}

    def checkout(self, top: str = "") -> Checkout | None:
        """The one that the tree is in, or that a folder of it is the top of."""

        def ask() -> tuple[tuple[object, ...], list[str]]:
            markers = []
            for folder in [self._absolute(top)] if top else self._upwards():
                markers += [f"{folder}/.git/HEAD"]
                if os.path.isfile(markers[-1]) or os.path.isfile(f"{folder}/.git"):
                    found = git.open_checkout(self._absolute(top))
                    return tuple(found), markers[:-1] + found.setting_files
            return (), markers

        if top not in self._checkouts:
            found = self.stat_cache.recall(f"checkout {top}", self.overrides, ask)
            self._checkouts[top] = Checkout._make(found) if found else None
        return self._checkouts[top]

    @cached_property
    def makes_links(self) -> bool:
        return not (checkout := self.checkout()) or checkout.makes_links

    def index(self, top: str = "") -> dict[str, int]:
        """The mode of each file that one repository tracks, by its path in the tree."""
        note(GIT_INDEX)
        if top not in self._indexes:
            self._indexes[top] = {}
            if checkout := self.checkout(top):
                self.stat_cache.watch(checkout.index_file)
                modes = git.index_modes(checkout, self._absolute(top))
                self._indexes[top] = {f"{top}/{p}": mode for p, mode in modes.items()} if top else modes
        return self._indexes[top]

    def mode(self, path: str) -> int | None:
        return self.index(self.rules(parent(path)).repository).get(path)

    def is_tracked(self, path: str) -> bool:
        """A folder is if anything in it is."""
        note(GIT_INDEX)
        if (top := self.rules(parent(path)).repository) not in self._tracked:
            folders = set(map(parent, index := self.index(top)))
            self._tracked[top] = folders.union(index, *map(ancestors, folders))
        return path in self._tracked[top]

    def rules(self, folder: str) -> _Rules:
        if (rules := self._rules.get(folder)) is not None:
            return rules
        above = folder.rpartition("/")[0]
        rules = self.rules(above) if folder else self._rules_above()
        if not isinstance(listing := self.stat_cache.seen.get(folder), dict):
            if (kind := None if above in self._absent else self.work.kind(folder)) != FOLDER:
                self._absent.add(folder)
                # Git refuses to answer for a path behind a symlink.
                rules = self._rules[folder] = rules._replace(ignore_key="") if kind == LINK else rules
                return rules
            listing = {name: found for name in GIT_MARKERS if (found := self.work.kind(join(folder, name)))}
        if folder and ".git" in listing and (checkout := self.checkout(folder)):
            inner = _Rules((*rules.tops, (folder, True)), rules.ignore_key, folder)
            rules = self._with_files(inner, checkout.exclude_files, checkout.attribute_files)
        if ".gitignore" in listing or ".gitattributes" in listing:
            own = (
                [f"{self._absolute(folder)}/{name}"] * (listing.get(name) == FILE) for name in GIT_MARKERS[1:]
            )
            rules = self._with_files(rules, *own)
        self._rules[folder] = rules
        return rules

    def _rules_above(self) -> _Rules:
        if not (checkout := self.checkout()):
            return _Rules((("", False),))
        above = [folder for folder in self._upwards()[1:] if len(folder) >= len(checkout.top)]
        rules = self._with_files(
            _Rules((("", True),)),
            [*checkout.exclude_files, *(f"{folder}/.gitignore" for folder in above)],
            [*checkout.attribute_files, *(f"{folder}/.gitattributes" for folder in above)],
        )
        # A folder that the repository around it ignores whole, as a home folder's may, is not part of it.
        if above and rules.ignore_key:
            ask = partial(git.ignore_rules, above[0], [basename(self.work.root)], in_repository=True)
            if (
                self.work.memo.remember(("root ignored", self._key(rules.ignore_key)), ask)
                and not self.index()
            ):
                return rules._replace(tops=(("", False),), ignore_key="")
        return rules

    def _with_files(self, rules: _Rules, ignores: list[str], attributes: list[str]) -> _Rules:
        for path in ignores:
            if text := self._read_rules(path):
                rules = rules._replace(ignore_key=self._key(rules.ignore_key, path, digest_of(text)))
        for path in attributes:
            if text := self._read_rules(path):
                converts = rules.converts or re.search(conversions.CONVERTING_RULE, text) is not None
                key = self._key(rules.attribute_key, path, digest_of(text))
                rules = rules._replace(attribute_key=key, converts=converts)
        return rules

    def _read_rules(self, absolute: str) -> bytes:
        if self.stat_cache.watch(absolute) and os.path.isfile(absolute):
            with suppress(OSError), open(absolute, "rb") as stream:
                text = stream.read()
                return text if any(line.strip() and line[:1] != b"#" for line in text.splitlines()) else b""
        return b""

    def _key(self, *parts: str) -> str:
        return digest_of(os.fsencode("\0".join((self._settings, *parts))))

    @cached_property
    def _settings(self) -> str:
        files = checkout.setting_files if (checkout := self.checkout()) else []
        return f"{self.overrides} {[self.stat_cache.watch(path) for path in files]}"

    def ignored(self, paths: Iterable[str]) -> dict[str, Exclusion]:
        """A path that ends in a slash is taken for a folder."""
        by_folder, found = dict[str, list[str]](), dict[str, Exclusion]()
        for path in paths:
            by_folder.setdefault(path.rpartition("/")[0], []).append(path)
        for folder in by_folder.keys() & self._answered.keys():
            if self._is_named(folder, by_folder[folder]):
                hits = self._answered[folder]
                found |= {path: hits[path] for path in by_folder.pop(folder) if path in hits}
        return found | self._ask(by_folder)

    def _is_named(self, folder: str, paths: list[str]) -> bool:
        listing = self.work.entries(folder)
        return all(name in listing and _is_asked(name) for name in map(basename, paths))

    def _ask(self, by_folder: dict[str, list[str]]) -> dict[str, Exclusion]:
        groups: dict[tuple[str, bool], tuple[list[str], set[str]]] = {}
        for folder, paths in by_folder.items():
            if (rules := self.rules(folder)).ignore_key:
                # A rule can be for folders alone, so the answer depends on which paths are folders.
                listing = {} if folder in self._absent else self.stat_cache.seen.get(folder)
                kinds = map(self.work.kind, paths) if listing is None else listing.values()
                inner = paths if listing is None else listing
                folders = [name for name, kind in zip(inner, kinds, strict=True) if kind == FOLDER]
                for place in rules.tops:
                    asked, facts = groups.get(place) or groups.setdefault(place, ([], set()))
                    asked += paths
                    facts.add(rules.ignore_key)
                    facts.update([f"{folder} {folders}"] if folders else ())
        matches: dict[str, tuple[str, bool]] = {}
        for (top, in_repository), (asked, facts) in groups.items():
            inside = [path[len(top) + 1 :] for path in asked] if top else asked
            key = ("ignored", top, in_repository, self._key(*sorted(facts), *inside))
            ask = partial(git.ignore_rules, self._absolute(top), inside, in_repository=in_repository)
            matches |= {join(top, path): rule for path, rule in self.work.memo.remember(key, ask).items()}
        return {
            path: Exclusion(PERSONAL if is_personal else IGNORED, rule)
            for path, (rule, is_personal) in matches.items()
            if not self.is_tracked(path)
        }

    def _answer(self, folders: list[str]) -> None:
        wanted = {}
        for folder in (folder for folder in folders if folder not in self._answered):
            listing, prefix = self.work.entries(folder), folder and folder + "/"
            self._answered[folder] = {}
            if self._is_other_worktree(folder):
                self._answered[folder] = {prefix + name: Exclusion(WORKTREE) for name in listing}
            elif self.rules(folder).ignore_key:
                wanted[folder] = [prefix + name for name in listing if _is_asked(name)]
        for path, exclusion in self._ask(wanted).items():
            self._answered[parent(path)][path] = exclusion

    def _is_other_worktree(self, folder: str) -> bool:
        """Unlike a nested clone or a submodule, it holds nothing but this repository again."""
        if not folder or self.rules(folder).repository != folder:
            return False
        inner, outer = self.checkout(folder), self.checkout()
        return bool(inner and outer and inner.common_dir == outer.common_dir)

    def look_below(self, folder: str) -> None:
        """Ask about a whole level of folders at once."""
        if folder and self.work.kind(folder) == FOLDER and self.ignored([folder]):
            own = self.rules(parent(folder))._replace(tops=((folder, False),), ignore_key="")
            self._answered.pop(folder, None)
            self._rules[folder] = self._with_files(own, [f"{self._absolute(folder)}/.gitignore"], [])
        level = [folder]
        for _ in range(_DEEPEST_LOOK):
            self._answer(level)
            level = [
                path
                for each in level
                for name, kind in self.work.entries(each).items()
                if kind == FOLDER and name != "node_modules" and _is_asked(name)
                if (path := join(each, name)) not in self._answered[each]
            ]

    def exclusions(self, folder: str) -> dict[str, Exclusion]:
        if folder not in self._answered:
            self._answer([folder])
        found, top = self._answered[folder], self.rules(folder).repository
        if not (checkout := self.checkout(top)):
            return found
        if not self.work.entries(folder) and self.work.kind(folder) and self.mode(folder) == git.SUBMODULE:
            fix = f"Run `{_git_in(top)} submodule update --init --recursive`."
            if not os.path.exists(f"{checkout.top}/.gitmodules"):
                fix = BARE_LINK
            return {folder: Exclusion(NOT_FETCHED, fix)}
        if checkout.sparse and (absent := self._sparse(top).get(folder)):
            place = self._absolute(folder)[len(checkout.top) :].replace(os.sep, "/")
            wanted = place[1:] if checkout.sparse_cone else f"{place}/**"
            command = _git_in(os.path.relpath(checkout.top, self.work.root))
            fix = f"Run `{command} sparse-checkout {f'add {quote(wanted)}' if place else 'disable'}`."
            found = found | dict.fromkeys(sorted(absent), Exclusion(NOT_FETCHED, fix))
        return found

    def _sparse(self, top: str) -> dict[str, set[str]]:
        """For each folder, what a sparse checkout leaves out of it."""
        if top not in self._left_out:
            self._left_out[top] = {}
            for path in (path for path, mode in self.index(top).items() if mode == git.NOT_CHECKED_OUT):
                for step in (step for step in (path, *ancestors(path)) if not self.work.kind(step)):
                    self._left_out[top].setdefault(parent(step), set()).add(step)
        return self._left_out[top]

    def attributes(self, paths: Iterable[str]) -> dict[str, conversions.Attributes]:
        paths, known = list(paths), self._attributes
        folders = {path.rpartition("/")[0] for path in paths}
        converting = {folder for folder in folders if self.rules(folder).converts}
        wanted = [path for path in paths if parent(path) in converting] if converting else []
        for top, _, key, inside in self._by_repository(path for path in wanted if path not in known):
            ask = partial(conversions.attributes_of, partial(run_git, self._absolute(top)), inside)
            found = self.work.memo.remember(("attributes", key), ask)
            known.update({join(top, path): found.get(path, {}) for path in inside})
        return {path: known[path] for path in wanted if known.get(path)}

    def stored_with_lf(self, digests: dict[str, str]) -> Iterator[str]:
        """Those of these files, all with CRLF line ends, that Git would store with LF."""
        for top, checkout, key, inside in self._by_repository(digests):
            if checkout.autocrlf or any(self.rules(parent(join(top, p))).attribute_key for p in inside):
                state = (key, self.stat_cache.watch(checkout.index_file), self._key(*digests.values()))
                ask = partial(conversions.stored_with_lf, checkout, self._absolute(top), inside)
                yield from (join(top, path) for path in self.work.memo.remember(("line ends", state), ask))

    def round_trip(self, digests: dict[str, str]) -> dict[str, tuple[bytes | None, bool]]:
        """For filtered files: what a checkout would hold, unless the disk does, and if it is encrypted."""
        memo = self.work.memo
        keys = {
            p: ("filtered", p, digest, self.rules(parent(p)).attribute_key) for p, digest in digests.items()
        }
        for top, checkout, _, inside in self._by_repository(p for p in keys if memo.get(keys[p]) is None):
            prefix = self._absolute(top)[len(checkout.top) + 1 :].replace(os.sep, "/")
            found = conversions.round_trip(checkout, [join(prefix, path) for path in inside])
            for path in inside:
                (content, hidden), path = found[join(prefix, path)], join(top, path)
                memo.put(keys[path], (None if digest_of(content) == digests[path] else content, hidden))
        return {path: memo.get(key) or (None, False) for path, key in keys.items()}

    def _by_repository(self, paths: Iterable[str]) -> Iterator[tuple[str, Checkout, str, list[str]]]:
        """Each repository's folder and checkout, a key for its attributes, and the paths from that folder."""
        groups: dict[str, dict[str, str]] = {}
        for path in paths:
            rules = self.rules(parent(path))
            groups.setdefault(rules.repository, {})[path] = rules.attribute_key
        for top, group in groups.items():
            if checkout := self.checkout(top):
                key = self._key(*sorted({*group.values()}), *group)
                yield top, checkout, key, [path[len(top) + bool(top) :] for path in group]

    def _absolute(self, folder: str) -> str:
        return join(self.work.root, folder)

    def _upwards(self) -> list[str]:
        return [self.work.root, *ancestors(self.work.root.replace(os.sep, "/"))]


def _git_in(folder: str) -> str:
    return f"git -C {quote(folder)}" if folder not in ("", ".") else "git"


@cache
def _is_asked(name: str) -> bool:
    """Junk is left out anyway, and asking about it would only cost a look at the index."""
    return not is_junk(name) or is_credential(name)
