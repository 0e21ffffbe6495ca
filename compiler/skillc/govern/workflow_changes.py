"""How a change alters the CI jobs that run skillc, or the files that those jobs run it through."""

import json
import posixpath
import re
from collections.abc import Iterator

from skillc.base.errors import Refusal
from skillc.base.paths import CONFIG, basename, join
from skillc.core.formats.yaml import parse_yaml
from skillc.core.source.model import Record
from skillc.core.trees.tree import Tree
from skillc.govern.revisions import WORKFLOWS, RevisionRange, text_at

_OTHER_SERVICES = (".gitlab-ci.yml", ".circleci/config.yml", "azure-pipelines.yml", "Jenkinsfile")
_CHECK = re.compile(r"\bskillc\b[^\n]{0,500}?\b(?:check|lint|gate)\b")
_COSMETIC = ("name", "run-name", "jobs")


def workflow_changes(span: RevisionRange) -> Iterator[tuple[str, str]]:
    """Each path is from the library, and so starts with `..` if that is in a subfolder."""
    before, after = span.before.top, span.after.top
    changed = {}
    for path in (*(join(WORKFLOWS, name) for name in before.entries(WORKFLOWS)), *_OTHER_SERVICES):
        if not (text := text_at(before, path)):
            continue
        named = _named_files(before, text, span.before.prefix)
        if text == text_at(after, path) and all(before.entry(one) == after.entry(one) for one in named):
            continue  # with no need to parse it
        jobs = _jobs(text) or {"": text}
        for name, job in jobs.items():
            files = _named_files(before, job, span.before.prefix)
            runs = [one for one in files if _is_ours(before, one)]
            if _CHECK.search(job) or any(_CHECK.search(text_at(before, one)) for one in runs):
                now = text_at(after, path)
                if job != (_jobs(now) if name else {"": now}).get(name):
                    changed[path] = f"the CI job that runs skillc {'changes' if now else 'is removed'}"
                for one in (one for one in files if _pins(before, one) != _pins(after, one)):
                    changed[one] = f"{path} installs skillc from this file, and its source changes"
                for one in (one for one in runs if before.entry(one) != after.entry(one)):
                    changed[one] = f"{path} runs skillc through this file, which changes"
    changed = dict(_namesakes(before, after)) | changed
    for path, message in sorted(changed.items()):
        yield posixpath.relpath(f"/{path}", f"/{span.after.prefix}"), message


def _namesakes(before: Tree, after: Tree) -> Iterator[tuple[str, str]]:
    """GitHub knows a required status by its name alone, so any job of that name can answer for the check."""
    was, now = (
        {join(WORKFLOWS, name): text_at(tree, join(WORKFLOWS, name)) for name in tree.entries(WORKFLOWS)}
        for tree in (before, after)
    )
    if was == now:
        return
    old, new = (
        {(path, key): job for path, text in side.items() for key, job in _jobs(text).items()}
        for side in (was, now)
    )
    required = {_status(key, job) for (_, key), job in old.items() if _CHECK.search(job)}
    for (path, key), job in new.items():
        status = _status(key, job)
        is_new = (path, key) not in old or _status(key, old[path, key]) != status
        if status in required and is_new:
            yield path, f'another job reports as "{status}", which is the status of the job that runs skillc'


def _status(key: str, job: str) -> str:
    return job.partition("\n")[0] or key


def _jobs(text: str) -> dict[str, str]:
    """By id, a line with each job's name, then how it runs, less the releases of GitHub's actions."""
    try:
        data = parse_yaml(text).data
    except Refusal:
        return {}
    if not isinstance(data, dict) or not isinstance(jobs := data.get("jobs"), dict):
        return {}
    shared: Record = {key: value for key, value in data.items() if key not in _COSMETIC}
    found = {}
    for name, job in jobs.items():
        earlier = [jobs.get(one) for one in _needed_by(name, jobs)]
        stated = json.dumps([shared, job, earlier], sort_keys=True, default=str, ensure_ascii=False, indent=0)
        stated = f"{job.get('name', '') if isinstance(job, dict) else ''}\n{stated}"
        found[name] = re.sub(r'(?m)^("uses": "actions/[\w-]+)@v[\d.]+', r"\1", stated).replace("\\n", "\n")
    return found


def _needed_by(name: str, jobs: Record) -> list[str]:
    """Through any number of jobs: if one is skipped, so is the check, and GitHub counts that as a pass."""
    found = [name]
    for one in found:
        needs = job.get("needs", []) if isinstance(job := jobs.get(one), dict) else []
        found += sorted({*map(str, needs if isinstance(needs, list) else [needs])}.difference(found))
    return found[1:]


def _named_files(tree: Tree, job: str, library: str) -> set[str]:
    words = set(re.findall(r"[\w.+/-]+", job))
    words |= {
        f"{word}/action.{suffix}" for word in words if word.startswith("./") for suffix in ("yml", "yaml")
    }
    words |= {"Makefile"} if "make" in words else set()
    found = (tree.find(join(folder, word)) for word in words for folder in {"", library})
    return {path for path in found if path}


def _pins(tree: Tree, path: str) -> list[str]:
    """The lines of a requirements file that say which skillc to install."""
    lines = text_at(tree, path).splitlines() if path.endswith((".txt", ".in", ".toml")) else []
    return [line.strip() for line in lines if "skillc" in line]


def _is_ours(tree: Tree, path: str) -> bool:
    if basename(path) == CONFIG or path.endswith(".md"):
        return False
    return "skillc" in basename(path) or bool(_CHECK.search(text_at(tree, path)))
