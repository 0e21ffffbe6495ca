"""Which files skillc wrote, according to the manifest, unfinished runs and Git history."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from skillc.base.paths import (
    DEFAULT_PATHS,
    MANIFEST,
    SOURCE,
    ancestors,
    is_canonical,
    is_junk,
    is_skill_name,
    is_within,
)
from skillc.core.emit.indexes import INDEX_FILES
from skillc.core.emit.manifest import Manifest, read_manifest
from skillc.core.emit.readme import region_digests
from skillc.core.engine import rules
from skillc.core.engine.owned_files import OwnedFiles
from skillc.core.engine.owned_files import manifest_in as manifest_in
from skillc.core.source.model import Record
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES, PLUGINS
from skillc.core.source.records import YamlLoader
from skillc.core.source.settings import declared_targets, host_targets, load_settings, resolve_output
from skillc.core.trees.journal import Journal, known_roots, last_manifest, originals
from skillc.core.trees.tree import FILE, Tree, digest_of
from skillc.core.trees.work import WorkTree

if TYPE_CHECKING:
    from skillc.core.trees.git_tree import GitTree

_LOOSE_FILES = frozenset((*INDEX_FILES, *MANIFESTS.values(), *MARKETPLACES.values()))
_SET_ASIDE = ("ORIG_HEAD", "refs/stash")


class Ownership(OwnedFiles):
    """A library's outputs. Git is opened only when the manifest alone cannot answer."""

    def __init__(
        self,
        tree: Tree,
        roots: Iterable[str],
        manifest: Manifest,
        also: Iterable[Manifest] = (),
        sources: Collection[str] = (SOURCE,),
    ) -> None:
        """Nothing in `sources` is ours, whatever any manifest says."""
        super().__init__(MANIFEST, manifest, also)
        self.tree = tree
        self.work = tree if isinstance(tree, WorkTree) else None
        self.roots = {*roots, *DEFAULT_PATHS.values()}
        self.splits_plugins = False
        self.sources = sources
        self.last = self.last_summaries = Manifest({}, {}, "missing")
        if self.work:
            unfinished = Journal(self.work.root).manifests()
            self.current += (read_manifest(part) for one in unfinished for part in one.split(b"\0"))
            there = tree.file(MANIFEST).digest if tree.kind(MANIFEST) == FILE else ""
            last, _, summaries = last_manifest(self.work).partition(b"\0")
            self.last_summaries = read_manifest(summaries)
            if last and digest_of(last) != there:
                self.last = read_manifest(last)
            self.originals = originals(self.work)
            self.roots.update(known_roots(self.work))

    @cached_property
    def other_heads(self) -> list[str]:
        """The other side of a merge, rebase or cherry-pick that is under way."""
        return checkout.other_heads() if (checkout := self.work and self.work.checkout) else []

    @cached_property
    def past_trees(self) -> list[GitTree]:
        """HEAD, any merge parents, and the commit that last wrote the manifest."""
        if not self.work or not self.work.checkout:
            return []
        from skillc.core.git.checkout import last_commit_touching
        from skillc.core.git.objects import Repository
        from skillc.core.trees.git_tree import GitTree

        repository = Repository.of(self.work.checkout)
        revisions = ["HEAD", *self.other_heads, *last_commit_touching(self.work.root, MANIFEST)]
        if (head := repository.find_commit("HEAD")) and len(parents := repository.parents(head)) > 1:
            revisions += parents
        commits = dict.fromkeys(filter(None, map(repository.find_commit, revisions)))
        return [GitTree.at(self.work, commit, repository) for commit in commits]

    @cached_property
    def past(self) -> list[Manifest]:
        return [manifest_in(tree) for tree in self.past_trees]

    def records(self) -> Iterator[Manifest]:
        yield from (*self.current, self.last, self.last_summaries)
        yield from self.past
        yield from self.set_aside

    @cached_property
    def set_aside(self) -> list[Manifest]:
        """Those of a stash and of a commit that was reset, which may have left untracked outputs behind."""
        if not self.work or not self.past_trees:
            return []
        repository = self.past_trees[0].repository
        commits = filter(None, map(repository.find_commit, _SET_ASIDE))
        return [manifest_in(self.past_trees[0].at(self.work, commit, repository)) for commit in commits]

    def is_summary(self, path: str, section: str = "files") -> bool:
        return any(getattr(one, section).get(path) == () for one in self.current)

    def wrote(self, path: str, digests: Collection[str], section: str = "files") -> bool:
        """A manifest has no digest of a file that describes several skills, so what Git has of it counts."""
        if not self.is_summary(path, section):
            return super().wrote(path, digests, section)
        known = (getattr(one, section).get(path, ()) for one in (self.last_summaries, *self.current))
        if not self.work or any(not {*digests}.isdisjoint(some) for some in known):
            return True
        if not self.past_trees:  # nothing else says what was written
            return self.last_summaries.state != "sound"
        for tree in (tree for tree in self.past_trees if tree.kind(path) == FILE):
            found = {tree.file(path).digest} if section == "files" else region_digests(tree.read(path))
            if not found.isdisjoint(digests):
                return True
        return False

    @property
    def merging(self) -> bool:
        return self.manifest.state == "conflicted" or bool(self.other_heads)

    def contested(self, path: str) -> bool:
        if not self.merging:
            return self.tree.unmerged(path)
        if self.is_summary(path) or self.is_summary(path, "regions"):
            return True
        sections = [section for m in (*self.current, *self.past) for section in (m.files, m.regions)]
        return len(
            {digest for section in sections for digest in section.get(path, ())}
        ) > 1 or self.tree.unmerged(path)

    def no_longer_planned(self, planned: Collection[str]) -> list[str]:
        """The paths that were generated and are not now, less any that could not have been."""
        settled = self.manifest.state == "sound" and not self.other_heads
        manifests = self.current if settled or self.is_first_build() else self.current + self.past
        claimed = sorted({path for m in manifests for path in m.files if path not in planned})
        stale, doubted = list(self.left_behind(planned)), list[str]()
        for path in claimed:
            (stale if self.could_generate(path) else doubted).append(path)
        if doubted:
            for tree in self.past_trees:
                self.trust(load_settings(YamlLoader(tree)).data)
        for path in doubted:
            if self.could_generate(path):
                stale.append(path)
            elif path in self.manifest.files and not self.is_gone(path):
                self.diagnostics.append(
                    rules.MANIFEST_ENTRY.at(MANIFEST, f"{path!a} is not an output of this library")
                )
        adopted = (
            p for p in self.originals if p not in planned and is_canonical(p) and self.root_of(p) is not None
        )
        return sorted({*stale, *adopted})

    def left_behind(self, planned: Collection[str]) -> Iterator[str]:
        """What only this clone's last build knows of. Once Git tracks such a file, it is someone's choice."""
        for path, digests in self.last.files.items():
            if (
                self.work
                and path not in planned
                and self.could_generate(path)
                and self.tree.kind(path) == FILE
            ):
                file = self.tree.file(path)
                digests += self.last_summaries.files.get(path, ())
                if not self.work.git.is_tracked(path) and {file.digest, file.on_disk} & {*digests}:
                    yield path

    def is_first_build(self) -> bool:
        """With no manifest and no place where an output could be, history has nothing to add."""
        places = (*filter(is_canonical, self.roots), *_LOOSE_FILES, PLUGINS)
        return self.manifest.state == "missing" and not any(map(self.tree.kind, places))

    def is_gone(self, path: str) -> bool:
        """An output folder that has become a symlink takes its old entries with it."""
        moved = (root for root in self.roots if is_canonical(root) and self.tree.resolve(root) != root)
        return is_canonical(path) and any(is_within(path, root) for root in moved)

    def trust(self, settings: Record) -> None:
        self.roots.update(
            options["path"] for options in declared_targets(settings).values() if "path" in options
        )
        self.roots.update(options["path"] for options in host_targets(settings).values())
        self.roots.update(settings.get("outputs", ()))
        self.splits_plugins |= settings.get("plugins", "library") != "library"
        self.__dict__.pop("real_roots", None)

    @cached_property
    def real_roots(self) -> set[str]:
        return {
            path
            for path, problem in (resolve_output(self.tree, root) for root in self.roots if root)
            if not problem
        }

    def root_of(self, path: str) -> str | None:
        if root := next((folder for folder in ancestors(path) if folder in self.real_roots), None):
            return root
        parts = path.split("/")
        if self.splits_plugins and parts[0] == PLUGINS and parts[2:3] == ["skills"] and len(parts) > 3:
            root = "/".join(parts[:3])
            return root if resolve_output(self.tree, root) == (root, "") else None
        return None

    def could_generate(self, path: str) -> bool:
        if not is_canonical(path):
            return False
        if path in _LOOSE_FILES:
            return True
        for folder in (path.removesuffix(f"/{one}") for one in MANIFESTS.values()):
            if folder != path and (self.sources != (SOURCE,) or self.root_of(f"{folder}/skills/any")):
                return True
        root = self.root_of(path)
        if root and any(one and (is_within(root, one) or is_within(one, root)) for one in self.sources):
            return False
        inside = path[len(root) + 1 :].split("/") if root else []
        if "/".join(inside) in MARKETPLACES.values():  # that of a host's target
            return True
        return len(inside) > 1 and is_skill_name(inside[0]) and not any(map(is_junk, inside))
