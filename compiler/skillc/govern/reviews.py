"""Lifecycle security reviews. Each is bound to a skill's digest, so an update never inherits one."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillc.base.clock import now
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import basename
from skillc.core.source.authority import authority_of, widenings
from skillc.core.source.identity import skill_digest
from skillc.core.source.model import Library, Skill
from skillc.core.trees.work import WorkTree
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.ledger import Ledger, RecordFile, new_record, write_record
from skillc.govern.policy import Policy, is_generator
from skillc.govern.skills import inputs_of

# What to think about at each stage, and the lint rules that bear on it.
STAGES: dict[str, tuple[str, tuple[str, ...]]] = {
    "authoring": (
        "Instructions that are hidden, or that turn the agent against its user.",
        ("E_HIDDEN_TEXT", "W_INVISIBLE", "W_OVERRIDE"),
    ),
    "storage": (
        "A secret in its files, or a file that was changed after review.",
        ("E_SECRET", "E_PRIVATE_KEY", "W_POSSIBLE_SECRET", "W_NOT_SCANNED"),
    ),
    "retrieval": ("A description that attracts requests that are not its own.", ("W_KEYWORD_STUFFING",)),
    "selection": ("Being chosen instead of another skill, or without the user's say.", ()),
    "execution": (
        "Doing more than it declares, or running code from elsewhere.",
        ("W_PIPE_TO_SHELL", "W_PERMISSIONS"),
    ),
    "evolution": ("A later change that widens its authority unnoticed.", ()),
}


class Standing(NamedTuple):
    """How one skill, or one review that is bound to no skill, stands."""

    subject: str
    review: str | None
    status: str  # pass, open, stale, missing or historical
    diagnostics: list[Diagnostic]


def scaffold(
    work: WorkTree, library: Library, name: str, reviewer: str, review_id: str | None, dry_run: bool
) -> tuple[RecordFile, bool]:
    """The review, and whether it is new. Every stage starts as `pending`: only a person passes one."""
    skill, ledger = library.require_skill(name), Ledger(work)
    digest = skill_digest(skill)
    for review in _by_subject(ledger).get(name, ()):
        if (
            review.data["subject"].get("digest") == digest
            and review.data["reviewer"] == reviewer
            and not review_id
        ):
            return review, False
    findings = _findings(library, [skill])[name]
    evidence = {
        stage: [_as_evidence(one) for one in findings if one.code in codes]
        for stage, (_, codes) in STAGES.items()
    }
    authority = authority_of(library, skill)
    evidence["selection"].append(f"invocation: {authority['invocation']}")
    evidence["execution"] += (f"authority: {one.message}" for one in widenings(None, authority))
    stages = [
        {
            "stage": stage,
            "status": "pending",
            "threats": [threat],
            "evidence": evidence[stage] or [f"lint found none of {', '.join(codes)}"] * bool(codes),
            "residualRisk": "",
        }
        for stage, (threat, codes) in STAGES.items()
    ]
    subject = {
        "id": name,
        "type": "skill",
        "version": skill.version or library.settings.version,
        "digest": digest,
    }
    review = new_record(
        "review",
        review_id or ledger.unused_id("review", f"{name}-{digest[7:15]}"),
        {"subject": subject, "reviewedAt": now(), "reviewer": reviewer, "stages": stages},
    )
    if not dry_run:
        write_record(work, review)
    return review, True


def check_reviews(library: Library, ledger: Ledger, wanted: Sequence[str]) -> list[Standing]:
    """For these skills or reviews; by default, for every skill that has ever been reviewed."""
    reviews = ledger.all("review")
    by_name = {key: review for review in reviews.values() for key in (review.id, review.path)}
    chosen = [by_name[key] for key in wanted if key in by_name and key not in library.skills]
    names = {library.require_skill(key).name for key in wanted if key in library.skills or key not in by_name}
    found = []
    for review in chosen if wanted else reviews.values():
        subject = review.data["subject"]
        if "digest" not in subject:
            problems = list(_unfinished(ledger, review)) if wanted else []
            found.append(Standing(subject["id"], review.id, "open" if problems else "historical", problems))
        elif subject["id"] in library.skills or wanted:
            names.add(library.require_skill(subject["id"]).name)
    return standings(library, ledger, [library.skills[name] for name in sorted(names)]) + found


def standings(library: Library, ledger: Ledger, skills: list[Skill]) -> list[Standing]:
    """One open or failing review outweighs any that pass."""
    by_subject, found = _by_subject(ledger), []
    current = {
        skill.name: [
            r
            for r in by_subject.get(skill.name, ())
            if r.data["subject"].get("digest") == skill_digest(skill)
        ]
        for skill in skills
    }
    findings = _findings(library, [skill for skill in skills if current[skill.name]])
    for skill in skills:
        for review in current[skill.name]:
            problems = [*_unfinished(ledger, review), *_omitted(ledger, review, findings[skill.name])]
            found.append(Standing(skill.name, review.id, "open" if problems else "pass", problems))
        if not current[skill.name]:
            earlier = max(
                by_subject.get(skill.name, ()), key=lambda r: r.data.get("reviewedAt", ""), default=None
            )
            message = (
                f"{skill.name} has changed since {earlier.id}" if earlier else f"{skill.name} has no review"
            )
            problem = rules.REVIEW_NEEDED.at(skill.entry, message)
            found.append(
                Standing(skill.name, earlier and earlier.id, "stale" if earlier else "missing", [problem])
            )
    return found


def reviews_for_promotion(
    change: Change, ledger: Ledger, policy: Policy, proposal: RecordFile
) -> tuple[list[str], list[Diagnostic]]:
    """The passing reviews of the skills that a proposal adds or changes, and what policy finds lacking."""
    listed = set(proposal.data["changedFiles"])
    skills = [one.after for one in change.skills if one.after and (listed & {*one.causes} or not one.causes)]
    passing, problems = [], []
    for one in standings(change.after, ledger, skills):
        problems += one.diagnostics
        if one.status == "pass" and (review := ledger.all("review")[one.review or ""]):
            if is_generator(policy, proposal.data["authorship"], review.data["reviewer"]):
                message = "the reviewer is the model that generated the change"
                problems.append(ledger.problem(rules.APPROVER, review, ("reviewer",), message))
            else:
                passing.append(review.id)
    return passing, problems if policy.require_review else []


def _by_subject(ledger: Ledger) -> dict[str, list[RecordFile]]:
    found: dict[str, list[RecordFile]] = {}
    for review in ledger.all("review").values():
        if review.data["subject"].get("type", "skill") == "skill":
            found.setdefault(review.data["subject"]["id"], []).append(review)
    return found


def _findings(library: Library, skills: list[Skill]) -> dict[str, list[Diagnostic]]:
    """With no suppression honoured: a reviewer must see what an author has silenced."""
    if not skills:
        return {}
    from skillc.evaluate.lint.library import lint_library

    codes = {code for _, some in STAGES.values() for code in some}
    by_path: dict[str, list[Diagnostic]] = {}
    for found in lint_library(library, [skill.name for skill in skills], suppress=False).diagnostics:
        if found.code in codes:
            by_path.setdefault(found.path, []).append(found)
    return {
        skill.name: [d for path in sorted(inputs_of(skill)) for d in by_path.get(path, ())]
        for skill in skills
    }


def _as_evidence(found: Diagnostic) -> str:
    return f"{_citation(found)} {found.message}"


def _citation(found: Diagnostic) -> str:
    return f"lint {found.code} {basename(found.path)}:{found.line}:"


def _unfinished(ledger: Ledger, review: RecordFile) -> Iterator[Diagnostic]:
    stages = review.data["stages"]
    named = [stage["stage"] for stage in stages]
    for name in (name for name in STAGES if named.count(name) != 1):
        yield ledger.problem(rules.REVIEW_OPEN, review, ("stages",), f"{name} must be listed once")
    if all(stage["status"] == "not-applicable" for stage in stages):
        yield ledger.problem(rules.REVIEW_OPEN, review, ("stages",), "no stage was reviewed")
    for number, stage in enumerate(stages):
        required = (
            ("rationale",) if stage["status"] == "not-applicable" else ("threats", "evidence", "residualRisk")
        )
        if stage["status"] in ("pending", "fail"):
            what = "is pending" if stage["status"] == "pending" else "fails"
        elif empty := [key for key in required if not "".join(stage.get(key, "")).strip()]:
            what = f"has no {' and no '.join(f'`{key}`' for key in empty)}"
        else:
            continue
        yield ledger.problem(rules.REVIEW_OPEN, review, ("stages", number), f"{stage['stage']} {what}")


def _omitted(ledger: Ledger, review: RecordFile, findings: list[Diagnostic]) -> Iterator[Diagnostic]:
    passed = (stage for stage in review.data["stages"] if stage["status"] != "not-applicable")
    evidence = "\n".join(line for stage in passed for line in stage.get("evidence", ()))
    for found in (found for found in findings if _citation(found) not in evidence):
        fix = f'Add "{_citation(found)} ..." to the evidence of a stage that applies, and weigh it.'
        yield ledger.problem(rules.REVIEW_OPEN, review, ("stages",), f"it omits {_as_evidence(found)}", fix)
