"""A command or skill that forks to a subagent has that subagent's tool limit."""

from skillc.core.formats.tools import tool_list
from skillc.core.hosts.translation.model import Job
from skillc.core.source.components import SUBAGENT
from skillc.core.source.model import Component, Record


def forked_to(front: Record) -> str:
    """Claude Code reads `agent` only beside `context: fork`."""
    return str(front.get("agent") or "") if front.get("context") == "fork" else ""


def name_in_host(job: Job, agent: str) -> str:
    """Empty unless it is the plugin's own subagent, and the host has got it."""
    own = _own_subagent(job, agent)
    found = (one.known_as for one in job.statuses if own and (one.kind, one.source) == (SUBAGENT, own.path))
    return next(found, "")


def may_be_limited(job: Job, agent: str) -> bool:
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
