"""Records that hold one whole run and perhaps its score, as tau-bench, SWE-agent and chat logs write them."""

import re
from itertools import zip_longest
from typing import Any

from skillc.author.distill.traces.messages import from_messages, is_message, text_in
from skillc.author.distill.traces.model import SUCCESS, Call, Transcript, digest_of_trace, split_named

_MESSAGE_KEYS = ("messages", "traj", "history", "conversation", "trajectory")
_FAILURE = ("failure", "failed", "error")
_ISSUE = re.compile(r"(?:ISSUE:|<pr_description>)(.*?)(?:INSTRUCTIONS:|</pr_description>|\Z)", re.DOTALL)
_ACTION_FAILED = re.compile(r"\s*(?:Your proposed edit has introduced|Traceback|Error\b|No matches found)")


def messages_in(data: Any) -> list[Any]:
    lists = (data.get(key) for key in _MESSAGE_KEYS) if isinstance(data, dict) else [data]
    return next((found for found in lists if isinstance(found, list) and any(map(is_message, found))), [])


def from_record(data: Any) -> Transcript:
    messages = messages_in(data)
    has_actions = any(is_message(one) and "action" in one for one in messages)
    transcript = _from_actions(messages) if has_actions else from_messages(messages)
    fields = data if isinstance(data, dict) else {}
    fields = (fields["info"] if isinstance(fields.get("info"), dict) else {}) | fields
    return transcript._replace(
        digest=digest_of_trace(data),
        family=_first(fields, "task_family", "taskFamily", "family"),
        task=_first(fields, "task_id", "instance_id"),
        split=split_named(_first(fields, "split")),
        succeeded=_outcome(fields),
        synthetic=fields.get("synthetic") is True,
    )


def _first(fields: dict[str, Any], *keys: str) -> str:
    return next((str(fields[key]) for key in keys if isinstance(fields.get(key), str | int)), "")


def _outcome(fields: dict[str, Any]) -> bool | None:
    for key in ("resolved", "success", "passed", "reward"):
        if isinstance(fields.get(key), int | float):
            return bool(fields[key] > 1 - 1e-6)
    if (said := _first(fields, "outcome").lower()) in (*SUCCESS, *_FAILURE):
        return said in SUCCESS
    # `submitted` says that SWE-agent handed a patch in, and not that the patch was right.
    return False if _first(fields, "exit_status").startswith(("exit_", "early_exit")) else None


def _from_actions(history: list[Any]) -> Transcript:
    """SWE-agent: each action is a line for its shell, and the next message has what came of it."""
    messages = [one for one in history if is_message(one) and not one.get("is_demo")]
    calls = []
    for message, following in zip_longest(messages, messages[1:], fillvalue=dict[str, Any]()):
        if isinstance(action := message.get("action"), str) and action.strip():
            output, said = text_in(following.get("content"))[:2000], text_in(message.get("thought"))
            calls.append(Call("shell", {"command": action}, not _ACTION_FAILED.match(output), output, said))
    request = next((text_in(one.get("content")) for one in messages if one["role"] == "user"), "")
    issue = _ISSUE.search(request)
    return Transcript("", calls, request=(issue[1] if issue else request).strip())
