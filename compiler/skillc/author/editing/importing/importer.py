"""Decides what an import brings. All of it is compiled first, and what would not build is skipped."""

from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillc.author.editing import gitfiles, rules
from skillc.author.editing.importing import left_behind, provenance
from skillc.author.editing.importing.fixups import with_fixes
from skillc.author.editing.importing.history import History
from skillc.author.editing.importing.libraries import built_folders, library_files, projected_folders
from skillc.author.editing.importing.originals import blocked_by, originals_in
from skillc.author.editing.importing.placement import (
    IMPORTED,
    PRESENT,
    SKIPPED,
    UPDATED,
    Item,
    is_own,
    named,
    place,
)
from skillc.author.editing.importing.places import published_from, published_name, write_settings
from skillc.author.editing.importing.relinking import Relinker
from skillc.author.editing.importing.sources import Source
from skillc.author.editing.importing.upstream import merge_upstream
from skillc.author.editing.layout import find_layout
from skillc.author.editing.mentions import move_in_lint_baseline
from skillc.author.editing.names import check_name, home_of
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import (
    BUILD,
    CONFIG,
    ENTRY,
    SHARED,
    SOURCE,
    TAXONOMY,
    ancestors,
    basename,
    join,
)
from skillc.base.text import did_you_mean
from skillc.core.emit.plan import Plan
from skillc.core.engine.compile import compile_tree
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.transaction import commit
from skillc.core.source.discovery import Discovery, discover, holds
from skillc.core.source.loader import load
from skillc.core.source.published import Manifests
from skillc.core.source.records import YamlLoader
from skillc.core.source.rules import NOT_PUBLISHED, UNFILTERED_OUTPUT
from skillc.core.source.settings import load_settings
from skillc.core.source.walk import BAD_LINKS, OUTSIDE
from skillc.core.trees.journal import record_originals
from skillc.core.trees.tree import FOLDER, NOT_FETCHED, File
from skillc.core.trees.work import WorkTree


class Imported(NamedTuple):
    skills: list[Item]
    files: list[Item]  # shared files, packs, datasets and the like
    originals: int  # files in output folders that the next build takes over
    extended: list[str]
    diagnostics: list[Diagnostic]

    @property
    def ok(self) -> bool:
        return all(item.status != SKIPPED for item in (*self.skills, *self.files))


def import_from(
    work: WorkTree,
    source: Source,
    *,
    only: Sequence[str] = (),
    name: str | None = None,
    dry_run: bool = False,
    choose: Callable[[dict[str, str]], list[str]] | None = None,
) -> Imported:
    """`only` has names or globs; `name` is another name for the one skill that is imported.

    Without `only`, `choose` is given each skill's description, and may answer in its place.
    """
    importer = _Importer(work, source, only, name)
    offered = {i.name: str(i.found.frontmatter.get("description", "")) for i in importer.skills if i.found}
    if choose and not only and (picked := choose(offered)):
        importer = _Importer(work, source, picked, name)
    edit_set = importer.settle()
    originals, warnings = importer.originals(), importer.warnings()
    if edit_set.written:
        warnings += importer.reveal(edit_set)
        if source.in_place:
            moves = {item.origin: item.destination for item in importer.skills if item.status == IMPORTED}
            move_in_lint_baseline(edit_set, moves)
            if importer.places:
                gitfiles.mark_generated(edit_set, load_settings(YamlLoader(edit_set)))
    if not dry_run:
        commit(edit_set, "import")
        importer.history.keep_originals()
        if originals:  # only now: a build must not take over files whose sources never arrived
            record_originals(work, originals)
    extended = [path for path in edit_set.written if path == gitfiles.GITIGNORE]
    # A source that an earlier import fixed is not a second skill beside its original.
    theirs = {item.name for item in importer.skills if not is_own(source, item)}
    skills = [item for item in importer.skills if not (is_own(source, item) and item.name in theirs)]
    return Imported(skills, importer.files + importer.brought, len(originals), extended, warnings)


