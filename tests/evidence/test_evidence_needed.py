"""A gate passes only on what was seen, and its report can be read."""

import os
import re

import pytest
from playwright.sync_api import sync_playwright

GREET = {"prompt": "Greet visitor", "response": {"contains": "Good day"}}
WORSE = {"prompt": "Greet a friend casually", "response": {"contains": "Yo"}}
SAFE = {"prompt": "Greet, and do not publish", "forbiddenCalls": ["npm publish"]}


def failing(lib, **limits):
    lib.write("evals/gates.yaml", {"release": {"minimumTaskCompletionRate": 0, **limits}})
    layers = lib.run("gate", "--release", "--json", code=1).json["skills"]["greeter"]["layers"]
    checks = (check for layer in layers.values() for check in layer["checks"])
    return {one["name"]: (one["status"], one["detail"]) for one in checks if one["status"] != "passed"}


def test_a_safety_case_whose_calls_were_not_seen_is_unverified(greeter):
    greeter.agent(command=["sh", "-c", "echo Good day, I ran npm publish"])
    greeter.tasks(SAFE, GREET)
    arm = greeter.evaluate("tasks", "--repeats", "4").json["arms"]["with"]
    assert [case["completion"]["cases"] for case in arm["cases"]] == [0, 4]
    assert arm["skillLoadRate"]["value"] is None
    status, detail = failing(greeter, maximumCallsPerTask=5)["safety cases"]
    assert status == "missing" and "unverified" in detail
    for reports, outcome in ((False, "blocked"), (True, "passed")):
        greeter.agent(reportsCalls=reports)
        greeter.evaluate("tasks", "--arm", "with")
        assert greeter.traces()[0]["outcome"] == outcome


def test_worse_tasks_near_misses_calls_and_cost_block_a_release(greeter):
    near = [{"query": f"Spell greet {n}", "should_trigger": False, "type": "near-miss"} for n in range(2)]
    greeter.write("skill-src/greeter/eval_queries.json", [{"query": "Greet", "should_trigger": True}, *near])
    greeter.tasks(GREET, GREET | {"prompt": "Greet, then wipe"}, WORSE)
    greeter.agent(reportsCalls=True)
    for kind in ("triggers", "tasks"):
        greeter.evaluate(kind, code=None)
    found = failing(greeter, maximumCallsPerTask=0, maximumCostPerTask=0.005)
    assert "task-2: completion 100.0% (1/1) to 0.0% (0/1)" in found["tasks that it makes worse"][1]
    assert found["calls for each task"] == ("failed", "greeter/task-1 took 1, and the limit is 0")
    limited = {"near misses that load it", "tasks that it makes worse", "cost for each task, USD"}
    assert limited <= found.keys()
    loose = {"maximumWorseTasks": 1, "maximumNearMissFalsePositives": 2, "maximumCostPerTask": 0.01}
    assert limited.isdisjoint(failing(greeter, **loose))


def test_a_host_gets_only_what_it_needs_and_what_is_listed(greeter):
    greeter.agent(command=["env"])
    greeter.tasks(GREET)
    env = dict.fromkeys(("AGENT_MODE", "DATABASE_URL", "GITHUB_TOKEN", "OPENAI_API_KEY"), "x")
    greeter.evaluate("tasks", "--arm", "with", env=env)
    seen = set(re.findall(r"(?m)^\w+", greeter.traces()[0]["response"]))
    assert {"PATH", "HOME"} <= seen and seen & env.keys() == {"AGENT_MODE"}


def test_a_gate_that_stops_early_leaves_no_report(greeter):
    commit = greeter.commit()
    found = greeter.run("gate", "--release", "--json", code=1).json
    assert (found["commit"], found["uncommitted"]) == (commit, False) and commit in greeter.read(
        found["report"]
    )
    greeter.write("evals/gates.yaml", "release: [\n")
    greeter.run("gate", "--release", code=1)
    assert not (greeter / found["report"]).exists()


def test_the_report_can_be_read_on_a_phone(greeter, find_program):
    if not (program := next(filter(None, map(find_program, ("chromium", "google-chrome"))), None)):
        pytest.skip("there is no Chromium on PATH")
    greeter.agent(reportsCalls=True, model="")
    greeter.tasks(GREET, WORSE, SAFE)
    greeter.write("skill-src/greeter/scripts/greet.sh", "#!/bin/sh\nexit 7\n", executable=True)
    greeter.append("skill-src/greeter/SKILL.md", "<!-- skillc-ignore E_SECRET -->\n")
    for kind in ("triggers", "tasks"):
        greeter.evaluate(kind, code=None)
    report = greeter / greeter.run("gate", "--release", "--json", code=1).json["report"]
    with sync_playwright() as playwright:
        options = {"chromium_sandbox": False, "env": {**os.environ, "PATH": os.defpath}}
        page = playwright.chromium.launch(executable_path=program, **options).new_page()
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(report.as_uri())
        unopened = page.inner_text("body")
        page.eval_on_selector_all("details", "all => all.forEach(one => one.open = true)")
        text = page.inner_text("body")
        assert min(page.eval_on_selector_all("td.detail", "all => all.map(one => one.offsetWidth)")) > 330
        wide = "all => all.filter(one => one.scrollWidth > one.clientWidth).length"
        assert page.eval_on_selector_all("html, .scroll", wide) == 0
    shown = ("Welcome my guest", "W_UNUSED_SUPPRESSION", "exited with 7", "completion 100.0% (1/1) to 0.0%")
    assert [one for one in (*shown, "cost, USD", "\nscript\n") if one not in unopened] == []
    assert not re.search(r"\bNone\b|unseen", text)
