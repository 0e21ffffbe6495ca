"""Subagents. A tool limit comes out as narrow as it went in or narrower, or else the subagent is left out."""

import re
from typing import NamedTuple

from skillc.core.hosts.translation.documents import as_markdown, as_toml
from skillc.core.hosts.translation.model import OVERRIDES, Job, Notes, slug
from skillc.core.hosts.translation.prompts import body_text, escaped, with_root
from skillc.core.hosts.translation.tools import (
    ALIASES,
    claude_names,
    has_copilot_names,
    host_names,
    mcp_parts,
    without_plugin_prefix,
)
from skillc.core.source.components import SUBAGENT
from skillc.core.source.model import Record
from skillc.core.trees.tree import File

# Claude Code ignores these in a plugin, and would obey them in a project.
_IGNORED_IN_PLUGINS = ("hooks", "mcpServers", "permissionMode")
_UNDERSTOOD = ("name", "description", "tools", "disallowedTools", OVERRIDES, *_IGNORED_IN_PLUGINS)
_FALLBACKS = {
    "model": "it runs with the session's model",
    "maxTurns": "the host's own limit on turns applies",
    "skills": "its `skills` are not loaded in advance",
    "memory": "it has no memory between sessions",
    "isolation": "it works in the project, and not in a worktree",
}
_READING = ("Read", "Grep", "Glob", "Skill", "TodoWrite", "Task")  # Claude Code runs these unasked
_WRITING = ("Write", "Edit", "NotebookEdit", "Bash")


class ToolLimit(NamedTuple):
    allowed: list[str] | None  # None: whatever is not denied
    denied: list[str]


def translate_subagents(job: Job) -> None:
    for subagent in job.components(SUBAGENT):
        notes = job.notes(subagent)
        if "subagents" not in job.form and not notes.is_left_out:
            notes.unsupported("the host has no subagents")
        if (text := body_text(job, notes)) is not None and not subagent.description:
            notes.unsupported("it has no description")
        fields = {} if notes.is_left_out else _fields(job, notes)
        if text is None or notes.is_left_out:
            job.record(notes)
        else:
            _write(job, notes, fields, text)


def _write(job: Job, notes: Notes, fields: Record, text: str) -> None:
    subagent, form = notes.component, job.form["subagents"]
    is_codex = form["format"] == "codex"
    shared = is_codex or not (job.is_plugin and job.form.get("namespaces"))
    name = job.free_name(notes, SUBAGENT, slug(subagent.name), form.get("reserved", []), shared=shared)
    fields = {"name": name, "description": subagent.description} | fields
    prompt = escaped(with_root(job, text, notes=notes), form, notes)
    if is_codex:
        fields["developer_instructions"] = prompt.strip()
        suffix, content = ".toml", as_toml(notes.overridden(fields))
    else:
        suffix, content = form.get("suffix", ".md"), as_markdown(notes.overridden(fields), prompt)
    if is_codex and job.is_plugin:
        notes.degraded(
            "a Codex plugin holds no subagents: copy .codex/ to the project, or use `skillc install`"
        )
    elif form["format"] != "claude" and (not form.get("readsSource") or name != subagent.name):
        notes.adapted("it is written in the host's form")
    path = f"{job.place('subagents')}/{name}{suffix}"
    job.files[path] = File.of(content, subagent.path)
    job.record(notes, path, name)


def _fields(job: Job, notes: Notes) -> Record:
    front, form = notes.component.data, job.form["subagents"]
    if form["format"] == "claude":
        if ignored := [f"`{key}`" for key in _IGNORED_IN_PLUGINS if key in front]:
            notes.adapted(f"a plugin's subagent has no {' or '.join(ignored)}")
        if has_copilot_names(front):
            notes.adapted("its tools have the host's names")
            front = front | {"tools": ", ".join(claude_names(front["tools"]))}
        left = ("name", OVERRIDES, *_IGNORED_IN_PLUGINS)
        return without_plugin_prefix(job, {key: value for key, value in front.items() if key not in left})
    if "suffix" in form and notes.component.path.endswith(form["suffix"]) and "disallowedTools" not in front:
        return {key: value for key, value in front.items() if key not in ("name", OVERRIDES)}  # its own form
    fields: Record = {"mode": "subagent"} if form["format"] == "permissions" else {}
    others = {key: value for key, value in front.items() if key not in _UNDERSTOOD}
    if "turns" in form and re.fullmatch(r"[1-9][0-9]{0,5}", str(others.get("maxTurns"))):
        fields[form["turns"]] = int(others.pop("maxTurns"))
    notes.dropped(others, _FALLBACKS)
    limit = _limit(front, notes)
    has_own_limit = any(notes.overrides.get(key) is not None for key in _LIMIT_KEYS[form["format"]])
    if limit and not has_own_limit:
        fields |= _LIMITERS[form["format"]](job, notes, limit)
    return fields


