"""`rename`: gives a skill another name in every source that refers to it."""

import posixpath
import re
from collections.abc import Iterator
from itertools import islice

from skillc.author.editing import rules
from skillc.author.editing.importing.provenance import read_imports, write_imports
from skillc.author.editing.mentions import move_in_lint_baseline, rename_in_records
from skillc.author.editing.names import check_name
from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import (
    BUILD,
    ENTRY,
    KNOWLEDGE,
    SERVICE_FILES,
    SIDECAR,
    ancestors,
    basename,
    is_canonical,
    is_within,
    join,
    parent,
)
from skillc.core.emit.readme import without_regions
from skillc.core.engine.compile import valid_library
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.owned_files import manifest_in
from skillc.core.formats import json_edit
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES, find_links, split_destination
from skillc.core.formats.named_paths import HOST, NamedPath, find_paths, rewrite_paths
from skillc.core.formats.text import position
from skillc.core.source.components import COMMAND, SUBAGENT, path_in
from skillc.core.source.model import Component, Library, Skill
from skillc.core.source.references import body_start, candidates
from skillc.core.trees.tree import FILE, LINK
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.trials.scenarios import scenario_file

_LINKING = (*MARKDOWN_SUFFIXES, ".j2")
_HISTORY = re.compile(r"(?i)(?:.*/)?(?:changelog|release-notes)[^/]*|skillc-(?:lock|imports)\.json")


def rename(work: WorkTree, old: str, new: str) -> tuple[EditSet, list[Diagnostic]]:
    """The edits, and a warning for each file that still has the old name in its prose or code."""
    library = valid_library(work)
    if not library.skill_named(old) and (found := components_named(library, old)):
        return _rename_component(work, library, found, new)
    skill = library.require_skill(old)
    folder = _new_folder(library, skill, new)
    real = join(work.resolve(parent(skill.folder)) or "", basename(skill.folder))
    edit_set = EditSet(work, (real, join(parent(real), new)) if folder != skill.folder else None)
    _check_movable(work, skill, edit_set)
    everything = _written_by_people(library)
    renamer = _Renamer(library, skill, new, edit_set)
    for path in (path for path, kind in everything.items() if kind == LINK):
        if (target := renamer.new_path(path, was := work.readlink(path), flat=False)) != was:
            edit_set.relink(edit_set.after(path), target)
    mentioning = list(_mentioning(work, everything, skill.frontmatter["name"], basename(skill.folder)))
    readmes = filter(None, map(work.find, library.settings.data.get("readmes", ["README.md"])))
    for path in dict.fromkeys((*(path for path in mentioning if path.endswith(_LINKING)), *readmes)):
        renamer.rewrite_links(path)
    renamer.rename_itself(folder)
    built = {f"{target.path}/{skill.name}": f"{target.path}/{new}" for target in library.settings.targets}
    _follow_in_manifests(library, edit_set, built)
    rename_in_records(library, edit_set, skill, new)
    move_in_lint_baseline(edit_set, {skill.folder: folder})
    if skill.name in (imports := read_imports(work)):
        write_imports(edit_set, {new if name == skill.name else name: one for name, one in imports.items()})
    after = edit_set.verified().library
    if not any(
        one.folder == folder and one.frontmatter["name"] == new for one in after.skills.values()
    ) or len(after.skills) != len(library.skills):
        raise _cannot(skill, "its name comes from a template expression, or its new folder is ignored")
    warnings = _leftovers(edit_set, map(edit_set.after, mentioning), skill.frontmatter["name"])
    if (cases := scenario_file(library, skill)) and edit_set.after(cases) == cases and folder != skill.folder:
        fix = f"Run `git mv {parent(cases)} {join(parent(parent(cases)), new)}`."
        warnings.append(rules.OLD_NAME.at(cases, "these scenarios are found by their folder's name", fix=fix))
    return edit_set, warnings


