"""Hooks. Their scripts speak Claude Code's protocol, so most hosts run them through a bridge."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillc.base.paths import CONFIG, join
from skillc.core.hosts.translation.authority import BLOCKING_EVENTS
from skillc.core.hosts.translation.documents import as_json
from skillc.core.hosts.translation.model import ROOT, Job, Notes
from skillc.core.hosts.translation.sources import chosen_components
from skillc.core.hosts.translation.tools import ALIASES, mcp_parts, plugin_prefix
from skillc.core.source.components import HOOK, SERVER
from skillc.core.source.model import Record
from skillc.core.trees.tree import File

BRIDGE = "skillc"  # a folder among the plugin's own files

_TOOL_EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest")
_USUAL_SECONDS = 600
_KNOWN = ("type", "command", "args", "timeout", "hosts", "statusMessage", "description", "name")


class Hook(NamedTuple):
    event: str
    matcher: str  # empty for everything
    handler: Record
    notes: Notes

    @property
    def seconds(self) -> float:
        stated = str(self.handler.get("timeout"))
        is_number = re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", stated)
        return (float(stated) if is_number else 0) or _USUAL_SECONDS

    @property
    def command(self) -> str:
        """`args` are given to the program as they are, but for the two folders' variables."""
        if not isinstance(arguments := self.handler.get("args"), list):
            return str(self.handler["command"])
        line = " ".join(
            "'" + str(word).replace("'", "'\\''") + "'" for word in (self.handler["command"], *arguments)
        )
        return re.sub(r"\$\{CLAUDE_(?:PLUGIN_ROOT|PROJECT_DIR)\}", r"""'"\g<0>"'""", line)


def translate_hooks(job: Job) -> None:
    form, kept = job.form["hooks"], []
    for hook in _hooks(job):
        if not hook.notes.is_left_out and "events" in form:
            _judge(job, hook)
        if hook.notes.is_left_out:
            job.record(hook.notes)
        else:
            kept.append(hook)
    if not kept:
        return
    path = job.place("hooks")
    if form["format"] == "claude":
        job.add_setting(path, {"hooks": _unbridged(job, kept)})
    else:
        _add_bridge(job, kept)
        if form["format"] == "code":
            job.add_setting(path, loader(job, path, f"{job.host.id}.mjs"))
        else:
            job.add_setting(path, _bridged(job, kept))
    for hook in kept:
        job.record(hook.notes, path, form.get("events", {}).get(hook.event, hook.event))


def _hooks(job: Job) -> Iterator[Hook]:
    """Each once, though a manifest may name a hook that the usual file has too."""
    seen = []
    for component in chosen_components(job, HOOK):
        groups = component.data["groups"]
        for group in groups if isinstance(groups, list) else [groups]:
            is_sound = isinstance(group, dict) and isinstance(group.get("hooks"), list)
            for handler in group["hooks"] if is_sound else [None]:
                if not isinstance(handler, dict):
                    notes = job.notes(component)
                    notes.unsupported("it is not in Claude Code's form")
                    yield Hook(component.name, "", {}, notes)
                    continue
                matcher = str(group.get("matcher") or "")
                notes = job.notes(component, group, handler, name=f"{component.name} {matcher}".strip())
                handler = notes.overridden(handler)
                matcher = str(handler.pop("matcher", matcher))
                hook = Hook(component.name, "" if matcher in ("*", ".*") else matcher, handler, notes)
                if hook[:3] not in seen:
                    seen.append(hook[:3])
                    yield hook


def _matches(matcher: str, name: str) -> bool:
    """Claude Code compares a list of names exactly, and searches with anything else."""
    if re.fullmatch(r"[\w|, -]+", matcher):
        return name in re.split(r"[|, ]+", matcher)
    return re.search(re.sub(r"\(\?<(?=\w)", "(?P<", matcher), name) is not None


