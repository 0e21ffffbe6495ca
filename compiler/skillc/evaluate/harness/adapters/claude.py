"""Claude Code: `claude -p --output-format stream-json`."""

import json
import re
from typing import ClassVar

from skillc.core.source.model import Record
from skillc.evaluate.harness.adapters.known import KnownHost
from skillc.evaluate.harness.program import Launch, events_in, text_of
from skillc.evaluate.harness.protocol import READ, SHELL, WRITE, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace

_MORE_TOOLS = {READ: (), WRITE: ("Edit", "Write"), SHELL: ("Edit", "Write", "Bash")}
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class ClaudeCode(KnownHost):
    adapter, program, target = "claude-code", "claude", "claude"
    versions = ("2.1.358",)
    reading_tools = ("Read", "Bash")
    denials: ClassVar = {"tool-policy": r"No such tool available"}

    def launch(self, workspace: Workspace, tools: str) -> Launch:
        available = ",".join(("Skill", "Read", "Glob", "Grep", *_MORE_TOOLS[tools]))
        # `acceptEdits` approves edits inside the workspace alone, which listing the tools would not.
        approved = "Skill,Bash" if tools == SHELL else "Skill"
        policy = ["--tools", available, "--allowedTools", approved, "--permission-mode", "acceptEdits"]
        output = ["--output-format", "stream-json", "--verbose", "--no-session-persistence"]
        if tools != SHELL:  # or a skill with inline shell would fail to load
            policy += ["--settings", json.dumps({"disableSkillShellExecution": True})]
        return Launch(["-p", "--strict-mcp-config", *policy, *output])

    def run(self, workspace: Workspace, prompt: str, tools: str) -> Reply:
        """A prompt that starts with `/name` loads that skill, and leaves no event."""
        reply, called = super().run(workspace, prompt, tools), re.match(r"/(\S+)", prompt)
        if (
            called
            and called[1] in workspace.catalog
            and called[1] not in reply.loaded
            and reply.output_tokens
        ):
            started = (event for event in events_in(reply.process.stdout) if event.get("subtype") == "init")
            if called[1] in next(started, {}).get("slash_commands", ()):
                reply.loaded.insert(0, called[1])
        return reply

    def read_event(self, event: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
        match event:
            case {"type": "system", "subtype": "init"}:
                reply.model = str(event["model"])
            case {"type": "assistant" | "user", "message": {"content": list(blocks)}}:
                for block in blocks:
                    _read_block(block, reply, pending)
            case {"type": "result"}:
                reply.text = str(event.get("result") or "")
                # Running out of turns or money is the model's failure, not the provider's.
                if event.get("is_error") and not event["subtype"].startswith("error_max_"):
                    reply.error = reply.text or str(event.get("errors") or event["subtype"])
                used = event["usage"]
                prompt_tokens = sum(used.get(key) or 0 for key in _INPUT_COUNTS)
                reply.spend(prompt_tokens, used["output_tokens"], event.get("total_cost_usd"))
                for denial in event.get("permission_denials", ()):
                    call = pending[denial["tool_use_id"]]
                    call.status, call.control = "denied", "approval"


def _read_block(block: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
    if block["type"] == "tool_use":
        skill = block["name"] == "Skill" and str(block["input"].get("skill", "")).removeprefix("/")
        pending[block["id"]] = reply.call(block["name"], block["input"], skill)
    elif block["type"] == "tool_result":
        pending[block["tool_use_id"]].end(not block.get("is_error"), text_of(block.get("content")))
