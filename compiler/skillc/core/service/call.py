"""Resolves a business command and the user's input to the backend's argument list."""

import copy
import json
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from skillc.base.errors import Refusal, UsageError
from skillc.base.text import did_you_mean, shorten
from skillc.core.service import rules
from skillc.core.service.manifest import app_named
from skillc.core.service.model import App, Command, Input, Service, full_name

CODE_OPTIONS = {"data": "--code", "sql": "--sqlcode", "bff": "--name"}

_BOOLEANS = dict.fromkeys(("true", "yes", "1"), True) | dict.fromkeys(("false", "no", "0"), False)
_EXPECTED = {"number": "a number", "integer": "a whole number", "boolean": "true or false", "json": "JSON"}


class Given(NamedTuple):
    """What the user typed, by name."""

    args: Mapping[str, str]
    flags: Mapping[str, str]
    context: Mapping[str, str]
    app: Mapping[str, str]  # --app, --appcode and --env


def find_command(service: Service, words: Sequence[str]) -> Command:
    """The command with the longest path that the words start with."""
    commands = service["commands"]
    if matches := [command for command in commands if command["path"] == list(words[: len(command["path"])])]:
        return max(matches, key=lambda command: len(command["path"]))
    names, code = [" ".join(command["path"]) for command in commands], service["code"]
    typed = " ".join(words).partition(" -")[0]
    problem = f'{code} has no command "{typed}"{did_you_mean(typed, names)}' if words else "name a command"
    raise UsageError(f"{problem}; `skillc service show {code}` lists them")


def resolve(service: Service, command: Command, given: Given, tables: Mapping[str, str]) -> list[str]:
    """The arguments that follow the backend's own."""
    params: dict[str, Any] = {}
    for path, value in _values(command, given):
        holder = params
        for key in path[:-1]:
            holder = holder.setdefault(key, {}) if isinstance(holder, dict) else None
        if not isinstance(holder, dict) or holder.setdefault(path[-1], value) != value:
            raise UsageError(f"two values were given for {'.'.join(path)}")
    _fill(params, command["defaults"])
    app, target = _chosen_app(service, command, given.app), command["target"]
    code, table = target["code"], target["table"]
    if not (
        code := code or tables.get(f"{app.get('appcode') or app.get('app')}/{table}") or tables.get(table, "")
    ):
        message = f'{full_name(service, command)} uses the table "{table}", whose dataset code is not known'
        raise Refusal(rules.UNRESOLVED_TABLE.at("", message + did_you_mean(table, tables)))
    call = [
        target["kind"],
        target["command"],
        CODE_OPTIONS[target["kind"]],
        code,
        "--params",
        as_json(params),
    ]
    return call + [word for option, value in app.items() for word in (f"--{option}", str(value))]


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _values(command: Command, given: Given) -> Iterator[tuple[list[str], Any]]:
    groups: list[tuple[list[Input], Mapping[str, str], str]] = [
        (command["args"], given.args, "<{}>"),
        (command["flags"], given.flags, "--{}"),
        (command["context"], given.context, "--context {}=VALUE"),
    ]
    for inputs, texts, label in groups:
        for one in inputs:
            shown = label.format(one["name"])
            if one["name"] in texts:
                _converted(texts[one["name"]], one["type"], shown)
                for place in one["to"]:
                    yield place["path"], _converted(texts[one["name"]], place["transform"], shown)
            elif one["required"]:
                raise UsageError(f"this command needs {shown}")
    for constant in command["constants"]:
        yield constant["path"], copy.deepcopy(constant["value"])


def _converted(text: str, kind: str, shown: str) -> Any:
    try:
        if kind in ("number", "integer") and re.fullmatch(r"[-+]?[0-9]+", text):
            return int(text)
        if kind == "number" and re.fullmatch(r"[-+.0-9eE]+", text):
            return _finite(text)
        if kind == "boolean":
            return _BOOLEANS[text.lower()]
        if kind == "json":
            return json.loads(text, parse_float=_finite, parse_constant=_finite)
        if kind == "csv":
            return [item.strip() for item in text.split(",") if item.strip()]
        if kind == "string":
            return text
    except ValueError, KeyError, RecursionError:
        pass
    raise UsageError(f'{shown} must be {_EXPECTED[kind]}, not "{shorten(text, 60)}"')


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


def _fill(params: dict[str, Any], defaults: Mapping[str, Any]) -> None:
    for key, value in defaults.items():
        if key not in params:
            params[key] = value
        elif isinstance(params[key], dict) and isinstance(value, dict):
            _fill(params[key], value)


def _chosen_app(service: Service, command: Command, options: Mapping[str, str]) -> App:
    """Each option beats the manifest. Naming another app keeps the environment unless its alias has one."""
    if "app" in options and "appcode" in options:
        raise UsageError("give --app or --appcode, not both")
    app = command["app"].copy()
    if "app" in options or "appcode" in options:
        named: App = {"appcode": options["appcode"]} if "appcode" in options else {}
        app = (named or app_named(options["app"], service["apps"])).copy()
        if "env" in command["app"]:
            app.setdefault("env", command["app"]["env"])
    if "env" in options:
        app["env"] = options["env"]
    return app
