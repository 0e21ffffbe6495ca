"""Tool names: Claude Code's, and each host's."""

import json
import re

from skillc.core.formats.tools import tool_list
from skillc.core.hosts.translation.model import Job
from skillc.core.source.model import Record

ALIASES = {"Agent": "Task", "MultiEdit": "Edit", "LS": "Glob"}
# Subagents that were written for Copilot name tools, and groups of them, like this.
_COPILOT_NAMES = {
    "read": "Read",
    "view": "Read",
    "search": "Grep Glob",
    "grep": "Grep",
    "glob": "Glob",
    "edit": "Edit Write",
    "create": "Write",
    "execute": "Bash",
    "shell": "Bash",
    "bash": "Bash",
    "web": "WebFetch WebSearch",
    "web_fetch": "WebFetch",
    "web_search": "WebSearch",
    "agent": "Task",
    "task": "Task",
    "todo": "TodoWrite",
    "skill": "Skill",
}


def claude_names(stated: object) -> list[str]:
    """A frontmatter's list of tools, with Claude Code's names in place of Copilot's."""
    names = (_COPILOT_NAMES[one].split() if one in _COPILOT_NAMES else [one] for one in tool_list(stated))
    return list(dict.fromkeys(name for some in names for name in some))


def has_copilot_names(front: Record) -> bool:
    return any(name in _COPILOT_NAMES for name in tool_list(front.get("tools")))


def plugin_prefix(job: Job) -> str:
    """Inside a plugin, Claude Code puts this before a server's name."""
    return f"mcp__plugin_{job.plugin.name}_"


def without_plugin_prefix(job: Job, record: Record) -> Record:
    found: Record = json.loads(json.dumps(record).replace(plugin_prefix(job), "mcp__"))
    return found


def mcp_parts(job: Job, name: str) -> tuple[str, str] | None:
    """The server and the tool, which is `*` for all of them."""
    found = re.fullmatch(r"mcp__([\w-]+?)(?:__([\w.-]+|\*))?", name.replace(plugin_prefix(job), "mcp__"))
    return (found[1], found[2] or "*") if found else None


def host_names(job: Job, name: str) -> list[str]:
    """Empty if the host has no such tool."""
    if parts := mcp_parts(job, name):
        pattern = job.form.get("subagents", {}).get("mcpTool") or job.form.get("mcpTool")
        return [pattern.format(server=parts[0], tool=parts[1])] if pattern else []
    return list(job.form["tools"].get(ALIASES.get(name, name), ()))
