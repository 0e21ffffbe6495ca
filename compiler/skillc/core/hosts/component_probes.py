"""Asks a real host which components of some plugins it loaded. No hook is run, and no server is started."""

import json
import re
import shutil
from collections.abc import Callable
from pathlib import Path

from skillc.core.hosts.probes import (
    Session,
    claude_start,
    codex_answer,
    opencode_2_listing,
    pi_commands,
    version_of,
)
from skillc.core.hosts.recorder import recording_requests
from skillc.core.source.components import COMMAND, HOOK, SERVER, SUBAGENT
from skillc.core.source.model import Record
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES

# For each kind that the host lists: its names, as `plugin:name` where the host keeps plugins apart.
Loaded = dict[str, set[str]]


def _plugins(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not path.name.startswith("."))


def _as_options(plugins: list[Path]) -> list[str]:
    return [word for plugin in plugins for word in ("--plugin-dir", str(plugin))]


def _texts(value: object) -> str:
    """All the text in a request."""
    if isinstance(value, dict | list):
        return "\n".join(map(_texts, value.values() if isinstance(value, dict) else value))
    return str(value)


def _request(session: Session, start: Callable[[str], tuple[dict[str, str], list[str]]]) -> str:
    """`start` gives the environment and arguments that point the host at a URL."""
    with recording_requests() as (url, bodies):
        environment, arguments = start(url)
        session._replace(environment={**session.environment, **environment}).run(*arguments, ok=range(256))
    return _texts(json.loads(max(bodies, key=len)))


def _without_programs(folder: Path) -> None:
    """Before a session starts, which would run them."""
    for path in (*folder.glob("*/hooks/hooks.json"), *folder.glob("*/.mcp.json")):
        path.unlink()
    for path in (one for manifest in MANIFESTS.values() for one in folder.glob(f"*/{manifest}")):
        stated = json.loads(path.read_bytes())
        path.write_text(json.dumps({k: v for k, v in stated.items() if k not in ("hooks", "mcpServers")}))


def _claude(session: Session, folder: Path) -> Loaded:
    started = claude_start(session, *_as_options(_plugins(folder)))
    loaded = {COMMAND: {*started["slash_commands"]}, SUBAGENT: {*started["agents"]}}
    loaded |= {HOOK: set(), SERVER: set()}
    for plugin in _plugins(folder):
        manifest = plugin / MANIFESTS["claude-code"]
        stated = json.loads(manifest.read_bytes())
        has_files = (plugin / "hooks").exists() or (plugin / ".mcp.json").exists()
        if has_files or {"hooks", "mcpServers"} & {*stated}:
            report = session.run("plugin", "validate", str(manifest), ok=(0, 1))
            for kind, word in ((HOOK, "hooks"), (SERVER, "mcpServers")):
                loaded[kind] |= {
                    f"{plugin.name}:{n}" for n in re.findall(rf"(?m)^  \S {word}: (\S+)", report)
                }
    return loaded


def _codex(session: Session, folder: Path) -> Loaded:
    home = Path(session.environment["HOME"])
    market = json.loads((folder / MARKETPLACES["codex"]).read_bytes())
    session.run("plugin", "marketplace", "add", str(folder))
    for plugin in _plugins(folder):
        session.run("plugin", "add", f"{plugin.name}@{market['name']}")
    hooks = codex_answer(session, "hooks/list")["hooks"]
    loaded = {
        COMMAND: {skill["name"] for skill in codex_answer(session, "skills/list")["skills"]},
        HOOK: {
            f"{h['pluginId'].partition('@')[0]}:{h['eventName'][0].upper()}{h['eventName'][1:]}"
            for h in hooks
        },
        SERVER: {server["name"] for server in json.loads(session.run("mcp", "list", "--json"))},
    }
    shutil.rmtree(home / ".codex")  # a session would start the plugins' servers
    (home / ".codex/agents").mkdir(parents=True)
    for path in folder.glob("*/.codex/agents/*.toml"):
        shutil.copy(path, home / ".codex/agents")

    def start(url: str) -> tuple[dict[str, str], list[str]]:
        provider = f'[model_providers.local]\nname = "local"\nbase_url = "{url}"\nwire_api = "responses"\n'
        (home / ".codex/config.toml").write_text(f'model = "none"\nmodel_provider = "local"\n{provider}')
        return {}, ["exec", "--skip-git-repo-check", "hi"]

    return loaded | {SUBAGENT: {*re.findall(r"(?m)^([\w-]+): \{$", _request(session, start))}}