def _written_by_people(library: Library) -> dict[str, str]:
    """Every path that Git would commit, but for outputs and for records of the past."""
    tree, settings = library.tree, library.settings
    found = tree.sources_in("")
    for root in settings.sources:  # these count even if they are ignored
        found |= tree.sources_in(tree.resolve(root) or root)
    built, passed_over = manifest_in(tree).files, {BUILD, KNOWLEDGE, *(one.path for one in settings.targets)}
    return {
        path: kind
        for path, kind in found.items()
        if path not in built and passed_over.isdisjoint(ancestors(path)) and not _HISTORY.fullmatch(path)
    }


def _check_movable(work: WorkTree, skill: Skill, edit_set: EditSet) -> None:
    """Git's rules go by path, and what they hide must stay hidden."""
    if not edit_set.move:
        return
    old, new = edit_set.move
    paths = {path: edit_set.after(path) for path, _ in work.walk(old)}
    if clone := next((path for path in paths if ".git" in path.split("/")), None):
        fix = f"Run `git mv {old} {new}`, then rename again."
        raise _cannot(skill, f"{clone.partition('/.git')[0]} is a Git repository of its own", fix)
    hidden = {p: why for p, why in work.ignored(paths).items() if f" at {old}/" not in why.detail}
    still = work.ignored(paths[path] for path in hidden)
    lost = [f"{why.detail} ignores {path}" for path, why in hidden.items() if paths[path] not in still]
    if not any(basename(path) == ".gitattributes" for path in paths):
        before, after = work.attributes(paths), work.attributes(paths.values())
        lost += [
            f".gitattributes converts {p}" for p, found in before.items() if after.get(paths[p]) != found
        ]
    if lost:
        raise _cannot(
            skill, f"{lost[0]}, and would not in {new}", "Add the same rule for the new path first."
        )


def _follow_in_manifests(library: Library, edit_set: EditSet, built: dict[str, str]) -> None:
    """Change each path to what is moved, or `built` elsewhere, in the lists of manifests and marketplaces."""
    for plugin in library.plugins.values() if edit_set.move else ():
        for path, keys, data in plugin.manifests:
            for key in ("skills", "commands", "agents"):
                listed = data.get(key)
                for at, written in enumerate(listed) if isinstance(listed, list) else [(None, listed)]:
                    if (was := path_in(plugin.folder, written)) and (
                        now := built.get(was, edit_set.after(was))
                    ) != was:
                        new = (
                            "./"
                            + posixpath.relpath(now, plugin.folder or ".")
                            + "/" * str(written).endswith("/")
                        )
                        place = (*keys, key) if at is None else (*keys, key, at)
                        edit_set.write(path, json_edit.replaced(edit_set.bytes_at(path).decode(), place, new))


def components_named(library: Library, name: str) -> list[Component]:
    found = {
        one.path: one
        for plugin in library.plugins.values()
        for one in plugin.components
        if one.kind in (COMMAND, SUBAGENT) and name in (one.name, f"{plugin.name}:{one.name}", one.path)
    }
    return list(found.values())


def _rename_component(
    work: WorkTree, library: Library, found: list[Component], new: str
) -> tuple[EditSet, list[Diagnostic]]:
    check_name(new)
    if len(found) > 1:
        raise UsageError(f"several have this name; give one's path: {', '.join(one.path for one in found)}")
    [old] = found
    path = join(parent(old.path), new + "." + basename(old.path).partition(".")[2])
    if path != old.path and basename(path) in work.entries(parent(path)):
        raise Refusal(rules.SOURCE_EXISTS.at(path, f'"{new}" is taken'))
    edit_set = EditSet(work, (old.path, path) if path != old.path else None)
    edit_set.edit(path, {("name",): new} if "name" in old.data else {})
    _follow_in_manifests(library, edit_set, {})
    edit_set.verified()
    mentioning = _mentioning(work, _written_by_people(library), old.name)
    return edit_set, _leftovers(edit_set, map(edit_set.after, mentioning), old.name)


def _cannot(skill: Skill, message: str, fix: str = "") -> Refusal:
    return Refusal(rules.CANNOT_RENAME.at(skill.entry, message, skill.lines.get("name", 1), fix=fix))


