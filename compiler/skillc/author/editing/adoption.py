"""`adopt`: carries a hand edit in an output back to its source."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from skillc.author.editing import rules
from skillc.author.editing.merging import carry
from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import ENTRY, MANIFEST, SERVICE_FILES, SOURCE, ancestors, is_within
from skillc.core.emit.plan import Plan
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.ownership import Ownership, manifest_in
from skillc.core.engine.report import EDITED, EXTRA, FOREIGN, MISSING, MODE_CHANGED, Change
from skillc.core.engine.status import status_of
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES, find_links, rewrite_links
from skillc.core.formats.named_paths import find_paths, rewrite_paths
from skillc.core.source.model import Content
from skillc.core.trees.journal import record_originals
from skillc.core.trees.tree import FILE, File
from skillc.core.trees.work import WorkTree


class Adopted(NamedTuple):
    path: str
    source: str


def adopt(work: WorkTree, given: Sequence[str]) -> tuple[EditSet, list[Adopted]]:
    """Every edit at or below these paths, or none: a `Refusal` says why for each that has no place."""
    report, _, plan = status_of(work)
    if plan is None:
        raise Refusal(*errors(report.diagnostics))
    paths = [_output_path(work, plan, path) for path in given]
    chosen = [
        change
        for change in report.changes
        if (change.path in paths and change.status in (MISSING, MODE_CHANGED))
        or (change.owner in (EDITED, FOREIGN) and any(is_within(change.path, path) for path in paths or [""]))
    ]
    adopter, adopted, problems = _Adopter(work, plan), [], list[Diagnostic]()
    for change in chosen:
        try:
            adopted.append(Adopted(change.path, adopter.take(change)))
        except Refusal as refusal:
            problems += refusal.diagnostics
    if problems:
        raise Refusal(*problems)
    if adopted:
        adopter.verify()
    return adopter.edit_set, adopted


def hand_back(work: WorkTree, adopted: list[Adopted]) -> None:
    """Once their edits are in the sources, the next build may replace these outputs."""
    if adopted:
        record_originals(work, {one.path: work.file(one.path).digest for one in adopted})


def _output_path(work: WorkTree, plan: Plan, given: str) -> str:
    folder, name = os.path.split(os.path.abspath(given))
    absolute = os.path.realpath(given) if os.path.isdir(given) else f"{os.path.realpath(folder)}/{name}"
    path = os.path.relpath(absolute, work.root).replace(os.sep, "/")
    if path == ".":
        return ""
    known = (*plan.files, *plan.regions)
    if any(is_within(one, path) for one in known) or (
        work.kind(path) and any(is_within(path, folder) for folder in plan.folders)
    ):
        return path
    if path.startswith("../") or not work.kind(path):
        raise UsageError(f'there is no "{given}" in the library')
    if is_within(path, SOURCE) or any(
        is_within(path, p.target.path) for p in plan.projections if p.target.in_place
    ):
        raise _cannot(path, "this is a source already", "Run `skillc build`.")
    fix = "If it is a skill, `skillc import` its folder."
    raise _cannot(path, "nothing in the sources generates this", fix)


def _cannot(path: str, message: str, fix: str = "", line: int = 1) -> Refusal:
    return Refusal(rules.CANNOT_ADOPT.at(path, message, line, fix=fix))


class _Adopter:
    def __init__(self, work: WorkTree, plan: Plan) -> None:
        self.work, self.plan, self.edit_set = work, plan, EditSet(work)
        self.owned = Ownership(work, plan.roots, manifest_in(work))
        self.skills = {
            f"{projection.target.path}/{one.place.folder}": (one, projection.target.name)
            for projection in plan.projections
            for one in projection.skills.values()
            if not projection.target.in_place
        }
        self.rendered: dict[str, File] = {}  # outputs of templates, as they must come out afterwards

    def take(self, change: Change) -> str:
        """Put one edit in its source, and return that source."""
        path, planned = change.path, change.planned
        folder = next((up for up in ancestors(path) if up in self.skills), "")
        built, target = self.skills.get(folder, (None, ""))
        inside = ENTRY if built and path == f"{folder}/{built.place.entry}" else path[len(folder) + 1 :]
        self.check(change)
        if change.status == EXTRA and built and built.skill:
            return self.take_new(path, f"{built.skill.folder}/{inside}")
        if planned is None:
            raise _cannot(path, "this file has no source", "Move it into a skill's folder in skill-src/.")
        content = built.skill.content_for(target) if built and built.skill else None
        written = content and content.files.get(inside)
        if not (built and content and written and written.source == planned.source and _is_own(written)):
            raise _cannot(
                path, f"this is generated from {planned.source or 'all the other files'}, not copied"
            )
        return self.take_edit(path, planned, written, content, inside)

    def check(self, change: Change) -> None:
        path, source = change.path, change.planned.source if change.planned else ""
        if change.owner == FOREIGN:
            raise _cannot(
                path, "this is another skill of the same name", "Rename one, then `skillc import` it."
            )
        if change.status == MISSING:
            raise _cannot(path, f"adopt deletes no source; this file's is {source}", "Delete that yourself.")
        if change.status == MODE_CHANGED:
            raise _cannot(path, f"only its mode differs from that of {source}", "Run chmod on the source.")
        if self.work.kind(path) != FILE:
            raise _cannot(path, "this is not a regular file")
        if path in self.plan.regions or path == MANIFEST:
            raise _cannot(path, "this is generated from the skills' names, descriptions and files")

    def take_new(self, path: str, source: str) -> str:
        file, real = self.work.file(path), self.edit_set.find(source)
        if real and not self.edit_set.file(real).same_content(file):
            raise _cannot(path, f"{source} exists, and holds something else")
        self.edit_set.copy(source, self.work, file)
        return source

    def take_edit(self, path: str, planned: File, written: File, content: Content, inside: str) -> str:
        """`written` is the file before its links were rewritten for the target."""
        source, edited = planned.source, self.work.file(path)
        current, base = self.edit_set.file(source), self.as_built(path, planned)
        if current.digest == edited.digest:
            return source
        if base is None:
            raise _cannot(path, f"{source} has changed too, and no copy shows which lines are the hand edit")
        if current.digest == File.of(base).digest:
            self.edit_set.copy(source, self.work, edited._replace(executable=current.executable))
            return source
        if max(edited.size, current.size) > limits.MARKDOWN_BYTES or b"\0" in base:
            raise _cannot(path, f"{source} has changed too, and is too large or binary to merge")
        sides = [base, self.work.content(edited)]
        if inside in content.links and inside.endswith(MARKDOWN_SUFFIXES):
            pairs = zip(*(find_links(self.work.content(file)) for file in (planned, written)), strict=False)
            as_written = {new.destination: old.destination for new, old in pairs}
            sides = [rewrite_links(side, as_written) for side in sides]
            built, own = (find_paths(self.work.content(file)) for file in (planned, written))
            if len(built) == len(own):
                as_written = {new.written: old.written for new, old in zip(built, own, strict=True)}
                sides = [rewrite_paths(side, as_written) for side in sides]
        is_template = written.content is not None and (inside != ENTRY or source.endswith(".j2"))
        merged, line = carry(sides[0], sides[1], self.edit_set.bytes_at(source))
        if line and is_template:
            origins = " or ".join((f"a template expression in {source}", *content.inputs))
            raise _cannot(path, f"this line comes from {origins}", line=line)
        if line:
            raise _cannot(path, f"{source} has other text here, from a repair or another edit", line=line)
        if is_template:
            if File.of(base).digest != planned.digest:
                raise _cannot(path, f"the template {source} has changed too")
            self.rendered[path] = edited
        self.edit_set.write(source, merged)
        return source

    def as_built(self, path: str, planned: File) -> bytes | None:
        """What skillc wrote at a path: the plan's file or, if the source has changed, an old copy."""
        files = self.owned.manifest.files
        digests = set(files.get(path, ()))
        if planned.digest in (*digests, self.owned.originals.get(path)):
            return self.work.content(planned)
        twins = [other for other, its in files.items() if other in self.plan.files and digests & {*its}]
        for tree in (self.work, *self.owned.past_trees):
            for twin in twins:
                if tree.kind(twin) == FILE and (file := tree.file(twin)).digest in digests:
                    return tree.content(file)
        return None

    def verify(self) -> None:
        plan = self.edit_set.verified().plan
        for path, edited in self.rendered.items():
            again = plan.files.get(path) if plan else None
            if (
                not again
                or self.edit_set.content(again).splitlines() != self.work.content(edited).splitlines()
            ):
                source = self.plan.files[path].source
                raise _cannot(path, f"with this edit, the template {source} would render something else")


def _is_own(written: File) -> bool:
    """False for the pages that a service tree generates."""
    return not written.source.endswith(SERVICE_FILES) or written.content is None