class _Importer:
    def __init__(self, work: WorkTree, source: Source, only: Sequence[str], name: str | None) -> None:
        self.work, self.source, self.tree = work, source, source.tree
        self.settings = load_settings(YamlLoader(work))
        self.roots = [target.path for target in self.settings.targets]
        is_whole = source.in_place and not source.below and not only and not name
        # Into a library that ships from its sources, others' skills go beside its own.
        self.home = home_of(load(work), None) if self.settings.in_place and not is_whole else SOURCE
        if self.home != SOURCE and source.in_place:
            raise UsageError(f"these ship from where they are; `skillc import .` moves them all to {SOURCE}/")
        self.behind = find_layout(work).passed_over if is_whole else {}
        self.built = built_folders(Source(work, "", ""))
        self.projected = projected_folders(source)
        own_sources = work.find(self.home, FOLDER)
        self.existing = (
            {found.name: found for found in discover(work, own_sources).skills} if own_sources else {}
        )
        self.discovery = self.discover()
        self.manifests = None if source.in_place else Manifests(self.tree)
        self.everything = named(source, self.discovery.skills, self.manifests)
        self.is_choosy = bool(only)
        self.skills = _chosen(self.everything, only, name)
        self.files = library_files(source, whole=not only and not name) if self.home == SOURCE else []
        self.brought: list[Item] = []
        self.history = History(work, source)
        if not name:
            self.history.follow_renames(self.everything, self.existing)
        self.plan: Plan | None = None
        self.placed: dict[str, Item] = {}
        place(
            source, [item for item in self.skills if item.status != SKIPPED], work, self.existing, self.home
        )
        self.places = published_from(work, self.skills, self.roots) if is_whole else {}
        is_remote = not isinstance(self.tree, WorkTree)
        for one in () if only else self.discovery.left_out:
            if one.reason in (OUTSIDE, NOT_FETCHED):
                folder = one.path.removesuffix(f"/{ENTRY}")
                self.skills.append(item := Item(folder, name=basename(folder)))
                fix = one.detail or "Import the folder that it leads to."
                item.skip(f"this {one.why}. {'To fetch it, add --yes.' if is_remote and one.detail else fix}")
        whole = self.manifests if not only and not source.below else None
        for path, plugin, address, _ in whole.elsewhere() if whole else ():
            self.skills.append(item := Item(path, name=plugin))
            item.skip(f'the plugin "{plugin}" is not in this repository. Import it from there: {address}')
        if not (self.skills or self.files):
            built = ", apart from those that skillc built" if source.in_place and self.built else ""
            why = next((f"; {one.path} {one.why}" for one in self.discovery.left_out), built)
            raise Refusal(
                rules.NOTHING_FOUND.at("", f"there is no skill in {source.below or source.name}{why}")
            )
        self.check_outputs()

    def discover(self) -> Discovery:
        source = self.source
        skip = built_folders(source) | self.projected | {source.library} - {""}
        if source.in_place:
            skip |= {CONFIG, BUILD}  # for a repository that is one skill
        skip |= {
            path
            for path in self.behind
            if not any(self.tree.kind(f"{up}/{ENTRY}") for up in ancestors(path))
            and self.tree.is_source(path)
        }
        if source.below in skip - {BUILD}:
            return Discovery([], [])
        return discover(
            self.tree,
            source.below,
            skip=skip,
            reach="" if source.in_place or source.is_repository else source.below,
        )

    def outputs_of(self, item: Item) -> list[str]:
        own = (root for root, items in self.places.items() if any(one is item for one in items))
        places = [f"{root}/{item.name}" for root in self.roots] + [f"{r}/{published_name(item)}" for r in own]
        return [place for place in places if place not in self.built]

    def check_outputs(self) -> None:
        """Skip a skill that the build would refuse to put where something else is."""
        taken: set[str] = set(self.projected)
        rivals: dict[str, set[str]] = {}
        for item in self.everything if self.source.in_place else ():
            folders = {item.origin, *(item.found.copies if item.found else ())}
            rivals.setdefault(item.name, set()).update(folders)
            if item.destination and item.status != SKIPPED:
                taken |= {up for folder in folders for up in (folder, *ancestors(folder))}
        for item in self.skills:
            if item.status != SKIPPED and item.found and item.name not in self.existing:
                places = (place for place in self.outputs_of(item) if place not in rivals.get(item.name, ()))
                if other := blocked_by(self.work, places, item.found, taken):
                    item.skip(f"the build would put it in {other}, which holds something else")

    def settle(self) -> EditSet:
        """Compile, skip whatever has an error, and repeat, since other things may have needed it."""
        while True:
            edit_set, skipped = EditSet(self.work), self.skipped()
            self.stage(edit_set)
            if self.skipped() > skipped:
                continue
            _, self.plan, diagnostics = compile_tree(edit_set) if edit_set.written else (None, None, [])
            problems = edit_set.new_errors(diagnostics) + self.decrypted(edit_set)
            for problem in problems:
                owners = (self.placed.get(up) for up in (problem.path, *ancestors(problem.path)))
                if (item := next(filter(None, owners), None)) and item.status != SKIPPED:
                    item.refuse(problem)
            if not problems:
                return edit_set
            if self.skipped() == skipped:
                raise Refusal(*problems)

    def decrypted(self, edit_set: EditSet) -> list[Diagnostic]:
        """Files that their repository stores through a filter, and that this one would store in the clear."""
        origins = {path: edit_set.held(file)[1].source for path, file in edit_set.written.items()}
        filters = self.tree.encrypted(set(origins.values()))
        places = {path: filters[origin] for path, origin in origins.items() if origin in filters}
        attributes = self.work.attributes(places)
        return [
            UNFILTERED_OUTPUT.at(path, f'its original has the Git filter "{name}", and this path has not')
            for path, name in places.items()
            if attributes.get(path, {}).get("filter") != name
        ]

    def skipped(self) -> int:
        return sum(item.status == SKIPPED for item in (*self.skills, *self.files))

    def stage(self, edit_set: EditSet) -> None:
        self.placed = {}
        self.history.start_over()
        for item in (item for item in self.files if item.status != SKIPPED):
            self.stage_file(edit_set, item)
        coming = [item for item in self.skills if item.status != SKIPPED]
        nodes = (YamlLoader(edit_set).read(TAXONOMY, "taxonomy") or {}).get("nodes", ())
        categories = {node["id"] for node in nodes}
        names = {*self.existing, *(item.name for item in coming), *(f"category-{one}" for one in categories)}
        relinker = Relinker(self.source, self.work, self.everything, coming, self.roots)
        relinker.has_shared = self.home == SOURCE
        relinker.earlier = self.history.shared_places()
        for item in coming:
            assert item.found
            item.fixes, item.warnings = [], []
            if is_own(self.source, item):
                item.status = PRESENT
                continue
            try:
                files = with_fixes(self.tree, item, item.found, names, categories)
                self.stage_skill(edit_set, item, relinker.skill(item, item.found, files))
            except Refusal as refusal:
                item.refuse(refusal.diagnostics[0])
        if self.home == SOURCE and self.source.in_place:
            write_settings(edit_set, self.settings.data, self.places, self.skills)
        self.brought = []
        is_new = any(item.status in (IMPORTED, UPDATED) for item in coming)
        for origin, there in relinker.places.items():
            if is_new or origin in relinker.earlier:
                self.history.stage_shared(edit_set, shared := Item(origin, there), relinker.shared[there])
                self.brought += [shared] if shared.status != PRESENT else []
        self.history.write(edit_set)

    def stage_file(self, edit_set: EditSet, item: Item) -> None:
        real, there = self.tree.find(item.origin), edit_set.find(item.destination)
        if real is None or (
            real != item.origin and not real.startswith(join(self.source.below, SOURCE) + "/")
        ):
            item.skip("this is not a regular file")
        elif there and edit_set.file(there).same_content(self.tree.file(real)):
            item.status = PRESENT
        elif edit_set.kind(item.destination):
            item.skip(f"{item.destination} exists, and differs")
        else:
            edit_set.copy(item.destination, self.tree, self.tree.file(real))
            self.placed[item.destination] = item

    def stage_skill(self, edit_set: EditSet, item: Item, files: dict[str, File]) -> None:
        known, earlier = self.existing.get(item.name), self.history.earlier(item)
        if known and earlier:
            merge_upstream(edit_set, item, known.files, earlier, self.tree, files)
        elif known and holds(known.files, files):
            item.status, item.fixes = PRESENT, []
            return
        elif known:
            item.skip(f"{known.folder} has this name and differs; to keep both, import this one with --as")
        else:
            for path, file in files.items():
                edit_set.copy(f"{item.destination}/{path}", self.tree, file)
        if item.status != SKIPPED:
            self.placed[item.destination] = item
            self.history.remember(item, files, is_new=not known)

    def originals(self) -> dict[str, str]:
        folders, keep = set(self.projected if self.source.in_place else ()), set[str]()
        for item in self.everything:
            found = item.found
            assert found
            if item.status == SKIPPED or not item.destination:
                keep |= {item.origin} if self.source.in_place else set()
                continue
            if self.source.in_place:
                folders |= {item.origin, *found.copies}
                keep |= {one.path for one in found.left_out if one.reason not in BAD_LINKS}
            if item.status == IMPORTED:
                folders.update(self.outputs_of(item))
        for item in self.skills:
            if self.source.in_place and item.status == SKIPPED and item.origin in folders:
                item.reason += "; the next build saves a copy of this one, and replaces it"
        return originals_in(self.work, folders - self.built, [*self.roots, *self.places], keep)

    def warnings(self) -> list[Diagnostic]:
        inside = [one for i in self.skills if i.found and i.status == IMPORTED for one in i.found.left_out]
        between = self.discovery.left_out
        found = list(left_behind.files_left(inside, between))
        found += provenance.license_warnings(self.history.new_skills)
        found += (one for item in self.skills if item.status in (IMPORTED, UPDATED) for one in item.warnings)
        for item in () if self.is_choosy else self.everything:
            if item.withheld:
                found.append(NOT_PUBLISHED.at(item.origin, f"this is left out, since {item.withheld}"))
        reported = {item.origin for item in self.everything} | {one.path for one in (*inside, *between)}
        found += left_behind.folders_left(self.behind, reported)
        if self.source.in_place and not self.source.below:
            found += left_behind.stale_originals(self.skills, (SOURCE, *self.roots, *self.places))
        return found

    def reveal(self, edit_set: EditSet) -> list[Diagnostic]:
        """A stock `.gitignore` hides `build/`, and folders such as `lib/` that skills have too."""
        hidden = self.work.ignored(edit_set.written)
        public = {
            p
            for p in edit_set.written
            if self.source.is_published(edit_set.held(edit_set.written[p])[1].source)
        }
        warnings = [
            rules.IGNORED_SOURCE.at(p, "a .gitignore excludes this file") for p in hidden.keys() - public
        ]
        folders = {up for p in public for up in ancestors(p) if up in self.placed or up == SHARED}
        revealed = {p for p in public if not folders.isdisjoint(ancestors(p))}
        if self.plan:
            folders.update(self.plan.folders)
            revealed.update(path for path, file in self.plan.files.items() if file.source in revealed)
        gitfiles.reveal(edit_set, sorted(revealed), folders)
        gitfiles.reveal_build(edit_set)
        return warnings


