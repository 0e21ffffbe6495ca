"""Rules 5 to 7: a change cannot grade itself."""

import pytest

from support.governed import DEV, HELD_OUT

ENTRY = "skill-src/pdf-merge/SKILL.md"
GATES, BASELINE, HELD = "evals/gates.yaml", "evals/baselines/routing.yaml", "evals/datasets/held.yaml"


def lower_baseline(repo):
    datasets = repo.load(BASELINE)["datasets"]
    datasets[1]["metrics"]["atomHit1"] = 0.1
    repo.amend_record(BASELINE, datasets=datasets)


def swap_gates_for_a_link(repo):
    repo.remove(GATES)
    repo.write("elsewhere.yaml", {"minimum": {"atomHit1": 0}})
    (repo / GATES).symlink_to("../elsewhere.yaml")


WEAKER = {
    "floor lowered": lambda repo: repo.write(GATES, {"minimum": {"atomHit1": 0.1}}),
    "regression allowed": lambda repo: repo.amend_record(GATES, maximumProtectedRegression=0.5),
    "gates renamed": lambda repo: repo.git("mv", GATES, "evals/old-gates.yaml"),
    "gates linked": swap_gates_for_a_link,
    "baseline deleted": lambda repo: repo.remove(BASELINE),
    "baseline lowered": lower_baseline,
    "case dropped": lambda repo: repo.dataset("held", "test", HELD_OUT[1:]),
    "case relabelled": lambda repo: repo.dataset(
        "held", "test", [HELD_OUT[0] | {"expectedAtoms": []}, *HELD_OUT[1:]]
    ),
    "split relabelled": lambda repo: repo.dataset("held", "dev", HELD_OUT, protected=True),
    "unprotected": lambda repo: repo.dataset("held", "test", HELD_OUT, protected=False),
    "set moved away": lambda repo: repo.git("mv", HELD, "evals/held.yaml"),
}
STRICTER = {
    "floor raised": lambda repo: repo.write(GATES, {"minimum": {"atomHit1": 0.5, "atomHit3": 0.5}}),
    "case added": lambda repo: repo.dataset("held", "test", [*HELD_OUT, DEV[0]]),
    "set added": lambda repo: repo.dataset("more", "adversarial", DEV[:1]),
    "first maintainers": lambda repo: repo.settings(maintainers=["Ada"], requireReview=True),
}


@pytest.mark.parametrize("how", WEAKER | STRICTER)
def test_the_yardstick_changes_only_alone_and_weakens_only_with_approval(graded, how):
    (WEAKER | STRICTER)[how](graded)
    graded.save()
    alone = ["E_POLICY_WEAKENED"] * (how in WEAKER)
    assert graded.violations() == alone
    graded.append(ENTRY, "More.\n")
    graded.commit()
    assert graded.violations("--base", "HEAD~2") == alone + ["E_SELF_GRADING"] * ("added" not in how)


def test_approval_allows_weakening_and_never_together_with_skills(graded):
    WEAKER["floor lowered"](graded)
    graded.propose(target="gates")
    graded.decide("approve")
    graded.save()
    assert graded.violations() == []
    graded.append(ENTRY, "More.\n")
    graded.propose("p", "--force", "--base", "HEAD^")
    graded.decide("approve")
    graded.amend()
    assert graded.violations() == ["E_SELF_GRADING"]


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"maintainers": ["Ada"]},
        {"maintainers": ["Ada", "Grace", "Eve"]},
        {"maintainers": ["Ada", "Grace"]},
    ],
)
def test_governance_is_weakened_only_under_the_bases_rules(repo, settings):
    repo.settings(maintainers=["Ada", "Grace"], requireReview=True)
    repo.save()
    repo.settings(**settings, requireReview=settings.get("maintainers") != ["Ada", "Grace"])
    repo.save()
    repo.draft()
    assert repo.decide("approve", by="Ada", code=1).codes == ["E_APPROVER"]
    assert repo.violations() == ["E_POLICY_WEAKENED"]


def test_dev_data_may_change_with_skills_unless_a_floor_depends_on_it(graded):
    graded.dataset("dev", "dev", DEV[:1])
    graded.append(ENTRY, "More.\n")
    graded.commit()
    assert graded.violations() == ["E_POLICY_WEAKENED", "E_SELF_GRADING"]
    graded.remove(GATES)
    graded.save()
    graded.dataset("dev", "dev", DEV[1:])
    graded.append(ENTRY, "More.\n")
    graded.commit()
    assert graded.violations() == []


def test_a_rename_is_carried_through_and_nothing_rides_along(graded):
    graded.git("mv", "skill-src/sql-tune", "skill-src/sql-speed")
    for path in ("skill-src/sql-speed/SKILL.md", HELD):
        graded.write(path, graded.read(path).replace("sql-tune", "sql-speed"))
    graded.run("eval", "routing", "--record")
    graded.commit()
    assert graded.violations() == []
    lower_baseline(graded)
    graded.amend_record(HELD, examples=graded.load(HELD)["examples"][1:])
    graded.amend()
    found = graded.check().json["diagnostics"]
    assert [one["path"] for one in found if one["code"] == "E_SELF_GRADING"] == [BASELINE, HELD]


