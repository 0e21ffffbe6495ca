"""OpenCode: `opencode run --format json`."""

import json
from typing import ClassVar

from skillc.core.source.model import Record
from skillc.evaluate.harness.adapters.known import KnownHost
from skillc.evaluate.harness.program import Launch
from skillc.evaluate.harness.protocol import READ, SHELL, WRITE, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace

_ALLOWED = {READ: (), WRITE: ("edit",), SHELL: ("edit", "bash", "shell")}


class OpenCode(KnownHost):
    adapter = program = "opencode"
    versions = ("1.19.5", "2.2.5")
    reading_tools = ("read", "bash", "shell")
    denials: ClassVar = {
        "tool-policy": r"^(Model tried to call unavailable|The user has specified a rule|No tool named)",
        "approval": r"^(The user rejected permission|Permission denied)",
    }

    def launch(self, workspace: Workspace, tools: str) -> Launch:
        allowed = dict.fromkeys(("read", "list", "glob", "grep", "skill", *_ALLOWED[tools]), "allow")
        rules = {"*": "deny", **allowed}
        # Given a title, OpenCode does not spend a request on making one up.
        arguments = ["run", "--format", "json", "--title", "skillc"]
        if self.major == "1":
            return Launch(arguments, {"OPENCODE_PERMISSION": json.dumps(rules)})
        # Version 2 ignores that variable, and without `--standalone` works through a service that stays.
        # An agent's rules outrank the general ones, so the run has an agent that no setting has loosened.
        agents = {"skillc": {"mode": "primary", "permission": rules}}
        settings = json.dumps({"permission": rules, "agent": agents})
        return Launch(
            [*arguments, "--standalone", "--agent", "skillc"], {"OPENCODE_CONFIG_CONTENT": settings}
        )

    def read_event(self, event: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
        match event:
            case {"type": "text", "part": part}:
                reply.text = str(part["text"])
            case {"type": "tool_use", "part": {"tool": tool, "state": state}}:
                given = state["input"]
                call = reply.call(tool, given, tool == "skill" and (given.get("name") or given.get("id")))
                ok = state["status"] == "completed" and not state.get("metadata", {}).get("exit")
                call.end(ok, state.get("error") or state.get("output"))
            case {"type": "step_finish", "part": {"tokens": used} as part}:
                prompt_tokens = used["input"] + used["cache"]["read"] + used["cache"]["write"]
                reply.spend(prompt_tokens, used["output"] + used["reasoning"], part["cost"])
            case {"type": "error", "error": error}:
                reply.error = str(error.get("data", error).get("message") or error)
