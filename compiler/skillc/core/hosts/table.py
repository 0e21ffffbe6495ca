"""The hosts: `table.json`, with the corrections and additions in `skillc.yaml`."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from skillc.base.errors import UsageError
from skillc.base.text import did_you_mean
from skillc.core.source.model import Record

NATIVE, ADAPTED, DEGRADED, UNSUPPORTED = SUPPORT = ("native", "adapted", "degraded", "unsupported")

# The programs' names, which people type as often as the ids.
_ALIASES = {"claude": "claude-code", "gemini": "gemini-cli", "github-copilot": "copilot"}


class Answer(NamedTuple):
    support: str  # one of SUPPORT
    note: str  # how it is adapted, or the fallback
    evidence: str  # ran or read

    @property
    def lacking(self) -> bool:
        return self.support in (DEGRADED, UNSUPPORTED)


class CatalogRule(NamedTuple):
    budget: int  # characters; 0 where no limit is known
    basis: str
    past: str
    entry: str
    longest_description: int
    when_to_use: bool
    small_budget: int  # with a smaller model than the default
    small_basis: str
    plugin_prefix: bool
    lists_commands: bool
    advice: str


class BodyRule(NamedTuple):
    limit: int  # bytes; 0 where no limit is known
    past: str


class Host(NamedTuple):
    """schemas/settings-hosts.json describes each field."""

    id: str
    label: str
    version: str
    checked: str
    evidence: str
    project_folders: tuple[str, ...]
    user_folders: tuple[str, ...]  # each starts with `~/`
    folder_variables: dict[str, str]  # an environment variable, and the user's folder that it moves
    isolating_variables: tuple[str, ...]  # with one of these set, it reads no other user folder
    plugins: bool
    plugin_paths: bool
    marketplaces: tuple[str, ...]  # the hosts whose marketplace file it reads, the preferred one first
    install_templates: dict[str, list[str]]
    mcp: Record
    manual_only: str
    model_only: bool
    expands_body: bool
    capabilities: dict[str, Answer]
    catalog: CatalogRule
    body: BodyRule
    agent_plugin_body: BodyRule
    scan_limit: int
    corrected: bool  # by skillc.yaml

    def install_commands(self, way: str, **values: str) -> list[str]:
        """The host's own shell commands for one way of installing; none if it has no such way.

        For example: `install_commands("marketplace", source=url, plugin="pdf", marketplace="acme")`.
        """
        import shlex

        def fill(word: str) -> str:
            return re.sub(r"<(\w+)>", lambda found: values.get(found[1], found[0]), word)

        return [shlex.join(map(fill, line.split())) for line in self.install_templates.get(way, ())]


@cache
def built_in() -> Record:
    with open(os.path.join(os.path.dirname(__file__), "table.json"), encoding="utf-8") as stream:
        table: Record = json.load(stream)
    return table


def host_table(settings: Record | None = None) -> dict[str, Host]:
    """Every host by id. `settings` is the data of a library's skillc.yaml, if there is a library."""
    own = {host_id(name): record for name, record in section(settings or {}).get("table", {}).items()}
    return {name: _host(name, built_in().get(name, {}), own.get(name, {})) for name in {**built_in(), **own}}


def section(settings: Record) -> Record:
    stated: Record | list[str] = settings.get("hosts", {})
    return {"declared": stated} if isinstance(stated, list) else stated


def host_id(name: str) -> str:
    name = "-".join(name.lower().split())
    return _ALIASES.get(name, name)


def declared_hosts(settings: Record) -> list[Host]:
    """The hosts that a library says it supports; empty if it does not say."""
    table = host_table(settings)
    names = dict.fromkeys(map(host_id, section(settings).get("declared", ())))
    return [table[name] for name in names if name in table]


def choose_hosts(table: Mapping[str, Host], names: Iterable[str]) -> list[Host]:
    """The hosts that `--host` options name, each of which may be a list with commas."""
    ids = dict.fromkeys(host_id(name) for given in names for name in given.split(",") if name.strip())
    for name in ids:
        if name not in table:
            raise UsageError(f'there is no host "{name}"{did_you_mean(name, table)}; use {", ".join(table)}')
    return [table[name] for name in ids]


def _host(name: str, base: Record, own: Record) -> Host:
    data = base | own
    data |= {key: base.get(key, {}) | own.get(key, {}) for key in ("catalog", "body", "agentPluginBody")}
    catalog = data["catalog"]
    # A correction does not inherit the evidence for the fact that it replaces.
    answers = {
        capability: _answer(stated, record.get("evidence", "read"))
        for record in (base, own)
        for capability, stated in record.get("capabilities", {}).items()
    }
    return Host(
        name,
        data.get("label", name),
        data.get("version", "unknown"),
        data.get("checked", "undated"),
        data.get("evidence", "read"),
        tuple(folder.rstrip("/") for folder in data.get("projectFolders", [".agents/skills"])),
        tuple(folder.rstrip("/") for folder in data.get("userFolders", ())),
        data.get("folderVariables", {}),
        tuple(data.get("isolatingVariables", ())),
        data.get("plugins", False),
        data.get("pluginPaths", False),
        tuple(data.get("marketplaces", ())),
        data.get("installCommands", {}),
        data.get("mcp", {}),
        data.get("manualOnly", "none"),
        data.get("modelOnly", False),
        data.get("expandsBody", False),
        answers,
        CatalogRule(
            catalog.get("budget", 0),
            own["catalog"].get("basis", "set in skillc.yaml")
            if "budget" in own.get("catalog", ())
            else catalog.get("basis", ""),
            catalog.get("past", "the catalog is cut"),
            catalog.get("entry", "- {name}: {description}\n"),
            catalog.get("longestDescription", 0),
            catalog.get("whenToUse", False),
            0 if "budget" in own.get("catalog", ()) else catalog.get("smallBudget", 0),
            catalog.get("smallBasis", ""),
            catalog.get("pluginPrefix", False),
            catalog.get("listsCommands", False),
            "" if "entry" in own.get("catalog", ()) else catalog.get("advice", ""),
        ),
        _body_rule(data["body"]),
        _body_rule(data["agentPluginBody"]),
        data.get("scanLimit", 0),
        bool(own),
    )


def _answer(stated: Record | str, evidence: str) -> Answer:
    if isinstance(stated, str):
        return Answer(stated, "", evidence)
    return Answer(stated["support"], stated.get("note", ""), stated.get("evidence", evidence))


def _body_rule(stated: Record) -> BodyRule:
    return BodyRule(stated.get("limit", 0), stated.get("past", "the skill is cut"))
