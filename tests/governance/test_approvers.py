"""Rule 8, and signatures: who may approve, and for what."""

import pytest

from skillc.govern.policy import Policy, approver_problem
from support.governed import key_pair

PROPOSAL, PROMOTION = "knowledge/proposals/p.yaml", "knowledge/decisions/p-promotion.yaml"
TEAM = ["Ada Lovelace", "Grace"]
HUMAN = {"mode": "human", "author": "Ada Lovelace"}
MODEL = {"mode": "model-generated", "author": "Ada Lovelace", "generator": "quill-large-2"}


@pytest.mark.parametrize(
    ("maintainers", "authorship", "name", "allowed"),
    [
        ([], HUMAN, "Grace", True),
        ([], HUMAN, "Ada Lovelace", True),
        (TEAM, HUMAN, " ada  LOVELACE ", False),
        (TEAM, HUMAN, "Ada Lovelace <ada@example.invalid>", False),
        (TEAM, HUMAN, "Ａda Love\u200bláce (reviewer)", False),
        (TEAM, MODEL, "Ada Lovelace", False),
        (["Ada", "Grace"], MODEL, "Ada", False),
        ([], HUMAN, "...", False),
        ([], MODEL, "Ada Lovelace", True),
        ([], MODEL, "Quill Large 2", False),
        ([], MODEL, "Quill", False),
        ([], MODEL, "quill-large-2-reviewer", False),
        (["Quill", "Grace"], MODEL, "Quill", True),
        (["quill-large-2"], MODEL, "quill-large-2", False),
        (["Ada Lovelace"], HUMAN, "Ada Lovelace", True),
        (["Ada Lovelace", "Grace"], HUMAN, "Ada Lovelace", False),
        (["Grace"], HUMAN, "Ada Lovelace", False),
        (["Grace"], HUMAN, "Eve", False),
    ],
)
def test_who_may_approve(maintainers, authorship, name, allowed):
    policy = Policy(False, False, dict.fromkeys(maintainers, frozenset()))
    assert (approver_problem(policy, authorship, name) == "") == allowed


def amend_approval(repo, **changes):
    approval = repo.load(PROPOSAL)["approvals"][0] | changes
    repo.amend_record(
        PROPOSAL, approvals=[{key: value for key, value in approval.items() if value is not None}]
    )


@pytest.mark.parametrize(
    ("authorship", "more", "name"),
    [("human", (), "ada"), ("model-generated", ("--generator", "quill"), "Quill")],
)
def test_the_commands_refuse_the_maker_and_so_does_the_check(repo, authorship, more, name):
    repo.settings(maintainers=["Ada", "Grace", "Quill"])
    repo.save()
    repo.widen()
    repo.propose("p", *more, authorship=authorship)
    assert repo.decide("approve", by=name, code=1).codes == ["E_APPROVER"]
    repo.decide("approve")
    repo.save()
    assert repo.decide("promote", by=name, code=1).codes == ["E_APPROVER"]
    repo.decide("promote")
    repo.amend_record(PROMOTION, reviewedBy=name)
    assert repo.violations() == ["E_APPROVER"]
    repo.remove(PROMOTION)
    amend_approval(repo, approvedBy=name, selfApproved=True)
    assert repo.violations() == ["E_APPROVER", "E_AUTHORITY_WIDENED"]


def test_an_approval_binds_every_field_but_the_revisions(repo):
    repo.widen()
    repo.propose()
    repo.decide("approve")
    repo.amend_record(PROPOSAL, baseRevision="a" * 40, rollbackRevision=None)
    repo.save()
    assert repo.violations() == []
    original = repo.read(PROPOSAL)
    for change in ({"authorship": {"mode": "human", "author": "Eve"}}, {"allowedFiles": ["*"]}, {"id": "q"}):
        repo.write(PROPOSAL, original)
        repo.amend_record(PROPOSAL, **change)
        assert repo.violations() == ["E_AUTHORITY_WIDENED", "E_OTHER_DIGEST"]


def test_an_approval_cannot_be_carried_to_a_redrafted_change(repo):
    repo.widen()
    repo.propose()
    approvals = repo.decide("approve").json["approvals"]
    repo.edit("pdf-merge", front="allowed-tools: Bash Write")
    repo.propose("p", "--force")
    assert repo.load(PROPOSAL)["approvals"] == []
    repo.amend_record(PROPOSAL, approvals=approvals)
    repo.save()
    assert repo.violations() == ["E_AUTHORITY_WIDENED", "E_OTHER_DIGEST"]


