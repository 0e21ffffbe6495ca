"""`service list`, `show` and `run`."""

import os
import shlex
from collections.abc import Sequence
from typing import Any

import click

from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal, UsageError
from skillc.base.text import did_you_mean, for_terminal
from skillc.cli.options import common_options, json_option
from skillc.cli.output import diagnostics_json, finish, say, say_json, say_table, show_diagnostics
from skillc.core.engine.workspace import find_root, open_library
from skillc.core.service.call import Given, find_command, resolve
from skillc.core.service.manifest import load_service
from skillc.core.service.model import Command, Service, full_name, usage
from skillc.core.source.records import YamlLoader
from skillc.core.source.scan import scan
from skillc.core.source.services import Declared, find_services
from skillc.core.source.settings import load_settings
from skillc.core.trees.memory import MemoryTree
from skillc.core.trees.work import WorkTree


@click.group()
def service() -> None:
    """List and run the commands of service trees."""


def _declared() -> tuple[dict[str, Declared], YamlLoader]:
    """The library's services, and then those that are installed in the project and for the user.

    Only the manifests are read, so a mistake in some other skill stops no service.
    """
    from skillc.ship.installing.services import installed_services

    records = YamlLoader(MemoryTree({}))
    installed = installed_services(records.diagnostics)
    if not find_root(".") and (installed or records.diagnostics):
        return installed, records
    with open_library(".") as tree:
        problems, records = records.diagnostics, YamlLoader(tree)
        own = find_services(records, scan(tree, "", load_settings(YamlLoader(tree)).sources))
        records.diagnostics += problems
        return dict(sorted((installed | own).items())), records


def _named(code: str) -> Declared:
    services, records = _declared()
    if code in services:
        return services[code]
    if records.diagnostics:
        raise Refusal(*records.diagnostics)
    raise UsageError(f'there is no service "{code}"{did_you_mean(code, services)}')


def _as_record(declared: Declared, commands: Sequence[Command]) -> dict[str, Any]:
    tree, file = declared
    listed = [{"usage": usage(tree, command), **command} for command in commands]
    return {**tree, "source": file.source, "digest": file.digest, "commands": listed}


@service.command("list")
@common_options
def list_services(as_json: bool) -> None:
    """List the service trees. With --json, every command and flag too."""
    services, records = _declared()
    ok = not records.diagnostics
    if as_json:
        listed = [_as_record(one, one.service["commands"]) for one in services.values()]
        say_json({"ok": ok, "services": listed, "diagnostics": diagnostics_json(records.diagnostics)})
    else:
        rows = (
            (code, len(tree["commands"]), file.source, file.digest[:19], tree["description"] or tree["name"])
            for code, (tree, file) in services.items()
        )
        say_table(("SERVICE", "COMMANDS", "SOURCE", "DIGEST", "DESCRIPTION"), rows)
        show_diagnostics(records.diagnostics)
    finish(ok)


@service.command()
@click.argument("code", metavar="SERVICE")
@click.argument("path", metavar="[COMMAND]...", nargs=-1)
@common_options
def show(code: str, path: tuple[str, ...], as_json: bool) -> None:
    """Show a service's commands, or those that start with the given words."""
    tree, file = declared = _named(code)
    commands = [command for command in tree["commands"] if command["path"][: len(path)] == list(path)]
    commands = commands or [find_command(tree, path)]
    if as_json:
        say_json({"ok": True, **_as_record(declared, commands)})
        return
    say(": ".join(filter(None, (tree["name"], tree["description"]))), bold=True)
    say(f"{file.source} {file.digest}")
    for command in commands:
        say(f"\n{usage(tree, command)}", bold=True)
        say(f"  [{command['risk']}] {command['description']}".rstrip())
        for one in (*command["args"], *command["flags"]):
            if one["description"]:
                say(f"  {one['name']}: {one['description']}")


