"""`proposal attempt` measures one bounded step."""

BETTER = "Merges several PDF documents into one file. Staples scanned booklets."


def attempt(repo, *more, code):
    repo.stage()
    return repo.run("proposal", "attempt", "p", "--json", *more, code=code).json


def test_only_a_strictly_better_step_within_budget_wins_and_every_step_stays(graded):
    graded.append("skill-src/pdf-merge/SKILL.md", "Be careful.\n")
    graded.propose()
    tie = attempt(graded, code=1)["attempt"]
    assert tie["selection"]["before"] == tie["selection"]["after"]
    assert "not strictly better" in tie["decision"]["reasons"][0]
    assert attempt(graded, code=1)["changed"] is False
    graded.edit("pdf-merge", description=BETTER, body="One.\n\nTwo.\nThree.\n")
    assert attempt(graded, "--budget", "3", code=1)["attempt"]["decision"]["reasons"] == [
        "an edit of 4 lines is over the budget of 3"
    ]
    graded.edit("pdf-merge", description=BETTER)
    won = attempt(graded, "--budget", "1", code=0)["attempt"]
    assert [(edit["operation"], BETTER in edit["after"]) for edit in won["edits"]] == [("replace", True)]
    assert len(graded.snapshot("knowledge/attempts")) == 3
    graded.draft("p", "--force")
    graded.save()
    assert graded.violations() == []


def test_a_gain_does_not_excuse_a_protected_fall_or_a_moved_goalpost(graded):
    graded.edit("pdf-merge", description=BETTER)
    graded.propose()
    graded.edit("mail-draft", description="Does things.", body="Do them.\n")
    graded.skill("greeter", "Writes a polite email to an upset customer.")
    graded.remove("evals/datasets/held.yaml")
    record = attempt(graded, code=1)["attempt"]
    assert record["selection"]["after"] > record["selection"]["before"]
    assert "held: atomHit1 fell from 100.0% to 66.7% (2/3)" in record["protectedRegressions"]
    assert "skill-src/mail-draft/SKILL.md is outside `allowedFiles`" in record["decision"]["reasons"]
    assert attempt(graded, "--dataset", "held", code=1)["diagnostics"][0]["code"] == "E_HELD_OUT_USED"
    assert "no case that measures" in attempt(graded, "--metric", "specialMrr", code=2)["error"]


def test_a_failed_step_is_committed_as_evidence_without_its_change(graded):
    graded.append("skill-src/pdf-merge/SKILL.md", "Be careful.\n")
    graded.propose()
    attempt(graded, code=1)
    graded.edit("pdf-merge")
    graded.commit()
    assert graded.violations() == []


def test_a_rejected_step_cannot_be_promoted(graded):
    graded.append("skill-src/pdf-merge/SKILL.md", "Be careful.\n")
    graded.propose()
    attempt(graded, code=1)
    graded.commit()
    refusal = graded.run("proposal", "promote", "p", "--by", "Other", "--reason", "Fine.", code=1)
    assert "this attempt rejected the same change" in refusal.text
