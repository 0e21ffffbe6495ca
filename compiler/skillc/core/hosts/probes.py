"""Asks a real host which skills it sees. No probe needs a model, a login or the network."""

import json
import os
import re
import shutil
import socket
import tempfile
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from skillc.base.errors import SkillcError
from skillc.base.limits import MIB
from skillc.base.paths import ENTRY
from skillc.base.process import Finished, Limits, execute
from skillc.base.text import shorten
from skillc.core.source.model import Record
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES

_LIMITS = Limits(seconds=300, output_bytes=512 * MIB)  # OpenCode prints every body

_QUIET = {
    "DO_NOT_TRACK": "1",
    "NO_COLOR": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "COPILOT_OFFLINE": "true",
    "COPILOT_AUTO_UPDATE": "false",
}


class ProbeFailed(SkillcError):
    """The program did not run, or gave no answer that could be read."""


class Session(NamedTuple):
    program: str
    project: Path  # a real path; only skills in it, or installed from it, are reported
    environment: Mapping[str, str]

    def run(
        self, *arguments: str, say: Sequence[Record] = (), until: str = "", ok: Collection[int] = (0,)
    ) -> str:
        """`say` is sent as JSON lines. With `until`, the answer is the first line that matches it."""
        done = self._finished(arguments, "".join(json.dumps(line) + "\n" for line in say), until, ok)
        found = re.search(rf"(?m)^.*?{until}.*", done.stdout) if until else None
        return found[0] if found else done.stdout

    def output(self, *arguments: str, ok: Collection[int] = (0,)) -> str:
        """Both of its streams."""
        done = self._finished(arguments, "", "", ok)
        return f"{done.stdout}\n{done.stderr}"

    def _finished(self, arguments: Sequence[str], lines: str, until: str, ok: Collection[int]) -> Finished:
        done = execute([self.program, *arguments], str(self.project), self.environment, _LIMITS, lines, until)
        if done.limit or done.exit not in ok:
            how = f"ran past its {done.limit} limit" if done.limit else f"exited {done.exit}"
            raise ProbeFailed(f"`{' '.join(arguments[:2])}` {how}: {shorten(done.last_words, 400)}")
        return done


class Listing(NamedTuple):
    skills: dict[str, str | None]  # name to description, where the host shows it
    problems: list[str]  # what the host itself reports


class Bundle(NamedTuple):
    """A plugin in a marketplace, both outside the project."""

    name: str
    folder: Path
    market: str
    market_folder: Path


class Probe(NamedTuple):
    command: str
    method: str
    listing: Callable[[Session], Listing]
    plugin: Callable[[Session, Bundle], Listing] | None


def bare_environment(home: Path) -> dict[str, str]:
    """No credential or setting of the user's reaches a host."""
    kept = {name: os.environ[name] for name in ("PATH", "PATHEXT", "SYSTEMROOT") if name in os.environ}
    return kept | _QUIET | {"HOME": str(home), "USERPROFILE": str(home)}


def version_of(session: Session) -> str:
    found = re.search(r"\d+\.\d+[\w.+-]*", session.run("--version"))
    return found[0].rstrip(".") if found else "unknown"


def _within(path: str, folder: Path) -> bool:
    return Path(path).is_relative_to(folder)


def codex_answer(session: Session, method: str) -> Record:
    messages: list[Record] = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "skillc", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": method, "params": {"cwds": [str(session.project)]}},
    ]
    answer = session.run("app-server", say=messages, until='"id": ?2,')
    found: Record = json.loads(answer)["result"]["data"][0]
    return found


def _codex(session: Session, prefix: str = "") -> Listing:
    found = codex_answer(session, "skills/list")
    skills = {
        skill["name"].removeprefix(prefix): skill["description"]
        for skill in found["skills"]
        if (skill["name"].startswith(prefix) if prefix else _within(skill["path"], session.project))
    }
    return Listing(
        skills, [f"{Path(error['path']).parent.name}: {error['message']}" for error in found["errors"]]
    )


def _codex_plugin(session: Session, bundle: Bundle) -> Listing:
    session.run("plugin", "marketplace", "add", str(bundle.market_folder))
    session.run("plugin", "add", f"{bundle.name}@{bundle.market}")
    return _codex(session, f"{bundle.name}:")


def _gemini(session: Session, folder: Path | None = None) -> Listing:
    entry = r"(?ms)^([^\n]+) \[Enabled\][^\n]*\n  Description: (.*?)\n  Location: +([^\n]+)"
    found = re.findall(entry, session.run("skills", "list"))
    return Listing({name: text for name, text, path in found if _within(path, folder or session.project)}, [])


def _gemini_plugin(session: Session, bundle: Bundle) -> Listing:
    session.run("extensions", "validate", str(bundle.folder))
    session.run("extensions", "link", str(bundle.folder), "--consent")
    return _gemini(session, bundle.folder)


def opencode_2_listing(session: Session, *kinds: str) -> list[list[Record]]:
    """Version 2 answers through a service, which loads a project in the background and must be stopped."""

    def ask() -> list[list[Record]]:
        place = f"location[directory]={quote(str(session.project))}"
        return [json.loads(session.run("api", "get", f"/api/{kind}?{place}"))["data"] for kind in kinds]

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]  # the usual one may be that of the user's own service
    session.run("service", "set", "port", str(port))
    try:
        earlier, latest = None, ask()
        for _ in range(10):
            if latest == earlier:
                break
            time.sleep(1)
            earlier, latest = latest, ask()
        return latest
    finally:
        session.run("service", "stop", ok=range(256))


