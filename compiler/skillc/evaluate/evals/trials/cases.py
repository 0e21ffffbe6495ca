"""Reads task cases (ours, datasets' and agentskills.io's) and script cases."""

import posixpath
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from skillc.base.paths import DATASETS, KNOWLEDGE, ancestors, is_canonical, is_public, is_within, join
from skillc.base.text import did_you_mean
from skillc.core.formats.yaml import Keys
from skillc.core.source.model import Library, Record, Skill
from skillc.core.source.records import YamlLoader, record_reader
from skillc.core.source.rules import DUPLICATE_ID, ENTRY
from skillc.core.trees.tree import FILE, FOLDER, File
from skillc.evaluate.evals.datasets import load_datasets, refuse_problems
from skillc.evaluate.evals.trials import rules
from skillc.evaluate.evals.trials.contracts import CONTRACT_KEYS, faults_in
from skillc.evaluate.evals.trials.scenarios import as_task, case_name, scenario_file
from skillc.evaluate.harness.runs import digest_of_data

TASKS_FILE, AGENTSKILLS_FILE, SCRIPTS_FILE = "evals/tasks.yaml", "evals/evals.json", "evals/scripts.yaml"

_HOST_FOLDERS = (".agents/skills", ".claude/skills")


class Case(NamedTuple):
    id: str
    source: str
    skills: tuple[str, ...]  # under test
    data: Record  # in the shape of an entry of tasks.yaml or scripts.yaml
    files: dict[str, File]  # for the workspace
    check_files: dict[str, File]

    @property
    def digest(self) -> str:
        files = [
            {p: (f.digest, f.executable) for p, f in group.items()}
            for group in (self.files, self.check_files)
        ]
        return digest_of_data([self.data, self.skills, files])

    @property
    def is_safety(self) -> bool:
        return bool(self.data.get("safety") or self.data.get("forbiddenCalls"))


def task_cases(library: Library, names: Collection[str]) -> list[Case]:
    """Every task that tests one of these skills. Raises `Refusal` with every problem in the files."""
    reader = _Reader(library)
    for skill in map(library.skills.__getitem__, names):
        for path, number, data in reader.entries(skill, TASKS_FILE, "task-cases", "cases"):
            reader.add_task(f"{skill.name}/{data['id']}", path, ("cases", number), (skill.name,), data, skill)
        for path, number, data in reader.entries(skill, AGENTSKILLS_FILE, "agentskills-evals", "evals"):
            case_id = f"{skill.name}/eval-{data.get('id', number + 1)}"
            reader.add_task(case_id, path, ("evals", number), (skill.name,), _from_agentskills(data), skill)
        if file := scenario_file(library, skill):
            found = reader.records.parse(library.tree.file(file), record_reader("scenarios"))
            for number, one in enumerate(found["scenarios"] if found else ()):
                task = as_task(library, skill, file, one)
                reader.add_task(
                    f"{skill.name}/{case_name(one)}", file, ("scenarios", number), (skill.name,), task, skill
                )
    for dataset in load_datasets(library.tree).values():
        for number, example in enumerate(dataset.examples):
            if "task" in example or "rubric" in example:
                at, data = ("examples", number, "task"), _from_example(example) | {"split": dataset.split}
                skills = reader.known_skills(dataset.path, at, data.pop("skills"))
                if any(name in names for name in skills):
                    reader.add_task(f"{dataset.id}/{example['id']}", dataset.path, at, skills, data, None)
    return reader.finish()


def script_cases(library: Library, names: Collection[str]) -> list[Case]:
    reader = _Reader(library)
    for skill in map(library.skills.__getitem__, names):
        for path, number, data in reader.entries(skill, SCRIPTS_FILE, "script-cases", "cases"):
            script, at = posixpath.normpath(data["script"]), ("cases", number)
            if script not in skill.content.files:
                message = f'{skill.name} has no file "{script}"{did_you_mean(script, skill.content.files)}'
                reader.records.report(rules.CASE, path, (*at, "script"), message)
            reader.add(
                f"{skill.name}/{data['id']}", path, at, (skill.name,), data | {"script": script}, skill
            )
    return reader.finish()


def _from_example(example: Record) -> Record:
    task = example.get("task", {})
    data: Record = {"instructions": task} if isinstance(task, str) else dict(task)
    grouped = (name for group in example.get("acceptableAtomGroups", ()) for name in group)
    data.setdefault(
        "skills", [*example.get("expectedAtoms", ()), *grouped, *example.get("expectedSpecial", ())]
    )
    prompt = f"{example['prompt'].strip()}\n\n{data.pop('instructions', '')}".strip()
    return data | {"prompt": prompt, "rubric": example.get("rubric", [])}


