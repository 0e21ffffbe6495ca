"""A service tree with its inheritance worked out. It is plain data: cached, and printed as JSON."""

import re
from typing import Any, TypedDict

READ, WRITE, HIGH_RISK = "read", "write", "high-risk-write"


class Destination(TypedDict):
    path: list[str]  # in the call's parameters
    transform: str


class Input(TypedDict):
    """An argument, a flag or a value from the caller's context."""

    name: str  # as it is typed
    type: str
    required: bool
    description: str
    to: list[Destination]


class Constant(TypedDict):
    path: list[str]
    value: Any


class Target(TypedDict):
    kind: str
    command: str
    code: str  # the dataset, query or function; empty where `table` stands for it
    table: str


class App(TypedDict, total=False):
    """Each key is an option of the backend."""

    app: str
    appcode: str
    env: str


class Command(TypedDict):
    path: list[str]
    description: str
    risk: str
    target: Target
    app: App
    args: list[Input]
    flags: list[Input]
    context: list[Input]
    constants: list[Constant]
    defaults: dict[str, Any]


class Service(TypedDict):
    code: str
    name: str
    description: str
    apps: dict[str, App]
    commands: list[Command]


def as_typed(name: str) -> str:
    """`ownerId` is typed `owner-id`."""
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "-", name).lower()


def full_name(service: Service, command: Command) -> str:
    return " ".join([service["code"], *command["path"]])


def usage(service: Service, command: Command) -> str:
    words = [f"<{arg['name']}>" if arg["required"] else f"[<{arg['name']}>]" for arg in command["args"]]
    for flag in command["flags"]:
        written = f"--{flag['name']} <{flag['type']}>"
        words.append(written if flag["required"] else f"[{written}]")
    return " ".join([full_name(service, command), *words])


def merged(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Mappings are merged at every depth; any other value in `over` replaces the one in `base`."""
    result = dict(base)
    for key, value in over.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        result[key] = merged(base[key], value) if both else value
    return result
