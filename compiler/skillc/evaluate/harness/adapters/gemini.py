"""Gemini CLI: `gemini -o stream-json`."""

import json
import os
from typing import ClassVar

from skillc.core.source.model import Record
from skillc.evaluate.harness.adapters.known import KnownHost
from skillc.evaluate.harness.program import Launch
from skillc.evaluate.harness.protocol import READ, SHELL, WRITE, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace

_WRITING = ["write_file", "replace"]
_ALLOWED = {READ: [], WRITE: _WRITING, SHELL: [*_WRITING, "run_shell_command"]}
_WEB = ["google_web_search", "web_fetch"]


class Gemini(KnownHost):
    adapter, program = "gemini-cli", "gemini"
    versions = ("0.72.0",)
    reading_tools = ("read_file", "read_many_files", "run_shell_command")
    denials: ClassVar = {
        "tool-policy": r'^Tool "\S+" not found|denied by policy',
        "sandbox": r"^Path not in workspace",
    }

    def launch(self, workspace: Workspace, tools: str) -> Launch:
        # A headless run has no `activate_skill` unless a policy allows it.
        decisions = {
            "allow": ["activate_skill", *_ALLOWED[tools]],
            "deny": [name for name in (*_ALLOWED[SHELL], *_WEB) if name not in _ALLOWED[tools]],
        }
        policy = os.path.join(workspace.scratch, "policy.toml")
        with open(policy, "w", encoding="utf-8") as stream:
            for decision, names in decisions.items():
                stream.write(
                    f'[[rule]]\ntoolName = {json.dumps(names)}\ndecision = "{decision}"\npriority = 900\n'
                )
        return Launch(["-o", "stream-json", "--policy", policy], {"GEMINI_CLI_TRUST_WORKSPACE": "true"})

    def read_event(self, event: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
        match event:
            case {"type": "init"}:
                reply.model = str(event["model"])
            case {"type": "message", "role": "assistant"}:
                reply.text += event["content"]
            case {"type": "tool_use", "tool_name": tool, "parameters": arguments}:
                reply.text = ""  # only what follows the last call is the answer
                skill = tool == "activate_skill" and arguments.get("name")
                pending[event["tool_id"]] = reply.call(tool, arguments, skill)
            case {"type": "tool_result"}:
                output = event.get("error", {}).get("message") or event.get("output")
                pending[event["tool_id"]].end(event["status"] == "success", output)
            case {"type": "result"}:
                if event["status"] != "success":
                    reply.error = str(event.get("error", {}).get("message", event["status"]))
                reply.spend(event["stats"]["input_tokens"], event["stats"]["output_tokens"])
