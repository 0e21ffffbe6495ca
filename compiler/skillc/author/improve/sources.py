"""A skill's sources as an agent gets them, and the library with its edits, as Git trees."""

from collections.abc import Collection, Mapping
from pathlib import Path

from skillc.author.improve.measures import Version
from skillc.base.errors import UsageError
from skillc.base.paths import CONFIG, DATASETS, EVALS, PACKS, PATTERNS, is_junk, is_public, is_within, join
from skillc.base.text import some
from skillc.core.engine.compile import valid_library
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.transaction import commit
from skillc.core.git import blobs, history
from skillc.core.source.loader import load
from skillc.core.source.model import Library, Skill
from skillc.core.source.records import YAML_SUFFIXES
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.trials.scenarios import scenario_file
from skillc.evaluate.evals.trigger_cases import holds_trigger_cases
from skillc.govern.change import Change
from skillc.govern.ledger import is_record
from skillc.govern.revisions import RevisionRange, Revisions

Changes = Mapping[str, bytes | None]  # by path in the skill; None for a deleted file

_CASE_PLACES = ("evals", "tests", "eval_queries.json")
_TASK_FILES = ("evals/evals.json", "evals/tasks.yaml", "tests/eval.yaml")


def holds_cases(path: str) -> bool:
    return any(is_within(path, place) for place in _CASE_PLACES)


def refuse_ignored_cases(work: WorkTree, skill: Skill | None) -> None:
    """A file that Git ignores is not read, so a prompt that it holds out could reach a brief."""
    root = Path(work.root)
    files = [file for file in (root / DATASETS).rglob("*") if file.suffix.lower() in YAML_SUFFIXES]
    if skill:
        folder = root / skill.folder
        for file in (*folder.glob("*.json"), *folder.glob("evals/*"), *folder.glob("tests/*")):
            inside = file.relative_to(folder).as_posix()
            if holds_trigger_cases(inside) or inside in _TASK_FILES:
                files.append(file)
    paths = [file.relative_to(root).as_posix() for file in files if not is_junk(file.name)]
    if ignored := sorted(work.ignored(paths)):
        raise UsageError(
            f"Git ignores {some(ignored)}, so the cases there would be neither measured nor held out; "
            "stop ignoring each file, or `git add --force` it"
        )


def uncommitted_inputs(revisions: Revisions, library: Library) -> list[str]:
    """The sources, settings and cases that differ on disk from HEAD."""
    places = [*library.settings.sources, *library.found.skills, library.settings.taxonomy]
    places += [EVALS, PACKS, PATTERNS, CONFIG]
    places += filter(None, (scenario_file(library, skill) for skill in library.skills.values()))
    changed = history.uncommitted(revisions.checkout, revisions.work.root, [place or "." for place in places])
    return [path for path in changed if is_public(path) and not is_record(path)]


class Sources:
    """Nothing on disk changes until `apply`."""

    def __init__(self, work: WorkTree, skill: Skill) -> None:
        self.work, self.skill, self.revisions = work, skill, Revisions(work)
        self.uncommitted, head = uncommitted_inputs(self.revisions, valid_library(work)), self.revisions.head
        self.start = (
            head if head and not self.uncommitted else history.tree_with(work.root, head, self.uncommitted)
        )
        self.files = {
            path: work.raw(work.file(real))
            for path, real in skill.sources.items()
            if is_public(path) and not holds_cases(path) and not holds_cases(self._inside(real))
        }

    def _inside(self, real: str) -> str:
        return real.removeprefix(f"{self.skill.folder}/")

    def path_of(self, inside: str) -> str:
        return self.skill.sources.get(inside) or join(self.skill.folder, inside)

    def require_committed(self) -> None:
        if paths := sorted({*map(self.path_of, self.files)} & {*self.uncommitted}):
            raise UsageError(f"commit {some(paths)} first, so that the proposal holds the agent's edit alone")
        if self.skill.name not in load(self.revisions.tree(self.revisions.head)).skills:
            raise UsageError(f"commit {CONFIG} first: without it, {self.skill.name} is not in the library")

    def with_changes(self, changes: Changes) -> dict[str, bytes]:
        return {path: content for path, content in {**self.files, **changes}.items() if content is not None}

    def off_limits(self, paths: Collection[str]) -> list[str]:
        reasons = [f"{path}: it writes cases" for path in paths if holds_cases(path)]
        shared = (path for path in paths if not is_within(self.path_of(path), self.skill.folder))
        return reasons + [f"{path}: this is a link to a file outside the skill" for path in shared]

    def tree_with(self, changes: Changes) -> str:
        root, prefix, entries = self.work.root, self.revisions.prefix, {}
        for inside, content in changes.items():
            path = self.path_of(inside)
            executable = inside in self.files and self.work.file(path).executable
            entries[join(prefix, path)] = (
                None if content is None else blobs.store(root, path, content, executable)
            )
        return (
            history.tree_replacing(self.revisions.checkout.top, self.start, entries)
            if entries
            else self.start
        )

    def version(self, tree_id: str) -> Version:
        return Version(tree_id, valid_library(self.revisions.tree(tree_id)))

    def change(self, before: Version, tree_id: str) -> Change:
        trees = self.revisions.tree(before.id), self.revisions.tree(tree_id)
        return Change(RevisionRange(self.revisions.head, None, *trees))

    def apply(self, changes: Changes) -> list[str]:
        """Write them to the working tree, and return their paths."""
        self.work.refresh()
        edit_set = EditSet(self.work)
        for inside, content in changes.items():
            if edit_set.bytes_at(path := self.path_of(inside)) != self.files.get(inside, b""):
                raise UsageError(
                    f"{path} was edited meanwhile, and is left as it is; "
                    "the accepted edits are in knowledge/attempts/"
                )
            if content is None:
                edit_set.remove(path)
            else:
                edit_set.write(path, content)
        commit(edit_set, "improve")
        self.work.refresh()
        return sorted(map(self.path_of, changes))
