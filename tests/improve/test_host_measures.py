"""Triggers and tasks, in the mock host."""

from improve.stapling import BETTER, ENTRY, OLD, THINGS, entry
from skillc.author.improve.scores import Comparison, Outcome


def mock_that_writes(lib, edit):
    replies = [{"when": "# Improve the skill", "write": edit}]
    lib.write("skillc.yaml", {"harnesses": {"mock": {"replies": replies}}})


def tasks(lib, word, **more):
    cases = [
        {"id": one, "prompt": f"Merge the documents of {one}", "response": {"contains": word}}
        for one in THINGS
    ]
    lib.write("skill-src/pdf-merge/evals/tasks.yaml", {"cases": [case | more for case in cases]})


def test_triggers(lib, improver):
    mock_that_writes(lib, entry(BETTER))
    assert "Chosen: speck-remove" in lib.run("improve", "pdf-merge", "--measure", "triggers", "--brief").out
    result = lib.run("improve", "pdf-merge", "--measure", "triggers", "--repeats", 2, "--json").json
    held = result["figures"]["held-out"]
    assert (held["before"], held["after"], result["synthetic"]) == (0, held["cases"], True)
    assert "(synthetic)" in lib.read(result["proposal"])


def test_tasks(lib, improver):
    tasks(lib, "bookmarks")
    mock_that_writes(lib, entry(body="Keep the bookmarks.\n"))
    brief = lib.run("improve", "pdf-merge", "--measure", "tasks", "--brief").out
    assert "The skill was loaded, and the result was wrong" in brief and "Not met:" in brief
    held = lib.run("improve", "pdf-merge", "--measure", "tasks", "--json").json["figures"]["held-out"]
    assert (held["before"], held["after"]) == (0, held["cases"]) and "bookmarks" in lib.read(ENTRY)


def test_better_routing_may_not_cost_a_task(lib, improver):
    tasks(lib, "the work")
    mock_that_writes(lib, entry("Use it to staple scanned booklets together."))
    [only] = lib.run("improve", "pdf-merge", "--rounds", 1, "--json", code=1).json["rounds"]
    assert only["reasons"] and all(reason.startswith("tasks falls") for reason in only["reasons"])


def test_an_attempt_on_tasks_is_not_run_again_until_it_passes(lib, improver):
    tasks(lib, "bookmarks")
    lib.commit()
    command = ("proposal", "attempt", "--measure", "tasks", "--harness", "mock", "--json")
    lib.skill("pdf-merge", OLD, "Be careful.\n")
    lib.run(*command, code=1)
    runs = lib.snapshot(".skillc/runs")
    assert lib.run(*command, code=1).json["changed"] is False and lib.snapshot(".skillc/runs") == runs
    lib.skill("pdf-merge", OLD, "Keep the bookmarks.\n")
    assert lib.run(*command).json["attempt"]["selection"]["after"] == 1


def test_a_blocked_writer_scores_nothing(lib, improver):
    lib.write("skillc.yaml", {"harnesses": {"mock": {"replies": [{"blocked": "no credit"}]}}})
    assert lib.run("improve", "pdf-merge", "--json", code=2).json["blocked"]["detail"] == "no credit"
    assert not (lib / "knowledge").exists()


def test_a_gain_must_exceed_the_variation_between_runs():
    def compare(before, after):
        sides = (
            [Outcome([mark == "+" for mark in case]) for case in side.split()] for side in (before, after)
        )
        return Comparison.of(*(dict(enumerate(side)) for side in sides))

    assert compare("--- +++", "+++ +++").is_better
    assert not compare("--- +-+", "+-- +++").is_better
    assert compare("--- " * 6, "+-+ " * 6).is_better
    assert compare("+++", "+--").is_worse and not compare("+++", "++-").is_worse
