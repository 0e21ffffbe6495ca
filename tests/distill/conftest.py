import json

import pytest


class Traces:
    """Writes trajectories outside the library, and distils them."""

    def __init__(self, lib, path):
        self.lib, self.path, self.rows = lib, path, []

    def add(self, *steps, split="train", outcome="success", family="fix-test", **fields):
        """A step is `tool: intent`, with a leading `!` if it failed, or a whole record."""
        records = [step if isinstance(step, dict) else _step(step) for step in steps]
        row = {"trace_id": f"t{len(self.rows)}", "task_family": family, "split": split, "outcome": outcome}
        self.rows.append(row | {"steps": records} | fields)
        self.path.write_text("".join(json.dumps(one) + "\n" for one in self.rows))

    def enough(self, *steps, **fields):
        for split in ("train", "train", "test"):
            self.add(*steps, split=split, **fields)

    def run(self, *options, code=0):
        return self.lib.run("distill", self.path, "--json", *options, code=code)

    def candidate(self, code=0):
        (candidate,) = self.run(code=code).json["candidates"]
        candidate["intents"] = [step["intent"] for step in candidate["steps"]]
        candidate["failed"] = [gate["name"] for gate in candidate["gates"] if not gate["passed"]]
        return candidate


def _step(text):
    tool, _, intent = text.removeprefix("!").partition(": ")
    return {"tool": tool, "intent": intent, "status": "error" if text[0] == "!" else "ok"}


@pytest.fixture
def traces(lib, tmp_path):
    return Traces(lib, tmp_path / "traces.jsonl")
