"""Rules 1 and 2: a proposal describes the real diff, and the outputs are what the sources compile to."""

import pytest

PROPOSAL = "knowledge/proposals/p.yaml"
ENTRY = "skill-src/pdf-merge/SKILL.md"


def test_a_harmless_change_needs_no_proposal_unless_the_base_requires_one(repo):
    repo.append(ENTRY, "More.\n")
    repo.commit()
    assert repo.run("proposal", "check").out.startswith("Passed: 1 skill")
    repo.settings(requireProposal=True)
    repo.commit()
    assert repo.violations() == []
    repo.write("README.md", "Not a skill.\n")
    repo.commit()
    assert repo.violations() == []
    repo.append(ENTRY, "Yet more.\n")
    repo.commit()
    assert repo.violations() == ["E_PROPOSAL_NEEDED"]
    repo.draft()
    assert repo.check().codes == ["W_RECORD_UNCOMMITTED"]
    repo.amend()
    assert repo.check().codes == []


def test_a_draft_lists_sources_alone_and_sits_in_its_own_commit(repo):
    repo.write("README.md", "<!-- skillc:skills -->\n<!-- /skillc:skills -->\n")
    base = repo.commit()
    repo.edit("pdf-merge", description="Joins PDFs.", contract={"permissions": {"network": "none"}})
    repo.propose()
    data = repo.load(PROPOSAL)
    assert data["changedFiles"] == [ENTRY, "skill-src/pdf-merge/skill.contract.yaml"]
    assert (data["baseRevision"], data["permissionAfter"]) == (base, {"network": "none"})
    assert "candidateRevision" not in data
    assert repo.check("--staged").codes == ["W_RECORD_UNCOMMITTED"]
    repo.save()
    assert repo.check().json["proposals"] == ["p"]
    assert repo.check().json["digest"] == data["changeDigest"]


def test_an_approval_survives_a_rebase_and_a_squash(repo):
    repo.git("switch", "-qc", "topic")
    repo.widen()
    repo.commit()
    repo.append(ENTRY, "Second thoughts.\n")
    repo.commit()
    repo.draft("p", "--base", "main")
    repo.decide("approve")
    repo.save()
    repo.git("switch", "-q", "main")
    repo.append("skill-src/sql-tune/SKILL.md", "Elsewhere.\n")
    repo.commit()
    repo.git("rebase", "main", "topic")
    assert repo.violations("--base", "main") == []
    repo.git("switch", "-q", "main")
    base = repo.git("rev-parse", "HEAD")
    repo.git("merge", "--squash", "topic")
    head = repo.save()
    assert repo.violations() == []
    decision = repo.decide("promote").json["decision"]
    assert (decision["rollbackRevision"], decision["candidateRevision"]) == (base, head)


@pytest.mark.parametrize(
    "alter",
    [lambda repo: repo.append(ENTRY, "One more line.\n"), lambda repo: (repo / ENTRY).chmod(0o755)],
    ids=["content", "mode"],
)
def test_an_altered_change_voids_its_proposal_and_approval(repo, alter):
    repo.widen()
    repo.propose()
    repo.decide("approve")
    repo.save()
    alter(repo)
    repo.commit()
    assert repo.violations("--base", "HEAD~2") == ["E_AUTHORITY_WIDENED", "E_PROPOSAL_STALE"]
    assert repo.decide("promote", code=1).codes == ["E_PROPOSAL_STALE"]


def test_a_file_cannot_come_along_unlisted_or_unallowed(repo):
    repo.append(ENTRY, "More.\n")
    repo.propose()
    repo.write("knowledge/proposals/helper.sh", "not a record\n")
    repo.save()
    assert repo.violations() == ["E_FILE_NOT_ALLOWED", "E_PROPOSAL_STALE"]
    assert repo.decide("approve", code=1).codes == ["E_PROPOSAL_STALE"]
    assert repo.draft("p", "--force", "--allow", "skill-src/*", "--json", code=1).codes == [
        "E_FILE_NOT_ALLOWED"
    ]
    repo.draft("p", "--force", "--allow", "skill-src/*", "--allow", "knowledge/")
    assert repo.violations() == []
    repo.amend_record(PROPOSAL, allowedFiles=["skill-src/pdf"])
    assert repo.violations() == ["E_FILE_NOT_ALLOWED"]


def test_dropping_the_digest_does_not_unbind_a_proposal(repo):
    repo.append(ENTRY, "More.\n")
    repo.commit()
    repo.draft()
    repo.amend_record(PROPOSAL, changeDigest=None)
    assert repo.violations() == ["E_PROPOSAL_STALE"]
    repo.amend_record(PROPOSAL, candidateRevision=None)
    assert repo.violations() == ["E_SCHEMA"]


