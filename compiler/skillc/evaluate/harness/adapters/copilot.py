"""Copilot CLI: `copilot --output-format json`."""

from typing import ClassVar

from skillc.core.source.model import Record
from skillc.evaluate.harness.adapters.known import KnownHost
from skillc.evaluate.harness.program import Launch
from skillc.evaluate.harness.protocol import READ, SHELL, WRITE, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace

_WRITING = ("create", "edit", "apply_patch")
_MORE_TOOLS = {READ: (), WRITE: _WRITING, SHELL: (*_WRITING, "bash", "read_bash", "stop_bash")}
_APPROVED = {READ: [], WRITE: ["--allow-tool=write"], SHELL: ["--allow-tool=write", "--allow-tool=shell"]}


class Copilot(KnownHost):
    adapter = program = "copilot"
    versions = ("1.0.102",)
    reading_tools = ("view", "bash")
    denials: ClassVar = {"tool-policy": r"^Tool '\S+' does not exist", "approval": r"^Permission denied"}

    def launch(self, workspace: Workspace, tools: str) -> Launch:
        available = ",".join(("skill", "view", "grep", "rg", "glob", *_MORE_TOOLS[tools]))
        policy = [f"--available-tools={available}", *_APPROVED[tools], "--disable-builtin-mcps"]
        # Workspaces lie in the temporary folder, all of which it would otherwise open.
        return Launch(["--output-format", "json", "--no-auto-update", "--disallow-temp-dir", *policy])

    def read_event(self, event: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
        match event["type"], event["data"]:
            case "assistant.message", data:
                reply.text, reply.model, reply.error = str(data["content"]), str(data["model"]), ""
            case "tool.execution_start", {"toolName": tool, "arguments": given} as data:
                pending[data["toolCallId"]] = reply.call(tool, given, tool == "skill" and given.get("skill"))
            case "tool.execution_complete", data:
                output = data.get("error", {}).get("message") or data.get("result", {}).get("content")
                pending[data["toolCallId"]].end(data["success"], output)
            case "session.error", data:
                reply.error = str(data["message"])
