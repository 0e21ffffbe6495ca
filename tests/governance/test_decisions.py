"""Promotion, rejection and rollback, and rule 9: what was decided stays."""

import pytest

ENTRY = "skill-src/pdf-merge/SKILL.md"
PROPOSAL, PROMOTION = "knowledge/proposals/p.yaml", "knowledge/decisions/p-promotion.yaml"


def land(repo, *more):
    repo.propose("p", *more)
    repo.decide("approve")
    repo.save()
    repo.decide("promote")
    repo.save()


def sources_and_outputs(repo):
    return {path: what for path, what in repo.snapshot().items() if not path.startswith("knowledge/")}


def test_a_promotion_records_the_evaluation_and_a_way_back_once(graded):
    base = graded.git("rev-parse", "HEAD")
    graded.edit("pdf-merge", description="Merges PDF documents, and staples scanned booklets.")
    graded.propose()
    assert "not committed" in graded.decide("promote", code=1).out
    head = graded.save()
    graded.decide("promote", "--dry-run")
    assert not (graded / PROMOTION).exists()
    graded.decide("promote")
    decision = graded.load(PROMOTION)
    assert (decision["candidateRevision"], decision["rollbackRevision"]) == (head, base)
    dev = decision["evaluation"]["routing"][0]
    assert (dev["dataset"], dev["before"]["atomHit1"], dev["metrics"]["atomHit1"]) == ("dev", 0.5, 1)
    graded.save()
    assert graded.decide("promote", by="Lin").json["changed"] is False
    for refused in ("reject", "approve"):
        assert graded.decide(refused, code=1).codes == ["E_DECISION"]
    assert graded.git("status", "--porcelain") == ""
    assert graded.violations() == graded.violations("--base", base) == []


def test_a_rejected_change_cannot_land_and_its_record_can(repo):
    repo.widen()
    repo.propose()
    repo.save()
    assert repo.decide("promote", code=1).codes == ["E_AUTHORITY_WIDENED"]
    assert repo.decide("reject").json["decision"]["evaluation"]["passed"] is False
    assert repo.decide("reject").json["changed"] is False
    assert repo.decide("promote", code=1).codes == ["E_DECISION"]
    assert "E_DECISION" in repo.violations()
    repo.edit("pdf-merge")
    repo.stage()
    repo.amend()
    assert repo.violations() == []


def test_a_handwritten_decision_is_checked(repo):
    repo.append(ENTRY, "More.\n")
    repo.propose()
    repo.save()
    good = repo.decide("promote", "--dry-run").json["decision"]
    for changes, code in (
        ({"proposalDigest": "sha256:" + "0" * 64}, "E_OTHER_DIGEST"),
        ({"rollbackRevision": good["candidateRevision"]}, "E_DECISION"),
        ({"evaluation": {"passed": False}}, "E_DECISION"),
        ({"proposal": "ghost"}, "E_UNKNOWN_CITATION"),
        ({"action": "rollback"}, "E_DECISION"),
    ):
        repo.write(PROMOTION, good | changes)
        assert repo.violations() == [code], changes


def test_earlier_records_stay_as_they_are(graded):
    graded.append(ENTRY, "More.\n")
    graded.propose()
    graded.run("proposal", "attempt", "p", code=1)
    graded.append(ENTRY, "Still more.\n")
    graded.stage()
    graded.draft("p", "--force")
    graded.write("knowledge/distill/audit.jsonl", "{}\n")
    graded.save()
    graded.decide("promote")
    base = graded.save()
    graded.append(PROPOSAL, "# tidied\n")
    graded.git("mv", PROMOTION, "knowledge/decisions/renamed.yaml")
    graded.remove("knowledge/attempts")
    graded.write("knowledge/distill/audit.jsonl", "[]\n")
    graded.save()
    graded.git("restore", f"--source={base}", "--", "knowledge")  # only on disk
    assert [
        one["path"] for one in graded.check().json["diagnostics"] if one["code"] == "E_HISTORY_REWRITTEN"
    ] == [
        "knowledge/attempts/p-attempt.yaml",
        PROMOTION,
        "knowledge/distill/audit.jsonl",
        PROPOSAL,
    ]


def test_an_open_proposal_may_be_edited_but_keeps_its_approvals(repo):
    repo.append(ENTRY, "More.\n")
    repo.propose()
    repo.save()
    repo.amend_record(PROPOSAL, observation="Put better.")
    repo.decide("approve")
    repo.save()
    assert repo.violations() == []
    repo.amend_record(PROPOSAL, approvals=[])
    repo.save()
    assert repo.violations() == ["E_HISTORY_REWRITTEN"]


def test_a_cited_pattern_must_exist(repo):
    repo.append(ENTRY, "More.\n")
    assert repo.propose("p", "--pattern", "ghost", "--json", code=1).codes == ["E_UNKNOWN_CITATION"]
    repo.draft()
    repo.amend_record(PROPOSAL, knowledgePatterns=["ghost"])
    repo.save()
    assert repo.violations() == ["E_UNKNOWN_CITATION"]


