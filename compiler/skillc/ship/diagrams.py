"""Shows and replaces the diagram of a published version. The bundle and its digest stay as they are."""

from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal, UsageError
from skillc.base.text import did_you_mean
from skillc.core.formats.flowchart import read_flowchart
from skillc.core.git.remote import Remote
from skillc.evaluate.lint.safety import scan_file
from skillc.ship import rules
from skillc.ship.registry import SCOPES, Registry, Release, diagram_revision, release_files
from skillc.ship.submission import Submission, submit, until_settled

NO_REVISION = "none"


class Diagram(NamedTuple):
    name: str
    version: str
    scope: str
    digest: str  # of the bundle that it is bound to
    revision: str
    content: bytes | None


def show_diagram(remote: Remote, wanted: str, scope: str | None) -> Diagram:
    """`wanted` is `name` or `name@version`. With no scope, it is the release that `install` would take."""
    return _diagram(_find(Registry(remote), wanted, scope))


def replace_diagram(
    remote: Remote,
    wanted: str,
    scope: str | None,
    content: bytes,
    path: str,
    revision: str,
    *,
    confirm_warnings: bool = False,
    dry_run: bool = False,
) -> tuple[Diagram, Submission | None, list[Diagnostic]]:
    """`revision` is the one last read. There is no submission if the diagram is the same."""
    read_flowchart(content, path)
    findings = scan_file(content, path)
    if findings and not errors(findings) and not confirm_warnings:
        findings.append(rules.WARNINGS_UNCONFIRMED.at(path, "the diagram has warnings"))
    if errors(findings):
        raise Refusal(*findings)

    def attempt(registry: Registry) -> tuple[Diagram, Submission | None, list[Diagnostic]]:
        registry.require_user()
        release = _find(registry, wanted, scope)
        now = _diagram(release)
        if now.content == content:
            return now, None, findings
        if revision != now.revision:
            message = f"the diagram of {now.name} {now.version} is no longer at the revision {revision}"
            raise Refusal(rules.DIAGRAM_CONFLICT.at(release.folder, message))
        files, subject = release_files(release.record(), content), f"{now.name} {now.version}"
        message = f"Replace the diagram of {subject}\n\nReplaces-Revision: {revision}\n"
        submission = submit(registry, now.scope, files, f"{now.name}-diagram", message, dry_run=dry_run)
        return (
            now._replace(revision=diagram_revision(now.digest, content), content=content),
            submission,
            findings,
        )

    return until_settled(remote, attempt)


def _find(registry: Registry, wanted: str, scope: str | None) -> Release:
    name, _, version = wanted.partition("@")
    scopes = (scope,) if scope else SCOPES
    for each in scopes:
        if release := registry.release(each, name, version):
            return release
    known = [
        f"{r.name}@{r.version}" for each in scopes for rs in registry.releases(each).values() for r in rs
    ]
    raise UsageError(f'"{wanted}" is not in effect in this registry{did_you_mean(wanted, known)}')


def _diagram(release: Release) -> Diagram:
    record = release.record()
    revision = record.get("diagram", NO_REVISION)
    return Diagram(
        release.name, release.version, release.scope, record["digest"], revision, release.diagram()
    )