def _gemini(session: Session, folder: Path) -> Loaded:
    home = Path(session.environment["HOME"], ".gemini")
    shutil.copytree(folder, home / "extensions")
    (home / "settings.json").write_text(
        json.dumps({"security": {"auth": {"selectedType": "gemini-api-key"}}})
    )
    listed = "\n" + session.output("extensions", "list", "-o", "json")
    extensions: list[Record] = json.JSONDecoder().raw_decode(listed, listed.index("\n[\n") + 1)[0]
    loaded = {
        HOOK: {f"{one['name']}:{event}" for one in extensions for event in one.get("hooks") or ()},
        SERVER: {name for one in extensions for name in one.get("mcpServers") or ()},
    }
    _without_programs(home / "extensions")
    with recording_requests() as (url, bodies):
        keyed = {**session.environment, "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}
        # It lists no commands. To look for this one it reads them all, and names each file that it refuses.
        said = session._replace(environment=keyed).output("-m", "none", "-p", "/skillc-probe", ok=range(256))
    request = _texts(json.loads(max(bodies, key=len)))
    commands = {
        f"{one['name']}:{':'.join(path.relative_to(Path(one['path'], 'commands')).with_suffix('').parts)}"
        for one in extensions
        for path in Path(one["path"], "commands").rglob("*.toml")
        if str(path) not in said
    }
    return loaded | {COMMAND: commands, SUBAGENT: {*re.findall(r"<subagent>\s*<name>(.*)</name>", request)}}


def _opencode(session: Session, folder: Path) -> Loaded:
    servers: Record = {}
    for plugin in _plugins(folder):
        if (path := plugin / "opencode.json").exists():
            servers |= {
                name: one | {"enabled": False} for name, one in json.loads(path.read_bytes())["mcp"].items()
            }
        shutil.copytree(plugin, session.project, dirs_exist_ok=True)
    shutil.rmtree(session.project / ".opencode/plugins", ignore_errors=True)  # with one, it calls on npm
    (session.project / "opencode.json").write_text(json.dumps({"mcp": servers}))
    if not version_of(session).startswith("1."):
        found = opencode_2_listing(session, "command", "agent", "mcp")
        kinds = zip((COMMAND, SUBAGENT, SERVER), found, strict=True)
        return {kind: {one.get("id") or one["name"] for one in listed} for kind, listed in kinds}
    settings = json.loads(session.run("debug", "config"))
    return {
        kind: {*settings.get(key, ())}
        for kind, key in ((COMMAND, "command"), (SUBAGENT, "agent"), (SERVER, "mcp"))
    }


def _pi(session: Session, folder: Path) -> Loaded:
    (settings := Path(session.environment["HOME"], ".pi/agent/settings.json")).parent.mkdir(parents=True)
    settings.write_text(json.dumps({"packages": [str(plugin) for plugin in _plugins(folder)]}))
    return {COMMAND: {one["name"] for one in pi_commands(session, "prompt", "--no-extensions")}}


def _copilot(session: Session, folder: Path) -> Loaded:
    options = _as_options(_plugins(folder))
    skills = json.loads(session.run(*options, "skill", "list", "--json"))
    paths = (Path(skill["path"]) for skill in skills)
    for path in folder.glob("*/.mcp.json"):  # it lists only the servers of plugins that are installed
        session.run("plugin", "install", str(path.parent))
    loaded = {
        COMMAND: {f"{p.relative_to(folder).parts[0]}:{p.name}" for p in paths if p.is_relative_to(folder)},
        SERVER: {*json.loads(session.run("mcp", "list", "--json"))["mcpServers"]},
    }
    shutil.rmtree(Path(session.environment["HOME"], ".copilot"), ignore_errors=True)
    _without_programs(folder)

    def start(url: str) -> tuple[dict[str, str], list[str]]:
        return {"COPILOT_PROVIDER_BASE_URL": url, "COPILOT_MODEL": "none"}, [*options, "-p", "hi"]

    return loaded | {SUBAGENT: {*re.findall(r"(?m)^- \*\*(\S+)\*\*: ", _request(session, start))}}


COMPONENT_PROBES: dict[str, Callable[[Session, Path], Loaded]] = {
    "claude-code": _claude,
    "codex": _codex,
    "gemini-cli": _gemini,
    "opencode": _opencode,
    "pi": _pi,
    "copilot": _copilot,
}
