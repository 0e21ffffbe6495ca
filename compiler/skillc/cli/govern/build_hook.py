"""The `skillc-build` hook: `build`, as if what Git does not track were not there."""

import sys
import time
from collections.abc import Collection, Iterable

from skillc.base.errors import SkillcError
from skillc.base.paths import MANIFEST, ancestors, parent
from skillc.cli.core.build import show_build, show_changes
from skillc.cli.main import run
from skillc.cli.output import show_failure
from skillc.core.engine.build import build
from skillc.core.engine.ownership import manifest_in
from skillc.core.engine.workspace import require_root
from skillc.core.git.history import untracked
from skillc.core.trees.git_tree import require_checkout
from skillc.core.trees.tree import IGNORED, Exclusion
from skillc.core.trees.work import WorkTree

_UNTRACKED = Exclusion(IGNORED, "its not being tracked")


class TrackedTree(WorkTree):
    """A draft that is not in the commit must not reach the commit's indexes. No result is kept."""

    def __init__(self, root: str) -> None:
        self.drafts: set[str] = set()
        super().__init__(root)
        outputs = {MANIFEST, *manifest_in(self).files}
        outputs.update(*map(ancestors, outputs))
        self.drafts = untracked(require_checkout(self), self.root) - outputs

    def refresh(self, only: Collection[str] | None = None) -> None:
        super().refresh(only)
        self.results.all_changed("untracked files being left out")

    def ignored(self, paths: Iterable[str]) -> dict[str, Exclusion]:
        paths = list(paths)
        drafts = (path for path in paths if not self.drafts.isdisjoint((path, *ancestors(path))))
        return dict.fromkeys(drafts, _UNTRACKED) | super().ignored(paths)

    def exclusions(self, folder: str) -> dict[str, Exclusion]:
        drafts = (path for path in self.drafts if parent(path) == folder)
        return dict.fromkeys(drafts, _UNTRACKED) | super().exclusions(folder)


def main() -> int:
    started = time.perf_counter()
    try:
        tree = TrackedTree(require_root("."))
        if not tree.drafts:
            return run(["build"])  # which uses the cache
        report = build(tree)
    except SkillcError as error:
        show_failure(error, as_json=False)
        return 1
    # The build takes a draft for an ignored file, and would advise adding it.
    drafts = tree.ignored(one.path for one in report.diagnostics if one.severity != "error")
    kept = [one for one in report.diagnostics if drafts.get(one.path) != _UNTRACKED]
    report = report._replace(diagnostics=kept)
    show_changes([one for one in report.changes if one.reason], everything=False)
    show_build(report, time.perf_counter() - started)
    return int(report.failed())


if __name__ == "__main__":
    sys.exit(main())
