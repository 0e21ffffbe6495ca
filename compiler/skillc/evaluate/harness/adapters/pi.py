"""Pi: `pi --mode json`."""

import re
from typing import ClassVar

from skillc.core.source.model import Record
from skillc.evaluate.harness.adapters.known import KnownHost
from skillc.evaluate.harness.program import Launch, text_of
from skillc.evaluate.harness.protocol import READ, SHELL, WRITE, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace

_TOOLS = {READ: "read,ls", WRITE: "read,ls,write,edit", SHELL: "read,ls,write,edit,bash"}


class Pi(KnownHost):
    adapter = program = "pi"
    versions = ("1.11.0",)
    reading_tools = ("read", "bash")
    denials: ClassVar = {"tool-policy": r"^Tool \S+ not found"}

    def launch(self, workspace: Workspace, tools: str) -> Launch:
        # `-a` trusts the workspace; without it Pi loads no project skills.
        return Launch(["--mode", "json", "--offline", "--no-session", "-a", "--tools", _TOOLS[tools]])

    def read_event(self, event: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
        match event:
            case {"type": "tool_execution_start"}:
                pending[event["toolCallId"]] = reply.call(event["toolName"], event["args"])
            case {"type": "tool_execution_end"}:
                pending[event["toolCallId"]].end(not event["isError"], text_of(event["result"]["content"]))
            case {"type": "message_end", "message": {"role": "user", "content": content}}:
                reply.loaded += re.findall(r'\A<skill name="([^"]+)"', text_of(content))
            case {"type": "message_end", "message": {"role": "assistant"} as message}:
                # Pi exits with 0 after a provider's error, and a retry that works clears it.
                reply.error = str(message.get("errorMessage", ""))
                reply.text = text_of(message["content"]) or reply.text
                reply.model = f"{message['provider']}/{message['model']}"
                used = message["usage"]
                prompt_tokens = used["input"] + used["cacheRead"] + used["cacheWrite"]
                reply.spend(prompt_tokens, used["output"], used["cost"]["total"])
