"""The skills in a tree that is not a library: bundles, and bare folders, which are read as `import` does."""

from collections.abc import Collection, Sequence
from functools import cached_property, partial

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import CONTRACT, ENTRY, basename, is_within, join
from skillc.core.source.discovery import Found, discover
from skillc.core.source.documents import read_entry
from skillc.core.source.drafts import repaired_entry
from skillc.core.source.model import stated_version
from skillc.core.source.outside import internal_folders, unlink_internal
from skillc.core.source.published import Candidate, Manifests, candidates_among, is_hidden
from skillc.core.source.records import record_reader
from skillc.core.source.references import Located, Resolver, references_in
from skillc.core.source.rules import NOT_PUBLISHED
from skillc.core.source.scripts import reached_by
from skillc.core.source.walk import OUTSIDE, LeftOut
from skillc.core.trees.tree import NOT_FETCHED, File, Tree
from skillc.core.trees.work import WorkTree
from skillc.ship import records, rules
from skillc.ship.bundle import BUNDLE_MANIFEST, Bundle, declarations, is_manifest, seal
from skillc.ship.carrying import Carrier, HostFolder
from skillc.ship.installing.available import AvailableVersion, PackageSource
from skillc.ship.installing.narrowing import discover_only
from skillc.ship.verify import read_bundle, read_bundle_manifest

# What repositories call the folder of a host's build, where that is not the host's id.
_BUILD_FOLDERS = {"claude-code": ("claude",), "gemini-cli": ("gemini",), "copilot": ("github",)}


class SkillFolders:
    def __init__(
        self, tree: Tree, location: str, below: str, commit: str | None, only: Collection[str] = ()
    ) -> None:
        """`below` is the folder that was asked for. A skill outside it comes only if one inside needs it.

        With `only`, other skills than those of these names may be missing.
        """
        self.tree, self.location, self.below, self.commit = tree, location, below, commit
        self.manifests = Manifests(tree)
        self.discovery = (None if below else discover_only(tree, only)) or discover(tree, below)
        own_name = basename(location.replace("\\", "/").rstrip("/")).partition(".")[0]
        self.candidates = candidates_among(self.discovery.skills, below, own_name, self.manifests)
        if below and self._leads_out():
            names = {one.name for one in self.candidates}
            for one in candidates_among(discover(tree, skip=[below]).skills, "", own_name, self.manifests):
                if one.name not in names:
                    one.withheld = f"it is not in {below}"
                    self.candidates.append(one)
        unlink_internal(self.candidates)
        self.taken = {one.name: one for one in self.candidates if not one.taken_instead and not _unfit(one)}

    def source(self) -> PackageSource:
        skipped = {
            basename(one.path): self._skipped(one)
            for one in self.discovery.left_out
            if one.reason in (NOT_FETCHED, OUTSIDE)
        }
        elsewhere = {}
        for path, name, address, inside in () if self.below else self.manifests.elsewhere():
            elsewhere[name] = address, inside
            fix = (
                f"If you trust {address}, add --yes, or install it from there."
                if address
                else "Install it in the host."
            )
            message = f'the plugin "{name}" is not in this repository, and was passed over'
            skipped[name] = rules.SKILL_SKIPPED.at(path, message, fix=fix)
        offers, notes = {}, []
        for one in self.candidates:
            found, name = one.found, one.name or one.found.name
            manifest = found.files.get(BUNDLE_MANIFEST)
            if one.taken_instead:
                continue
            if manifest and is_manifest(self.tree, manifest):
                offers[found.name or name] = [self._packaged(one)]
            elif not (why := _unfit(one)):
                offers[name] = [self._bare(one)]
            elif name not in self.taken and not one.withheld:
                skipped[name] = rules.SKILL_SKIPPED.at(join(found.folder, found.entry), why)
            if one.withheld and name in offers and is_within(found.folder, self.below):
                notes.append(NOT_PUBLISHED.at(found.folder, f"{name} is left out, since {one.withheld}"))
        offers = dict(sorted(offers.items()))
        source = PackageSource(self.location, offers, skipped, notes, elsewhere=elsewhere, tree=self.tree)
        return source._replace(
            unfetched=[one.path for one in self.discovery.left_out if self._needs_yes(one)]
        )

    def _needs_yes(self, one: LeftOut) -> bool:
        return one.reason == NOT_FETCHED and not isinstance(self.tree, WorkTree)

    def _skipped(self, one: LeftOut) -> Diagnostic:
        fix = one.detail
        if self._needs_yes(one):
            fix = f"To fetch it, add --yes. To do without it, add --exclude {basename(one.path)}."
        return rules.SKILL_SKIPPED.at(one.path, f"this {one.why}", fix=fix)

    def _leads_out(self) -> bool:
        """Whether the rest of the repository has to be read, and so fetched."""
        for found in self.discovery.skills:
            resolver = Resolver(self.tree, {"": Located((found.folder,), found.files)})
            for path, file in found.files.items():
                origin = join(found.folder, path)
                reached = [file.source, *(one.path for one in reached_by(self.tree, origin, file))]
                if not all(is_within(one, self.below) for one in reached):
                    return True
                for one in references_in(self.tree, path, file):
                    target = resolver.resolve(one, "", origin)
                    if target.skill is None if target else ".." in one.path or "skills/" in one.written:
                        return True
        return False

    @cached_property
    def carrier(self) -> Carrier:
        skills = {}
        for name, one in self.taken.items():
            for key, found in (
                (name, one.found),
                *((f"{name}@{o.found.folder}", o.found) for o in one.others),
            ):
                skills[key.replace("/", ":")] = Located((found.folder, *found.copies), found.files)
        carrier = Carrier(self.tree, skills, self.location, internal_folders(self.candidates))
        carrier.manifests = self.manifests
        return carrier

    def _packaged(self, one: Candidate) -> AvailableVersion:
        """One that does not verify stays on offer, so that asking for it is refused and not passed over."""
        try:
            manifest = read_bundle_manifest(self.tree, one.found.folder)
        except Refusal:
            manifest = {}
        return self._bare(one)._replace(
            version=manifest.get("version", "0.0.0"),
            requires=manifest.get("requires", []),
            bundle=partial(read_bundle, self.tree, one.found.folder),
            fitted=None,
            stated_name="",
        )

    def _bare(self, one: Candidate) -> AvailableVersion:
        found, notes = one.found, []
        for other in (other.found.folder for other in one.others if not _has_builds(one)):
            message = f'this differs from {found.folder}, which is also named "{one.name}" and was taken'
            notes.append(NOT_PUBLISHED.at(other, message, fix="To have this copy, install its folder."))
        return AvailableVersion(
            stated_version({}, found.frontmatter) or "0.0.0",
            str(found.frontmatter.get("description", "")).strip(),
            [],
            partial(self._as_written, one),
            self.commit,
            internal=bool(one.withheld),
            fitted=partial(self._fitted, one),
            folder=found.folder,
            notes=tuple(notes),
            rivals=tuple(partial(self._as_written, other) for other in one.others if not _unfit(other)),
            stated_name=found.name if found.name != one.name else "",
        )

    def _as_written(self, one: Candidate) -> Bundle:
        name = one.found.name or one.name
        return self._sealed(one.found, name, self._named(one.found, name))

    def _fitted(self, one: Candidate, folders: Sequence[HostFolder]) -> list[Bundle]:
        bundles, portable = [], dict[str, Bundle]()
        for to in folders:
            found = _build_for(one, to)
            key = one.name if found is one.found else f"{one.name}@{found.folder}".replace("/", ":")
            if not (bundle := portable.get(key)):
                carried = self.carrier.carry(key, self._named(found, one.name), to)
                bundle = self._sealed(found, one.name, carried.files, carried.needs)
                bundle = bundle._replace(warnings=(*bundle.warnings, *carried.warnings))
                if carried.is_portable:
                    portable[key] = bundle
            bundles.append(bundle)
        return bundles

    def _named(self, found: Found, name: str) -> dict[str, File]:
        """Its files, with frontmatter that every host loads."""
        entry, stated = found.files[ENTRY], found.frontmatter.get("name")
        repaired = self.tree.parsed(entry, read_entry)[0][2]
        if "name" not in found.frontmatter or repaired is not None:
            entry = repaired_entry(self.tree, entry, repaired, "" if "name" in found.frontmatter else name)
        if "name" in found.frontmatter and stated != name:
            from skillc.core.formats.editing import edit_frontmatter

            content = edit_frontmatter(self.tree.content(entry), {("name",): name}, entry.source)
            entry = File.of(content, entry.source, entry.executable)
        return found.files | {ENTRY: entry}

    def _sealed(self, found: Found, name: str, files: dict[str, File], needs: Sequence[str] = ()) -> Bundle:
        tree = self.tree
        contract = (CONTRACT in files and tree.parsed(files[CONTRACT], record_reader("contract"))[0]) or {}
        version = stated_version({}, found.frontmatter) or "0.0.0"
        facts = {"name": name, "version": version, **declarations([contract])}
        facts |= {"needs": needs} if needs else {}
        warnings = (rules.FILE_LEFT_OUT.at(one.path, f"this {one.why}") for one in found.left_out)
        frontmatter = tree.parsed(files[ENTRY], read_entry)[0][0]
        return seal(facts, files, frontmatter, tree)._replace(warnings=tuple(warnings))


