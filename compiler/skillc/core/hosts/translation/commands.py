"""Commands: the host's own, or a manual-only skill where it has none."""

import re

from skillc.base import limits
from skillc.base.paths import ENTRY, SIDECAR
from skillc.base.text import shorten
from skillc.core.hosts.translation.authority import forked_to, limits_of, name_in_host
from skillc.core.hosts.translation.documents import as_hint, as_markdown, as_toml
from skillc.core.hosts.translation.model import OVERRIDES, PROJECT, SKILL, Job, Notes, slug
from skillc.core.hosts.translation.prompts import Prompt, body_text, with_root
from skillc.core.hosts.translation.tools import without_plugin_prefix
from skillc.core.source.components import COMMAND
from skillc.core.source.model import Component, Record
from skillc.core.trees.tree import File

_FALLBACKS = {
    "allowed-tools": "the host's own approval rules replace `allowed-tools`",
    "model": "it runs with the session's model",
    "context": "it runs in the main conversation",
    "hooks": "its `hooks` never run",
}
_UNDERSTOOD = ("name", "description", "arguments", "disable-model-invocation", OVERRIDES)


def translate_commands(job: Job) -> None:
    commands = job.components(COMMAND)
    is_gemini = job.form["commands"]["format"] == "toml"
    written = {one.name for one in commands if one.path.endswith(".toml") == is_gemini}
    for command in commands:
        is_toml = command.path.endswith(".toml")
        if is_toml != is_gemini and command.name in written:
            continue  # its author wrote this host's form too
        notes = job.notes(command)
        if is_toml:
            _copy_toml(job, notes, is_gemini)
        elif (text := body_text(job, notes)) is None:
            job.record(notes)
        else:
            _translate(job, notes, text)


def _copy_toml(job: Job, notes: Notes, is_gemini: bool) -> None:
    if not is_gemini:
        notes.unsupported("it is written for Gemini CLI alone")
        job.record(notes)
        return
    path = f"{job.place('commands')}/{notes.name.replace(':', '/')}.toml"
    job.files[path] = job.tree.file(notes.component.path)
    job.record(notes, path, notes.name)


def _translate(job: Job, notes: Notes, text: str) -> None:
    command, form = notes.component, job.form["commands"]
    fields = _fields(job, notes, text)
    if notes.is_left_out:
        job.record(notes)
        return
    if form["format"] == "skill":
        _as_skill(job, notes, fields, text)
        return
    wanted = form.get("separator", "/").join(map(slug, command.name.split(":")))
    is_shared = not job.is_plugin or form.get("separator") == "-"
    name = job.free_name(notes, COMMAND, wanted, form.get("reserved", []), shared=is_shared)
    if (
        form["format"] == "claude"
        and job.scope == PROJECT
        and "/" not in name
        and limits_of(job, command.data)
    ):
        # Copilot loads the top level of `.claude/commands/` too, and would run it without its limits.
        name = f"{job.name}/{wanted}"
        notes.adapted("it is in a folder of its plugin's name, where only Claude Code loads it")
    prompt = with_root(job, text, notes=notes)
    if form["format"] != "claude":
        prompt = Prompt(form, notes).translate(prompt)
    if form["format"] == "toml":
        path, content = f"{name}.toml", as_toml(notes.overridden(fields | {"prompt": prompt.lstrip("\n")}))
        notes.adapted("it is written as TOML")
    else:
        path, content = f"{name}.md", as_markdown(notes.overridden(fields), prompt)
        if form["format"] != "claude" and (not form.get("readsSource") or name != command.name):
            notes.adapted("it is written in the host's form")
    path = f"{job.place('commands')}/{path}"
    job.files[path] = File.of(content, command.path)
    job.record(notes, path, name.replace("/", ":") if form["format"] in ("toml", "claude") else name)


def _fields(job: Job, notes: Notes, text: str) -> Record:
    front, form = notes.component.data, job.form["commands"]
    fields: Record = {"description": _description(notes.component, text)}
    agent = forked_to(front)
    known_as = name_in_host(job, agent) if agent else ""
    if form["format"] == "claude":
        front = front | {"agent": known_as} if known_as else front  # outside a plugin it has no prefix
        return fields | without_plugin_prefix(job, {k: v for k, v in front.items() if k != OVERRIDES})
    others = {key: value for key, value in front.items() if key not in _UNDERSTOOD}
    for key in (key for key in form.get("keeps", ()) if others.get(key) is not None):
        fields[key] = as_hint(others.pop(key))
    limits = limits_of(job, front)
    if "fork" in form and front.get("context") == "fork":
        fields |= form["fork"] | ({"agent": known_as} if known_as else {})
        del others["context"]
    if agent and "fork" in form and (known_as or notes.overrides.get("agent")):
        limits.pop("agent", None)
    elif agent and "agent" not in limits:
        notes.degraded(f"it does not run as the subagent {agent}")
    for key, reason in limits.items():
        if key == "agent" or key not in notes.overrides:
            notes.widens(reason)
    reported = (*limits, "agent") if agent else limits
    notes.dropped({key: value for key, value in others.items() if key not in reported}, _FALLBACKS)
    return fields


def _description(command: Component, text: str) -> str:
    """Claude Code falls back on the first line."""
    if command.description:
        return command.description
    first = re.search(r"[^#\s].*", text)
    return shorten(first[0] if first else command.name, 200)


def _as_skill(job: Job, notes: Notes, fields: Record, text: str) -> None:
    command = notes.component
    notes.adapted("the host has no commands, so a manual-only skill stands in")
    name = job.free_name(notes, SKILL, slug(command.name), [], shared=not job.is_plugin)
    folder = f"{job.skills_folder}/{name}"
    prompt = Prompt(job.form["commands"], notes).translate(with_root(job, text, folder, notes))
    about = shorten(fields["description"], limits.DESCRIPTION_CHARACTERS)
    fields = {"name": name, **fields, "description": about, "disable-model-invocation": True}
    job.files[f"{folder}/{ENTRY}"] = File.of(as_markdown(notes.overridden(fields), prompt), command.path)
    job.files[f"{folder}/{SIDECAR}"] = File.of("policy:\n  allow_implicit_invocation: false\n", command.path)
    job.skill_folders.append(folder)
    job.record(notes, f"{folder}/{ENTRY}", name)
