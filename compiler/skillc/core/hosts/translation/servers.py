"""MCP servers. A variable stays a variable: nothing is read from the environment of the build."""

import json
import re
import shlex
from collections.abc import Callable

from skillc.core.hosts.translation.documents import as_json, as_toml
from skillc.core.hosts.translation.hooks import add_bridge_files, loader
from skillc.core.hosts.translation.model import OVERRIDES, ROOT, Job, Notes
from skillc.core.hosts.translation.sources import chosen_components
from skillc.core.source.components import SERVER
from skillc.core.source.model import Record

_VARIABLE = r"\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}"
_KNOWN = ("type", "command", "args", "env", "cwd", "url", "headers", "description", OVERRIDES)
_ONLY_CLAUDE = r"\$\{(?:user_config\.|CLAUDE_PLUGIN_DATA)[^}]*\}"
_BRACE = "\ufdd0"  # a noncharacter, for a `{` that is written as a JSON escape


def translate_servers(job: Job) -> None:
    form, servers = job.form["servers"], Record()
    for component in chosen_components(job, SERVER):
        if component.name in servers:
            continue  # a manifest may name the usual file again
        notes = job.notes(component)
        server = {} if notes.is_left_out else _checked(job, notes)
        if not notes.is_left_out:
            server = notes.overridden(_WRITERS[form["format"]](job, notes, server))
        if notes.is_left_out:
            job.record(notes)
            continue
        if server != component.data or (form["format"] != "claude" and form["format"] != "codex"):
            notes.adapted("it is written in the host's form")
        servers[component.name] = server
        job.record(notes, job.place("servers"), component.name)
    if servers:
        job.add_setting(job.place("servers"), _document(job, servers))


def _document(job: Job, servers: Record) -> Record | str:
    match job.form["servers"]["format"]:
        case "code":
            add_bridge_files(job, {"servers.json": as_json(servers)}, "pi-servers.mjs")
            return loader(job, job.place("servers"), "pi-servers.mjs")
        case "opencode":
            return as_json({"mcp": servers}).replace(_BRACE, "\\u007b")
        case "codex" if not job.is_plugin:
            return "\n".join(as_toml(server, ("mcp_servers", name)) for name, server in servers.items())
    return {"mcpServers": servers}


def _transport(server: Record) -> str:
    stated = server.get("type") or ("stdio" if "command" in server else "http")
    return "http" if stated == "streamable-http" else str(stated)


def _checked(job: Job, notes: Notes) -> Record:
    """The server with only the fields that every host has, each of the right type."""
    stated, transport = notes.component.data, _transport(notes.component.data)
    shapes = {"args": list, "env": dict, "headers": dict, "cwd": str}
    if transport not in job.form["servers"]["transports"]:
        notes.unsupported(f"the host has no {transport} transport")
    elif not isinstance(stated.get("command" if transport == "stdio" else "url"), str):
        notes.unsupported("it has no `command` or `url`")
    elif wrong := [key for key, shape in shapes.items() if not _is_flat(stated.get(key, shape()), shape)]:
        notes.unsupported(f"its `{wrong[0]}` is of the wrong type")
    elif found := re.search(
        _ONLY_CLAUDE, json.dumps({k: v for k, v in stated.items() if k not in notes.overrides})
    ):
        notes.unsupported(f"only a Claude Code plugin has {found[0]}")
    if notes.is_left_out:
        return {}
    if job.host.id == "claude-code":
        return {key: value for key, value in stated.items() if key != OVERRIDES}
    if others := [f"`{key}`" for key in stated if key not in _KNOWN]:
        notes.degraded(f"the host is not given {', '.join(others)}")
    fields = ("command", "args", "env", "cwd") if transport == "stdio" else ("url", "headers")
    server = {key: _each_text(stated[key], str) for key in fields if key in stated}
    if job.form["servers"].get("expandsBare"):
        twice = job.form["servers"].get("expandsTwice", ())
        server = {key: _with_literal_dollars(notes, value, key in twice) for key, value in server.items()}
    return ({"type": transport} if "type" in stated or transport != "stdio" else {}) | server


