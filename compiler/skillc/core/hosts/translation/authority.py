"""The limits that a command or skill puts on the model. Only Claude Code keeps them all."""

from skillc.core.formats.tools import tool_list
from skillc.core.hosts.translation.model import Job
from skillc.core.source.components import SUBAGENT
from skillc.core.source.model import Component, Record

BLOCKING_EVENTS = ("PreToolUse", "UserPromptSubmit", "PermissionRequest", "Stop", "SubagentStop")


def limits_of(job: Job, front: Record) -> dict[str, str]:
    """Each frontmatter key that sets a limit, with what a host that ignores the key would lose."""
    found, hooks, agent = {}, front.get("hooks"), forked_to(front)
    if front.get("disallowed-tools"):
        found["disallowed-tools"] = "the host cannot keep its `disallowed-tools`"
    if hooks and (not isinstance(hooks, dict) or any(event in BLOCKING_EVENTS for event in hooks)):
        found["hooks"] = "the host cannot keep its `hooks`, which can block"
    if _may_be_limited(job, agent):
        found["agent"] = f"the host cannot run it within the tool limit of the subagent {agent}"
    return found


def forked_to(front: Record) -> str:
    """Claude Code reads `agent` only beside `context: fork`."""
    return str(front.get("agent") or "") if front.get("context") == "fork" else ""


def name_in_host(job: Job, agent: str) -> str:
    """Empty unless it is the plugin's own subagent, and the host has got it."""
    own = _own_subagent(job, agent)
    found = (one.known_as for one in job.statuses if own and (one.kind, one.source) == (SUBAGENT, own.path))
    return next(found, "")


def _may_be_limited(job: Job, agent: str) -> bool:
    """Explore and Plan only read, and the limits of anyone else's subagent are unknown."""
    own = _own_subagent(job, agent)
    if own is None:
        return agent not in ("", "general-purpose")
    tools = own.data.get("tools")
    has_list = tools is not None and "*" not in tool_list(tools)
    return has_list or bool(own.data.get("disallowedTools")) or not own.data


def _own_subagent(job: Job, agent: str) -> Component | None:
    name = agent.removeprefix(f"{job.plugin.name}:")
    return next((one for one in job.components(SUBAGENT) if one.name == name), None)
