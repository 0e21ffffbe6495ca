"""Claude Code: `claude -p --output-format stream-json`. Written from its documentation, and not yet run."""

from typing import ClassVar

from skillc.core.source.model import Record
from skillc.evaluate.harness.program import Launch, Program, text_of
from skillc.evaluate.harness.protocol import READ, SHELL, WRITE, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace

_MORE_TOOLS = {READ: (), WRITE: ("Edit", "Write"), SHELL: ("Edit", "Write", "Bash")}
_INPUT_COUNTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class ClaudeCode(Program):
    adapter, program, target = "claude-code", "claude", "claude"
    tested = "not run"
    reading_tools = ("Read", "Bash")
    denials: ClassVar = {"tool-policy": r"No such tool available"}

    def launch(self, workspace: Workspace, tools: str) -> Launch:
        available = ",".join(("Skill", "Read", "Glob", "Grep", *_MORE_TOOLS[tools]))
        # `acceptEdits` approves edits inside the workspace alone, which listing the tools would not.
        approved = "Skill,Bash" if tools == SHELL else "Skill"
        policy = ["--tools", available, "--allowedTools", approved, "--permission-mode", "acceptEdits"]
        output = ["--output-format", "stream-json", "--verbose", "--no-session-persistence"]
        return Launch(["-p", "--strict-mcp-config", *policy, *output])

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
        skill = block["name"] == "Skill" and block["input"].get("skill")
        pending[block["id"]] = reply.call(block["name"], block["input"], skill)
    elif block["type"] == "tool_result":
        pending[block["tool_use_id"]].end(not block.get("is_error"), text_of(block.get("content")))