def _new_folder(library: Library, skill: Skill, new: str) -> str:
    check_name(new)
    folder = skill.folder and join(parent(skill.folder), new)
    generated = {f"category-{one}" for one in library.categories} | {f"pack-{one}" for one in library.packs}
    # Skills of two plugins may have one name.
    rivals = [
        s
        for s in library.skills.values()
        if s.frontmatter["name"] == new and {*s.plugins} == {*skill.plugins}
    ]
    # A disk that ignores case finds the folder itself under another spelling, and does not list that.
    is_occupied = folder != skill.folder and new in library.tree.entries(parent(folder))
    if rivals or new in generated or is_occupied:
        taken = rivals[0].folder if rivals else folder
        raise Refusal(rules.SOURCE_EXISTS.at(taken, f'"{new}" is taken'))
    if skill.name in generated:
        raise _cannot(skill, "this skill is named after its category or pack", "Change that id by hand.")
    if library.held_back:
        raise _cannot(skill, "a canary is running", "Promote its proposal in full, or roll it back, first.")
    if library.tree.ignored([join(folder, ENTRY)]):
        raise _cannot(skill, f"a .gitignore would hide {folder}", "Choose another name, or add an exception.")
    return folder


def _mentioning(work: WorkTree, everything: dict[str, str], *texts: str) -> Iterator[str]:
    names, paths = {text.encode() for text in texts if text}, [p for p, k in everything.items() if k == FILE]
    for path, file in work.files(sorted(paths)).items():
        if file.size <= limits.MARKDOWN_BYTES and not file.is_pointer:
            content = work.content(file)
            if any(name in content for name in names) and b"\0" not in content[:8192]:
                yield path


class _Renamer:
    def __init__(self, library: Library, skill: Skill, new: str, edit_set: EditSet) -> None:
        self.skill, self.new, self.edit_set = skill, new, edit_set
        self.in_place = library.settings.in_place
        self.skill_folders = {one.folder for one in library.skills.values()}
        self.folders = {skill.folder, *(f"{target.path}/{skill.name}" for target in library.settings.targets)}
        # Links that the linker found to lead here, though not by their path: they are written for the
        # flat output, or stand in a partial and are relative to the skill that includes it.
        self.resolved: dict[str, set[str]] = {}
        for content in (c for one in library.skills.values() for c in (one.content, *one.variants.values())):
            for path, refs in content.links.items():
                if written := {destination for destination, ref in refs.items() if ref.skill == skill.name}:
                    for source in (content.files[path].source, *content.inputs):
                        self.resolved.setdefault(source, set()).update(written)

    def new_path(self, file: str, written: str, *, flat: bool) -> str:
        """A relative path, with the new name in each part that stands for the skill's folder."""
        parts = written.split("/")
        steps = (split_destination("/".join(parts[: n + 1]))[0] for n in range(len(parts)))
        reached = [posixpath.normpath(join(parent(file), step)) for step in steps]
        hits = [
            n for n, path in enumerate(reached) if path in self.folders and parts[n] not in ("", ".", "..")
        ]
        if flat and not hits and not is_within(reached[-1], self.skill.folder):
            names = (self.skill.name, basename(self.skill.folder))
            hits = [n for n, path in enumerate(reached) if basename(path) in names and parts[n] != ".."][:1]
        for n in hits:
            parts[n] = self.new + split_destination(parts[n])[1]
        return "/".join(parts)

    def new_named_path(self, file: str, named: NamedPath) -> str:
        """The same for a path that is no link, which counts only if it leads to a real file of the skill."""
        tree, old = self.edit_set.work, basename(self.skill.folder)
        folder = next((up for up in ancestors(file) if up in self.skill_folders), parent(file))
        places = (place for place, _ in candidates(named.anchor, named.path, file, folder))
        real = next((place for place in places if is_canonical(place) and tree.kind(place)), "")
        leads_here = old and any(is_within(real, folder) for folder in self.folders)
        leads_here = leads_here or (named.anchor == HOST and is_within(named.path, self.skill.name))
        if not leads_here and named.written not in self.resolved.get(file, ()):
            return named.written
        parts = named.path.split("/")
        # The skill's folder is the part that is followed by a path in the skill.
        for number, part in enumerate(parts):
            inside = "/".join(parts[number + 1 :]).rstrip("/")
            if part in (old, self.skill.name) and any(is_within(p, inside) for p in self.skill.content.files):
                parts[number] = self.new
                break
        return named.written.removesuffix(named.path) + "/".join(parts)

    def rewrite_links(self, path: str) -> None:
        content = before = self.edit_set.bytes_at(self.edit_set.after(path))
        for link in reversed(find_links(content)):
            new = self.new_path(path, link.destination, flat=link.destination in self.resolved.get(path, ()))
            if new != link.destination:
                label = re.search(
                    rb"\[`?(%s)`?\]\(\Z" % self.skill.name.encode(), content[: link.start][-80:]
                )
                edited = content[: link.start] + new.encode() + content[link.end :]
                if label:
                    start = link.start - len(label[0]) + label.start(1) - label.start()
                    edited = edited[:start] + self.new.encode() + edited[start + len(label[1]) :]
                # A README's generated table is the build's to change.
                content = edited if without_regions(edited) != without_regions(content) else content
        renamed = {
            one.written: self.new_named_path(path, one) for one in find_paths(content, body_start(content))
        }
        content = rewrite_paths(content, renamed, body_start(content))
        if content != before:
            self.edit_set.write(self.edit_set.after(path), content)

    def rename_itself(self, folder: str) -> None:
        skill, edit_set = self.skill, self.edit_set
        entry = edit_set.after(skill.entry) if self.in_place else folder + skill.entry[len(skill.folder) :]
        if skill.entry.endswith(SERVICE_FILES):
            fix = "Change the service's code, or give the skill a SKILL.md."
            raise _cannot(skill, "this skill is named by its service tree", fix)
        if ENTRY in skill.sources:
            edit_set.edit(entry, {("name",): self.new} if "name" in skill.lines else {})
        else:  # a template's head is not YAML until it is rendered
            stated = rb"(?m)^(name:[ \t]*[\"']?)%s(?=[\"']?[ \t]*(?:#.*)?\r?$)" % skill.name.encode()
            self.substitute(entry, stated, most=1)
        if SIDECAR in skill.sources:
            self.substitute(f"{folder}/{SIDECAR}", rb"(\$)%s(?![\w-])" % skill.name.encode())

    def substitute(self, path: str, pattern: bytes, most: int = 0) -> None:
        content, changes = re.subn(
            pattern, rb"\g<1>" + self.new.encode(), self.edit_set.bytes_at(path), count=most
        )
        if changes:
            self.edit_set.write(path, content)