def _opencode(session: Session) -> Listing:
    if version_of(session).startswith("2."):
        [skills] = opencode_2_listing(session, "skill")
        found = [one | {"name": one["id"], "location": one.get("path") or one["location"]} for one in skills]
    else:
        found = json.loads(session.run("debug", "skill"))
    return Listing(
        {s["name"]: s.get("description", "") for s in found if _within(s["location"], session.project)}, []
    )


def pi_commands(session: Session, source: str, option: str) -> list[Record]:
    arguments = ("--mode", "rpc", "--offline", "--no-session", option)
    reply = session.run(*arguments, say=[{"type": "get_commands"}], until='"command": ?"get_commands"')
    return [one for one in json.loads(reply)["data"]["commands"] if one["source"] == source]


def _pi(session: Session, folder: Path | None = None) -> Listing:
    skills = {
        command["name"].removeprefix("skill:"): command["description"]
        for command in pi_commands(session, "skill", "-a")
        if _within(command["sourceInfo"]["path"], folder or session.project)
    }
    return Listing(skills, [])


def _pi_plugin(session: Session, bundle: Bundle) -> Listing:
    session.run("install", str(bundle.folder))
    return _pi(session, bundle.folder)


def _copilot(session: Session, folder: Path | None = None) -> Listing:
    options = ("--plugin-dir", str(folder)) if folder else ()
    found = json.loads(session.run(*options, "skill", "list", "--json"))
    skills = (one for one in found if _within(one["path"], folder or session.project))
    # It shows a plugin's commands as skills.
    return Listing(
        {one["name"]: one["description"] for one in skills if Path(one["path"], ENTRY).exists()}, []
    )


def _copilot_plugin(session: Session, bundle: Bundle) -> Listing:
    return _copilot(session, bundle.folder)


def claude_start(session: Session, *options: str) -> Record:
    """The first event of a session that has no hooks and no servers, with what it sent in `request`."""
    from skillc.core.hosts.recorder import recording_requests

    inert = ("--strict-mcp-config", "--settings", '{"disableAllHooks": true}')
    with recording_requests() as (url, bodies):
        keyed = {**session.environment, "ANTHROPIC_BASE_URL": url, "ANTHROPIC_AUTH_TOKEN": "none"}
        arguments = ("-p", "hi", "--output-format", "stream-json", "--verbose", *inert, *options)
        lines = session._replace(environment=keyed).run(*arguments, ok=(0, 1)).splitlines()
    started: Record = json.loads(next((line for line in lines if '"subtype":"init"' in line), ""))
    return started | {"request": "".join(bodies)}


def _in_session(session: Session, validated: Listing, prefix: str = "", *options: str) -> Listing:
    """Those that a session has too. One that users cannot call shows only in the request."""
    started = claude_start(session, *options)
    names = {*started["skills"], *re.findall(r"\\n- ([\w:-]*\w)", started["request"])}
    # A skill with `paths` joins a session only when such a file is touched.
    entries = Path(options[-1] if options else session.project / ".claude").rglob(ENTRY)
    names |= {prefix + one.parent.name for one in entries if re.search(rb"(?m)^paths:", one.read_bytes())}
    return validated._replace(skills={name: None for name in validated.skills if prefix + name in names})


def _claude(session: Session) -> Listing:
    """The validator names the skills of a plugin only, so the folder is shown to it as one."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(session.project / ".claude/skills", Path(scratch, "skills"))
        (manifest := Path(scratch, MANIFESTS["claude-code"])).parent.mkdir()
        record = {
            "name": "probe",
            "version": "1.0.0",
            "description": "A probe.",
            "author": {"name": "skillc"},
        }
        manifest.write_text(json.dumps(record))
        return _in_session(session, _validated(session, manifest))


def _claude_plugin(session: Session, bundle: Bundle) -> Listing:
    skills, problems = _validated(session, bundle.folder / MANIFESTS["claude-code"])
    market = _validated(session, bundle.market_folder / MARKETPLACES["claude-code"])  # for its findings alone
    validated = Listing(skills, list(dict.fromkeys(problems + market.problems)))
    return _in_session(session, validated, f"{bundle.name}:", "--plugin-dir", str(bundle.folder))


def _validated(session: Session, manifest: Path) -> Listing:
    """Any finding about a manifest counts, since we write those; about a skill, only errors do."""
    report = json.loads(session.run("plugin", "validate", str(manifest), "--json", ok=(0, 1)))
    problems = [
        f"{os.path.relpath(part['file'], manifest.parent.parent)}: {finding['message']}"
        for part in (report["manifest"], *report["contents"])
        for finding in part["errors"] + (part["warnings"] if part is report["manifest"] else [])
    ]
    if report["provides"]:
        return Listing({name.partition(":")[2]: None for name in report["provides"]["skills"]}, problems)
    # After an error it names nothing, so the skills that it has no error for stand in.
    refused = {Path(part["file"]) for part in report["contents"] if part["errors"]}
    entries = manifest.parent.parent.glob(f"skills/*/{ENTRY}")
    return Listing(
        {entry.parent.name: None for entry in entries if problems and entry not in refused}, problems
    )


PROBES = {
    "claude-code": Probe("claude", "session", _claude, _claude_plugin),
    "codex": Probe("codex", "listing", _codex, _codex_plugin),
    "gemini-cli": Probe("gemini", "listing", _gemini, _gemini_plugin),
    "opencode": Probe("opencode", "listing", _opencode, None),
    "pi": Probe("pi", "listing", _pi, _pi_plugin),
    "copilot": Probe("copilot", "listing", _copilot, _copilot_plugin),
}
