import pytest

EXAMPLES = [
    {"id": "crash", "prompt": "why this crash?", "expectedAtoms": ["debugger"], "expectedCategory": "code"},
    {"id": "form", "prompt": "complete my tax PDF form", "expectedAtoms": ["pdf-forms"]},
    {"id": "dinner", "prompt": "book a dinner table", "expectedAtoms": [], "mustNotRoute": ["spreadsheet"]},
]


@pytest.fixture
def gated(shop):
    shop.write("evals/datasets/held.yaml", {"split": "test", "examples": EXAMPLES})
    shop.write("evals/gates.yaml", {"minimum": {"atomHit1": 0.5}})
    shop.run("eval", "routing", "--record")
    return shop


def failures(lib):
    return {(one["kind"], one["metric"]) for one in lib.run("gate", "--json", code=1).json["failures"]}


def test_metrics_come_with_counts_and_an_empty_one_is_not_a_rate(gated):
    metrics = gated.run("eval", "routing", "--json").json["datasets"][0]["metrics"]
    assert metrics["atomHit1"] == {"value": 1, "total": 2, "cases": 2, "interval": [0.3424, 1]}
    assert metrics["specialHit1"]["value"] is None
    assert "n/a" in gated.run("eval", "routing").out


def test_a_worse_description_shows_what_moved_and_fails_the_gate(gated):
    gated.run("gate")
    gated.skill("code/debugger", "Helps with things.")
    report = gated.run("eval", "routing", "--json").json
    assert [(one["id"], one["was"], one["now"]) for one in report["moved"]] == [("crash", "debugger", None)]
    dataset = report["datasets"][0]
    assert dataset["confusion"] == [{"expected": "debugger", "selected": None, "cases": 1}]
    assert dataset["failures"][0]["explanation"]["abstain"]
    assert ("regression", "answerRate") in failures(gated)


def test_every_failing_metric_is_listed(gated):
    gated.write("evals/gates.yaml", {"minimum": {"atomHit1": 1, "atomMrr": 1, "specialHit1": 0.1}})
    gated.skill("office/pdf-forms", "Helps with things.")
    gated.skill("office/taxes", "Completes a tax PDF form for you.")
    assert {("floor", "atomHit1"), ("floor", "atomMrr"), ("unmeasured", "specialHit1")} <= failures(gated)


def test_a_misspelt_metric_is_an_error(gated):
    gated.write("evals/gates.yaml", {"minimum": {"atomHitt1": 0.5}})
    assert 'did you mean "atomHit1"' in gated.run("gate", code=1).err


def test_nothing_configured(shop):
    assert "Nothing is configured" in shop.run("gate").out


def test_a_baseline_is_bound_to_what_its_dataset_says(gated):
    recorded = gated.read("evals/baselines/routing.yaml")
    gated.append("evals/datasets/held.yaml", "# A comment changes nothing.\n")
    gated.run("gate")
    gated.run("eval", "routing", "--record")
    assert gated.read("evals/baselines/routing.yaml") == recorded
    gated.write("evals/datasets/held.yaml", {"split": "test", "examples": EXAMPLES[1:]})
    assert failures(gated) == {("stale-baseline", "")}
    gated.write("evals/baselines/routing.yaml", "<<<<<<< HEAD\n" + recorded)
    gated.run("eval", "routing", "--record")
    gated.run("gate")


def test_a_held_out_prompt_that_was_seen_is_a_leak(gated):
    gated.write("evals/datasets/dev.yaml", {"examples": [{"prompt": "Complete my tax PDF form!"}]})
    gated.write(
        "skill-src/code/debugger/skill.contract.yaml", {"routing": {"positiveTriggers": ["Why this crash"]}}
    )
    found = gated.run("eval", "routing", "--json", "--strict", code=1).json["diagnostics"]
    assert [one["code"] for one in found] == ["W_LEAK", "W_LEAK"]


def test_a_skills_own_trigger_cases_are_counted_by_type(shop):
    cases = [
        {"query": "fill in this PDF form", "should_trigger": True},
        {"query": "put my address on the application", "should_trigger": True, "type": "paraphrase"},
        {"query": "design new PDF forms", "should_trigger": False, "type": "near miss"},
        {"query": "write the changelog", "should_trigger": False},
    ]
    shop.write("skill-src/office/pdf-forms/eval_queries.json", cases)
    by_type = shop.run("eval", "routing", "--json").json["triggers"]["byType"]
    assert list(by_type["all"].values()) == [1, 1, 1, 1, 0.5, 0.5, 0.5]
    assert by_type["near-miss"]["falsePositives"] == by_type["paraphrase"]["falseNegatives"] == 1
    assert "fires, and should not" in shop.run("eval", "routing").out
