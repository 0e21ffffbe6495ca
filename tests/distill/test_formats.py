"""Each format gives the same steps. conformance/test_improve.py has the hosts write theirs."""

import json
import random

import pytest

from skillc.author.distill.runs import read_runs
from skillc.base.errors import Refusal

ASK = "Refund the order of a customer."
CALLS = [("find_order", True), ("charge_card", False), ("issue_refund", True)]


def chat(number, calls=CALLS, **fields):
    messages = [{"role": "user", "content": ASK}]
    for tool, ok in calls:
        function = {"name": tool, "arguments": json.dumps({"order": f"order-{number}"})}
        messages.append(
            {"role": "assistant", "content": None, "tool_calls": [{"id": "c", "function": function}]}
        )
        messages.append({"role": "tool", "tool_call_id": "c", "content": "{}" if ok else "Error: declined"})
    return {"messages": messages, **fields}


def stamped(events):
    return [event | {"timestamp": f"2026-01-01T00:00:{at:02}Z"} for at, event in enumerate(events)]


def claude_code():
    turns = [("user", "<system-reminder>Be brief.</system-reminder>"), ("user", ASK)]
    for tool, ok in CALLS:
        turns.append(("assistant", [{"type": "tool_use", "id": tool, "name": tool, "input": {}}]))
        turns.append(("user", [{"type": "tool_result", "tool_use_id": tool, "is_error": not ok}]))
    return stamped(
        {"type": role, "sessionId": "s", "message": {"role": role, "content": c}} for role, c in turns
    )


def codex():
    items = [{"type": "message", "role": "user", "content": [{"type": "input_text", "text": ASK}]}]
    for tool, ok in CALLS:
        output = f"Wall time: 1 seconds\nProcess exited with code {int(not ok)}\nOutput:\n"
        items.append({"type": "function_call", "call_id": tool, "name": tool, "arguments": "{}"})
        items.append({"type": "function_call_output", "call_id": tool, "output": output})
    return stamped({"type": "response_item", "payload": item} for item in items)


def pi():
    turns = [{"role": "user", "content": ASK}]
    for tool, ok in CALLS:
        turns.append({"role": "assistant", "content": [{"type": "toolCall", "id": tool, "name": tool}]})
        turns.append({"role": "toolResult", "toolCallId": tool, "isError": not ok})
    return stamped({"type": "message", "message": turn} for turn in turns)


def gemini():
    calls = [{"name": tool, "status": "success" if ok else "error", "result": []} for tool, ok in CALLS]
    messages = [{"id": "1", "type": "user", "content": [{"text": ASK}]}, {"id": "2", "type": "gemini"}]
    return stamped([{"sessionId": "s", "projectHash": "h"}, *messages, messages[1] | {"toolCalls": calls}])


def opencode():
    states = [(tool, {"status": "completed" if ok else "error", "input": {}}) for tool, ok in CALLS]
    parts = [{"type": "tool", "tool": tool, "state": state} for tool, state in states]
    asked = {"info": {"role": "user"}, "parts": [{"type": "text", "text": ASK}]}
    return [{"info": {"id": "s"}, "messages": [asked, {"info": {"role": "assistant"}, "parts": parts}]}]


FORMATS = [claude_code, codex, pi, gemini, opencode, lambda: [chat(1)]]


def write(path, records):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return str(path)


@pytest.mark.parametrize("records", FORMATS)
def test_a_session_is_read_whatever_the_order_of_its_lines(tmp_path, records):
    [run], [reverse] = (read_runs([write(tmp_path / "t.jsonl", records()[::way])]).runs for way in (1, -1))
    assert ([(step.tool, step.ok) for step in run.steps], run.transcript.request) == (CALLS, ASK)
    assert run == reverse and run.succeeded is None


def test_damaged_sessions_are_read_or_refused(tmp_path):
    rng, read = random.Random(1), 0
    for _ in range(600):
        node = records = rng.choice(FORMATS)()
        while True:
            key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
            if not (node[key] and isinstance(node[key], dict | list)) or rng.random() < 0.2:
                break
            node = node[key]
        node[key] = rng.choice([None, "", "\ud800", 3, float("nan"), True, [], {}, [[]], [None], {"a": 1}])
        try:
            read += len(read_runs([write(tmp_path / "t.jsonl", records)]).runs)
        except Refusal as refusal:
            assert refusal.diagnostics
    assert read > 500


