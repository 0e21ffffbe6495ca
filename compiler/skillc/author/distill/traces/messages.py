"""Chat messages with tool calls, in the shapes of OpenAI's two APIs, Anthropic's and Pi's."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from skillc.author.distill.traces.model import Call, Transcript, digest_of_trace

_OUTPUT_KEPT = 2000
# Most chat formats have no field for a failure, so a result says it in its first words.
_FAILED = re.compile(
    r'\s*(?:error\b|exception\b|traceback\b|\{\s*"error"\s*:\s*(?!null|false|""))'
    r"|(?:[\w ]+:.*\n){0,3}(?:Process exited with code|Exit code:) *-?[1-9]"
    r'|\{"output".*"exit_code": *-?[1-9]',
    re.IGNORECASE,
)
# What hosts put in the user's turn, and the user never typed.
_INJECTED = re.compile(r"<([a-z_-]+)[ >].*?</\1>|\A(?:Caveat:|# AGENTS\.md).*", re.DOTALL)


def is_message(data: Any) -> bool:
    return isinstance(data, dict) and isinstance(data.get("role"), str)


def text_in(content: Any) -> str:
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_in, content)))
    if isinstance(content, dict):
        return text_in(content.get("text"))
    return content if isinstance(content, str) else ""


def from_messages(messages: Iterable[Any], run_id: str = "") -> Transcript:
    """What has a shape that is not known here is passed over: hosts add new kinds all the time."""
    chat = _Chat()
    for message in messages:
        chat.read(message)
    calls = chat.finish()
    digest = digest_of_trace([run_id, chat.request, [[call.tool, call.input, call.ok] for call in calls]])
    return Transcript(digest, calls, id=run_id, request=chat.request, answer=chat.said)


class _Chat:
    def __init__(self) -> None:
        self.request = self.said = ""
        self._calls: list[tuple[str, Call]] = []
        self._results: dict[str, list[tuple[bool, str]]] = {}

    def read(self, message: Any) -> None:
        match message:
            case {"role": "tool" | "toolResult" | "function"}:
                call_id = message.get("tool_call_id") or message.get("toolCallId")
                self._result(call_id, message.get("content"), message.get("isError", message.get("is_error")))
            case {"role": "user" | "human" | "assistant" as role}:
                self._turn(role, message)
            case {"type": "function_call" | "custom_tool_call", "name": name}:
                self._call(message.get("call_id"), name, message.get("arguments", message.get("input")))
            case {"type": "local_shell_call"}:
                self._call(message.get("call_id"), "shell", message.get("action"))
            case {"type": "function_call_output" | "custom_tool_call_output"}:
                self._result(message.get("call_id"), message.get("output"), None)

    def _turn(self, role: str, message: dict[str, Any]) -> None:
        content = message.get("content")
        if role == "assistant":
            self.said = text_in(content).strip() or self.said
        elif not self.request:
            self.request = _INJECTED.sub("", text_in(content)[:100_000]).strip()
        parts: list[Any] = [content, message.get("tool_calls"), [{"function": message.get("function_call")}]]
        for block in (block for part in parts if isinstance(part, list) for block in part):
            match block:
                case {"type": "tool_use" | "toolCall", "name": name}:
                    self._call(block.get("id"), name, block.get("input", block.get("arguments")))
                case {"function": {"name": name, **rest}}:
                    self._call(block.get("id"), name, rest.get("arguments"))
                case {"type": "tool_result"}:
                    self._result(block.get("tool_use_id"), block.get("content"), block.get("is_error", False))

    def _call(self, call_id: Any, name: Any, arguments: Any) -> None:
        with suppress(ValueError, TypeError, RecursionError):
            arguments = json.loads(arguments, parse_constant=str)
        self._calls.append((str(call_id), Call(str(name), arguments, said=self.said)))
        self.said = ""

    def _result(self, call_id: Any, content: Any, failed: Any) -> None:
        output = (text_in(content) or json.dumps(content))[:_OUTPUT_KEPT]
        ok = not (_FAILED.match(output) if failed is None else failed)
        self._results.setdefault(str(call_id), []).append((ok, output))

    def finish(self) -> list[Call]:
        """Calls that share an id, or have none, take their results in turn."""
        results = {call_id: iter(found) for call_id, found in self._results.items()}
        calls = []
        for call_id, call in self._calls:
            # A log that keeps no result at all says nothing against its calls.
            ok, output = next(results.get(call_id, results.get("None", iter(()))), (not results, ""))
            calls.append(call._replace(ok=ok, output=output))
        return calls
