"""The Markdown that a service tree generates: its command reference and its SKILL.md."""

from skillc.base.text import for_markdown, for_yaml, one_line, shorten
from skillc.core.service.call import CODE_OPTIONS, as_json
from skillc.core.service.model import HIGH_RISK, READ, WRITE, Command, Input, Service, full_name, usage

REFERENCE = "references/service-commands.md"

_LISTED_IN_ENTRY = 100
_CONFIRMATION = {
    READ: "It changes nothing and needs no confirmation.",
    WRITE: "Run it with `--dry-run` first, tell the user what will change, and go on only if they agree.",
    HIGH_RISK: (
        "It may not be possible to undo. Run it with `--dry-run` first, show the user exactly what it "
        "will affect, and add `--yes` only after they confirm this call."
    ),
}


def entry_page(service: Service, name: str, manifest: str) -> str:
    commands = service["commands"]
    about = one_line(service["description"]) or f"Runs the commands of the {service['name']} service."
    doing = ", ".join(" ".join(command["path"]) for command in commands)
    description = f"{shorten(about, 600)} Use when the user asks for {shorten(service['name'], 80)} work: "
    description += shorten(doing, 300) + "."
    lines = [
        f"---\nname: {for_yaml(name)}\ndescription: {for_yaml(description)}\n---\n",
        f"# {for_markdown(service['name'])}\n",
        f"Pick a command, read its arguments in the [command reference]({REFERENCE}), then run it:\n",
        f"```sh\nskillc service run {service['code']} <command> [arguments] [flags]\n```\n",
        f"Outside the library that holds this skill, add `--manifest` and the path of `{manifest}`,",
        "which is beside this file, straight after `run`.\n",
        "| Command | Risk | What it does |\n|---|---|---|",
        *(
            f"| `{full_name(service, one)}` | {one['risk']} | {for_markdown(one['description'])} |"
            for one in commands[:_LISTED_IN_ENTRY]
        ),
    ]
    if len(commands) > _LISTED_IN_ENTRY:
        lines.append(f"\nThe reference has {len(commands) - _LISTED_IN_ENTRY} more.")
    risks = {command["risk"] for command in commands}
    lines.append("\n## Confirmation\n")
    lines += [f"- **{risk}**: {text}" for risk, text in _CONFIRMATION.items() if risk in risks]
    return "\n".join(lines) + "\n"


def reference_page(service: Service) -> str:
    parts = [
        f"# {for_markdown(service['name'])}: command reference",
        "Every command also takes `--dry-run`, `--json`, `--app`, `--appcode` and `--env`.",
    ]
    for command in service["commands"]:
        parts += _section(service, command)
    return "\n\n".join(filter(None, parts)) + "\n"


def _section(service: Service, command: Command) -> list[str]:
    target = command["target"]
    code = target["code"] or f"<dataset of the table {target['table']}>"
    rows = [
        *(_row(f"<{one['name']}>", one) for one in command["args"]),
        *(_row(f"--{one['name']}", one) for one in command["flags"]),
        *(_row(f"--context {one['name']}=", one) for one in command["context"]),
    ]
    fixed = {".".join(constant["path"]): constant["value"] for constant in command["constants"]}
    return [
        f"## {for_markdown(full_name(service, command))}",
        for_markdown(command["description"]),
        f"```sh\nskillc service run {usage(service, command)}\n```",
        f"Risk: **{command['risk']}**. {_CONFIRMATION[command['risk']]}",
        "\n".join(
            ["| Input | Type | Required | Sets | Meaning |\n|---|---|---|---|---|", *rows] if rows else []
        ),
        f"It calls `{target['kind']} {target['command']} {CODE_OPTIONS[target['kind']]} {code}`.",
        *(
            f"{label}:\n\n```json\n{as_json(values)}\n```"
            for label, values in (("Defaults", command["defaults"]), ("Always sets", fixed))
            if values
        ),
    ]


def _row(shown: str, one: Input) -> str:
    places = ", ".join(f"`{'.'.join(place['path'])}`" for place in one["to"])
    required = "yes" if one["required"] else "no"
    return f"| `{shown}` | {one['type']} | {required} | {places} | {for_markdown(one['description'])} |"