def test_swe_agent(tmp_path):
    history = [{"role": "user", "content": "Solve it.\nISSUE:\nRounding is off\nINSTRUCTIONS:\nMany."}]
    for action, result in (("open a.py", ""), ("edit 1:1\nx", "Your proposed edit has introduced errors")):
        history += [{"role": "assistant", "action": action}, {"role": "user", "content": result}]
    for status, outcome in (("submitted", None), ("exit_cost", False)):
        [run] = read_runs(
            [write(tmp_path / "a.traj", [{"history": history, "info": {"exit_status": status}}])]
        ).runs
        assert [step[1:] for step in run.steps] == [("Read the file", True), ("Edit the file", False)]
        assert (run.succeeded, run.transcript.request) == (outcome, "Rounding is off")


def test_a_header_and_its_step_lines_with_a_validation_split(lib, tmp_path):
    steps = [
        {"type": "step", "tool": "bash", "intent": f"{verb} the ledger.", "ok": True}
        for verb in ("Lock", "Sum")
    ]
    for number, split in enumerate(("train", "train", "validation")):
        head = {"type": "trajectory", "trace_id": number, "task_family": "books", "split": split}
        write(tmp_path / f"runs/{number}.jsonl", [head | {"outcome": "success"}, *steps])
    [candidate] = lib.run("distill", tmp_path / "runs", "--json").json["candidates"]
    lines = [
        json.loads(line) for path in (tmp_path / "runs").iterdir() for line in path.read_text().splitlines()
    ]
    assert lib.run("distill", write(tmp_path / "list.json", [lines]), "--json").json["candidates"] == [
        candidate
    ]
    assert candidate["ready"] and [step["intent"] for step in candidate["steps"]] == [
        "Lock the ledger",
        "Sum the ledger",
    ]


def test_scored_runs_are_grouped_and_split_the_same_in_any_order(lib, tmp_path):
    runs = [chat(n, task_id=7, reward=1.0) for n in range(6)]
    runs += [chat(n, CALLS[2:], task_id=7, reward=0.0) for n in range(2)]
    reports = []
    for way in (1, -1):
        (tmp_path / "runs.json").write_text(json.dumps(runs[::way]))
        reports.append(lib.run("distill", tmp_path / "runs.json", "--json", "--dry-run").json)
    [candidate] = reports[0]["candidates"]
    assert reports[0] == reports[1] and (candidate["name"], candidate["ready"]) == ("task-7", True)
    assert reports[0]["traces"]["failed"] == 2 and not {*candidate["sources"]} & {*candidate["heldOut"]}


def test_outcomes_and_the_family_come_from_options(lib, tmp_path):
    write(tmp_path / "runs/good.jsonl", map(chat, range(3)))
    bad = write(tmp_path / "runs/bad.jsonl", [chat(9, CALLS[2:])])
    assert "--outcome success" in lib.run("distill", tmp_path / "runs", code=1).out
    options = ("--outcome", "success", "--failed", bad, "--task", "refund", "--json")
    report = lib.run("distill", tmp_path / "runs", *options).json
    assert report["traces"] == {"training": 2, "heldOut": 1, "failed": 1, "unused": 0, "noOutcome": 0}
    assert report["candidates"][0]["name"] == "refund"


def test_nothing_outside_a_folder_is_read_and_what_is_skipped_is_named(tmp_path):
    write(tmp_path / "runs/a.jsonl", codex())
    with open(tmp_path / "runs/a.jsonl", "a") as stream:
        stream.write('{"type": "respo')
    write(tmp_path / "runs/package.json", [{"name": "x"}])
    (tmp_path / "runs/link.jsonl").symlink_to(write(tmp_path / "other.jsonl", pi()))
    runs, skipped = read_runs([str(tmp_path / "runs")])
    assert len(runs) == 1 and len(skipped) == 3
