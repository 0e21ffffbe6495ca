"""Reads a service manifest, in its tree form or its flat form, into a list of commands."""

from collections.abc import Iterator
from typing import Any

from skillc.base.diagnostics import freeze
from skillc.base.errors import Refusal
from skillc.base.text import did_you_mean
from skillc.core.formats.schema import load_record
from skillc.core.formats.text import decode
from skillc.core.formats.yaml import Keys, parse_yaml
from skillc.core.service import rules
from skillc.core.service.inputs import Problems, read_inputs
from skillc.core.service.model import HIGH_RISK, READ, WRITE, App, Command, Service, Target, merged

Node = dict[str, Any]

_READS = ("filter", "getOne", "aggregate")
_CHANGES = ("create", "update", "delete")
_CODE_FIELDS = {"data": "datasetCode", "sql": "sqlCode", "bff": "functionName"}


def read_service(content: bytes) -> tuple[Service | None, list[tuple[object, ...]]]:
    """A tree's reader: the service or None, and the problems."""
    try:
        return load_service(content), []
    except Refusal as refusal:
        return None, freeze(refusal.diagnostics)


def load_service(content: bytes, path: str = "") -> Service:
    """Raises `Refusal` with every problem in the manifest."""
    data = load_record(content, "service", path)
    problems: Problems = []
    service = _service(data, problems)
    if problems:
        document = parse_yaml(decode(content))
        found = {rules.SERVICE.at(path, message, *document.locate(keys)) for keys, message in problems}
        raise Refusal(*sorted(found))
    return service


def _service(data: Node, problems: Problems) -> Service:
    head = data["service"] if isinstance(data["service"], dict) else {"code": data["service"]}
    apps: dict[str, App] = {
        alias: {"appcode": binding} if isinstance(binding, str) else binding
        for alias, binding in (data.get("appBindings", {}) | data.get("apps", {})).items()
    }
    commands: dict[tuple[str, ...], Command] = {}
    for keys, path, levels in _actions(data):
        if tuple(path) in commands:
            problems.append((keys, f'"{" ".join(path)}" is declared twice'))
        target = _target(keys, levels, problems)
        action, defaults = levels[-1], dict[str, Any]()
        for level in levels:
            defaults = merged(merged(defaults, level.get("params", {})), level.get("defaults", {}))
        commands[tuple(path)] = {
            "path": path,
            "description": action.get("description") or action.get("name", ""),
            "risk": _risk(keys, path[-1], action, target, problems),
            "target": target,
            "app": _app(keys, levels, apps, problems),
            **read_inputs(keys, action, problems),
            "defaults": defaults,
        }
    if not commands:
        problems.append(((), "the service has no command: it needs `resources` with `actions`"))
    return {
        "code": head["code"],
        "name": data.get("name") or head.get("name") or head["code"],
        "description": data.get("description") or head.get("description", ""),
        "apps": apps,
        "commands": list(commands.values()),
    }


def _actions(data: Node) -> Iterator[tuple[Keys, list[str], list[Node]]]:
    """Each action's place in the file, its words, and the levels that it inherits from, itself last."""

    def below(
        keys: Keys, path: list[str], levels: list[Node]
    ) -> Iterator[tuple[Keys, list[str], list[Node]]]:
        for name, action in levels[-1].get("actions", {}).items():
            yield (*keys, "actions", name), [*path, name], [*levels, action or {}]
        for name, resource in levels[-1].get("resources", {}).items():
            yield from below((*keys, "resources", name), [*path, name], [*levels, resource])

    yield from below((), [], [data])
    for number, command in enumerate(data.get("commands", ())):
        yield ("commands", number), command["path"].split(), [data, command | command.get("target", {})]


def _target(keys: Keys, levels: list[Node], problems: Problems) -> Target:
    action = levels[-1]
    short_kind, _, short_command = action.get("action", "").rpartition(".")
    kind = action.get("kind") or short_kind or "data"
    command = action.get("command") or short_command or ("filter" if kind == "data" else "exec")
    if short_command and (kind, command) != (short_kind or "data", short_command):
        problems.append(((*keys, "action"), "`action` says one thing, and `kind` and `command` another"))
    for other in ("sql", "bff"):
        if other != kind and _CODE_FIELDS[other] in action:
            problems.append((keys, f"`{_CODE_FIELDS[other]}` needs `action: {other}.exec`"))
    # The nearest level that says where the data is wins, whether it gives a code or a table.
    for level in reversed(levels):
        code = level.get(_CODE_FIELDS[kind], "")
        table = level.get("datatable") or level.get("table", "") if kind == "data" and not code else ""
        if code or table:
            break
    else:
        problems.append(
            (keys, f"this action needs `{_CODE_FIELDS[kind]}`" + " or `table`" * (kind == "data"))
        )
    return {"kind": kind, "command": command, "code": code, "table": table}


def _risk(keys: Keys, name: str, action: Node, target: Target, problems: Problems) -> str:
    command, on_data = target["command"], target["kind"] == "data"
    if action.get("risk") == READ and on_data and command in _CHANGES:
        problems.append(((*keys, "risk"), f"`{command}` changes data, so its risk cannot be `read`"))
    if "risk" in action:
        return str(action["risk"])
    if on_data and command in _READS:
        return READ
    return HIGH_RISK if "delete" in f"{name} {command}".lower() else WRITE


def _app(keys: Keys, levels: list[Node], apps: dict[str, App], problems: Problems) -> App:
    if alias := next((level["appRef"] for level in reversed(levels) if "appRef" in level), None):
        if alias not in apps:
            problems.append((keys, f'`apps` has no alias "{alias}"{did_you_mean(alias, apps)}'))
        return apps.get(alias, {})
    if "app" in levels[0]:
        return app_named(levels[0]["app"], apps)
    if len(apps) > 1:
        problems.append((keys, "there are several apps, so this needs an `appRef`, or the service an `app`"))
    return next(iter(apps.values()), App())


def app_named(name: str, apps: dict[str, App]) -> App:
    """An alias, an app code, or a name that the backend will look up."""
    return apps.get(name) or ({"appcode": name} if name.startswith("app-") else {"app": name})
