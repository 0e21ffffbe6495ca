"""`publish`: checks a library, and submits the versions that a registry does not have."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY
from skillc.base.text import count
from skillc.core.engine.build import check
from skillc.core.engine.compile import valid_library
from skillc.core.formats.flowchart import DIAGRAM_FILE, read_flowchart
from skillc.core.formats.schema import load_schema
from skillc.core.git.history import uncommitted
from skillc.core.git.objects import Repository
from skillc.core.source.model import Library, Record
from skillc.core.source.rules import UNFILTERED_OUTPUT
from skillc.core.trees.git_tree import require_checkout
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.datasets import GATES, load_gates
from skillc.evaluate.lint.library import lint_library
from skillc.ship import rules
from skillc.ship.bundle import Bundle
from skillc.ship.bundler import Bundler
from skillc.ship.registry import (
    SCOPES,
    Contents,
    Registry,
    open_registry,
    release_files,
    release_folder,
)
from skillc.ship.screening import screen
from skillc.ship.submission import Submission, submit, until_settled
from skillc.ship.workers import for_each_skill


class Candidate(NamedTuple):
    bundle: Bundle
    diagram: bytes | None
    digest: str  # as the registry has it, or will
    published: bool = False  # this scope has this version already
    has_other_diagram: bool = False  # which stays, since someone may have replaced it on purpose


class Publication(NamedTuple):
    candidates: list[Candidate]
    diagnostics: list[Diagnostic]
    submission: Submission | None = None  # None if it was stopped, or there was nothing new


def publish(
    work: WorkTree,
    remote: str,
    scope: str,
    selectors: Sequence[str] = (),
    excluded: Sequence[str] = (),
    *,
    confirm_warnings: bool = False,
    dry_run: bool = False,
) -> Publication:
    """A dry run does all that a real one does, up to a push that Git only rehearses."""
    library = valid_library(work)
    bundler = Bundler(library)
    bundles = for_each_skill(bundler.bundle, bundler.choose(selectors, excluded), bundler.tree)
    if problems := [*_unready(work, library), *_unusable_versions(bundles)]:
        return Publication([], sorted(problems))
    origin = Repository.of(require_checkout(work)).commit("HEAD")

    def attempt(registry: Registry) -> Publication:
        registry.require_user()
        problems: list[Diagnostic] = []
        candidates = [_candidate(registry, scope, bundler, bundle, problems) for bundle in bundles]
        fresh = [one for one in candidates if not one.published]
        problems += _findings(bundler, fresh) if fresh else []
        fix = "Leave this skill out with --exclude."
        for path in sorted({path for one in fresh for path in bundler.encrypted_in(one.bundle)}):
            problems.append(UNFILTERED_OUTPUT.at(path, "the registry would store this in the clear", fix=fix))
        if (warnings := sum(p.severity == "warning" for p in problems)) and not confirm_warnings:
            problems.append(rules.WARNINGS_UNCONFIRMED.at("", f"{count(warnings, 'warning')} to confirm"))
        if errors(problems) or not fresh:
            return Publication(candidates, sorted(set(problems)))
        labels = [f"{one.bundle.name} {one.bundle.version}" for one in fresh]
        subject = labels[0] if len(labels) == 1 else count(len(labels), "skill")
        message = "\n".join([f"Publish {subject}", "", *labels, "", f"Library-Commit: {origin}", ""])
        files = {path: content for one in fresh for path, content in _files(one).items()}
        topic = re.sub(r"[^a-z0-9]+", "-", subject.lower())
        submission = submit(registry, scope, files, topic, message, dry_run=dry_run)
        return Publication(candidates, sorted(set(problems)), submission)

    with open_registry(remote) as opened:
        return until_settled(opened, attempt)


def _unready(work: WorkTree, library: Library) -> Iterator[Diagnostic]:
    for path in uncommitted(require_checkout(work), work.root, ["."]):
        yield rules.NOT_COMMITTED.at(path, "this is not committed")
    report = check(work)
    yield from errors(report.diagnostics)
    for change in report.changes:
        yield rules.NOT_BUILT_YET.at(change.path, f"this output is {change.status}")
    if (gates := load_gates(work)) is not None:
        from skillc.evaluate.evals.routing_report import check_gate

        for failure in check_gate(work, gates).failures:
            yield rules.GATE_FAILS.at(GATES, failure.message)


def _unusable_versions(bundles: list[Bundle]) -> Iterator[Diagnostic]:
    pattern = load_schema("common")["$defs"]["version"]["pattern"]
    for bundle in bundles:
        if not re.fullmatch(pattern, bundle.version):
            yield rules.VERSION.at(bundle.files[ENTRY].source, f'"{bundle.version}" is not a version')


def _candidate(
    registry: Registry, scope: str, bundler: Bundler, bundle: Bundle, problems: list[Diagnostic]
) -> Candidate:
    """A name and version mean one thing in both of the scopes that this user sees."""
    file = bundler.diagram(bundle.name)
    diagram = bundler.tree.content(file) if file else None
    taken = {each: found for each in SCOPES if (found := registry.release(each, bundle.name, bundle.version))}
    for each, release in ({scope: taken[scope]} if scope in taken else taken).items():
        if _content(release.bundle()) != _content(bundle):
            message = f"{bundle.name} {release.version} is in the {each} scope with other content"
            problems.append(rules.VERSION_TAKEN.at(bundle.files[ENTRY].source, message))
    if own := taken.get(scope):
        return Candidate(bundle, diagram, own.record()["digest"], True, diagram not in (None, own.diagram()))
    return Candidate(bundle, diagram, bundle.digest)


def _content(bundle: Bundle) -> Record:
    """An edit that no user would get, such as a contract's routing example, needs no new version."""
    return {key: value for key, value in bundle.manifest.items() if key not in ("source_revision", "version")}


def _findings(bundler: Bundler, fresh: list[Candidate]) -> list[Diagnostic]:
    library, problems, diagrams = bundler.library, list[Diagnostic](), []
    required = library.settings.data.get("publish", {}).get("requireDiagram")
    for one in fresh:
        skill = bundler.built[one.bundle.name].skill
        if file := bundler.diagram(one.bundle.name):
            diagrams.append(file)
            try:
                read_flowchart(one.diagram or b"", file.source)
            except Refusal as refusal:
                problems += refusal.diagnostics
        elif required and skill:
            problems.append(rules.NO_DIAGRAM.at(f"{skill.folder}/{DIAGRAM_FILE}", "there is no such file"))
    names = [skill.name for one in fresh if (skill := bundler.built[one.bundle.name].skill)]
    problems += lint_library(library, names).diagnostics if names else []
    said = {(found.path, found.code, found.message) for found in problems}
    scanned = screen(library, [one.bundle for one in fresh], diagrams)
    problems += [found for found in scanned if (found.path, found.code, found.message) not in said]
    return [found for found in problems if found.severity != "note"]


def _files(one: Candidate) -> Contents:
    bundle = one.bundle
    record: Record = {"releaseVersion": 1, "name": bundle.name, "version": bundle.version}
    record |= {"digest": bundle.digest, "description": bundle.description}
    record |= {"requires": bundle.requires} if bundle.requires else {}
    folder = f"{release_folder(bundle.name, bundle.version)}/bundle"
    return {f"{folder}/{p}": content for p, content in bundle.contents().items()} | release_files(
        record, one.diagram
    )