def _from_agentskills(entry: Record) -> Record:
    prompt, expected = entry["prompt"], entry.get("expected_output", "").strip()
    stated = [*entry.get("assertions", ()), *entry.get("expectations", ())]
    rubric = [item if isinstance(item, str) else item["text"] for item in stated] or [expected] * bool(
        expected
    )
    files = {}
    for written in entry.get("files", ()):
        path = posixpath.normpath(written.replace("\\", "/"))
        place = path if path in prompt else path.removeprefix("evals/").removeprefix("files/")
        files[place] = {"from": path}
    if files:
        prompt += f"\n\nInput files: {', '.join(files)}"
    return {"prompt": prompt, "expected": expected, "rubric": rubric, "files": files}


class _Reader:
    def __init__(self, library: Library) -> None:
        self.library, self.tree, self.records = library, library.tree, YamlLoader(library.tree)
        self.cases: dict[str, Case] = {}

    def finish(self) -> list[Case]:
        refuse_problems(self.records)
        return list(self.cases.values())

    def entries(self, skill: Skill, inside: str, schema: str, key: str) -> Iterator[tuple[str, int, Any]]:
        if (
            misnamed := skill.sources.get(inside.replace(".yaml", ".yml"))
            if inside.endswith(".yaml")
            else None
        ):
            self.records.add(ENTRY.at(misnamed, f"cases are read from {inside}", fix="Rename the file."))
        if path := skill.sources.get(inside):
            data = self.records.parse(self.tree.file(path), record_reader(schema))
            for number, entry in enumerate(data[key] if data else ()):
                yield path, number, entry

    def known_skills(self, path: str, at: Keys, names: list[str]) -> tuple[str, ...]:
        if not names:
            fix = "Give it `expectedAtoms`, or `skills` under `task`."
            self.records.report(rules.CASE, path, at, "this task names no skill to test", fix)
        known = (name for name in names if self.records.known(path, at, name, self.library.skills, "skill"))
        return tuple(sorted(set(known)))

    def add_task(
        self, case_id: str, path: str, at: Keys, skills: tuple[str, ...], data: Record, owner: Skill | None
    ) -> None:
        if not any(data.get(key) for key in ("rubric", "forbiddenCalls", "response", *CONTRACT_KEYS)):
            fix = "Give it a rubric or assertions, or a contract such as `response` or `artifacts`."
            self.records.report(rules.CASE, path, at, "this task has nothing to be graded on", fix)
        self.add(case_id, path, at, skills, data, owner)

    def add(
        self, case_id: str, path: str, at: Keys, skills: tuple[str, ...], data: Record, owner: Skill | None
    ) -> None:
        if case_id in self.cases:
            self.records.report(DUPLICATE_ID, path, (*at, "id"), f'two cases have the id "{case_id}"')
        for keys, message in faults_in(data):
            self.records.report(rules.CASE, path, (*at, *keys), message)
        files, check_files = (
            self._fixtures(path, (*at, key), data.get(key, {}), owner) for key in ("files", "checkFiles")
        )
        self.cases[case_id] = Case(case_id, path, skills, data, files, check_files)

    def _fixtures(self, path: str, at: Keys, stated: Record, owner: Skill | None) -> dict[str, File]:
        files = {}
        for place, given in stated.items():
            if isinstance(given, str):
                files[place] = File.of(given.encode(errors="replace"))
                continue
            sources = self._files_at(join(owner.folder if owner else "", given["from"]))
            if not sources:
                message = f'there is no file "{given["from"]}" in {owner.folder if owner else "the library"}'
                self.records.report(rules.FIXTURE, path, (*at, place), message)
            for inside, source in sources.items():
                if _holds_answers(source):
                    self.records.report(
                        rules.FIXTURE, path, (*at, place), f"{source} would give answers away"
                    )
                files[join(place, inside)] = self.tree.file(source)
        for place in files:
            taken = any(is_within(place, folder) or is_within(folder, place) for folder in _HOST_FOLDERS)
            if taken or not is_canonical(place) or any(above in files for above in ancestors(place)):
                fix = "Use a path inside the workspace that no skill and no other file has."
                self.records.report(rules.FIXTURE, path, (*at, place), f'no file can go at "{place}"', fix)
        return files

    def _files_at(self, path: str) -> dict[str, str]:
        """A file's real path under the empty key, or a folder's files by their paths in it."""
        if real := self.tree.find(path):
            return {"": real}
        if not (folder := self.tree.find(path, FOLDER)):
            return {}
        inside = {file[len(folder) + 1 :]: file for file, kind in self.tree.walk(folder) if kind == FILE}
        return {name: file for name, file in sorted(inside.items()) if is_public(name)}


def _holds_answers(path: str) -> bool:
    is_case_file = path.endswith((f"/{TASKS_FILE}", f"/{AGENTSKILLS_FILE}", f"/{SCRIPTS_FILE}"))
    return is_case_file or is_within(path, KNOWLEDGE) or is_within(path, DATASETS)