def _unfit(one: Candidate) -> str:
    found = one.found
    if found.problems:
        return found.problems[0].message
    if found.entry != ENTRY:
        return f"{found.entry} has to be built; install the library that it is in"
    if not one.name:
        return f'no legal name can be made of "{found.name}"'
    return records.path_problem(found.files)


def _builds(one: Candidate) -> dict[str, Found]:
    """Each copy in a folder that may be named after a host, by that name."""
    builds: dict[str, Found] = {}
    for found in (each.found for each in (one, *one.others) if not _unfit(each)):
        for folder in (found.folder, *found.copies):
            if is_hidden(folder) or folder.startswith(("dist/", "build/")):
                above = [part for part in folder.split("/")[:-1] if part not in ("skills", "dist", "build")]
                builds.setdefault(above[-1].lstrip(".") if above else "", found)
    return builds


def _has_builds(one: Candidate) -> bool:
    """One host's copy that differs from the published skill is more likely stale than made for that host."""
    return len({found.folder for found in _builds(one).values()}) > 1


def _build_for(one: Candidate, to: HostFolder) -> Found:
    if not one.others or not _has_builds(one):
        return one.found
    builds, own = _builds(one), to.folder.partition("/")[0].lstrip(".")
    by_host = [name for host in to.hosts for name in (host, *_BUILD_FOLDERS.get(host, ()))]
    wanted = [*by_host, own] if len(to.hosts) == 1 else [own, *by_host]
    if published := next((builds[name] for name in wanted if name in builds), None):
        return published
    return builds.get("agents", one.found) if is_hidden(one.found.folder) else one.found
