"""Decides which templates must be rendered again, and renders them on every core."""

import posixpath
from collections.abc import Hashable
from functools import cache, partial
from typing import Any, NamedTuple

from skillc.base.diagnostics import Diagnostic, freeze, thaw
from skillc.base.errors import Refusal
from skillc.base.parallel import parallel_map
from skillc.base.paths import SHARED, join
from skillc.core.source.model import Record, Settings
from skillc.core.source.settings import DEFAULT_PATHS
from skillc.core.trees.tree import File, Reader, Tree


class Job(NamedTuple):
    template: File
    folder: str  # of its skill
    own: dict[str, File]  # the skill's files, which it may include
    variables: Record
    reader: Reader | None  # for the result, which is parsed by the process that rendered it


class Rendered(NamedTuple):
    by_target: dict[str, File]
    partials: list[str]
    diagnostics: list[Diagnostic]


def template_variables(settings: Settings, name: str, contract: Record) -> Record:
    library = {key: settings.data[key] for key in ("name", "description") if key in settings.data}
    return {
        "library": library | {"version": settings.version},
        "skill": {"name": name, "version": contract.get("version", settings.version)},
        "contract": contract,
        "vars": settings.data.get("variables", {}),
    }


def render_all(tree: Tree, jobs: list[Job], shared: dict[str, File]) -> list[Rendered]:
    """A result is reused while its template, variables and every name that it included are unchanged."""

    def find(job: Job, name: str) -> File | None:
        written = posixpath.normpath(join(job.folder, name)).removeprefix(f"{SHARED}/")
        return shared.get(name.removeprefix("_shared/")) or job.own.get(name) or shared.get(written)

    def key(job: Job) -> Hashable:
        return ("template", job.template.source, job.template.digest, repr(job.variables))

    def is_current(job: Job) -> bool:
        stored = tree.memo.get(key(job))
        if stored is None or stored[2]:
            return False
        return all(((file := find(job, name)) and file.digest) == was for name, was in stored[1].items())

    @cache
    def renderer() -> Any:
        from skillc.core.source.templates import Renderer

        return Renderer(tree)

    def render(job: Job) -> Any:
        results: dict[str, tuple[bytes, Any]] = {}
        asked: dict[str, str | None] = {}
        by_target = {}
        try:
            for target in DEFAULT_PATHS:
                text = renderer().render(job.template, partial(find, job), job.variables | {"target": target})
                asked |= renderer().asked
                file = File.of(text)
                if file.digest not in results:
                    results[file.digest] = (
                        file.content or b"",
                        job.reader and job.reader(file.content or b""),
                    )
                by_target[target] = (file.digest, results[file.digest][0])
                used = [job.template, *filter(None, map(partial(find, job), asked))]
                if renderer().read_target.isdisjoint(each.source for each in used):
                    by_target = dict.fromkeys(DEFAULT_PATHS, by_target[target])
                    break
        except Refusal as refusal:
            return ({}, {}, freeze(refusal.diagnostics)), {}
        return (by_target, asked, []), {digest: parsed for digest, (_, parsed) in results.items()}

    stale = [job for job in jobs if not is_current(job)]
    if stale:
        renderer()  # imported once, before the fork
    for job, (result, parsed) in zip(stale, parallel_map(render, stale, 10), strict=True):
        tree.memo.put(key(job), result)
        for digest in parsed if job.reader else ():
            tree.memo.put((job.reader and job.reader.__name__, digest), parsed[digest])
    rendered = []
    for job in jobs:
        by_target, asked, problems = tree.memo.get(key(job))
        source, executable = job.template.source, job.template.executable
        files = {
            t: File(digest, len(data), executable, source, data) for t, (digest, data) in by_target.items()
        }
        partials = [file.source for name in asked if (file := find(job, name))]
        rendered.append(Rendered(files, partials, thaw(problems)))
    return rendered
