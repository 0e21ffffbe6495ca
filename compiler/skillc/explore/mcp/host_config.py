"""The entry that makes a host start the server, or connect to it."""

import json
from typing import NamedTuple

from skillc.base.errors import UsageError
from skillc.base.text import did_you_mean

LOOPBACK = "127.0.0.1"

_SERVER = "skills"  # hosts put it in front of each tool's name


class HostConfig(NamedTuple):
    file: str  # in a project
    text: str


def url_of(port: int) -> str:
    return f"http://{LOOPBACK}:{port}/mcp"


def host_config(host: str, command: list[str], port: int | None) -> HostConfig:
    from skillc.core.hosts.table import host_id, host_table

    hosts = {name: one.mcp for name, one in host_table().items() if one.mcp}
    if (facts := hosts.get(host_id(host))) is None:
        raise UsageError(f'there is no host "{host}"{did_you_mean(host, hosts)}; use {", ".join(hosts)}')
    values = {"<program>": command[0], "<arguments>": command[1:], "<command>": command}
    values["<url>"] = url_of(port or 0)
    form = facts["http" if port else "stdio"]
    entry = {key: values.get(str(value), value) for key, value in form.items()}
    if facts["file"].endswith(".toml"):  # which writes these values as JSON does
        lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in entry.items()]
        return HostConfig(facts["file"], "\n".join([f"[{facts['key']}.{_SERVER}]", *lines]))
    return HostConfig(facts["file"], json.dumps({facts["key"]: {_SERVER: entry}}, indent=2))
