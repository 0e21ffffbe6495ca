"""Tool names: Claude Code's, and each host's."""

import json
import re

from skillc.core.hosts.translation.model import Job
from skillc.core.source.model import Record

ALIASES = {"Agent": "Task", "MultiEdit": "Edit", "LS": "Glob"}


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