def test_a_deletion_drops_its_own_cases_and_no_others(graded):
    graded.remove("skill-src/sql-tune")
    graded.dataset("held", "test", [HELD_OUT[0], HELD_OUT[2] | {"mustNotRoute": []}])
    graded.run("eval", "routing", "--record")
    graded.commit()
    assert graded.violations() == ["E_DELETED"]
    graded.draft(target="sql-tune")
    graded.decide("approve")
    assert graded.violations() == []
    graded.dataset("held", "test", HELD_OUT[:1])
    graded.amend()
    assert "E_SELF_GRADING" in graded.violations()


def test_a_held_out_set_is_not_for_generation_however_it_is_relabelled(graded):
    graded.append(ENTRY, "More.\n")
    assert graded.propose("p", "--generation-dataset", "held", "--json", code=1).codes == ["E_HELD_OUT_USED"]
    graded.draft("p", "--generation-dataset", "dev")
    graded.amend_record("knowledge/proposals/p.yaml", generationDatasets=["held", "held.yaml"])
    graded.dataset("held", "train", HELD_OUT)
    graded.save()
    assert {"E_HELD_OUT_USED", "E_UNKNOWN_CITATION"} <= {*graded.violations()}


def test_pasted_prompts_are_found_however_they_are_dressed(graded):
    graded.dataset("zh", "test", [{"prompt": "请把这两个文件合并起来"}, {"prompt": "merge it"}])
    graded.edit("sql-tune", body="Read the query plan. Why are my database queries so slow today?\n")
    graded.commit()
    graded.append("skill-src/sql-tune/SKILL.md", "It was here before; merge it.\n")
    graded.write("skill-src/pdf-merge/notes.md", "> PLEASE merge these *two*\n> PDF documents, for me!\n")
    triggers = 'routing: {positiveTriggers: ["write a polite\\temail to an upset \\x63ustomer"]}\n'
    graded.edit("mail-draft", contract=triggers)
    graded.write("skill-src/_shared/zh.md", "例如：请把这两个文件，合并起来。\n")
    graded.append(ENTRY, "See [more](../_shared/zh.md).\n")
    graded.commit()
    assert [
        one["path"] for one in graded.check().json["diagnostics"] if one["code"] == "E_HELD_OUT_PASTED"
    ] == [
        "skill-src/_shared/zh.md",
        "skill-src/mail-draft/skill.contract.yaml",
        "skill-src/pdf-merge/notes.md",
    ]


def test_a_fall_is_measured_on_the_bases_data_not_read_from_a_baseline(graded):
    graded.remove(BASELINE)
    graded.save()
    graded.edit("pdf-merge", description="Does things.", body="Do them.\n")
    graded.skill("merge-pdf-documents", "Merges PDF files and PDF documents.", body="Merge each PDF.\n")
    graded.propose()
    graded.save()
    found = [one["message"] for one in graded.check().json["diagnostics"] if one["code"] == "E_GATE_MISSED"]
    assert "dev: atomHit1 is 0.0% (0/2), below the floor of 50.0%" in found
    assert "held: atomHit1 fell from 100.0% to 66.7% (2/3)" in found
    assert graded.decide("promote", code=1).codes == ["E_GATE_MISSED"]


def test_a_hard_case_and_its_baseline_may_come_with_a_skill(graded):
    graded.dataset("held", "test", [*HELD_OUT, DEV[1]])
    graded.append(ENTRY, "More.\n")
    graded.run("eval", "routing", "--record")
    graded.commit()
    assert graded.violations() == []
    lower_baseline(graded)
    graded.amend()
    assert graded.violations() == ["E_POLICY_WEAKENED", "E_SELF_GRADING"]


def test_a_floor_that_the_base_misses_blocks_only_what_makes_it_worse(graded):
    graded.write(GATES, {"minimum": {"atomHit1": 1}})
    graded.save()
    assert "below the floor" in graded.run("gate", "--base", "HEAD^", code=1).out
    graded.append(ENTRY, "More.\n")
    graded.commit()
    assert graded.violations() == []
    graded.run("gate", code=1)
    assert "no better at the base" in graded.run("gate", "--base", "HEAD^").out
    graded.skill("merge-pdf-files", "Merges PDF files.", body="Merge PDF files.\n")
    graded.commit()
    assert graded.violations() == ["E_GATE_MISSED"]
    graded.run("gate", "--base", "HEAD^", code=1)


def test_a_baseline_is_a_gate_by_itself_and_subfolders_count(graded):
    graded.remove(GATES)
    graded.write("evals/datasets/team/held.yaml", graded.read(HELD))
    assert graded.run("gate", "--json", code=1).codes == ["E_DUPLICATE_ID"]
    graded.remove(HELD)
    graded.run("gate")
    graded.edit("pdf-merge", description="Does things.", body="Do them.\n")
    graded.skill("merge-pdf-documents", "Merges PDF files and PDF documents.", body="Merge each PDF.\n")
    assert "held: atomHit1 fell" in graded.run("gate", code=1).out


def test_unreadable_data_does_not_open_the_gate(graded):
    graded.append(HELD, "oops: [\n")
    graded.save()
    assert graded.violations() == ["E_YAML"]
    graded.append(ENTRY, "More.\n")
    graded.commit()
    assert graded.violations() == ["E_GATE_MISSED"]