def _is_flat(value: object, shape: type) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return isinstance(value, shape) and not any(isinstance(one, dict | list) for one in items)


def _with_literal_dollars[T](notes: Notes, value: T, is_expanded_twice: bool) -> T:
    """`$word` is text to Claude Code. Other hosts would fill it in, so the `$` comes from a default value."""
    dollar = "\\$" if is_expanded_twice else "$"

    def escape(found: re.Match[str]) -> str:
        if found[0] != "$":
            return found[0].replace(found[2], found[2].replace("$", dollar)) if found[2] else found[0]
        notes.adapted("a `$` that the host would take for a variable is escaped")
        return f"${{SKILLC_UNSET:-{dollar}}}"

    return _each_text(value, lambda text: re.sub(rf"{ROOT}|{_VARIABLE}|\$(?=[A-Za-z_])", escape, text))


def _each_text[T](value: T, change: Callable[[str], str]) -> T:
    if isinstance(value, dict):
        return {key: _each_text(one, change) for key, one in value.items()}  # type: ignore[return-value]
    if isinstance(value, list):
        return [_each_text(one, change) for one in value]  # type: ignore[return-value]
    return change(value if isinstance(value, str) else json.dumps(value))  # type: ignore[return-value]


def _rooted(job: Job, server: Record, root: str | None = None) -> Record:
    return {
        key: _each_text(value, lambda text: job.rooted(text, root))
        if re.search(ROOT, json.dumps(value))
        else value
        for key, value in server.items()
    }


def _variables(value: object) -> list[re.Match[str]]:
    return list(re.finditer(_VARIABLE, json.dumps(value)))


def _through_shell(notes: Notes, server: Record) -> Record:
    """For variables that the host cannot fill in."""

    def word(text: str) -> str:
        parts, at = [], 0
        for found in re.finditer(_VARIABLE, text):
            default = "" if found[2] is None else f":-{re.sub(r'[\\\"$`]', r'\\\g<0>', found[2])}"
            parts += [
                shlex.quote(text[at : found.start()]) * (at < found.start()),
                f'"${{{found[1]}{default}}}"',
            ]
            at = found.end()
        return "".join([*parts, shlex.quote(text[at:]) * (at < len(text) or not text)])

    notes.degraded("the host cannot fill in its variables, so `sh` starts it")
    # As assignments, so that no value shows among a process's arguments.
    settings = [f"{shlex.quote(name)}={word(value)}" for name, value in server.get("env", {}).items()]
    if not all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in server.get("env", ())):
        notes.unsupported("`sh` cannot set one of its variables")
    line = " ".join([*settings, "exec", *map(word, [server["command"], *server.get("args", ())])])
    if "cwd" in server:
        line = f"cd {word(server['cwd'])} && {line}"
    return {"command": "sh", "args": ["-c", line]}


def _with_defaults(notes: Notes, server: Record) -> Record:
    """For a remote server, which no shell can start."""

    def default(found: re.Match[str]) -> str:
        if not found[2]:
            return f"${{{found[1]}}}"
        notes.degraded(f"the host has no default values, so {found[1]} is always its default")
        return found[2]

    return _each_text(server, lambda text: re.sub(_VARIABLE, default, text))


def _for_claude(job: Job, notes: Notes, server: Record) -> Record:
    is_relative = any(str(word).startswith(".") for word in (server.get("command"), *server.get("args", ())))
    if job.is_plugin and is_relative and "cwd" not in server:
        notes.degraded("it starts in the plugin's folder, and not in the project")
    return _rooted(job, server)


def _for_gemini(job: Job, notes: Notes, server: Record) -> Record:
    server = _each_text(
        _rooted(job, server),
        lambda text: text.replace("${CLAUDE_PROJECT_DIR}", "${workspacePath}" if job.is_plugin else "."),
    )
    if server.pop("type", "stdio") == "http":
        server["httpUrl"] = server.pop("url")
    return server


