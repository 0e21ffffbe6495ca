"""Makes the bundles of a library's skills."""

from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property

from skillc.base.canonical_json import canonical
from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal
from skillc.base.paths import BUILD, CONFIG, ENTRY, EVALS, KNOWLEDGE, PACKS, SOURCE, is_within, join
from skillc.core.emit.layout import lay_out
from skillc.core.emit.projection import project_whole
from skillc.core.engine.filters import encrypted_sources
from skillc.core.formats.flowchart import DIAGRAM_FILE
from skillc.core.hosts.capabilities import COMPANIONS, needs_of
from skillc.core.source.documents import read_entry
from skillc.core.source.model import Content, Library, Record, Skill, flat_name
from skillc.core.source.references import BUNDLED, LINK, Located
from skillc.core.source.settings import HOST_TARGETS
from skillc.core.trees.tree import File, digest_of
from skillc.ship import rules
from skillc.ship.bundle import BUNDLE_MANIFEST, Bundle, declarations, is_manifest, seal
from skillc.ship.carrying import Carried, Carrier, HostFolder
from skillc.ship.choice import choose
from skillc.ship.embedding import LINKED, embed
from skillc.ship.kept_back import kept_back


class Bundler:
    """Bundles hold the `plugin` form of each skill, listed flat, whatever the library's targets are."""

    def __init__(
        self, library: Library, version: str = "", location: str = "", target: str = "plugin"
    ) -> None:
        """`version` stands in for the library's, and `location` is its address."""
        self.location, self.target = location, target
        self.library = library = library.held_back.get("plugin", library)
        self.tree, self.version = library.tree, version or library.settings.version
        projection = project_whole(library, target)
        if problems := errors(projection.diagnostics):
            raise Refusal(*problems)
        self.built = {flat_name(name): one for name, one in projection.skills.items()}
        self.files = {name: self._shippable(one.files) for name, one in self.built.items()}
        self.encrypted = encrypted_sources(library)
        self.tree.attributes(
            file.source for files in self.files.values() for file in files.values()
        )  # in one go
        # A skill that the library keeps out of its plugin is internal, until someone names it.
        targets = [one for one in library.settings.targets if one.name not in HOST_TARGETS]
        public = [t for t in targets if "plugin" in (t.name, *t.also)] or targets
        public = public if public and not library.settings.in_place else [projection.target]
        names = (flat_name(name) for target in public for name in lay_out(library, target))
        self.shipped = {
            n: self.files[n]
            for n in names
            # In place, a category or pack is no skill that anyone is given.
            if n in self.files
            and not (s.internal if (s := self.built[n].skill) else library.settings.in_place)
        }
        self.published = {skill.folder for name in self.shipped if (skill := self.built[name].skill)}
        self.kept_back: dict[str, list[str]] = {}  # by skill, its symlinks into skills that are not shipped
        for name, files in self.shipped.items() if library.found.skills.keys() - self.published else ():
            self.kept_back[name] = kept_back(library, self.published, files)
            for path in self.kept_back[name]:
                del files[path]

    def choose(self, selectors: Sequence[str] = (), excluded: Sequence[str] = ()) -> list[str]:
        names = choose({name: self.requires(name) for name in self.built}, selectors, excluded, self.shipped)
        if not names:
            raise Refusal(
                rules.NO_SKILLS.at("", "no skill is chosen", fix="Add a skill, or remove an --exclude.")
            )
        return names

    def is_set(self, name: str) -> bool:
        """Whether it is a pack's or a category's skill, whose members are installed beside it."""
        return name in self._members

    def requires(self, name: str) -> list[str]:
        return sorted(one for one in map(flat_name, self._members.get(name, ())) if one in self.shipped)

    def version_of(self, name: str) -> str:
        skill, pack = self.built[name].skill, self.library.packs.get(name.removeprefix("pack-"))
        of_pack = pack.data.get("version") if pack and pack.skill_name == name else None
        return str(
            (skill and (self.library.version_of(skill) if skill.plugins else skill.version))
            or of_pack
            or self.version
        )

    def bundle(self, name: str, *, with_members: bool = False) -> Bundle:
        """`with_members` puts a pack's members inside it, for a place that takes one archive."""
        one, carried = self.built[name], self._carried(name, HostFolder())
        files, warnings, others = carried.files, list(carried.warnings), list[str]()
        if with_members if self.is_set(name) else carried.needs:

            def files_of(other: str) -> dict[str, File]:
                return (
                    self._carried(other, HostFolder()).files if other == name or other in self.shipped else {}
                )

            files, others, unlinked = embed(self.tree, cache(files_of), name)
            warnings += unlinked
        for path, refs in one.skill.content_for("plugin").links.items() if one.skill else ():
            for other, inside in ((flat_name(ref.skill), ref.path) for ref in refs.values()):
                if inside == DIAGRAM_FILE or (other != name and other not in self.shipped):
                    message = f"this links to {other}/{inside}, which is kept out of bundles"
                    warnings.append(rules.LINK_NOT_BUNDLED.at(one.files[path].source, message))
        return self._sealed(
            name, carried._replace(files=files, needs=[], warnings=warnings), others, with_members
        )

    def as_linked(self, name: str, locked: Collection[str]) -> Bundle:
        """The bundle that a lock file may pin: links are followed, and other paths are as written.

        For a library that has been through `without_named_paths`. `locked` has the bundle's paths.
        """

        def files_of(other: str) -> dict[str, File]:
            files = self.files[name] if other == name else self.shipped.get(other, {})
            place = "" if other == name else f"{LINKED}/{other}"
            return {
                path: file
                for path, file in files.items()
                if not is_within(path, BUNDLED) or join(place, path) in locked
            }

        files, others = files_of(name), list[str]()
        if not self.is_set(name):
            files, others, _ = embed(self.tree, cache(files_of), name, links_only=True)
        return self._sealed(name, Carried(files, [], [], True), others, False)

    def fitted(self, name: str, folders: Sequence[HostFolder]) -> list[Bundle]:
        """A skill for each of some host folders, where the skills that it needs will lie beside it."""
        bundles: list[Bundle] = []
        for to in folders:
            carried = self._carried(name, to)
            bundles.append(self._sealed(name, carried, [], False))
            if carried.is_portable:
                return bundles * len(folders)
        return bundles

    def _carried(self, name: str, to: HostFolder) -> Carried:
        if self.is_set(name):  # what it links to are its members
            return Carried(self.files[name], [], [], True)
        carried = self._carrier.carry(name, self.files[name], to)
        for path in self.kept_back.get(name, ()):
            message = f"{name} goes without {path}, which comes from a skill that is not published"
            fix = f"Move the file into {name}, or to a folder that is no skill, and correct the symlink."
            carried.warnings.append(
                rules.FILE_LEFT_OUT.at(self.built[name].files[path].source, message, fix=fix)
            )
        return carried

    @cached_property
    def _carrier(self) -> Carrier:
        skills = {
            name: Located((one.skill.folder if one.skill else f"{SOURCE}/{name}",), self.files[name])
            for name, one in self.built.items()
        }
        outputs = [target.path for target in self.library.settings.targets]
        own = [BUILD, KNOWLEDGE, EVALS, PACKS, SOURCE, CONFIG, *outputs]
        internal = {one.folder for one in self.library.skills.values()} - self.published
        return Carrier(self.tree, skills, self.location, internal, own)

    def _sealed(self, name: str, carried: Carried, others: list[str], with_members: bool) -> Bundle:
        one, files = self.built[name], carried.files
        skills = [skill for each in (name, *others) if (skill := self.built[each].skill)]
        facts = {
            "name": name,
            "version": self.version_of(name),
            "source_revision": self._revision(files, skills),
            **_declarations(skills, alone=files.keys() == {ENTRY}),
        }
        if self.is_set(name) and not with_members:
            facts["requires"] = self.requires(name)
        if carried.needs:
            facts["needs"] = carried.needs
        generated = {"name": name, "description": one.description}
        frontmatter = (
            one.skill.content_for(self.target).frontmatter | {"name": name} if one.skill else generated
        )
        if not carried.is_portable:  # a path in it may have been rewritten
            frontmatter = self.tree.parsed(files[ENTRY], read_entry)[0][0]
        return seal(facts, files, frontmatter, self.tree)._replace(warnings=tuple(carried.warnings))

    def encrypted_in(self, bundle: Bundle) -> set[str]:
        """The sources of a bundle that Git stores through a filter."""
        skill = self.built[bundle.name].skill
        sources = (*(file.source for file in bundle.files.values()), *(skill.content.inputs if skill else ()))
        return self.encrypted.keys() & sources

    def diagram(self, name: str) -> File | None:
        return self.built[name].files.get(DIAGRAM_FILE)

    def _shippable(self, files: dict[str, File]) -> dict[str, File]:
        """Without the diagram, or the manifest of a bundle that the skill was imported from."""
        return {
            path: file
            for path, file in files.items()
            if path != DIAGRAM_FILE and not (path == BUNDLE_MANIFEST and is_manifest(self.tree, file))
        }

    @cached_property
    def _members(self) -> dict[str, list[str]]:
        members = {pack.skill_name: pack.members for pack in self.library.packs.values()}
        for category in self.library.categories.values():
            narrower = (self.library.categories[child].skill_name for child in category.children)
            members[category.skill_name] = [*category.members, *narrower]
        return members

    @cached_property
    def _inputs(self) -> dict[str, File]:
        return self.tree.files({p for skill in self.library.skills.values() for p in _other_inputs(skill)})

    def _revision(self, files: dict[str, File], skills: Iterable[Skill]) -> str:
        """It names no source path, so moving a skill's folder changes nothing."""
        rows = sorted((path, file.digest, file.executable) for path, file in files.items())
        inputs = sorted(self._inputs[path].digest for skill in skills for path in _other_inputs(skill))
        return digest_of(canonical([rows, inputs], spaced=True))


def without_named_paths(library: Library) -> Library:
    """The library as if only Markdown links named files."""

    def stripped(content: Content) -> Content:
        links = {
            path: {written: ref for written, ref in refs.items() if ref.kind == LINK}
            for path, refs in content.links.items()
        }
        return content._replace(links=links)

    library = library.held_back.get("plugin", library)
    skills = {
        name: skill._replace(content=stripped(skill.content_for("plugin")), variants={})
        for name, skill in library.skills.items()
    }
    return library._replace(skills=skills)


def _other_inputs(skill: Skill) -> list[str]:
    """What shapes a bundle without being in it: the contract, templates and partials."""
    unshipped = (
        real
        for path, real in skill.sources.items()
        if path not in skill.content.files and (path.startswith("skill.") or path.endswith(".j2"))
    )
    return [*unshipped, *skill.content.inputs]


def _declarations(skills: list[Skill], *, alone: bool) -> Record:
    """An embedded skill's contract counts too."""
    facts = declarations([skill.contract for skill in skills])
    used = {*needs_of(skills[0], "plugin").used} if skills else set()
    used = used - {COMPANIONS} if alone else used | {COMPANIONS}
    return facts | {"optional_capabilities": sorted(used - {*facts["required_capabilities"]})}
