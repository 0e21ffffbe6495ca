"""The recipes in docs/governance.md, run as they are written, and the rest of ordinary work."""

import re
import subprocess
from pathlib import Path

import pytest

from skillc.core.formats.yaml import parse_yaml
from support.governed import key_pair

TOP = Path(__file__).parents[2]


def recipe(heading):
    section = (TOP / "docs/governance.md").read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"(?s)```\w+\n(.*?)```", section)


def follow(repo, script, user):
    repo.git("config", "user.name", user)
    done = subprocess.run(["sh", "-ec", script], cwd=repo.root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_recipe_for_a_sole_maintainer(repo):
    repo.widen()
    assert "approved by Ada (self-approved)" in follow(repo, *recipe("On your own"), "Ada")
    [path] = (repo / "knowledge/proposals").iterdir()
    proposal = repo.load(path)
    assert (proposal["targetSkill"], proposal["authorship"]["author"]) == ("pdf-merge", "Ada")
    assert proposal["approvals"][0]["selfApproved"] is True


def test_the_recipe_for_a_team(repo):
    settings, authors, approvers = recipe("In a team")
    repo.write("skillc.yaml", settings)
    repo.commit()
    repo.git("switch", "-qc", "topic")
    repo.skill("release", front="allowed-tools: Bash")
    assert "which Grace can give" in follow(repo, authors, "Ada Lovelace")
    assert repo.violations() == ["E_APPROVAL_NEEDED", "E_AUTHORITY_WIDENED"]
    assert "approved by Grace\n" in follow(repo, approvers, "Grace")


def test_in_a_team_no_declared_authorship_lets_an_author_approve(repo):
    repo.settings(requireProposal=True, maintainers=["Test", "Grace"])
    repo.save()
    repo.append("skill-src/pdf-merge/SKILL.md", "More.\n")
    new = ("proposal", "new", "p", "--observation", "x")
    assert "not approved" in repo.run(*new, "--generator", "quill", "--approve", code=1).out
    repo.run(*new, "--author", "Somebody Else", "--force")
    repo.decide("approve", by="Test")  # no commit says otherwise yet
    repo.commit()
    assert repo.violations() == ["E_APPROVAL_NEEDED", "E_APPROVER"]
    repo.amend_record("knowledge/proposals/p.yaml", approvals=[])
    repo.amend()
    assert repo.decide("promote", by="Test", code=1).codes == ["E_APPROVER"]
    repo.decide("promote")
    assert repo.violations() == []


def test_the_scaffold_needs_no_proposal(repo):
    repo.run("new", "lookup")
    repo.commit()
    assert repo.violations() == []
    repo.skill("nosy", front="allowed-tools: Read(~/.ssh/**)")
    repo.commit()
    assert repo.violations() == ["E_AUTHORITY_WIDENED"]


def test_drafting_says_what_must_come_first(graded):
    graded.widen()
    graded.remove("evals/gates.yaml")
    assert "E_SELF_GRADING" in graded.run("proposal", "new", "--observation", "x", "--dry-run").text
    graded.stage()
    graded.append("skill-src/pdf-merge/SKILL.md", "More.\n")
    assert "`git add` the rest" in graded.run("proposal", "new", "--observation", "x", code=2).err


def test_on_a_branch_a_later_commit_hides_nothing(repo):
    repo.git("switch", "-qc", "topic")
    repo.widen()
    parent = repo.commit()
    repo.write("README.md", "Innocent.\n")
    repo.commit()
    report = repo.check()
    assert (report.json["base"], report.codes) == (parent, ["E_AUTHORITY_WIDENED"])
    repo.run("proposal", "new", "--observation", "x", "--approve")
    repo.save()
    assert repo.violations() == repo.violations("--base", "main") == []


def test_a_branch_is_approved_after_the_default_branch_is_merged_into_it(repo):
    repo.git("switch", "-qc", "topic")
    repo.widen()
    repo.commit()
    repo.git("switch", "-q", "main")
    repo.edit("sql-tune", front="allowed-tools: Write")
    repo.commit()
    repo.git("switch", "-q", "topic")
    repo.git("merge", "-q", "--no-edit", "main")
    repo.append("skill-src/pdf-merge/SKILL.md", "More.\n")
    repo.propose()
    repo.save()
    assert repo.decide("approve").json["allows"] == ["pdf-merge: new allowed tool: Bash"]
    repo.save()
    assert repo.violations() == repo.violations("--base", "main") == []


def test_a_review_is_named_by_any_path_to_it(repo):
    path = repo.run("security", "new", "pdf-merge", "--reviewer", "Grace", "--json").json["path"]
    for written, folder in ((f"./{path}", ""), (repo / path, ""), (f"../{path}", "skill-src")):
        assert repo.run("security", "check", written, "--json", cwd=repo / folder, code=1).codes == [
            "E_REVIEW_OPEN"
        ]


def test_a_literal_signing_key_signs_through_the_agent(repo, tmp_path, find_program):
    if not (agent := find_program("ssh-agent")):
        pytest.skip("there is no ssh-agent")
    private, public = key_pair(tmp_path, "key")
    repo.settings(maintainers=[{"name": "Test", "keys": [public]}])
    repo.save()
    repo.git("config", "gpg.format", "ssh")
    repo.git("config", "user.signingkey", f"key::{public}")
    repo.widen()
    script = f'"{find_program("ssh-add")}" -q "{private}" && skillc proposal new --observation x --approve'
    subprocess.run([agent, "-a", tmp_path / "s", "sh", "-c", script], cwd=repo.root, check=True)
    repo.commit()
    assert repo.violations() == [] and repo.check().json["names"] == "verified"


def test_the_build_hook_leaves_untracked_drafts_out(repo):
    hooks = {one["id"]: one["entry"] for one in parse_yaml((TOP / ".pre-commit-hooks.yaml").read_text()).data}
    repo.skill("draft")
    repo.run("build")
    repo.write("skill-src/broken/SKILL.md", "No frontmatter yet.\n")
    repo.write("skill-src/pdf-merge/notes.md", "Not yet.\n")
    repo.skill("ready")
    repo.git("add", "skill-src/ready")
    assert "warning" not in follow(repo, hooks["skillc-build"] + " 2>&1", "Ada")
    repo.git("add", "-A", ":!skill-src")
    repo.run("check", "--staged")
    assert (repo / "skills/ready").exists() and not (repo / "skills/draft").exists()
    repo.remove("skill-src/broken")
    repo.run("build")
    assert (repo / "skills/draft").exists()


def test_an_approved_branch_takes_a_harmless_commit_and_its_approver_may_squash_it(repo):
    repo.settings(maintainers=["Test", "Grace"])
    before = repo.save()
    repo.git("switch", "-qc", "topic")
    repo.widen()
    repo.run("build")
    repo.run("proposal", "new", "p", "--observation", "x")
    repo.save()
    repo.decide("approve")
    repo.save()
    repo.write("README.md", "Innocent.\n")
    repo.save()
    assert repo.violations("--base", "main") == []
    repo.git("switch", "-q", "main")
    repo.git("merge", "--squash", "topic")
    repo.git("commit", "-qm", "Squash", "--author", "Grace <grace@example.com>")
    assert repo.violations("--base", before, "--landed") == []
    repo.edit("sql-tune", front="allowed-tools: Write")
    repo.commit()
    assert "E_AUTHORITY_WIDENED" in repo.violations("--base", before, "--landed")


def test_nothing_is_approved_that_no_approval_allows(repo):
    repo.append("skill-src/pdf-merge/SKILL.md", "More. <!-- skillc-ignore W_PIPE_TO_SHELL -->\n")
    assert (
        "E_SELF_GRADING" in repo.run("proposal", "new", "p", "--observation", "x", "--approve", code=1).text
    )
    assert repo.load("knowledge/proposals/p.yaml")["approvals"] == []


def test_drafting_shows_the_lint_errors_that_the_change_brings(repo):
    repo.run("new", "other")
    repo.commit()
    path = "skill-src/other/SKILL.md"
    repo.write(path, (repo / path).read_text().replace("---\n", "---\nallowed-tools: Bash(git tag:*)\n", 1))
    assert "E_PERMISSION" in repo.run("proposal", "new", "--observation", "x", "--approve").text


def test_a_contract_cites_a_dataset_in_a_subfolder(repo):
    repo.dataset("pdf/held", "test", [{"prompt": "Merge these", "expectedAtoms": ["pdf-merge"]}])
    repo.write("skill-src/pdf-merge/skill.contract.yaml", {"evaluations": ["held"]})
    assert "W_UNKNOWN_DATASET" not in repo.run("build").text
    repo.remove("evals/datasets/pdf")
    assert "W_UNKNOWN_DATASET" in repo.run("build", code=None).text


def test_where_proposals_are_required_a_later_edit_to_another_skill_needs_its_own(repo):
    repo.settings(requireProposal=True)
    before = repo.save()
    repo.widen()
    repo.run("proposal", "new", "--observation", "x", "--approve")
    repo.commit()
    repo.append("skill-src/sql-tune/SKILL.md", "More.\n")
    repo.commit()
    assert "E_PROPOSAL_STALE" in repo.violations("--base", before, "--landed")


def test_a_proposal_that_only_lacks_its_approval_says_so_and_a_bump_may_follow_it(repo):
    repo.write("skillc.yaml", {"name": "kit", "version": "1.0.0"})
    repo.commit()
    repo.widen()
    repo.propose()
    repo.commit()
    assert "proposal approve p" in repo.check().json["diagnostics"][0]["fix"]
    repo.decide("approve")
    repo.write("skillc.yaml", {"name": "kit", "version": "1.0.1"})
    repo.run("build")
    repo.amend()
    assert repo.violations() == []
    repo.write("skillc.yaml", {"name": "kit", "version": "1.0.2"})
    repo.commit()
    assert "kit: 1.0.1 -> 1.0.2" in repo.run("diff").out


def test_two_rollbacks_of_one_file_pass_on_one_branch(repo):
    for record_id, tools in (("one", "Bash(git:*)"), ("two", "Bash")):
        repo.edit("pdf-merge", front=f"allowed-tools: {tools}")
        repo.skill(record_id)
        repo.propose(record_id)
        repo.decide("approve", record_id=record_id)
        start = repo.commit()
    assert start[:12] in repo.decide("rollback", record_id="one", code=1).out
    for record_id in ("two", "one"):
        assert f"removed skill-src/{record_id}/SKILL.md" in repo.run("proposal", "rollback", record_id).out
        repo.save()
    assert repo.violations("--base", start) == []
    repo.edit("pdf-merge", front="allowed-tools: Write")
    repo.commit()
    assert "E_AUTHORITY_WIDENED" in repo.violations("--base", start)
