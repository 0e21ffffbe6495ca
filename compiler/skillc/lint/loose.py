"""Lints skill folders that are in no library.

Each is loaded alone, as a library of one skill, since that is how a host or an installer will see it.
"""

from __future__ import annotations

from collections.abc import Iterator

from skillc.base.diagnostics import Diagnostic, freeze, thaw
from skillc.base.parallel import parallel_map
from skillc.base.paths import ENTRY, SOURCE, ancestors, basename, is_junk, is_within, join, parent
from skillc.formats.archive import Member
from skillc.lint import lookalikes, rules
from skillc.lint.library import lint_library, private_files
from skillc.lint.skill import LARGEST_SCANNED
from skillc.lint.suppression import Findings
from skillc.source import rules as source_rules
from skillc.source.discovery import Discovery, Found
from skillc.source.loader import load
from skillc.trees.memory import MemoryTree
from skillc.trees.tree import FILE, LINK, OTHER, File
from skillc.trees.work import WorkTree

_DEEP = SOURCE + "/-" * 6  # so that a link which climbs out of the skill is still below it

# Where the build's advice is about skill-src/.
_FIXES = {
    source_rules.LINK_OUTSIDE.code: "Move the file into the skill, or link to it by URL.",
    source_rules.SYMLINK.code: "Replace the symlink with the file, or remove it.",
}


class _Alone(MemoryTree):
    def __init__(self, place: str, members: dict[str, Member]) -> None:
        super().__init__({f"{place}/{path}": member for path, member in members.items()})
        self.place = place

    def kind(self, path: str) -> str | None:
        """What is beside the skill is unknown, and not missing: a link to it leads outside."""
        is_beside = is_within(path, f"{SOURCE}/-") and not is_within(path, self.place)
        return super().kind(path) or (OTHER if is_beside else None)


def lint_folders(
    work: WorkTree, discovery: Discovery, top_name: str, *, suppress: bool
) -> tuple[Findings, int]:
    """The findings, and how many skills there are. `top_name` is what the tree's own folder is called."""
    found = list(_link_problems(work, discovery))
    skills = sorted(_with_copies(work, discovery), key=lambda skill: skill.folder)
    groups: dict[str, dict[str, File]] = {}  # a skill inside another stays there, so that links to it hold
    for skill in skills:
        outer = next((up for up in ("", *ancestors(skill.folder)) if up in groups), skill.folder)
        inside = skill.folder[len(outer) :].lstrip("/")
        groups.setdefault(outer, {}).update({join(inside, path): file for path, file in skill.files.items()})
    folders = {parent(file.source) for files in groups.values() for file in files.values()}
    for path, file in work.files(private_files(work, folders)).items():
        if (outer_folder := next((up for up in (*ancestors(path), "") if up in groups), None)) is not None:
            groups[outer_folder][path[len(outer_folder) :].lstrip("/")] = file

    def lint(folder: str) -> tuple[list[tuple[object, ...]], int]:
        findings = _lint_alone(work, folder, basename(folder) or top_name, groups[folder], suppress)
        return freeze(findings.diagnostics), findings.suppressed

    results = parallel_map(lint, list(groups), 20)
    found += (one for rows, _ in results for one in thaw(rows))
    found += lookalikes.among(discovery.skills)
    found = [one._replace(fix=_FIXES.get(one.code, one.fix)) for one in found]
    return Findings(sorted(set(found)), sum(number for _, number in results)), len(skills)


def _lint_alone(work: WorkTree, folder: str, name: str, files: dict[str, File], suppress: bool) -> Findings:
    # The scan passes over a folder with a junk name, and this one was asked for.
    place = f"{_DEEP}/{name}" + "-" * is_junk(name)
    found = [
        rules.NOT_SCANNED.at(file.source, "the file is too large to search")
        for file in files.values()
        if file.size > LARGEST_SCANNED
    ]
    members = {
        path: Member(b"" if file.size > LARGEST_SCANNED else work.content(file), file.executable, False)
        for path, file in files.items()
    }
    diagnostics, suppressed = lint_library(load(_Alone(place, members)), suppress=suppress)
    for one in diagnostics:
        inside = one.path[len(place) + 1 :]
        path = files[inside].source if inside in files else join(folder, inside)
        found.append(one._replace(path=path or ".", message=one.message.replace(place, folder or name)))
    return Findings(found, suppressed)


def _with_copies(work: WorkTree, discovery: Discovery) -> Iterator[Found]:
    """Each skill, and each copy of it that is not a symlink."""
    for skill in discovery.skills:
        yield skill
        for copy in (copy for copy in skill.copies if work.kind(join(copy, skill.entry)) == FILE):
            real = {path: work.find(join(copy, path)) for path in skill.files}
            yield skill._replace(folder=copy, files={path: work.file(at) for path, at in real.items() if at})


def _link_problems(work: WorkTree, discovery: Discovery) -> Iterator[Diagnostic]:
    for path in discovery.dangling:
        yield source_rules.SYMLINK.at(path, "this symlink leads to nothing")
    for path in discovery.outside:
        fix = "Name the folder that it leads to, or one that holds both."
        yield rules.NOT_SCANNED.at(path, "this symlink leads out of the folder that was named", fix=fix)
    for skill in discovery.skills:
        entry = skill.files[skill.entry].source
        if skill.entry == ENTRY and work.kind(join(skill.folder, ENTRY)) is None:
            yield source_rules.ENTRY.at(entry, f"hosts look for {ENTRY}", fix=f"Rename it to {ENTRY}.")
        for path, why in skill.left_out.items():
            if "symlink" in why:
                yield source_rules.SYMLINK.at(join(skill.folder, path), f"this {why}")
            elif "regular" in why:
                yield source_rules.PATH.at(join(skill.folder, path), f"this {why}")
        steps = {join(skill.folder, step) for path in skill.files for step in (path, *ancestors(path))}
        for path in sorted(steps | {join(copy, skill.entry) for copy in skill.copies}):
            is_entry = basename(path) == skill.entry
            if work.kind(path) == LINK and (
                is_entry or not is_within(work.resolve(path) or "", skill.folder)
            ):
                why = "Codex skips a symlinked SKILL.md" if is_entry else "this symlink leaves the skill"
                yield rules.LINKED_FILE.at(path, why)