def _leftovers(edit_set: EditSet, paths: Iterator[str], old: str) -> list[Diagnostic]:
    """A name of one word is reported only where it is marked as a name."""
    name = re.escape(old.encode())
    marked = (
        rb"(?:(?<=[`$/*])|(?<=\w:)"
        rb"|(?i:\b(?:see|use|run|invoke|load|call|try)(?: the| also)? |skills?\W{1,4}))(%s)"
        rb"|(?<![\w-])(%s)(?=\W{0,3} (?:skill|command|agent)\b)|(?<=[\"'])(%s)(?=[\"'])" % (name, name, name)
    )
    pattern = rb"(?:%s)(?![\w-])" % (rb"(?<![\w-])(%s)" % name if "-" in old else marked)
    warnings: list[Diagnostic] = []
    # Only the first few are shown, and a script breaks where a page is only out of date.
    for path in sorted(paths, key=lambda one: (one.endswith(_LINKING), "test" in one.partition("/")[0])):
        content = edit_set.bytes_at(path)
        if basename(path) == "README.md":  # its generated table is the build's to change
            content = content if old.encode() in without_regions(content) else b""
        # A script has no prose, so there any use of the word may be the name.
        is_prose = path.endswith((*_LINKING, ".txt", ".yaml", ".json"))
        matches = re.finditer(pattern if is_prose else rb"(?<![\w-])(%s)(?![\w-])" % name, content)
        places = dict(position(content, found.start(found.lastindex or 0)) for found in islice(matches, 20))
        warnings += (rules.OLD_NAME.at(path, f'"{old}" is still here', *place) for place in places.items())
    return warnings