def test_a_proposal_committed_after_its_change_is_judged_with_it(repo):
    repo.widen()
    repo.commit()
    repo.draft()
    repo.save()
    assert repo.violations() == ["E_AUTHORITY_WIDENED"]
    repo.decide("approve")
    repo.save()
    assert repo.violations() == repo.violations("--base", "HEAD~3") == []


def test_two_proposals_share_a_range_and_neither_rides_on_the_other(repo):
    repo.widen()
    repo.propose()
    repo.decide("approve")
    repo.save()
    repo.edit("sql-tune", front="allowed-tools: Bash")
    repo.propose("q", target="sql-tune")
    repo.save()
    found = repo.check("--base", "HEAD~2").json["diagnostics"]
    assert [(one["code"], one["path"]) for one in found] == [
        ("E_AUTHORITY_WIDENED", "skill-src/sql-tune/SKILL.md")
    ]


def test_the_working_tree_must_be_the_candidate(repo):
    repo.append(ENTRY, "More.\n")
    repo.commit()
    repo.write("report.json", "{}")
    assert repo.violations() == []
    repo.write("skill-src/pdf-merge/notes.md", "Not added.\n")
    repo.append(ENTRY, "Uncommitted.\n")
    assert [one["code"] for one in repo.check().json["diagnostics"]] == ["E_WORK_TREE_DRIFT"] * 2


def test_outputs_must_be_what_the_sources_compile_to(repo):
    repo.append(ENTRY, "Never built.\n")
    repo.save()
    assert repo.violations() == ["E_NOT_COMPILED"]


def test_an_edited_output_is_not_excused_by_an_edited_manifest(repo):
    output = ".claude/skills/pdf-merge/SKILL.md"
    repo.append(output, "Only Claude sees this.\n")
    manifest = repo.json("build/manifest.json")
    del manifest["files"][output]
    manifest["files"]["tools/hidden.sh"] = {"digest": "sha256:" + "0" * 64, "mode": "100644"}
    repo.write("build/manifest.json", manifest)
    repo.write("tools/hidden.sh", "x\n")
    repo.save()
    report = repo.check().json
    assert output in [one["path"] for one in report["diagnostics"] if one["code"] == "E_NOT_COMPILED"]
    assert report["changedFiles"] == ["tools/hidden.sh"]


def test_a_deleted_skill_may_not_leave_its_output_behind(repo):
    repo.remove("skill-src/pdf-merge")
    repo.stage()
    repo.git("checkout", "HEAD", "--", ".claude/skills/pdf-merge")
    repo.save()
    assert repo.violations() == ["E_DELETED", "E_NOT_COMPILED"]


def test_a_broken_skill_is_an_error_and_not_a_deletion(repo):
    repo.write(ENTRY, "No frontmatter.\n")
    repo.edit("sql-tune", front="allowed-tools: Bash")
    repo.save()
    assert repo.violations() == ["E_AUTHORITY_WIDENED", "E_NO_FRONTMATTER"]
    repo.edit("pdf-merge")
    repo.commit()
    assert repo.check().codes == ["W_BASE_BROKEN"]


def test_drafting_refuses_what_it_cannot_describe(repo):
    repo.save()
    assert "nothing but generated files" in repo.draft(code=2).err
    repo.append(ENTRY, "More.\n")
    repo.stage()
    assert 'did you mean "pdf-merge"' in repo.draft(target="pdf-merg", code=2).err
    assert "--generator" in repo.draft(authorship="model-generated", code=2).err
    assert "E_SCHEMA" in repo.draft("../../escape", code=1).err
    repo.draft("p", "--dry-run")
    assert not (repo / "knowledge").exists()
    repo.draft()
    written = repo.read(PROPOSAL)
    repo.draft()
    assert "--force" in repo.draft(target="sql-tune", code=2).err
    assert repo.read(PROPOSAL) == written


def test_a_kept_report_follows_the_base_and_the_records_on_disk(repo):
    start = repo.git("rev-parse", "HEAD")
    repo.widen()
    repo.commit()
    assert repo.violations() == repo.violations() == ["E_AUTHORITY_WIDENED"]
    repo.run("proposal", "new", "--observation", "It needs a shell.", "--approve")
    assert repo.violations() == []
    repo.remove("knowledge")
    assert repo.violations() == ["E_AUTHORITY_WIDENED"]
    repo.append(ENTRY, "More.\n")
    repo.commit()
    assert repo.violations() == [] and repo.violations("--base", start) == ["E_AUTHORITY_WIDENED"]
    first = repo.run("diff", "--json").json
    repo.append(ENTRY, "Not committed.\n")
    assert repo.run("diff", "--json").json == first | {"uncommitted": [ENTRY]}
    assert repo.run("diff", start, "--json").json["approvalsNeeded"] == ["permission-expansion"]
