"""What `diff` and `proposal check` report, as plain data. A report on two commits is worked out once."""

from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.govern.revisions import RevisionRange, Revisions, change_digest

if TYPE_CHECKING:
    from skillc.core.source.model import Record


class CheckSummary(NamedTuple):
    diagnostics: list[Diagnostic]
    skills: int
    facts: dict[str, Any]  # as `--json` gives them


def diff_report(revisions: Revisions, span: RevisionRange) -> Record:
    """Raises `Refusal` if the later side does not build."""
    is_current = span.head in (None, revisions.head)
    if is_current:
        revisions.start_status()
    summary: Record | None = span.recall("diff")
    if summary is None:
        from skillc.govern.change import Change
        from skillc.govern.summary import summarise

        span.remember("diff", summary := summarise(Change(span)))
    dirty = revisions.uncommitted if is_current else {}
    return summary | {
        "uncommitted": sorted(path for path, status in dirty.items() if span.head or status[1] != " ")
    }


def check_report(
    revisions: Revisions, span: RevisionRange, *, has_base: bool, landed: bool, with_routing: bool
) -> CheckSummary:
    """Records are read from the working tree, so a report is kept and used only while that is clean."""
    revisions.start_status()
    key = (has_base or revisions.branch_start, landed, with_routing, revisions.git.is_shallow)
    known: CheckSummary | None = span.recall("check", key)
    if known and not revisions.uncommitted:
        return known

    from skillc.govern.check import check_branch, check_landed, check_since
    from skillc.govern.policy import is_own_work

    report = (check_branch if not has_base else check_landed if landed else check_since)(revisions, span)
    approvals = []
    for record in report.proposals:
        for approval in record.data.get("approvals", ()):
            is_own = is_own_work(report.policy, record.data["authorship"], approval["approvedBy"])
            approvals.append(
                {"proposal": record.id, **approval, **({"selfApproved": True} if is_own else {})}
            )
    facts = {
        "ok": not errors(report.diagnostics),
        "base": span.base,
        "head": span.head,
        "digest": change_digest(report.change.files),
        "changedFiles": sorted(report.change.paths),
        "proposals": [one.id for one in report.proposals],
        "approvals": approvals,
        "approvalsNeeded": sorted({one.approval for one in report.verdict.required_approvals}),
        "names": "verified" if report.policy.has_keys else "unverified",
        "routing": report.verdict.evaluation()["routing"] if with_routing else None,
    }
    summary = CheckSummary(report.diagnostics, len(report.change.skills), facts)
    if not revisions.uncommitted:
        span.remember("check", summary, key)
    return summary
