"""One round of `improve` on routing, with an agent that takes no time, and `distill` on chat logs."""

import json
import re
import shutil

from bench.harness import SKILLC, Bench, show_table
from bench.libraries import Prose
from bench.suites.build import edited_entry

TOOLS = ("find_order", "check_policy", "issue_refund", "notify_customer")


def chat(prose: Prose, number: int) -> dict:
    """Ten runs of each task. Those that fail skip a step."""
    fails, messages = number % 10 > 6, [{"role": "user", "content": prose.sentence(20)}]
    for tool in TOOLS[:: 2 if fails else 1]:
        call = {"id": tool, "function": {"name": tool, "arguments": json.dumps({"order": number})}}
        messages.append({"role": "assistant", "content": prose.sentence(30), "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": tool, "content": prose.sentence(100)})
    return {"task_id": number // 10, "reward": int(not fails), "messages": messages}


def run(bench: Bench) -> None:
    folder, prose = bench.repository("library"), Prose(5)
    skills, entry = bench.sources(folder / "skill-src"), edited_entry(folder / "skill-src")
    queries = [{"query": f"zither quokka {prose.sentence(3)}", "should_trigger": True} for _ in range(30)]
    (entry.parent / "eval_queries.json").write_text(json.dumps(queries))
    edited = re.sub(r"(?m)^description: ['\"]?", r"\g<0>It suits a quokka with a zither. ", entry.read_text())
    replies = [{"write": {"SKILL.md": edited}}]
    (folder / "skillc.yaml").write_text(json.dumps({"harnesses": {"mock": {"replies": replies}}}))
    bench.run(["git", "add", "--all"], folder)
    bench.run(["git", "-c", "gc.auto=0", "commit", "-qm", "Start"], folder)

    def start_over() -> None:
        bench.run(["git", "checkout", "--", "."], folder)
        shutil.rmtree(folder / "knowledge", ignore_errors=True)

    improve = ["improve", entry.parent.name]
    steps = {"improve --brief": [*improve, "--brief"], "improve, one round": [*improve, "--rounds", "1"]}
    for size in (200, 5000):
        (log := bench.scratch / f"{size}.json").write_text(json.dumps([chat(prose, n) for n in range(size)]))
        steps[f"distill, {size:,} runs"] = ["distill", str(log), "--dry-run"]
    rows = []
    for name, command in steps.items():
        timings = []
        for _ in range(bench.runs):
            start_over()
            timings.append(bench.run([SKILLC, *command], folder, ok=(0, 1)))
        middle = sorted(timings, key=lambda one: one.seconds)[len(timings) // 2]
        rows.append([name, middle.seconds, f"{middle.peak_mib:.0f}"])
    show_table(f"On {skills:,} skills, median of {bench.runs}", ["Step", "Seconds", "Peak MiB"], rows)