def test_a_sole_maintainer_approves_their_own_work_and_the_record_says_so(repo):
    repo.settings(maintainers=["Ada"])
    repo.save()
    repo.widen()
    repo.propose()
    assert repo.decide("approve", by="Ada").json["approvals"][0]["selfApproved"] is True
    repo.save()
    assert "approved by Ada (self-approved)" in repo.run("proposal", "check").out
    assert repo.decide("promote", by="Ada").json["decision"]["selfApproved"] is True
    amend_approval(repo, selfApproved=None)
    assert "E_APPROVER" in repo.violations()


def test_approving_keeps_the_files_own_layout_and_repeating_changes_nothing(repo):
    repo.widen()
    repo.propose()
    repo.write(PROPOSAL, ("\ufeff# A note.\n" + repo.read(PROPOSAL)).replace("\n", "\r\n").encode())
    repo.decide("approve")
    repo.decide("approve", by="Lin")
    written = repo.read(PROPOSAL)
    assert written.startswith("\ufeff# A note.\r\n") and written.count("\n") == written.count("\r\n")
    assert repo.decide("approve", by="grace").json["changed"] is False
    assert repo.read(PROPOSAL) == written
    first = repo.load(PROPOSAL)["approvals"][0]
    assert first["rollbackRevision"] == repo.git("rev-parse", "HEAD") and first["evaluation"]["passed"]


def test_with_keys_at_the_base_every_approval_and_decision_is_signed(repo, tmp_path):
    (ada, ada_public), (grace, grace_public) = key_pair(tmp_path, "ada"), key_pair(tmp_path, "grace")
    repo.settings(
        maintainers=[{"name": "Ada", "keys": ada_public}, {"name": "Grace", "keys": [grace_public]}, "Lin"]
    )
    repo.save()
    repo.widen()
    repo.propose()
    for name, key in (("Grace", ()), ("Grace", ("--key", ada)), ("Lin", ("--key", grace))):
        assert repo.decide("approve", *key, by=name, code=1).codes == ["E_APPROVAL_SIGNATURE"]
    repo.decide("approve", "--key", grace)
    repo.save()
    report = repo.check().json
    assert (report["ok"], report["names"]) == (True, "verified")
    signed = repo.read(PROPOSAL)
    for forged in ({"signature": None}, {"signature": "x"}, {"type": "policy-change"}):
        amend_approval(repo, **forged)
        assert repo.violations() == ["E_APPROVAL_SIGNATURE", "E_AUTHORITY_WIDENED"]
        repo.write(PROPOSAL, signed)
    assert repo.decide("reject", code=1).codes == ["E_APPROVAL_SIGNATURE"]
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "user.signingkey", grace)
    repo.decide("promote")
    repo.save()
    assert repo.violations() == []
    repo.amend_record(PROMOTION, rollbackRevision="b" * 40)
    assert repo.violations() == ["E_APPROVAL_SIGNATURE"]


def test_a_key_that_the_change_itself_adds_proves_nothing(repo, tmp_path):
    (_, grace_public), (eve, eve_public) = key_pair(tmp_path, "grace"), key_pair(tmp_path, "eve")
    repo.settings(maintainers=[{"name": "Grace", "keys": [grace_public]}])
    base = repo.save()
    repo.settings(maintainers=[{"name": "Grace", "keys": [eve_public]}])
    repo.save()
    repo.widen()
    repo.propose()
    repo.decide("approve", "--key", eve)
    repo.save()
    assert {"E_APPROVAL_SIGNATURE", "E_AUTHORITY_WIDENED", "E_POLICY_WEAKENED"} <= {
        *repo.violations("--base", base)
    }


def test_a_change_made_in_a_merge_commit_has_an_author(repo):
    repo.settings(maintainers=["Test", "Grace"])
    repo.save()
    repo.git("switch", "-qc", "side")
    repo.git("commit", "-q", "--allow-empty", "-m", "Nothing")
    repo.git("switch", "-q", "-")
    repo.git("merge", "-q", "--no-ff", "--no-commit", "side")
    repo.widen()
    repo.commit()
    repo.draft()
    assert repo.decide("approve", by="Test", code=1).codes == ["E_APPROVER"]
