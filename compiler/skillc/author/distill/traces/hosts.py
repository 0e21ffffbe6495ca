"""The sessions that agent hosts save, and the events that they print."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from skillc.author.distill.traces.messages import from_messages, text_in
from skillc.author.distill.traces.model import Call, Transcript, digest_of_trace
from skillc.evaluate.harness.adapters.codex import Codex
from skillc.evaluate.harness.adapters.gemini import Gemini
from skillc.evaluate.harness.adapters.opencode import OpenCode
from skillc.evaluate.harness.program import Program
from skillc.evaluate.harness.protocol import Reply, ToolCall

Event = dict[str, Any]

_GEMINI_EXIT = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)


def from_host(events: list[Event]) -> list[Transcript] | None:
    """The runs in one file's records, or None if no host wrote them."""
    for event in events:
        match event:
            case {"type": "user" | "assistant", "message": {"role": _}}:
                return list(_claude_code(events))
            case {"type": "response_item", "payload": _}:
                items = [
                    one.get("payload") for one in _in_order(events) if one.get("type") == "response_item"
                ]
                return [from_messages(items, _id_in(events, "session_meta"))]
            case {"type": "message" | "message_end", "message": {"role": _}}:
                turns = [one.get("message") for one in _in_order(events) if one.get("type") == event["type"]]
                return [from_messages(turns, _id_in(events, "session"))]
            case {"sessionId": session, "projectHash": _}:
                return [from_messages(_gemini_messages(events), str(session))]
            case {"info": {"id": _}, "messages": [{"parts": _}, *_]}:
                return list(_opencode_exports(events))
            case {"type": "thread.started"}:
                return [_printed(Codex, events, event.get("thread_id"))]
            case {"type": "init", "session_id": session}:
                asked = next((text_in(one.get("content")) for one in events if one.get("role") == "user"), "")
                return [_printed(Gemini, events, session, asked)]
            case {"type": "step_start" | "tool_use", "sessionID": session}:
                return [_printed(OpenCode, events, session)]
    return None


def _in_order(events: list[Event]) -> list[Event]:
    return sorted(
        events, key=lambda one: (str(one.get("timestamp", "")), str(one.get("ordinal", "")).zfill(9))
    )


def _id_in(events: list[Event], kind: str) -> str:
    head = next((one for one in events if one.get("type") == kind), {})
    return str((head["payload"] if isinstance(head.get("payload"), dict) else head).get("id", ""))


def _claude_code(events: list[Event]) -> Iterator[Transcript]:
    """A subagent's turns are its own, and its work is one call of the session that started it."""
    sessions: dict[str, list[Event]] = {}
    for event in events:
        if "message" in event and not event.get("isSidechain") and not event.get("isMeta"):
            sessions.setdefault(str(event.get("sessionId", event.get("session_id", ""))), []).append(event)
    for session, own in sessions.items():
        # What it prints has a time on some events only, and is in order as it is.
        ordered = own if "session_id" in own[0] else _in_order(own)
        yield from_messages([event["message"] for event in ordered], session)


def _gemini_messages(events: list[Event]) -> Iterator[Event]:
    """A message is written again each time that it changes. Older versions keep them all in one list."""
    listed = [one for event in events if isinstance(event.get("messages"), list) for one in event["messages"]]
    latest: dict[str, Event] = {}
    for message in (one for one in (*listed, *events) if isinstance(one, dict) and "id" in one):
        latest[str(message["id"])] = max(latest.get(str(message["id"]), {}), message, key=_progress)
    for message in _in_order(list(latest.values())):
        role = {"user": "user", "gemini": "assistant"}.get(str(message.get("type")), "system")
        yield {"role": role, "content": text_in(message.get("content"))}
        for call in _gemini_calls(message):
            output = ""
            with suppress(LookupError, TypeError):
                output = str(call["result"][0]["functionResponse"]["response"]["output"])
            failed = call.get("status") != "success" or bool(_GEMINI_EXIT.search(output))
            yield {"type": "function_call", "name": call.get("name"), "input": call.get("args")}
            yield {"role": "tool", "content": output, "is_error": failed}


def _gemini_calls(message: Event) -> list[Event]:
    calls = message.get("toolCalls")
    return [call for call in calls if isinstance(call, dict)] if isinstance(calls, list) else []


def _progress(message: Event) -> tuple[int, int]:
    return sum("result" in call for call in _gemini_calls(message)), len(str(message))


def _opencode_exports(sessions: list[Event]) -> Iterator[Transcript]:
    for session in sessions:
        match session:
            case {"info": {"id": session_id}, "messages": list(messages)}:
                yield _opencode_export(session_id, messages)


def _opencode_export(session_id: Any, messages: list[Any]) -> Transcript:
    """`opencode export` has the same parts as its events."""
    events, asked = [], ""
    for message in messages:
        with suppress(LookupError, TypeError, AttributeError):
            if message["info"]["role"] == "user":
                asked = asked or text_in([part for part in message["parts"] if not part.get("synthetic")])
            else:
                kinds = {"tool": "tool_use", "text": "text"}
                events += [{"type": kinds.get(part["type"]), "part": part} for part in message["parts"]]
    return _printed(OpenCode, events, session_id, asked)


def _printed(kind: type[Program], events: list[Event], run_id: Any, request: str = "") -> Transcript:
    """Through the adapter that reads the same events in an evaluation."""
    adapter, reply, pending = kind(kind.adapter, {}, ""), Reply(), dict[str, ToolCall]()
    for event in events:
        with suppress(LookupError, TypeError, AttributeError):
            adapter.read_event(event, reply, pending)
    calls = [Call(call.tool, call.input, call.status == "ok", call.output) for call in reply.calls]
    digest = digest_of_trace([run_id, request, [call[:3] for call in calls]])
    return Transcript(digest, calls, id=str(run_id or ""), request=request, answer=reply.text)
