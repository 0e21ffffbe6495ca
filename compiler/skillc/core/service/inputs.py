"""Joins an action's `args`, `flags` and `map` into inputs, each with the places that its value goes to."""

from typing import Any, TypedDict

from skillc.base.text import did_you_mean
from skillc.core.formats.yaml import Keys
from skillc.core.service.model import Constant, Destination, Input, as_typed

Problems = list[tuple[Keys, str]]

# The options of `service run` itself.
RESERVED_FLAGS = ("app", "appcode", "env", "context", "manifest", "yes", "dry-run", "json", "help")


class Inputs(TypedDict):
    args: list[Input]
    flags: list[Input]
    context: list[Input]
    constants: list[Constant]


def read_inputs(keys: Keys, action: dict[str, Any], problems: Problems) -> Inputs:
    specs: dict[str, dict[str, dict[str, Any]]] = {"args": {}, "flags": {}, "context": {}}
    constants: list[Constant] = []

    def declare(group: str, name: str, spec: dict[str, Any], place: Keys) -> dict[str, Any]:
        typed = as_typed(name) if group == "flags" else name
        if typed in specs[group]:
            problems.append((place, f'"{typed}" is declared twice'))
        if group == "flags" and typed in RESERVED_FLAGS:
            problems.append((place, f"--{typed} is an option of `service run`; give the flag another name"))
        specs[group][typed] = {"required": group != "flags", **spec, "key": name, "entries": []}
        return specs[group][typed]

    optional_seen = False
    for number, arg in enumerate(action.get("args", ())):
        spec = {"name": arg} if isinstance(arg, str) else arg
        required = declare("args", spec["name"], spec, (*keys, "args", number))["required"]
        if required and optional_seen:
            problems.append(((*keys, "args", number), "a required argument cannot follow an optional one"))
        optional_seen = optional_seen or not required
    for name, flag in action.get("flags", {}).items():
        declare("flags", name, {"to": flag} if isinstance(flag, str) else flag or {}, (*keys, "flags", name))
    for field in ("mapTo", "map"):
        for key, written in action.get(field, {}).items():
            entry, place = {"target": written} if isinstance(written, str) else written, (*keys, field, key)
            prefix, _, name = key.rpartition(".")
            group = "context" if prefix == "ctx" else prefix or ("args" if name in specs["args"] else "flags")
            if (group == "const") != ("value" in entry):
                problems.append((place, "a `const.` entry needs a `value`, and no other entry takes one"))
            elif group == "const":
                path = _path(entry.get("target", name), entry.get("operator"))
                constants.append({"path": path, "value": entry["value"]})
            elif group == "args" and name not in specs["args"]:
                problems.append((place, f'there is no argument "{name}"{did_you_mean(name, specs["args"])}'))
            else:
                known = specs[group].get(as_typed(name) if group == "flags" else name)
                (known or declare(group, name, {}, place))["entries"].append(entry)
    args, flags, context = ([_input(*item) for item in group.items()] for group in specs.values())
    return {"args": args, "flags": flags, "context": context, "constants": constants}


def _input(name: str, spec: dict[str, Any]) -> Input:
    own = _path(spec.get("to", spec["key"]), spec.get("op"))
    transform = spec.get("transform") or spec.get("type", "string")
    # An input goes where it says and where the map says; with neither, under its own name.
    places = {tuple(own): transform} if "to" in spec or not spec["entries"] else {}
    for entry in spec["entries"]:
        path = _path(entry.get("target", ".".join(own)), entry.get("operator"))
        if "target" not in entry:
            places.pop(tuple(own), None)
        places[tuple(path)] = entry.get("transform", transform)
    to: list[Destination] = [{"path": list(path), "transform": how} for path, how in places.items()]
    return {
        "name": name,
        "type": spec.get("type", to[0]["transform"]),
        "required": spec["required"],
        "description": spec.get("description", ""),
        "to": to,
    }


def _path(target: str, operator: str | None) -> list[str]:
    parts = target.split(".")
    return [*parts, operator] if operator and parts[-1] != operator else parts