def _matched_tools(hook: Hook, names: list[str]) -> list[str]:
    also = {tool: alias for alias, tool in ALIASES.items() if tool == "Task"}
    return [n for n in names if _matches(hook.matcher, n) or (n in also and _matches(hook.matcher, also[n]))]


def _judge(job: Job, hook: Hook) -> None:
    form, notes, handler = job.form["hooks"], hook.notes, hook.handler
    if hook.event not in form["events"]:
        notes.unsupported(f"the host has no event like {hook.event}")
    elif handler.get("type", "command") != "command":
        notes.unsupported(
            f"the host runs only hooks that are commands, and this is of type {handler.get('type')}"
        )
    elif not isinstance(handler.get("command"), str):
        notes.unsupported("it has no `command`")
    elif "if" in handler:
        notes.unsupported("the host cannot apply its `if`, and would run it for every call")
    elif handler.get("shell", "bash") != "bash":
        notes.unsupported(f"the host cannot run it in {handler['shell']}")
    if notes.is_left_out:
        return
    can_block = hook.event in BLOCKING_EVENTS and not handler.get("async")
    if can_block and hook.event not in form["blocks"]:
        notes.widens(f"the host cannot let {hook.event} block")
    if hook.matcher:
        try:
            _judge_matcher(job, hook, can_block)
        except re.error:
            notes.unsupported("its matcher is no regular expression")
    elif hook.event in _TOOL_EVENTS and "unseen" in form:
        notes.degraded(f"it does not see {', '.join(form['unseen'])} as Claude Code shows them")
    if others := [f"`{key}`" for key in handler if key not in (*_KNOWN, "shell") and handler[key]]:
        notes.degraded(f"the host does not act on {', '.join(others)}")
    if "caveat" in form:
        notes.degraded(form["caveat"])
    if form["format"] != "claude":
        notes.adapted(f"it runs on {form['events'][hook.event]}, with Claude Code's input and answers")


def _judge_matcher(job: Job, hook: Hook, can_block: bool) -> None:
    is_for_servers = "mcp" in hook.matcher or not re.fullmatch(r"[\w|, ()^$-]+", hook.matcher)
    _matches(hook.matcher, "")
    if hook.event not in _TOOL_EVENTS:
        return
    unseen = _matched_tools(hook, job.form["hooks"].get("unseen", []))
    unseen += ["MCP tools"] if "mcp" in hook.matcher and "MCP" in job.form["hooks"].get("unseen", ()) else []
    reason = f"the host's hooks do not see {', '.join(unseen)} as Claude Code shows them"
    if unseen and can_block:
        hook.notes.widens(reason)
    elif unseen:
        hook.notes.degraded(reason)
    if not unseen and not is_for_servers and not _matched_tools(hook, list(job.form["tools"])):
        hook.notes.unsupported("the host has none of the tools that it matches")


def _unbridged(job: Job, hooks: list[Hook]) -> Record:
    """For a host that speaks Claude Code's protocol."""
    events: Record = {}
    for hook in hooks:
        handler = {key: value for key, value in hook.handler.items() if key != "hosts"}
        if "events" in job.form["hooks"]:
            handler = {key: str(handler[key]) for key in ("statusMessage",) if key in handler}
            handler["timeout"] = round(hook.seconds) or 1  # anything else would void the whole file
        if "command" in hook.handler:
            handler.pop("args", None)
            handler = {"type": "command"} | handler | {"command": _with_variables(job, hook)}
        matcher = hook.matcher.replace(plugin_prefix(job), "mcp__")
        events.setdefault(hook.event, []).append(
            ({"matcher": matcher} if matcher else {}) | {"hooks": [handler]}
        )
    return events


