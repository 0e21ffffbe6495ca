import pytest


def effect(lib, code):
    return lib.run("eval", "effect", lib.runs("without")[-1], lib.runs("with")[-1], "--json", code=code).json


def reasons(lib):
    return {reason["code"] for reason in effect(lib, 1)["reasons"]}


def test_a_lift_is_paired_by_task_and_names_what_got_worse(greeter):
    helped = {"prompt": "Greet", "response": {"contains": "Good day"}}
    greeter.tasks(
        helped,
        helped | {"prompt": "Greet again"},
        helped | {"prompt": "Greet once more"},
        {"prompt": "Greet a pal", "response": {"contains": "Yo"}},
    )
    greeter.evaluate("tasks", "--repeats", "2", code=None)
    shown = greeter.run("eval", "effect", greeter.runs("without")[-1], greeter.runs("with")[-1]).out
    assert "but 1 task got worse" in shown and "Certified" not in shown
    found = effect(greeter, 0)
    lift = found["taskCompletionLift"]
    assert (lift["without"], lift["with"], lift["value"]) == (0.25, 0.75, 0.5)
    assert lift["interval"][0] < 0.5 < lift["interval"][1] and effect(greeter, 0) == found
    assert [case.rpartition("/")[2] for case in found["worse"]] == ["task-3"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda lib: lib.agent(model="another"), "model"),
        (lambda lib: lib.agent(versionCommand=["sh", "-c", "echo 99.0.0"]), "version"),
        (lambda lib: lib.agent(synthetic=True), "synthetic"),
        (lambda lib: lib.tasks({"prompt": "Greet", "response": {"contains": "Good"}}), "dataset"),
        (lambda lib: lib.skill("bystander"), "library"),
    ],
)
def test_runs_that_differ_in_more_than_the_skill_certify_nothing(greeter, change, reason):
    greeter.evaluate("tasks", "--arm", "without", code=None)
    change(greeter)
    greeter.evaluate("tasks", "greeter", "--arm", "with", code=None)
    assert reason in reasons(greeter)


@pytest.mark.parametrize("wanted", ["o", "Yo"])
def test_no_lift_and_a_negative_one_certify_nothing(greeter, wanted):
    greeter.tasks({"prompt": "Greet", "response": {"contains": wanted}})
    greeter.evaluate("tasks", code=None)
    found = effect(greeter, 1)
    assert found["taskCompletionLift"]["value"] <= 0 and not found["certified"]


def test_more_blocking_certifies_nothing(greeter):
    replies = [{"when": "visitor 1", "skill": "greeter", "blocked": "Refused."}]
    greeter.write("skillc.yaml", {"harnesses": {"mock": {"replies": replies}}})
    greeter.evaluate("tasks", code=None)
    assert any("block" in reason for reason in reasons(greeter))


def test_an_earlier_revision_can_be_the_other_arm(greeter):
    greeter.write("skillc.yaml", {"harnesses": {"mock": None}})
    greeter.commit()
    greeter.append("skill-src/greeter/SKILL.md", "Good day to you.\n")
    greeter.evaluate("tasks", "--against", "HEAD", code=None)
    outcomes = [{trace["outcome"] for trace in greeter.traces(arm)} for arm in ("earlier", "with")]
    assert outcomes == [{"failed"}, {"passed"}]