def test_rollback_restores_rebuilds_records_and_passes_the_check(graded):
    graded.write("skill-src/sql-tune/old/run.sh", "id\n", executable=True)
    graded.settings(requireProposal=True, maintainers=["Ada", "Grace"])
    graded.commit()
    before = sources_and_outputs(graded)
    graded.edit("pdf-merge", description="Merges PDF documents, and staples scanned booklets.")
    graded.remove("skill-src/sql-tune/old")
    graded.skill("naïve/extra", "Crops photographs.")
    graded.pattern("learned")
    land(graded, "--pattern", "learned")
    landed = graded.snapshot()
    graded.decide("rollback", "--dry-run")
    # It gives a script back, so it is not the author's to decide.
    assert graded.decide("rollback", by="Ada", code=1).codes == ["E_APPROVER"]
    assert graded.snapshot() == landed
    assert graded.decide("rollback").json["decision"]["action"] == "rollback"
    after = sources_and_outputs(graded)
    assert {path for path in before.keys() | after.keys() if before.get(path) != after.get(path)} == {
        "build/knowledge.md",
    }
    graded.save()
    assert graded.violations() == []
    assert graded.decide("rollback").json["changed"] is False
    assert graded.decide("promote", code=1).codes == ["E_DECISION"]
    graded.edit("mail-draft", front="allowed-tools: Bash")
    graded.stage()
    graded.amend()
    assert graded.violations() == ["E_AUTHORITY_WIDENED", "E_PROPOSAL_NEEDED"]


def commit_edit(repo):
    repo.append(ENTRY, "Later.\n")
    repo.commit()


def stage_edit(repo):
    text = repo.read(ENTRY)
    repo.append(ENTRY, "Staged.\n")
    repo.git("add", ENTRY)
    repo.write(ENTRY, text)


def build_on_it(repo):
    repo.write("packs/flow.yaml", {"atoms": ["extra"]})
    repo.commit()


def ignored_file_in_the_way(repo):
    repo.write(".gitignore", "notes.md\n")
    repo.write("skill-src/sql-tune/notes.md", "Private.\n")


LATER = {
    "committed": (commit_edit, "E_LATER_WORK"),
    "staged": (stage_edit, "E_LATER_WORK"),
    "on disk": (lambda repo: repo.append(ENTRY, "Unsaved.\n"), "E_LATER_WORK"),
    "dependent": (build_on_it, "E_LATER_WORK"),
    "ignored": (ignored_file_in_the_way, "E_LATER_WORK"),
    "output": (lambda repo: repo.append("skills/pdf-merge/SKILL.md", "By hand.\n"), "E_HAND_EDIT"),
}


@pytest.mark.parametrize("how", LATER)
def test_rollback_never_tramples_later_work(repo, how):
    repo.write("skill-src/sql-tune/notes.md", "Notes.\n")
    repo.commit()
    repo.remove("skill-src/sql-tune/notes.md")
    repo.append(ENTRY, "More.\n")
    repo.skill("extra")
    repo.propose()
    repo.save()
    work, code = LATER[how]
    work(repo)
    before = repo.snapshot()
    assert repo.decide("rollback", code=1).codes == [code]
    assert repo.snapshot() == before


def test_rollback_leaves_unrelated_work_and_finishes_after_an_interruption(repo):
    original = repo.read(ENTRY)
    repo.append(ENTRY, "More.\n")
    repo.write("skill-src/pdf-merge/notes.md", "Notes.\n")
    land(repo)
    repo.append("skill-src/sql-tune/SKILL.md", "Unrelated.\n")
    repo.commit()
    repo.write(ENTRY, original)
    repo.decide("rollback", by="Ada")
    assert not (repo / "skills/pdf-merge/notes.md").exists()
    assert "Unrelated." in repo.read("skills/sql-tune/SKILL.md")
    repo.run("check")


def test_log_follows_a_skill_through_a_rename(repo):
    repo.widen()
    land(repo)
    repo.append("skill-src/sql-tune/SKILL.md", "Unrelated.\n")
    repo.commit("Other")
    repo.git("mv", "skill-src/pdf-merge", "skill-src/pdf-join")
    repo.write(
        "skill-src/pdf-join/SKILL.md",
        repo.read("skill-src/pdf-join/SKILL.md").replace("pdf-merge", "pdf-join"),
    )
    repo.commit("Rename")
    events = repo.run("proposal", "log", "pdf-join", "--json").json["events"]
    assert [one["summary"] for one in events if one["kind"] == "commit"] == ["Rename", "Change", "Start"]
    assert [(one["kind"], one["summary"]) for one in events if one["kind"] != "commit"] == [
        ("decision", "promoted: Read it."),
        ("approval", "permission-expansion: Read it."),
        ("proposal", "(promoted) It fell short."),
    ]
    assert "Grace" not in repo.run("proposal", "log", "sql-tune").out
    assert "Grace" in repo.run("proposal", "log", "pdf-merge").out
    assert 'did you mean "pdf-join"' in repo.run("proposal", "log", "pdf-jion", code=2).err