def _limit(front: Record, notes: Notes) -> ToolLimit | None:
    # A denied pattern, such as `Bash(rm *)`, takes the whole tool away.
    bare = (name.partition("(")[0] for name in claude_names(front.get("disallowedTools")))
    denied, listed = [ALIASES.get(name, name) for name in bare], claude_names(front.get("tools"))
    if front.get("tools") is None or "*" in listed:
        return ToolLimit(None, denied) if denied else None
    if partial := [name for name in listed if "(" in name]:
        notes.degraded(f"the host cannot allow part of a tool, so it lacks {', '.join(partial)}")
    allowed = (ALIASES.get(name, name) for name in listed if name not in partial)
    return ToolLimit([name for name in allowed if name not in denied], denied)


def _kept(job: Job, notes: Notes, limit: ToolLimit) -> list[str]:
    """The allowed tools that the host has, by Claude Code's names."""
    wanted = limit.allowed
    if wanted is None:
        wanted = [name for name in job.form["tools"] if name not in limit.denied]
    guarded = {parts[0] for name in limit.denied if (parts := mcp_parts(job, name))}

    def reaches_denied_tool(name: str) -> bool:
        server, tool = mcp_parts(job, name) or ("", "")
        return server in guarded and (tool == "*" or f"mcp__{server}" in limit.denied)

    absent = job.form.get("notInSubagents", ())
    kept = [name for name in wanted if host_names(job, name) and name not in absent]
    kept = [name for name in kept if not reaches_denied_tool(name)]
    if wanted and not kept:
        notes.unsupported(f"the host has none of its tools: {', '.join(wanted)}")
    if lacking := [name for name in limit.allowed or () if name not in kept]:
        notes.degraded(f"in this host it lacks {', '.join(lacking)}")
    return kept


def _as_list(job: Job, notes: Notes, limit: ToolLimit) -> Record:
    kept = _kept(job, notes, limit)
    tools = [name for tool in kept for name in host_names(job, tool)]
    if limit.allowed is None:
        every = job.form["subagents"].get("everyMcpTool")
        tools += [every] if every and not any(name.startswith("mcp__") for name in limit.denied) else []
        notes.degraded("the host has no `disallowedTools`, so it gets a list of the other usual tools")
    elif limit.denied or any(name.startswith("mcp__") for name in kept):
        notes.adapted("its tools have the host's names")
    return {"tools": list(dict.fromkeys(tools))}


def _as_permissions(job: Job, notes: Notes, limit: ToolLimit) -> Record:
    """An agent's rules outrank the user's, so what Claude Code would ask about is `ask`, never `allow`."""

    def actions(tool: str) -> list[str]:
        return ["edit"] if tool in ("Write", "Edit") else host_names(job, tool)  # one rule covers both

    rules: Record = {}
    if limit.allowed is not None:
        rules = {"*": "deny", "external_directory": "ask"}
        kept = _kept(job, notes, limit)
        rules |= {name: "allow" if tool in _READING else "ask" for tool in kept for name in actions(tool)}
        if "read" in rules:
            rules["read"] = {"*": "allow", "*.env": "ask", "*.env.*": "ask"}  # the host's own default
        if ("Write" in kept) != ("Edit" in kept):
            notes.degraded("the host has one permission for Write and Edit")
    return {"permission": rules | {name: "deny" for tool in limit.denied for name in actions(tool)}}


def _as_read_only(job: Job, notes: Notes, limit: ToolLimit) -> Record:
    """The nearest thing to a limit still lets the subagent run commands and call servers."""
    notes.widens("the host cannot limit a subagent's tools")
    writes = [
        name for name in _WRITING if name in (limit.allowed if limit.allowed is not None else _WRITING[:2])
    ]
    if {*writes} - {*limit.denied}:
        return {}
    return {"sandbox_mode": "read-only"} if job.form["subagents"]["format"] == "codex" else {"readonly": True}


_LIMITERS = {
    "list": _as_list,
    "permissions": _as_permissions,
    "codex": _as_read_only,
    "cursor": _as_read_only,
}
_LIMIT_KEYS = {
    "list": ("tools",),
    "permissions": ("permission", "permissions", "tools"),
    "codex": ("sandbox_mode",),
    "cursor": ("readonly",),
}