def _for_opencode(job: Job, notes: Notes, server: Record) -> Record:
    def spelt(value: Record) -> Record:
        return _each_text(value, lambda text: re.sub(_VARIABLE, r"{env:\1}", text))

    # OpenCode replaces `{env:NAME}` and `{file:PATH}` in the file's text, before it parses the JSON.
    server = _each_text(server, lambda text: re.sub(r"\{(?=(?:env|file):[^-])", _BRACE, text))
    server = _in_project(_rooted(job, server))
    if "url" in server:
        return spelt(_with_defaults(notes, server)) | {"type": "remote"}
    if "cwd" in server or any(found[2] for found in _variables(server)):
        server = _through_shell(notes, server)
    else:
        server = spelt(server)
    environment = {"environment": server["env"]} if server.get("env") else {}
    return {"type": "local", "command": [server["command"], *server.get("args", ())]} | environment


def _in_project(server: Record) -> Record:
    return _each_text(server, lambda text: text.replace("${CLAUDE_PROJECT_DIR}", "."))


def _for_cursor(job: Job, notes: Notes, server: Record) -> Record:
    def spelt(found: re.Match[str]) -> str:
        return {"CLAUDE_PLUGIN_ROOT": found[0], "CLAUDE_PROJECT_DIR": "${workspaceFolder}"}.get(
            found[1], f"${{env:{found[1]}}}"
        )

    server = _each_text(_with_defaults(notes, server), lambda text: re.sub(_VARIABLE, spelt, text))
    if job.is_plugin and "${env:" in json.dumps(server):
        notes.degraded("Cursor documents `${env:NAME}` for projects, and not for plugins")
    return _rooted(job, server)


def _for_codex(job: Job, notes: Notes, server: Record) -> Record:
    """Codex fills in nothing. It passes on the variables that are listed, and can start in the plugin."""
    if "url" in server:
        return _remote_for_codex(job, notes, _with_defaults(notes, server))
    in_plugin = job.is_plugin and re.search(ROOT, json.dumps(server))
    if in_plugin and "${CLAUDE_PROJECT_DIR}" in json.dumps(server):
        notes.unsupported("the host cannot name both the plugin's folder and the project")
    server = _in_project(_rooted(job, server, "." if job.is_plugin else None))
    names = list(dict.fromkeys(found[1] for found in _variables(server)))
    fixed = {name: value for name, value in server.get("env", {}).items() if value != f"${{{name}}}"}
    result = {key: value for key, value in (server | {"env": fixed}).items() if value != {}}
    if not job.is_plugin:
        result.pop("type", None)
    if _variables(result):
        result = _through_shell(notes, result)
    if in_plugin:
        notes.degraded("it starts in the plugin's folder, and not in the project")
        result.setdefault("cwd", ".")
    return result | ({"env_vars": names} if names else {})


def _remote_for_codex(job: Job, notes: Notes, server: Record) -> Record:
    result: Record = {"url": server["url"]}
    if _variables(server["url"]):
        notes.unsupported("the host cannot fill in a variable in a URL")
    for name, value in server.get("headers", {}).items():
        if name.lower() == "authorization" and (found := re.fullmatch(f"Bearer {_VARIABLE}", value)):
            result["bearer_token_env_var"] = found[1]
        elif found := re.fullmatch(_VARIABLE, value):
            result.setdefault("env_http_headers", {})[name] = found[1]
        elif _variables(value):
            notes.unsupported(f"the host cannot fill in a variable in part of the header {name}")
        else:
            result.setdefault("http_headers", {})[name] = value
    return ({"type": "http"} if job.is_plugin else {}) | result


def _for_pi(job: Job, notes: Notes, server: Record) -> Record:
    """Its extension fills the variables in when Pi starts."""
    return server


_WRITERS = {
    "claude": _for_claude,
    "gemini": _for_gemini,
    "opencode": _for_opencode,
    "cursor": _for_cursor,
    "codex": _for_codex,
    "code": _for_pi,
}
