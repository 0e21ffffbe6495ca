"""Follows each skill's links and named paths: bundles shared files, and finds where each one leads."""

import posixpath
import re
from collections.abc import Collection, Iterator
from itertools import islice

from skillc.base.paths import (
    BUILD,
    CONTRACT,
    ENTRY,
    OWN_EVALS,
    SHARED,
    SIDECAR,
    ancestors,
    basename,
    is_canonical,
    is_within,
    join,
    parent,
)
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.formats.named_paths import PLAIN, PLUGIN, split_anchor
from skillc.core.source import rules
from skillc.core.source.documents import NAMED
from skillc.core.source.drafts import Draft, Unlinked
from skillc.core.source.model import Content, Ref, Settings
from skillc.core.source.records import YamlLoader
from skillc.core.source.references import BUNDLED, LINK, candidates, once_installed
from skillc.core.source.scripts import reached_by
from skillc.core.source.skills import Drafts
from skillc.core.trees.tree import File

_GENERATED = r"|SKILL\.md|references|references/(?:index[\w.-]*|stages)\.md"


class Linker:
    def __init__(
        self, records: YamlLoader, drafts: Drafts, generated: Collection[str], settings: Settings
    ) -> None:
        """`generated` names the skills of categories and packs, whose files do not exist yet."""
        self.records, self.tree = records, records.tree
        self.drafts, self.generated, self.roots = drafts, generated, settings.sources
        self.in_place, self.shared = settings.in_place, drafts.shared.files
        self.homes: dict[str, list[str]] = {}  # in place: by skill folder, the folders of its plugins
        self.outputs = [BUILD, *(target.path for target in settings.targets)]
        self.loose = any(target.name != "plugin" for target in settings.targets)  # built outside a plugin too
        self.keep_evals = settings.data.get("projectEvals", False)
        self._folders: dict[int, tuple[Collection[str], int, dict[str, list[str]]]] = {}
        self._templates: dict[str, bytes] = {}
        self._placed = 0
        self._names: dict[str, dict[str, str]] = {}
        self.by_folder = {draft.folder: draft for draft in drafts.skills.values()}

    def link(self, draft: Draft, form: Unlinked) -> Content:
        files = {p: f for p, f in form.files.items() if self.keep_evals or not p.startswith(OWN_EVALS)}
        if not form.links and "shared" not in draft.contract:
            return Content(form.frontmatter, files, {}, form.features, draft.partials)
        # Where each file was written, since its links are relative to that.
        origins = {path: join(draft.folder, path) for path in files if path.endswith(MARKDOWN_SUFFIXES)}
        pending = list(origins)

        def bundle(path: str, file: File, origin: str) -> None:
            if (there := files.setdefault(path, file)) is not file and there.digest != file.digest:
                message = f"{file.source} would be bundled over this file"
                self.records.add(
                    rules.CONTRADICTION.at(files[path].source, message, fix="Rename one of them.")
                )
            elif path.endswith(MARKDOWN_SUFFIXES) and path not in origins:
                origins[path] = origin
                pending.append(path)

        def bundle_shared(inside: str) -> None:
            """A script comes with the shared files that it imports."""
            is_new = (path := placed.get(inside, f"{BUNDLED}/{inside}")) not in files
            bundle(path, self.shared[inside], f"{SHARED}/{inside}")
            if is_new and inside not in placed and not inside.endswith(MARKDOWN_SUFFIXES):
                for reach in reached_by(self.tree, f"{SHARED}/{inside}", self.shared[inside]):
                    if reach.relative and is_within(parent(reach.path), SHARED):
                        for each in self.below(self.shared, reach.path[len(SHARED) + 1 :]):
                            bundle_shared(each)

        placed = dict(self.declared(draft)) if "shared" in draft.contract else {}
        for inside, path in placed.items():
            bundle(path, self.shared[inside], f"{SHARED}/{inside}")
        links: dict[str, dict[str, Ref]] = {}
        uses: list[str] = []
        followed: set[tuple[str, str]] = set()
        while pending:
            path = pending.pop()
            if origins[path] == join(draft.folder, path):
                rows, beside = form.links.get(path, ()), path[: path.rfind("/") + 1]
            else:
                rows, beside = self.drafts.shared.links.get(origins[path][len(SHARED) + 1 :], ()), "/"
            for written, target, suffix, line, column in rows:
                kind, from_file = LINK, True
                if suffix == NAMED:
                    if written in links.get(path, ()):
                        continue
                    kind, suffix = split_anchor(written)[0], ""
                    found, from_file = self.locate_named(
                        draft, form, files, path, origins[path], kind, target
                    )
                    if found is None:
                        uses += self.outside(draft, origins[path], files[path], written)
                        continue
                elif (near := beside + target.removeprefix("./")) in form.files and near in files:
                    links.setdefault(path, {})[written] = Ref(draft.name, near, suffix)
                    continue
                else:
                    found = self.locate(draft, form, files, path, origins[path], files[path].source, target)
                    wanted = posixpath.normpath(join(parent(origins[path]), target)) if self.in_place else ""
                    if self.in_place and not self.ships_with(draft, wanted, found):
                        found = None
                    elif self.in_place and found is None:
                        uses.append(wanted)
                        continue
                    if found is None:
                        self.report(draft, origins[path], files[path], target, line, column)
                        continue
                owner, inside = found
                if owner == SHARED:
                    for each in self.below(self.shared, inside) if found not in followed else ():
                        bundle_shared(each)
                    followed.add(found)
                    owner, inside = draft.name, placed.get(inside, join(BUNDLED, inside))
                elif owner == draft.name and inside not in files and f"{inside}/".startswith(OWN_EVALS):
                    for each in self.below(form.files, inside) if found not in followed else ():
                        bundle(each, form.files[each], join(draft.folder, each))
                    followed.add(found)
                links.setdefault(path, {})[written] = Ref(owner, inside, suffix, kind, from_file)
        return Content(form.frontmatter, files, links, form.features, draft.partials, tuple(sorted({*uses})))

    def ships_with(self, draft: Draft, wanted: str, found: tuple[str, str] | None) -> bool:
        """Whether a path is installed along with a skill that ships from its source."""
        homes = self.homes.get(draft.folder, ())
        if found and not homes:
            return True
        real = self.tree.resolve(wanted)
        is_there = real is not None and bool(found or self.tree.has_source(real))
        return is_there and any(is_within(wanted, folder) for folder in (*homes, draft.folder))

    def declared(self, draft: Draft) -> Iterator[tuple[str, str]]:
        """The shared files that a contract names, each with its path in the skill."""
        given = draft.contract["shared"]
        for key, written in given.items() if isinstance(given, dict) else enumerate(given):
            inside = posixpath.normpath(written).rpartition(f"{BUNDLED}/")[2]
            place = posixpath.normpath(key) if isinstance(key, str) else inside
            found = self.below(self.shared, inside)
            if not found or not is_canonical(place) or place.rpartition("/")[2].lower() == ENTRY.lower():
                message = (
                    f'"{place}" is not a place in the skill'
                    if found
                    else f'there is no "{inside}" in {SHARED}/'
                )
                self.records.report(
                    rules.MISSING_FILE, join(draft.folder, CONTRACT), ("shared", key), message
                )
            else:
                yield from ((each, place + each[len(inside) :]) for each in found)

    def locate(
        self,
        draft: Draft,
        form: Unlinked,
        files: dict[str, File],
        path: str,
        origin: str,
        source: str,
        target: str,
    ) -> tuple[str, str] | None:
        """The skill (or `_shared/`) that a link leads to, and the path in it."""
        # Text that came through a symlink or a partial may be relative to where that stands.
        for base in (origin, source, *draft.partials):
            if found := self.at(draft, form, posixpath.normpath(join(parent(base), target))):
                return found
        if self.in_place:
            return None
        # A link may also be written for the built library, where skills are siblings.
        name, _, inside = posixpath.normpath(f"{draft.name}/{parent(path)}/{target}").partition("/")
        return self.find_in(name, inside, files if name == draft.name else None)

    def locate_named(
        self,
        draft: Draft,
        form: Unlinked,
        files: dict[str, File],
        path: str,
        origin: str,
        kind: str,
        target: str,
    ) -> tuple[tuple[str, str] | None, bool]:
        """As `locate`, for a path that is no link; and whether it is relative to its file."""
        for base in dict.fromkeys((origin, files[path].source, *draft.partials)):
            for wanted, from_file in candidates(kind, target, base, draft.folder):
                # A bare `skills/` or `_shared/` is a word about the layout, and no file that is needed.
                if wanted != SHARED and (found := self.at(draft, form, wanted)):
                    return found, from_file
        for name, inside, from_file in once_installed(kind, target, path, draft.name):
            if found := self.find_in(name, inside, files if name == draft.name else None):
                return found, from_file
        return None, False

    def at(self, draft: Draft, form: Unlinked, wanted: str) -> tuple[str, str] | None:
        """The skill (or `_shared/`) that has a path of the tree, and the path in it."""
        if is_within(wanted, SHARED):
            inside = wanted[len(SHARED) + 1 :]
            return (SHARED, inside) if self.below(self.shared, inside) else None
        folder = next((f for f in (wanted, *ancestors(wanted), "") if f in self.by_folder), None)
        if folder is None:
            return None
        owner, inside = self.by_folder[folder], wanted[len(folder) :].lstrip("/")
        return self.find_in(owner.name, inside, form.files if owner is draft else None)

    def outside(self, draft: Draft, origin: str, file: File, written: str) -> list[str]:
        """What a named path uses of the skill's plugin. A real file that does not ship is reported."""
        kind, target = split_anchor(written)
        if kind != PLUGIN and ".." not in target:
            return []
        for wanted, _ in candidates(kind, target, origin, draft.folder):
            is_built = any(is_within(wanted, output) for output in self.outputs)
            if is_built or is_within(draft.folder, wanted) or not is_canonical(wanted):
                continue
            if self.tree.has_source(wanted):
                if self.in_place and self.ships_with(draft, wanted, None):
                    return [wanted]
                if kind == PLAIN or (kind == PLUGIN and self.loose and not self.in_place):
                    file.mark_read()
                    content = self.tree.content(file)
                    line = content.count(b"\n", 0, max(content.find(written.encode()), 0)) + 1
                    message = f'"{written}" does not ship with the skill'
                    fix = f"Move it into the skill, or into {SHARED}/, and name it there." * (
                        not self.in_place
                    )
                    self.records.add(rules.LINK_OUTSIDE.at(file.source, message, line, fix=fix))
                break
        return []

    def find_in(self, name: str, inside: str, own: dict[str, File] | None) -> tuple[str, str] | None:
        if name in self.generated and re.fullmatch(_GENERATED, inside):
            return name, inside
        if name not in self.drafts.skills:
            return None
        if own is None:
            if f"{inside}/".startswith(OWN_EVALS) and not self.keep_evals:
                return None
            own = self.drafts.skills[name].forms[""].files
        if self.below(own, inside):
            return name, inside
        rendered = inside.removesuffix(".j2")
        return (name, rendered) if rendered in own or inside == SIDECAR else None

    def report(self, draft: Draft, origin: str, file: File, target: str, line: int, column: int) -> None:
        wanted = posixpath.normpath(join(parent(origin), target))
        if re.search(r"[{}$*]|^\.\.\.$|^…$", target) or not self.drafts.broken.isdisjoint(wanted.split("/")):
            return  # a placeholder, or a link to a skill that has its own error
        file.mark_read()  # for the link's place
        if file.content is not None and file.source.endswith(".j2"):
            line, column = self.place_in_template(file, target)
        exists = is_canonical(wanted) and self.tree.kind(wanted) is not None
        if self.in_place and exists and self.tree.has_source(wanted):
            where = "its plugin" if self.homes.get(draft.folder) else "every skill"
            self.records.add(
                rules.LINK_OUTSIDE.at(file.source, f'"{target}" is outside {where}', line, column)
            )
        elif self.in_place and not wanted.startswith(".."):
            why = "is not committed" if exists else "does not exist"
            self.records.add(
                rules.BROKEN_LINK.at(file.source, f'"{target}" {why}{self.other_case(wanted)}', line, column)
            )
        elif (is_within(wanted, draft.folder) and not wanted.startswith("..")) or is_within(wanted, SHARED):
            why = (
                "is never copied into the built skill"
                if exists
                else "does not exist" + self.other_case(wanted)
            )
            self.records.add(rules.BROKEN_LINK.at(file.source, f'"{target}" {why}', line, column))
        elif any(is_within(wanted, root) for root in self.roots) and not exists:
            self.records.add(rules.BROKEN_LINK.at(file.source, f'"{target}" does not exist', line, column))
        else:
            self.records.add(
                rules.LINK_OUTSIDE.at(file.source, f'"{target}" is not in a skill', line, column)
            )

    def other_case(self, path: str) -> str:
        """A link that works on macOS and Windows alone."""
        if (folder := parent(path)) not in self._names:
            self._names[folder] = {name.lower(): name for name in self.tree.entries(folder)}
        name = self._names[folder].get(basename(path).lower(), basename(path))
        return f' (did you mean "{name}"?)' if name != basename(path) else ""

    def place_in_template(self, file: File, target: str) -> tuple[int, int]:
        from skillc.core.formats.text import position

        if file.source not in self._templates:
            self._templates[file.source] = self.tree.read(file.source)
        self._placed += 1  # each search reads the whole template, so only the first few are exact
        template = self._templates[file.source]
        return position(template, max(template.find(target.encode()), 0)) if self._placed < 200 else (1, 1)

    def below(self, files: Collection[str], path: str) -> list[str]:
        """The file at a path, or every file in the folder there."""
        if path in files:
            return [path]
        _, size, folders = self._folders.get(id(files), (files, -1, {}))
        for each in islice(files, max(size, 0), None) if size != len(files) else ():  # files are only added
            for folder in (*ancestors(each), ""):
                folders.setdefault(folder, []).append(each)
        self._folders[id(files)] = files, len(files), folders
        return folders.get(path, [])
