"""Records from elsewhere, records that are damaged, and proposals drafted by other commands."""

import random

from skillc.core.trees.work import WorkTree
from skillc.govern.approvals import approve
from skillc.govern.check import check
from skillc.govern.proposals import Authorship, draft_proposal
from skillc.govern.revisions import Revisions
from skillc.govern.timeline import timeline

OLD, NEW, WHEN = "1" * 40, "2" * 40, "2026-09-01T18:42:02.804Z"
REVISIONS = f"baseRevision: {OLD}\ncandidateRevision: {NEW}\n"
AXES = "{network: none, filesystem: read, shell: none, secrets: none, externalCommunication: none}"
STAGES = ("authoring", "storage", "retrieval", "selection", "execution", "evolution")
# In the fields and layout of SkillPack One's records.
HISTORY = {
    "proposals/old.yaml": f"""schemaVersion: 1\nid: old\ncreatedAt: {WHEN}\ntargetSkill: long-gone
{REVISIONS}rollbackRevision: {OLD}\nobservation: It missed\n  a case.\nknowledgePatterns: [forgotten]
allowedFiles: &a1\n  - skill-src/pdf-merge/SKILL.md\nchangedFiles: *a1
generationDatasets: [one]\nevaluationDatasets: [two]\npermissionBefore: {AXES}\npermissionAfter: {AXES}
approvals:\n  - {{type: permission-expansion, approvedBy: Grace, approvedAt: "{WHEN}", reason: Fine.}}\n""",
    "decisions/old-promotion.yaml": f"""schemaVersion: 1\nid: old-promotion\naction: promote\nproposal: old
proposalDigest: sha256:{"a" * 64}\n{REVISIONS}rollbackRevision: {OLD}\nreviewedBy: Grace\nrecordedAt: {WHEN}
evaluation:\n  passed: true\n  failures: []\n  routing:
    - {{dataset: two, split: test, locale: en, protected: true, examples: 8, metrics: {{atomMrr: 1}}}}\n""",
    "attempts/try.yaml": f"""schemaVersion: 1\nid: try\nproposal: old\ncreatedAt: {WHEN}
{REVISIONS}editBudget: 4
edits: [{{operation: replace, path: /description, before: a, after: b, rationale: Clearer.}}]
acceptanceRule: strict-improvement\nselection: {{dataset: one, before: 0.5, after: 1}}
protectedRegressions: []\ndecision: {{status: accepted, reasons: []}}\n""",
    "reviews/look.yaml": f"""schemaVersion: 1\nid: look\nreviewedAt: {WHEN}\nreviewer: Grace
subject: {{id: pdf-merge, type: skill, version: 1.0.0, revision: main}}\nstages:\n"""
    + "".join(
        f"  - {{stage: {s}, status: pass, threats: [a], evidence: [b], residualRisk: Low}}\n" for s in STAGES
    ),
}


def test_historical_records_load_unchanged_and_vouch_for_nothing(repo):
    for path, text in HISTORY.items():
        repo.write(f"knowledge/{path}", text.encode())
    repo.save()
    assert repo.check().codes == []
    events = repo.run("proposal", "log", "--json").json["events"]
    assert {one["kind"] for one in events} == {"proposal", "approval", "decision", "attempt", "review"}
    assert repo.run("security", "check", "look", "--json").json["reviews"][0]["status"] == "historical"
    repo.run("security", "check", "pdf-merge", code=1)
    assert "historical" in repo.decide("rollback", record_id="old", code=2).err
    repo.widen()
    repo.stage()
    repo.amend()
    assert repo.violations() == ["E_AUTHORITY_WIDENED"]


def test_a_change_that_is_only_on_disk_can_be_proposed_and_approved(repo):
    repo.skill("crop", "Crops photographs.", front="allowed-tools: Write")
    repo.write("README.md", "Unrelated.\n")
    work, authorship = WorkTree(repo.root), Authorship("model-generated", "Ada", "quill")
    draft = draft_proposal(
        work, "p", target="crop", observation="x", authorship=authorship, paths=["skill-src/crop"]
    )
    assert draft.needs == ("permission-expansion",)
    approve(work, "p", by="Grace", kinds=("promotion", *draft.needs))
    assert repo.git("diff", "--cached") == ""
    repo.remove("README.md")
    repo.commit()
    assert repo.violations() == []


def test_damaged_records_give_diagnostics_and_never_an_exception(repo):
    repo.widen()
    repo.propose()
    repo.decide("approve")
    repo.save()
    repo.decide("promote", "--canary", "claude")
    repo.save()
    rng, before = random.Random(6), repo.snapshot()
    paths = ["knowledge/proposals/p.yaml", "knowledge/decisions/p-canary.yaml"]
    oddities = [
        None,
        "",
        "..",
        "../x",
        "/",
        ":(top)",
        "\0",
        7,
        [],
        [""],
        ["../x", "a\0b", "/"],
        {},
        [{}],
        "rollback",
    ]
    outcomes = set()
    for _ in range(40):
        path = rng.choice(paths)
        data = repo.load(path)
        repo.write(path, data | {rng.choice(sorted(data)): rng.choice(oddities)})
        work = WorkTree(repo.root)
        revisions = Revisions(work)
        outcomes.add(check(revisions, revisions.committed(rng.choice([None, "HEAD~2"]))).ok)
        timeline(work, None)
        repo.write(path, before[path][0])
    assert False in outcomes and repo.snapshot() == before
