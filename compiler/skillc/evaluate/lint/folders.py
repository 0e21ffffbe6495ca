"""Lints skill folders that are in no library.

Each is loaded alone, as a library of one skill, since that is how a host or an installer will see it.
"""

from collections.abc import Iterator

from skillc.base.diagnostics import Diagnostic, freeze, thaw
from skillc.base.parallel import parallel_map
from skillc.base.paths import ENTRY, ancestors, basename, is_within, join
from skillc.core.source import rules as source_rules
from skillc.core.source.discovery import Discovery, Found
from skillc.core.source.loader import load_alone
from skillc.core.source.scan import Scan, check_names, left_out_diagnostic
from skillc.core.source.walk import BAD_LINKS, OUTSIDE
from skillc.core.trees.tree import FILE, LINK, NOT_FETCHED
from skillc.core.trees.work import WorkTree
from skillc.evaluate.lint import lookalikes, rules
from skillc.evaluate.lint.library import lint_library
from skillc.evaluate.lint.suppression import Findings

# Where the build's advice is about skill-src/.
_FIXES = {
    source_rules.LINK_OUTSIDE.code: "Move the file into the skill, or link to it by URL.",
    source_rules.SYMLINK.code: "Replace the symlink with the file, or remove it.",
}


def lint_folders(
    work: WorkTree, discovery: Discovery, top_name: str, *, suppress: bool
) -> tuple[Findings, int]:
    """The findings, and how many skills there are. `top_name` is what the tree's own folder is called."""
    found = list(_link_problems(work, discovery))
    skills = sorted(_with_copies(work, discovery), key=lambda skill: skill.folder)
    groups: dict[str, list[Found]] = {}  # a skill inside another stays there, so that links to it hold
    for skill in skills:
        outer = next((up for up in ("", *ancestors(skill.folder)) if up in groups), skill.folder)
        groups.setdefault(outer, []).append(skill)

    def lint(folder: str) -> tuple[list[tuple[object, ...]], int]:
        paths = {
            one.folder: {path: file.source for path, file in one.files.items()} for one in groups[folder]
        }
        left_out = [each for one in groups[folder] for each in one.left_out]
        library = load_alone(work, Scan(paths, {}, left_out, list(check_names(paths)), top_name))
        findings = lint_library(library, suppress=suppress)
        return freeze(one.moved(one.path or ".") for one in findings.diagnostics), findings.suppressed

    results = parallel_map(lint, list(groups), 20)
    found += (one for rows, _ in results for one in thaw(rows))
    found += lookalikes.among(discovery.skills)
    found = [one._replace(fix=_FIXES.get(one.code, one.fix)) for one in found]
    return Findings(sorted(set(found)), sum(number for _, number in results)), len(skills)


def _with_copies(work: WorkTree, discovery: Discovery) -> Iterator[Found]:
    """Each skill, and each copy of it that is not a symlink."""
    for skill in discovery.skills:
        yield skill
        for copy in (copy for copy in skill.copies if work.kind(join(copy, skill.entry)) == FILE):
            real = {path: work.find(join(copy, path)) for path in skill.files}
            yield skill._replace(folder=copy, files={path: work.file(at) for path, at in real.items() if at})


def _link_problems(work: WorkTree, discovery: Discovery) -> Iterator[Diagnostic]:
    for one in discovery.left_out:
        if one.reason == OUTSIDE:
            fix = "Name the folder that it leads to, or one that holds both."
            yield rules.NOT_SCANNED.at(
                one.path, "this symlink leads out of the folder that was named", fix=fix
            )
        elif one.reason == NOT_FETCHED:
            yield rules.NOT_SCANNED.at(one.path, f"this {one.why}", fix=one.detail)
        elif one.reason in BAD_LINKS:
            yield source_rules.SYMLINK.at(one.path, f"this {one.why}")
    for skill in discovery.skills:
        entry = skill.files[skill.entry].source
        if skill.entry == ENTRY and work.kind(join(skill.folder, ENTRY)) is None:
            yield source_rules.ENTRY.at(entry, f"hosts look for {ENTRY}", fix=f"Rename it to {ENTRY}.")
        yield from filter(None, map(left_out_diagnostic, skill.left_out))
        steps = {join(skill.folder, step) for path in skill.files for step in (path, *ancestors(path))}
        for path in sorted(steps | {join(copy, skill.entry) for copy in skill.copies}):
            is_entry = basename(path) == skill.entry
            if work.kind(path) == LINK and (
                is_entry or not is_within(work.resolve(path) or "", skill.folder)
            ):
                why = "Codex skips a symlinked SKILL.md" if is_entry else "this symlink leaves the skill"
                yield rules.LINKED_FILE.at(path, why)