def _with_variables(job: Job, hook: Hook) -> str:
    """A script may read either variable, so those that the host does not set are exported."""
    exports = [] if "projectVariable" in job.form else ['CLAUDE_PROJECT_DIR="$PWD"']
    if re.search(ROOT, hook.command):
        job.uses_root = True
        exports += [] if job.is_plugin else [f"CLAUDE_PLUGIN_ROOT={_shell_path(job, '')}"]
    if not exports:
        return hook.command
    hook.notes.adapted("Claude Code's variables are set for it")
    # Claude Code refuses its variable outside a plugin, and knows it by the braces.
    command = (
        hook.command if job.is_plugin else re.sub(r"\$\{(CLAUDE_PLUGIN_ROOT)\}", r"${\1:?}", hook.command)
    )
    return f"export {' '.join(exports)}; {command}"


def _shell_path(job: Job, inside: str) -> str:
    path = join(job.root, inside)
    if path.startswith("/"):
        return shlex.quote(path)
    return f'"{path}"' if job.is_plugin else f'"{job.form.get("projectVariable", "$PWD")}/{path}"'


def _bridged(job: Job, hooks: list[Hook]) -> Record:
    form, events = job.form["hooks"], dict[str, list[Record]]()
    for number, hook in enumerate(hooks):
        command = f"node {_shell_path(job, f'{BRIDGE}/run.mjs')} {number}"
        handler = {"command": command, "timeout": round(hook.seconds * form.get("perSecond", 1)) or 1}
        # The bridge applies the matcher too. The host's only saves starting it.
        is_plain = hook.event in _TOOL_EVENTS and re.fullmatch(r"[A-Za-z|]+", hook.matcher)
        tools = _matched_tools(hook, list(job.form["tools"])) if is_plain else []
        names = dict.fromkeys(name for tool in tools for name in job.form["tools"][tool])
        entry: Record = {"matcher": "|".join(names)} if names else {}
        entry |= handler if form["format"] == "flat" else {"hooks": [{"type": "command"} | handler]}
        events.setdefault(form["events"][hook.event], []).append(entry)
    is_versioned = form["format"] == "flat" or ("version" in form and not job.is_plugin)
    return ({"version": 1} if is_versioned else {}) | {"hooks": events}


def _add_bridge(job: Job, hooks: list[Hook]) -> None:
    own = [one.name for one in job.components(SERVER)]
    named = (
        mcp_parts(job, name) for hook in hooks for name in re.findall(r"mcp__[\w-]+?(?=__)", hook.matcher)
    )
    servers = {parts[0]: f"mcp__{parts[0]}__" for parts in named if parts}
    servers |= {name: f"{plugin_prefix(job)}{name}__" for name in own}
    tools: dict[str, list[str]] = {}
    for tool, names in job.form["tools"].items():
        for name in names:
            tools.setdefault(name, []).append(tool)
    data = {
        "host": job.host.id,
        "plugin": job.name,
        "hooks": [
            {"event": h.event, "matcher": h.matcher, "command": h.command, "seconds": h.seconds}
            for h in hooks
        ],
        "tools": tools,
        "fields": job.form["fields"],
        "mcpTool": job.form.get("mcpTool", ""),
        "servers": servers,
    }
    entry = f"{job.host.id}.mjs" if job.form["hooks"]["format"] == "code" else "run.mjs"
    add_bridge_files(job, {"hooks.json": as_json(data)}, "hooks.mjs", entry)


def add_bridge_files(job: Job, data: dict[str, str], *scripts: str) -> None:
    texts = data | {name: (Path(__file__).parent / "bridge" / name).read_text("utf-8") for name in scripts}
    job.files |= {
        join(job.own_folder, f"{BRIDGE}/{name}"): File.of(text, CONFIG) for name, text in texts.items()
    }
    job.uses_root = True


def loader(job: Job, path: str, script: str) -> str:
    """The module, in a folder that the host reads, that hands over to the bridge."""
    relative = posixpath.relpath(f"/{join(job.own_folder, BRIDGE)}/{script}", posixpath.dirname(f"/{path}"))
    return f'export {{ default }} from "{relative}";\n'
