"""One change to a library, computed from its two trees. Each part is worked out when first asked for."""

from functools import cached_property

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.paths import CONFIG, CONTRACT, ENTRY, MANIFEST, SOURCE, is_within
from skillc.core.emit.manifest import Manifest
from skillc.core.emit.plan import Plan
from skillc.core.emit.readme import without_regions
from skillc.core.engine.build import as_checked
from skillc.core.engine.compile import Compiled
from skillc.core.engine.ownership import manifest_in
from skillc.core.engine.report import Report
from skillc.core.engine.status import compared, compiled_for_status
from skillc.core.source.loader import CANARIES, load, with_settings_of
from skillc.core.source.model import Library
from skillc.core.trees.tree import FILE
from skillc.govern.ledger import is_record
from skillc.govern.revisions import FileChange, RevisionRange
from skillc.govern.shipping import Shipping, shipping_changes
from skillc.govern.skills import SkillChange, compare_skills
from skillc.govern.workflow_changes import workflow_changes


class Change:
    def __init__(self, span: RevisionRange) -> None:
        self.span = span

    @cached_property
    def compiled(self) -> Compiled:
        return compiled_for_status(self.span.after)

    @cached_property
    def report(self) -> Report:
        """As `check` gives it. The base's manifest counts too, which finds a deleted skill's outputs."""
        report: Report | None = self.span.recall("no drift")
        if report is None:
            report = as_checked(compared(self.span.after, self.compiled, [self.base_manifest]).report)
            if not report.changes:
                self.span.remember("no drift", report)
        return report

    @cached_property
    def base_manifest(self) -> Manifest:
        return manifest_in(self.span.before)

    @property
    def errors(self) -> list[Diagnostic]:
        """Why the candidate does not build."""
        return errors(self.report.diagnostics)

    @property
    def after(self) -> Library:
        return self.compiled.library

    @property
    def plan(self) -> Plan | None:
        return self.compiled.plan

    @cached_property
    def before(self) -> Library:
        return load(with_settings_of(self.span.before, self.after))

    @property
    def starts_library(self) -> bool:
        return not self.span.before.kind(SOURCE) and not (
            self.span.before.kind(CONFIG) and self.before.settings.data
        )

    @cached_property
    def everything(self) -> list[FileChange]:
        """With the CI files that run the check, which lie above a library that is in a subfolder."""
        above = self.span.among(path for path, _ in self.workflows if path.startswith("../"))
        return sorted([*self.span.differences(), *above])

    @cached_property
    def workflows(self) -> list[tuple[str, str]]:
        return list(workflow_changes(self.span))

    @cached_property
    def files(self) -> list[FileChange]:
        """The canonical diff: all that differs, less generated files and governance records."""
        canaries = self.span.after.resolve(CANARIES) or CANARIES
        return [
            file
            for file in self.everything
            if not (is_record(file.path) or is_within(file.path, canaries) or self._is_generated(file))
        ]

    @cached_property
    def paths(self) -> set[str]:
        return {file.path for file in self.files}

    def _is_generated(self, file: FileChange) -> bool:
        """By what the sources compile to, since the candidate's manifest is only its author's word."""
        if self.plan and file.path in self.plan.files:
            return True
        if self.plan and file.path in self.plan.regions and self.span.before.kind(file.path) == FILE:
            old, new = (without_regions(tree.read(file.path)) for tree in (self.span.before, self.span.after))
            return old == new and bool(file.old and file.new and file.old.mode == file.new.mode)
        return (file.new is None or self.plan is None) and (
            file.path in self.base_manifest.files or file.path == MANIFEST
        )

    @cached_property
    def skills(self) -> list[SkillChange]:
        return compare_skills(self.before, self.after, self.paths)

    @cached_property
    def renamed(self) -> dict[str, str]:
        """Old name to new."""
        return {
            one.before.name: one.skill.name for one in self.skills if one.before and one.status == "renamed"
        }

    @cached_property
    def removed(self) -> set[str]:
        return {one.skill.name for one in self.skills if one.status == "removed"}

    @cached_property
    def removed_patterns(self) -> list[str]:
        broken = {found.path for found in self.after.diagnostics if found.severity == "error"}
        lost = (
            pattern
            for pattern_id, pattern in self.before.patterns.items()
            if pattern_id not in self.after.patterns
        )
        return [pattern.id for pattern in lost if pattern.path not in broken]

    @cached_property
    def shipping(self) -> list[Shipping]:
        if self.plan is None or self.starts_library:
            return []
        return shipping_changes(self.before, self.after, self.renamed)

    @cached_property
    def changed_components(self) -> set[str]:
        """The changed files that hold a plugin's commands, subagents, hooks or servers."""
        return self.paths & {one.path for plugin in self.after.plugins.values() for one in plugin.components}

    @property
    def touches_skills(self) -> bool:
        """Whether an agent could be given anything else."""
        return bool(self.skills) or self.touches_more

    @property
    def may_reroute(self) -> bool:
        """Whether the router could read anything else. It reads no script or reference."""
        return self.touches_more or any(
            not (one.before and one.after and one.before.categories == one.after.categories)
            or one.status != "changed"
            or not {ENTRY, CONTRACT}.isdisjoint(one.files)
            or one.before.contract != one.after.contract
            for one in self.skills
        )

    @property
    def touches_more(self) -> bool:
        """The same, apart from the skills' own files. Packs and categories are built as skills too."""
        before, after = self.before, self.after
        is_regrouped = before.packs != after.packs or before.categories != after.categories
        return is_regrouped or bool(self.changed_components or self.shipping)