@service.command(context_settings={"allow_interspersed_args": False})
@click.argument("code", metavar="SERVICE")
@click.argument("words", metavar="COMMAND... [ARGUMENTS] [FLAGS]", nargs=-1, type=click.UNPROCESSED)
@click.option("--dry-run", is_flag=True, help="Print the call, and run nothing.")
@click.option("--yes", is_flag=True, help="Confirm a high-risk action.")
@click.option("--app", metavar="NAME", help="Use this app, by alias or name, not the manifest's.")
@click.option("--appcode", metavar="CODE", help="Use this app, by code, not the manifest's.")
@click.option("--env", metavar="NAME", help="Use this environment, not the manifest's.")
@click.option("--context", metavar="KEY=VALUE", multiple=True, help="A value for `context.KEY` in a map.")
@click.option("--manifest", type=click.File("rb"), help="Read this manifest; give it before SERVICE.")
@common_options
def run(code: str, words: tuple[str, ...], manifest: Any, **options: Any) -> None:
    """Resolve a business command and run the backend that skillc.yaml names, with no shell.

    \b
    skillc service run shop order list --state open
    skillc service run shop order list --help
    """
    if "-C" in words[:-1]:  # the library must be known before the command's flags can be
        at = words.index("-C")
        os.chdir(words[at + 1])
        words = words[:at] + words[at + 2 :]
    tree = load_service(manifest.read(), manifest.name) if manifest else _named(code).service
    if tree["code"] != code:
        raise UsageError(f'the manifest declares "{tree["code"]}", not "{code}"')
    command = find_command(tree, words)
    typed = _parsed(tree, command, list(words[len(command["path"]) :]))
    context = [*options["context"], *typed["context"]]
    options |= {name: typed[name] for name in options if typed[name]}
    if malformed := [pair for pair in context if "=" not in pair]:
        raise UsageError(f'--context takes KEY=VALUE, not "{malformed[0]}"')
    root, settings = _settings()
    given = Given(
        {arg["name"]: text for arg, text in zip(command["args"], typed["arguments"], strict=False)},
        {flag["name"]: text for n, flag in enumerate(command["flags"]) for text in typed[f"flag{n}"]},
        settings.get("context", {}) | dict(pair.split("=", 1) for pair in context),
        {name: options[name] for name in ("app", "appcode", "env") if options[name]},
    )
    call = resolve(tree, command, given, settings.get("tables", {}))
    _carry_out(full_name(tree, command), command["risk"], call, root, settings, options)


def _settings() -> tuple[str, dict[str, Any]]:
    if not (root := find_root(".")):
        return ".", {}
    records = YamlLoader(WorkTree(root))
    settings = load_settings(records)
    if problems := errors(records.diagnostics):
        raise Refusal(*problems)
    return root, settings.data.get("service", {})


def _parsed(tree: Service, command: Command, words: list[str]) -> dict[str, Any]:
    """Parse with the command's own flags known, so that a flag's value is never taken for an option."""
    flags = [
        click.Option(
            [f"--{flag['name']}", f"flag{number}"],
            multiple=True,
            metavar=flag["type"].upper(),
            help=for_terminal(flag["description"]),
            **dict[str, Any]({"is_flag": False, "flag_value": "true"} if flag["type"] == "boolean" else {}),
        )
        for number, flag in enumerate(command["flags"])
    ]
    shared = [p for p in run.params if p.name in ("dry_run", "yes", "app", "appcode", "env", "context")]
    arguments = click.Argument(
        ["arguments"], nargs=-1, metavar=" ".join(f"<{a['name']}>" for a in command["args"])
    )
    about = f"[{command['risk']}] {for_terminal(command['description'])}"
    parser = json_option(click.Command(None, params=[arguments, *flags, *shared], help=about))
    try:
        typed = parser.make_context(f"skillc service run {full_name(tree, command)}", words).params
        if extra := typed["arguments"][len(command["args"]) :]:
            raise click.UsageError(f'Unexpected argument "{extra[0]}".')
        if repeated := [flag for flag in flags if len(typed[str(flag.name)]) > 1]:
            raise click.UsageError(f"{repeated[0].opts[0]} is given twice.")
    except click.UsageError as error:
        raise UsageError(f"{error.format_message()}\nusage: {usage(tree, command)}") from None
    return typed


def _carry_out(
    name: str, risk: str, call: list[str], root: str, settings: dict[str, Any], options: dict[str, Any]
) -> None:
    from skillc.core.service.backend import backend_arguments, run_action

    arguments = backend_arguments(settings, risk, call, confirmed=options["yes"])
    report = {"command": name, "risk": risk, "dryRun": options["dry_run"], "arguments": arguments}
    if options["dry_run"]:
        if options["as_json"]:
            say_json({"ok": True, **report})
        else:
            say(shlex.join(arguments))
        return
    status, out, err = run_action(
        name, settings, risk, call, root, confirmed=options["yes"], capture=options["as_json"]
    )
    if options["as_json"]:
        say_json(
            {"ok": status == 0, **report, "exitCode": status, "stdout": out, "stderr": err}, verbatim=True
        )
    elif status:
        say(f"error: the backend exited with status {status}", "red", err=True)
    finish(status == 0)
