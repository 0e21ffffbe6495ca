"""OpenCode: `opencode run --format json`."""

import json
from typing import ClassVar

from skillc.core.source.model import Record
from skillc.evaluate.harness.program import Launch, Program
from skillc.evaluate.harness.protocol import READ, SHELL, WRITE, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace

_ALLOWED = {READ: (), WRITE: ("edit",), SHELL: ("edit", "bash")}


class OpenCode(Program):
    adapter = program = "opencode"
    tested = "ran 1.19.5"
    reading_tools = ("read", "bash")
    denials: ClassVar = {
        "tool-policy": r"^Model tried to call unavailable tool|^The user has specified a rule",
        "approval": r"^The user rejected permission",
    }

    def launch(self, workspace: Workspace, tools: str) -> Launch:
        allowed = dict.fromkeys(("read", "list", "glob", "grep", "skill", *_ALLOWED[tools]), "allow")
        # Given a title, OpenCode does not spend a request on making one up.
        return Launch(
            ["run", "--format", "json", "--title", "skillc"],
            {"OPENCODE_PERMISSION": json.dumps({"*": "deny", **allowed})},
        )

    def read_event(self, event: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
        match event:
            case {"type": "text", "part": part}:
                reply.text = str(part["text"])
            case {"type": "tool_use", "part": {"tool": tool, "state": state}}:
                call = reply.call(tool, state["input"], tool == "skill" and state["input"].get("name"))
                ok = state["status"] == "completed" and not state.get("metadata", {}).get("exit")
                call.end(ok, state.get("error") or state.get("output"))
            case {"type": "step_finish", "part": {"tokens": used} as part}:
                prompt_tokens = used["input"] + used["cache"]["read"] + used["cache"]["write"]
                reply.spend(prompt_tokens, used["output"] + used["reasoning"], part["cost"])
            case {"type": "error", "error": error}:
                reply.error = str(error.get("data", {}).get("message") or error)