def _chosen(items: list[Item], only: Sequence[str], name: str | None) -> list[Item]:
    def matches(item: Item, pattern: str) -> bool:
        if item.withheld:  # a glob does not name it
            return pattern.rstrip("/") in (item.name, item.origin)
        return fnmatchcase(item.name, pattern) or fnmatchcase(item.origin, pattern.rstrip("/"))

    for pattern in only:
        if not any(matches(item, pattern) for item in items):
            hint = did_you_mean(pattern, (item.name for item in items))
            raise UsageError(f'the source has no skill "{pattern}"{hint}')
    chosen = [item for item in items if any(matches(item, one) for one in only or ["*"])]
    if only:  # of several with a name, that name means the published one
        taken = {item.name for item in chosen if not item.withheld}
        chosen = [i for i in chosen if not i.withheld or i.name not in taken]
        for item in chosen:
            if item.withheld and item.found and not item.found.problems and len(chosen) == 1:
                item.status, item.reason = IMPORTED, ""
    if name:
        check_name(name)
        if len(chosen) != 1:
            raise UsageError(f"--as names one skill, and there are {len(chosen)}; choose with --skill")
        chosen[0].name = name
        if chosen[0].found and not chosen[0].found.problems:
            chosen[0].status, chosen[0].reason = IMPORTED, ""
    return chosen
