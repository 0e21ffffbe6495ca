"""`rename`: gives a skill another name in every source that refers to it."""

import posixpath
import re
from collections.abc import Iterator

from skillc.author.editing import rules
from skillc.author.editing.mentions import rename_in_records
from skillc.author.editing.names import check_name, skill_named
from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY, SIDECAR, SOURCE, basename, is_within, join, parent
from skillc.core.emit.readme import without_regions
from skillc.core.engine.compile import valid_library
from skillc.core.engine.edit_set import EditSet
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES, find_links, split_destination
from skillc.core.formats.text import position
from skillc.core.source.model import Library, Skill
from skillc.core.source.walk import SERVICE_FILES
from skillc.core.trees.tree import FILE, LINK
from skillc.core.trees.work import WorkTree

_LINKING = (*MARKDOWN_SUFFIXES, ".j2")


def rename(work: WorkTree, old: str, new: str) -> tuple[EditSet, list[Diagnostic]]:
    """The edits, and a warning for each file that still has the old name in its prose or code."""
    library = valid_library(work)
    skill = skill_named(library, old)
    folder = _new_folder(library, skill, new)
    real = join(work.resolve(parent(skill.folder)) or "", basename(skill.folder))
    edit_set = EditSet(work, (real, join(parent(real), new)) if folder != skill.folder else None)
    sources = work.resolve(SOURCE) or SOURCE
    everything = work.sources_in(sources)
    renamer = _Renamer(library, skill, new, edit_set)
    for path in (path for path, kind in everything.items() if kind == LINK):
        if (target := renamer.new_path(path, was := work.readlink(path), flat=False)) != was:
            edit_set.relink(edit_set.after(path), target)
    mentioning = list(_mentioning(work, [path for path, kind in everything.items() if kind == FILE], skill))
    readmes = filter(None, map(work.find, library.settings.data.get("readmes", ["README.md"])))
    for path in (*(path for path in mentioning if path.endswith(_LINKING)), *readmes):
        renamer.rewrite_links(path)
    renamer.rename_itself(folder)
    rename_in_records(library, edit_set, skill, new)
    after = edit_set.verified().library
    if new not in after.skills or len(after.skills) != len(library.skills):
        raise _cannot(skill, "its name comes from a template expression, or its new folder is ignored")
    return edit_set, _leftovers(edit_set, map(edit_set.after, mentioning), old)


def _cannot(skill: Skill, message: str, fix: str = "") -> Refusal:
    return Refusal(rules.CANNOT_RENAME.at(skill.entry, message, skill.lines.get("name", 1), fix=fix))


def _new_folder(library: Library, skill: Skill, new: str) -> str:
    check_name(new)
    folder = f"{parent(skill.folder)}/{new}"
    generated = {f"category-{one}" for one in library.categories} | {f"pack-{one}" for one in library.packs}
    if new in library.skills or new in generated or (folder != skill.folder and library.tree.kind(folder)):
        taken = library.skills[new].folder if new in library.skills else folder
        raise Refusal(rules.SOURCE_EXISTS.at(taken, f'"{new}" is taken'))
    if skill.name in generated:
        raise _cannot(skill, "this skill is named after its category or pack", "Change that id by hand.")
    if library.held_back:
        raise _cannot(skill, "a canary is running", "Promote its proposal in full, or roll it back, first.")
    if library.tree.ignored([f"{folder}/{ENTRY}"]):
        raise _cannot(skill, f"a .gitignore would hide {folder}", "Choose another name, or add an exception.")
    return folder


def _mentioning(work: WorkTree, paths: list[str], skill: Skill) -> Iterator[str]:
    names = {skill.name.encode(), basename(skill.folder).encode()}
    for path, file in work.files(sorted(paths)).items():
        if file.size <= limits.MARKDOWN_BYTES:
            content = work.content(file)
            if any(name in content for name in names):
                yield path


class _Renamer:
    def __init__(self, library: Library, skill: Skill, new: str, edit_set: EditSet) -> None:
        self.skill, self.new, self.edit_set = skill, new, edit_set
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
        if content != before:
            self.edit_set.write(self.edit_set.after(path), content)

    def rename_itself(self, folder: str) -> None:
        skill, edit_set = self.skill, self.edit_set
        entry = folder + skill.entry[len(skill.folder) :]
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
    marked = rb"(?<![\w-])" if "-" in old else rb"(?<=[`$/])"
    warnings = []
    for path in paths:
        content = edit_set.bytes_at(path)
        if found := re.search(marked + old.encode() + rb"(?![\w-])", content):
            warnings.append(
                rules.OLD_NAME.at(path, f'"{old}" is still here', *position(content, found.start()))
            )
    return warnings
