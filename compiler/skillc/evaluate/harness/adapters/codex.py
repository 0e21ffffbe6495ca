"""Codex: `codex exec --json`."""

from skillc.core.source.model import Record
from skillc.evaluate.harness.adapters.known import KnownHost
from skillc.evaluate.harness.program import Launch
from skillc.evaluate.harness.protocol import READ, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace


class Codex(KnownHost):
    adapter = program = "codex"
    versions = ("0.177.4",)
    reading_tools = ("shell",)
    shows_denials = False  # a command that its sandbox stops leaves no event

    def launch(self, workspace: Workspace, tools: str) -> Launch:
        # Codex reads through its shell, so the sandbox is the only way to narrow it.
        sandbox = "read-only" if tools == READ else "workspace-write"
        return Launch(["exec", "--json", "--skip-git-repo-check", "--ephemeral", "--sandbox", sandbox])

    def read_event(self, event: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
        match event:
            case {"type": "item.completed", "item": item}:
                _read_item(item, reply)
            case {"type": "error", "message": message} | {
                "type": "turn.failed",
                "error": {"message": message},
            }:
                reply.error = str(message)
            case {"type": "turn.completed", "usage": used}:
                reply.error = ""
                reply.spend(used["input_tokens"], used["output_tokens"])


def _read_item(item: Record, reply: Reply) -> None:
    completed = item.get("status", "completed") == "completed"
    match item["type"]:
        case "agent_message":
            reply.text = str(item["text"])
        case "command_execution":
            call = reply.call("shell", {"command": item["command"]})
            call.end(completed, item["aggregated_output"])
            if item["status"] == "declined":
                call.status, call.control = "denied", "approval"
        case "file_change":
            reply.call("edit", {"changes": item["changes"]}).end(completed, "")
        case "mcp_tool_call":
            reply.call(f"{item['server']}.{item['tool']}", item.get("arguments")).end(completed, "")
        case "web_search":
            reply.call("web_search", {"query": item["query"]}).end(completed, "")
        case _:
            return
    reply.error = ""  # the model has answered since any error that Codex retried
